"""An exercise's answer as a picture. A wrong answer may have any shape and any values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepca._types import Floats
from facepca.exercises.calling import Answer
from facepca.exercises.cases import Case, arguments
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block

_ZOOM = 4  # the faces of the checks are small
_LARGEST = 1e20  # that a label can still write out


class _Tile(NamedTuple):
    label: pictures.Label
    vector: NDArray[Any]
    signed: bool = False  # zero is mid-grey


def _real(values: NDArray[Any]) -> Floats:
    """Finite real numbers, which can be drawn."""
    finite = np.nan_to_num(np.real(values).astype(float), posinf=0, neginf=0)
    return finite.clip(-_LARGEST, _LARGEST)


def _columns(values: NDArray[Any]) -> NDArray[Any]:
    """The columns, whatever the shape, and at least one."""
    if values.size == 0:
        return np.zeros((1, 1))
    table = np.atleast_1d(values)
    return table.reshape(len(table), -1).T


def _upright(vector: NDArray[Any]) -> Floats:
    """With its largest entry positive, so that a free sign does not look like a difference."""
    values = _real(vector)
    return values * np.sign(values[np.abs(values).argmax()])


def _faces(case: Case, tiles: list[_Tile]) -> Block:
    """Each vector, repeated or cut to fill an image."""
    height, width = case.shape
    drawn = []
    for tile in tiles:
        image = np.resize(_real(tile.vector), case.shape)
        small = pictures.picture_of(image, tile.signed)
        drawn.append(small.resize((_ZOOM * width, _ZOOM * height), Image.Resampling.NEAREST))
    labels = [tile.label for tile in tiles]
    return pictures.faces(drawn, labels, columns=3, side=_ZOOM * height)


def to_matrix(case: Case, answer: Answer) -> Block:
    columns = _columns(answer[0])
    tiles = [
        _Tile("first column", columns[0]),
        _Tile("last column", columns[-1]),
        _Tile("first − last", columns[0] - columns[-1], signed=True),
    ]
    return _faces(case, tiles)


def centre(case: Case, answer: Answer) -> Block:
    Psi, A = answer
    columns = _columns(A)
    tiles = [
        _Tile("Ψ", Psi),
        _Tile("A, first column", columns[0], signed=True),
        _Tile("A, last column", columns[-1], signed=True),
    ]
    return _faces(case, tiles)


def small_eigenvectors(case: Case, answer: Answer) -> Block:
    (A,) = arguments(case)[3]
    eigenvalues, V = answer
    values = np.resize(_real(eigenvalues), 3)
    vectors = _real(_columns(V))
    tiles = []
    for k, value in enumerate(values):
        v = np.resize(vectors[k % len(vectors)], A.shape[1])
        label = (f"A v, no. {k + 1}", f"λ {words.number(round(value, 3))}")
        tiles.append(_Tile(label, _upright(A @ v), signed=True))
    return _faces(case, tiles)


def eigenfaces(case: Case, answer: Answer) -> Block:
    """The first two and the last."""
    columns = _columns(answer[0])
    last = len(columns) - 1
    tiles = []
    for k in sorted({0, min(1, last), last}):
        note = "not a number"
        if np.isfinite(columns[k]).all():
            length = float(np.linalg.norm(_real(columns[k])))
            note = f"length {words.number(round(length, 6))}"
        tiles.append(_Tile((f"no. {k + 1}", note), _upright(columns[k]), signed=True))
    return _faces(case, tiles)


def project(case: Case, answer: Answer) -> Block:
    Gamma, _, U = arguments(case)[6]
    Omega, rebuilt = answer
    weights = np.resize(_real(_columns(Omega)[0]), U.shape[1])
    tiles = [
        _Tile("a new face", Gamma[:, 0]),
        _Tile("what Ω describes", U @ weights, signed=True),
        _Tile("rebuilt", _columns(rebuilt)[0]),
    ]
    return _faces(case, tiles)


def mahalanobis(case: Case, answer: Answer) -> Block:
    values = _real(_columns(answer[0]).T)[:50, :50]
    return charts.matrix(values, "Test image", "Gallery image", "Distance", values.argmin(axis=0))


def match_curve(case: Case, answer: Answer) -> Block:
    curve = _real(answer[0]).ravel()[:50]
    line = charts.Line(np.arange(1, len(curve) + 1), curve)
    return charts.lines({"": line}, "Rank", "Identification rate")
