"""Spaces that first describe each image alone, so that many splits can share that work."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepca._images import checked_images, resized
from facepca._products import chunks
from facepca._types import Floats, Pixels, Singles
from facepca.methods.space import Space

_IMAGES_AT_ONCE = 32  # so that their filtered copies stay in the cache


class DescribedSpace(Space):
    """A fixed description of each image, and then whatever is learnt from the descriptions.

    A subclass gives `_describe`. As it stands, nothing is learnt.
    """

    def describe(self, images: ArrayLike) -> NDArray[Any]:
        """One entry per image, which depends on no other image and on nothing fitted."""
        faces = checked_images(images)
        runs = chunks(len(faces), _IMAGES_AT_ONCE)
        return np.concatenate([self._describe(faces[run]) for run in runs])

    def fit_described(self, described: NDArray[Any], subjects: ArrayLike) -> Self:
        return self

    def transform_described(self, described: NDArray[Any]) -> Floats:
        return described.reshape(len(described), -1).astype(np.float64)

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from images of shape (n, height, width) on 0-255, and the subject of each."""
        return self.fit_described(self.describe(self._images(X, fitting=True)), y)

    def transform(self, X: ArrayLike) -> Floats:
        return self.transform_described(self.describe(self._images(X)))

    def fit_transform(self, X: ArrayLike, y: Any = None) -> Floats:
        described = self.describe(self._images(X, fitting=True))
        return self.fit_described(described, y).transform_described(described)

    def _describe(self, images: Pixels) -> NDArray[Any]:
        raise NotImplementedError


def with_area(images: Pixels, area: int) -> Singles:
    """The images resampled to about `area` pixels, in their own proportions."""
    height, width = images.shape[1:]
    zoom = (area / (height * width)) ** 0.5
    return resized(images, (max(8, round(width * zoom)), max(8, round(height * zoom))))
