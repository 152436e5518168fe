"""What the spaces of all methods share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from facepca._images import checked_images
from facepca._types import Floats


class Space(TransformerMixin, BaseEstimator):
    """A map from images to vectors, which refuses images of another shape than it has seen."""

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
