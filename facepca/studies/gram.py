"""One matrix of inner products that serves every split, fold and K of a set."""

import zlib
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.linalg.lapack import dpstrf

from facepca._kernels import Deviations, average, chunks
from facepca._spectrum import largest_eigenpairs
from facepca._types import Floats, Positions
from facepca.eigenfaces import EPSILON, Eigenfaces, count_asked_for, standardize_images
from facepca.faces import FaceSet

MOST_IMAGES = 16_000  # the matrix takes 8 n² bytes

_latest: WeakKeyDictionary[FaceSet, tuple[object, "Gram"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Gram:
    """The inner products of all the faces of a set, about their average.

    Eigenfaces depend on the differences between training images alone, so a block of this matrix
    gives what a fit on those images would. Nothing is learnt from the other images.
    """

    products: Floats
    pixels: int

    @classmethod
    def of(cls, faces: FaceSet, per_image: bool = False) -> "Gram":
        """The matrix, of faces standardised `per_image` or not. The latest one is remembered."""
        rows = np.ascontiguousarray(faces.images).reshape(len(faces), -1)
        key = (zlib.crc32(rows.data), per_image)  # the pixels may have been changed in place
        if faces not in _latest or _latest[faces][0] != key:
            _latest.clear()
            rows = standardize_images(rows) if per_image else rows
            _latest[faces] = (
                key,
                cls(Deviations(rows, average(rows)).face_products(), rows.shape[1]),
            )
        return _latest[faces][1]

    def fit(self, model: Eigenfaces, train: Positions) -> tuple[Floats, Floats]:
        """The coefficients of all the faces, and the eigenvalues, as `model` would learn them."""
        m, block = len(train), self.products[np.ix_(train, train)]
        means, scale = block.mean(axis=0), block.diagonal().max()
        block -= means  # now about the training images' own average
        block -= (means - means.mean())[:, None]
        total = float(np.trace(block))
        mu, vectors = largest_eigenpairs(block, count_asked_for(model.n_components))
        mu = mu[mu > max(mu[0], scale) * max(m, self.pixels) * EPSILON]
        k = model.number_to_keep(mu / m, total / m, m)

        weights = np.zeros((len(self.products), k))  # u = A v / √μ, as a sum of faces
        weights[train] = (vectors[:k] - vectors[:k].mean(axis=1, keepdims=True)).T / np.sqrt(mu[:k])
        parts = chunks(m)
        coefficients = sum(self.products[train[p]].T @ weights[train[p]] for p in parts)
        return coefficients - np.asarray(coefficients)[train].mean(axis=0), mu[:k] / m


def rotated(faces: FaceSet) -> Floats:
    """The faces turned about the origin, so that n of them need at most n coordinates.

    Every length and angle stays, so a method that sees nothing else gives the same distances.
    """
    rows = faces.images.reshape(len(faces), -1)
    mean = average(rows)
    along = Deviations(rows, mean).project(mean[None]) + mean @ mean / 2
    products = Gram.of(faces).products + along
    products += along.T  # now about the origin
    rounding = 10 * rows.shape[1] * EPSILON * products.diagonal().max()
    factor, order, rank, _ = dpstrf(products.T, tol=rounding, lower=True, overwrite_a=True)
    return np.tril(factor)[np.argsort(order), : max(rank, 1)]
