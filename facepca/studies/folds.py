"""The matches of several folds as one, so that every measure serves a split and folds alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facepca._types import Floats
from facepca.base import InputError
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import Matches, first_nearest, nearest_per_subject, subject_means
from facepca.methods.recognizer import Recognizer
from facepca.protocols.splits import Roles
from facepca.studies.evaluation import match_each


@dataclass(frozen=True, eq=False, repr=False)
class _Pooled(Matches):
    to_subjects: Floats  # infinite for a subject who was not in the fold's gallery

    @cached_property
    def subject_distances(self) -> Floats:
        return self.to_subjects


def _no_columns(_: Any) -> Floats:
    raise InputError("Each fold has its own gallery, so pooled folds have only subject_distances.")


class Fits:
    """Eigenfaces fitted on each fold. It keeps the coefficients, which give any distance."""

    def __init__(self, model: Eigenfaces, faces: FaceSet, folds: Sequence[Roles]) -> None:
        self.faces, self.folds = faces, folds
        each = match_each(Recognizer(model), faces, folds)
        self._coefficients: list[Any] = [matches.columns for matches in each]
        self.kept = [len(one.eigenvalues) for one in self._coefficients]  # each fold's K

    def identify(self, metric: str, class_means: bool = False) -> Matches:
        """The pooled matches: with the nearest gallery image, or the nearest subject's mean."""
        columns = []
        for one, fold in zip(self._coefficients, self.folds, strict=True):
            subjects = self.faces.subjects[fold.gallery]
            gallery = subject_means(one.gallery, subjects) if class_means else one.gallery
            columns.append(replace(one, gallery=gallery, metric=metric))
        return pool_folds(self.faces, self.folds, columns)


def pool_folds(
    faces: FaceSet, folds: Sequence[Roles], distances: Sequence[Callable[[slice], Floats]]
) -> Matches:
    """All the folds' test images, in the set's order, each matched in its own fold's gallery.

    `distances` holds each fold's `Matches.columns`. Several folds have no common gallery, so
    `nearest` is then an index into `faces`, and there is no matrix of distances to images.
    """
    if len(folds) == 1:
        return Matches.from_columns(faces[folds[0].gallery], faces[folds[0].test], distances[0])
    row_of = {person: row for row, person in enumerate(faces.people)}
    rows = np.array([row_of[person] for person in faces.subjects.tolist()])
    tested = np.concatenate([fold.test for fold in folds])
    order = np.argsort(tested, kind="stable")
    splits = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])[order]
    test, nearest = faces[tested[order]], np.empty_like(tested)
    to_subjects = np.full((len(row_of), len(test)), np.inf)
    for number, (fold, columns) in enumerate(zip(folds, distances, strict=True)):
        found, own = columns(slice(None))[:, np.argsort(fold.test)], splits == number
        nearest[own] = fold.gallery[first_nearest(found)]
        present = list(dict.fromkeys(rows[fold.gallery].tolist()))
        to_subjects[np.ix_(present, own)] = nearest_per_subject(found, rows[fold.gallery])
    enrolled = np.isfinite(to_subjects[rows[tested[order]], np.arange(len(test))])
    scores = test.subjects, faces.subjects[nearest] == test.subjects, enrolled, splits
    return _Pooled(*scores, faces, test, _no_columns, nearest, to_subjects)
