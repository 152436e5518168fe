"""The curves of biometrics: cumulative match, and genuine against impostor distances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from sklearn.metrics import auc, roc_curve

from facepca._types import Floats
from facepca.base import InputError
from facepca.matching import Matches
from facepca.protocols.splits import generator
from facepca.scores import LEVEL, Interval, accuracy_interval


def cumulative_match(matches: Matches) -> Floats:
    """At index r − 1, the fraction of test images whose subject is among the r nearest."""
    ranks = matches.ranks[matches.enrolled]
    return np.bincount(ranks - 1, minlength=len(matches.gallery.people)).cumsum() / len(ranks)


@dataclass(frozen=True, eq=False)
class Verification:
    """Claims of identity, accepted when the distance is at most a threshold."""

    genuine: Floats
    impostor: Floats

    def __post_init__(self) -> None:
        if not len(self.genuine) or not len(self.impostor):
            raise InputError("Verification needs both true and false claims: enrol two subjects.")

    @classmethod
    def of(cls, matches: Matches) -> "Verification":
        """Each test image claims each enrolled subject, and meets that subject's nearest image."""
        distances = matches.subject_distances
        met = np.isfinite(distances)  # a fold's gallery may lack a subject
        return cls(distances[met & matches.own], distances[met & ~matches.own])

    @cached_property
    def _curve(self) -> tuple[Floats, Floats, Floats]:
        truth = np.repeat([True, False], [len(self.genuine), len(self.impostor)])
        return roc_curve(truth, -np.concatenate([self.genuine, self.impostor]))

    @property
    def false_accepts(self) -> Floats:
        return self._curve[0]

    @property
    def false_rejects(self) -> Floats:
        return 1 - self._curve[1]

    @property
    def thresholds(self) -> Floats:
        return -self._curve[2]

    @property
    def roc_area(self) -> float:
        return float(auc(*self._curve[:2]))

    @property
    def equal_error_rate(self) -> float:
        """Where the straight-line ROC curve has as many false accepts as false rejects."""
        return float(np.interp(0, self.false_accepts - self.false_rejects, self.false_accepts))

    def rates(self, threshold: float) -> tuple[float, float]:
        """The false accepts and the false rejects at one threshold."""
        return float(np.mean(self.impostor <= threshold)), float(np.mean(self.genuine > threshold))


def equal_error_interval(matches: Matches, seed: int = 0, resamples: int = 400) -> Interval:
    """A rough 95% interval for the equal error rate, from drawing the tested subjects anew.

    Resampling cannot show errors that never occurred, so it is joined with Wilson's interval
    for the misses at the equal-error threshold.
    """
    claims, distances = Verification.of(matches), matches.subject_distances
    cuts = np.unique(np.quantile(claims.genuine, np.linspace(0, 1, 200), method="lower"))
    cuts = np.concatenate([np.nextafter(cuts, -np.inf), cuts, [np.finfo(float).max]])
    # Per subject: how many true and false claims fall within each cut. The last holds them all.
    sides, groups = (matches.own, ~matches.own), matches.test.by_subject.values()
    sorted_claims = ([np.sort(distances[:, g][side[:, g]]) for side in sides] for g in groups)
    tallies = np.array([[d.searchsorted(cuts, "right") for d in both] for both in sorted_claims])
    people = len(tallies)
    weights = generator(seed).multinomial(people, np.full(people, 1 / people), resamples)
    totals = np.tensordot(weights, tallies, 1)
    shares = totals[..., :-1] / np.maximum(totals[..., -1:], 1)
    rates = np.maximum(1 - shares[:, 0], shares[:, 1]).min(axis=1)
    genuine = np.where(matches.own, distances, -np.inf).max(axis=0)[matches.enrolled]
    missed = genuine > np.quantile(genuine, 1 - claims.equal_error_rate)
    wilson = accuracy_interval(missed, matches.test.subjects[matches.enrolled])
    low, high = np.quantile(rates, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
    return Interval(min(low, wilson.low, claims.equal_error_rate), max(high, wilson.high))


def roc_area_interval(
    genuine: Floats, impostor: Floats, cases: tuple[int, int] | None = None
) -> Interval:
    """The areas within two of Hanley and McNeil's errors, for so many independent `cases` of each.

    By default every distance is one.
    """
    m, n = cases or (len(genuine), len(impostor))
    area, areas = Verification(genuine, impostor).roc_area, np.linspace(0, 1, 10_001)
    size = (m + n) / 2 - 1
    # The error is taken at each candidate, as in Wilson's interval, so the width is never zero.
    spread = 1 + size * ((1 - areas) / (2 - areas) + areas / (1 + areas))
    error = np.sqrt(areas * (1 - areas) * spread / (m * n))
    near = areas[np.abs(areas - area) <= ndtri(1 - LEVEL / 2) * error]
    return Interval(float(near.min(initial=area)), float(near.max(initial=area)))
