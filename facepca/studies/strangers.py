"""Open-set identification: saying "unknown", with a threshold that comes from the gallery alone."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from facepca._types import Floats
from facepca.base import InputError, check_rate
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.protocols.splits import Split, generator, require, shared_subjects
from facepca.scores import Scores
from facepca.studies.evaluation import fitted, match

_FOLDS = 5
_ENOUGH_PEOPLE = 20  # below this, many images of a few people do not sample all strangers


@dataclass(frozen=True, eq=False)
class Strangers:
    """How near each gallery image came to the others when its subject was held out."""

    distances: Floats
    subjects: NDArray[Any]
    enrolled: float  # the fraction of the gallery's people that each one met

    @classmethod
    def from_gallery(
        cls, recognizer: Any, gallery: FaceSet, train: FaceSet | None = None, seed: int = 0
    ) -> "Strangers":
        """Hold out a fifth of the people at a time, from training as well as from the gallery."""
        people = generator(seed).permutation(gallery.people)
        if len(people) < 3:
            return cls(np.empty(0), np.empty(0, dtype=str), 1.0)
        folds = np.array_split(people, min(_FOLDS, len(people)))
        distances = np.empty(len(gallery))
        for fold in folds:
            out = np.isin(gallery.subjects, fold)
            rest = gallery[~out]
            taught = rest if train is None else train[~np.isin(train.subjects, fold)]
            distances[out] = fitted(recognizer, taught, rest).distances(gallery.images[out]).min(0)
        return cls(distances, gallery.subjects, 1 - 1 / len(folds))

    def supports(self, false_accept_rate: float) -> bool:
        """Whether there are enough strangers to read this rate off their distances."""
        return len(set(self.subjects)) >= _ENOUGH_PEOPLE and self._allowed(false_accept_rate) >= 1

    def threshold(self, false_accept_rate: float) -> float:
        """The distance below which a name is given. With under three people, 0: nobody is named."""
        allowed = self._allowed(false_accept_rate)
        if not len(self.distances):
            return 0.0
        observed = float(np.sort(self.distances)[max(allowed, 1) - 1])
        if self.supports(false_accept_rate) or observed == 0:
            return observed
        # Too few to count: bound the next stranger's *nearest* image by Student's distribution.
        nearest = [self.distances[self.subjects == one].min() for one in np.unique(self.subjects)]
        logs, n = np.log(np.maximum(nearest, 1e-12 * observed)), len(nearest)
        # People are often each other's nearest, so only about half of these are independent.
        reach = stats.t.ppf(false_accept_rate * self.enrolled, max(n / 2, 1.5)) * np.sqrt(1 + 1 / n)
        return min(observed, float(np.exp(logs.mean() + reach * logs.std(ddof=1))))

    def _allowed(self, rate: float) -> int:
        # The full gallery gives a stranger more chances than a fold did, so the rate is cut.
        return int(check_rate(rate) * self.enrolled * (len(self.distances) + 1))


@dataclass(frozen=True, eq=False)
class OpenSet:
    """Test images of enrolled subjects and of strangers, and a threshold chosen without them."""

    matches: Matches
    threshold: float
    supported: bool  # whether the gallery was large enough for the rate that was asked for
    held_out: Strangers | None = None  # what the threshold rests on

    @property
    def identified(self) -> Scores:
        """For enrolled subjects' images: accepted, and under the right name."""
        return self._among(self.matches.enrolled, self.matches.correct)

    @property
    def false_accepts(self) -> Scores:
        """For strangers' images: given any name."""
        return self._among(~self.matches.enrolled)

    @property
    def accepted(self) -> Scores:
        """For enrolled subjects' images: given any name."""
        return self._among(self.matches.enrolled)

    def _among(self, chosen: Any, also: Any = True) -> Scores:
        named = also & (self.matches.nearest_distance < self.threshold)
        return Scores.of(self.matches.subjects[chosen], named[chosen])

    def curve(self) -> tuple[Floats, Floats]:
        """The false accept rate and the detection and identification rate, at every threshold."""
        matches = self.matches
        strangers = np.sort(matches.nearest_distance[~matches.enrolled])
        right = np.sort(matches.nearest_distance[matches.correct])
        thresholds = np.unique([*strangers, *right, np.inf])
        false_accepts = np.searchsorted(strangers, thresholds) / len(strangers)
        return false_accepts, np.searchsorted(right, thresholds) / matches.total


def open_set(
    recognizer: Any,
    train: FaceSet,
    gallery: FaceSet,
    test: FaceSet,
    false_accept_rate: float = 0.01,
    strangers: float = 0.25,
    seed: int = 0,
) -> OpenSet:
    """Take a fraction of the tested subjects out of training and the gallery, and test on all."""
    require(gallery, 4, 1, "Open-set identification", "the set chosen by gallery")
    tested = shared_subjects(gallery, test)
    if len(tested) < 2 or not 0 < strangers < 1:
        raise InputError(
            "Open-set identification needs test images of two enrolled subjects, and a fraction "
            "of strangers between 0 and 1."
        )
    number = int(np.clip(round(strangers * len(tested)), 1, len(tested) - 1))
    out = generator(seed).choice(tested, number, replace=False)
    train, gallery = (part[~np.isin(part.subjects, out)] for part in (train, gallery))
    return _tested(recognizer, train, gallery, test, false_accept_rate, seed)


def intruder_test(recognizer: Any, split: Split, rate: float, seed: int = 0) -> OpenSet | None:
    """With the split's own intruders, or else as `open_set`. None if the people are too few."""
    with suppress(InputError):
        if len(split.tested) < len(split.test.people):
            return _tested(recognizer, split.train, split.gallery, split.test, rate, seed)
        return open_set(recognizer, split.train, split.gallery, split.test, rate, seed=seed)
    return None


def _tested(
    recognizer: Any, train: FaceSet, gallery: FaceSet, test: FaceSet, rate: float, seed: int
) -> OpenSet:
    held_out = Strangers.from_gallery(recognizer, gallery, train, seed)
    matches = match(recognizer, train, gallery, test)
    return OpenSet(matches, held_out.threshold(rate), held_out.supports(rate), held_out)
