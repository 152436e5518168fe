"""Many images as one array: every size is checked from the headers, then the pixels are read."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError, count
from facepca.faces import Preparation as Prepared
from facepca.photos.cropping import crop_face
from facepca.sources import geometry, limits
from facepca.sources.geometry import DEFAULT_FRAME, Size
from facepca.sources.listing import File
from facepca.sources.manifest import Landmarks
from facepca.sources.pixels import Probe, probe, read_image

T = TypeVar("T")

ALIGNED, CROPPED = Prepared.ALIGNED, Prepared.CROPPED
PATIENCE = 1.0  # seconds
_KEPT_BYTES = 2**27  # small files read for their header are kept up to this, to be read once


@dataclass(frozen=True)
class Preparation:
    """What is done to each image so that all share a frame."""

    size: Size | None = None
    crop: bool = False
    landmarks: Mapping[str, Landmarks] = field(default_factory=dict)

    @property
    def frame(self) -> Size | None:
        return self.size or (DEFAULT_FRAME if self.crop or self.landmarks else None)

    def describe(self) -> str | None:
        if self.landmarks:
            return ALIGNED
        if self.crop:
            return CROPPED
        return Prepared.RESAMPLED if self.size else Prepared.NONE

    def apply(self, name: str, image: NDArray[Any]) -> NDArray[Any] | None:
        """The face, or None where cropping finds none."""
        if self.frame is None:
            return image
        if self.landmarks:
            try:
                return geometry.align(image, self.landmarks[name], self.frame)
            except InputError as error:
                raise InputError(f"{name}: {error}.") from error
        return crop_face(image, self.frame) if self.crop else geometry.resample(image, self.frame)


def progress(items: Sequence[T], doing: str) -> Iterator[T]:
    """A bar in the terminal or in Jupyter, shown only once the work has taken a while."""
    started = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - started > PATIENCE:
            from tqdm.auto import tqdm  # in Jupyter this imports ipywidgets

            yield from tqdm(
                items[done:], doing, len(items), False, initial=done, unit="image", disable=None
            )
            return
        yield item


def read_files(
    files: Sequence[File], places: Mapping[str, int], preparation: Preparation
) -> tuple[NDArray[Any], list[str]]:
    """The faces, each at its name's place, and the names of photographs that hold none."""
    frame, probes = _survey(files, preparation.frame)
    names = [file.name for file in files]
    return stack(names, lambda i: read_image(files[i], probes[i]), places, frame, preparation)


def stack(
    names: Sequence[str],
    read: Callable[[int], NDArray[Any]],
    places: Mapping[str, int],
    frame: Size,
    preparation: Preparation,
) -> tuple[NDArray[Any], list[str]]:
    """As `read_files`, for images that `read` gives by index."""
    images: NDArray[Any] = np.zeros((len(names), frame[1], frame[0]), dtype=np.uint8)
    faceless = []
    for index, name in enumerate(progress(names, "Reading faces")):
        face = preparation.apply(name, read(index))
        if face is None:
            faceless.append(name)
            continue
        if face.shape != images.shape[1:]:
            raise _mixed_sizes({frame: names[0], face.shape[::-1]: name}, Counter())
        if face.dtype != np.uint8 and images.dtype == np.uint8:
            images = images.astype(np.float32)
        images[places[name]] = face
    return images, faceless


def _survey(files: Sequence[File], frame: Size | None) -> tuple[Size, list[Probe]]:
    probes, kept, deep = [], 0, False
    sizes: Counter[Size] = Counter()
    examples: dict[Size, str] = {}
    for file in progress(files, "Checking sizes"):
        found = probe(file)
        size = (found.width, found.height)
        if size not in sizes or found.deep > deep:
            deep |= found.deep
            width, height = frame or size
            limits.check_face_size(width, height, file.name)
            if frame or not sizes.keys() - {size}:  # mixed sizes get their own message
                limits.check_set_size(len(files), width * height * (4 if deep else 1))
            examples.setdefault(size, file.name)
        sizes[size] += 1
        kept += len(found.data or b"")
        probes.append(found if kept <= _KEPT_BYTES else found._replace(data=None))
    if frame is None and len(sizes) > 1:
        raise _mixed_sizes(examples, sizes)
    return frame or next(iter(sizes)), probes


def _mixed_sizes(examples: Mapping[Any, str], sizes: Counter[Size]) -> InputError:
    ordered = sorted(examples, key=lambda size: -sizes[size])
    lines = [
        f"  {w}x{h}: {count(sizes[w, h], 'image') + ', ' if sizes else ''}such as {examples[w, h]}"
        for w, h in ordered[:8]
    ]
    if len(ordered) > 8:
        lines.append(f"  and {len(ordered) - 8:,} more sizes")
    return limits.UncutInputError(
        "The images differ in size (width x height):\n"
        + "\n".join(lines)
        + '\nResample them all with size="92x112" (or any other), choose some with include, '
        "or cut the faces out of photographs with crop."
    )
