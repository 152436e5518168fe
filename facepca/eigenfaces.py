"""Eigenfaces: exact principal components of a set of faces.

M faces Γ of D pixels have the average Ψ and the deviations Φ = Γ − Ψ, the columns of A.
The eigenfaces u are the eigenvectors of the covariance C = A Aᵀ / M, with eigenvalues λ.
"""

import copy
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from facepca._images import checked_images, stacked
from facepca._products import Deviations, average, chunks
from facepca._spectrum import largest_eigenpairs
from facepca._types import Floats
from facepca.base import AllOrNothing, Displayable, InputError, unknown

STANDARDIZATIONS = (None, "image", "pixel")
EPSILON = np.finfo(np.float64).eps


class Eigenfaces(
    AllOrNothing, Displayable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Principal component analysis of faces, through the smaller of the two Gram matrices.

    Parameters
    ----------
    n_components : int, float or None
        K, the number of eigenfaces; or a fraction t, for the least K that keeps more than t of
        the variance; or None, for every eigenface with a non-zero eigenvalue.
    standardize : None, "image" or "pixel"
        Give each image, or each pixel over the training set, mean 0 and deviation 1.
    clip_to_rank : bool
        Where K is above the rank, keep the rank instead of raising `InputError`.

    Attributes
    ----------
    mean_ : ndarray of shape (D,)
        The average face Ψ.
    components_ : ndarray of shape (K, D)
        The eigenfaces: orthonormal, each with its largest entry positive.
    eigenvalues_ : ndarray of shape (K,)
        The variance along each, largest first, with the factor 1/M.
    total_variance_ : float
        The sum of all eigenvalues, kept or not.
    scale_ : ndarray of shape (D,) or None
        Each pixel's standard deviation, with `standardize="pixel"`.
    image_shape_ : (height, width) or None
        None if it was fitted on rows.

    Examples
    --------
    >>> model = facepca.Eigenfaces(0.8).fit(facepca.load_faces().split().train)
    >>> model.components_.shape, model.variance_kept_ > 0.8
    ((32, 10304), True)
    """

    def __init__(
        self,
        n_components: float | None = 0.9,
        standardize: str | None = None,
        clip_to_rank: bool = False,
    ) -> None:
        self.n_components = n_components
        self.standardize = standardize
        self.clip_to_rank = clip_to_rank

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the average face and the eigenfaces.

        Parameters
        ----------
        X : FaceSet, or array of shape (M, height, width) or (M, D)
        y : ignored

        Returns
        -------
        self

        Examples
        --------
        >>> faces = facepca.load_faces()
        >>> model = facepca.Eigenfaces(20).fit(faces[:100])
        >>> model.mean_.shape, model.eigenvalues_.shape
        ((10304,), (20,))
        """
        self._keep(self._decompose(X, count_asked_for(self.n_components)))
        return self

    def fit_spectrum(self, X: ArrayLike) -> "Spectrum":
        """`fit` and `spectrum` for the work of one."""
        count_asked_for(self.n_components)
        spectrum = self._decompose(X, None)
        self._keep(spectrum)
        return spectrum

    def spectrum(self, X: ArrayLike) -> "Spectrum":
        """Every non-zero eigenvalue of these images, with any eigenface on request.

        All the eigenfaces of a large set would not fit in memory. The model stays as it is.
        """
        return copy.copy(self)._decompose(X, None)

    def _decompose(self, X: ArrayLike, wanted: int | None) -> "Spectrum":
        check_standardize(self.standardize)
        faces = self._rows(X, fitting=True)
        m, d = faces.shape

        self.mean_ = average(faces)  # Ψ
        self.scale_ = pixel_deviations(faces, self.mean_) if self.standardize == "pixel" else None
        deviations = Deviations(faces, self.mean_, self.scale_)  # Φ

        # AᵀA (M×M) and AAᵀ (D×D) have the same non-zero eigenvalues μ: decompose the smaller.
        gram = deviations.face_products() if m < d else deviations.pixel_products()
        total_variance = float(np.trace(gram)) / m
        mu, vectors = largest_eigenpairs(gram, wanted)
        eigenvalues = mu / m  # λ

        # Identical faces leave only the rounding of Ψ, which is no variance either.
        rounding = (m * EPSILON) ** 2 * self.mean_ @ self.mean_
        zero = max(eigenvalues[0] * max(m, d) * EPSILON, rounding)
        return Spectrum(eigenvalues[eigenvalues > zero], total_variance, m, deviations, vectors)

    def _keep(self, spectrum: "Spectrum") -> None:
        self.total_variance_ = spectrum.total_variance
        k = self.number_to_keep(spectrum.eigenvalues, self.total_variance_, spectrum.images)
        self.components_ = spectrum.eigenfaces(slice(k))
        self.eigenvalues_ = spectrum.eigenvalues[:k]

    def transform(self, X: ArrayLike) -> Floats:
        """The coefficients Ω = Uᵀ(Γ − Ψ).

        Parameters
        ----------
        X : FaceSet, or array of shape (n, height, width) or (n, D)

        Returns
        -------
        ndarray of shape (n, K)

        Examples
        --------
        >>> faces = facepca.load_faces()
        >>> model = facepca.Eigenfaces(20).fit(faces[:100])
        >>> model.transform(faces[100:103]).shape
        (3, 20)
        """
        return self.deviations(X).project(self.components_)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The faces Ψ + UΩ.

        With `standardize="image"` they are standardised faces; `reconstruct` gives grey levels.

        Parameters
        ----------
        X : array of shape (n, K)

        Returns
        -------
        ndarray of shape (n, height, width), or (n, D) if it was fitted on rows

        Examples
        --------
        >>> faces = facepca.load_faces()
        >>> model = facepca.Eigenfaces(20).fit(faces[:100])
        >>> np.allclose(model.inverse_transform(np.zeros((1, 20))), faces[:100].images.mean(0))
        True
        """
        check_is_fitted(self)
        coefficients = np.asarray(X, dtype=np.float64)
        if coefficients.ndim != 2 or coefficients.shape[1] != self.n_components_:
            raise InputError(
                f"Coefficients must have shape (n, {self.n_components_}), not {coefficients.shape}."
            )
        faces = coefficients @ self.components_
        if self.scale_ is not None:
            faces *= self.scale_
        faces += self.mean_
        return faces.reshape(len(faces), *(self.image_shape_ or self.mean_.shape))

    def reconstruct(self, X: ArrayLike) -> Floats:
        """Each image as K eigenfaces rebuild it, in the image's own grey levels.

        Parameters
        ----------
        X : FaceSet, or array of shape (n, height, width) or (n, D)

        Returns
        -------
        ndarray shaped like X

        Examples
        --------
        >>> faces = facepca.load_faces()
        >>> model = facepca.Eigenfaces(20).fit(faces[:100])
        >>> model.reconstruct(faces[100:103]).shape
        (3, 112, 92)
        """
        images = np.asarray(X)
        rebuilt = self.inverse_transform(self.transform(images))
        rebuilt = rebuilt.reshape(len(images), -1)
        if self.standardize == "image":
            rows = images.reshape(rebuilt.shape)
            rebuilt = rebuilt * rows.std(axis=1, keepdims=True) + rows.mean(axis=1, keepdims=True)
        return rebuilt.reshape(images.shape)

    def distance_from_face_space(self, X: ArrayLike) -> Floats:
        """δ = ‖(I − UUᵀ)(Γ − Ψ)‖, the distance from each image to its reconstruction.

        Parameters
        ----------
        X : FaceSet, or array of shape (n, height, width) or (n, D)

        Returns
        -------
        ndarray of shape (n,)

        Examples
        --------
        >>> faces = facepca.load_faces()
        >>> model = facepca.Eigenfaces(20).fit(faces[:100])
        >>> seen, unseen = model.distance_from_face_space(faces[[0, 399]])
        >>> bool(seen < unseen)
        True
        """
        deviations = self.deviations(X)
        inside = np.square(deviations.project(self.components_)).sum(axis=1)
        return np.sqrt(np.maximum(deviations.squared_lengths() - inside, 0))

    def truncated(self, n_components: float | None) -> Self:
        """The model that a fit with a smaller K would give, without fitting again.

        Parameters
        ----------
        n_components : int or float
            K, or a fraction of the variance.

        Returns
        -------
        Eigenfaces

        Examples
        --------
        >>> faces = facepca.load_faces()
        >>> model = facepca.Eigenfaces(20).fit(faces[:100])
        >>> model.truncated(5).components_.shape
        (5, 10304)
        """
        check_is_fitted(self)
        count_asked_for(n_components)
        model = copy.copy(self)
        model.n_components = n_components
        # What this model dropped is no part of the rank, so a request for it cannot be clipped.
        complete = self.variance_kept_ > 1 - 1e-9
        rule = model if complete else Eigenfaces(n_components or 0.999999)
        k = rule.number_to_keep(self.eigenvalues_, self.total_variance_)
        model.components_, model.eigenvalues_ = self.components_[:k], self.eigenvalues_[:k]
        return model

    @property
    def n_components_(self) -> int:
        """K, the number of eigenfaces kept."""
        return len(self.eigenvalues_)

    @property
    def variance_kept_(self) -> float:
        """The fraction of the training set's variance that lies along the K eigenfaces."""
        return min(1.0, float(self.eigenvalues_.sum()) / self.total_variance_)

    @property
    def error_(self) -> float:
        """½ Σ λ over the dropped eigenfaces: half the mean squared error on the training set."""
        return self.total_variance_ * (1 - self.variance_kept_) / 2

    @property
    def _n_features_out(self) -> int:
        return self.n_components_  # for `get_feature_names_out`

    def number_to_keep(self, eigenvalues: Floats, total: float, images: int | None = None) -> int:
        """K, from `n_components` and the non-zero eigenvalues, of which `total` is the sum."""
        rank, asked = len(eigenvalues), self.n_components
        if rank == 0:
            raise InputError("The training images are all identical, so they have no eigenfaces.")
        if asked is None:
            return rank
        if isinstance(asked, Integral):
            k = int(asked)
        else:
            kept = np.cumsum(eigenvalues) / total
            k = int(np.searchsorted(kept, min(asked, 1 - 1e-12), side="right")) + 1
        if k <= rank or self.clip_to_rank:
            return min(k, rank)
        if images:
            raise InputError(
                f"n_components={asked} is above the rank: {images} training images give {rank} "
                f"eigenfaces. Choose 1 to {rank}, or a fraction of the variance such as 0.9."
            )
        raise InputError(
            f"n_components={asked} asks for more than this model holds: {rank} eigenfaces "
            f"with {eigenvalues.sum() / total:.1%} of the variance. Fit it again."
        )

    def deviations(self, X: ArrayLike) -> Deviations:
        """Φ = Γ − Ψ for these images, to project on any directions."""
        check_is_fitted(self, "components_")
        return Deviations(self._rows(X, fitting=False), self.mean_, self.scale_)

    def _rows(self, X: Any, fitting: bool) -> NDArray[Any]:
        """Images as checked rows Γ, standardised per image if that was asked for."""
        X = X if hasattr(X, "ndim") else stacked(X)
        fitted = None if fitting else self.image_shape_
        shape = X.shape[1:] if len(X.shape) == 3 else None
        if shape or X.shape == fitted:
            X = checked_images(X, fitted).reshape(len(X), -1)
        if fitting:
            self.image_shape_: tuple[int, ...] | None = shape
            if shape and len(X) < 2:
                raise InputError("Eigenfaces need at least two training images.")
        try:
            rows = validate_data(self, X, reset=fitting, ensure_min_samples=2 if fitting else 1)
        except ValueError as error:
            raise InputError(str(error)) from error
        return standardize_images(rows) if self.standardize == "image" else rows


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The non-zero eigenvalues λ of a training set, largest first."""

    eigenvalues: Floats
    total_variance: float
    images: int  # M
    _deviations: Deviations = field(repr=False)
    _vectors: Any = field(repr=False)

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    def eigenfaces(self, places: Any) -> Floats:
        """The eigenfaces at these places, as rows of length 1."""
        vectors = np.ascontiguousarray(self._vectors[np.arange(self.rank)[places]])
        small = self.images < len(self._deviations.mean)
        eigenfaces = self._deviations.combine(vectors) if small else vectors.copy()  # u = A v
        for eigenface in eigenfaces:
            eigenface *= _sign(eigenface) / np.sqrt(eigenface @ eigenface)
        return eigenfaces


def standardize_images(rows: NDArray[Any]) -> Floats:
    """Give each row mean 0 and deviation 1. A flat image becomes all zeros."""
    centred = rows.astype(np.float64)
    centred -= centred.mean(axis=1, keepdims=True)
    deviation = np.sqrt(np.vecdot(centred, centred) / rows.shape[1])
    centred /= np.where(rows.min(axis=1) < rows.max(axis=1), deviation, np.inf)[:, None]
    return centred


def pixel_deviations(faces: NDArray[Any], mean: Floats) -> Floats:
    """Each pixel's standard deviation; 1 for a pixel that never changes."""
    squares = sum(np.square(faces[run] - mean).sum(axis=0) for run in chunks(len(faces)))
    return np.where(faces.min(axis=0) < faces.max(axis=0), np.sqrt(squares / len(faces)), 1.0)


def _sign(eigenface: Floats) -> float:
    """The sign of the largest entry; of the first, where symmetry makes two as large."""
    sizes = np.abs(eigenface)
    return float(np.sign(eigenface[np.argmax(sizes >= sizes.max() * (1 - 1e-9))]))


def check_standardize(how: str | None) -> str | None:
    if how not in STANDARDIZATIONS:
        raise unknown("standardize", how, STANDARDIZATIONS)
    return how


def count_asked_for(n_components: Any) -> int | None:
    """K if it is given as a count; None if the whole spectrum is needed."""
    if isinstance(n_components, Integral):
        if int(n_components) >= 1 and not isinstance(n_components, bool):
            return int(n_components)
    elif n_components is None or (isinstance(n_components, Real) and 0 < float(n_components) < 1):
        return None
    raise InputError(
        f"n_components={n_components!r} is not valid. Give a whole number from 1 up to the rank "
        "(at most one less than the number of training images), or a fraction such as 0.9."
    )
