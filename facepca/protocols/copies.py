"""The one finder of copies: images that are the same shot, even if resized or saved again."""

import hashlib

import numpy as np

from facepca._images import thumbnails
from facepca._products import chunks
from facepca._types import Pixels, Positions, Singles
from facepca.faces import FaceSet

# Two shots differ somewhere; two copies nowhere. So the measure is the largest difference
# between standardised thumbnails. Below the first bound lie only copies, above the second none.
_SURELY, _AT_MOST = 0.06, 0.25
_ALIKE = 0.95  # no pair that correlates less can be within the second bound


def find_shots(faces: FaceSet) -> Positions:
    """For each image, the position of the first that is the same shot.

    Identical images are one shot whatever their labels. Within a subject, so are images that are
    four times as close as the closest different shots of the set.
    """
    images = faces.images
    first: dict[bytes, int] = {}
    digests = (hashlib.sha256(np.ascontiguousarray(image).data).digest() for image in images)
    shots = np.array([first.setdefault(digest, n) for n, digest in enumerate(digests)], np.intp)

    pairs, nearest = [], []
    for group in faces.by_subject.values():
        if len(group) < 2:
            continue
        small = _standardised(images, group)
        for place in range(1, len(group)):
            likeness = small[:place] @ small[place] / small.shape[1]
            rivals = np.flatnonzero(likeness >= min(_ALIKE, likeness.max()))
            gaps = np.abs(small[rivals] - small[place]).max(axis=1)
            near = (gaps <= _AT_MOST) & (likeness[rivals] >= _ALIKE)
            pairs += [
                (g, group[r], group[place]) for g, r in zip(gaps[near], rivals[near], strict=True)
            ]
            nearest += np.sort(gaps[~near])[:1].tolist()

    # Pairs that fill the doubtful range, as a fixed camera gives, leave only the sure bound.
    limit = np.clip(np.quantile(nearest, 0.05) / 4, _SURELY, _AT_MOST) if nearest else _SURELY
    for gap, one, other in pairs:
        if gap < limit and shots[one] != shots[other]:
            low, high = sorted((shots[one], shots[other]))
            shots[shots == high] = low
    return shots


def misfiled(faces: FaceSet) -> dict[int, int]:
    """For each image that is also filed under another subject, the position of that copy."""
    small, found = _standardised(faces.images, np.arange(len(faces))), {}
    codes = np.unique(faces.subjects, return_inverse=True)[1]
    for part in chunks(len(faces), 256):
        likeness = small[part] / small.shape[1] @ small.T
        likeness[codes[part, None] == codes] = -1
        nearest = likeness.argmax(axis=1)
        gaps = np.abs(small[part] - small[nearest]).max(axis=1)
        for place in np.flatnonzero((likeness.max(axis=1) >= _ALIKE) & (gaps <= _AT_MOST)):
            found[part.start + int(place)] = int(nearest[place])
    return found


def _standardised(images: Pixels, positions: Positions) -> Singles:
    small = thumbnails(images, positions).reshape(len(positions), -1)
    small -= small.mean(axis=1, keepdims=True)
    return small / np.maximum(small.std(axis=1, keepdims=True), 1)  # a flat one resembles nothing
