"""`Run`, in an IPython shell of this process."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from facepca.report.record import MIMETYPE

START = "from facepca.report import Run\nrun = Run(globals())"
FINISH = "run.finish('Found.', {})"


@pytest.fixture
def cells(monkeypatch, tmp_path):
    """Runs cells, and returns all that has been displayed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)  # IPython would join a foreign one, and warn
    config = Config({"HistoryManager": {"enabled": False}})
    shell, shown = InteractiveShell.instance(config=config), []
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, **_: shown.append(data))

    def run(*sources):
        for source in sources:
            shell.run_cell(source, store_history=True)
        return shown

    yield run
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def parameters(shown):
    return shown[-1][MIMETYPE]["record"]["parameters"]


def test_a_cell_that_sets_data_first_drops_no_parameter(cells):
    shown = cells("data = None\nseed = 0\nmine = 2", "data = '/home/ada/faces'", START, FINISH)
    assert parameters(shown) == {"data": "faces", "seed": 0, "mine": 2}


def test_the_record_holds_the_values_that_were_used(cells):
    cells("n_components = 10\nmetric = 'cosine'", START, "k = n_components, metric", FINISH)
    shown = cells("n_components = 30\nmetric = 'euclidean'", "k = n_components", FINISH)
    assert parameters(shown) == {"n_components": 30, "metric": "cosine"}


def test_a_second_pass_takes_no_other_variable_for_a_parameter(cells):
    notebook = ("test = '1-2'", START, "rank = 3\nlater = test\ntest = object()\nid(test)", FINISH)
    assert parameters(cells(*notebook, *notebook)) == {"test": "1-2"}


@pytest.mark.parametrize("cell", ["# Parameters\n{}", "{}"], ids=["injected", "typed"])
def test_a_value_gets_one_type_however_it_arrives(cells, cell):
    given = cell.format("component_counts = '5,10'\ncrop = 'true'")
    shown = cells("component_counts = None\ncrop = False", given, START, FINISH)
    assert parameters(shown) == {"component_counts": [5, 10], "crop": True}


def test_a_wrong_value_is_one_sentence_and_stands_where_the_finding_would(cells, capsys):
    shown = cells("metric = 'cosine'", "# Parameters\nmetrik = '<b>'", START)
    assert "The run stopped. Unknown parameter" in shown[-1]["text/html"]
    assert capsys.readouterr().out.splitlines() == [
        "InputError: Unknown parameter 'metrik'. Did you mean 'metric'? Available: metric."
    ]


def test_the_finding_tells_what_the_split_left_out(cells):
    split = "import facepca\nsplit = facepca.load_faces()[:54].split('1-2', '5-6', '3')"
    attached = cells(START, split, "run.finish('Found.', {}, split=split)")[-1][MIMETYPE]
    assert attached["finding"] == (
        "Found. Not used: 26 of the 54 images. With no gallery image: 1 subject (s6); the accuracy "
        "leaves out their 1 test image."
    )
    assert attached["record"]["results"]["split"]["unused"] == 26
