"""The verification notebook, against scikit-learn and on sets at the edge."""

import re
import shlex

import nbformat
import numpy as np
import pytest
from helpers import AWKWARD, ROOT, command, distinct_people, prose, record, write, write_faces
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

import facepca

pytestmark = pytest.mark.slow


def test_the_documented_commands(orl, tmp_path):
    images = np.pad(orl.images[:120], ((0, 0), (69, 69), (79, 79)))  # 250×250, as in LFW
    images[2] = 0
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
    assert "was developed on" in prose(tmp_path / "reports/lfw-close", "verification")

    rows = facepca.load_faces(tmp_path / "lfw", size="50x50").images.reshape(120, -1)
    both, same, folds = np.array(both), np.arange(72) % 24 < 12, np.arange(72) // 24
    accuracies, areas = [], []
    for test in (folds == fold for fold in range(3)):
        seen = rows[np.unique(both[~test])]
        points = PCA(min(50, len(seen) // 2), svd_solver="full").fit(seen).transform(rows)
        d = np.linalg.norm(points[both[:, 0]] - points[both[:, 1]], axis=1)
        cuts = np.convolve(np.sort(d[~test]), [0.5, 0.5], "valid")
        cut = max(cuts, key=lambda t: ((d <= t) == same)[~test].sum())
        accuracies.append(((d <= cut) == same)[test].mean())
        areas.append(roc_auc_score(same[test], -d[test]))
    whole = record(tmp_path / "reports/lfw-whole", "verification")["results"]
    (found,) = whole["methods"]
    assert whole["pairs"] == close["pairs"] == 72
    assert [found[key] for key in ("accuracy", "standard_error", "roc_area")] == pytest.approx(
        [np.mean(accuracies), np.std(accuracies, ddof=1) / 3**0.5, np.mean(areas)]
    )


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
    assert list(results["refused"]) == ["mine.py:svc"] and "are all equally far apart" in text
    assert "<b>x</b>" not in (tmp_path / "out/twice.html").read_text("utf-8")


def test_a_small_set_keeps_few_enough_eigenfaces_to_learn_a_threshold(tmp_path):
    folder = write_faces(tmp_path / "set", distinct_people(10, 4))
    command("run", "verification", "--data", folder, "--out", tmp_path)
    rows = record(tmp_path, "verification")["results"]["methods"]
    assert [row["n_components"] for row in rows[:2]] == [16, 16]  # 32 images train
    assert "training pairs are all equally" not in prose(tmp_path, "verification")


def test_three_people_are_too_few(tmp_path):
    folder = write_faces(tmp_path / "set", distinct_people(3, 2))
    command("run", "verification", "--data", folder, "--out", tmp_path)
    assert record(tmp_path, "verification")["results"]["methods"] == []
    assert "too small to measure" in prose(tmp_path, "verification")
