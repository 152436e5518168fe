"""Subjects that come as a list: an array beside the faces, a file, or so many images each."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from facepca.base import InputError, count, setting, some, whole
from facepca.faces import IMAGE_SUFFIXES
from facepca.sources.arrays import ARRAY_SUFFIXES, Array, read_arrays
from facepca.sources.listing import tidy_name
from facepca.sources.manifest import read_rows
from facepca.sources.paths import existing_path
from facepca.sources.schemes import Fields

AUTO = object()  # as `labels`: whichever the source holds

_PEOPLE = re.compile(r"(?i)(?:.*\.)?(?:gnd|(?:subject|person|people|identity)\w*)")


def vectors_in(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays that are lists. A one-hot matrix is the list of its classes, from 1."""
    found = {name: a.ravel() for name, a in arrays.items() if 1 < a.size == max(a.shape)}
    for name, array in arrays.items():
        if array.ndim == 2 and name not in found and array.dtype.kind in "buif":
            rows = array if len(array) >= len(array.T) else array.T
            if np.count_nonzero(rows) == len(rows) and (rows == 1).any(axis=1).all():
                found[name] = rows.argmax(axis=1) + 1
    return found


def fitting(vectors: Mapping[str, Array], images: int) -> dict[str, Array]:
    """The vectors that label so many images: by one label each, or by a count for each subject."""
    found = {}
    for name, vector in vectors.items():
        whole_numbers = vector.dtype.kind in "uif" and bool(np.all(vector == np.floor(vector)))
        if len(vector) == images and (whole_numbers or vector.dtype.kind in "US"):
            found[name] = vector
        elif whole_numbers and vector.min() >= 0 and vector.sum() == images:
            found[name] = np.repeat(np.arange(1, len(vector) + 1), vector.astype(int))
    return found


def stored_labels(vectors: Mapping[str, Array], images: int, what: str) -> str | None:
    """The name of the one vector that says who is pictured."""
    found = fitting(vectors, images)
    found = {k: v for k, v in found.items() if 1 < len(np.unique(v)) < images} or found
    found = {k: v for k, v in found.items() if _PEOPLE.fullmatch(k)} or found
    if len(found) > 1:
        ways = (f"{setting('labels', k)} ({len(np.unique(v))} subjects)" for k, v in found.items())
        raise InputError(f"{what} could be labelled in several ways. Choose: {some(ways)}.")
    return next(iter(found), None)


def given_labels(labels: Any, images: int, what: str) -> Array:
    """A label for each image, from their number per subject or from a file."""
    fault = "has no labels that fit"
    if isinstance(labels, Integral):
        if images % (each := whole("labels", labels)) == 0:
            return np.arange(images) // each + 1
        fault = f"that is no multiple of {each}"
    elif labels is not None and _names_files(lines := _label_file(labels)):
        fault = "they have no file names for the labels to match"
    elif labels is not None and (found := fitting({"": lines}, images)):
        return found[""]
    raise InputError(
        f"{what} holds {count(images, 'image')}, but {fault}. Give the number of consecutive "
        f"images per subject, as in {setting('labels', 10)}, or a file with one label per image, "
        f"as in {setting('labels', 'labels.txt')}. The notebook face_space needs no labels."
    )


def subjects_by_name(labels: Any, names: Sequence[str]) -> dict[str, Fields]:
    """Each file's subject, if `labels` is a list of files and subjects. It may list more files."""
    if isinstance(labels, Integral) or not _names_files(_label_file(labels)):
        return {}
    path, given = existing_path(labels), defaultdict(set)
    for _, row in read_rows(path):
        parts = re.sub(IMAGE_SUFFIXES, "", tidy_name(row["path"])).split("/")
        for start in range(len(parts)):
            given["/".join(parts[start:])].add(row["subject"])
    fields: dict[str, Fields] = {}
    for name in names:
        stem = re.sub(IMAGE_SUFFIXES, "", name)
        found = (given.get(stem) or given[stem.rpartition("/")[2]]) - {""}
        if len(found) != 1:
            raise InputError(f"{path.name} gives {len(found)} subjects for {name}; give one.")
        fields[name] = {"subject": found.pop()}
    return fields


def _names_files(lines: Array) -> bool:
    return any(re.search(rf"{IMAGE_SUFFIXES[:-1]}\b", str(line)) for line in lines[:50])


def _label_file(given: Any) -> Array:
    path = existing_path(given)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        if len(found := vectors_in(read_arrays([path]))) != 1:
            raise InputError(f"{path.name} must hold one list of labels; it holds {len(found)}.")
        return found.popitem()[1]
    try:
        lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path.name} is not UTF-8 text with one label on each line.") from error
    return np.array([line.strip() for line in lines])
