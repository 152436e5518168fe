"""`load_faces`: joins the listing, the names and the pixels of any source into a `FaceSet`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca._selectors import match_glob
from facepca.base import InputError, some
from facepca.faces import FaceSet, Origin, natural_key
from facepca.sources import arrays, limits, naming, orl
from facepca.sources.geometry import parse_size
from facepca.sources.listing import ARCHIVE_SUFFIXES, File, Listing, list_source
from facepca.sources.manifest import MANIFEST_SUFFIXES, read_manifest
from facepca.sources.numbering import number_images
from facepca.sources.paths import existing_path, source_name
from facepca.sources.pixels import why_skip
from facepca.sources.schemes import Fields
from facepca.sources.stacking import Preparation, read_files, stack

Skipped = list[tuple[str, str]]

_ARRAY_READERS = {".npz": arrays.read_npz, ".mat": arrays.read_mat}
_NOT_INCLUDED = "not chosen by include"


def load_faces(
    source: str | os.PathLike[str] | None = None,
    *,
    include: str | Sequence[str] | None = None,
    pattern: str | None = None,
    size: str | Sequence[int] | None = None,
    crop: bool = False,
    shape: str | Sequence[int] | None = None,
    labels: Any = None,
) -> FaceSet:
    """Load labelled faces; with no source, the 400 ORL faces.

    Parameters
    ----------
    source : A folder, a .zip or .tar.gz, a CSV manifest, an .npz or a .mat file.
    include : A glob on names, such as "*_2.pgm". Other files are left out.
    pattern : A regular expression on names, with the group `subject` and optionally `number`
        and `view`, for names that follow no known scheme.
    size : Resample to this width and height, such as "92x112".
    crop : Find the main face of each photograph and cut it out.
    """
    if not isinstance(crop, bool | np.bool_):
        raise InputError(f"crop must be True or False, not {crop!r}.")
    preparation = Preparation(None if size is None else parse_size(size), bool(crop))
    if source is None:
        origin = Origin(orl.NAME, credit=orl.CREDIT)
        return _from_listing(Listing(orl.orl_files(), []), origin, include, pattern, preparation)
    path = existing_path(source)
    origin, name = Origin(source_name(path)), path.name.lower()
    if path.is_dir() or name.endswith(ARCHIVE_SUFFIXES):
        with list_source(path) as listing:
            return _from_listing(listing, origin, include, pattern, preparation)
    if not name.endswith((*MANIFEST_SUFFIXES, *_ARRAY_READERS)):
        raise InputError(
            f"{path.name} is not a set of faces. Give a folder, a .zip or .tar.gz archive, "
            "a .csv manifest, an .npz or a .mat file."
        )
    if pattern is not None:
        raise InputError(f"{path.name} states its subjects itself, so leave out pattern.")
    if name.endswith(MANIFEST_SUFFIXES):
        return _from_manifest(path, origin, include, preparation)
    faces = FaceSet.from_arrays(*_ARRAY_READERS[path.suffix.lower()](path))
    return _from_arrays(faces, origin, include, preparation)


def _from_listing(
    listing: Listing, origin: Origin, include: Any, pattern: str | None, preparation: Preparation
) -> FaceSet:
    files, skipped = [], list(listing.skipped)
    for file in listing.files:
        if reason := why_skip(file):
            skipped.append((file.name, reason))
        else:
            files.append(file)
    if not files:
        held = some(f"{name} ({reason})" for name, reason in skipped)
        raise InputError(
            f"{origin.name} holds no images{'; it holds ' + held if held else ''}. Give a folder "
            "of images, or the archive, manifest, .npz or .mat file itself."
        )
    if shared := naming.wrapper([file.name for file in files]):
        files = [file._replace(name=file.name.removeprefix(shared)) for file in files]
        skipped = [(name.removeprefix(shared), reason) for name, reason in skipped]
    names = _included([file.name for file in files], include, skipped)
    scheme, fields, unfit = naming.interpret(names, pattern)
    stated = pattern is not None and "number" in next(iter(fields.values()))
    origin = replace(origin, scheme=scheme)
    return _read(files, fields, origin, skipped + unfit, preparation, stated)


def _from_manifest(path: Path, origin: Origin, include: Any, preparation: Preparation) -> FaceSet:
    manifest = read_manifest(path)
    skipped: Skipped = []
    names = _included(list(manifest.fields), include, skipped)
    fields = {name: manifest.fields[name] for name in names}
    preparation = replace(preparation, landmarks=manifest.landmarks)
    origin = replace(origin, scheme=manifest.scheme)
    return _read(manifest.files, fields, origin, skipped, preparation, manifest.numbered)


def _from_arrays(faces: FaceSet, origin: Origin, include: Any, preparation: Preparation) -> FaceSet:
    skipped: Skipped = []
    if include is not None:
        faces = faces[np.isin(faces.names, _included(faces.names.tolist(), include, skipped))]
    names, (height, width) = faces.names.tolist(), faces.images.shape[1:]
    frame = preparation.frame or (width, height)
    limits.check_face_size(frame[0], frame[1], f"Each image in {origin.name}")
    limits.check_set_size(len(faces), frame[0] * frame[1] * faces.images.itemsize)
    places = {name: place for place, name in enumerate(names)}
    images, faceless = stack(names, faces.images.__getitem__, places, frame, preparation)
    return _finish(replace(faces, images=images), origin, skipped, faceless, preparation)


def _included(names: list[str], include: Any, skipped: Skipped) -> list[str]:
    if include is None:
        return names
    chosen = match_glob(include, names)
    if not chosen.any():
        raise InputError(f"No image fits include={include!r}. Names look like {some(names, 3)}.")
    skipped += [(name, _NOT_INCLUDED) for name, kept in zip(names, chosen, strict=True) if not kept]
    return [name for name, kept in zip(names, chosen, strict=True) if kept]


def _read(
    files: list[File],
    fields: dict[str, Fields],
    origin: Origin,
    skipped: Skipped,
    preparation: Preparation,
    numbered: bool = False,
) -> FaceSet:
    naming.check_spellings(fields)
    labels, numbering = number_images(fields, numbered)
    places = {label.name: place for place, label in enumerate(labels)}
    images, faceless = read_files([f for f in files if f.name in places], places, preparation)

    def column(kind: str) -> NDArray[np.object_]:
        return np.array([label.details.get(kind) for label in labels], dtype=object)

    faces = FaceSet(
        images,
        subjects=np.array([label.subject for label in labels]),
        numbers=np.array([label.number for label in labels]),
        names=np.array(list(places)),
        views=column("view"),
        conditions={kind: column(kind) for kind in labels[0].details if kind != "view"},
    )
    return _finish(faces, replace(origin, numbering=numbering), skipped, faceless, preparation)


def _finish(
    faces: FaceSet, origin: Origin, skipped: Skipped, faceless: list[str], preparation: Preparation
) -> FaceSet:
    if len(faceless) == len(faces):
        raise InputError(
            f"crop found no face in any image of {origin.name}. If they are cut faces already, "
            "leave out crop."
        )
    if faceless:
        faces = faces[~np.isin(faces.names, faceless)]
    skipped = skipped + [(name, "no face was found in it") for name in faceless]
    skipped.sort(key=lambda entry: natural_key(entry[0]))
    origin = replace(origin, preparation=preparation.describe(), skipped=tuple(skipped))
    return replace(faces, origin=origin)
