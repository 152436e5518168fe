"""Probabilistic PCA: a Gaussian with variance λ along each eigenface and ρ everywhere else."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from facepca._products import chunks
from facepca._types import Floats
from facepca.base import InputError, whole
from facepca.eigenfaces import Eigenfaces, Spectrum
from facepca.matching import subject_means, without_repeats
from facepca.methods.space import Space


class ProbabilisticPCA(Space):
    """Models how images of one subject differ; without labels, how all do.

    Where hardly any subject has a second image, each face's mirror image stands in for one.

    After `transform`, the squared distance between two images is Σ y²/λ + δ²/ρ for their
    difference: the distances within and from the subspace, joined as in the log-likelihood.
    λ and ρ are variances of an image about its subject's mean. A difference of two images has
    twice those, which would halve every squared distance and change no match.

    Attributes
    ----------
    components_ : (K, D) The principal directions of the variation.
    variances_ : (K,) λ, the variance along each.
    noise_variance_ : ρ, the mean of the eigenvalues that are left out.
    """

    isotropic = True

    def __init__(self, n_components: int = 50, pixels: int | None = None) -> None:
        self.n_components = n_components
        self.pixels = pixels  # D, where the rows are coordinates in a part of pixel space

    def for_rotated(self, pixels: int) -> Self:
        return clone(self).set_params(pixels=self.pixels or pixels)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows = self._rows(X, fitting=True)
        if y is not None:
            kept = without_repeats(rows, y)
            if len(kept) < len(rows):
                rows = rows[kept]
                y = np.asarray(y)[kept]
        self.mean_ = rows.mean(axis=0)
        spectrum = self._variation(rows, y)
        if spectrum is None:
            raise InputError("Probabilistic PCA needs images that vary in at least two ways.")

        # At most half of the rank is kept, so that ρ has something to average.
        k = min(whole("n_components", self.n_components), spectrum.rank // 2)
        pixels = self.pixels or rows.shape[1]
        self.n_components_ = k
        self.components_ = spectrum.eigenfaces(slice(k))
        self.variances_ = spectrum.eigenvalues[:k]
        self.noise_variance_ = spectrum.eigenvalues[k:].sum() / (pixels - k)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Each image's deviation from the average, whitened by the model's covariance."""
        deviations = self._deviations(X, self.mean_)
        # All is divided by √ρ at the end, so each coefficient first shrinks to √(ρ/λ) of itself.
        noise = np.sqrt(self.noise_variance_)
        share_removed = 1 - noise / np.sqrt(self.variances_)
        whitened = np.empty(deviations.rows.shape)
        for run in chunks(len(whitened), 64):
            part = deviations.block(run)
            coefficients = part @ self.components_.T
            part -= (coefficients * share_removed) @ self.components_
            np.divide(part, noise, out=whitened[run])
        return whitened

    def _variation(self, rows: Floats, subjects: ArrayLike | None) -> Spectrum | None:
        """The principal components of what is to be modelled, if there are at least two."""
        if subjects is None:
            return _spectrum(rows)
        spectrum = _spectrum(_within_subjects(rows, subjects))
        are_images = len(self.shape_) == 2
        if spectrum is None and are_images:
            mirrored = rows.reshape(-1, *self.shape_)[:, :, ::-1].reshape(rows.shape)
            deviations = (rows - mirrored) / 2  # from the mean of a face and its mirror image
            return _spectrum(np.vstack([deviations, -deviations]))
        return spectrum


def _spectrum(variation: Floats) -> Spectrum | None:
    """None unless the rows vary in two ways."""
    if len(variation) < 3:
        return None
    spectrum = Eigenfaces().spectrum(variation)
    return spectrum if spectrum.rank >= 2 else None


def _within_subjects(rows: Floats, subjects: ArrayLike) -> Floats:
    """Each image less its subject's average, for subjects with more than one."""
    _, codes, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    deviations = rows - subject_means(rows, codes)
    return deviations[sizes[codes] > 1]
