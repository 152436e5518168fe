"""Fisherfaces: the directions along which subjects differ most, against their own variation."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facepca._types import Floats, Positions
from facepca.base import InputError, whole
from facepca.eigenfaces import Eigenfaces
from facepca.matching import subject_means, unit_rows
from facepca.methods.space import LinearSpace


class _Discriminants(LinearSpace):
    isotropic = True

    def _reduce(self, X: ArrayLike, y: ArrayLike, k: int) -> tuple[Floats, Positions]:
        """Fit K eigenfaces. Returns the coefficients, and the subjects numbered from 0."""
        _, first, codes = np.unique(y, return_index=True, return_inverse=True)
        if 2 <= len(first) < len(codes):
            self.eigenfaces_ = Eigenfaces(k, clip_to_rank=True).fit(X)
            coefficients = self.eigenfaces_.transform(X)
            if not np.allclose(coefficients, coefficients[first[codes]]):
                return coefficients, codes
        raise InputError(
            "Fisherfaces need at least two subjects, and a second training image of at least one "
            "that differs from the first."
        )


class Fisherfaces(_Discriminants):
    """PCA to `pca_components` dimensions, then `n_components` discriminants, each of length 1.

    None gives the classic sizes, M − c and c − 1, which are also the most that there can be.
    """

    n_components: int | None = None  # these stand in where a saved model lacks them
    pca_components: int | None = None

    def __init__(self, n_components: int | None = None, pca_components: int | None = None) -> None:
        self.n_components = n_components
        self.pca_components = pca_components

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        most = np.size(y) - len(np.unique(y))
        coefficients, codes = self._reduce(X, y, self._size("pca_components", most))
        with warnings.catch_warnings():
            # A subject with one image adds nothing to the within-class scatter, which is right.
            warnings.filterwarnings("ignore", "Only one sample|The number of unique classes")
            lda = LinearDiscriminantAnalysis().fit(coefficients, codes)
        # Left whitened by the nearly singular within-class scatter, they would magnify noise.
        self.weights_ = unit_rows(lda.scalings_.T[: self._size("n_components", codes.max())])
        return self

    def _size(self, name: str, most: int) -> int:
        return most if getattr(self, name) is None else min(whole(name, getattr(self, name)), most)


class RegularisedFisherfaces(_Discriminants):
    """The c − 1 directions w with the largest wᵀ S_B w / wᵀ S w, each scaled to wᵀ S w = 1.

    S = (1 − shrinkage) S_W + shrinkage · (trace(S_W) / K) · I, in the space of K eigenfaces.
    """

    def __init__(self, n_components: int = 200, shrinkage: float = 0.5) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not 0 < self.shrinkage <= 1:
            raise InputError(f"shrinkage must be above 0 and at most 1, not {self.shrinkage!r}.")
        coefficients, codes = self._reduce(X, y, self.n_components)
        (m, k), means = coefficients.shape, subject_means(coefficients, codes)
        between, within = (part.T @ part / m for part in (means, coefficients - means))
        # scikit-learn's LDA would shrink S_B too.
        shrunk = (1 - self.shrinkage) * within + self.shrinkage * within.trace() / k * np.eye(k)
        self.weights_ = linalg.eigh(between, shrunk)[1].T[::-1][: codes.max()]
        return self
