"""The `exercises` notebook at each stage of a student's work."""

import inspect
import re

import nbformat
import pytest
import solutions
from helpers import ROOT, command, distinct_people, record, write_faces

from facepca.exercises.catalog import EXERCISES

pytestmark = pytest.mark.slow

NAMES = [exercise.name for exercise in EXERCISES.values()]
BROKEN = {
    "centre": "Gamma -= 1; return Gamma[0], Gamma",
    "small_eigenvectors": "return np.linalg.eigh(A @ A.T)",
    "mahalanobis": "return 1 / 0",
    "identify": "pass",
}


def rendered(folder, bodies, *options):
    notebook = nbformat.read(ROOT / "notebooks" / "exercises.ipynb", 4)
    for cell in notebook.cells:
        if "exercise" in cell.metadata.get("tags", []):
            stub = "raise NotImplementedError"
            body = bodies.get(re.match(r"def (\w+)", cell.source)[1], stub)
            cell.source = cell.source.replace(stub, body)
    nbformat.write(notebook, folder / "exercises.ipynb")
    command("run", folder / "exercises.ipynb", "--out", folder / "out", *options)
    page = (folder / "out" / "exercises.html").read_text("utf-8")
    return record(folder / "out", "exercises")["results"], page


def solved(names):
    sources = {name: inspect.getsource(getattr(solutions, name)) for name in names}
    return {name: source.split("\n", 1)[1].strip() for name, source in sources.items()}


def test_untouched_on_the_smallest_set(tmp_path):
    data = write_faces(tmp_path / "few", distinct_people(2, 2))
    results, page = rendered(tmp_path, {}, "--data", data)
    assert (results["solved"], results["total"]) == (0, 10)
    assert {entry["state"] for entry in results["exercises"]} == {"not started"}
    assert "0 of 10 exercises solved. The package stands in" in page


def test_half_solved(tmp_path):
    done = ["to_matrix", "eigenfaces", "choose_k", "project", "match_curve"]
    results, page = rendered(tmp_path, solved(done) | BROKEN)
    states = {entry["name"]: entry["state"] for entry in results["exercises"]}
    expected = dict.fromkeys(done, "solved") | dict.fromkeys(BROKEN, "wrong")
    assert states == expected | {"threshold": "not started"}
    assert results["solved"] == 5 and results["experiment"]["correct"] == 71
    assert "standing in for exercises 2, 3, 7, 8 and 10" in page and "“return 1 / 0”" in page


def test_solved(tmp_path):
    results, page = rendered(tmp_path, solved(NAMES))
    assert results["solved"] == 10
    assert (results["experiment"]["correct"], results["experiment"]["total"]) == (71, 80)
    assert "Your own code names 71 of 80 test images of ORL" in page
    unfolded = re.sub(
        "<.*?>", "", "".join(re.findall(r"(?s)<details[^>]* open>.*?</details>", page))
    )
    assert all(f"def {name}(" in unfolded for name in NAMES)
