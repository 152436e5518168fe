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

    def describe(self, images: ArrayLike, training: bool = True) -> NDArray[Any]:
        """One entry per image, which depends on no other image and on nothing fitted.

        Without `training` it may leave out what only `fit_described` reads.
        """
        faces, describe = checked_images(images), self._describe if training else self._describe_new
        like = describe(faces[:1])
        described = np.empty((len(faces), *like.shape[1:]), like.dtype)
        for run in chunks(len(faces), _IMAGES_AT_ONCE):
            described[run] = describe(faces[run])
        return described

    def fit_described(self, described: NDArray[Any], subjects: ArrayLike) -> Self:
        return self

    def transform_described(self, described: NDArray[Any]) -> Floats:
        return described.reshape(len(described), -1)  # float32 stays so: matching takes either

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from images of shape (n, height, width) on 0-255, and the subject of each."""
        return self.fit_described(self.describe(self._images(X, fitting=True)), y)

    def transform(self, X: ArrayLike) -> Floats:
        described = self.describe(self._images(X), training=False)
        return np.asarray(self.transform_described(described), np.float64)

    def fit_transform(self, X: ArrayLike, y: Any = None, described: Any = None) -> Floats:
        """`described` saves describing these images again."""
        images = self._images(X, fitting=True)
        described = self.describe(images) if described is None else described
        return np.asarray(self.fit_described(described, y).transform_described(described), float)

    def _describe_new(self, images: Pixels) -> NDArray[Any]:
        return self._describe(images)

    def _describe(self, images: Pixels) -> NDArray[Any]:
        raise NotImplementedError


def with_area(images: Pixels, area: int) -> Singles:
    """The images resampled to about `area` pixels, in their own proportions."""
    height, width = images.shape[1:]
    zoom = (area / (height * width)) ** 0.5
    return resized(images, (max(8, round(width * zoom)), max(8, round(height * zoom))))
