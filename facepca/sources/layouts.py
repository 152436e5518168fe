"""Which array holds the faces, which way round it lies, and who is pictured."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca._types import Size
from facepca.base import InputError, count, setting, some, whole
from facepca.sources.arrays import ARRAY_SUFFIXES, read_arrays
from facepca.sources.paths import existing_path

Array = NDArray[Any]

_PEOPLE = re.compile(r"(?i)gnd|(?:subject|person|people|identity)\w*")
_USUAL = {"images": "subjects", "fea": "gnd"}  # these pairs need no evidence
_LEAST_PIXELS = 16


class Layout(NamedTuple):
    images: Array  # (n, D), (n, height, width) or (n, height, width, 3)
    per_subject: int | None = None  # if the array has an axis for the subjects


def faces_in(
    arrays: Mapping[str, Array], source: str, shape: Size | None, labels: Any, by_columns: bool
) -> tuple[Array, Array, str]:
    """The images, their subjects, and a sentence on how they were read."""
    vectors = {n: a.ravel() for n, a in arrays.items() if a.size > 1 and a.size == max(a.shape)}
    if isinstance(labels, str) and labels in vectors:
        vectors = {labels: vectors[labels]}
    elif labels is not None and not isinstance(labels, Integral):
        vectors = {"labels": _label_file(labels)}
    usual = [name for name in arrays if _USUAL.get(name) in arrays]
    found = {
        name: layouts
        for name in usual or arrays
        if name not in vectors and (layouts := list(_layouts(arrays[name], name, vectors)))
    }
    if len(found) > 1:
        found = {n: ls for n, ls in found.items() if _are_pictures(ls[0].images)} or found
    if len(found) != 1:
        held = some((f"{name} {arrays[name].shape}" for name in found or arrays), 10) or "nothing"
        raise InputError(
            f"{source} holds {'several arrays' if found else 'no array'} that could be the images: "
            f"it holds {held}. Save the faces as `images` and their labels as `subjects`."
        )
    ((name, (layout, *_)),) = found.items()
    what = f"{name} {arrays[name].shape} in {source}"
    subjects, used = _subjects(layout, vectors, labels, what)
    whence = f"from {used}" if used else "consecutive runs of images"
    others = [n for n, a in arrays.items() if a.size > 1 and n != name and n != used]
    images, order, unused = layout.images, "", f" Not used: {some(others)}." * bool(others)
    if images.ndim == 2:
        images, order = _unflattened(images, shape, what, by_columns, usual=name == "fea")
    elif shape and shape != images.shape[2:0:-1]:
        raise InputError(
            f"{what} holds images of {images.shape[2]}x{images.shape[1]}; leave out shape."
        )
    return (
        images,
        subjects,
        f"The faces are the array {name}{order}; the subjects are {whence}." + unused,
    )


def _layouts(array: Array, name: str, vectors: Mapping[str, Array]) -> Iterator[Layout]:
    """The ways to see the array as a stack of images, the likeliest first."""
    if array.dtype.kind not in "uif" or not array.size:
        return
    if name == "images" and array.ndim == 3 and any(len(v) == len(array) for v in vectors.values()):
        yield Layout(array)
        return
    array, found = np.squeeze(array), []
    # MATLAB puts the pixels first and NumPy last; the other one or two axes count the images.
    for pixels in range(1, min(array.ndim, 4)):
        for leading in (False, True):
            others = array.ndim - pixels
            moved = (
                np.moveaxis(array, range(-1, -others - 1, -1), range(others)) if leading else array
            )
            if others == 1 and pixels == 3 and moved.shape[1] in (3, 4):  # as PyTorch has colour
                moved = np.moveaxis(moved, 1, -1)
            frame = moved.shape[others:]
            if others <= 2 and math.prod(frame) >= _LEAST_PIXELS and frame[2:] in ((), (3,), (4,)):
                images, each = moved.reshape(-1, *frame), moved.shape[1] if others == 2 else None
                found.append(Layout(images[..., :3] if frame[2:] else images, each))

    def merit(layout: Layout) -> tuple[bool, bool, bool, float]:
        stated = bool(_fitting(vectors, layout)) and not layout.per_subject
        images = layout.images
        return stated, _are_pictures(images), images.ndim == 4, _smoothness(images)

    yield from sorted(found, key=merit, reverse=True)


def _fitting(vectors: Mapping[str, Array], layout: Layout) -> dict[str, Array]:
    """The vectors that label these images: by one label each, or by a count for each subject."""
    n, found = len(layout.images), {}
    for name, vector in vectors.items():
        whole_numbers = vector.dtype.kind in "uif" and bool(np.all(vector == np.floor(vector)))
        if len(vector) == n and (whole_numbers or vector.dtype.kind in "US"):
            found[name] = vector
        elif whole_numbers and vector.min() >= 0 and vector.sum() == n:
            found[name] = np.repeat(np.arange(1, len(vector) + 1), vector.astype(int))
    return found


def _subjects(
    layout: Layout, vectors: Mapping[str, Array], labels: Any, what: str
) -> tuple[Array, str | None]:
    """Each image's subject, and the name of the array that gave them."""
    n, fitting = len(layout.images), _fitting(vectors, layout)
    if len(fitting) > 1:
        fitting = {k: v for k, v in fitting.items() if 1 < len(np.unique(v)) < n} or fitting
        fitting = {k: v for k, v in fitting.items() if _PEOPLE.fullmatch(k)} or fitting
    each = whole("labels", labels) if isinstance(labels, Integral) else None
    each = each or (layout.per_subject if labels is None and not fitting else None)
    if each and n % each == 0:
        return np.arange(n) // each + 1, None
    if len(fitting) == 1 and not each:
        return next(iter(fitting.values())), next(iter(fitting))
    if fitting and not each:
        ways = (
            f"{setting('labels', k)} ({len(np.unique(v))} subjects)" for k, v in fitting.items()
        )
        raise InputError(f"{what} could be labelled in several ways. Choose: {some(ways)}.")
    fault = f"is no multiple of {each}" if each else "has no labels that fit"
    raise InputError(
        f"{what} holds {count(n, 'image')}, but {'that ' * bool(each)}{fault}. Give the number of "
        f"consecutive images per subject, as in {setting('labels', 10)}, or a file with one label "
        f"per image, as in {setting('labels', 'labels.txt')}."
    )


def _label_file(given: Any) -> Array:
    path = existing_path(given)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        found = [
            a.ravel() for a in read_arrays([path]).values() if a.size == max(a.shape, default=0)
        ]
        if len(found) != 1:
            raise InputError(f"{path.name} must hold one list of labels; it holds {len(found)}.")
        return found[0]
    try:
        lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path.name} is not UTF-8 text with one label on each line.") from error
    return np.array([line.strip() for line in lines])


def _sample(images: Array) -> Array:
    return images[:: len(images) // 200 + 1].astype(np.float32)


def _smoothness(images: Array) -> float:
    """From 0 for noise towards 1: how alike neighbours are along the roughest axis of a picture."""
    sample = _sample(images)
    sample -= sample.mean(axis=(1, 2)[: sample.ndim - 1], keepdims=True)
    steps = (np.square(np.diff(sample, axis=axis)).mean() for axis in range(1, sample.ndim))
    return float(1 - max(steps) / (2 * np.square(sample).mean() + 1e-30))


def _are_pictures(images: Array) -> bool:
    return _line_length(images) is not None if images.ndim == 2 else _smoothness(images) > 0.75


def _line_length(rows: Array) -> int | None:
    """The divisor of D at which pixels differ least from those that far ahead, if it stands out."""
    sample, d = _sample(rows), rows.shape[1]

    def change(lag: int) -> float:
        return float(np.abs(sample[:, lag:] - sample[:, :-lag]).mean())

    divisors = [n for n in range(4, d // 4 + 1) if d % n == 0 and 1 / 4 <= n * n / d <= 4]
    best = min(divisors, key=change, default=0)
    if best and change(best) < min(
        change(best - 1), change(best + 1), 0.8 * change(best + best // 3)
    ):
        return best
    return None


def _symmetry(images: Array) -> float:
    """How symmetric the average's vertical gradient is. An upright face's is much so."""
    average = images.mean(axis=0, dtype=np.float64)
    if average.std() < _sample(images).std() / 10:  # it has been subtracted, and shows nothing
        return 0.0
    slopes = np.diff(average, axis=0)
    return float((slopes * slopes[:, ::-1]).sum() / (np.square(slopes).sum() + 1e-30))


def _unflattened(
    rows: Array, shape: Size | None, what: str, by_columns: bool, usual: bool
) -> tuple[Array, str]:
    n, d = rows.shape
    line, side = _line_length(rows), math.isqrt(d)
    if shape and math.prod(shape) != d:
        raise InputError(f"{what} has {d:,} pixels an image, and not {shape[0]}x{shape[1]}.")
    if not shape and not line and usual and side * side == d:
        shape = side, side
    sizes = [shape] * 2 if shape else [(line, d // line), (d // line, line)] if line else []
    ways = {}
    if sizes:
        (width, height), (across, down) = sizes
        ways = {
            "row by row": rows.reshape(n, height, width),
            "column by column": rows.reshape(n, across, down).transpose(0, 2, 1),
        }
        lines = dict(zip(ways, (width, down), strict=True))
        ways = {way: ways[way] for way in ways if lines[way] == line} or ways
    best = sorted(ways, key=lambda way: -_symmetry(ways[way]))
    clear = len(best) == 1 or (line and _symmetry(ways[best[0]]) > _symmetry(ways[best[-1]]) + 0.15)
    if not clear and not (shape or (line and usual and line == side)):
        guess = line or max(k for k in range(1, side + 1) if d % k == 0)
        raise InputError(
            f"{what} does not show the width and height of its images of {d:,} pixels. Give them, "
            f"as in {setting('shape', f'{min(guess, d // guess)}x{max(guess, d // guess)}')}."
        )
    way = best[0] if clear else "column by column" if by_columns else "row by row"
    return ways[way], f", read {way}"
