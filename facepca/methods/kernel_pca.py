"""Kernel eigenfaces: PCA with a kernel in place of the inner product (Yang 2002)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import KernelPCA

from facepca._products import chunks
from facepca._types import Floats
from facepca.base import InputError, unknown, whole
from facepca.methods.space import Space


class KernelEigenfaces(Space):
    """Kernel PCA, with the kernel's width set by the training set's own spread."""

    isotropic = True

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
        k = min(whole("n_components", self.n_components), len(rows) - 1)
        self.pca_ = KernelPCA(
            k,
            eigen_solver="dense",
            remove_zero_eig=True,
            copy_X=False,
            **kernels[self.kernel],
        ).fit(rows)
        self.eigenvalues_ = self.pca_.eigenvalues_ / len(rows)
        self.n_components_ = len(self.eigenvalues_)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        deviations = self._deviations(X, self.mean_)
        runs = chunks(len(deviations.rows), 256)
        return np.vstack([self.pca_.transform(deviations.block(run)) for run in runs])
