"""How a face set, a split, a fitted model and matches show themselves in Jupyter."""

import numpy as np

from facepca.base import count
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.protocols.splits import Split
from facepca.report import pictures, words
from facepca.report.blocks import block

_SHOWN = 8


def summarize(it: object) -> str | None:
    """The HTML, or None for what has nothing to show, such as a model that is not fitted."""
    picture = None
    if isinstance(it, Split):
        text = words.of_split(it.faces, it)
    elif isinstance(it, FaceSet):
        firsts = [own[0] for own in it.by_subject.values()]
        shown = it[firsts if len(firsts) >= _SHOWN else slice(None)][:_SHOWN]
        labels = [(s, f"image {n}") for s, n in zip(shown.subjects, shown.numbers, strict=True)]
        sizes = f"{count(len(it), 'image')} of {count(len(it.people), 'subject')}"
        text = f"{it.origin.name}: {sizes}, {it.shape[1]}×{it.shape[0]} pixels."
        picture = pictures.faces(shown.images, labels, columns=_SHOWN)
    elif isinstance(it, Matches):
        right, wrong = np.flatnonzero(it.correct), np.flatnonzero(it.enrolled & ~it.correct)[:2]
        text = f"Correct: {words.tally(it)}; 95% interval {words.span(it.interval)}. "
        text += words.cautions(it)
        picture = pictures.pairs(it, [*right[: 4 - len(wrong)], *wrong])
    elif isinstance(it, Eigenfaces) and hasattr(it, "components_"):
        sizes = f"{count(it.n_components_, 'eigenface')} of {count(len(it.mean_), 'pixel')}"
        text = f"{sizes}, which keep {words.percent(it.variance_kept_)} of the variance."
        if it.image_shape_:
            average, first = it.mean_.reshape(it.image_shape_), it.components_[: _SHOWN - 1]
            picture = pictures.average_and_basis(average, first, (), it.standardize == "image")
    else:
        return None
    return str(block(text, picture))
