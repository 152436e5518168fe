import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from facepca import InputError, studies
from facepca.studies import Scores, statistics


def simulate(rng, accuracy, correlation, subjects, each):
    """Subjects differ in difficulty, so their images fail together."""
    weight = (1 - correlation) / correlation
    ease = rng.beta(accuracy * weight, (1 - accuracy) * weight, (subjects, 1))
    return Scores.of(
        np.repeat(np.arange(subjects), each), (rng.random((subjects, each)) < ease).ravel()
    )


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(statistics, "_EXACT", 9)
    monkeypatch.setattr(statistics, "_FLIPS", 512)


@pytest.mark.parametrize("hits", [0, 1, 17, 30])
def test_independent_images_get_wilsons_interval(hits):
    expected = stats.binomtest(hits, 30).proportion_ci(method="wilson")
    assert studies.accuracy_interval(np.arange(30) < hits, np.arange(30)) == pytest.approx(expected)


def test_with_no_error_each_subject_counts_once():
    expected = stats.binomtest(40, 40).proportion_ci(method="wilson")
    assert studies.accuracy_interval([True] * 200, np.arange(200) // 5) == pytest.approx(expected)


@pytest.mark.parametrize("accuracy", [0.6, 0.9, 0.99])
@pytest.mark.parametrize(
    ("correlation", "subjects", "each"), [(0.05, 40, 2), (0.5, 40, 2), (0.4, 40, 5), (0.5, 20, 30)]
)
def test_intervals_cover(accuracy, correlation, subjects, each):
    rng = np.random.default_rng(0)
    found = np.array(
        [simulate(rng, accuracy, correlation, subjects, each).interval for _ in range(600)]
    )
    assert np.mean((found[:, 0] <= accuracy) & (accuracy <= found[:, 1])) >= 0.935
    assert np.ptp(found, axis=1).min() > 0 and np.ptp(found, axis=1).mean() < 0.4


@pytest.mark.parametrize(
    ("first", "second", "rejected"),
    [
        *((same, same, (0, 0.06)) for same in (0.7, 0.9, 0.99)),
        (0.99, 0.95, (0.01, 0.5)),
        (0.95, 0.6, (0.95, 1)),
        (0.99, 0.1, (1, 1)),
    ],
)
def test_paired_tests_cover_hold_their_level_and_find_an_effect(quick, first, second, rejected):
    rng = np.random.default_rng(1)
    found = [
        studies.compare(*(simulate(rng, p, 0.4, 40, 3) for p in (first, second)))
        for _ in range(400)
    ]
    assert np.mean([c.interval.low <= first - second <= c.interval.high for c in found]) >= 0.935
    assert rejected[0] <= np.mean([c.significant for c in found]) <= rejected[1]


@given(
    st.lists(
        st.tuples(st.sampled_from([-1, -0.25, 0, 0, 0, 0.02, 0.5, 1]), st.integers(1, 9)),
        min_size=1,
        max_size=40,
    )
)
def test_an_interval_excludes_zero_exactly_when_its_test_is_significant(subjects):
    found = statistics.paired_test(*zip(*subjects, strict=True))
    low, high = found.interval
    assert found.significant == (low > 0 or high < 0)
    assert low < high and low <= found.difference + 1e-9 and found.difference <= high + 1e-9


@pytest.mark.parametrize("subjects", [9, 30])
def test_the_p_value_is_scipys(subjects):
    d = np.random.default_rng(0).normal(0.1, 0.3, subjects)
    expected = stats.permutation_test((d,), np.mean, permutation_type="samples", rng=0).pvalue
    assert statistics.paired_test(d).p_value == pytest.approx(expected, abs=0.02 * (subjects > 14))


def test_a_family_of_comparisons_is_corrected_in_its_intervals_too():
    better, worse = Scores.of(range(10), [1] * 10), Scores.of(range(10), [0] * 6 + [1] * 4)
    (alone,), (one, _) = (studies.compare_all([(better, worse)] * n) for n in (1, 2))
    assert alone.significant and alone.interval.low > 0
    assert one.p_value == pytest.approx(4 / 64) and one.interval.low < 0


def test_a_worked_permutation_test():
    # Of the 64 ways to sign six equal differences, two are as extreme.
    better, worse = Scores.of(range(10), [1] * 10), Scores.of(range(10), [0] * 6 + [1] * 4)
    comparison = studies.compare(better, worse)
    assert (comparison.difference, comparison.p_value) == pytest.approx((0.6, 2 / 64))
    same = studies.compare(better, better)
    assert same.p_value == 1 and same.interval.low < 0 < same.interval.high


def test_subjects_are_paired_by_name():
    first, second = Scores.of(list("aabc"), [1, 0, 1, 1]), Scores.of(list("dba"), [0, 0, 1])
    assert studies.differences(first, second) == {"a": -0.5, "b": 1}
    with pytest.raises(InputError, match="tested on both sides"):
        studies.compare(first, Scores.of(["z"], [1]))


def test_the_difference_is_that_of_the_accuracies_when_subjects_are_uneven():
    first, second = (
        Scores.of(list("aaaabc"), hits) for hits in ([1, 1, 1, 1, 0, 1], [1, 0, 0, 0, 1, 1])
    )
    assert studies.compare(first, second).difference == pytest.approx(5 / 6 - 3 / 6)


def test_unevenness_among_conditions():
    rng = np.random.default_rng(0)
    null = [
        studies.differ_at_all([simulate(rng, 0.8, 0.1, 30 - n, 1) for n in range(4)])
        for _ in range(100)
    ]
    assert np.mean(np.array(null) < 0.05) <= 0.09
    assert studies.differ_at_all([simulate(rng, p, 0.1, 40, 1) for p in (0.95, 0.95, 0.5)]) < 0.01
