"""A labelled set of equal-sized grey faces, and its split into training, gallery and test."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepca._selectors import Selector, select
from facepca.base import Displayable, InputError, count, some
from facepca.pgm import to_grey_levels


@dataclass(frozen=True)
class Origin:
    """What the loader understood of a source, and what it left out."""

    name: str = "arrays"
    scheme: str = "the labels stored with the images"
    numbering: str = "the position within the subject"
    credit: str | None = None
    preparation: str | None = None
    skipped: tuple[tuple[str, str], ...] = ()  # (name, reason)


@dataclass(frozen=True, eq=False, repr=False)
class FaceSet(Displayable):
    """Faces of shape (n, height, width) on 0-255, and one label of each kind per face.

    Index it with a mask, a slice or positions to get a smaller set.
    """

    images: NDArray[Any]
    subjects: NDArray[np.str_]
    numbers: NDArray[np.int64]
    names: NDArray[np.str_]
    views: NDArray[np.object_]  # str, or None where the data labels no view
    conditions: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    origin: Origin = Origin()

    @classmethod
    def from_arrays(
        cls, images: ArrayLike, subjects: ArrayLike, views: Sequence[str | None] | None = None
    ) -> "FaceSet":
        """Make a set from (n, height, width) grey or (n, height, width, 3) colour images.

        Floats in 0-1 and 16-bit integers are scaled to 0-255. Images are sorted by subject and
        numbered from 1 in the order given.
        """
        pixels, labels = grey_images(images), _labels(subjects)
        given = np.array([None] * len(labels) if views is None else list(views), dtype=object)
        for kind, values in (("subject", labels), ("view", given)):
            if len(values) != len(pixels):
                raise InputError(
                    f"There are {count(len(pixels), 'image')} but {count(len(values), kind)}; "
                    "give one per image."
                )
        order = sorted(range(len(labels)), key=lambda index: natural_key(labels[index]))
        labels = [labels[index] for index in order]
        numbers = positions(labels)
        names = [f"{subject}/{number}" for subject, number in zip(labels, numbers, strict=True)]
        return cls(
            pixels[order], np.array(labels), np.array(numbers), np.array(names), given[order]
        )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, which: Any) -> "FaceSet":
        which = [which] if isinstance(which, int | np.integer) else which
        return replace(
            self,
            images=self.images[which],
            subjects=self.subjects[which],
            numbers=self.numbers[which],
            names=self.names[which],
            views=self.views[which],
            conditions={kind: labels[which] for kind, labels in self.conditions.items()},
        )

    def __repr__(self) -> str:
        height, width = self.images.shape[1:]
        return (
            f"FaceSet({self.origin.name!r}: {count(len(self), 'image')} of "
            f"{count(len(self.people), 'subject')}, {width}x{height})"
        )

    @cached_property
    def people(self) -> list[str]:
        """The distinct subjects, in the order of the set."""
        return list(dict.fromkeys(self.subjects.tolist()))

    @cached_property
    def sha256(self) -> str:
        """The checksum of the pixels."""
        return hashlib.sha256(np.ascontiguousarray(self.images).data).hexdigest()

    @cached_property
    def fingerprints(self) -> list[bytes]:
        """A digest per image, equal exactly when two images are pixel-identical."""
        return [hashlib.sha256(image.tobytes()).digest() for image in self.images]

    def of(self, *subjects: str) -> "FaceSet":
        """The images of these subjects."""
        return self[np.isin(self.subjects, subjects)]

    def choose(self, selector: Selector, role: str = "the selector") -> NDArray[np.bool_]:
        """Which images a selector picks; picking none is an error."""
        chosen = select(selector, self.numbers, self.names)
        if not chosen.any():
            raise InputError(
                f"No image fits {role} {selector!r}. Image numbers in {self.origin.name} run from "
                f"{self.numbers.min()} to {self.numbers.max()}; names look like "
                f"{some(self.names, 2)}. Choose other values for train, gallery and test."
            )
        return chosen

    def split(self, train: Selector, gallery: Selector, test: Selector) -> "Split":
        """Training, gallery and test images. The first two may overlap; test images may not."""
        trained, enrolled = self.choose(train, "train"), self.choose(gallery, "gallery")
        tested = self.choose(test, "test")
        for role, chosen in (("the gallery", enrolled), ("training", trained)):
            if (both := chosen & tested).any():
                raise InputError(
                    f"Test images are also selected for {role}: {some(self.names[both], 3)}. "
                    "A test image must be new to the recognizer; change test, train or gallery."
                )
        split = Split(self[trained], self[enrolled], self[tested])
        if len(split.gallery.people) < 2:
            raise InputError(
                f"The gallery holds only one subject, {split.gallery.people[0]}; identification "
                f"needs at least two. {self.origin.name} has {some(self.people)}."
            )
        return split


class Split(NamedTuple):
    train: FaceSet
    gallery: FaceSet
    test: FaceSet


@lru_cache(maxsize=4096)
def natural_key(text: str) -> tuple[list[Any], str]:
    """Sorts s2 before s10; the text itself keeps 007 and 7 apart."""
    parts: list[Any] = re.split(r"(\d{1,50})", text.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts, text


def positions(subjects: Sequence[str]) -> list[int]:
    """Each image's place among its subject's, from 1."""
    seen: Counter[str] = Counter()
    places = []
    for subject in subjects:
        seen[subject] += 1
        places.append(seen[subject])
    return places


def checked_images(
    images: ArrayLike, fitted: tuple[int, ...] | None = None, rows: bool = False
) -> NDArray[Any]:
    """Finite numbers of shape (n, height, width), or (n, D) with `rows`; shaped as `fitted`."""
    pixels = _stacked(images)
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


def _stacked(images: ArrayLike) -> NDArray[Any]:
    try:
        return np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in size; resample them to one size.") from error


def grey_images(images: ArrayLike) -> NDArray[Any]:
    """Check a stack of images and put it on 0-255: uint8 where that loses nothing."""
    pixels = _stacked(images)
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


def _labels(subjects: ArrayLike) -> list[str]:
    labels: list[str] = []
    for subject in np.asarray(subjects, dtype=object).ravel():
        if subject is None or subject != subject or subject == "":
            raise InputError(f"Image {len(labels) + 1} has no subject; label every image.")
        if isinstance(subject, float | np.floating) and float(subject).is_integer():
            subject = int(subject)  # MATLAB stores labels as 1.0, 2.0
        labels.append(subject.decode() if isinstance(subject, bytes) else str(subject))
    return labels
