"""Close relatives of eigenfaces, which use no labels. Each keeps the rank if K is above it."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import FastICA, KernelPCA
from sklearn.exceptions import ConvergenceWarning

from facepca._types import Floats
from facepca.base import InputError, unknown, whole
from facepca.eigenfaces import Eigenfaces
from facepca.methods.space import Space


class LinearSpace(TransformerMixin, BaseEstimator):
    """Eigenface coefficients, then one matrix: `fit` sets `eigenfaces_` and `weights_` (d, K)."""

    eigenfaces_: Eigenfaces
    weights_: Floats

    def transform(self, X: ArrayLike) -> Floats:
        return self.eigenfaces_.transform(X) @ self.weights_.T

    @property
    def components_(self) -> Floats:
        """(d, D) The pictures that a face's deviation from the average is multiplied by."""
        return self.weights_ @ self.eigenfaces_.components_


class LaterEigenfaces(LinearSpace):
    """The K eigenfaces that follow the first few, which mostly carry lighting."""

    def __init__(self, n_components: int = 50, skip: int = 3) -> None:
        self.n_components = n_components
        self.skip = skip

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        wanted = whole("n_components", self.n_components) + whole("skip", self.skip, 0)
        self.eigenfaces_ = Eigenfaces(wanted, clip_to_rank=True).fit(X)
        if self.eigenfaces_.n_components_ <= self.skip:
            raise InputError(
                f"Dropping {self.skip} eigenfaces needs at least {self.skip + 2} different "
                "training images."
            )
        self.weights_ = np.eye(self.eigenfaces_.n_components_)[self.skip :]
        self.eigenvalues_ = self.eigenfaces_.eigenvalues_[self.skip :]
        return self


class IndependentComponents(LinearSpace):
    """The whitened coefficients, turned until they are as independent as FastICA can make them."""

    def __init__(self, n_components: int = 50, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.eigenfaces_ = Eigenfaces(self.n_components, clip_to_rank=True).fit(X)
        deviations = np.sqrt(self.eigenfaces_.eigenvalues_)
        ica = FastICA(whiten=False, max_iter=100, random_state=self.random_state)
        # Every iterate is a rotation, so stopping early changes no distance.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            ica.fit(self.eigenfaces_.transform(X) / deviations)
        self.weights_ = ica.components_ / deviations
        return self


class LocalFeatures(LinearSpace):
    """Local Feature Analysis: rows of U Λ^(−½) Uᵀ at a sparse set of pixels, `points_`."""

    def __init__(self, n_components: int = 100) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.eigenfaces_ = Eigenfaces(self.n_components, clip_to_rank=True).fit(X)
        basis = self.eigenfaces_.components_
        # Pivoting takes, each time, the pixel whose output the chosen ones predict worst.
        self.points_ = linalg.qr(basis, mode="r", pivoting=True)[1][: len(basis)]
        self.weights_ = basis[:, self.points_].T / np.sqrt(self.eigenfaces_.eigenvalues_)
        return self


class KernelEigenfaces(Space):
    """Kernel PCA, with the kernel's width set by the training set's own spread."""

    def __init__(self, kernel: str = "gaussian", n_components: int = 50, degree: int = 2) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.degree = degree

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = self._rows(X, fitting=True)
        self.mean_ = rows.mean(axis=0)
        rows -= self.mean_
        spread = 2 * np.vecdot(rows, rows).mean()  # the mean squared distance between two faces
        if spread == 0:
            raise InputError("The training images are all identical, so they have no eigenfaces.")
        kernels = {
            "gaussian": {"kernel": "rbf", "gamma": 1 / (2 * spread)},
            "polynomial": {"kernel": "poly", "gamma": 1 / spread, "degree": self.degree},
        }
        if self.kernel not in kernels:
            raise unknown("kernel", self.kernel, kernels)
        self.pca_ = KernelPCA(
            min(whole("n_components", self.n_components), len(rows) - 1),
            eigen_solver="dense",
            remove_zero_eig=True,
            copy_X=False,
            **kernels[self.kernel],
        ).fit(rows)
        self.eigenvalues_ = self.pca_.eigenvalues_ / len(rows)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return self.pca_.transform(self._rows(X) - self.mean_)
