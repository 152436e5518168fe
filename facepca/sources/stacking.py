"""Many images as one array: every size is checked from the headers, then the pixels are read."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from facepca._images import made_visible
from facepca._progress import progress
from facepca._types import Pixels, Size
from facepca.base import InputError, count, setting
from facepca.faces import Preparation
from facepca.sources import geometry, limits
from facepca.sources.listing import File, Landmarks
from facepca.sources.pixels import Probe, probe, read_image

_KEPT_BYTES = 2**27  # small files read for their header are kept up to this, to be read once
_SAMPLE = 20  # images that show whether a set is of photographs


class Stacked(NamedTuple):
    images: Pixels
    faceless: list[str]  # photographs in which no face was found; their places hold zeros
    preparation: Preparation
    notes: tuple[str, ...]


def stack(
    files: Sequence[File],
    places: Mapping[str, int],
    subjects: Sequence[str],
    size: Size | None,
    crop: Any,
    landmarks: Mapping[str, Landmarks],
) -> Stacked:
    """The faces in one frame, each at its name's place. `subjects` are in the order of places."""
    probes = _survey(files, cut=bool(size or crop or landmarks))
    sizes = Counter((found.width, found.height) for found in probes)
    if crop == "auto":
        crop = not (size or landmarks) and _are_photographs(files, probes, sizes)
    preparation = Preparation.RESAMPLED if size else Preparation.NONE
    if crop or landmarks:
        preparation = Preparation.ALIGNED if landmarks else Preparation.CROPPED
        size = size or geometry.DEFAULT_FRAME
    if not size and len(sizes) > 1:
        raise _mixed_sizes(files, probes, sizes)
    width, height = frame = size or next(iter(sizes))
    deep = any(found.deep for found in probes)
    limits.check_set_size(len(files), width * height * (4 if deep else 1))

    pending = list(zip(files, probes, strict=True))
    faces: Iterable[Pixels | None]
    if preparation is Preparation.CROPPED:
        from facepca.photos.cropping import cut_faces  # the detector is slow to import

        photographs = (read_image(*one) for one in progress(pending, "Finding faces"))
        faces = cut_faces(photographs, [subjects[places[file.name]] for file in files], frame)
    else:
        faces = (_framed(*one, size, landmarks) for one in progress(pending, "Reading faces"))

    try:
        images: Pixels = np.zeros((len(files), height, width), dtype=np.uint8)
        faceless = []
        for file, face in zip(files, faces, strict=True):
            if face is None:
                faceless.append(file.name)
                continue
            if face.shape != images.shape[1:]:
                raise InputError(f"{file.name} is turned by its EXIF data, and so differs in size.")
            if face.dtype != np.uint8 and images.dtype == np.uint8:
                images = images.astype(np.float32)
            images[places[file.name]] = face
    except MemoryError as error:
        raise limits.out_of_memory(f"{count(len(files), 'face')} of {width}x{height}") from error
    images, notes = made_visible(images, 255) if deep else (images, ())
    return Stacked(images, faceless, preparation, notes)


def _framed(
    file: File, known: Probe, size: Size | None, landmarks: Mapping[str, Landmarks]
) -> Pixels:
    image = read_image(file, known)
    if not (size and landmarks):
        return geometry.resample(image, size) if size else image
    try:
        return geometry.align(image, landmarks[file.name], size)
    except InputError as error:
        raise InputError(f"{file.name}: {error}.") from error


def _survey(files: Sequence[File], cut: bool) -> list[Probe]:
    probes, kept = [], 0
    for file in progress(files, "Checking sizes"):
        found = probe(file)
        if not cut:
            limits.check_face_size(found.width, found.height, file.name)
        kept += len(found.data or b"")
        probes.append(found if kept <= _KEPT_BYTES else found._replace(data=None))
    return probes


def _are_photographs(files: Sequence[File], probes: Sequence[Probe], sizes: Counter[Size]) -> bool:
    from facepca.photos.cropping import are_photographs

    if len(sizes) > 1 or probes[0].width * probes[0].height > limits.MAX_FACE_PIXELS:
        return True
    drawn = np.unique(np.linspace(0, len(files) - 1, _SAMPLE).astype(int))
    return are_photographs([read_image(files[place], probes[place]) for place in drawn])


def _mixed_sizes(
    files: Sequence[File], probes: Sequence[Probe], sizes: Counter[Size]
) -> InputError:
    examples = {(p.width, p.height): f.name for f, p in zip(files[::-1], probes[::-1], strict=True)}
    lines = [
        f"  {w}x{h}: {count(number, 'image')}, such as {examples[w, h]}"
        for (w, h), number in sizes.most_common(6)
    ]
    if len(sizes) > 6:
        lines.append(f"  and {len(sizes) - 6:,} more sizes")
    return InputError(
        "The images differ in size (width x height):\n"
        + "\n".join(lines)
        + f"\nResample them all with {setting('size', '92x112')} (or any other size), or cut the "
        f"faces out of photographs with {setting('crop', True)}."
    )
