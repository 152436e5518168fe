"""Thresholds against strangers."""

from dataclasses import replace

import numpy as np
import pytest

from facepca import Matches, make_recognizer, studies


def test_test_images_do_not_move_the_threshold(split_a):
    train, gallery, test = split_a
    recognizer = make_recognizer("eigenfaces")
    first, second = (
        studies.open_set(recognizer, train, gallery, t, 0.1)
        for t in (test, replace(test, images=255 - test.images))
    )
    assert first.threshold == second.threshold > 0
    assert (first.identified.total, first.false_accepts.total) == (60, 20)


def test_a_worked_open_set(orl):
    gallery, test = orl[[0, 10]], orl[[1, 2, 11, 20, 30]]  # s1, s2; s1, s1, s2 and two strangers
    matches = Matches.from_distances(gallery, test, [[1, 5, 2, 3, 6], [9, 9, 9, 9, 9]])
    opened = studies.OpenSet(matches, threshold=4, supported=True)
    assert (opened.identified.accuracy, opened.false_accepts.accuracy) == (1 / 3, 1 / 2)
    np.testing.assert_allclose(opened.curve(), np.divide([[0, 0, 3, 3, 6], [0, 2, 2, 4, 4]], 6))
    assert (1 / 2, 1 / 3) in zip(*opened.curve(), strict=True)  # our own threshold


@pytest.mark.parametrize(
    ("people", "each", "rate"), [(3, 5, 0.01), (8, 40, 0.01), (30, 1, 0.01), (200, 3, 0.05)]
)
def test_the_threshold_keeps_its_rate_on_simulated_strangers(people, each, rate):
    rng = np.random.default_rng(0)

    def draw(number):
        return np.exp(
            0.1 * (rng.normal(size=(number, 1)) + rng.normal(size=(number, each)))
        ).ravel()

    subjects, new = np.arange(people).repeat(each), draw(3000)
    rates = [
        np.mean(new < studies.Strangers(draw(people), subjects, 1.0).threshold(rate))
        for _ in range(200)
    ]
    assert 0 < np.mean(rates) <= 1.1 * rate
