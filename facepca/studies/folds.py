"""The matches of several folds as one, so that every measure serves a split and folds alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from facepca._types import Floats
from facepca.base import InputError
from facepca.faces import FaceSet
from facepca.matching import Matches, first_nearest, nearest_per_subject
from facepca.protocols.splits import Roles


@dataclass(frozen=True, eq=False, repr=False)
class _Pooled(Matches):
    to_subjects: Floats  # infinite for a subject who was not in the fold's gallery

    @cached_property
    def subject_distances(self) -> Floats:
        return self.to_subjects


def _no_columns(_: Any) -> Floats:
    raise InputError("Each fold has its own gallery, so pooled folds have only subject_distances.")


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
