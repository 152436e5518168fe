"""The ten exercises. A row holds all that the workbook needs to know of one."""

from collections.abc import Callable
from typing import Any, NamedTuple

from facepca.exercises import checks, drawings, packaged
from facepca.exercises.calling import Answer, Function, Shapes
from facepca.exercises.cases import Case
from facepca.report.blocks import Block


class Exercise(NamedTuple):
    title: str
    packaged: Function
    arguments: Callable[[Case], tuple[Any, ...]]
    shapes: Callable[..., Shapes]  # of the results, from the arguments
    check: Callable[[Case, Answer, Answer], None]
    draw: Callable[[Case, Answer], Block] | None = None  # None where the message has the figures
    axis: str = ""  # what to add when a result has the wrong shape
    kinds: str = "iufc"  # of NumPy's types, those that a result may have
    follows: int | None = None  # an exercise whose several right answers are further arguments

    @property
    def name(self) -> str:
        return self.packaged.__name__


EXERCISES = {
    1: Exercise(
        "Faces to a matrix",
        packaged.to_matrix,
        lambda case: (case.train,),
        lambda images: {"Gamma": (images[0].size, len(images))},
        checks.to_matrix,
        drawings.to_matrix,
        "Each face is one column.",
    ),
    2: Exercise(
        "The average face",
        packaged.centre,
        lambda case: (case.Gamma,),
        lambda Gamma: {"Psi": Gamma.shape[:1], "A": Gamma.shape},
        checks.centre,
        drawings.centre,
        "Each face is one column, so the average goes across the columns, not down the rows.",
    ),
    3: Exercise(
        "The small matrix",
        packaged.small_eigenvectors,
        lambda case: (case.A,),
        lambda A: {"eigenvalues": (None,), "V": (A.shape[1], None)},
        checks.small_eigenvectors,
        drawings.small_eigenvectors,
        "Each eigenvector is one column, with an entry for each face.",
    ),
    4: Exercise(
        "The eigenfaces",
        packaged.eigenfaces,
        lambda case: (case.A,),
        lambda A, *_: {"U": (len(A), None)},
        checks.eigenfaces,
        drawings.eigenfaces,
        "Each eigenface is one column.",
        follows=3,
    ),
    5: Exercise(
        "K from a fraction",
        packaged.choose_k,
        lambda case: (case.spectrum, case.t),
        lambda *_: {"K": ()},
        checks.choose_k,
    ),
    6: Exercise(
        "Projection and reconstruction",
        packaged.project,
        lambda case: (case.new, case.Psi, case.U),
        lambda Gamma, _, U: {"Omega": (U.shape[1], Gamma.shape[1]), "rebuilt": Gamma.shape},
        checks.project,
        drawings.project,
        "Each face is one column.",
    ),
    7: Exercise(
        "The Mahalanobis distance",
        packaged.mahalanobis,
        lambda case: (*case.coefficients, case.eigenvalues),
        lambda Z, Y, _: {"the distances": (Z.shape[1], Y.shape[1])},
        checks.mahalanobis,
        drawings.mahalanobis,
        "There is a row for each gallery image, and a column for each test image.",
    ),
    8: Exercise(
        "Identification",
        packaged.identify,
        lambda case: (case.tied, case.gallery.subjects),
        lambda distances, _: {"the names": distances.shape[1:]},
        checks.identify,
        axis="A test image is a column, so the search goes down each column, not along each row.",
        kinds="Uiuf",
    ),
    9: Exercise(
        "The match curve",
        packaged.match_curve,
        lambda case: (case.confusing, case.gallery.subjects, case.test.subjects),
        lambda *_: {"the curve": (None,)},
        checks.match_curve,
        drawings.match_curve,
    ),
    10: Exercise(
        "A threshold",
        packaged.threshold,
        lambda case: (case.strangers, case.rate),
        lambda *_: {"the threshold": ()},
        checks.threshold,
    ),
}
