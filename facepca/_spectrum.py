"""The largest eigenpairs of a Gram matrix, to machine precision, by the quickest sure route."""

from contextlib import suppress

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from facepca._types import Floats

_SMALL = 500  # up to here the whole spectrum is as quick as a part
_LARGE = 4000  # from here NumPy's copies of the matrix would double the memory


def largest_eigenpairs(matrix: Floats, wanted: int | None) -> tuple[Floats, Floats]:
    """np.linalg.eigh(matrix), largest first and vectors as rows; only `wanted` pairs if given.

    The matrix may be overwritten.
    """
    size, found = len(matrix), None
    if wanted and size > max(_SMALL, 8 * wanted):
        found = _lanczos(matrix, wanted)
    if found is None and size > _LARGE:
        found = linalg.eigh(matrix.T, overwrite_a=True, check_finite=False, driver="evr")
    values, vectors = found or np.linalg.eigh(matrix)
    rows = vectors.T[::-1]
    return values[::-1][:wanted], rows if wanted is None else np.ascontiguousarray(rows[:wanted])


def _lanczos(matrix: Floats, wanted: int) -> tuple[Floats, Floats] | None:
    """Ascending pairs; or None unless they have converged and are shown to be the largest."""
    starts = np.random.default_rng(0).normal(size=(2, len(matrix)))
    # One triangle is half of the memory to read, which is all that this product costs.
    whole = LinearOperator(matrix.shape, lambda x: linalg.blas.dsymv(1.0, matrix.T, x), dtype=float)
    with suppress(ArpackError):
        values, vectors = eigsh(whole, wanted, which="LA", v0=starts[0], maxiter=30)

        def beyond(x: Floats) -> Floats:
            return whole @ x - np.einsum("ij,j", vectors, values * np.einsum("ij,i", vectors, x))

        # Lanczos can miss a copy of a repeated eigenvalue, so look at what it left.
        rest = LinearOperator(matrix.shape, beyond, dtype=float)
        missed = eigsh(rest, 1, which="LA", v0=starts[1], maxiter=30, tol=1e-4)[0][0]
        if missed * (1 + 1e-4) < values[0] and values[0] > 1e-8 * values[-1]:
            return values, vectors
    return None
