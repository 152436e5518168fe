"""Intervals and tests for accuracy. A subject's images fail together, so it is the unit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from facepca._types import Floats
from facepca.base import InputError
from facepca.matching import Matches

LEVEL = 0.05
_PERMUTATIONS = 9999


class Interval(NamedTuple):
    """A 95% interval."""

    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Whether each test image was named rightly, over one split or many."""

    subjects: NDArray[Any]
    correct: NDArray[np.bool_]
    splits: NDArray[np.int64]  # which split each entry comes from

    @classmethod
    def of(cls, subjects: ArrayLike, correct: ArrayLike) -> "Scores":
        """The scores of one split."""
        subjects, correct = np.asarray(subjects), np.asarray(correct, dtype=bool)
        if subjects.ndim != 1 or subjects.shape != correct.shape or not len(correct):
            raise InputError("Give one subject and one result per test image, for at least one.")
        return cls(subjects, correct, np.zeros(len(correct), dtype=np.int64))

    @classmethod
    def join(cls, parts: Iterable["Scores | Matches"]) -> "Scores":
        """The scores of several splits, in order."""
        each = [scores(part) for part in parts]
        return cls(
            np.concatenate([part.subjects for part in each]),
            np.concatenate([part.correct for part in each]),
            np.repeat(np.arange(len(each)), [part.total for part in each]),
        )

    def __repr__(self) -> str:
        return f"Scores({self.hits} of {self.total} correct, {self.accuracy:.1%})"

    @property
    def hits(self) -> int:
        return int(self.correct.sum())

    @property
    def total(self) -> int:
        return len(self.correct)

    @property
    def accuracy(self) -> float:
        return self.hits / self.total

    @cached_property
    def interval(self) -> Interval:
        return accuracy_interval(self.correct, self.subjects)

    @cached_property
    def by_subject(self) -> dict[Any, float]:
        people, codes = np.unique(self.subjects, return_inverse=True)
        return dict(zip(people.tolist(), _group_means(codes, self.correct).tolist(), strict=True))

    @property
    def by_split(self) -> Floats:
        return _group_means(self.splits, self.correct)

    @property
    def spread(self) -> Interval:
        """Where the middle 95% of the splits fall. They overlap: it is no confidence interval."""
        return Interval(*np.quantile(self.by_split, [LEVEL / 2, 1 - LEVEL / 2]).tolist())

    def without(self, left_out: NDArray[np.bool_]) -> "Scores | None":
        """The other entries as one split, or None if none is left."""
        if left_out.all():
            return None
        return Scores.of(self.subjects[~left_out], self.correct[~left_out])

    def summary(self) -> dict[str, Any]:
        """The figures that a report records."""
        figures = {"correct": self.hits, "total": self.total, "accuracy": self.accuracy}
        return figures | {"interval": list(self.interval)}


def scores(result: Scores | Matches) -> Scores:
    """Matches as scores, leaving out test images whose subject is not in the gallery."""
    if isinstance(result, Scores):
        return result
    return Scores.of(result.test.subjects[result.enrolled], result.correct[result.enrolled])


def accuracy_interval(correct: ArrayLike, subjects: ArrayLike) -> Interval:
    """Wilson's interval, on a sample size reduced for images clustering in subjects."""
    given = Scores.of(subjects, correct)
    p, n = given.accuracy, effective_size(given.correct, given.subjects)
    z = float(stats.norm.ppf(1 - LEVEL / 2))
    centre, half = p + z**2 / (2 * n), z * (p * (1 - p) / n + z**2 / (4 * n**2)) ** 0.5
    low, high = ((centre + side * half) / (1 + z**2 / n) for side in (-1, 1))
    return Interval(low if p > 0 else 0.0, high if p < 1 else 1.0)


def effective_size(correct: NDArray[np.bool_], subjects: NDArray[Any]) -> float:
    """How many independent images the test set is worth: from one per subject up to all."""
    _, codes, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    n, k, p = len(correct), len(sizes), correct.mean()
    worst = (sizes**2).sum() / n  # the design effect if a subject's images always agree
    if k in (1, n):
        return float(k)
    clustered = np.square(np.bincount(codes, correct) - p * sizes).sum() * k / (k - 1)
    # Few errors cannot show clustering, so half a subject's worth of the worst case is added.
    design_effect = (clustered + worst * worst / 2) / (n * p * (1 - p) + worst / 2)
    # The design effect is itself estimated from k subjects (Korn and Graubard's correction).
    design_effect *= (stats.t.ppf(LEVEL / 2, k - 1) / stats.norm.ppf(LEVEL / 2)) ** 2
    return float(n / np.clip(design_effect, 1, worst))


class Comparison(NamedTuple):
    """A difference in accuracy, as a fraction."""

    difference: float
    interval: Interval
    p_value: float
    subjects: int

    @property
    def significant(self) -> bool:
        return self.p_value < LEVEL

    def summary(self) -> dict[str, Any]:
        return self._asdict() | {"interval": list(self.interval)}


def differences(first: Scores | Matches, second: Scores | Matches) -> dict[Any, float]:
    """first − second in accuracy, for each subject that both have tested."""
    ours, theirs = scores(first).by_subject, scores(second).by_subject
    return {subject: ours[subject] - theirs[subject] for subject in ours if subject in theirs}


def compare(first: Scores | Matches, second: Scores | Matches, seed: int = 0) -> Comparison:
    """first − second, by a paired test on subjects. The test images may differ or be the same."""
    changes = differences(first, second)
    sizes = Counter(scores(first).subjects.tolist()) + Counter(scores(second).subjects.tolist())
    # Weighted by test images, so that the difference is that between the two accuracies.
    weights = np.array([sizes[subject] for subject in changes])
    return paired_test(list(changes.values()) * weights * len(weights) / weights.sum(), seed)


def paired_test(per_subject: ArrayLike, seed: int = 0) -> Comparison:
    """A two-sided permutation test that flips the sign of each subject's difference."""
    d = np.asarray(per_subject, dtype=np.float64)
    if len(d) < 2:
        raise InputError("A comparison needs at least two subjects who are tested on both sides.")
    moved, p_value = d[np.abs(d) > 1e-12], 1.0
    if len(moved) > 1:
        test = stats.permutation_test(
            (moved,),
            lambda x, axis: x.sum(axis=axis).round(9),  # or rounding would break real ties
            permutation_type="samples",
            n_resamples=_PERMUTATIONS,
            batch=1000,
            rng=np.random.default_rng(seed),
        )
        p_value = float(test.pvalue)
    # Student's interval fails when nearly all differences are 0. As in Agresti and Min's, two
    # imagined subjects are added, one each way, as far out as those who did differ.
    typical = np.sqrt((moved @ moved + 1) / (len(moved) + 1))
    padded = np.append(d, [-typical, typical])
    half = stats.t.ppf(1 - LEVEL / 2, len(d) - 1) * padded.std(ddof=1) / np.sqrt(len(d))
    low, high = np.clip([d.mean() - half, d.mean() + half], -1, 1).tolist()
    return Comparison(float(d.mean()), Interval(low, high), p_value, len(d))


def differ_at_all(conditions: Sequence[Scores], seed: int = 0) -> float:
    """The p-value for the conditions being equally hard, by shuffling them within each subject."""
    people = sorted({subject for one in conditions for subject in one.by_subject})
    table = np.array([[one.by_subject.get(who, np.nan) for one in conditions] for who in people])
    rows, columns = np.nonzero(~np.isnan(table))
    residuals = (table - np.nanmean(table, axis=1, keepdims=True))[rows, columns]

    def unevenness(values: Floats) -> float:
        return float((np.bincount(columns, values) ** 2 / np.bincount(columns)).sum())

    # SciPy's test needs every subject in every condition, which real data does not offer.
    rng = np.random.default_rng(seed)
    shuffled = [
        unevenness(residuals[np.argsort(rows + rng.random(len(rows)))]) for _ in range(1999)
    ]
    return float((np.sum(np.array(shuffled) >= unevenness(residuals) - 1e-12) + 1) / 2000)


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values adjusted so that the chance of any false finding among them stays at the level."""
    order = np.argsort(p_values)
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(steps), 1)[np.argsort(order)].tolist()


def _group_means(codes: NDArray[Any], values: NDArray[Any]) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)
