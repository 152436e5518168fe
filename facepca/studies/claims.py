"""The published claims on PCA and random projection, each as effects that can be measured."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from facepca.scores import Interval, Scores
from facepca.studies.projection import MAHALANOBIS, ONE, PCA, VOTE, ProjectionStudy
from facepca.studies.statistics import Comparison, compare_all

_CLOSE = 0.05  # what "close" is taken to mean
_LEAD = 0.01  # the least lead that the paper reports


class Verdict(StrEnum):
    """The values are those of the record."""

    HOLDS = "holds"
    FAILS = "does not hold"
    UNDECIDED = "undecided"
    UNTESTED = "not tested"


def verdict(interval: Interval, least: float = 0.0) -> Verdict:
    """Whether an effect that is claimed to be positive, and at least `least`, is so."""
    if interval.high < least:
        return Verdict.FAILS
    return Verdict.HOLDS if interval.low > 0 else Verdict.UNDECIDED


def closeness(interval: Interval, margin: float = _CLOSE) -> Verdict:
    """Whether an effect that is claimed to lie within ±`margin` does."""
    if interval.low > margin or interval.high < -margin:
        return Verdict.FAILS
    within = -margin <= interval.low and interval.high <= margin
    return Verdict.HOLDS if within else Verdict.UNDECIDED


class Effect(NamedTuple):
    what: str  # the difference that is measured
    measured: Comparison
    verdict: Verdict
    says: str  # this part of the claim, as a clause


class Claim(NamedTuple):
    statement: str
    effects: tuple[Effect, ...]
    needs: str  # what it takes to test it

    @property
    def verdict(self) -> Verdict:
        """It holds if all its parts do, and fails if any does."""
        verdicts = {effect.verdict for effect in self.effects}
        worst = (v for v in (Verdict.FAILS, Verdict.UNDECIDED, Verdict.HOLDS) if v in verdicts)
        return next(worst, Verdict.UNTESTED)

    def summary(self) -> dict[str, Any]:
        effects = [
            {"what": e.what, **e.measured.summary(), "verdict": e.verdict.value}
            for e in self.effects
        ]
        return {"claim": self.statement, "verdict": self.verdict.value, "effects": effects}


class _Part(NamedTuple):
    says: str
    what: str
    sides: tuple[Scores, ...]  # a − b, or (a − b) − (c − d)
    rule: Callable[[Interval], Verdict] = verdict

    def effect(self, measured: Comparison) -> Effect:
        return Effect(self.what, measured, self.rule(measured.interval), self.says)


def _own_subjects(study: ProjectionStudy) -> Iterator[_Part]:
    if study.own_and_other:
        says = "PCA gains from training on the gallery's subjects"
        yield _Part(says, "Own − other training subjects", study.own_and_other)


def _closing_gap(study: ProjectionStudy) -> Iterator[_Part]:
    if len(study.dimensions) > 1:
        *lower, top = study.dimensions
        low = [k for k in lower if 20 <= k <= 30] or lower[:1]
        early, late = (tuple(study.pooled(m, (), ks) for m in (PCA, ONE)) for ks in (low, [top]))
        at_low = f"PCA − one projection at K = {' and '.join(map(str, low))}"
        yield _Part("PCA leads at a small K", at_low, early)
        yield _Part("the gap closes as K grows", f"That gap − the gap at K = {top}", early + late)


def _other_subjects(study: ProjectionStudy) -> Iterator[_Part]:
    if others := study.of_kind(False):
        top = study.dimensions[-1]
        sides = tuple(study.pooled(method, others, [top]) for method in (ONE, PCA))
        close = f"One projection − PCA at K = {top}: within 5 points?"
        yield _Part("the two are close when other people train PCA", close, sides, closeness)
        says = "one projection leads when other people train PCA"
        yield _Part(
            says, "The same: a lead of 1 point or more?", sides, partial(verdict, least=_LEAD)
        )


def _gallery_sizes(study: ProjectionStudy) -> Iterator[_Part]:
    if varied := [panels for same in (True, False) if len(panels := study.of_kind(same)) > 1]:
        for method in (PCA, ONE):
            sides = tuple(study.pooled(method, map(pick, varied)) for pick in (max, min))
            what = f"Most − fewest gallery images, {method}"
            yield _Part(f"a smaller gallery hurts {method}", what, sides)


def _voting(study: ProjectionStudy) -> Iterator[_Part]:
    sides = study.pooled(VOTE), study.pooled(ONE)
    yield _Part("voting beats one projection", "Vote − one projection", sides)


def _distance(study: ProjectionStudy) -> Iterator[_Part]:
    usual = min(study.dimensions, key=lambda k: abs(k - 50))
    sides = tuple(study.pooled(method, (), [usual]) for method in (MAHALANOBIS, PCA))
    says = "the Mahalanobis distance beats the Euclidean"
    yield _Part(says, f"Mahalanobis − Euclidean at K = {usual}", sides)


_CLAIMS = {
    "PCA does better when it is trained on the gallery's subjects.": (
        _own_subjects,
        "two subjects with three images, and other subjects to train on",
    ),
    "PCA beats random projection mainly at low dimensions, and the gap closes as they grow.": (
        _closing_gap,
        "two values of K",
    ),
    "With other training subjects the two are close, and random projection leads at high "
    "dimensions.": (_other_subjects, "a protocol with other training subjects"),
    "Fewer gallery images hurt both.": (_gallery_sizes, "two gallery sizes"),
    "Voting beats one projection.": (_voting, "a protocol"),
    "Mahalanobis distance works better than Euclidean.": (_distance, "a protocol"),
}


def judge(study: ProjectionStudy, seed: int = 0) -> list[Claim]:
    """The six claims. What is compared for each is fixed here, before any result is seen.

    The intervals and p-values are corrected for the number of differences, as in `compare_all`.
    """
    parts = [list(parts_of(study)) if study.panels else [] for parts_of, _ in _CLAIMS.values()]
    family = list({part.sides for own in parts for part in own})
    found = dict(zip(family, compare_all(family, seed), strict=True))
    return [
        Claim(statement, tuple(part.effect(found[part.sides]) for part in own), needs)
        for (statement, (_, needs)), own in zip(_CLAIMS.items(), parts, strict=True)
    ]
