"""How a face set, a split, a fitted model and matches show themselves in Jupyter."""

from functools import singledispatch

import numpy as np
from markupsafe import Markup

from facepca.base import count
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.protocols.splits import Split
from facepca.report import pictures, words
from facepca.report.blocks import block

_SHOWN = 8


def summarize(thing: object) -> str | None:
    parts = _parts(thing)
    return str(block(*parts)) if parts else None


@singledispatch
def _parts(thing: object) -> list[str | Markup]:
    return []


@_parts.register
def _face_set(faces: FaceSet) -> list[str | Markup]:
    firsts = np.sort(np.unique(faces.subjects, return_index=True)[1])
    shown = faces[firsts if len(firsts) >= _SHOWN else slice(None)][:_SHOWN]
    height, width = faces.shape
    labels = [(s, f"image {n}") for s, n in zip(shown.subjects, shown.numbers, strict=True)]
    return [
        f"{faces.origin.name}: {count(len(faces), 'image')} of "
        f"{count(len(faces.people), 'subject')}, {width}×{height} pixels.",
        pictures.faces(shown.images, labels, columns=_SHOWN),
    ]


@_parts.register
def _split(split: Split) -> list[str | Markup]:
    return [words.of_split(split.faces, split)]


@_parts.register
def _model(model: Eigenfaces) -> list[str | Markup]:
    if not hasattr(model, "components_"):
        return []
    text = (
        f"{count(model.n_components_, 'eigenface')} of {count(len(model.mean_), 'pixel')}, which "
        f"keep {words.percent(model.variance_kept_)} of the variance."
    )
    if model.image_shape_ is None:
        return [text]
    average, first = model.mean_.reshape(model.image_shape_), model.components_[: _SHOWN - 1]
    return [text, pictures.average_and_basis(average, first, (), model.standardize == "image")]


@_parts.register
def _matches(matches: Matches) -> list[str | Markup]:
    right, wrong = (
        np.flatnonzero(matches.correct),
        np.flatnonzero(matches.enrolled & ~matches.correct),
    )
    return [
        f"Correct: {words.tally(matches)}; 95% interval {words.span(matches.interval)}. "
        + words.cautions(matches),
        pictures.pairs(matches, [*right[: 4 - len(wrong[:2])], *wrong[:2]]),
    ]
