"""The one finder of copies: images of the same shot, even if resized, mirrored or shifted.

Two shots differ somewhere, and two copies nowhere. So the measure is the *gap*: the largest
difference between two standardised thumbnails.
"""

import hashlib
import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facepca._images import thumbnails
from facepca._products import chunks
from facepca._types import Mask, Pixels, Positions, Singles
from facepca.faces import IMAGE_SUFFIXES, FaceSet, ImageSet

_SURE_GAP = 0.06  # below it lie only copies
_WIDEST_GAP = 0.25  # above it lie none
_ALIKE = 0.95  # no pair that correlates less can be within the widest gap
_REACH = 2  # pixels by which a copy may be shifted
_AT_ONCE = 64  # images that are compared with all the others in one step
_GRID = 12  # pixels each way, which are sampled to find a shift
_SHIFTS = np.array(list(product(range(-_REACH, _REACH + 1), repeat=2)))
_HALF_THE_SHIFTS = _SHIFTS[len(_SHIFTS) // 2 :]  # none, and one of each two opposites
_ALL_SHIFTS = np.vstack([_HALF_THE_SHIFTS, -_HALF_THE_SHIFTS[1:]])
# What a tool does to a file's name when it saves a cut of it alongside.
_DERIVED = re.compile(rf"(?i:[ _.-](?:crop(?:ped)?|cut|aligned))?{IMAGE_SUFFIXES}")


class _Pair(NamedTuple):
    gap: float
    one: int
    other: int


class _Thumbnails(NamedTuple):
    images: Singles
    positions: Positions  # in the set


def find_copy_groups(faces: FaceSet) -> Positions:
    """For each image, the position of the first of its group of copies.

    Identical images are copies whatever their labels. Within a subject, so are images that are
    four times as close as the closest different shots of the set. So are files such as s1/1.pgm
    and s1/1.png: pixels cannot show cheaply that one is a cut of the other.
    """
    images = faces.images
    digests = [hashlib.sha256(np.ascontiguousarray(image).data).digest() for image in images]
    pairs = [*_with_one_key(digests)]
    pairs += _with_one_key(zip(faces.subjects.tolist(), _stems(faces), strict=True))
    closest_different = []
    for own in faces.by_subject.values():
        if len(own) < 2:
            continue
        small = _standardised_thumbnails(images, own)
        for part in chunks(len(own), _AT_ONCE):
            so_far = slice(part.stop)
            some = _Thumbnails(small[part], own[part])
            others = _Thumbnails(small[so_far], own[so_far])
            earlier = some.positions[:, None] > others.positions
            alike, different = _alike_pairs(some, others, compared=earlier)
            pairs += alike
            closest_different += different
        pairs += _shifted_pairs(images, own, own, _HALF_THE_SHIFTS)
    return _joined(len(faces), pairs, _limit(closest_different))


def with_their_copies(pictures: ImageSet, chosen: Mask) -> Mask:
    """The chosen pictures and every copy of one. They need no subjects."""
    images = pictures.images
    if images.ndim == 4:
        images = images[..., 1]  # green is most of the grey
    small = _standardised_thumbnails(images, np.arange(len(images)))
    pairs = [*_with_one_key(_stems(pictures))]
    closest_different = []
    found = chosen
    new = np.flatnonzero(chosen)
    while len(new) and not found.all():  # a copy of a copy is one too
        rest = np.flatnonzero(~found)
        others = _Thumbnails(small[rest], rest)
        for part in chunks(len(new), _AT_ONCE):
            some = _Thumbnails(small[new[part]], new[part])
            alike, different = _alike_pairs(some, others)
            pairs += alike
            closest_different += different
        pairs += _shifted_pairs(images, new, rest, _ALL_SHIFTS)
        groups = _joined(len(images), pairs, _limit(closest_different))
        linked = np.isin(groups, groups[found])
        new = np.flatnonzero(linked & ~found)
        found = linked
    return found


def misfiled(faces: FaceSet) -> dict[int, int]:
    """For each image that is also filed under another subject, the position of that copy."""
    small = _standardised_thumbnails(faces.images, np.arange(len(faces)))
    rows = small.reshape(len(faces), -1)
    subjects = np.unique(faces.subjects, return_inverse=True)[1]
    found = {}
    for part in chunks(len(faces), 256):
        correlations = rows[part] / rows.shape[1] @ rows.T
        correlations[subjects[part, None] == subjects] = -1
        nearest = correlations.argmax(axis=1)
        gaps = np.abs(rows[part] - rows[nearest]).max(axis=1)
        copied = (correlations.max(axis=1) >= _ALIKE) & (gaps <= _WIDEST_GAP)
        for place in np.flatnonzero(copied):
            found[part.start + int(place)] = int(nearest[place])
    return found


def _stems(pictures: FaceSet | ImageSet) -> list[Hashable]:
    """Each file's name without its ending. What is no file gets a key of its own."""
    stems: list[Hashable] = []
    for position, name in enumerate(pictures.names.tolist()):
        stem = _DERIVED.sub("", name)
        stems.append(position if stem == name else stem)
    return stems


def _with_one_key(keys: Iterable[Hashable]) -> Iterator[_Pair]:
    first: dict[Hashable, int] = {}
    for position, key in enumerate(keys):
        if first.setdefault(key, position) != position:
            yield _Pair(0.0, first[key], position)


def _alike_pairs(
    some: _Thumbnails, others: _Thumbnails, compared: Mask | bool = True
) -> tuple[list[_Pair], list[float]]:
    """Possible copies of some images among others, and each one's gap to the closest other shot.

    `compared`, of shape (some, others), says which pairs to look at.
    """
    pairs, closest_different = _compare(some, others, compared)
    mirrored = some._replace(images=some.images[:, :, ::-1])
    mirrored_pairs, _ = _compare(mirrored, others, compared)
    return pairs + mirrored_pairs, closest_different


def _compare(
    some: _Thumbnails, others: _Thumbnails, compared: Mask | bool
) -> tuple[list[_Pair], list[float]]:
    """`_alike_pairs` without the mirror images."""
    own_rows = some.images.reshape(len(some.images), -1)
    other_rows = others.images.reshape(len(others.images), -1)
    correlations = np.where(compared, own_rows @ other_rows.T / own_rows.shape[1], -np.inf)

    # A gap costs far more than a correlation, so only the closest get one.
    needed = np.minimum(_ALIKE, correlations.max(axis=1, keepdims=True))
    own, other = np.nonzero(compared & (correlations >= needed))
    gaps = np.empty(len(own), np.float32)
    for part in chunks(len(own)):
        gaps[part] = np.abs(own_rows[own[part]] - other_rows[other[part]]).max(axis=1)

    alike = (gaps <= _WIDEST_GAP) & (correlations[own, other] >= _ALIKE)
    pairs = _pairs(gaps[alike], some.positions[own[alike]], others.positions[other[alike]])
    closest = np.full(len(own_rows), np.inf)
    np.minimum.at(closest, own[~alike], gaps[~alike])
    return pairs, closest[closest < np.inf].tolist()


def _pairs(gaps: Singles, ones: Positions, others: Positions) -> list[_Pair]:
    return list(map(_Pair, gaps.tolist(), ones.tolist(), others.tolist()))


def _shifted_pairs(
    images: Pixels, some: Positions, others: Positions, shifts: Positions
) -> Iterator[_Pair]:
    """The pairs that agree far better after a shift than before it, with their gap after it.

    The first of the `shifts` must be none at all.
    """
    if min(images.shape[1:]) < _GRID + 2 * _REACH:
        return
    still = _samples(images, others, shifts[:1])[:, 0]
    for part in chunks(len(some), _AT_ONCE):
        correlations = _samples(images, some[part], shifts) @ still.T  # (some, shifts, others)
        unshifted = correlations[:, :1]
        needed = np.maximum(_ALIKE, 1 - (1 - unshifted) / 4)
        better = correlations > needed
        better[:, 0] = False
        better &= some[part, None, None] != others
        own, shift, other = np.unravel_index(np.flatnonzero(better), better.shape)
        yield from _pairs_after(images, some[part][own], shifts[shift], others[other])


def _pairs_after(
    images: Pixels, moved: Positions, shifts: Positions, still: Positions
) -> Iterator[_Pair]:
    """Each pair with its gap after its shift.

    The border is left out, since there a shift brings in whatever the tool had.
    """
    inner = (images.shape[1] - 2 * _REACH, images.shape[2] - 2 * _REACH)
    windows = sliding_window_view(images, inner, axis=(1, 2))
    for part in chunks(len(moved), _AT_ONCE):
        top, left = _REACH + shifts[part].T
        shifted_back = windows[moved[part], top, left]
        centred = windows[still[part], _REACH, _REACH]
        every = np.arange(len(centred))
        first = _standardised_thumbnails(shifted_back, every)
        second = _standardised_thumbnails(centred, every)
        gaps = np.abs(first - second).max(axis=(1, 2))
        yield from _pairs(gaps, moved[part], still[part])


def _samples(images: Pixels, positions: Positions, shifts: Positions) -> Singles:
    """(images, shifts, samples): grids of pixels, whose products are their correlations."""
    rows = _grid(images.shape[1]) + shifts[:, :1]
    columns = _grid(images.shape[2]) + shifts[:, 1:]
    sampled = images[positions[:, None, None, None], rows[:, :, None], columns[:, None, :]]
    grids = _standardised(sampled.reshape(-1, _GRID, _GRID).astype(np.float32))
    return grids.reshape(len(positions), len(shifts), -1) / np.float32(_GRID)


@cache
def _grid(side: int) -> Positions:
    return np.linspace(_REACH, side - 1 - _REACH, _GRID).astype(np.intp)


def _limit(closest_different: list[float]) -> float:
    """The widest gap between copies. A fixed camera, whose shots are close, leaves the sure one."""
    if not closest_different:
        return _SURE_GAP
    return float(np.clip(np.quantile(closest_different, 0.05) / 4, _SURE_GAP, _WIDEST_GAP))


def _joined(images: int, pairs: Iterable[_Pair], limit: float) -> Positions:
    groups = np.arange(images)
    for gap, one, other in pairs:
        if gap < limit and groups[one] != groups[other]:
            first, later = sorted((groups[one], groups[other]))
            groups[groups == later] = first
    return groups


def _standardised_thumbnails(images: Pixels, positions: Positions) -> Singles:
    return _standardised(thumbnails(images, positions))


def _standardised(images: Singles) -> Singles:
    centred = images - images.mean(axis=(1, 2), keepdims=True)
    return centred / np.maximum(centred.std(axis=(1, 2), keepdims=True), 1)  # flat is like nothing
