"""What aligning gains: the same images as given, cut by the cascade's box, and aligned."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from facepca._progress import progress
from facepca._types import Pixels
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet, Preparation
from facepca.matching import identify
from facepca.photos.cropping import cut_face, fade
from facepca.photos.finding import find_faces
from facepca.protocols.splits import generator, random_splits, shots_by_subject, supports
from facepca.scores import Scores
from facepca.sources.geometry import DEFAULT_FRAME, resample
from facepca.sources.images import listed
from facepca.sources.labels import AUTO
from facepca.sources.pixels import read_image

STAGES = ("as given", "the cascade's box", "aligned")
_PEOPLE, _EACH, _SPLITS = 24, 5, 10


class AlignmentTrial(NamedTuple):
    """Some of a set's images at each of `STAGES`. What the data cannot support is empty."""

    tried: int  # images
    stages: dict[str, FaceSet]  # those in which a face was found
    scores: dict[str, Scores]  # of eigenfaces, from `known` images per subject
    known: int = 0
    n_components: int = 0


def try_alignment(
    faces: FaceSet, source: Any = None, shape: Any = None, labels: Any = None, seed: int = 0
) -> AlignmentTrial:
    """Eigenfaces before and after. The arguments after `faces` are those that loaded them."""
    rng, groups = generator(seed), shots_by_subject(faces)
    groups = sorted((rng.permutation(g)[:_EACH] for g in groups), key=len, reverse=True)
    sample = faces[np.sort(np.concatenate(groups[:_PEOPLE]))]
    originals = _originals(sample, source, shape, labels)
    each = [_stages(next(originals), face) for face in progress(sample.images, "Aligning")]
    found = [n for n, images in enumerate(each) if images]
    if 2 * len(found) < len(sample):
        return AlignmentTrial(len(sample), {}, {})
    stages = {
        stage: replace(sample[found], images=np.array([each[n][place] for n in found]))
        for place, stage in enumerate(STAGES)
    }
    known = next((k for k in (2, 1) if supports(sample[found], 2, k + 1)), 0)
    if not known:
        return AlignmentTrial(len(sample), stages, {})
    splits, scores = random_splits(sample[found], known, _SPLITS, seed), {}
    model = Eigenfaces(50, "image", clip_to_rank=True)
    for stage, cut in stages.items():
        scores[stage] = Scores.join(
            identify(model.fit(cut[gallery].images), cut[gallery], cut[test], "euclidean")
            for _, gallery, test in splits
        )
    return AlignmentTrial(len(sample), stages, scores, known, model.n_components_)


def _originals(sample: FaceSet, source: Any, shape: Any, labels: Any) -> Iterator[Pixels]:
    if sample.origin.preparation is not Preparation.CROPPED:
        yield from sample.images
        return
    with listed(source, None, shape, labels or AUTO) as listing:
        files = {file.name: file for file in listing.files}
        yield from (read_image(files[name]) for name in sample.names.tolist())


def _stages(image: Pixels, loaded: Pixels) -> list[Pixels]:
    """The image at each stage, or nothing. Of several faces, it takes the one that was loaded."""
    if not (found := find_faces(image)):
        return []
    size = (loaded.shape[1], loaded.shape[0])
    gaps = [np.abs(cut_face(image, f.points, size) - loaded.astype(float)).mean() for f in found]
    face = found[np.argmin(gaps)]
    return [
        resample(image, DEFAULT_FRAME),
        cut_face(image, face.guess, DEFAULT_FRAME),
        fade(cut_face(image, face.points, DEFAULT_FRAME)),
    ]
