"""The rule for K, and the models for several values of K from one fit."""

from collections.abc import Mapping, Sequence

import numpy as np

from facepca.base import InputError, setting
from facepca.eigenfaces import Eigenfaces, count_asked_for
from facepca.faces import FaceSet
from facepca.matching import Coefficients, Matches

USUAL_COUNTS = (5, 10, 20, 30, 40, 50)


def eigenfaces(
    n_components: float | None, standardize: str | None = None, usual: int = 50
) -> Eigenfaces:
    """The rule for K: None is the usual K, or the rank if less; more than the rank is refused."""
    if n_components is None:
        return Eigenfaces(usual, standardize, clip_to_rank=True)
    return Eigenfaces(n_components, standardize)


def nested_models(
    train: FaceSet,
    counts: Sequence[float] | None,
    standardize: str | None = None,
    usual: Sequence[int] = USUAL_COUNTS,
) -> dict[int, Eigenfaces]:
    """Eigenfaces for each K or fraction, by rising K, from one fit. None follows the rule for K."""
    if counts is not None and not len(counts):
        raise InputError("component_counts is empty; give values of K, such as [10, 20].")
    try:
        wanted = [count_asked_for(k) for k in counts or usual]
    except InputError as error:
        raise InputError(
            "Each of component_counts must be a whole number of at least 1, or a fraction of the "
            f"variance such as 0.9; they are {counts!r}."
        ) from error
    most = None if None in wanted else max(filter(None, wanted))
    largest = Eigenfaces(most, standardize, clip_to_rank=True).fit(train.images)
    rank = largest.n_components_
    if counts is None:
        counts = usual_counts(usual, rank)
    check_counts(counts, rank, len(train))
    models = sorted(map(largest.truncated, counts), key=lambda model: model.n_components_)
    return {model.n_components_: model for model in models}


def identify_nested(
    models: Mapping[int, Eigenfaces], gallery: FaceSet, test: FaceSet, metric: str = "mahalanobis"
) -> dict[int, Matches]:
    """`identify` with each of `nested_models`, from one projection."""
    largest = models[max(models)]
    z, y = largest.transform(gallery.images), largest.transform(test.images)
    parts = {k: Coefficients.within(m, z[:, :k], y[:, :k], metric) for k, m in models.items()}
    return {k: Matches.from_columns(gallery, test, part) for k, part in parts.items()}


def usual_counts(usual: Sequence[int], rank: int) -> list[int]:
    """The usual values of K; where they pass the rank, as many again spread up to it."""
    if max(usual) <= rank:
        return list(usual)
    return np.unique(np.ceil(np.multiply(usual, rank) / max(usual))).astype(int).tolist()


def check_counts(counts: Sequence[float], rank: int, images: int) -> None:
    if max(counts) > rank:
        fitting = ",".join(map(str, usual_counts(USUAL_COUNTS[::2], rank)))
        raise InputError(
            f"component_counts reaches {max(counts)}, above the rank: {images} training images "
            f"give {rank} eigenfaces. Choose values from 1 to {rank}, as in "
            f"{setting('component_counts', fitting)}."
        )
