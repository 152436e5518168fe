"""What the pictures of the reports on ORL show, against a plain SVD."""

import re

import numpy as np
import pytest
from helpers import record
from seeing import correlation, draws, heat_map, ink, pictures, shows
from sklearn.metrics import roc_curve

from facepca.scores import accuracy_interval

pytestmark = pytest.mark.slow
NAMES = ("experiment_a", "experiment_b", "experiment_c", "evaluation")
COUNTS = [5, 10, 20, 30, 40, 50]


class Plain:
    """Eigenfaces on ORL's images with these numbers, in NumPy alone."""

    def __init__(self, orl, *numbers):
        self.images = orl.images.reshape(40, 10, -1).astype(float)
        train, self.gallery, self.test = (
            self.images[:, np.subtract(own, 1)].reshape(-1, 112 * 92) for own in numbers
        )
        self.mean = train.mean(axis=0)
        _, s, rows = np.linalg.svd(train - self.mean, full_matrices=False)
        self.values, rows = s[:-1] ** 2 / len(train), rows[:-1]
        self.rows = rows * np.sign(rows[range(len(rows)), abs(rows).argmax(axis=1)])[:, None]

    def distances(self, k, whiten=True):
        z, y = ((part - self.mean) @ self.rows[:k].T for part in (self.gallery, self.test))
        return ((z[:, None] - y) ** 2 / (self.values[:k] if whiten else 1)).sum(axis=2)

    def by_subject(self, k, whiten=True):
        return self.distances(k, whiten).reshape(40, -1, len(self.test)).min(axis=1)

    def ranks(self, k, whiten=True):
        nearest, columns = self.by_subject(k, whiten), np.arange(len(self.test))
        return (nearest <= nearest[columns * 40 // len(columns), columns]).sum(axis=0)

    def image(self, subject, number):
        return self.images[int(subject) - 1, int(number) - 1].reshape(112, 92)


@pytest.fixture(scope="module")
def plain(orl):
    return Plain(orl, [3, 4, 5, 6], [7, 8, 9, 10], [1, 2])


@pytest.fixture(scope="module")
def pages(orl_reports):
    return {n.split("_")[-1]: (orl_reports / f"{n}.html").read_text("utf-8") for n in NAMES}


def test_the_average_face(pages, plain):
    ((_, picture),) = pictures(pages["a"], "The average of the 160")
    assert shows(picture, plain.mean.reshape(112, 92))


@pytest.mark.parametrize(("end", "first"), [("largest eigenvalues", 0), ("smallest non-zero", 149)])
def test_the_eigenfaces_at_each_end(pages, plain, end, first):
    shown = pictures(pages["a"], end)
    assert len(shown) == 10
    for place, (label, picture) in enumerate(shown, first):
        number, value = re.fullmatch(r"no. (\d+), λ ([\d,.]+)", label).groups()
        assert int(number) == place + 1 and correlation(picture, plain.rows[place]) > 0.98
        assert float(value.replace(",", "")) == pytest.approx(plain.values[place], rel=1e-3)


def test_the_spectrum(pages, plain):
    ((_, chart),) = pictures(pages["a"], "The eigenvalues")
    kept = np.r_[0:45, 55:159]  # a ring lies over K = 50
    assert draws(chart, 0, kept + 1, np.log(plain.values[kept]))


def test_the_distance_matrix_and_its_dots(pages, plain):
    ((_, chart),) = pictures(pages["a"], "160 × 80 matrix")
    expected = plain.distances(50)
    places, white = heat_map(chart, expected.shape)
    clear = abs(np.arange(160)[:, None] - expected.argmin(axis=0)) > 3
    assert correlation(places[clear], expected.clip(0, np.quantile(expected, 0.99))[clear]) > 0.97
    assert white[expected.argmin(axis=0), range(80)].mean() > 0.95 and not white[clear].any()


@pytest.mark.parametrize("kind", ["correct", "wrong"])
def test_a_test_image_stands_beside_its_nearest(pages, plain, kind):
    shown, nearest = pictures(pages["a"], f"{kind} matches"), plain.distances(50).argmin(axis=0)
    assert len(shown) == 10
    for (label, test), (other, gallery) in zip(shown[::2], shown[1::2], strict=True):
        subject, number = map(int, re.findall(r"\d+", label))
        found, place = np.add(divmod(nearest[2 * subject + number - 3], 4), (1, 7))
        assert other == f"gallery, s{found}, image {place}"
        assert (found == subject) == (kind == "correct")
        assert shows(test, plain.image(subject, number))
        assert shows(gallery, plain.image(found, place))


@pytest.mark.parametrize(
    ("page", "role", "numbers"),
    [
        ("a", "gallery", [7, 8, 9, 10]),
        ("a", "test", [1, 2]),
        ("c", "training", [1, 2, 3, 4]),
        ("c", "test", [9, 10]),
    ],
)
def test_the_two_subjects(orl_reports, pages, plain, page, role, numbers):
    people = record(orl_reports, "experiment_a")["results"]["shown_subjects"]
    expected = [plain.image(who[1:], number) for who in people for number in numbers]
    shown = pictures(pages[page], f"The {role} images of")
    assert all(shows(picture, image) for (_, picture), image in zip(shown, expected, strict=True))


def test_accuracy_against_k(pages, plain):
    ((_, chart),) = pictures(pages["b"], "Accuracy against K")
    right = [[plain.ranks(k, whiten) == 1 for k in COUNTS] for whiten in (True, False)]
    bands = [accuracy_interval(one, np.arange(80) // 2) for curve in right for one in curve]
    for series, curve in enumerate(np.mean(right, axis=2)):
        assert draws(chart, series, COUNTS, curve, bands)
        assert not draws(chart, series, COUNTS, curve[::-1], bands)


def test_the_match_curves(pages, plain):
    ((_, chart),) = pictures(pages["b"], "cumulative match curve")
    ranks = np.arange(1, 11)
    curves = [(plain.ranks(k)[:, None] <= ranks).mean(axis=0) for k in COUNTS]
    for series in (0, 5):  # the others are mostly hidden
        assert draws(chart, series, ranks, curves[series], curves)


def test_the_reconstructions(pages, plain):
    *shown, (_, original) = pictures(pages["b"], "rebuilt at each K")
    (face,) = [row for row in plain.test if shows(original, row.reshape(112, 92))]
    for k, (label, picture) in zip(COUNTS, shown, strict=True):
        rebuilt = plain.mean + plain.rows[:k] @ (face - plain.mean) @ plain.rows[:k]
        assert shows(picture, rebuilt.reshape(112, 92).clip(0, 255))
        assert label == f"K = {k}, error {np.sqrt(np.mean((rebuilt - face) ** 2)):.1f}"


def test_both_splits_are_marked_among_the_random_ones(pages, plain, orl):
    ((_, chart),) = pictures(pages["c"], "random splits")
    second = Plain(orl, [1, 2, 3, 4], [5, 6, 7, 8], [9, 10])
    assert (second.ranks(50) == 1).sum() < (plain.ranks(50) == 1).sum()
    assert ink(chart, 2)[:, 0].max() < ink(chart, 1)[:, 0].min()


def test_each_image_number_as_the_test(pages, orl):
    ((_, chart),) = pictures(pages["c"], "as the test")
    numbers = np.arange(1, 11)
    others = (np.delete(numbers, n - 1) for n in numbers)
    right = [Plain(orl, rest, rest, [n]).ranks(50) == 1 for n, rest in enumerate(others, 1)]
    x, y = ink(chart).T
    rows = (10 * (1 - y)).astype(int)
    ends = [(x[rows == row].min(), x[rows == row].max()) for row in range(10)]
    assert correlation(ends, [accuracy_interval(one, range(40)) for one in right]) > 0.99


def test_the_roc_curve(pages, plain):
    (_, chart), _ = pictures(pages["evaluation"], "The verification ROC")
    own = np.arange(40)[:, None] == np.arange(80) // 2
    accepts, hits, _ = roc_curve(own.ravel(), -plain.by_subject(50).ravel())
    apart = abs(accepts + hits - 1) > 0.04  # from the ring at the equal error rate
    assert draws(chart, 0, accepts[apart], hits[apart])
