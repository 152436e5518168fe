"""The `exercises` notebook at each stage of a student's work."""

import inspect
import re

import nbformat
import numpy as np
import pytest
import solutions
from helpers import ROOT, command, distinct_people, prose, record, write_faces
from scipy.spatial.distance import cdist

from facepca.exercises.catalog import EXERCISES

pytestmark = pytest.mark.slow

NAMES = [exercise.name for exercise in EXERCISES.values()]
BROKEN = {
    "centre": "Gamma -= 1; return Gamma[0], Gamma",
    "small_eigenvectors": "return np.linalg.eigh(A @ A.T)",
    "mahalanobis": "return 1 / 0",
    "identify": "pass",
}


def rendered(folder, bodies, *options, source=ROOT / "notebooks", edits=None):
    notebook = nbformat.read(source / "exercises.ipynb", 4)
    for old, new in (edits or {}).items():
        (cell,) = (c for c in notebook.cells if c.cell_type == "code" and old in c.source)
        cell.source = cell.source.replace(old, new)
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
    assert "Your own code identifies 71 of 80 test images of ORL" in page
    unfolded = re.sub(
        "<.*?>", "", "".join(re.findall(r"(?s)<details[^>]* open>.*?</details>", page))
    )
    assert all(f"def {name}(" in unfolded for name in NAMES)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_solved_copy_from_a_release_still_runs(tmp_path, release):
    results, _ = rendered(tmp_path, solved(NAMES), source=ROOT / "tests" / "released" / release)
    assert results["solved"] == 10
    assert (results["experiment"]["correct"], results["experiment"]["total"]) == (71, 80)


def test_a_students_own_variables_change_neither_the_result_nor_the_record(tmp_path):
    check = "workbook.check(1, to_matrix)"
    names = "test = size = data = seed = shape = faces = split = pictures = run = exercises = min"
    own = f"{names} = [3]\nprint(test, size, seed)\n{check}"
    results, page = rendered(tmp_path, solved(NAMES), "-p", "seed", 11, edits={check: own})
    assert (results["solved"], results["experiment"]["correct"]) == (10, 71)
    parameters = record(tmp_path / "out", "exercises")["parameters"]
    assert (parameters["test"], parameters["size"], parameters["seed"]) == (None, None, 11)
    assert "Set back to what the first cells gave" in page


def test_the_suggested_distance_is_not_mislabelled_and_sets_the_threshold(tmp_path, split_a):
    results, _ = rendered(tmp_path, solved(NAMES), edits={"Y, eigenvalues[:K]": "Y, np.ones(K)"})
    train, gallery, test = (part.images.reshape(len(part), -1).astype(float) for part in split_a)
    U = np.linalg.svd(train - train.mean(axis=0), full_matrices=False)[2][:50].T
    known, new = split_a.gallery.subjects, split_a.test.subjects
    among, across = cdist(gallery @ U, gallery @ U), cdist(gallery @ U, test @ U)
    strangers = np.where(known[:, None] == known, np.inf, among).min(axis=0)
    right = known[across.argmin(axis=0)] == new
    accepted = right & (across.min(axis=0) < np.sort(strangers)[len(known) // 10])

    text = prose(tmp_path / "out", "exercises")
    assert results["experiment"]["correct"] == right.sum() != 71
    assert f"The cells above, with 10 of your functions {right.sum()} of 80" in text
    assert "The package, with the Mahalanobis distance 71 of 80" in text
    assert "eigenfaces and the Mahalanobis" not in text
    assert f"accepted with the right name {accepted.sum()} of 80" in text
