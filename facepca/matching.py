"""Distances within face space, and identification by the nearest gallery image."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from facepca._kernels import chunks
from facepca._types import Floats
from facepca.base import Displayable, InputError, some, unknown
from facepca.faces import FaceSet

_DISTANCES_AT_ONCE = 2**21


def _squared(gallery: Floats, test: Floats) -> Floats:
    lengths = np.vecdot(gallery, gallery)[:, None] + np.vecdot(test, test)
    squared = lengths - gallery @ (2 * test).T
    squared[squared < 1e-13 * lengths] = 0  # only rounding is left between identical faces
    return squared


def _euclidean(gallery: Floats, test: Floats) -> Floats:
    return np.sqrt(_squared(gallery, test))


def _cosine(gallery: Floats, test: Floats) -> Floats:
    distances = 1 - unit_rows(gallery) @ unit_rows(test).T
    distances[distances < 1e-13] = 0
    return distances


def unit_rows(points: Floats) -> Floats:
    """Each row scaled to length 1; a row of zeros stays."""
    lengths = np.linalg.norm(points, axis=-1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1)


# name: (whether each coefficient is first divided by √λ, the distance)
METRICS: dict[str, tuple[bool, Callable[[Floats, Floats], Floats]]] = {
    "mahalanobis": (True, _squared),  # Σ (y − y′)² / λ
    "euclidean": (False, _euclidean),
    "cityblock": (False, partial(cdist, metric="cityblock")),
    "cosine": (False, _cosine),
    "whitened_cosine": (True, _cosine),
}


def check_metric(metric: str) -> str:
    if not isinstance(metric, str) or metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    return metric


def distances_between(
    gallery: Floats, test: Floats, metric: str, eigenvalues: Floats | None = None
) -> Floats:
    """The (gallery, test) distances between two sets of coefficients."""
    whiten, distance = METRICS[check_metric(metric)]
    if whiten:
        if eigenvalues is None:
            raise InputError(
                f"The {metric} metric needs eigenvalues, which this method does not have. "
                "Choose euclidean, cityblock or cosine."
            )
        gallery, test = gallery / np.sqrt(eigenvalues), test / np.sqrt(eigenvalues)
    return distance(gallery, test)


def first_nearest(distances: Floats) -> NDArray[np.intp]:
    """The nearest row in each column. A tie, even one blurred by rounding, goes to the first."""
    least = distances.min(axis=0)
    return np.argmax(distances <= least + 1e-11 * np.abs(least), axis=0)


def column_chunks(gallery: int, test: int) -> Iterator[slice]:
    """Runs of test images short enough that their distances take little memory."""
    return chunks(test, max(1, _DISTANCES_AT_ONCE // gallery))


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Displayable):
    """Each test image's nearest gallery image. The full matrix is built only if asked for."""

    gallery: FaceSet
    test: FaceSet
    columns: Callable[[slice], Floats]  # the distances from the gallery to a run of test images
    nearest: NDArray[np.intp]  # per test image, an index into the gallery
    nearest_distance: Floats

    @classmethod
    def of(cls, gallery: FaceSet, test: FaceSet, columns: Callable[[slice], Floats]) -> "Matches":
        if not np.isin(test.subjects, gallery.subjects).any():
            raise InputError(
                f"No test subject has a gallery image. The gallery holds {some(gallery.people)}; "
                f"the test set holds {some(test.people)}."
            )
        nearest, least = np.empty(len(test), dtype=np.intp), np.empty(len(test))
        for run in column_chunks(len(gallery), len(test)):
            distances = columns(run)
            nearest[run], least[run] = first_nearest(distances), distances.min(axis=0)
        return cls(gallery, test, columns, nearest, least)

    @classmethod
    def from_distances(cls, gallery: FaceSet, test: FaceSet, distances: ArrayLike) -> "Matches":
        """Matches from any recognizer's (gallery, test) distances."""
        matrix = np.asarray(distances, dtype=np.float64)
        if matrix.shape != (len(gallery), len(test)) or not np.isfinite(matrix).all():
            raise InputError(
                f"Distances must be finite and of shape (gallery, test) = "
                f"{(len(gallery), len(test))}; these have shape {matrix.shape}."
            )
        return cls.of(gallery, test, partial(_columns_of, matrix))

    def __repr__(self) -> str:
        return f"Matches({self.hits} of {self.total} correct, {self.accuracy:.1%})"

    @cached_property
    def distances(self) -> Floats:
        """The (gallery, test) matrix."""
        return self.columns(slice(None))

    @property
    def predicted(self) -> NDArray[np.str_]:
        """The subject of each test image's nearest gallery image."""
        return self.gallery.subjects[self.nearest]

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        return self.predicted == self.test.subjects

    @cached_property
    def enrolled(self) -> NDArray[np.bool_]:
        """Which test images have their subject in the gallery. The others are counted apart."""
        return np.isin(self.test.subjects, self.gallery.subjects)

    @property
    def hits(self) -> int:
        return int(self.correct.sum())

    @property
    def total(self) -> int:
        return int(self.enrolled.sum())

    @property
    def accuracy(self) -> float:
        return self.hits / self.total

    @cached_property
    def subject_distances(self) -> Floats:
        """(subjects, test): the distance to the nearest image of each of `gallery.people`."""
        parts = map(self.columns, column_chunks(len(self.gallery), len(self.test)))
        return np.hstack([nearest_per_subject(part, self.gallery.subjects) for part in parts])

    @cached_property
    def own(self) -> NDArray[np.bool_]:
        """(subjects, test): where `subject_distances` is to the test image's own subject."""
        return np.array(self.gallery.people)[:, None] == self.test.subjects

    @cached_property
    def ranks(self) -> NDArray[np.int64]:
        """The right subject's place among all subjects, from 1; 0 if it is not enrolled."""
        own = np.where(self.own, self.subject_distances, -np.inf).max(axis=0)
        no_further = (self.subject_distances <= own).sum(axis=0)
        return np.where(self.correct, 1, np.maximum(no_further, 2)) * self.enrolled


def nearest_per_subject(distances: Floats, subjects: NDArray[Any]) -> Floats:
    """The least distance over each subject's rows, with subjects in order of first appearance."""
    _, first, codes = np.unique(subjects, return_index=True, return_inverse=True)
    order = np.argsort(first[codes], kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return np.minimum.reduceat(distances[order], starts, axis=0)


def _columns_of(matrix: Floats, run: slice) -> Floats:
    return matrix[:, run]


@dataclass(frozen=True)
class Projected:
    """Gallery and test coefficients, which give their distances a run of test images at a time."""

    gallery: Floats
    test: Floats
    metric: str
    eigenvalues: Floats | None = None

    def __call__(self, run: slice) -> Floats:
        return distances_between(self.gallery, self.test[run], self.metric, self.eigenvalues)


def identify(model: Any, gallery: FaceSet, test: FaceSet, metric: str = "mahalanobis") -> Matches:
    """Name each test image after its nearest gallery image in the fitted model's face space."""
    check_metric(metric)
    known, probes = model.transform(gallery.images), model.transform(test.images)
    eigenvalues = getattr(model, "eigenvalues_", None)
    return Matches.of(gallery, test, Projected(known, probes, metric, eigenvalues))
