"""A set's faces as points in few coordinates, with every distance between them kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from facepca.faces import FaceSet
from facepca.studies.gram import Gram

_MOST = 6000  # images; their coordinates take 8 n² bytes


def coordinates(faces: FaceSet) -> NDArray[Any]:
    """A row for each of the n faces: at most n coordinates, or its pixels if that saves nothing.

    This only turns the axes. Eigenfaces depend on distances alone, and a Gaussian projection looks
    the same from every direction, so both do on these points what they would on the images.
    """
    if len(faces) >= min(faces.shape[0] * faces.shape[1], _MOST):
        return faces.images.reshape(len(faces), -1)
    factor, pivots, rank, _ = lapack.dpstrf(Gram.of(faces).products.T)  # factorᵀ factor, pivoted
    points = np.empty((len(faces), max(rank, 1)))
    points[pivots - 1] = np.triu(factor[: max(rank, 1)]).T
    return points
