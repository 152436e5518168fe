"""The published claims on PCA and random projection, each as effects that can be measured."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from facepca.studies.projection import MAHALANOBIS, ONE, PCA, VOTE, Panel, ProjectionStudy
from facepca.studies.statistics import (
    Comparison,
    Interval,
    Scores,
    compare,
    differences,
    paired_test,
)

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "undecided"

_CLOSE = 0.05  # what "close" is taken to mean
_LEAD = 0.01  # the least lead that the paper reports


def verdict(interval: Interval, least: float = 0.0) -> str:
    """Whether an effect that is claimed to be positive, and at least `least`, is so."""
    if interval.high < least:
        return FAILS
    return HOLDS if interval.low > 0 else UNDECIDED


def closeness(interval: Interval, margin: float = _CLOSE) -> str:
    """Whether an effect that is claimed to lie within ±`margin` does."""
    if interval.low > margin or interval.high < -margin:
        return FAILS
    return HOLDS if -margin <= interval.low and interval.high <= margin else UNDECIDED


class Effect(NamedTuple):
    what: str
    measured: Comparison
    verdict: str


class Claim(NamedTuple):
    statement: str
    effects: tuple[Effect, ...]

    @property
    def verdict(self) -> str:
        """It holds if all its parts do, and fails if any does."""
        verdicts = {effect.verdict for effect in self.effects}
        return FAILS if FAILS in verdicts else HOLDS if verdicts == {HOLDS} else UNDECIDED

    def summary(self) -> dict[str, Any]:
        effects = [
            {"what": e.what, **e.measured.summary(), "verdict": e.verdict} for e in self.effects
        ]
        return {"claim": self.statement, "verdict": self.verdict, "effects": effects}


def judge(study: ProjectionStudy) -> list[Claim]:
    """The six claims. What is compared for each is fixed here, before any result is seen."""
    pooled, top = study.pooled, study.dimensions[-1]
    low = [k for k in study.dimensions[:-1] if 20 <= k <= 30] or study.dimensions[:1]
    usual = min(study.dimensions, key=lambda k: abs(k - 50))
    others = [panel for panel in study.panels if not panel.same_subjects]
    at_low = f"{' and '.join(map(str, low))} dimensions"

    early, late = (differences(pooled(PCA, (), ks), pooled(ONE, (), ks)) for ks in (low, [top]))
    closing = paired_test([early[subject] - late[subject] for subject in early])
    lead = compare(pooled(ONE, others, [top]), pooled(PCA, others, [top]))
    leading = f"One projection − PCA at {top} dimensions"
    effects = {
        "PCA does better when it is trained on the gallery's subjects.": [
            _gain("Own − other training subjects", study.own_subjects, study.other_subjects)
        ],
        "PCA beats random projection mainly at low dimensions, and the gap closes as they grow.": [
            _gain(f"PCA − one projection at {at_low}", pooled(PCA, (), low), pooled(ONE, (), low)),
            Effect(f"That gap − the gap at {top}", closing, verdict(closing.interval)),
        ],
        "With other training subjects the two are close, and random projection leads at high "
        "dimensions.": [
            Effect(f"{leading}: within 5 points?", lead, closeness(lead.interval)),
            Effect("The same: a lead of 1 point or more?", lead, verdict(lead.interval, _LEAD)),
        ],
        "Fewer gallery images hurt both.": list(_gallery_effects(study)),
        "Voting beats one projection.": [_gain("Vote − one projection", pooled(VOTE), pooled(ONE))],
        "Mahalanobis distance works better than Euclidean.": [
            _gain(
                f"Mahalanobis − Euclidean at {usual} dimensions",
                pooled(MAHALANOBIS, (), [usual]),
                pooled(PCA, (), [usual]),
            )
        ],
    }
    return [Claim(statement, tuple(parts)) for statement, parts in effects.items()]


def _gain(what: str, first: Scores, second: Scores) -> Effect:
    measured = compare(first, second)
    return Effect(what, measured, verdict(measured.interval))


def _gallery_effects(study: ProjectionStudy) -> Iterator[Effect]:
    kinds: list[list[Panel]] = [
        [panel for panel in study.panels if panel.same_subjects == same] for same in (True, False)
    ]
    if varied := [panels for panels in kinds if len(panels) > 1]:
        for method in (PCA, ONE):
            most, fewest = (study.pooled(method, map(pick, varied)) for pick in (max, min))
            yield _gain(f"Most − fewest gallery images, {method}", most, fewest)
