"""Reference people from ORL, who give a small gallery a crowd to be compared with."""

from collections.abc import Iterable

import numpy as np

from facepca._products import chunks
from facepca._types import Floats, Pixels, Positions
from facepca.eigenfaces import standardize_images
from facepca.faces import FaceSet
from facepca.methods.described import with_area
from facepca.photos.framing import Framing
from facepca.photos.landmarks import learnt
from facepca.sources.geometry import resample
from facepca.sources.loading import load_faces

CROWD = 20  # so many known people need no others
_SAME_SHOT = 0.97  # the correlation of two thumbnails


def reference_people(framing: Framing, beside: Iterable[FaceSet]) -> tuple[Pixels, Positions]:
    """Four framed images of each ORL subject whom `beside` does not show, and whose they are."""
    orl, landmarks = load_faces(), learnt()["orl"].astype(complex)
    framed = np.array([framing.cut(*pair) for pair in zip(orl.images, landmarks, strict=True)])
    plain = np.array([resample(image, framing.size) for image in orl.images])
    ours, likeness = _thumbnails(np.concatenate([framed, plain])), np.zeros(2 * len(orl))
    for faces in beside:
        for run in chunks(len(faces), 1000):
            likeness = np.maximum(likeness, (ours @ _thumbnails(faces[run].images).T).max(axis=1))
    per_person = likeness.reshape(2, len(orl.people), -1).max(axis=(0, 2))
    absent = np.array(orl.people)[per_person < _SAME_SHOT]
    chosen = np.isin(orl.subjects, absent) & (orl.numbers % 3 == 1)
    return framed[chosen], np.arange(chosen.sum()) // 4


def _thumbnails(images: Pixels) -> Floats:
    small = with_area(images, 24 * 24).reshape(len(images), -1)
    return standardize_images(small) / np.sqrt(small.shape[1])
