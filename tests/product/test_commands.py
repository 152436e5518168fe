import json
import os
import shutil
import signal
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import nbformat
import numpy as np
import psutil
import pytest
from helpers import (
    NOTEBOOKS,
    ROOT,
    command,
    distinct_people,
    encoded,
    noise,
    record,
    write,
    write_faces,
)

import facepca

pytestmark = pytest.mark.slow


def notebook(path, *code):
    """A user's own notebook, which knows nothing of facepca."""
    cells = [nbformat.v4.new_markdown_cell("# Mine & more\n\n## Sums\n\n$x^2$")]
    cells.append(
        nbformat.v4.new_code_cell("data = None\nword = 'hello'", metadata={"tags": ["parameters"]})
    )
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells + [nbformat.v4.new_code_cell(c) for c in code]), path
    )
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_list():
    text = command("list").stdout
    assert all(f"{name}: " in text for name in NOTEBOOKS) and "seed = 0" in text


def test_inspect(tmp_path):
    folder = write(write_faces(tmp_path, distinct_people()), {"notes.txt": "hello"})
    text = command("inspect", folder).stdout
    assert (
        "60 images of 6 subjects" in text and "a folder per subject" in text and "notes.txt" in text
    )
    facts = json.loads(
        command("inspect", folder, "--json", "--size", "5x6", "--include", "s[12]/*").stdout
    )
    assert (facts["images"], facts["width"], len(facts["skipped"])) == (20, 5, 41)


def test_init_overwrites_nothing_and_keeps_faces_from_git(tmp_path):
    command("init", mine := tmp_path / "mine")
    assert sorted(path.stem for path in mine.glob("*.ipynb")) == NOTEBOOKS
    assert (mine / ".gitignore").read_text() == "*\n"
    (mine / "primer.ipynb").write_text("my work")
    command("init", mine)
    assert (mine / "primer.ipynb").read_text() == "my work"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "nowhere"], "no folder or file nowhere (looked for"),
        (["--data", "damaged"], "a/1.pgm: the raster is too short"),
        (["-p", "n_component", "5"], "Did you mean 'n_components'"),
        (["experiment_a", "-p", "n_components", "160"], "159 eigenfaces"),
        (["experiment_b", "-p", "component_counts", "0,5"], "at least 1"),
        (
            ["experiment_a", "-p", "gallery", "2-10", "-p", "test", "2"],
            "also selected for the gallery",
        ),
        (["experiment_a", "-p", "metric", "manhattan"], "Available: mahalanobis"),
        (["experiment_a", "-p", "seed", "-1"], "seed must be"),
        (["-p", "seed", "x"], "must be a number"),
        (["-p", "seed", "1", "--sweep", "seed", "1-3"], "both swept and given"),
        (["experiment_d"], "Unknown notebook"),
        (["broken.ipynb"], "not a valid Jupyter notebook"),
        (["--out", "broken.ipynb"], "not a folder"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, arguments, message):
    write(
        write(tmp_path, ["damaged/b/1.pgm"]),
        {"damaged/a/1.pgm": b"P5 5 6 255\n\0", "broken.ipynb": "{"},
    )
    assert command("run", *arguments, cwd=tmp_path, status=2).stderr.count(message) == 1
    assert not (tmp_path / "reports").exists()


def test_a_users_notebook_runs_in_this_interpreter(tmp_path):
    spec = {"argv": ["false"], "display_name": "Another", "language": "python"}
    write(tmp_path, {"jupyter/kernels/python3/kernel.json": json.dumps(spec)})
    mine = notebook(
        tmp_path / "mine.ipynb",
        "import sys; print('<' + word); print('noise' * 2, file=sys.stderr)",
    )
    done = command(
        "run",
        mine,
        "-p",
        "word",
        "b>{x}",
        "--out",
        out := tmp_path / "o",
        env=os.environ | {"JUPYTER_PATH": str(tmp_path / "jupyter")},
    )
    page = (out / "mine.html").read_text("utf-8")
    assert "&lt;b&gt;{x}" in page and "noisenoise" not in page and done.stderr == ""
    assert "<title>Mine &amp; more" in page and "<math" in page and 'href="#section-1"' in page
    assert record(out, "mine")["parameters"] == {"data": None, "word": "b>{x}"}
    assert (out / ".gitignore").read_text() == "*\n"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_run")
    both = [notebook(folder / f"{name}.ipynb") for name in ("good", "bad")]
    command("run", *both, cwd=folder)
    return folder


@pytest.fixture
def earlier(first_run, tmp_path):
    """Puts good.ipynb, bad.ipynb and their reports into `tmp_path`, and gives those reports."""
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    return snapshot(tmp_path / "reports")


@pytest.mark.parametrize("code", ["1 / 0", "import sys; sys.exit(0)", "import os; os._exit(0)"])
def test_a_failed_run_leaves_earlier_reports_whole(tmp_path, earlier, code):
    notebook(tmp_path / "bad.ipynb", code, "print('never')")
    assert "bad: " in command("run", "good.ipynb", "bad.ipynb", cwd=tmp_path, status=1).stderr
    assert snapshot(tmp_path / "reports") == earlier


def test_on_a_large_set_notebooks_take_turns(tmp_path):
    write(tmp_path, {"large.csv": "\n" * 10_000})
    alone = "import os, time\nos.mkdir('busy')\ntime.sleep(1)\nos.rmdir('busy')"
    both = [notebook(tmp_path / f"{name}.ipynb", alone) for name in ("one", "two")]
    command("run", *both, "--data", "large.csv", cwd=tmp_path)
    assert len(list(tmp_path.glob("reports/large/*.ipynb"))) == 2


def started(folder, *arguments, **environment):
    """`facepca run`, once a cell has made the file `started`; and the processes beneath it."""

    def listening():  # a shell's background job, which these tests may be, ignores some signals
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    line = [sys.executable, "-m", "facepca", "run", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | environment
    process = subprocess.Popen(line, cwd=folder, env=environment, preexec_fn=listening, **pipes)
    while not (folder / "started").exists() and process.poll() is None:
        time.sleep(0.1)
    return process, psutil.Process(process.pid).children(recursive=True)


def have_ended(processes):
    alive = psutil.wait_procs(processes, 20)[1]
    return processes and all(one.status() == psutil.STATUS_ZOMBIE for one in alive)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("times", [1, 3])
def test_an_interrupted_run_leaves_earlier_reports_and_nothing_else(tmp_path, earlier, stop, times):
    notebook(tmp_path / "bad.ipynb", "import os; os.system('touch started; sleep 600')")
    with TemporaryDirectory() as scratch:
        process, children = started(tmp_path, "bad.ipynb", TMPDIR=scratch)
        for _ in range(times):
            process.send_signal(stop)
            time.sleep(0.03)
        assert "Traceback" not in process.communicate(timeout=120)[1] and process.returncode == 1
        assert have_ended(children) and not os.listdir(scratch)
    assert snapshot(tmp_path / "reports") == earlier


def test_a_kernel_ends_with_a_runner_that_is_killed(tmp_path):
    notebook(tmp_path / "slow.ipynb", "import time; open('started', 'w'); time.sleep(600)")
    process, kernels = started(tmp_path, "slow.ipynb", TMPDIR=str(tmp_path))
    process.kill()
    process.communicate()
    assert have_ended(kernels)


def test_an_interrupted_sweep_keeps_its_finished_values(tmp_path):
    wait = "if word == 'slow':\n    open('started', 'w')\n    time.sleep(600)"
    notebook(tmp_path / "mine.ipynb", "import time", wait)
    process, _ = started(tmp_path, "mine.ipynb", "--sweep", "word", "fast,slow", "--out", "key")
    assert any("fast done" in line for line in process.stdout)
    process.terminate()
    assert "Traceback" not in process.communicate(timeout=120)[1]
    assert [path.parent.name for path in tmp_path.glob("key/*/mine.html")] == ["word-fast"]
    assert len((tmp_path / "key/summary.csv").read_text("utf-8").splitlines()) == 2


def test_the_executed_notebook_is_papermill_s_and_can_run_again(tmp_path):
    mine = notebook(tmp_path / "{mine}.ipynb", "print(word * 2, data)")
    command("run", mine, "-p", "word", "007", "--out", tmp_path / "first")
    executed = nbformat.read(tmp_path / "first/{mine}.ipynb", 4)
    assert executed.metadata.papermill.parameters == {"word": "007"}
    assert executed.cells[-1].metadata.papermill.status == "completed"
    command("run", tmp_path / "first/{mine}.ipynb", "--data", tmp_path, "--out", tmp_path / "again")
    assert "007007" in (tmp_path / "again/{mine}.html").read_text("utf-8")


def test_no_output_is_lost_in_a_flood(tmp_path):
    flood = "from IPython.display import display\nfor n in range(6000): display(n)"
    command("run", notebook(tmp_path / "mine.ipynb", flood), "--out", tmp_path / "out")
    outputs = nbformat.read(tmp_path / "out/mine.ipynb", 4).cells[-1].outputs
    assert [int(output.data["text/plain"]) for output in outputs] == list(range(6000))


def test_only_our_own_files_are_replaced(tmp_path):
    mine, out = notebook(tmp_path / "mine.ipynb"), tmp_path / "out"
    for _ in range(2):
        command("run", mine, "--out", out)
    write(tmp_path, {"site/index.html": "my home page"})
    (out / "mine.json").write_text("my notes")
    before = snapshot(tmp_path)
    for source, folder, message in [
        (mine, tmp_path, "is an input"),
        (out / "mine.ipynb", out, "is an input"),
        (mine, tmp_path / "site", "not written by facepca"),
        (mine, out, "was edited"),
    ]:
        assert message in command("run", source, "--out", folder, status=2).stderr
    assert snapshot(tmp_path) == before


def test_a_notebook_runs_in_its_own_folder_and_given_paths_start_from_the_shells(tmp_path):
    write(tmp_path, {"work/helper.py": "x = 'helped'", "work/a.png": encoded(noise(2, 3), "png")})
    write(tmp_path, {"notes/word.txt": "given"})
    mine = notebook(
        tmp_path / "work/mine.ipynb",
        "import helper, pathlib, matplotlib.pyplot as plt",
        "print(helper.x, plt.imread('a.png').shape, pathlib.Path(word).read_text())",
        "plt.plot([1, 2]);",
        "import ipywidgets\nwith (box := ipywidgets.Output()):\n    print('in' + 'side')\nbox",
        "!facepca --version",
        "raise KeyError('on' + 'purpose')",
        "print('af' + 'ter')",
    )
    node = nbformat.read(mine, 4)
    node.cells[-2].metadata.tags = ["raises-exception"]
    nbformat.write(node, mine)
    bare = os.environ | {"PATH": os.defpath}
    command("run", "work/mine.ipynb", "-p", "word", "notes/word.txt", cwd=tmp_path, env=bare)
    page = (tmp_path / "reports/ORL/mine.html").read_text("utf-8")
    for text in (
        "helped (2, 3) given",
        "data:image/png",
        "inside",
        "facepca, version",
        "onpurpose",
        "after",
    ):
        assert text in page
    assert str(tmp_path) not in page


def test_data_that_is_typed_into_a_copy_gets_a_folder_of_its_own(tmp_path):
    faces = write_faces(tmp_path / "secret" / "mine", distinct_people())
    command("run", "experiment_a", cwd=tmp_path)
    before, text = (
        snapshot(tmp_path / "reports/ORL"),
        (ROOT / "notebooks/experiment_a.ipynb").read_text("utf-8"),
    )
    for typed in (repr(str(faces)), "'../secret/' + 'mine'"):
        write(tmp_path, {"work/experiment_a.ipynb": text.replace("data = None", f"data = {typed}")})
        command("run", "work/experiment_a.ipynb", cwd=tmp_path)
        assert sorted(path.name for path in (tmp_path / "reports").iterdir()) == ["ORL", "mine"]
        for kind in ("html", "json"):
            assert str(tmp_path) not in (tmp_path / f"reports/mine/experiment_a.{kind}").read_text(
                "utf-8"
            )
    assert snapshot(tmp_path / "reports/ORL") == before


def test_runs_that_start_together_on_sets_of_one_name_get_two_folders(tmp_path):
    notebook(tmp_path / "mine.ipynb")
    write(tmp_path, ["2023/faces/1", "2024/faces/1"])
    line = [sys.executable, "-m", "facepca", "run", "mine.ipynb", "--data"]
    runs = [subprocess.Popen([*line, f"{year}/faces"], cwd=tmp_path) for year in (2023, 2024)]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(p.parent.name for p in tmp_path.glob("reports/*/mine.html")) == [
        "faces",
        "faces-2",
    ]


def test_a_kernel_that_dies_at_its_start_gets_one_sentence(tmp_path):
    config = "import os, sys; print('no luck', file=sys.stderr, flush=True); os._exit(3)"
    write(tmp_path, {"ipython/profile_default/ipython_kernel_config.py": config})
    own = os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")}
    done = command("run", notebook(tmp_path / "mine.ipynb"), cwd=tmp_path, env=own, status=1)
    assert done.stderr == "Error: mine: Its kernel did not start: no luck\n"


def test_a_kernel_starts_over_tcp_as_on_windows(tmp_path):
    (long := tmp_path / ("t" * 80)).mkdir()  # too long for a socket's path
    mine = notebook(tmp_path / "mine.ipynb", "print(get_ipython().kernel.parent.transport, 6 * 7)")
    for folder, transport in ((long, "tcp"), ("/tmp", "ipc")):
        command("run", mine, cwd=tmp_path, env=os.environ | {"TMPDIR": str(folder)})
        assert f"{transport} 42" in (tmp_path / "reports/ORL/mine.html").read_text("utf-8")


def test_names_survive_a_narrow_code_page(tmp_path):
    write(tmp_path, ["Łukasz/1.pgm", "Łukasz/Łukasz.txt", "bob/1.pgm"])
    (tmp_path / "Łukasz/Łukasz.txt").write_text("text")
    assert (
        "Łukasz"
        in command("inspect", tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    )


def test_a_long_wait_shows_its_step(tmp_path):
    slow = "from facepca._progress import progress; import time\n"
    slow += "for _ in progress(range(16), 'Resting'): time.sleep(0.5)"
    done = command("run", notebook(tmp_path / "mine.ipynb", slow), cwd=tmp_path)
    assert "mine: Sums: Resting, " in done.stdout


def test_enroll_takes_the_images_per_subject_as_inspect_does(tmp_path):
    np.save(tmp_path / "faces.npy", facepca.load_faces(size="23x28").images[:30])
    assert "3 subjects" in command("inspect", "faces.npy", "--labels", 10, cwd=tmp_path).stdout
    options = ["--labels", 10, "--method", "eigenfaces", "--out", "a.model"]
    assert "Saved 3 subjects" in command("enroll", "faces.npy", *options, cwd=tmp_path).stdout
