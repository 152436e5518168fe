"""What a student's functions are run on: small seeded inputs, and a split of bounded size."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca._types import Floats, Positions
from facepca.exercises import packaged
from facepca.faces import FaceSet
from facepca.sources.loading import load_faces
from facepca.studies.splits import Roles, Split, generator

_MOST_IMAGES, _MOST_PIXELS = 600, 20_000_000  # in each role


@dataclass(frozen=True, eq=False)
class Case:
    """A small experiment on ORL, with the package's result at every step.

    Its sizes all differ, so that a transposed array cannot pass; and a D × D matrix does no harm.
    """

    train: NDArray[np.uint8]
    gallery: FaceSet
    test: FaceSet
    t: float
    rate: float
    exact: bool  # whether values lie exactly on the limits, and distances tie

    @property
    def shape(self) -> tuple[int, ...]:
        return self.train.shape[1:]

    @cached_property
    def Gamma(self) -> Floats:
        return packaged.to_matrix(self.train)

    @cached_property
    def Psi(self) -> Floats:
        return packaged.centre(self.Gamma)[0]

    @cached_property
    def A(self) -> Floats:
        return packaged.centre(self.Gamma)[1]

    @cached_property
    def small(self) -> tuple[Floats, Floats]:
        return packaged.small_eigenvectors(self.A)

    @cached_property
    def eigenvalues(self) -> Floats:
        """Those that are not zero."""
        return self.small[0][self.small[0] > 0]

    @cached_property
    def U(self) -> Floats:
        return packaged.eigenfaces(self.A, *self.small)

    @cached_property
    def new(self) -> Floats:
        """Faces of one subject, whose own average is therefore far from Ψ."""
        return packaged.to_matrix(self.test.of(self.test.people[0]).images)

    @cached_property
    def coefficients(self) -> tuple[Floats, Floats]:
        """Those of the gallery and of the test images."""
        both = (packaged.to_matrix(faces.images) for faces in (self.gallery, self.test))
        Z, Y = (packaged.project(Gamma, self.Psi, self.U)[0] for Gamma in both)
        return Z, Y

    @cached_property
    def distances(self) -> Floats:
        return packaged.mahalanobis(*self.coefficients, self.eigenvalues)

    @property
    def tied(self) -> Floats:
        """The distances; if `exact`, the last gallery image is as near as the first of another."""
        distances, subjects = self.distances.copy(), self.gallery.subjects
        if self.exact:
            distances[[int(np.argmax(subjects != subjects[-1])), -1], 0] = distances.min() / 2
        return distances

    @property
    def confusing(self) -> Floats:
        """Distances at which the right subject takes every place, which real ones rarely give."""
        subjects, distances = self.gallery.subjects, self.distances / self.distances.max()
        people = np.unique(subjects, return_inverse=True)[1]
        own = np.array([people[subjects == who][0] for who in self.test.subjects])
        due = np.resize([0, 1, 0, 2, 0, 1, 3], len(own))  # each test image's place, from 0
        return (people[:, None] - own + due) % (people.max() + 1) + distances / 2

    @property
    def spectrum(self) -> Floats:
        """Eigenvalues; if `exact`, the first two hold just the fraction `t` of 0.75."""
        return np.array([8.0, 4, 2, 1, 1]) if self.exact else self.eigenvalues

    @property
    def strangers(self) -> Floats:
        return self.distances[self.gallery.subjects[:, None] != self.test.subjects][:40]


@cache
def _orl() -> FaceSet:
    return load_faces(size="28x34")


def draw(seed: int) -> list[Case]:
    """Three cases of different sizes. The last repeats a training image, which lowers its rank."""
    rng = generator(seed)
    cases: list[Case] = []
    for height, width, m, t, rate in [
        (34, 28, 8, 0.8, 0.12),
        (33, 27, 9, 0.9, 0.02),
        (31, 28, 7, 0.75, 0.25),
    ]:
        faces = replace(_orl(), images=_orl().images[:, :height, :width])
        hands = [rng.permutation(group) for group in faces.by_subject.values()]
        hands = [hands[index] for index in rng.permutation(len(hands))]
        train, exact = [hand[0] for hand in hands[:m]], len(cases) == 2
        train[-1] = train[2] if exact else train[-1]
        # Subjects have unequal numbers of gallery images, in no order.
        gallery = rng.permutation(np.concatenate([h[1 : 2 + n] for n, h in enumerate(hands[:4])]))
        test = rng.permutation(np.concatenate([hand[7:] for hand in hands[:4]]))
        cases.append(Case(faces.images[train], faces[gallery], faces[test], t, rate, exact))
    return cases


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
    how = f"{split.how}. Each role is then cut to about {most} images at most, to save memory"
    return replace(split, roles=Roles(evenly(train), gallery, test), how=how)
