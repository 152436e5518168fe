"""Two descriptions of a face's fine texture, which changes little with the light."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from facepca._types import Floats, Pixels, Singles
from facepca.methods.described import DescribedSpace, with_area

WORKING_AREA = 84 * 96  # pixels; the lengths below are pixels of an image of this area
_BLURS = (0.7, 1.4)
_LIMIT = 10  # Tan and Triggs's τ
_PATTERNS = 59  # the 58 rings of 8 bits that change at most twice, and one for all others
_GRID = 8
BINS = _GRID**2 * _PATTERNS
_RING = np.round(2 * np.exp(-2j * np.pi * np.arange(8) / 8), 5)  # x + iy of the 8 points
_RUNS = [(2**ones - 1) * 257 >> turn & 255 for ones in range(1, 8) for turn in range(8)]
_NUMBERS = np.full(256, _PATTERNS - 1, np.uint8)
_NUMBERS[[0, *_RUNS, 255]] = range(_PATTERNS - 1)


class TanTriggs(DescribedSpace):
    """The pixels after Tan and Triggs's (2010) normalisation of the light."""

    def _describe(self, images: Pixels) -> Singles:
        return normalize_light(with_area(images, WORKING_AREA))


def normalize_light(images: Singles) -> Singles:
    """Brighten the shadows, keep a band of fine detail, and even out its contrast."""
    bright = np.maximum(images, 0) ** 0.2
    bright -= bright.max(axis=(1, 2), keepdims=True)  # leaves a flat image no rounding to filter
    sharp, blurred = (gaussian_filter(bright, blur, axes=(1, 2)) for blur in _BLURS)
    detail = sharp - blurred
    for limit in (np.inf, _LIMIT):
        size = (np.minimum(np.abs(detail), limit) ** 0.1).mean(axis=(1, 2), keepdims=True) ** 10
        detail /= np.maximum(size, 1e-6)
    return _LIMIT * np.tanh(detail / _LIMIT)


class LocalBinaryPatterns(DescribedSpace):
    """Histograms of local binary patterns in an 8 × 8 grid (Ahonen, Hadid and Pietikäinen 2006).

    A pixel's pattern says which of 8 points, 2 pixels away, are at least as bright as it is. The
    vector holds the square roots of the shares, so its Euclidean distance is Hellinger's. That is
    within a factor of √2 of the root of the usual χ² distance.
    """

    def _describe(self, images: Pixels) -> Singles:
        return histograms(np.rint(with_area(images, WORKING_AREA)))


def histograms(faces: Pixels) -> Singles:
    """For each face of whole grey levels, the roots of the shares of its patterns in each cell."""
    rows, columns = (np.arange(side) * _GRID // side for side in faces.shape[1:])
    cells = rows[:, None] * _GRID + columns
    counts = np.empty((len(faces), _GRID**2, _PATTERNS), dtype=np.float32)
    for face, own in zip(faces, counts, strict=True):
        bins = cells * _PATTERNS + uniform_patterns(face.astype(np.float64))
        own.flat[:] = np.bincount(bins.ravel(), minlength=own.size)
    return np.sqrt(counts / counts.sum(axis=2, keepdims=True))


def uniform_patterns(face: Floats) -> NDArray[np.uint8]:
    """skimage.feature.local_binary_pattern(face, 8, 2, "nri_uniform"), several times as fast."""
    padded, rings = np.zeros(np.add(face.shape, 4)), np.zeros(face.shape, np.uint8)
    padded[2:-2, 2:-2] = face
    for bit, point in enumerate(_RING):
        rings += (_moved(_moved(padded.T, point.real).T, point.imag) >= face) * np.uint8(1 << bit)
    return _NUMBERS.take(rings)


def _moved(padded: Floats, offset: float) -> Floats:
    """The rows that lie `offset` further on, interpolated."""
    rows, start = len(padded) - 4, 2 + int(offset // 1)
    if offset % 1 == 0:
        return padded[start : start + rows]
    part = (np.arange(rows)[:, None] + offset) % 1
    return (1 - part) * padded[start : start + rows] + part * padded[start + 1 : start + 1 + rows]
