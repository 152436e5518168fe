"""Unlabelled photographs, and bringing each to the frame of a gallery, however that was made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca._progress import progress
from facepca._types import Floats
from facepca.base import InputError
from facepca.eigenfaces import standardize_images
from facepca.faces import FaceSet, Preparation, natural_key
from facepca.photos.cropping import Box, Framing, cut, find_face
from facepca.sources.geometry import mask, resample
from facepca.sources.listing import ARCHIVE_SUFFIXES, File, file_at, list_source
from facepca.sources.loading import load_faces
from facepca.sources.paths import existing_path
from facepca.sources.pixels import read_image, why_skip

_SAMPLE = 20  # gallery images that the cascade looks at
_BLANK = 2.0  # grey levels of deviation


class Photo(NamedTuple):
    name: str
    image: NDArray[Any] | None
    problem: str | None = None


def read_photos(source: object) -> Iterator[Photo]:
    """One photograph, or each in a folder or archive. A bad one is reported and stops no other."""
    path = existing_path(source)
    if not (path.is_dir() or path.name.lower().endswith(ARCHIVE_SUFFIXES)):
        yield read_photo(file_at(path, path.name))
        return
    with list_source(path) as listing:
        if not listing.files:
            raise InputError(f"{path.name} holds no photographs.")
        files = sorted(listing.files, key=lambda file: natural_key(file.name))
        yield from map(read_photo, progress(files, "Reading photographs"))
        yield from (Photo(name, None, reason) for name, reason in listing.skipped)


def read_photo(file: File) -> Photo:
    """The picture in grey, or the reason why it cannot be read."""
    try:
        if reason := why_skip(file):
            return Photo(file.name, None, reason)
        return Photo(file.name, read_image(file))
    except InputError as error:
        return Photo(file.name, None, str(error).removeprefix(f"{file.name}: ").rstrip("."))


def load_people(source: Any = None, *, crop: bool = False, **options: Any) -> FaceSet:
    """As `load_faces`, but photographs are cropped without being asked."""
    return load_faces(source, crop=crop or "auto", **options)


def _boxes(faces: FaceSet) -> list[Box | None]:
    return [find_face(image) for image in _sample(faces)]


def _sample(faces: FaceSet) -> NDArray[Any]:
    return faces.images[np.unique(np.linspace(0, len(faces) - 1, _SAMPLE).astype(int))]


def _correlation(image: NDArray[Any], standardised: Floats) -> float:
    return float(standardize_images(image.reshape(1, -1))[0] @ standardised) / image.size


def _are_photographs(faces: FaceSet) -> bool:
    """Whether the cascade sees faces that fill only a small part of sizeable pictures."""
    if max(faces.images.shape[1:]) < 160:
        return False
    boxes = _boxes(faces)
    sides = [box.side for box in boxes if box]
    return len(sides) * 2 >= len(boxes) and np.median(sides) < 0.6 * max(faces.images.shape[1:])


@dataclass(frozen=True, eq=False)
class Frame:
    """How a gallery's faces lie in their images, so that new ones can be cut to match."""

    size: tuple[int, int]  # width, height
    framing: Framing | None  # None for the cropper's own
    cropped: bool
    masked: bool
    average: Floats  # the gallery's average face, standardised
    resemblance: float  # how well a typical gallery image correlates with it

    @classmethod
    def of(cls, gallery: FaceSet) -> "Frame":
        height, width = gallery.images.shape[1:]
        cropped, masked = (
            gallery.origin.preparation == way for way in (Preparation.CROPPED, Preparation.ALIGNED)
        )
        boxes = [] if cropped else _boxes(gallery)
        seen = [box for box in boxes if box]
        framing = None
        if seen and len(seen) * 2 >= len(boxes):
            framing = Framing(*(np.median(seen, axis=0) / (width, height, width)).tolist())
        average = standardize_images(gallery.images.mean(axis=0).reshape(1, -1))[0]
        typical = np.median([_correlation(image, average) for image in _sample(gallery)])
        return cls((width, height), framing, cropped, masked, average, float(typical))

    def apply(self, photo: Photo) -> Photo:
        """The photograph's face in this frame, or the reason why there is none."""
        if photo.image is None:
            return photo
        if photo.image[:: max(1, len(photo.image) // 500)].std() < _BLANK:
            return Photo(photo.name, None, "it is blank")
        box = find_face(photo.image)
        if self._is_cut(photo.image, box):
            face = resample(photo.image, self.size)
        elif box:
            face = cut(photo.image, box, self.size, self.framing)
        else:
            return Photo(photo.name, None, "no face was found in it")
        return Photo(photo.name, mask(face) if self.masked else face)

    def _is_cut(self, image: NDArray[Any], box: Box | None) -> bool:
        """Whether it is framed like the gallery already: cutting again would only add jitter."""
        height, width = image.shape
        if self.cropped or abs(np.log(width / height * self.size[1] / self.size[0])) > 0.03:
            return False
        if box is None:
            # The cascade misses some real faces, so a likeness to the gallery's is enough too.
            return _correlation(resample(image, self.size), self.average) > self.resemblance / 2
        if (width, height) == self.size:
            return True
        return self.framing is not None and abs(np.log(box.side / width / self.framing.side)) < 0.2
