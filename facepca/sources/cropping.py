"""Finding the main face of a photograph with scikit-image's cascade, and cutting it out."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepca.sources.geometry import Size

_SEARCH_SIDE = 400  # photographs are searched at this size, for speed
_WINDOW = 24  # the cascade's own window, and so the smallest face


class Box(NamedTuple):
    """A square around a face, from the brows to the chin."""

    x: float  # of the centre
    y: float
    side: float


class Framing(NamedTuple):
    """Where the box lies in a cut face, in fractions of the face's width and height."""

    x: float
    y: float
    side: float  # of the width


def standard_framing(size: Size) -> Framing:
    """The whole head, as in ORL, within a frame of any shape."""
    width, height = size
    scale = min(width / 92, height / 112)
    return Framing(0.5, 0.5 + 6 * scale / height, 85 * scale / width)


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename  # slow to import
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())


def find_face(image: NDArray[Any]) -> Box | None:
    """The largest face, or None. The cascade also returns doubles and small false boxes."""
    scale = min(_SEARCH_SIDE / max(image.shape), max(1, 96 / min(image.shape)))
    height, width = (max(1, round(side * scale)) for side in image.shape)
    small = np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))
    # The margin lets it see a face that fills the picture.
    margin = min(width, height) // 6
    padded = np.pad(small.astype(np.float32), margin, mode="edge")
    smallest = max(_WINDOW, min(width, height) // 10)
    found = _cascade().detect_multi_scale(
        padded,
        scale_factor=1.1,
        step_ratio=1,
        min_size=(smallest, smallest),
        max_size=(min(padded.shape),) * 2,
        min_neighbor_number=5,
    )
    if not found:
        return None
    best = max(found, key=lambda box: box["width"])
    x, y = best["c"] + best["width"] / 2 - margin, best["r"] + best["height"] / 2 - margin
    return Box(x / scale, y / scale, best["width"] / scale)


def cut(image: NDArray[Any], box: Box, size: Size, framing: Framing | None = None) -> NDArray[Any]:
    """Cut the face to a common frame. Where that passes the picture's edge, the edge repeats."""
    framing = framing or standard_framing(size)
    width = box.side / framing.side
    height = width * size[1] / size[0]
    left, top = round(box.x - framing.x * width), round(box.y - framing.y * height)
    rows = np.arange(top, top + round(height)).clip(0, image.shape[0] - 1)
    columns = np.arange(left, left + round(width)).clip(0, image.shape[1] - 1)
    face = Image.fromarray(image[np.ix_(rows, columns)]).resize(size, Image.Resampling.LANCZOS)
    return np.asarray(face).clip(0, 255)


def crop_face(image: NDArray[Any], size: Size) -> NDArray[Any] | None:
    """The main face in the standard frame, or None if the cascade finds none."""
    box = find_face(image)
    return None if box is None else cut(image, box, size)
