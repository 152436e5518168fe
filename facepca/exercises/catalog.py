"""The ten exercises. A row holds all that the workbook needs to know of one."""

from collections.abc import Callable
from typing import NamedTuple

from facepca.exercises import comparing, drawings, packaged
from facepca.exercises.calling import Answer, Function, Shapes
from facepca.exercises.cases import Case
from facepca.report.blocks import Block


class Exercise(NamedTuple):
    title: str
    packaged: Function
    shapes: Callable[..., Shapes]  # of the results, from the arguments
    draw: Callable[[Case, Answer], Block] | None = None  # None where the message has the figures
    pairs: Callable[..., comparing.Pairs] | None = None  # where there are several right answers
    kinds: str = "iufc"  # of NumPy's types, those that a result may have

    @property
    def name(self) -> str:
        return self.packaged.__name__


EXERCISES = {
    1: Exercise(
        "Faces to a matrix",
        packaged.to_matrix,
        lambda images: {"Gamma": (images[0].size, len(images))},
        drawings.to_matrix,
    ),
    2: Exercise(
        "The average face",
        packaged.centre,
        lambda Gamma: {"Psi": Gamma.shape[:1], "A": Gamma.shape},
        drawings.centre,
    ),
    3: Exercise(
        "The small matrix",
        packaged.small_eigenvectors,
        lambda A: {"the eigenvalues": (None,), "V": (A.shape[1], None)},
        drawings.small_eigenvectors,
        comparing.eigenpairs,
    ),
    4: Exercise(
        "The eigenfaces",
        packaged.eigenfaces,
        lambda A, *_: {"U": (len(A), None)},
        drawings.eigenfaces,
        comparing.eigenfaces,
    ),
    5: Exercise("K from a fraction", packaged.choose_k, lambda *_: {"K": ()}),
    6: Exercise(
        "Projection and reconstruction",
        packaged.project,
        lambda Gamma, _, U: {"Omega": (U.shape[1], Gamma.shape[1]), "rebuilt": Gamma.shape},
        drawings.project,
    ),
    7: Exercise(
        "The Mahalanobis distance",
        packaged.mahalanobis,
        lambda Z, Y, _: {"the distances": (Z.shape[1], Y.shape[1])},
        drawings.mahalanobis,
        comparing.distances,
    ),
    8: Exercise(
        "Identification",
        packaged.identify,
        lambda distances, _: {"the names": distances.shape[1:]},
        kinds="Uiuf",
    ),
    9: Exercise(
        "The cumulative match curve",
        packaged.match_curve,
        lambda _, gallery, __: {"the curve": (len(set(gallery)),)},
        drawings.match_curve,
    ),
    10: Exercise(
        "A threshold",
        packaged.threshold,
        lambda *_: {"the threshold": ()},
        pairs=comparing.thresholds,
    ),
}
