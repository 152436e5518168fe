"""Fisherfaces: the directions along which subjects differ most, against their own variation."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facepca._types import Floats
from facepca.base import InputError
from facepca.eigenfaces import Eigenfaces
from facepca.matching import unit_rows
from facepca.methods.variants import LinearSpace


class Fisherfaces(LinearSpace):
    """PCA to M − c dimensions, then the c − 1 discriminants, each of length 1."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        images, subjects = _sizes(y)
        self.eigenfaces_ = Eigenfaces(images - subjects, clip_to_rank=True).fit(X)
        lda = _discriminants(self.eigenfaces_.transform(X), y, solver="svd")
        # Left whitened by the nearly singular within-class scatter, they would magnify noise.
        self.weights_ = unit_rows(lda[: subjects - 1])
        return self


class RegularisedFisherfaces(LinearSpace):
    """Discriminants with the within-class scatter shrunk towards a multiple of the identity."""

    def __init__(self, n_components: int = 200, shrinkage: float = 0.5) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, subjects = _sizes(y)
        self.eigenfaces_ = Eigenfaces(self.n_components, clip_to_rank=True).fit(X)
        coefficients = self.eigenfaces_.transform(X)
        lda = _discriminants(coefficients, y, solver="eigen", shrinkage=self.shrinkage)
        self.weights_ = lda[: subjects - 1]
        return self


def _sizes(labels: ArrayLike) -> tuple[int, int]:
    images, subjects = np.size(labels), len(np.unique(labels))
    if subjects < 2 or images == subjects:
        raise InputError(
            "Fisherfaces need at least two subjects, and a second training image of at least one."
        )
    return images, subjects


def _discriminants(coefficients: Floats, labels: ArrayLike, **settings: Any) -> Floats:
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    if np.allclose(coefficients, coefficients[first[codes]]):
        raise InputError("Fisherfaces need two different training images of at least one subject.")
    with warnings.catch_warnings():
        # A subject with one image adds nothing to the within-class scatter, which is right.
        warnings.filterwarnings("ignore", "Only one sample|The number of unique classes")
        return LinearDiscriminantAnalysis(**settings).fit(coefficients, codes).scalings_.T
