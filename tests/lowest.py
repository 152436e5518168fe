"""For `make test-lowest`: the notebooks on the lowest declared versions, which include Colab's."""

import os
from importlib.metadata import version

from helpers import NOTEBOOKS, ROOT, command, record

import facepca

COLAB = {
    "ipykernel": "6.17.1",
    "jupyter-client": "7.4.9",
    "ipywidgets": "7.7.1",
    "scikit-image": "0.25.2",
}


def test_these_are_colabs_versions():
    assert {name: version(name) for name in COLAB} == COLAB


def test_every_notebook_runs_and_exports(tmp_path):
    command("run", "all", "-p", "include", "first 8 subjects", "--export", "--out", tmp_path)
    assert all(record(tmp_path, name)["results"] for name in NOTEBOOKS)


def test_the_figures_hold_over_tcp_with_a_kernel_that_cannot_encrypt(tmp_path):
    (long := tmp_path / ("t" * 80)).mkdir()  # too long for a socket's path
    over_tcp = os.environ | {"TMPDIR": str(long)}
    command("run", "experiment_a", "experiment_c", "--out", tmp_path, env=over_tcp)
    assert [record(tmp_path, f"experiment_{x}")["results"]["correct"] for x in "ac"] == [71, 69]


def test_a_notebook_runs_in_a_stock_kernel(tmp_path):
    command(ROOT / "notebooks/explore.ipynb", tmp_path / "out.ipynb", module="papermill")
    assert facepca.read_results(tmp_path / "out.ipynb")["results"]["correct"] == 71
