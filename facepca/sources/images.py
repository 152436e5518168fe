"""`load_images`: the pictures of a source by name, with no word on whom they show."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

from facepca._selectors import some_fit
from facepca.base import InputError, some
from facepca.faces import ImageSet, natural_key
from facepca.sources import orl
from facepca.sources.arrays import arrays_at
from facepca.sources.labels import AUTO
from facepca.sources.layouts import array_listing
from facepca.sources.listing import ARCHIVE_SUFFIXES, Listing, file_at, list_source, unwrapped
from facepca.sources.manifest import MANIFEST_SUFFIXES, read_manifest
from facepca.sources.paths import existing_path, location, source_name
from facepca.sources.pixels import why_skip
from facepca.sources.schemes import classic
from facepca.sources.stacking import stack


def load_images(
    source: str | os.PathLike[str] | None = None,
    *,
    include: str | Sequence[str] | None = None,
    size: str | Sequence[int] | None = None,
    crop: bool | str = False,
    shape: str | Sequence[int] | None = None,
    colour: bool = False,
) -> ImageSet:
    """Load pictures that need no labels, in the natural order of their names.

    Parameters
    ----------
    source, include, size, crop, shape
        As for `load_faces`.
    colour : bool
        Keep colour, where the files have any.

    Returns
    -------
    ImageSet
        Its `images` are on 0-255, of shape (n, height, width) or (n, height, width, 3), and
        `names` has the path of each within the source.

    Examples
    --------
    >>> pictures = facepca.load_images(include="s1/*", size="23x28")
    >>> pictures.images.shape, str(pictures.names[0])
    ((10, 28, 23), 's1/1.pgm')
    """
    with listed(source, include, shape) as listing:
        names = [file.name for file in listing.files]
        _, _, left_out = classic(names) or ("", {}, [])  # such as shots of the empty room
        listing.skipped.extend(left_out)
        names = sorted(set(names) - dict(left_out).keys(), key=natural_key)
        return stack(listing, names, names, size, crop, colour)


@contextmanager
def listed(source: Any, include: Any, shape: Any, labels: Any = None) -> Iterator[Listing]:
    """The source's images that fit `include`."""
    path = None if source is None else existing_path(source)
    name, credit = (orl.NAME, orl.CREDIT) if path is None else (source_name(path), None)
    with _opened(path, shape, labels) as listing:
        names = [file.name for file in listing.files]
        chosen = some_fit("*" if include is None else include, names, "include")
        left_out = [(name, "not chosen by include") for name in compress(names, ~chosen)]
        yield listing._replace(
            files=list(compress(listing.files, chosen)),
            skipped=listing.skipped + left_out,
            origin=replace(listing.origin, name=name, credit=credit, location=location(path)),
        )


@contextmanager
def _opened(path: Path | None, shape: Any, labels: Any) -> Iterator[Listing]:
    """This is the one place that tells the kinds of source apart."""
    name = path.name.lower() if path and path.is_file() else ""
    if path and (arrays := arrays_at(path)):
        yield array_listing(*arrays, shape, labels)
    elif shape is not None:
        raise InputError("shape is for an .npz, .npy or .mat file; leave it out.")
    elif path is None:
        yield Listing(orl.orl_files(), [])
    elif name.endswith(MANIFEST_SUFFIXES):
        if labels not in (None, AUTO):
            raise InputError(f"{path.name} states the subjects, so leave out labels.")
        yield read_manifest(path)
    elif path.is_dir() or name.endswith(ARCHIVE_SUFFIXES):
        with list_source(path) as listing:
            yield _images_in(listing, source_name(path))
    elif not why_skip(file := file_at(path, path.name)):
        yield Listing([file], [])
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
