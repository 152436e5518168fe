"""Fisherfaces: the directions along which subjects differ most, against their own variation."""

import warnings
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facepca._images import checked_images
from facepca._types import Floats, Positions
from facepca.base import InputError, whole
from facepca.eigenfaces import Eigenfaces
from facepca.matching import subject_means, unit_rows, without_repeats
from facepca.methods.space import LinearSpace


class _Discriminants(LinearSpace):
    isotropic = True

    def _reduce(
        self, X: ArrayLike, y: ArrayLike, size: Callable[[int], int]
    ) -> tuple[Floats, Positions]:
        """Fit as many eigenfaces as `size` makes of M − c, the rank of the within-class scatter.

        Returns the coefficients, and the subjects numbered from 0. Repeated images count once.
        """
        images = checked_images(X, rows=True)
        kept = without_repeats(images, y)
        people, codes = np.unique(np.asarray(y)[kept], return_inverse=True)
        if not 2 <= len(people) < len(codes):
            raise InputError(
                "Fisherfaces need at least two subjects, and one of them must have two different "
                "training images."
            )
        if len(kept) < len(images):
            images = images[kept]
        rank = len(codes) - len(people)
        self.eigenfaces_ = Eigenfaces(size(rank), clip_to_rank=True)
        return np.asarray(self.eigenfaces_.fit_transform(images)), codes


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
        coefficients, codes = self._reduce(X, y, lambda rank: self._size("pca_components", rank))
        with warnings.catch_warnings():
            # A subject with one image adds nothing to the within-class scatter, which is right.
            warnings.filterwarnings("ignore", "Only one sample|The number of unique classes")
            lda = LinearDiscriminantAnalysis().fit(coefficients, codes)
        count = self._size("n_components", codes.max())
        # Left whitened by the nearly singular within-class scatter, they would magnify noise.
        self.weights_ = unit_rows(lda.scalings_.T[:count])
        return self

    def _size(self, name: str, most: int) -> int:
        """The setting of this name, up to `most`; None asks for the most."""
        asked = getattr(self, name)
        if asked is None:
            return most
        return min(whole(name, asked), most)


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
        coefficients, codes = self._reduce(X, y, lambda _: self.n_components)
        m, k = coefficients.shape
        means = subject_means(coefficients, codes)
        deviations = coefficients - means
        between = means.T @ means / m  # the coefficients' own mean is zero
        within = deviations.T @ deviations / m
        # scikit-learn's LDA would shrink S_B too.
        shrunk = (1 - self.shrinkage) * within + self.shrinkage * within.trace() / k * np.eye(k)
        _, solutions = linalg.eigh(between, shrunk)
        best_first = solutions.T[::-1]
        self.weights_ = best_first[: codes.max()]
        return self
