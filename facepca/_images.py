"""Stacks of images as arrays: checking them, scaling them, and sharing them between sets."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepca._types import Pixels, Positions
from facepca.base import InputError
from facepca.pgm import to_grey_levels

_KEPT_BYTES = 2**27


class _Part(NamedTuple):
    whole: Pixels
    positions: Positions


class Stack:
    """A set's `images`. Those of a subset are copied out of the whole when first read.

    Above 128 MiB the copy is read-only and is not kept, or a few splits would fill the memory.
    """

    def __set__(self, faces: Any, images: Pixels | _Part) -> None:
        vars(faces)["images"] = images

    def __get__(self, faces: Any, _: type | None = None) -> Pixels:
        if faces is None:
            raise AttributeError  # tells dataclasses that there is no default
        held = vars(faces)["images"]
        if not isinstance(held, _Part):
            return held
        images = held.whole[held.positions]
        if images.nbytes > _KEPT_BYTES:
            images.flags.writeable = False
        else:
            vars(faces)["images"] = images
        return images

    @staticmethod
    def part(faces: Any, which: Positions) -> Any:
        held = vars(faces)["images"]
        whole, positions = held if isinstance(held, _Part) else (held, np.arange(len(held)))
        return _Part(whole, positions[which])

    @staticmethod
    def shape(faces: Any) -> tuple[int, ...]:
        held = vars(faces)["images"]
        return (held.whole if isinstance(held, _Part) else held).shape[1:]


def checked_images(
    images: ArrayLike, fitted: tuple[int, ...] | None = None, rows: bool = False
) -> NDArray[Any]:
    """Finite numbers of shape (n, height, width), or (n, D) with `rows`; shaped as `fitted`."""
    pixels = stacked(images)
    if fitted and len(fitted) == 2 and pixels.shape == fitted:
        raise InputError("This is one image, where a stack is needed: give [image].")
    if (
        pixels.ndim not in (3, 2 if rows else 3)
        or not pixels.size
        or pixels.dtype.kind not in "uif"
    ):
        raise InputError(
            "Images must be numbers of shape (n, height, width); "
            f"found {pixels.dtype} of shape {pixels.shape}."
        )
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        raise InputError("The images hold NaN or infinity.")
    if fitted and pixels.shape[1:] != fitted:
        raise InputError(
            f"These images have shape {pixels.shape[1:]} (height, width), but the model was "
            f"fitted on {fitted}. Load both with the same `size`."
        )
    return pixels


def stacked(images: ArrayLike) -> NDArray[Any]:
    try:
        return np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in size; resample them to one size.") from error


def grey_images(images: ArrayLike) -> NDArray[Any]:
    """Check a stack of images and put it on 0-255: uint8 where that loses nothing."""
    pixels = stacked(images)
    coloured = pixels.ndim == 4 and pixels.shape[-1] in (1, 3)
    checked_images(pixels[..., 0] if coloured else pixels)
    low, high = pixels.min(), pixels.max()
    white = 255
    if pixels.dtype.kind == "f" and high < 2:
        white = 1  # so a little above 1 is refused below, not read as black
    elif pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2 and high > 255:
        white = 65535
    if not 0 <= low <= high <= white * (1 + 2e-7):  # NaN fails this too
        raise InputError(
            f"Pixel values run from {low:g} to {high:g}; they must lie in 0-255 or 0-1, or be "
            "16-bit unsigned integers. Scale or clip them."
        )
    pixels = to_grey_levels(pixels, white)
    if coloured and pixels.shape[-1] == 3:
        luma = pixels @ np.array([0.299, 0.587, 0.114], dtype=np.float32)
        return np.rint(luma).astype(np.uint8) if pixels.dtype == np.uint8 else luma
    return pixels.reshape(pixels.shape[:3])
