"""Test images of people who are not in the gallery, and the ROC curve that they give."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from facepca.base import InputError, check_rate
from facepca.faces import FaceSet
from facepca.scores import Interval
from facepca.studies.evaluation import match
from facepca.studies.strangers import OpenSet, Strangers, open_set
from facepca.studies.trial import Trial
from facepca.studies.verification import Verification, roc_area_interval


@dataclass(frozen=True, eq=False)
class Intruders:
    """Test images of people who are not in the gallery, beside those of people who are."""

    opened: OpenSet
    real: bool  # the split's own; if not, subjects were held out to stand for them
    train: FaceSet
    n_components: int

    @classmethod
    def of(
        cls, trial: Trial, metric: str, false_accept_rate: float, seed: int = 0
    ) -> "Intruders | None":
        """The split's own intruders, else held-out subjects; None if too few can be spared."""
        check_rate(false_accept_rate)
        (train, gallery, test), recognizer = trial.split, trial.recognizer(metric)
        real = not np.isin(test.subjects, gallery.subjects).all()
        try:
            if real:
                held = Strangers.from_gallery(recognizer, gallery, train, seed)
                limit = held.threshold(false_accept_rate), held.supports(false_accept_rate)
                opened = OpenSet(match(recognizer, train, gallery, test), *limit)
            else:
                opened = open_set(recognizer, train, gallery, test, false_accept_rate, seed=seed)
                train = train[~np.isin(train.subjects, test.subjects[~opened.matches.enrolled])]
        except InputError:  # the settings have passed already, so the cause is the data's size
            return None
        return cls(opened, real, train, clone(recognizer.space).fit(train.images).n_components_)

    @property
    def people(self) -> list[str]:
        """The subjects who are not in the gallery."""
        matches = self.opened.matches
        return matches.test[~matches.enrolled].people

    @cached_property
    def roc(self) -> Verification:
        """Each test image's least distance: known people's as genuine, intruders' as impostor."""
        least, known = self.opened.matches.nearest_distance, self.opened.matches.enrolled
        return Verification(least[known], least[~known])

    @property
    def interval(self) -> Interval:
        """For the ROC area. A subject counts as one case, since its images go together."""
        cases = (len(self.opened.matches.by_subject), len(self.people))
        return roc_area_interval(self.roc.genuine, self.roc.impostor, cases)

    def summary(self) -> dict[str, Any]:
        """The figures that a report records."""
        accepted = self.opened.false_accepts
        return {
            "images": accepted.total,
            "subjects": len(self.people),
            "held_out": not self.real,
            "n_components": self.n_components,
            "roc_area": self.roc.roc_area,
            "roc_area_interval": list(self.interval),
            "threshold": self.opened.threshold,
            "identified": self.opened.identified.summary(),
            "false_accepts": {"count": accepted.hits, "total": accepted.total},
        }
