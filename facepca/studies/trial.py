"""What `evaluation` rests on: eigenfaces on one split, or by leave-one-out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facepca._progress import progress
from facepca.eigenfaces import Eigenfaces
from facepca.matching import METRICS, Matches, subject_means
from facepca.methods.recognizer import Recognizer
from facepca.protocols import splits
from facepca.protocols.named import LEAVE_ONE_OUT
from facepca.protocols.splits import Split
from facepca.studies.evaluation import matcher

MOST_LEFT_OUT = 3000  # images; above it, leave-one-out runs only when it is the protocol


@dataclass(frozen=True, eq=False)
class Trial:
    """Eigenfaces on a split, or by leave-one-out on the images that have a role in it.

    Either way it gives one `Matches`, so every measure serves both. Each fit is made once.
    """

    model: Eigenfaces
    split: Split
    leave_one_out: bool = False

    @cached_property
    def folds(self) -> list[Split]:
        """The split, or one for each turn of leave-one-out."""
        if not self.leave_one_out:
            return [self.split]
        return [roles.of(self.split.used) for roles in splits.leave_one_out(self.split.used)]

    @cached_property
    def _coefficients(self) -> list[Any]:
        """Each fold's, from which any distance follows."""
        roles = [fold.roles for fold in self.folds]
        run = matcher(Recognizer(self.model), self.folds[0].faces, roles)
        # Each runs on a copy, or the folds would keep their pixels to the end.
        return [run(replace(f))[1].columns for f in progress(self.folds, "Fitting eigenfaces")]

    @property
    def counts(self) -> list[int]:
        """The values of K that were used, rising. A fraction may give each fold its own."""
        return sorted({len(one.eigenvalues) for one in self._coefficients})

    def matches(self, metric: str = "mahalanobis", class_means: bool = False) -> Matches:
        """Every test image against its gallery, or against each subject's mean coefficients."""
        each = []
        for fold, one in zip(self.folds, self._coefficients, strict=True):
            known = (
                subject_means(one.gallery, fold.gallery.subjects) if class_means else one.gallery
            )
            each.append(replace(one, gallery=known, metric=metric))
        if not self.leave_one_out:
            return Matches.from_columns(self.split.gallery, self.split.test, each[0])
        faces = self.split.used
        tested = np.unique(np.concatenate([fold.roles.test for fold in self.folds]))
        distances = np.full((len(faces), len(tested)), -1.0)
        for fold, columns in zip(self.folds, each, strict=True):
            where = np.ix_(fold.roles.gallery, np.searchsorted(tested, fold.roles.test))
            distances[where] = columns()
        distances[distances < 0] = 2 * distances.max() + 1  # what was left out is never nearest
        return Matches.from_distances(faces, faces[tested], distances)

    def _changed(self, standardize: str | None, leave_one_out: bool) -> "Trial":
        if (standardize, leave_one_out) == (self.model.standardize, self.leave_one_out):
            return self
        model = Eigenfaces(self.counts[-1], standardize, clip_to_rank=True)
        return replace(self, model=model, leave_one_out=leave_one_out)

    def on_split(self) -> "Trial":
        """The same K, or the rank if less, on the one split."""
        return self._changed(self.model.standardize, False)

    def left_out(self) -> "Trial | None":
        """The same K by leave-one-out; None if the images are too few, or too many to add it."""
        faces = self.split.used
        fits = len(faces) <= MOST_LEFT_OUT and splits.supports(faces, 2, 2)
        return self._changed(self.model.standardize, True) if fits or self.leave_one_out else None

    def recognizer(self, metric: str) -> Recognizer:
        """A recognizer with these settings and the same K, or the rank if less."""
        model = Eigenfaces(self.counts[-1], self.model.standardize, clip_to_rank=True)
        return Recognizer(model, metric)

    def variants(self, metric: str) -> dict[tuple[str, str | None], Matches]:
        """The matches with one (setting, value) changed at a time.

        Leave-one-out does not try standardising per pixel, for which its fits can share no work.
        """
        found: dict[tuple[str, str | None], Matches] = {
            ("metric", other): self.matches(other) for other in METRICS if other != metric
        }
        for how in (None, "image", "pixel")[: 2 if self.leave_one_out else 3]:
            if how != self.model.standardize:
                found["standardize", how] = self._changed(how, self.leave_one_out).matches(metric)
        return found | {("gallery", "class_means"): self.matches(metric, class_means=True)}

    def summary(self) -> dict[str, Any]:
        """The protocol and its counts, as a split gives them."""
        if not self.leave_one_out:
            return self.split.summary()
        known = max(len(fold.roles.train) for fold in self.folds)
        tested = sum(len(fold.roles.test) for fold in self.folds)
        sizes = {"train": known, "gallery": known, "test": tested}
        return self.split.summary() | {"protocol": LEAVE_ONE_OUT, **sizes}
