"""The verification notebook, against scikit-learn and on sets at the edge."""

import re
import shlex

import nbformat
import numpy as np
import pytest
from helpers import AWKWARD, ROOT, command, distinct_people, prose, record, write
from inprocess import executed
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import facepca


@pytest.mark.slow
def test_the_documented_commands(orl, tmp_path):
    images = np.pad(orl.images[:120], ((0, 0), (69, 69), (79, 79)))  # 250×250, as in LFW
    names = [f"P_{n // 10}/P_{n // 10}_{n % 10 + 1:04}.pgm" for n in range(120)]
    lines, both = ["3\t12"], []
    for fold in np.arange(12).reshape(3, 4):
        lines += [f"P_{p}\t{n}\t{n + 3}" for p in fold for n in (1, 2, 3)]
        lines += [f"P_{p}\t{n}\tP_{p ^ 1}\t{n + 3}" for p in fold for n in (1, 2, 3)]
        both += [(10 * p + n, 10 * (p ^ x) + n + 3) for x in (0, 1) for p in fold for n in range(3)]
    write(tmp_path / "lfw", dict(zip(names, images, strict=True)))
    write(tmp_path, {"pairs.txt": "\n".join(lines)})
    page = (ROOT / "docs/verification.md").read_text("utf-8")
    for line in re.findall(r"(?m)^facepca (.*)", page):
        command(*shlex.split(line), cwd=tmp_path)
    close = record(tmp_path / "reports/lfw-close", "verification")["results"]
    assert [row["uses_names"] for row in close["methods"]] == [False, False, True]

    rows = facepca.load_faces(tmp_path / "lfw", size="50x50").images.reshape(120, -1)
    both, same, folds = np.array(both), np.arange(72) % 24 < 12, np.arange(72) // 24

    def distances(fit):
        seen = rows[np.unique(both[fit])]
        points = PCA(min(50, len(seen) - 1), svd_solver="full").fit(seen).transform(rows)
        return np.linalg.norm(points[both[:, 0]] - points[both[:, 1]], axis=1)

    accuracies, areas = [], []
    for test in (folds == fold for fold in range(3)):
        held = np.zeros(72)  # each training fold, in a space that was fitted to the other
        for part in (folds == fold for fold in set(folds[~test])):
            held[part] = distances(~test & ~part)[part]
        cuts = np.convolve(np.sort(held[~test]), [0.5, 0.5], "valid")
        cut, d = max(cuts, key=lambda t: ((held <= t) == same)[~test].sum()), distances(~test)
        accuracies.append(((d <= cut) == same)[test].mean())
        areas.append(roc_auc_score(same[test], -d[test]))
    whole = record(tmp_path / "reports/lfw-whole", "verification")["results"]
    (found,) = whole["methods"]
    assert whole["pairs"] == close["pairs"] == 72
    assert [found[key] for key in ("accuracy", "standard_error", "roc_area")] == pytest.approx(
        [np.mean(accuracies), np.std(accuracies, ddof=1) / 3**0.5, np.mean(areas)]
    )


@pytest.mark.slow
def test_own_methods_and_awkward_names_twice_in_one_kernel(tmp_path):
    faces = distinct_people(7, 4, spread=30)
    named = facepca.FaceSet.from_arrays(faces.images, np.repeat(AWKWARD, 4))
    np.savez(tmp_path / "set.npz", images=named.images, labels=named.subjects)
    mine = "from sklearn import decomposition, svm\npca, svc = decomposition.PCA(5), svm.SVC()"
    write(tmp_path, {"mine.py": mine})
    notebook = nbformat.read(ROOT / "notebooks/verification.ipynb", 4)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells += map(nbformat.v4.new_code_cell, code[1:])
    nbformat.write(notebook, tmp_path / "twice.ipynb")
    methods = ["-p", "methods", "eigenfaces,mine.py:pca,mine.py:svc", "-p", "n_components", "50"]
    command("run", "twice.ipynb", "--data", "set.npz", "--out", "out", *methods, cwd=tmp_path)
    results, text = record(tmp_path / "out", "twice")["results"], prose(tmp_path / "out", "twice")
    assert [row["method"] for row in results["methods"]] == ["eigenfaces", "mine.py:pca"]
    assert list(results["refused"]) == ["mine.py:svc"] and "classifier knows only" in text
    assert "<b>x</b>" not in (tmp_path / "out/twice.html").read_text("utf-8")


def test_a_small_set_gets_the_accuracy_that_its_roc_area_promises(orl):
    faces = facepca.load_faces(size="23x28")[:100][orl.numbers[:100] <= 5]
    done = executed("verification", faces, methods=["eigenfaces_euclidean"])
    (row,) = done["results"]["methods"]
    assert row["roc_area"] > 0.9 and row["accuracy"] > 0.75
    x, y = done.charts("ROC curves")[0].lines[0].get_xydata().T
    assert np.trapezoid(y, x) == pytest.approx(row["roc_area"], abs=0.005)


def test_four_people_get_the_roc_area_alone():
    done = executed("verification", distinct_people(4, 4), methods=["eigenfaces"])
    (row,) = done["results"]["methods"]
    assert row["accuracy"] is None and row["roc_area"] > 0.5 and "ROC area is" in done["finding"]


def test_three_people_are_too_few():
    done = executed("verification", distinct_people(3, 2))
    assert done["results"]["methods"] == [] and "too small to measure" in done["finding"]
