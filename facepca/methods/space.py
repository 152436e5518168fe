"""What the spaces of all methods share."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from facepca._images import checked_images
from facepca._products import Deviations
from facepca._types import Floats
from facepca.base import AllOrNothing
from facepca.eigenfaces import Eigenfaces


class Space(AllOrNothing, TransformerMixin, BaseEstimator):
    """A map from images to vectors, which refuses images of another shape than it has seen.

    Two promises let a study of many splits share its work, with the same results:

    learns : False if the map depends on the shape of the training images alone.
    isotropic : True if only lengths and angles among the images matter, and no single pixel.
        Where such a space does need the pixels, it refuses flat rows with an `InputError`.
    """

    learns = True
    isotropic = False

    def for_rotated(self, pixels: int) -> Self:
        """The space to fit on short coordinates that keep the lengths and angles of the images."""
        return self

    def _images(self, X: ArrayLike, fitting: bool = False, rows: bool = False) -> NDArray[Any]:
        """The checked images. With `rows`, they may come flattened."""
        if not fitting:
            check_is_fitted(self, "shape_")
        images = checked_images(X, None if fitting else self.shape_, rows)
        if fitting:
            self.shape_: tuple[int, ...] = images.shape[1:]
        return images

    def _rows(self, X: ArrayLike, fitting: bool = False) -> Floats:
        images = self._images(X, fitting, rows=True)
        return images.reshape(len(images), -1).astype(np.float64)

    def _deviations(self, X: ArrayLike, mean: Floats) -> Deviations:
        """The checked images less `mean`. As floats, a large set is made a block at a time."""
        images = self._images(X, rows=True)
        return Deviations(images.reshape(len(images), -1), mean)


class LinearSpace(Space):
    """Eigenface coefficients, then one matrix: `fit` sets `eigenfaces_` and `weights_` (d, K)."""

    eigenfaces_: Eigenfaces
    weights_: Floats

    def transform(self, X: ArrayLike) -> Floats:
        deviations = self.eigenfaces_.deviations(X)
        d, k = self.weights_.shape
        # Joining the two matrices costs d·K products a pixel, and saves K − d for each image.
        if len(deviations.rows) * (k - d) > d * k:
            return deviations.project(self.components_)
        return deviations.project(self.eigenfaces_.components_) @ self.weights_.T

    @property
    def n_components_(self) -> int:
        return len(self.weights_)

    @property
    def components_(self) -> Floats:
        """(d, D) The pictures that a face's deviation from the average is multiplied by."""
        return self.weights_ @ self.eigenfaces_.components_
