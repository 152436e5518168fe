"""`load_faces`: list a source, name its images, decode them and stack them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from facepca._images import made_visible
from facepca._selectors import match_glob
from facepca.base import InputError, some
from facepca.faces import FaceSet, Origin, natural_key
from facepca.sources import naming, orl
from facepca.sources.arrays import ARRAY_SUFFIXES, read_arrays
from facepca.sources.geometry import parse_size
from facepca.sources.layouts import faces_in
from facepca.sources.listing import ARCHIVE_SUFFIXES, File, Listing, list_source, unwrapped
from facepca.sources.manifest import MANIFEST_SUFFIXES, read_manifest
from facepca.sources.numbering import number_images
from facepca.sources.paths import existing_path, location, source_name
from facepca.sources.pixels import why_skip
from facepca.sources.stacking import stack


def load_faces(
    source: str | os.PathLike[str] | None = None,
    *,
    include: str | Sequence[str] | None = None,
    pattern: str | None = None,
    size: str | Sequence[int] | None = None,
    crop: bool | Literal["auto"] = False,
    shape: str | Sequence[int] | None = None,
    labels: int | str | os.PathLike[str] | None = None,
) -> FaceSet:
    """Load labelled faces; with no source, the 400 ORL faces.

    Parameters
    ----------
    source : A folder, a .zip or .tar.gz, a CSV manifest, or an .npz, .npy or .mat file.
    include : A glob on names, such as "*_2.pgm". Other files are left out.
    pattern : A regular expression on names, with the group `subject` and optionally `number`
        and `view`, for names that can be read in several ways.
    size : Resample to this width and height, such as "92x112".
    crop : Find the face in each photograph and cut it out; "auto" does so if they are photographs.
    shape : The width and height of an array file's images, where it does not show them.
    labels : For an array file: a file of labels, or the number of consecutive images per subject.
    """
    if not isinstance(crop, bool | np.bool_) and crop != "auto":
        raise InputError(f"crop must be True or False, not {crop!r}.")
    frame = None if size is None else parse_size(size)
    path = None if source is None else existing_path(source)
    called = source_name(path) if path else orl.NAME

    with listed(path, shape, labels) as listing:
        files, skipped = _included(listing, include)

        if listing.fields is None:
            named = naming.interpret([file.name for file in files], pattern)
        elif pattern is None:
            fields = {file.name: listing.fields[file.name] for file in files}
            named = naming.Naming(listing.scheme, fields, [], listing.numbered)
        else:
            raise InputError(f"{called} states its subjects itself, so leave out pattern.")
        naming.check_spellings(named.fields)
        entries, numbering = number_images(named.fields, named.numbered)
        places = {entry.name: place for place, entry in enumerate(entries)}

        subjects = [entry.subject for entry in entries]
        files = [file for file in files if file.name in places]
        stacked = stack(files, places, subjects, frame, crop, listing.landmarks)

    if len(stacked.faceless) == len(entries):
        raise InputError(
            f"crop found no face in any image of {called}. If they are cut faces already, "
            "leave out crop."
        )
    naming.confirm(named, stacked.images, places)
    skipped += named.skipped + [(name, "no face was found in it") for name in stacked.faceless]

    def column(kind: str) -> NDArray[np.object_]:
        return np.array([entry.details.get(kind) for entry in entries], dtype=object)

    faces = FaceSet(
        stacked.images,
        subjects=np.array(subjects),
        numbers=np.array([entry.number for entry in entries]),
        names=np.array(list(places)),
        views=column("view"),
        conditions={kind: column(kind) for kind in entries[0].details if kind != "view"},
        origin=Origin(
            called,
            named.title,
            listing.numbering or numbering,
            None if path else orl.CREDIT,
            stacked.preparation,
            tuple(sorted(skipped, key=lambda entry: natural_key(entry[0]))),
            (*listing.notes, *stacked.notes),
            location(path),
        ),
    )
    if stacked.faceless:
        found = ~np.isin(faces.names, stacked.faceless)
        return replace(faces[found], images=stacked.images[found])
    return faces


@contextmanager
def listed(path: Path | None, shape: Any, labels: Any) -> Iterator[Listing]:
    """The source's images by name. This is the one place that tells the kinds of source apart."""
    name = path.name.lower() if path and path.is_file() else ""
    if path and name.endswith(ARRAY_SUFFIXES):
        yield _array_listing(path, shape, labels)
    elif path and not name and (only := _only_arrays(path)):
        yield _array_listing(only, shape, labels)
    elif shape is not None or labels is not None:
        raise InputError("shape and labels are for an .npz, .npy or .mat file; leave them out.")
    elif path is None:
        yield Listing(orl.orl_files(), [])
    elif name.endswith(MANIFEST_SUFFIXES):
        yield read_manifest(path)
    elif path.is_dir() or name.endswith(ARCHIVE_SUFFIXES):
        with list_source(path) as listing:
            yield _images_in(listing, source_name(path))
    else:
        raise InputError(
            f"{path.name} is not a set of faces. Give a folder, a .zip or .tar.gz archive, "
            "a .csv manifest, or an .npz, .npy or .mat file."
        )


def _images_in(listing: Listing, source: str) -> Listing:
    reasons = [(file, why_skip(file)) for file in listing.files]
    skipped = listing.skipped + [(file.name, reason) for file, reason in reasons if reason]
    if not (files := [file for file, reason in reasons if not reason]):
        held = some(f"{name.rpartition('/')[2]} ({reason})" for name, reason in skipped)
        raise InputError(
            f"{source} holds no images{'; it holds ' + held if held else ''}. Give a folder "
            "of images, or the archive, manifest or array file itself."
        )
    return unwrapped(Listing(files, skipped))


def _only_arrays(folder: Path) -> Path | None:
    """The largest .npy file of a folder that holds nothing else."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    if all(entry.suffix == ".npy" for entry in entries):
        return max(entries, key=lambda entry: entry.stat().st_size, default=None)
    return None


def _array_listing(path: Path, shape: Any, labels: Any) -> Listing:
    # An .npy file holds one array, so its labels lie beside it, as faces_target.npy does.
    beside = path.parent.glob("*.npy") if path.suffix.lower() == ".npy" else ()
    kin = [p for p in beside if p.stem.startswith(f"{path.stem}_") and p.stat().st_size < 2**24]
    arrays = read_arrays([path, *sorted(kin)])
    frame, by_columns = shape and parse_size(shape, "shape"), path.suffix.lower() == ".mat"
    images, subjects, how = faces_in(arrays, path.name, frame, labels, by_columns)
    images, notes = made_visible(images)
    faces = FaceSet.from_arrays(images, subjects)
    names = faces.names.tolist()
    return Listing(
        [File(name, 0, None, image) for name, image in zip(names, faces.images, strict=True)],
        [],
        {name: {"subject": who} for name, who in zip(names, faces.subjects.tolist(), strict=True)},
        faces.origin.scheme,
        numbering=faces.origin.numbering,
        notes=(how, *notes),
    )


def _included(listing: Listing, include: Any) -> tuple[list[File], list[tuple[str, str]]]:
    names = [file.name for file in listing.files]
    chosen = np.ones(len(names), dtype=bool) if include is None else match_glob(include, names)
    if not chosen.any():
        raise InputError(f"No image fits include={include!r}. Names look like {some(names, 3)}.")
    left_out = [(names[place], "not chosen by include") for place in np.flatnonzero(~chosen)]
    return [listing.files[place] for place in np.flatnonzero(chosen)], listing.skipped + left_out
