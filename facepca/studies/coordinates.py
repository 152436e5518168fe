"""A set's n faces as points in at most n coordinates. This only turns the axes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpstrf

from facepca._products import Deviations, average
from facepca._types import Floats
from facepca.eigenfaces import EPSILON
from facepca.faces import FaceSet
from facepca.studies.gram import Gram

_MOST = 6000  # images; their coordinates take 8 n² bytes


def face_coordinates(faces: FaceSet) -> NDArray[Any]:
    """The faces with every distance between them kept; or their pixels, if that saves nothing.

    Eigenfaces depend on distances alone, and a Gaussian projection looks the same from every
    direction, so both do on these points what they would on the images.
    """
    if len(faces) >= min(faces.shape[0] * faces.shape[1], _MOST):
        return faces.images.reshape(len(faces), -1)
    return _points_of(Gram.of(faces).products)


def rotated(faces: FaceSet) -> Floats:
    """The faces with their lengths and angles kept too, as the cosine distance needs."""
    rows = faces.images.reshape(len(faces), -1)
    mean = average(rows)
    along = Deviations(rows, mean).project(mean[None]) + mean @ mean / 2
    products = Gram.of(faces).products + along
    products += along.T  # now about the origin
    return _points_of(products, 10 * rows.shape[1] * EPSILON * products.diagonal().max())


def _points_of(products: Floats, rounding: float = -1) -> Floats:
    """Rows with these inner products, by Cholesky's method with pivots."""
    factor, order, rank, _ = dpstrf(products.T, tol=rounding)
    return np.triu(factor[: max(rank, 1)]).T[np.argsort(order)]
