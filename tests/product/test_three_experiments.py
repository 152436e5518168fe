"""The figures and charts of experiments (a), (b) and (c), against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people
from inprocess import curves, executed
from scipy.spatial.distance import cdist

from facepca import InputError, make_recognizer, studies

FACES = distinct_people(8, spread=110)


def plain(train, gallery, test, k, whiten=True):
    """The eigenfaces, the distances and which test images are right, for these image numbers."""
    rows = FACES.images.reshape(len(FACES), -1).astype(float)
    train, gallery, test = (np.isin(FACES.numbers, part) for part in (train, gallery, test))
    _, s, basis = np.linalg.svd(rows[train] - rows[train].mean(axis=0), full_matrices=False)
    y = rows @ basis[:k].T / (s[:k] / train.sum() ** 0.5 if whiten else 1)
    d = cdist(y[gallery], y[test], "sqeuclidean")
    return basis, d, FACES.subjects[gallery][d.argmin(axis=0)] == FACES.subjects[test]


A = range(3, 7), range(7, 11), (1, 2)


def test_a():
    done, (basis, d, right) = executed("experiment_a", FACES, n_components=6), plain(*A, 6)
    assert 0 < done["results"]["correct"] == right.sum() < 16
    assert done["results"]["pooled"]["correct"] == plain(*[range(3, 11)] * 2, A[2], 6)[2].sum()
    (by_hand,) = done["plots"]
    for axes, u in zip(by_hand.axes, basis[:4], strict=True):
        (image,) = axes.images
        assert abs(np.sum(image.get_array() * u.reshape(FACES.shape))) == pytest.approx(1)
        assert axes.yaxis_inverted() and not axes.xaxis_inverted()  # row 0 is at the top
    (matrix,) = done.charts("distance")
    np.testing.assert_allclose(matrix.images[0].get_array(), d, rtol=1e-4)
    assert matrix.lines[0].get_ydata().tolist() == (d.argmin(axis=0) + 1).tolist()


def test_a_describes_its_two_accuracies_differently_when_they_differ():
    done = executed("experiment_a", FACES, n_components=6, standardize="image")
    assert "images as they are" in done["text"] and "standardised per image" in done["finding"]


def test_b():
    done = executed("experiment_b", FACES, component_counts=[2, 5, 9])
    drawn = curves(*done.charts("Accuracy against"))
    for label, whiten in {"Mahalanobis": True, "Euclidean": False}.items():
        expected = [(k, plain(*A, k, whiten)[2].mean()) for k in (2, 5, 9)]
        np.testing.assert_allclose(drawn[label], expected)
        rows = [row for row in done["results"]["curve"] if row["metric"] == label.lower()]
        np.testing.assert_allclose([(r["n_components"], r["accuracy"]) for r in rows], expected)


@pytest.mark.parametrize("metric", [None, "cityblock"])
def test_b_runs_a_method_with_the_distance_that_it_records(metric):
    done = executed(
        "experiment_b", FACES, method="fisherfaces", metric=metric, component_counts=[3]
    )
    ((row), used) = done["results"]["curve"][0], metric or "euclidean"
    method = make_recognizer("fisherfaces", n_components=3, metric=used)
    assert (row["metric"], row["correct"]) == (used, studies.match(method, *done["split"]).hits)


def test_b_refuses_a_distance_that_its_method_cannot_use():
    with pytest.raises(InputError, match=r"(?i)mahalanobis"):
        executed("experiment_b", FACES, method="fisherfaces", metric="mahalanobis")


def test_c():
    results = executed("experiment_c", FACES, n_components=6, repeats=3)["results"]
    first, second = plain(*A, 6)[2], plain(range(1, 5), range(5, 9), (9, 10), 6)[2]
    assert (results["baseline"]["correct"], results["correct"]) == (first.sum(), second.sum())
    assert results["difference"] == pytest.approx(second.mean() - first.mean())
    d = (second.astype(int) - first).reshape(8, 2).sum(axis=1)
    signs = 1 - 2 * (np.arange(256)[:, None] >> np.arange(8) & 1)
    assert results["p_value"] == pytest.approx(np.mean(abs(signs @ d) >= abs(d.sum())))
    for number, row in enumerate(results["by_number"], 1):
        others = [n for n in range(1, 11) if n != number]
        assert row["correct"] == plain(others, others, [number], 6)[2].sum()


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("experiment_a", {}),
        ("experiment_c", {"repeats": 2}),
        ("evaluation", {"repeats": 2}),
        ("methods", {"methods": ["pixels"], "protocol": "random"}),
        ("robustness", {"methods": ["pixels"]}),
    ],
)
def test_an_unknown_column_is_in_no_output(name, given):
    emails = np.array([f"secret{n % 2}@example.org" for n in range(len(FACES))], dtype=object)
    origin = replace(FACES.origin, private=("email",))
    done = executed(name, replace(FACES, conditions={"email": emails}, origin=origin), **given)
    assert "secret" not in f"{done['page']}{done['record']}{done['csv']}"
