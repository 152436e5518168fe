"""An exercise's answer as a picture. A wrong answer may have any shape and any values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepca._types import Floats
from facepca.exercises.calling import Answer
from facepca.exercises.cases import Case, arguments
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block


def _real(values: NDArray[Any]) -> Floats:
    return np.nan_to_num(np.real(values).astype(float), posinf=0, neginf=0).clip(-1e30, 1e30)


def _columns(values: NDArray[Any]) -> NDArray[Any]:
    """The columns, whatever the shape, and at least one."""
    table = np.atleast_1d(values)
    return table.reshape(len(table), -1).T if table.size else np.zeros((1, 1))


def _upright(vector: NDArray[Any]) -> Floats:
    """With its largest entry positive, so that a free sign does not look like a difference."""
    values = _real(vector)
    return values * np.sign(values[np.abs(values).argmax()])


def _faces(case: Case, shown: Sequence[tuple[pictures.Label, NDArray[Any], bool]]) -> Block:
    """Each (label, vector, is zero mid-grey), repeated or cut to fill an image."""
    size = (4 * case.shape[1], 4 * case.shape[0])
    small = (pictures.picture_of(np.resize(_real(v), case.shape), signed) for _, v, signed in shown)
    drawn = [picture.resize(size, Image.Resampling.NEAREST) for picture in small]
    return pictures.faces(drawn, [label for label, _, _ in shown], columns=3, side=size[1])


def to_matrix(case: Case, answer: Answer) -> Block:
    first, *_, last = [*_columns(answer[0])] * 2
    shown = [("first column", first, False), ("last column", last, False)]
    return _faces(case, [*shown, ("first − last", first - last, True)])


def centre(case: Case, answer: Answer) -> Block:
    columns = _columns(answer[1])
    shown = [("A, first column", columns[0], True), ("A, last column", columns[-1], True)]
    return _faces(case, [("Ψ", answer[0], False), *shown])


def small_eigenvectors(case: Case, answer: Answer) -> Block:
    values, vectors = np.resize(_real(answer[0]), 3), _real(_columns(answer[1]))
    labels = [(f"A v, no. {k + 1}", f"λ {words.number(round(values[k], 3))}") for k in range(3)]
    (A,) = arguments(case)[3]
    sums = [A @ np.resize(vectors[k % len(vectors)], A.shape[1]) for k in range(3)]
    return _faces(case, [(text, _upright(u), True) for text, u in zip(labels, sums, strict=True)])


def eigenfaces(case: Case, answer: Answer) -> Block:
    columns, shown = _columns(answer[0]), []
    for k in sorted({0, 1 % len(columns), len(columns) - 1}):
        length = words.number(round(float(np.linalg.norm(_real(columns[k]))), 6))
        note = f"length {length}" if np.isfinite(columns[k]).all() else "not a number"
        shown.append(((f"no. {k + 1}", note), _upright(columns[k]), True))
    return _faces(case, shown)


def project(case: Case, answer: Answer) -> Block:
    Gamma, _, U = arguments(case)[6]
    weights = np.resize(_real(_columns(answer[0])[0]), U.shape[1])
    shown = [("a new face", Gamma[:, 0], False), ("what Ω describes", U @ weights, True)]
    return _faces(case, [*shown, ("rebuilt", _columns(answer[1])[0], False)])


def mahalanobis(case: Case, answer: Answer) -> Block:
    values = _real(_columns(answer[0]).T)[:50, :50]
    return charts.matrix(values, "Column", "Row", "Distance", values.argmin(axis=0))


def match_curve(case: Case, answer: Answer) -> Block:
    curve = _real(answer[0]).ravel()[:50]
    line = charts.Line(np.arange(1, len(curve) + 1), curve)
    return charts.lines({"": line}, "Rank", "Identification rate")
