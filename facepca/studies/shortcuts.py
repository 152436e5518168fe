"""Work that many splits of one set can share. Each way gives the matches of a plain fit."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import clone

from facepca._types import Floats
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import Coefficients, Matches, check_metric
from facepca.methods.described import DescribedSpace, Descriptions
from facepca.methods.recognizer import Recognizer
from facepca.methods.subspaces import SubspaceRecognizer
from facepca.protocols.splits import Roles, Split
from facepca.studies.coordinates import rotated
from facepca.studies.gram import Gram, pays


class Outcome(NamedTuple):
    kept: int | None  # K, where the method has one
    matches: Matches


Matcher: TypeAlias = Callable[[Split], Outcome]

_MOST_SQUARED = 5000  # images, where several n × n matrices are held at once


def kept(fitted: Any) -> int | None:
    """K: how many basis vectors a fitted recognizer or space has, if it says."""
    for holder in (fitted, getattr(fitted, "space_", None)):
        if isinstance(k := getattr(holder, "n_components_", None), Integral):
            return int(k)
    return None


def shortcut(recognizer: Any, faces: FaceSet, splits: Sequence[Roles]) -> Matcher | None:
    """A quicker way than a plain fit on each of these splits, where there is one."""
    if type(recognizer) not in (Recognizer, SubspaceRecognizer) or len(splits) < 2:
        return None  # any other class may do more than its space says
    space = recognizer.space
    metric = check_metric(recognizer.metric)
    nearest_neighbour = type(recognizer) is Recognizer
    costly_fits = _costly(faces, splits)

    if nearest_neighbour and _one_matrix_pays(space, faces, splits):
        ready = clone(recognizer).fit(faces.images, faces.subjects)
        every = Coefficients(ready.gallery_, ready.gallery_, metric)()
        return partial(_from_distances, kept(ready), every)
    if nearest_neighbour and isinstance(space, DescribedSpace):
        training = np.unique(np.concatenate([roles.train for roles in splits]))
        return partial(_from_descriptions, Descriptions(space, faces.images, training), metric)
    if nearest_neighbour and costly_fits and _gram_pays(space, faces):
        gram = Gram.of(faces, per_image=space.standardize == "image")
        return partial(_from_gram, space, metric, gram)
    if costly_fits and _rotating_pays(space, metric, faces):
        turned = clone(recognizer).set_params(space=space.for_rotated(math.prod(faces.shape)))
        return partial(_from_rotated, turned, rotated(faces))
    return None


def _costly(faces: FaceSet, splits: Sequence[Roles]) -> bool:
    """Whether the fits are many, or need more inner products than the whole set has."""
    products = sum(len(roles.train) ** 2 for roles in splits)
    return len(splits) > 2 or products > len(faces) ** 2


def _one_matrix_pays(space: Any, faces: FaceSet, splits: Sequence[Roles]) -> bool:
    """Whether the space learns nothing, and the splits need most distances between the faces."""
    needed = sum(len(roles.gallery) * len(roles.test) for roles in splits)
    learns = getattr(space, "learns", True)
    return not learns and len(faces) <= _MOST_SQUARED and needed > len(faces) ** 2 / 2


def _gram_pays(space: Any, faces: FaceSet) -> bool:
    return type(space) is Eigenfaces and pays(faces, space.standardize)


def _rotating_pays(space: Any, metric: str, faces: FaceSet) -> bool:
    """Whether the faces' short coordinates can stand for their pixels, and are much shorter."""
    if not getattr(space, "isotropic", False) or metric == "cityblock":  # that depends on the axes
        return False
    return len(faces) <= min(_MOST_SQUARED, math.prod(faces.shape) / 2)


def _from_distances(k: int | None, every: Floats, split: Split) -> Outcome:
    distances = every[np.ix_(split.roles.gallery, split.roles.test)]
    return Outcome(k, Matches.from_distances(split.gallery, split.test, distances))


def _from_descriptions(descriptions: Descriptions, metric: str, split: Split) -> Outcome:
    learnt = descriptions.fit(split.roles.train, split.train.subjects)
    known = descriptions.points(learnt, split.roles.gallery)
    probes = descriptions.points(learnt, split.roles.test)
    columns = Coefficients.within(learnt, known, probes, metric)
    return Outcome(kept(learnt), Matches.from_columns(split.gallery, split.test, columns))


def _from_gram(space: Eigenfaces, metric: str, gram: Gram, split: Split) -> Outcome:
    train, gallery, test = split.roles
    points, eigenvalues = gram.fit(space, train)
    columns = Coefficients(points[gallery], points[test], metric, eigenvalues)
    return Outcome(len(eigenvalues), Matches.from_columns(split.gallery, split.test, columns))


def _from_rotated(recognizer: Recognizer, rows: Floats, split: Split) -> Outcome:
    train, gallery, test = split.roles
    ready = clone(recognizer).fit(rows[train], split.train.subjects)
    if split.gallery is not split.train:
        ready.enroll(rows[gallery], split.gallery.subjects)
    distances = ready.distances(rows[test])
    return Outcome(kept(ready), Matches.from_distances(split.gallery, split.test, distances))
