"""Probabilistic PCA: a Gaussian with variance λ along each eigenface and ρ everywhere else."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from facepca._types import Floats
from facepca.base import InputError, whole
from facepca.eigenfaces import Eigenfaces
from facepca.methods.space import Space


class ProbabilisticPCA(Space):
    """Models how images of one subject differ; without labels, how all do.

    Where hardly any subject has a second image, each face's mirror image stands in for one.

    After `transform`, the squared distance between two images is Σ y²/λ + δ²/ρ for their
    difference: the distances within and from the subspace, joined as in the log-likelihood.

    Attributes
    ----------
    eigenfaces_ : The principal directions of the variation.
    noise_variance_ : ρ, the mean of the eigenvalues that are left out.
    """

    def __init__(self, n_components: int = 50) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows = self._rows(X, fitting=True)
        self.mean_ = rows.mean(axis=0)
        variation = rows if y is None else _within_subjects(rows, y)
        if y is not None and np.linalg.matrix_rank(variation[:50]) < 2 and len(self.shape_) == 2:
            mirrored = rows.reshape(-1, *self.shape_)[:, :, ::-1].reshape(rows.shape)
            variation = np.vstack([rows - mirrored, mirrored - rows]) / 2
        model = Eigenfaces(2 * whole("n_components", self.n_components), clip_to_rank=True)
        if len(variation) < 3 or model.fit(variation).n_components_ < 2:
            raise InputError("Probabilistic PCA needs images that vary in at least two ways.")
        # At most half of the rank is kept, so that ρ has something to average.
        self.eigenfaces_ = model.truncated(model.n_components_ // 2)
        left_out = rows.shape[1] - self.eigenfaces_.n_components_
        self.noise_variance_ = 2 * self.eigenfaces_.error_ / left_out
        return self

    @property
    def components_(self) -> Floats:
        return self.eigenfaces_.components_

    def transform(self, X: ArrayLike) -> Floats:
        """Each image's deviation from the average, whitened by the model's covariance."""
        deviations, noise = self._rows(X) - self.mean_, np.sqrt(self.noise_variance_)
        shrink = 1 - noise / np.sqrt(self.eigenfaces_.eigenvalues_)
        deviations -= (deviations @ self.components_.T * shrink) @ self.components_
        return deviations / noise

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log-likelihood of each image."""
        whitened, eigenvalues = self.transform(X), self.eigenfaces_.eigenvalues_
        left_out = whitened.shape[1] - len(eigenvalues)
        log_volume = np.log(2 * np.pi * eigenvalues).sum()
        log_volume += left_out * np.log(2 * np.pi * self.noise_variance_)
        return -(np.vecdot(whitened, whitened) + log_volume) / 2


def _within_subjects(rows: Floats, subjects: ArrayLike) -> Floats:
    """Each image less its subject's average, for subjects with more than one."""
    _, codes, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    groups = [rows[codes == code] for code in np.flatnonzero(sizes > 1)]
    return np.vstack([group - group.mean(axis=0) for group in groups] or [rows[:0]])
