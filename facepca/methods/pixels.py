"""Spaces that learn nothing from the faces: the pixels themselves, and a random projection."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.random_projection import GaussianRandomProjection
from sklearn.utils.validation import check_is_fitted

from facepca.base import InputError, whole
from facepca.products import Floats


class Space(TransformerMixin, BaseEstimator):
    """A map from images to vectors, which refuses images of another shape than it has seen."""

    def _images(self, X: ArrayLike, fitting: bool = False, rows: bool = False) -> NDArray[Any]:
        """The checked images. With `rows`, they may come flattened."""
        try:
            images = np.asarray(X)
        except ValueError as error:
            raise InputError("The images differ in size; resample them to one size.") from error
        if (
            images.ndim not in (3, 2 if rows else 3)
            or images.size == 0
            or images.dtype.kind not in "uif"
        ):
            raise InputError(
                f"Images must be numbers of shape (n, height, width), not {images.shape}."
            )
        if images.dtype.kind == "f" and not np.isfinite(images).all():
            raise InputError("The images hold NaN or infinity.")
        if fitting:
            self.shape_ = images.shape[1:]
        check_is_fitted(self, "shape_")
        if images.shape[1:] != self.shape_:
            raise InputError(
                f"These images have shape {images.shape[1:]}, but the model was fitted on "
                f"{self.shape_}. Load both with the same `size`."
            )
        return images

    def _rows(self, X: ArrayLike, fitting: bool = False) -> Floats:
        images = self._images(X, fitting, rows=True)
        return images.reshape(len(images), -1).astype(np.float64)


class Pixels(Space):
    """Each image as one long vector."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._images(X, fitting=True, rows=True)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return self._rows(X)


class RandomProjection(Space):
    """Gaussian random directions, which keep distances roughly as they are."""

    def __init__(self, n_components: int = 100, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        one = self._images(X, fitting=True, rows=True)[0].reshape(1, -1)
        dimensions = min(whole("n_components", self.n_components), one.size)
        projection = GaussianRandomProjection(dimensions, random_state=self.random_state)
        self.components_ = projection.fit(one.astype(np.float64)).components_
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return self._rows(X) @ self.components_.T
