"""The errors of verification among some of the test images, such as those of one group."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from facepca._types import Floats, Mask
from facepca.matching import Matches
from facepca.scores import LEVEL, Interval, Scores
from facepca.studies.verification import Verification


class Rate(NamedTuple):
    """So many errors in so many claims, with a 95% interval for their share."""

    errors: int
    claims: int
    rate: float
    interval: Interval


def errors_by_group(
    matches: Matches, kind: str | None, false_accept_rate: float
) -> tuple[float | None, list[dict[str, Any]]]:
    """The threshold that accepts this share of all false claims, and each group's errors at it."""
    if kind is None:
        return None, []
    impostor, groups = Verification.of(matches).impostor, []
    shared = float(np.quantile(impostor, false_accept_rate, method="lower"))
    values = matches.test.labels.get(kind, np.full(len(matches), None))
    for value in sorted(set(values[matches.enrolled].tolist()), key=str):
        accepts, rejects = error_rates(matches, values == value, shared)
        its = matches.where(values == value)
        own = {"value": value, "subjects": len(its.by_subject), **its.summary()}
        groups.append(own | {"false_accepts": accepts, "false_rejects": rejects})
    return shared, groups


def error_rates(matches: Matches, chosen: Mask, threshold: float) -> tuple[Rate, Rate]:
    """The false accepts and false rejects of the chosen test images whose subject is enrolled.

    Each claims to be every subject in its gallery, and is accepted up to `threshold`.
    """
    chosen = chosen & matches.enrolled
    distances, own = matches.subject_distances[:, chosen], matches.own[:, chosen]
    claimants = own.argmax(axis=0)
    rejected = Scores.of(claimants, distances.T[own.T] > threshold)
    false = ~own & np.isfinite(distances)  # a fold's gallery may lack a subject
    accepted = false & (distances <= threshold)

    def by_person(claims: Mask) -> Floats:
        """Each claim counts for both of its people: one who looks like many is in many errors."""
        return claims.sum(axis=1) + np.bincount(claimants, claims.sum(axis=0), len(claims))

    errors, claims, people = int(accepted.sum()), int(false.sum()), len(set(claimants.tolist()))
    p = errors / claims
    variance = np.square(by_person(accepted) - p * by_person(false)).sum() / claims**2
    pairs = people * (len(own) - 1) / 2  # few errors cannot show that a pair's claims agree
    size = min(pairs, p * (1 - p) / variance) if variance else pairs
    return (
        Rate(errors, claims, p, _korn_graubard(p, size, people)),
        Rate(rejected.hits, rejected.total, rejected.accuracy, rejected.interval),
    )


def _korn_graubard(p: float, size: float, people: int) -> Interval:
    """Clopper and Pearson's interval, on a sample size that was estimated from so many people."""
    if people == 1:
        return Interval(0.0, 1.0)
    n = size * (ndtri(LEVEL / 2) / stdtrit(people - 1, LEVEL / 2)) ** 2
    low = betaincinv(n * p, n * (1 - p) + 1, LEVEL / 2) if p > 0 else 0
    high = betaincinv(n * p + 1, n * (1 - p), 1 - LEVEL / 2) if p < 1 else 1
    return Interval(float(low), float(high))
