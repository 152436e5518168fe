"""Which array of a file holds the faces, and which way round it lies."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepca._images import made_visible, scaled_images
from facepca._types import Size
from facepca.base import InputError, setting, some
from facepca.faces import Origin, positions, subject_names
from facepca.sources.arrays import Array, is_colour
from facepca.sources.geometry import parse_size
from facepca.sources.labels import AUTO, fitting, given_labels, stored_labels, vectors_in
from facepca.sources.listing import File, Listing
from facepca.sources.schemes import Fields

_USUAL = {"images": "subjects", "fea": "gnd"}  # these pairs need no evidence
_LEAST_PIXELS = 16
_UPRIGHT = 0.5  # the least symmetry that shows which way is up


class Layout(NamedTuple):
    images: Array  # (n, D), (n, height, width) or (n, height, width, 3)
    per_subject: int | None = None  # if the array has an axis for the subjects


def array_listing(arrays: Mapping[str, Array], path: Path, shape: Any, labels: Any) -> Listing:
    """The images of these arrays; with their subjects, unless `labels` is None."""
    arrays, roles = _joined(arrays, path.name)
    vectors, size = vectors_in(arrays), shape and parse_size(shape, "shape")
    name, (images, each) = _faces_in(arrays, vectors, path.name)
    what, n, used, order = f"{name} {arrays[name].shape} in {path.name}", len(images), None, ""
    names, fields = [str(place + 1) for place in range(n)], dict[str, Fields]()
    if labels is not None:
        used = stored_labels(vectors, n, what) if labels is AUTO else str(labels)
        stored = fitting(vectors, n).get(used or "")
        given = each if labels is AUTO else labels
        subjects = subject_names(given_labels(given, n, what) if stored is None else stored)
        names = [f"{who}/{k}" for who, k in zip(subjects, positions(subjects), strict=True)]
        fields = {name: {"subject": who} for name, who in zip(names, subjects, strict=True)}
        for own, role in zip(fields.values(), roles, strict=False):
            own["split"] = role
    if images.ndim == 2:
        by_columns = path.suffix.lower() == ".mat"
        images, order = _unflattened(images, size, what, by_columns, name == "fea")
    elif size and size != images.shape[2:0:-1]:
        raise InputError(
            f"{what} holds images of {images.shape[2]}x{images.shape[1]}; leave out shape."
        )
    others = [key for key, array in arrays.items() if array.size > 1 and key not in (name, used)]
    how = f"The faces are the array {name}{order}."
    how += f" Not used: {some(others)}." if others else ""
    images, notes = made_visible(images)
    files = [File(n, 0, None, image) for n, image in zip(names, scaled_images(images), strict=True)]
    scheme = f"the array {used}" if used in vectors else "the labels given, or the array's order"
    return Listing(files, [], fields, scheme, origin=Origin(notes=(how, *notes)))


def _joined(arrays: Mapping[str, Array], source: str) -> tuple[Mapping[str, Array], list[str]]:
    """Parts such as trainX and testX as one array, with their labels; and each image's role."""
    parts = {r: {k: a for k, a in arrays.items() if r in k.lower()} for r in ("train", "test")}
    if not all(len(part) > 1 and part.keys() - vectors_in(part).keys() for part in parts.values()):
        return arrays, []
    images, subjects, names = [], [], []
    for part in parts.values():
        name, layout = _faces_in(part, vectors := vectors_in(part), source)
        if not (used := stored_labels(vectors, len(layout.images), f"{name} in {source}")):
            return arrays, []
        images.append(layout.images)
        subjects += subject_names(fitting(vectors, len(layout.images))[used])
        names.append((name, used))
    if images[0].shape[1:] != images[1].shape[1:]:
        raise InputError(f"The training and test images of {source} differ in size.")
    faces, labels = map(" + ".join, zip(*names, strict=True))
    roles = [role for role, own in zip(parts, images, strict=True) for _ in own]
    return {faces: np.concatenate(images), labels: np.array(subjects)}, roles


def _faces_in(
    arrays: Mapping[str, Array], vectors: Mapping[str, Array], source: str
) -> tuple[str, Layout]:
    usual = [name for name in arrays if _USUAL.get(name) in arrays]
    each = ((name, _layouts(arrays[name], name, vectors)) for name in usual or arrays)
    found = {k: best for k, ways in each if k not in vectors and (best := next(ways, None))}
    if len(found) > 1:
        found = {name: one for name, one in found.items() if _are_pictures(one.images)} or found
    if len(found) != 1:
        held = some((f"{name} {arrays[name].shape}" for name in found or arrays), 10)
        raise InputError(
            f"{source} holds {'several arrays' if found else 'no array'} that could be the images: "
            f"it holds {held or 'no numbers or text'}. Save the faces as `images` and their labels "
            "as `subjects`."
        )
    return found.popitem()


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
            last = range(-1, -others - 1, -1)
            moved = np.moveaxis(array, last, range(others)) if leading else array
            if others == 1 and pixels == 3 and moved.shape[1] in (3, 4):  # as PyTorch has colour
                moved = np.moveaxis(moved, 1, -1)
            frame = moved.shape[others:]
            if others <= 2 and math.prod(frame) >= _LEAST_PIXELS and frame[2:] in ((), (3,), (4,)):
                images, each = moved.reshape(-1, *frame), moved.shape[1] if others == 2 else None
                found.append(Layout(images[..., :3] if frame[2:] else images, each))

    def merit(layout: Layout) -> tuple[bool, bool, int, float]:
        stated = bool(fitting(vectors, len(layout.images))) and not layout.per_subject
        images = layout.images
        colour = 0 if images.ndim < 4 else 1 if is_colour(images[:50]) else -1
        return stated, _are_pictures(images), colour, _smoothness(images)

    yield from sorted(found, key=merit, reverse=True)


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
    beside = {best - 1: 1, best + 1: 1, best + best // 3: 0.8}
    return best if best and all(change(best) < s * change(n) for n, s in beside.items()) else None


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
    # Faces in profile are not symmetric, and no face is wider than it is tall: then we cannot tell.
    clear = len(best) == 1 or (
        line
        and _symmetry(ways[best[0]]) > max(_symmetry(ways[best[1]]) + 0.15, _UPRIGHT)
        and ways[best[0]].shape[1] >= ways[best[0]].shape[2]
    )
    if not clear and not (shape or (line and usual and line == side)):
        guess = line or max(k for k in range(1, side + 1) if d % k == 0)
        raise InputError(
            f"{what} does not show the width and height of its images of {d:,} pixels. Give them, "
            f"as in {setting('shape', f'{min(guess, d // guess)}x{max(guess, d // guess)}')}."
        )
    way = best[0] if clear else "column by column" if by_columns else "row by row"
    return ways[way], f", read {way}"
