"""The ten exercises. A row holds all that the workbook needs to know of one."""

from collections.abc import Callable
from typing import NamedTuple

from facepca.exercises import comparing, drawings, packaged
from facepca.exercises.calling import Answer, Function, Shapes
from facepca.exercises.cases import Case
from facepca.report.blocks import Block


class Exercise(NamedTuple):
    """The modules `packaged`, `drawings` and `comparing` have its functions under its name."""

    title: str
    name: str
    shapes: Callable[..., Shapes]  # of the results, from the arguments

    @property
    def packaged(self) -> Function:
        return getattr(packaged, self.name)

    @property
    def draw(self) -> Callable[[Case, Answer], Block] | None:
        """None where the message has the figures."""
        return getattr(drawings, self.name, None)

    @property
    def pairs(self) -> Callable[..., comparing.Pairs] | None:
        """What to compare, where there are several right answers."""
        return getattr(comparing, self.name, None)


_ROWS: list[tuple[str, str, Callable[..., Shapes]]] = [
    ("Faces to a matrix", "to_matrix", lambda images: {"Gamma": (images[0].size, len(images))}),
    ("The average face", "centre", lambda Gamma: {"Psi": Gamma.shape[:1], "A": Gamma.shape}),
    (
        "The small matrix",
        "small_eigenvectors",
        lambda A: {"the eigenvalues": (None,), "V": (A.shape[1], None)},
    ),
    ("The eigenfaces", "eigenfaces", lambda A, *_: {"U": (len(A), None)}),
    ("K from a fraction", "choose_k", lambda *_: {"K": ()}),
    (
        "Projection and reconstruction",
        "project",
        lambda Gamma, _, U: {"Omega": (U.shape[1], Gamma.shape[1]), "rebuilt": Gamma.shape},
    ),
    (
        "The Mahalanobis distance",
        "mahalanobis",
        lambda Z, Y, _: {"the distances": (Z.shape[1], Y.shape[1])},
    ),
    ("Identification", "identify", lambda distances, _: {"the names": distances.shape[1:]}),
    ("The cumulative match curve", "match_curve", lambda _, g, __: {"the curve": (len(set(g)),)}),
    ("A threshold", "threshold", lambda *_: {"the threshold": ()}),
]
EXERCISES = {number: Exercise(*row) for number, row in enumerate(_ROWS, 1)}
