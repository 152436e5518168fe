"""What a student's functions are run on: small fixed inputs, and a split of bounded size."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from facepca._types import Floats, Positions
from facepca.exercises import packaged
from facepca.faces import FaceSet
from facepca.protocols.splits import Roles, Split
from facepca.sources.loading import load_faces

_MOST_IMAGES, _MOST_PIXELS = 600, 20_000_000  # in each role


class Case(NamedTuple):
    """A small experiment on ORL. Its sizes all differ, so that a transposed array cannot pass."""

    shape: tuple[int, int]
    images: int  # for training
    people: int  # in the gallery
    t: float
    rate: float
    zero: float  # what rounding leaves of a zero eigenvalue, as a fraction of the largest
    awkward: bool = False  # an image is repeated, distances tie, and a fraction equals `t`


# The tests hold that these tell the right answers and all the known mistakes from each other.
CASES = (
    Case((34, 28), images=8, people=4, t=0.8, rate=0.11, zero=1e-15),
    Case((33, 27), images=9, people=5, t=0.9, rate=0.02, zero=-1e-15),
    Case((31, 28), images=7, people=6, t=0.75, rate=0.2, zero=1e-15, awkward=True),
    Case((34, 27), images=24, people=12, t=0.95, rate=0.25, zero=-1e-15),
)


def _scrambled(*shape: int) -> Floats:
    """Values from 0 to 1 in no order. A seeded generator may change with NumPy's version."""
    return (np.arange(1, np.prod(shape) + 1) ** 2 * 0.6180339887 % 1).reshape(shape).astype(float)


@cache
def _orl() -> FaceSet:
    return load_faces(size="28x34")


def _faces(case: Case, positions: list[int]) -> FaceSet:
    faces = _orl()[np.array(positions)[_scrambled(len(positions)).argsort()]]
    return replace(faces, images=faces.images[:, : case.shape[0], : case.shape[1]])


@cache
def arguments(case: Case) -> dict[int, tuple[Any, ...]]:
    """Those of each exercise. For exercise 4, the workbook adds the results of exercise 3."""
    train = _faces(case, [11 * n + case.images for n in range(case.images)])
    # Subjects have unequal numbers of gallery images, and one has no test image.
    gallery = _faces(case, [30 * who + n for who in range(case.people) for n in range(who % 4 + 1)])
    test = _faces(case, [30 * who + n for who in range(1, case.people) for n in range(6, 10)])
    Gamma, known, new = (packaged.to_matrix(faces.images) for faces in (train, gallery, test))
    Psi, A = packaged.centre(Gamma)
    eigenvalues, V = packaged.small_eigenvectors(A)
    U = packaged.eigenfaces(A, eigenvalues, V)
    Z, Y = (packaged.project(faces, Psi, U)[0] for faces in (known, new))
    # Made up, since real distances put nearly every right subject first.
    distances, subjects = 1 + 99 * _scrambled(len(gallery), len(test)), gallery.subjects
    usual = {
        1: (train.images,),
        2: (Gamma,),
        3: (A,),
        4: (A,),
        5: (eigenvalues[:-1], case.t),
        6: (new[:, test.subjects == test.subjects[0]], Psi, U),  # their own average is far from Ψ
        7: (Z, Y, eigenvalues[:-1]),
        8: (distances, subjects),
        9: (distances, subjects, test.subjects),
        10: (distances.ravel()[-40:], case.rate),
    }
    if not case.awkward:
        return usual
    tied = distances.copy()
    tied[[int(np.argmax(subjects != subjects[-1])), -1], 0] = 0.5
    near = np.where(subjects[:, None] == test.subjects, distances / 3, distances)  # never last
    return usual | {
        4: (packaged.centre(Gamma[:, [0, *range(case.images)]])[1],),
        5: (np.array([8.0, 4, 2, 1, 1]), case.t),
        8: (tied, subjects),
        9: (near, subjects, test.subjects),
        10: (np.tile(distances[0, :18], 2), case.rate),
    }


def thinned(split: Split) -> Split:
    """The split, cut evenly to a size that plain NumPy code can hold in memory, if it is larger."""
    faces = split.faces
    most = int(np.clip(_MOST_PIXELS // np.prod(faces.shape), 4, _MOST_IMAGES))
    if max(map(len, split.roles)) <= most:
        return split

    def evenly(chosen: Positions) -> Any:
        return chosen[np.linspace(0, len(chosen) - 1, min(most, len(chosen))).round().astype(int)]

    train, gallery, test = split.roles
    testable = gallery[faces.subjects[gallery] == split.tested[0]][:1]
    gallery = np.union1d(evenly(gallery), testable)
    test = evenly(test[np.isin(faces.subjects[test], faces.subjects[gallery])])
    how = f"{split.how}. Each set is then cut to about {most} images at most, to save memory"
    return replace(split, roles=Roles(evenly(train), gallery, test), how=how)
