import json
import os
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from helpers import NOTEBOOKS, command, distinct_people, record, write, write_faces

from facepca.runner.folder import Folder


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
    assert all(f"{name}: " in text for name in NOTEBOOKS) and "n_components = 50" in text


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
        (["--data", "nowhere"], "no folder or file nowhere"),
        (["--data", "damaged"], "a/1.pgm: the raster is too short"),
        (["-p", "n_component", "5"], "Did you mean 'n_components'"),
        (["experiment_a", "-p", "n_components", "160"], "159 eigenfaces"),
        (["experiment_b", "-p", "component_counts", "0,5"], "at least 1"),
        (["experiment_a", "-p", "gallery", "2-10"], "also selected for the gallery"),
        (["experiment_a", "-p", "metric", "manhattan"], "Available: mahalanobis"),
        (["experiment_a", "-p", "seed", "-1"], "seed must be"),
        (["-p", "seed", "x"], "must be a number"),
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


@pytest.mark.parametrize("code", ["1 / 0", "import sys; sys.exit(0)", "import os; os._exit(0)"])
def test_a_failed_run_leaves_earlier_reports_whole(tmp_path, code):
    both = [notebook(tmp_path / f"{name}.ipynb") for name in ("good", "bad")]
    command("run", *both, "--out", tmp_path / "out")
    before = snapshot(tmp_path / "out")
    notebook(both[1], code, "print('never')")
    assert "bad: " in command("run", *both, "--out", tmp_path / "out", status=1).stderr
    assert snapshot(tmp_path / "out") == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_earlier_reports_and_no_kernel(tmp_path, stop):
    command("run", notebook(tmp_path / "slow.ipynb"), cwd=tmp_path)
    before = snapshot(tmp_path / "reports")
    notebook(
        tmp_path / "slow.ipynb",
        "import pathlib, time; pathlib.Path('started').touch(); time.sleep(600)",
    )
    line = [sys.executable, "-m", "facepca", "run", "slow.ipynb"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.1)
        kernels = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=120)[1] and process.returncode == 1
    assert kernels and not any(kernel.is_running() for kernel in kernels)
    assert snapshot(tmp_path / "reports") == before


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


def test_other_data_of_the_same_name_gets_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, ["a/faces/1", "b/faces/1", "published/1"]))
    names = []
    for source in ("a/faces", "b/faces", "a/faces", "published"):
        folder = Folder.default(tmp_path / source)
        folder.write({"x.html": b""}, {})
        names.append(folder.path.name)
    assert names == ["faces", "faces-2", "faces", "published-2"]
