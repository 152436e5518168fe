"""What the primer found."""

from collections.abc import Mapping

import numpy as np

from facepca.base import count
from facepca.faces import FaceSet
from facepca.report import words


def compression(train: FaceSet, needed: Mapping[float, int], share: float = 0.9) -> str:
    """How few numbers keep this share of the training faces' variance."""
    return (
        f"The {len(train):,} training faces of {train.origin.name} have "
        f"{np.prod(train.shape):,} pixels each, yet {count(needed[share], 'number')} per face can "
        f"keep {words.percent(share, 0)} of their variance."
    )
