"""Subjects that come as a list: an array beside the faces, a file, or so many images each."""

import re
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepca.base import InputError, count, setting, some, whole
from facepca.sources import tables
from facepca.sources.arrays import ARRAY_SUFFIXES, Array, read_arrays
from facepca.sources.paths import existing_path

AUTO = object()  # as `labels`: whichever the source holds

_PEOPLE = re.compile(r"(?i)(?:.*\.)?(?:gnd|(?:subject|person|people|identity)\w*)")


class LabelList(NamedTuple):
    """A label for each image."""

    values: Array
    classes: int | None = None  # how many there are, if the values are only places from 1
    along_columns: bool | None = None  # for a one-hot matrix: whether an image is a column
    other_way: Array | None = None  # for a square one that can be read by its columns too


def is_vector(array: Array) -> bool:
    return 1 < array.size == max(array.shape, default=0)


def is_one_hot(array: Array) -> bool:
    return _classes_by_row(array) is not None or _classes_by_row(array.T) is not None


def label_list(array: Array, images: int) -> LabelList | None:
    """The array as labels of so many images: one each, a one-hot matrix, or a count per subject."""
    if not is_vector(array):
        return _one_hot(array, images)
    vector = array.ravel()
    whole_numbers = vector.dtype.kind in "uif" and bool(np.all(vector == np.floor(vector)))
    if len(vector) == images and (whole_numbers or vector.dtype.kind in "US"):
        return LabelList(vector)
    if whole_numbers and vector.min() >= 0 and vector.sum() == images:
        places = np.arange(1, len(vector) + 1)
        return LabelList(np.repeat(places, vector.astype(int)), len(vector))
    return None


def _one_hot(array: Array, images: int) -> LabelList | None:
    if array.ndim != 2:
        return None
    by_row = _classes_by_row(array) if len(array) == images else None
    by_column = _classes_by_row(array.T) if len(array.T) == images else None
    if by_row is not None:
        both_ways = by_column is not None
        return LabelList(by_row, len(array.T), None if both_ways else False, by_column)
    return None if by_column is None else LabelList(by_column, len(array), along_columns=True)


def _classes_by_row(array: Array) -> Array | None:
    """Where each row has its one 1, from 1; None unless every row has just that."""
    if array.ndim != 2 or min(array.shape) < 2 or array.dtype.kind not in "buif":
        return None
    if np.count_nonzero(array) != len(array) or not (array == 1).any(axis=1).all():
        return None
    return array.argmax(axis=1) + 1


def name_of_subjects(lists: Mapping[str, LabelList], what: str) -> str | None:
    """The name of the one list that says who is pictured."""
    sizes = {name: len(np.unique(one.values)) for name, one in lists.items()}
    names = [name for name in lists if 1 < sizes[name] < len(lists[name].values)] or list(lists)
    names = [name for name in names if _PEOPLE.fullmatch(name)] or names
    if len(names) > 1:
        ways = [f"{setting('labels', name)} ({sizes[name]} subjects)" for name in names]
        raise InputError(f"{what} could be labelled in several ways. Choose: {some(ways)}.")
    return names[0] if names else None


def given_labels(labels: Any, images: int, what: str) -> Array:
    """A label for each image, from their number per subject or from a file."""
    fault = "has no labels that fit"
    if isinstance(labels, Integral):
        each = whole("labels", labels)
        if images % each == 0:
            return np.arange(images) // each + 1
        fault = f"that is no multiple of {each}"
    elif labels is not None:
        path = existing_path(labels)
        if is_table(path):
            fault = f"{path.name} has several columns, and they have no file names to match"
        elif found := label_list(read_label_file(path), images):
            return found.values
    raise InputError(
        f"{what} holds {count(images, 'image')}, but {fault}. Give the number of consecutive "
        f"images per subject, as in {setting('labels', 10)}, or a file with one label per image, "
        f"as in {setting('labels', 'labels.txt')}. The notebook face_space needs no labels."
    )


def is_table(path: Path) -> bool:
    """Whether a file of labels has several columns, and not one label on each line."""
    if path.suffix.lower() in ARRAY_SUFFIXES or not path.is_file():
        return False
    text = tables.read_text(path)
    if re.search(rf"{tables.ENDS_A_PATH}\b", text):
        return True
    for separator in tables.SEPARATORS:
        if any(any(cells[1:]) for _, cells in tables.records_of(text, separator, path.name)):
            return True
    # "Ada King" is one label, and it recurs. "17 Ada" starts with a key, which does not.
    lines = [cells for _, cells in tables.records_of(text, " ", path.name)]
    keys = {cells[0] for cells in lines if any(cells[1:]) and re.search(r"\d", cells[0])}
    return len(keys) >= max(2, len(lines) - 1)


def read_label_file(path: Path) -> Array:
    """The one array of an array file, or the lines of a text below any header."""
    if not path.is_file():
        raise InputError(f"{path.name} is a folder. Give a file with one label on each line.")
    if path.suffix.lower() in ARRAY_SUFFIXES:
        arrays = [array for array in read_arrays([path]).values() if array.size > 1]
        if len(arrays) != 1:
            raise InputError(f"{path.name} must hold one list of labels; it holds {len(arrays)}.")
        return arrays[0]
    lines = [line.strip(',;" \t') for line in tables.read_text(path).strip().splitlines()]
    if lines and _is_header(lines[0]) and lines.count(lines[0]) == 1:
        del lines[0]
    return np.array(lines)


def _is_header(line: str) -> bool:
    singular = re.sub(r"[\W_]|s$", "", line.lower())
    return singular in ("subject", *tables.OTHER_HEADERS["subject"])
