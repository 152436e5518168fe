"""Where two answers differ, once the choices that an exercise leaves free are taken out.

An exercise with such choices has a function here that takes its arguments, an answer and the
answer to compare with, both of a fitting shape. It returns the pairs that must agree, by name.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca.exercises.calling import Answer, Mistake

Pairs: TypeAlias = dict[str, tuple[Any, Any]]

_TOLERANCE = 1e-4  # of the largest value: loose enough for single precision


def _unequal(found: NDArray[Any], due: NDArray[Any]) -> NDArray[np.bool_]:
    if "U" in (found.dtype.kind, due.dtype.kind):
        return found.astype(str) != due.astype(str)
    limit = _TOLERANCE * np.abs(due[np.isfinite(due)]).max(initial=0)
    return ~np.isclose(found, due, rtol=0, atol=limit, equal_nan=True)


def _wraps(array: NDArray[Any]) -> bool:
    """Whether a difference of two columns can overflow."""
    return array.ndim == 2 and (array.dtype.kind == "u" or array.dtype.itemsize == 1)


def difference(pairs: Pairs) -> Mistake | None:
    """The first difference, as a fact with no guess at its cause."""
    for name, pair in pairs.items():
        found, due = map(np.asarray, pair)
        if found.shape != due.shape:
            return Mistake("shape", f"The shape of {name} is {found.shape}, not {due.shape}.")
        if _wraps(found) != _wraps(due):
            return Mistake("type", f"The values of {name} are {found.dtype}, not floats.")
        if (wrong := _unequal(found, due)).any():
            at = tuple(np.argwhere(wrong)[0].tolist())
            yours, right = (a[at] if a.dtype.kind == "U" else f"{a[at]:.6g}" for a in (found, due))
            where = f"In {name}, {wrong.sum():,} of {wrong.size:,} values differ. At {list(at)}"
            where = where if at else f"For {name}"
            return Mistake("values", f"{where} you have {yours}, and the package has {right}.")
    return None


def _signed_like(due: NDArray[Any], found: NDArray[Any]) -> NDArray[Any]:
    """`due`, with each column in the sign of the one found."""
    if found.shape != due.shape:
        return due
    return due * np.where((found * due).sum(axis=0).real < 0, -1, 1)


def small_eigenvectors(arguments: Sequence[Any], found: Answer, due: Answer) -> Pairs:
    """Signs are free, M − 1 may stand for M, and the zero eigenvalue may be left out."""
    (values, V), (eigenvalues, vectors), m = found, due, arguments[0].shape[1]
    if len(values) == len(eigenvalues) - 1 == V.shape[1]:
        eigenvalues, vectors = eigenvalues[:-1], vectors[:, :-1]
    if not difference({"": (values * (m - 1) / m, eigenvalues)}):
        eigenvalues = eigenvalues * m / (m - 1)
    if V.shape == vectors.shape:  # the last has no eigenface, and some routes cannot give it
        V, vectors = V[:, : m - 1], vectors[:, : m - 1]
    return {"the eigenvalues": (values, eigenvalues), "V": (V, _signed_like(vectors, V))}


def eigenfaces(arguments: Sequence[Any], found: Answer, due: Answer) -> Pairs:
    """Signs are free. Columns beyond the rank are rounding noise, so only their number counts."""
    rank = np.sum(arguments[1] > 1e-9 * arguments[1][0])
    U, right = found[0][:, :rank], due[0][:, :rank]
    counts = found[0].shape[1], due[0].shape[1]
    return {"the number of eigenfaces": counts, "U": (U, _signed_like(right, U))}


def mahalanobis(arguments: Sequence[Any], found: Answer, due: Answer) -> Pairs:
    """The square root is as good."""
    roots = {"the distances": (found[0], np.sqrt(due[0]))}
    return {"the distances": (found[0], due[0])} if difference(roots) else roots


def threshold(arguments: Sequence[Any], found: Answer, due: Answer) -> Pairs:
    """Any finite threshold that accepts the same strangers is as good."""
    if not np.isfinite(found[0]):
        return {"the threshold": (found[0], due[0])}
    accepted = np.sum(arguments[0] < found[0]), np.sum(arguments[0] < due[0])
    return {"the number of strangers accepted": accepted}
