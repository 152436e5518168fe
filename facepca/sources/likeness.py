"""What the pixels say of two ways to group images: whose label does a nearest neighbour share?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca._images import thumbnails
from facepca._types import Mask, Pixels

_LABELS = 16  # of each reading; enough to tell, and quick on any set
_IMAGES = 400


def support(
    ours: Mapping[str, str], theirs: Mapping[str, str], images: Pixels, places: Mapping[str, int]
) -> tuple[float, float]:
    """How well the pixels bear out each of two readings where they differ: 0 is chance, 1 is full.

    Support that may be luck counts as none, and the second reading is held to the stricter test.
    """
    names = [name for name in places if name in theirs]
    for labels in (theirs, ours):
        first = set(list(dict.fromkeys(labels[name] for name in names))[:_LABELS])
        names = [name for name in names if labels[name] in first]
    names = names[:: len(names) // _IMAGES + 1]
    sides = (np.array([labels[name] for name in names]) for labels in (ours, theirs))
    a, b = (side[:, None] == side for side in sides)
    if b.all() or (a == b).all():
        return 1.0, 0.0
    small = thumbnails(images, [places[name] for name in names])
    # Light can outweigh the person in the whole picture, but not in its detail.
    detail = np.sign(np.diff(np.log(small + 10), 2, axis=1)) if small.shape[1] > 3 else small
    views = [_correlations(view.reshape(len(names), -1)) for view in (small, detail)]
    return max(_agreement(v, a, b, 1) for v in views), max(_agreement(v, b, a, 2) for v in views)


def _agreement(likeness: NDArray[Any], same: Mask, other: Mask, errors: int) -> float:
    """How far above chance neighbours share a label; 0 within so many standard errors of it."""
    # A finer reading is tried within the other's groups, and any other beyond what both join.
    counted = ~(same & other) if (same & ~other).any() else other & ~np.eye(len(same), dtype=bool)
    probes = (same & counted).any(axis=1) & (~same & counted).any(axis=1)
    if probes.sum() <= 2 * errors:
        return 0.0
    chance = ((same & counted).sum(axis=1)[probes] / counted.sum(axis=1)[probes]).mean()
    nearest = np.where(counted, likeness, -np.inf)[probes].argmax(axis=1)
    lead = np.mean(same[probes, nearest] & (likeness[probes, nearest] > 0)) - chance
    luck = errors * np.sqrt(chance * (1 - chance) / len(nearest))
    return float(lead / (1 - chance)) if lead > luck else 0.0


def _correlations(rows: NDArray[Any]) -> NDArray[Any]:
    """Less what unrelated noise of this many pixels could reach."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    return rows @ rows.T - 4 / np.sqrt(rows.shape[1])
