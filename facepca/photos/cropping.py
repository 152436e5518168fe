"""Finding the main face of a photograph with scikit-image's cascade, and cutting it out."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepca._types import Pixels, Size

_SEARCH_SIDE = 400  # photographs are searched at this size, for speed
_WINDOW = 24  # the cascade's own window, and so the smallest face
_AGREEING = 5  # windows; false boxes come alone or in twos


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
    return Framing(0.5, 0.5 + 7 * scale / height, 88 * scale / width)


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename  # slow to import
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())


def find_face(image: NDArray[Any]) -> Box | None:
    """The main face, or None. The cascade also returns doubles and small false boxes."""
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
        # Every window is kept: the cascade's own grouping splits one face into several sizes.
        min_neighbor_number=0,
        intersection_score_threshold=2,
    )
    windows = np.array([[w["c"], w["r"], w["width"]] for w in found], dtype=np.float64)
    if len(windows) < _AGREEING:
        return None
    windows[:, :2] += windows[:, 2:] / 2 - margin
    face = _main_face(windows)
    return None if face is None else Box(*(face / scale).tolist())


def _main_face(windows: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """From rows of (x, y, side): the mean of the group with the most area, if enough agree."""
    centres, sides = windows[:, :2], windows[:, 2]
    near = np.abs(centres[:, None] - centres).max(axis=2) < 0.2 * np.minimum.outer(sides, sides)
    alike = near & (np.abs(np.log(sides[:, None] / sides)) < np.log(1.5))
    support = alike.sum(axis=1)
    best = np.argmax(np.where(support >= _AGREEING, alike @ sides**2, 0))
    return windows[alike[best]].mean(axis=0) if support[best] >= _AGREEING else None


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


def cut_faces(images: Iterable[Pixels], subjects: Sequence[str], size: Size) -> list[Pixels | None]:
    """Each photograph's face in the standard frame, or None where it has none."""
    return [crop_face(image, size) for image, _ in zip(images, subjects, strict=True)]


def are_photographs(sample: Sequence[Pixels]) -> bool:
    """Whether the cascade sees faces that fill only a small part of sizeable pictures."""
    longest = max(sample[0].shape)
    if longest < 160:
        return False
    sides = [box.side for box in map(find_face, sample) if box]
    return len(sides) * 2 >= len(sample) and bool(np.median(sides) < 0.6 * longest)
