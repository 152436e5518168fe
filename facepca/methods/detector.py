"""Finding faces with a subspace: score a small patch, and slide it over a photograph."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from facepca.base import InputError
from facepca.eigenfaces import Eigenfaces, standardize_images
from facepca.products import Floats

SIDE = 25
WORST = 4.0  # two standardised patches cannot be further apart, per pixel

_INNER = (0.5, 0.58, 0.68)  # centre x and y of the inner face, and its side in the unit below
_STRIDE = 2
_STEP = 1.15  # from one window size to the next
_FLAT = 1.0  # grey levels: a patch with less contrast holds nothing to compare

_rows, _columns = np.mgrid[:SIDE, :SIDE].reshape(2, -1)
_PLANES = np.linalg.qr(np.column_stack([np.ones(SIDE**2), _rows, _columns]))[0]


class Detection(NamedTuple):
    left: float
    top: float
    side: float
    misfit: float


class Scan(NamedTuple):
    detections: list[Detection]  # best first, without overlaps
    misfits: Floats  # a map: the least misfit of any window centred near each place


def inner_faces(images: ArrayLike, zoom: float = 1.0) -> NDArray[np.float32]:
    """From brows to chin of each head, as SIDE × SIDE patches. Heads are taken to lie as in ORL."""
    heads = np.asarray(images, dtype=np.float32)
    _, height, width = heads.shape
    x, y = _INNER[0] * width, _INNER[1] * height
    half = min(zoom * _INNER[2] * min(width * 100 / 92, height * 100 / 112) / 2, x, height - y)
    box = (x - half, y - half, x + half, y + half)
    return np.array([_resized(head, (SIDE, SIDE), box) for head in heads])


class FaceDetector(BaseEstimator):
    """Scores patches by δ² + ½‖Ω‖² per pixel, once their shading and contrast are taken out.

    δ alone rewards whatever is smooth. The second term asks the patch to be near the average
    face as well, with more tolerance along the eigenfaces than across them.
    """

    def __init__(self, n_components: int = 10) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from whole heads, at three sizes and mirrored. No non-faces are needed."""
        patches = np.concatenate([inner_faces(X, zoom) for zoom in (0.92, 1, 1.08)])
        rows, _ = _normalised(np.concatenate([patches, patches[:, :, ::-1]]))
        model = Eigenfaces(self.n_components, clip_to_rank=True)
        self.eigenfaces_ = model.fit(rows.reshape(-1, SIDE, SIDE))
        return self

    def misfit(self, patches: ArrayLike) -> Floats:
        """For (n, SIDE, SIDE) patches on 0-255: small for a face, and at most WORST."""
        check_is_fitted(self)
        rows, contrast = _normalised(np.asarray(patches))
        rows -= self.eigenfaces_.mean_
        inside = np.square(rows @ self.eigenfaces_.components_.T).sum(axis=1)
        return np.where(contrast < _FLAT, WORST, (np.vecdot(rows, rows) - inside / 2) / SIDE**2)

    def scan(self, photograph: ArrayLike, most: int = 3) -> Scan:
        """Try windows from a tenth of the photograph's shorter side up to all of it."""
        image = np.asarray(photograph, dtype=np.float32)
        if image.ndim != 2 or min(image.shape) < SIDE:
            raise InputError(f"A photograph must be grey and at least {SIDE}x{SIDE} pixels.")
        windows = np.vstack(list(self._windows(image)))
        return Scan(_without_overlaps(windows, most), _misfit_map(windows, image.shape))

    def _windows(self, image: NDArray[np.float32]) -> Iterator[Floats]:
        """Rows of (left, top, side, misfit)."""
        height, width = image.shape
        side = max(SIDE, min(height, width) / 10)
        while side <= min(height, width):
            zoom = side / SIDE
            size = (int(width / zoom), int(height / zoom))
            box = (0, 0, min(width, size[0] * zoom), min(height, size[1] * zoom))
            views = sliding_window_view(_resized(image, size, box), (SIDE, SIDE))
            for top in range(0, len(views), _STRIDE):
                lefts = np.arange(0, views.shape[1], _STRIDE)
                found = (lefts * zoom, top * zoom, side, self.misfit(views[top, lefts]))
                yield np.column_stack(np.broadcast_arrays(*found))
            side *= _STEP


def _normalised(patches: NDArray[Any]) -> tuple[Floats, Floats]:
    """Rows without their best-fitting plane and with deviation 1; and the deviation they had."""
    if patches.shape[1:] != (SIDE, SIDE):
        raise InputError(f"Patches must have shape (n, {SIDE}, {SIDE}), not {patches.shape}.")
    rows = patches.reshape(len(patches), -1).astype(np.float64)
    rows -= rows @ _PLANES @ _PLANES.T
    return standardize_images(rows), rows.std(axis=1)


def _resized(image: NDArray[np.float32], size: tuple[int, int], box: Any) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR, box))


def _without_overlaps(windows: Floats, most: int) -> list[Detection]:
    found: list[Detection] = []
    while len(windows) and len(found) < most:
        best = windows[np.argmin(windows[:, 3])]
        found.append(Detection(*best.tolist()))
        starts, ends = windows[:, :2], windows[:, :2] + windows[:, 2:3]
        shared = np.minimum(ends, best[:2] + best[2]) - np.maximum(starts, best[:2])
        windows = windows[
            shared.clip(0).prod(axis=1) < 0.2 * np.minimum(windows[:, 2], best[2]) ** 2
        ]
    return found


def _misfit_map(windows: Floats, shape: tuple[int, ...]) -> Floats:
    cell = max(_STRIDE, min(shape) / 80)
    misfits = np.full([int(side / cell) + 1 for side in shape], WORST)
    columns, rows = ((windows[:, :2] + windows[:, 2:3] / 2) / cell).astype(int).T
    np.minimum.at(misfits, (rows, columns), windows[:, 3])
    return misfits
