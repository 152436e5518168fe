"""Telling faces from other things."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from facepca._types import Pixels
from facepca.base import count
from facepca.eigenfaces import Eigenfaces
from facepca.methods.detector import FaceDetector
from facepca.methods.windows import SIDE
from facepca.photos.reading import Photo
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, over, paragraphs, table, titled
from facepca.studies.verification import Verification, roc_area_interval

_MOST_PHOTOGRAPHS = 8


def projected_patches(patches: Mapping[str, Pixels], space: Eigenfaces) -> Block:
    """Patches beside their projections, with the distance of each from face space."""
    images = np.array(list(patches.values()))
    delta = dict(zip(patches, space.distance_from_face_space(images), strict=True))
    cards = (
        pictures.card(
            "plain",
            pictures.faces([patches[name], projection], [name, "projected"], columns=2),
            f"δ = {words.number(delta[name])}",
        )
        for name, projection in zip(patches, space.reconstruct(images), strict=True)
    )
    onto = count(space.n_components_, "eigenface")
    order = words.listing(sorted(delta, key=lambda name: delta[name]))
    return paragraphs(
        figure(f"Each patch beside its projection onto {onto}.", pictures.cards(cards, 3)),
        f"By δ, from most to least like a face: {order}.",
    )


def detection_scores(delta: Verification, likeness: Verification) -> Block:
    """Both scores of faces and of other patches, with their ROC areas. `likeness` is negated."""
    both = {"δ": (delta, 1), "Likeness": (likeness, -1)}
    panels, rows = [], []
    for name, (scores, sign) in both.items():
        groups = {"faces": sign * scores.genuine, "other patches": sign * scores.impostor}
        panels.append(titled(name, charts.histograms(groups, name)))
        ends = roc_area_interval(scores.genuine, scores.impostor)
        area = over(
            words.rounded(scores.roc_area, 3), " to ".join(words.rounded(x, 3) for x in ends)
        )
        rows.append([name, words.against_chance(ends), area])
    return paragraphs(
        figure("Faces should have a small δ and a large likeness.", *panels),
        table(
            "Each ROC area stands over its 95% interval.", ["Score", "Verdict", "ROC area"], rows, 2
        ),
    )


class Scans(NamedTuple):
    """The detector's best windows in each photograph, and the figures of the first few."""

    found: list[dict[str, Any]]
    skipped: list[dict[str, str]]
    figure: Block


def scans(detector: FaceDetector, photos: Iterable[Photo]) -> Scans:
    """Search each photograph, and draw its best windows beside the map of all."""
    found, skipped, shown = [], [], list[Block]()
    for name, image, problem in photos:
        if image is None or min(image.shape) < SIDE:
            reason = problem or f"it is under {SIDE} pixels wide or high"
            skipped.append({"name": name, "reason": reason})
            continue
        best, likeness = detector.scan(image)
        found.append({"name": name, "boxes": best})
        if len(shown) < _MOST_PHOTOGRAPHS:
            marked = pictures.boxed(image, [(b.left, b.top, b.side, b.side) for b in best])
            bright = pictures.picture_of(255 * likeness**2, side=420)
            both = [marked, bright.resize(marked.size, Image.Resampling.NEAREST)]
            values = words.listing(words.rounded(box.likeness, 2) for box in best)
            pair = pictures.faces(both, [name, "likeness to a face"], columns=2, large=True)
            shown.append(figure(f"{name}. The likeness in the boxes: {values}.", pair))
    more = len(found) - len(shown)
    rows = [list(entry.values()) for entry in skipped]
    drawn = paragraphs(
        *shown,
        f"The JSON has the boxes of the other {count(more, 'photograph')}." * bool(more),
        table("Not searched.", ["File", "Reason"], rows, 2) if rows else None,
    )
    return Scans(found, skipped, drawn)
