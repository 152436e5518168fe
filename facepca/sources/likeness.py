"""What the pixels say of two ways to group images: whose label does a nearest neighbour share?"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca._images import thumbnails
from facepca._types import Mask, Pixels

_LABELS = 16  # of each reading; enough to tell, and quick on any set
_IMAGES = 400


class Rival(NamedTuple):
    labels: Mapping[str, str]  # by name
    likelier: bool = False  # then it stands until the pixels refute it


def sides_with(
    rival: Rival, subjects: Mapping[str, str], images: Pixels, places: Mapping[str, int]
) -> bool:
    """Whether images that only the rival joins are alike, and those that only we join are not."""
    names = [name for name in places if name in rival.labels]
    for labels in (rival.labels, subjects):
        first = set(list(dict.fromkeys(labels[name] for name in names))[:_LABELS])
        names = [name for name in names if labels[name] in first]
    names = names[:: len(names) // _IMAGES + 1]
    sides = (np.array([labels[name] for name in names]) for labels in (subjects, rival.labels))
    ours, theirs = (side[:, None] == side for side in sides)
    if theirs.all() or not (theirs & ~ours).any():
        return False
    small = thumbnails(images, [places[name] for name in names])
    # Light can outweigh the person in the whole picture, but not in its detail.
    detail = np.sign(np.diff(np.log(small + 10), 2, axis=1)) if small.shape[1] > 3 else small
    views = [_correlations(view.reshape(len(names), -1)) for view in (small, detail)]
    mine, other = (
        max(_agreement(v, same, ~(ours & theirs)) for v in views) for same in (ours, theirs)
    )
    return not (mine > max(0.4, 3 * other)) if rival.likelier else other > max(0.4, 3 * mine)


def _agreement(likeness: NDArray[Any], same: Mask, counted: Mask) -> float:
    """How far above chance neighbours share a label: 0 to 1, and 0 if it may be luck."""
    probes = (same & counted).any(axis=1)
    if probes.sum() < 4:
        return 0.0
    chance = ((same & counted).sum(axis=1)[probes] / counted.sum(axis=1)[probes]).mean()
    nearest = np.where(counted, likeness, -np.inf)[probes].argmax(axis=1)
    lead = np.mean(same[probes, nearest] & (likeness[probes, nearest] > 0)) - chance
    return lead / (1 - chance) if lead > 2 * np.sqrt(chance * (1 - chance) / len(nearest)) else 0.0


def _correlations(rows: NDArray[Any]) -> NDArray[Any]:
    """Less what unrelated noise of this many pixels could reach."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    return rows @ rows.T - 4 / np.sqrt(rows.shape[1])
