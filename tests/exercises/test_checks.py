"""Every check, with right answers in several styles and with each classic mistake."""

import re
import sys
import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import solutions as s
from helpers import distinct_people
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.spatial.distance import cdist

import facepca
from facepca import exercises
from facepca.exercises import cases, packaged
from facepca.exercises.catalog import EXERCISES
from facepca.exercises.workbook import State, Workbook
from facepca.report import charts

SOLUTIONS = {number: getattr(s, exercise.name) for number, exercise in EXERCISES.items()}
norm = np.linalg.norm


@pytest.fixture(autouse=True)
def quick_charts(request, monkeypatch):
    """Drawing takes most of a check's time; the slow tests still do it."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(charts, "chart", lambda *_, **__: charts.html('<img src="">'))


def tried(number, function, seed=0, after=None):
    workbook = Workbook(seed)
    if after:
        workbook.check(number - 1, after)
        assert workbook.solved == 1
    page = workbook.check(number, function)
    return workbook.summary()["exercises"][number - 1], page


def by_svd(A):
    _, singular, Vt = np.linalg.svd(A, full_matrices=False)
    return singular**2 / (A.shape[1] - 1), -Vt.T


def by_eig(A, solve=np.linalg.eig, part=np.real):
    values, V = solve(A.T @ A / A.shape[1])
    order = np.argsort(-values.real)
    return part(values[order]), part(V[:, order])


def without_zeros(A):
    values, V = s.small_eigenvectors(A)
    return list(values[values > 1e-6]), V[:, values > 1e-6]


def by_roots(A, eigenvalues, V, less=0):
    keep = eigenvalues > 1e-9 * eigenvalues[0]
    return A @ V[:, keep] / np.sqrt((A.shape[1] - less) * eigenvalues[keep])


def k_by_loop(eigenvalues, t):
    for k in range(1, len(eigenvalues) + 1):
        if sum(eigenvalues[:k]) > t * sum(eigenvalues):
            return k


def curve_by_loops(distances, gallery, test):
    lists = [list(dict.fromkeys(gallery[np.argsort(column)])) for column in distances.T]
    places = [names.index(who) + 1 for names, who in zip(lists, test, strict=True)]
    return [sum(p <= r for p in places) / len(places) for r in range(1, len(set(gallery)) + 1)]


def with_import(A):
    from xml.dom import minidom  # noqa: F401

    import sklearn.manifold  # noqa: F401

    return s.small_eigenvectors(A)


def changed(number, change):
    """The solution, with its result changed."""
    return lambda *arguments: change(SOLUTIONS[number](*arguments))


def both(number, first=lambda x: x, second=lambda x: x):
    return changed(number, lambda result: (first(result[0]), second(result[1])))


def projecting(less, back=None):
    def project(Gamma, Psi, U):
        Omega = U.T @ less(Gamma, Psi[:, None])
        return Omega, U @ Omega + (Psi[:, None] if back is None else back)

    return project


def curve_of_images(distances, gallery, test):
    places = (gallery[distances.argsort(axis=0)] == test).argmax(axis=0)
    return [np.mean(places <= r) for r in range(len(gallery))]


def centre_in_place(Gamma):
    Psi = Gamma.mean(axis=1)
    Gamma -= Psi[:, None]
    return Psi, Gamma


def centre_in_bytes(Gamma):
    Psi = Gamma.mean(axis=1)
    return Psi, (Gamma.astype(np.uint8) - Psi.astype(np.uint8)[:, None]).astype(float)


RIGHT = [
    *SOLUTIONS.items(),
    (1, lambda images: np.column_stack([image.ravel() for image in images]).astype(np.float32)),
    (1, lambda images: np.array([image.ravel().tolist() for image in images]).T),
    (2, lambda G: (G.mean(axis=1, keepdims=True), G - G.mean(axis=1, keepdims=True))),
    (2, lambda G: [sum(G.T) / len(G.T), np.array([face - sum(G.T) / len(G.T) for face in G.T]).T]),
    (3, by_svd),
    (3, by_eig),
    (3, without_zeros),
    (3, with_import),
    (3, lambda A: s.small_eigenvectors(A.astype(np.float32))),
    (4, by_roots),
    (4, changed(4, lambda U: U * (-1) ** np.arange(U.shape[1]))),
    (
        4,
        lambda A, *_: np.linalg.svd(A, full_matrices=False)[0][:, : np.linalg.matrix_rank(A, 1e-6)],
    ),
    (5, k_by_loop),
    (5, lambda values, t: np.searchsorted(values.cumsum(), t * values.sum(), "right") + 1),
    (6, lambda G, Psi, U: (((G.T - Psi) @ U).T, ((G.T - Psi) @ U @ U.T + Psi).T)),
    (7, lambda Z, Y, values: cdist(Z.T, Y.T, "mahalanobis", VI=np.diag(1 / values))),
    (7, lambda Z, Y, values: [[sum((z - y) ** 2 / values) for y in Y.T] for z in Z.T]),
    (8, lambda distances, names: [str(names[list(d).index(min(d))]) for d in distances.T]),
    (9, curve_by_loops),
    (10, lambda d, rate: sorted(d)[int(rate * len(d))] - 1e-9),
    (10, lambda d, rate: max(T for T in d if np.mean(d < T) <= rate)),
]

WRONG = [
    (1, "overflow", lambda images: images.reshape(len(images), -1).T),
    (1, "transposed", changed(1, np.transpose)),
    (1, "transposed", lambda images: images.reshape(-1, len(images)).astype(float)),
    (1, "pixel_order", lambda images: images.T.reshape(-1, len(images)).astype(float)),
    (1, "scaled", changed(1, lambda G: G / 255)),
    (2, "mean_kept", lambda G: (G.mean(axis=1), G)),
    (2, "shape", lambda G: (G.mean(axis=0), G - G.mean(axis=0))),
    (2, "transposed", lambda G: (G.mean(axis=1), G - G.mean(axis=0))),
    (2, "overflow", centre_in_bytes),
    (2, "overflow", lambda G: (sum(G.T.astype(np.uint8)) / G.shape[1], G - 100)),
    (2, "sum", both(2, lambda Psi: 8 * Psi)),
    (2, "rounded", both(2, np.floor)),
    (2, "sign", both(2, second=np.negative)),
    (2, "changes_input", centre_in_place),
    (2, "results", changed(2, lambda result: result[::-1])),
    (2, "results", changed(2, lambda result: result[0])),
    (3, "rising", lambda A: np.linalg.eigh(A.T @ A / A.shape[1])),
    (3, "rising", both(3, second=np.fliplr)),
    (3, "unsorted", changed(3, lambda r: (np.roll(r[0], 3), np.roll(r[1], 3, axis=1)))),
    (3, "transposed", both(3, second=np.transpose)),
    (3, "transposed", both(3, second=np.flip)),
    (3, "complex", lambda A: by_eig(A, scipy.linalg.eig, np.asarray)),
    (3, "factor", both(3, lambda values: 8 * values)),
    (3, "singular_values", lambda A: (np.linalg.svd(A, compute_uv=False), by_svd(A)[1])),
    (3, "covariance", lambda A: (np.cov(A).diagonal(), A)),
    (3, "covariance", lambda A: (A @ A.T).astype(np.float32) @ A.T),  # and then it raises
    (3, "covariance", lambda A: np.linalg.svd(A)[1:]),
    (4, "length", lambda A, values, V: A @ V[:, values > 1e-6]),
    (4, "length", lambda *arguments: by_roots(*arguments, less=1)),
    (4, "zero_eigenvalue", lambda A, values, V: A @ V / np.sqrt(A.shape[1] * values)),
    (4, "zero_eigenvalue", lambda A, values, V: A @ V / norm(A @ V, axis=0)),
    (4, "zero_eigenvalue", lambda A, values, V: (A @ V / norm(A @ V, axis=0))[:, :-1]),
    (4, "transposed", changed(4, np.transpose)),
    (4, "transposed", lambda A, values, V: A @ V / norm(A @ V, axis=1, keepdims=True)),
    (4, "rising", changed(4, np.fliplr)),
    (4, "shape", changed(4, lambda U: U[:, :3])),
    (5, "off_by_one", changed(5, lambda k: k - 1)),
    (5, "not_above", lambda values, t: np.argmax(values.cumsum() / values.sum() >= t) + 1),
    (5, "values", lambda values, t: len(values) + 1),
    (6, "mean_kept", projecting(lambda G, Psi: G)),
    (6, "test_mean", projecting(lambda G, Psi: G - G.mean(axis=1, keepdims=True))),
    (6, "overflow", projecting(lambda G, Psi: G.astype(np.uint8) - Psi.astype(np.uint8))),
    (6, "mean_lost", projecting(np.subtract, back=0)),
    (6, "transposed", both(6, np.transpose)),
    (6, "covariance", lambda G, Psi, U: (U.T @ G, U @ U.T @ G)),
    (7, "euclidean", lambda Z, Y, values: cdist(Z.T, Y.T)),
    (7, "weights", lambda Z, Y, values: s.mahalanobis(Z, Y, values**2)),
    (7, "weights", lambda Z, Y, values: s.mahalanobis(Z, Y, 1 / values)),
    (7, "transposed", changed(7, np.transpose)),
    (7, "zero_eigenvalue", lambda Z, Y, values: s.mahalanobis(Z, Y, values - values[-1])),
    (8, "farthest", lambda distances, names: names[distances.argmax(axis=0)]),
    (8, "positions", lambda distances, names: distances.argmin(axis=0)),
    (8, "shape", lambda distances, names: names[distances.argmin(axis=1) % len(names)]),
    (8, "tie", lambda distances, names: s.identify(distances[::-1], names[::-1])),
    (9, "images_listed", curve_of_images),
    (9, "images_listed", lambda *arguments: curve_of_images(*arguments)[:4]),
    (9, "not_cumulative", changed(9, lambda curve: np.diff(curve, prepend=0))),
    (9, "scaled", changed(9, lambda curve: 100 * curve)),
    (9, "off_by_one", changed(9, lambda curve: [0, *curve[:-1]])),
    (10, "wrong_end", lambda d, rate: np.quantile(d, 1 - rate)),
    (10, "too_high", np.quantile),
    (10, "too_low", lambda d, rate: np.sort(d)[int(rate * len(d)) - 1]),
]


@pytest.mark.parametrize(("number", "function"), RIGHT)
def test_every_right_answer_is_accepted(number, function):
    entry, page = tried(number, function, seed=number)
    assert entry["state"] == "solved", page.striptags()


@pytest.mark.parametrize(("number", "kind", "function"), WRONG, ids=lambda x: str(x)[:16])
def test_each_mistake_is_named_and_drawn_without_giving_code(number, kind, function):
    entry, page = tried(number, function)
    assert (entry["state"], entry["mistake"]) == ("wrong", kind), page.striptags()
    assert not re.search(r"np\.|@|axis=|\.T\b", page.striptags())
    if EXERCISES[number].draw and kind not in ("covariance", "results"):
        assert "<b>Yours</b>" in page and "<b>The package&#39;s</b>" in page


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 13))
def test_other_seeds_give_the_same_verdicts(seed, monkeypatch):
    workbook = Workbook(seed)
    monkeypatch.setattr(workbook, "_feedback", lambda number: "")
    untouched = dict(workbook.attempts)
    for number, kind, function in [*WRONG, *((n, None, function) for n, function in RIGHT)]:
        if kind != "covariance":
            workbook.attempts = dict(untouched)
            workbook.check(number, function)
            assert workbook.summary()["exercises"][number - 1]["mistake"] == kind, number


def test_the_eigenfaces_are_checked_in_the_students_own_convention():
    def less_one(*arguments):
        return by_roots(*arguments, less=1)

    def keeps_all(A, values, V):
        return A @ V / norm(A @ V, axis=0)

    assert tried(4, less_one, after=by_svd)[0]["state"] == "solved"
    assert tried(4, keeps_all, after=without_zeros)[0]["state"] == "solved"
    workbook = Workbook()
    workbook.check(3, by_svd), workbook.check(4, less_one)
    assert "Exercise 4 is not right" in workbook.check(3, s.small_eigenvectors)


def raising(error):
    def function(*arguments):
        raise error

    return function


@pytest.mark.parametrize("number", EXERCISES)
def test_no_function_stops_the_workbook(number):
    workbook, exercise = Workbook(), EXERCISES[number]
    results = [None, ..., "<b>", [[1], [1, 2]], {}, np.empty(0), np.nan, (), print, (None, None)]
    functions = [*(lambda *_, r=r: r for r in results), lambda: 0, None, sys.exit]
    for function in [*functions, raising(MemoryError()), raising(ValueError("<i>x</i>"))]:
        page = workbook.check(number, function)
        assert workbook.attempts[number].state is State.WRONG and "<i>" not in page
    assert "raise error" in page and __file__ not in page
    arguments = workbook._arguments(exercise, cases.draw(0)[0])
    np.testing.assert_equal(workbook.run(number, *arguments), exercise.packaged(*arguments))
    workbook.check(number, raising(NotImplementedError()))
    assert workbook.attempts[number].state is State.OPEN and not tracemalloc.is_tracing()


ANYTHING = arrays.arrays(
    st.sampled_from([np.uint8, np.int64, np.float64, np.complex128]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=12),
)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.sampled_from([n for n in EXERCISES if EXERCISES[n].draw]), ANYTHING, ANYTHING)
def test_any_array_gets_a_verdict(number, first, second):
    entry, _ = tried(number, lambda *_: (first, second) if number in (2, 3, 6) else first)
    assert entry["state"] == "wrong"


def test_the_packages_version_is_not_counted():
    def borrowed(Gamma):
        Psi = facepca.Eigenfaces(1).fit(Gamma.T).mean_
        return Psi, Gamma - Psi[:, None]

    for function in (borrowed, packaged.centre, Workbook().functions.centre):
        assert tried(2, function)[0]["state"] == "uses the package"


def test_a_function_that_fails_only_on_the_real_faces_gives_way(capsys):
    workbook, images = Workbook(), distinct_people().images
    workbook.check(1, lambda images: s.to_matrix(images[:9]))
    assert workbook.solved == 1
    np.testing.assert_array_equal(workbook.functions.to_matrix(images), s.to_matrix(images))
    assert workbook.solved == 0 and "fails on the real faces" in capsys.readouterr().out


def test_a_large_split_is_thinned_and_says_so(split_a):
    assert exercises.thinned(split_a) is split_a
    split = exercises.thinned(distinct_people(700, 3, (6, 6), 60).split(protocol="random:1"))
    assert max(map(len, split)) <= 601 and set(split.test.people) <= set(split.gallery.people)
    assert split.unused == 2100 - len(split.gallery) - len(split.test) > 0
