"""Bringing images to one frame: resampling without distortion, and alignment by landmarks."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from facepca._types import Size as Size
from facepca.base import InputError
from facepca.sources import limits

DEFAULT_FRAME: Size = (92, 112)
# Where the eyes and the mouth belong, from the centre of the default frame. As in ORL.
_ANCHORS = np.array([[-17.0, -5.0], [17.0, -5.0], [0.0, 32.0]])


def parse_size(size: str | Sequence[int], name: str = "size") -> Size:
    """'92x112' or (92, 112), as width and height."""
    found = re.fullmatch(r"[\s(\[]*(\d{1,9})\s*[xX×*,]\s*(\d{1,9})[\s)\]]*", str(size))
    if not found or 0 in (width := int(found[1]), height := int(found[2])):
        raise InputError(f"{name}={size!r} is not valid. Give width and height, as in 92x112.")
    limits.check_face_size(width, height, f"The {name} asked for")
    return width, height


def parse_box(crop: Any) -> tuple[int, ...] | None:
    """'78,70,94,125' as left, top, width and height; None for True, False and "auto"."""
    if isinstance(crop, bool | np.bool_) or str(crop) == "auto":
        return None
    found = re.fullmatch(r"[\s(\[]*" + r"[\s,;]+".join([r"(\d{1,9})"] * 4) + r"[\s)\]]*", str(crop))
    if not found or 0 in (box := tuple(map(int, found.groups())))[2:]:
        raise InputError(
            "crop must be True, False, or a box as left, top, width and height, such as "
            f"78,70,94,125; not {crop!r}."
        )
    return box


def boxed(image: NDArray[Any], box: Sequence[int]) -> NDArray[Any]:
    left, top, width, height = box
    if left + width > image.shape[1] or top + height > len(image):
        raise InputError(f"the crop box reaches outside its {image.shape[1]}x{len(image)} pixels")
    return image[top : top + height, left : left + width]


def resample(image: NDArray[Any], size: Size) -> NDArray[Any]:
    """Scale the image to cover the frame, and trim what sticks out equally from both sides."""
    if image.shape[::-1] == size:
        return image
    fitted = ImageOps.fit(Image.fromarray(image), size, Image.Resampling.LANCZOS)
    return np.asarray(fitted).clip(0, 255)


def anchors(size: Size) -> NDArray[np.float64]:
    """The (x, y) of both eyes and the mouth in an aligned face of this size."""
    scale = min(size[0] / DEFAULT_FRAME[0], size[1] / DEFAULT_FRAME[1])
    return (np.array(size) - 1) / 2 + scale * _ANCHORS


def align(image: NDArray[Any], landmarks: Sequence[Sequence[float]], size: Size) -> NDArray[Any]:
    """Rotate, scale and shift the eyes (and mouth) to their anchors; black out the background."""
    from skimage.transform import SimilarityTransform, warp  # slow to import

    points = _in_anchor_order(np.array(landmarks, dtype=np.float64), image.shape)
    # As complex numbers, a similarity is z → a z + b, and least squares gives a and b.
    ours, theirs = (marks @ [1, 1j] for marks in (anchors(size)[: len(points)], points))
    (a, b), *_ = np.linalg.lstsq(np.column_stack([ours, np.ones(len(ours))]), theirs)
    pose = SimilarityTransform(scale=abs(a), rotation=np.angle(a), translation=(b.real, b.imag))
    # Average blocks first where the face shrinks much, or sampling would alias.
    factor = max(1, round(pose.scale))
    reduced = np.asarray(Image.fromarray(image).reduce(factor))
    pose += SimilarityTransform(scale=1 / factor, translation=[(1 / factor - 1) / 2] * 2)
    face = warp(reduced, pose, output_shape=size[::-1], order=3, mode="edge", preserve_range=True)
    return mask((np.rint(face) if image.dtype == np.uint8 else face).astype(image.dtype))


def mask(face: NDArray[Any]) -> NDArray[Any]:
    """Black out what lies outside the ellipse that fills the frame."""
    y, x = (np.linspace(-1, 1, side) for side in face.shape)
    return face * (x**2 + y[:, None] ** 2 <= 1)


def _in_anchor_order(points: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Data sets disagree on whose left the left eye is, so the geometry decides."""
    height, width = shape
    if ((points < -0.5) | (points > (width, height))).any():
        raise InputError(f"a landmark lies outside the {width}x{height} image")
    across = points[1] - points[0]
    if np.hypot(*across) < 2:
        raise InputError("the eyes are under 2 pixels apart; give coordinates in pixels")
    down = points[2] - points[0] if len(points) == 3 else (0, 1)
    if across[0] * down[1] - across[1] * down[0] < 0:
        points[[0, 1]] = points[[1, 0]]
    return points
