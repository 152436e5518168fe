"""Whole photographs, read one at a time."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from facepca._progress import progress
from facepca._types import Pixels
from facepca.base import InputError
from facepca.faces import FaceSet, Preparation, natural_key
from facepca.sources.images import listed
from facepca.sources.labels import AUTO
from facepca.sources.listing import ARCHIVE_SUFFIXES, File, file_at, list_source
from facepca.sources.paths import existing_path
from facepca.sources.pixels import read_image, why_skip

_HOME = re.compile(r"^(?:.*/)?(?:home|Users)/[^/]+/")


class Photo(NamedTuple):
    """A named grey picture on 0-255, or the reason why there is none."""

    name: str
    image: Pixels | None
    problem: str | None = None


def read_photos(*sources: object) -> Iterator[Photo]:
    """Each photograph of these files, folders or archives. A bad one is reported and stops none."""
    paths = [existing_path(source) for source in sources]
    # Sources keep as much of their paths as tells them apart, as in ada/1.jpg and bob/1.jpg.
    clash = len({path.name for path in paths}) < len(set(paths))
    names = _without_paths([p.as_posix() for p in paths]) if clash else [p.name for p in paths]
    for path, name in zip(paths, names, strict=True):
        if path.is_dir() or path.name.lower().endswith(ARCHIVE_SUFFIXES):
            prefix = f"{name}/" if len(paths) > 1 else ""
            yield from (photo._replace(name=prefix + photo.name) for photo in _read_all(path))
        else:
            yield read_photo(file_at(path, name))


def originals(
    faces: FaceSet, source: Any, shape: Any = None, labels: Any = None
) -> Iterator[Pixels]:
    """The images as they were before `crop`. The other arguments are those that loaded them."""
    if faces.origin.preparation is not Preparation.CROPPED:
        yield from faces.images
        return
    with listed(source, None, shape, labels or AUTO) as listing:
        files = {file.name: file for file in listing.files}
        yield from (read_image(files[name]) for name in faces.names.tolist())


def _read_all(path: Path) -> Iterator[Photo]:
    with list_source(path) as listing:
        if not listing.files:
            raise InputError(f"{path.name} holds no photographs.")
        names = [file.name for file in listing.files] + [name for name, _ in listing.skipped]
        short = dict(zip(names, names if path.is_dir() else _without_paths(names), strict=True))
        files = sorted(listing.files, key=lambda file: natural_key(file.name))
        for file in progress(files, "Reading photographs"):
            yield read_photo(file._replace(name=short[file.name]))
        yield from (Photo(short[name], None, reason) for name, reason in listing.skipped)


def _without_paths(names: list[str]) -> list[str]:
    """Without the folders that all share. An archive may hold full paths, which name the user."""
    names = [_HOME.sub("", name).lstrip("/") for name in names]
    levels = zip(*(name.split("/")[:-1] for name in names), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return [name.split("/", shared)[-1] for name in names]


def read_photo(file: File) -> Photo:
    """The picture in grey, or the reason why it cannot be read."""
    try:
        if reason := why_skip(file):
            return Photo(file.name, None, reason)
        return Photo(file.name, read_image(file))
    except InputError as error:
        return Photo(file.name, None, str(error).removeprefix(f"{file.name}: ").rstrip("."))
