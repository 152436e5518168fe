"""What the pixels say of two readings of the names: whose label does a nearest neighbour share?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca._images import thumbnails
from facepca._types import Mask, Pixels

_LABELS = 16  # of each reading; enough to tell, and quick on any set
_IMAGES = 400


@dataclass(frozen=True)
class Likeness:
    likeness: list[NDArray[Any]]  # between all images: of the whole picture, and of its detail
    ours: Mask  # whether two images share a label
    theirs: Mask

    @classmethod
    def of(
        cls, images: Pixels, places: Mapping[str, int], *readings: Mapping[str, str]
    ) -> "Likeness":
        names = [name for name in places if all(name in reading for reading in readings)]
        for reading in readings[::-1]:
            first = set(list(dict.fromkeys(reading[name] for name in names))[:_LABELS])
            names = [name for name in names if reading[name] in first]
        names = names[:: len(names) // _IMAGES + 1]
        small = thumbnails(images, [places[name] for name in names])
        # Light can outweigh the person in the whole picture, but not in its detail.
        logs = np.log(small + 10)
        detail = np.sign(np.diff(logs, 2, axis=1)) if logs.shape[1] > 3 else logs
        rows = (view.reshape(len(names), -1) for view in (small, detail))
        labels = (np.array([reading[name] for name in names]) for reading in readings)
        ours, theirs = (label[:, None] == label for label in labels)
        return cls([_correlations(view) for view in rows], ours, theirs)

    @property
    def refutes_ours(self) -> bool:
        return self._refutes(self.ours, self.theirs)

    @property
    def refutes_theirs(self) -> bool:
        return self._refutes(self.theirs, self.ours)

    @property
    def joins(self) -> bool:
        """Whether images of two of our subjects look alike where the rival makes them one."""
        return self._agreement(self.theirs, ~self.ours) > 0.5

    def _refutes(self, weak: Mask, strong: Mask) -> bool:
        # Pairs that both readings join say nothing of which is right.
        counted = ~(weak & strong)
        low, high = self._agreement(weak, counted), self._agreement(strong, counted)
        return high > 0.4 and low < high / 3

    def _agreement(self, same: Mask, counted: Mask) -> float:
        """How far above chance neighbours share a label: 0 to 1, and 0 if it may be luck."""
        probes = (same & counted).any(axis=1)
        if probes.sum() < 4:
            return 0.0
        chance = ((same & counted).sum(axis=1)[probes] / counted.sum(axis=1)[probes]).mean()
        best = 0.0
        for likeness in self.likeness:
            nearest = np.where(counted, likeness, -np.inf)[probes].argmax(axis=1)
            hits = same[probes, nearest] & (likeness[probes, nearest] > 0)
            if hits.mean() - chance > 2 * np.sqrt(chance * (1 - chance) / len(hits)):
                best = max(best, (hits.mean() - chance) / (1 - chance))
        return best


def _correlations(rows: NDArray[Any]) -> NDArray[Any]:
    """Less what unrelated noise of this many pixels could reach."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    return rows @ rows.T - 4 / np.sqrt(rows.shape[1])
