"""Running a recognizer, ours or anybody's, on one split or on many."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from facepca._progress import progress
from facepca.base import InputError, setting
from facepca.eigenfaces import Eigenfaces, count_asked_for
from facepca.faces import FaceSet
from facepca.matching import Coefficients, Matches, check_metric, identify
from facepca.methods.adapters import as_recognizer
from facepca.methods.features import Features
from facepca.methods.recognizer import Recognizer
from facepca.scores import Scores
from facepca.studies.shortcuts import Matcher, kept, shortcut
from facepca.studies.splits import Roles, Split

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
    parts = {
        k: (z[:, :k], y[:, :k], check_metric(metric), m.eigenvalues_) for k, m in models.items()
    }
    return {k: Matches.from_columns(gallery, test, Coefficients(*parts[k])) for k in models}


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


def fitted(recognizer: Any, train: FaceSet, gallery: FaceSet) -> Any:
    """A copy of the recognizer that has learnt from `train` and has `gallery` enrolled."""
    if isinstance(recognizer, Features):
        raise InputError("Features that were computed elsewhere cannot describe a new image.")
    copy = clone(as_recognizer(recognizer), safe=False)
    copy.fit(train.images, train.subjects)
    if gallery is not train:
        copy.enroll(gallery.images, gallery.subjects)
    return copy


def match(recognizer: Any, train: FaceSet, gallery: FaceSet, test: FaceSet) -> Matches:
    """Fit a copy of the recognizer, enrol the gallery and identify the test images."""
    return fit_and_match(recognizer, train, gallery, test)[1]


def fit_and_match(
    recognizer: Any, train: FaceSet, gallery: FaceSet, test: FaceSet
) -> tuple[Any, Matches]:
    """`match`, after the fitted copy."""
    if isinstance(recognizer, Features):
        known, probes = (recognizer.of(part.names.tolist()) for part in (gallery, test))
        columns = Coefficients(known, probes, recognizer.metric)
        return recognizer, Matches.from_columns(gallery, test, columns)
    ready = fitted(recognizer, train, gallery)
    return ready, Matches.from_distances(gallery, test, ready.distances(test.images))


def evaluate(recognizer: Any, faces: FaceSet, splits: Iterable[Roles]) -> Scores:
    """The recognizer's scores on each split, with a fresh fit every time."""
    return Scores.join(match_each(recognizer, faces, splits))


def match_each(recognizer: Any, faces: FaceSet, splits: Iterable[Roles]) -> Iterator[Matches]:
    """The matches of each split in turn. What does not depend on the split is computed once."""
    every = [Roles(*roles) for roles in splits]
    run = matcher(recognizer, faces, every)
    for roles in progress(every, "Fitting and matching splits"):
        yield run(roles.of(faces))[1]


def matcher(recognizer: Any, faces: FaceSet, splits: Sequence[Roles]) -> Matcher:
    """The quickest way from one of these splits to the K that it keeps, and its matches."""
    quickly = shortcut(recognizer, faces, splits)

    def run(split: Split) -> tuple[int | None, Matches]:
        if quickly:
            with suppress(InputError):  # only the images themselves can settle a refusal
                return quickly(split)
        ready, matches = fit_and_match(recognizer, *split)
        return kept(ready), matches

    return run


def experiments(
    model: Eigenfaces, splits: Sequence[Split], metric: str = "mahalanobis"
) -> Iterator[tuple[int, Matches]]:
    """For each of these splits of one set: the K that a fit of `model` keeps, and its matches."""
    faces, roles = splits[0].faces, [split.roles for split in splits]
    quick = splits[0].used is faces and shortcut(Recognizer(model, metric), faces, roles)
    for split in splits:
        if quick:
            k, matches = quick(split)
            yield k or 0, matches
        else:
            learnt = clone(model).fit(split.train.images)
            yield learnt.n_components_, identify(learnt, split.gallery, split.test, metric)


def identify_by_class_mean(
    model: Any, gallery: FaceSet, test: FaceSet, metric: str = "mahalanobis"
) -> Matches:
    """As `identify`, but against the mean of each subject's coefficients."""
    images, groups = gallery.images, gallery.by_subject.values()
    coefficients = model.transform(images)
    means = np.array([coefficients[group].mean(axis=0) for group in groups])
    averages = np.array([images[group].mean(axis=0).astype(images.dtype) for group in groups])
    subjects = replace(gallery[[group[0] for group in groups]], images=averages)
    eigenvalues = getattr(model, "eigenvalues_", None)
    columns = Coefficients(means, model.transform(test.images), metric, eigenvalues)
    return Matches.from_columns(subjects, test, columns)


def match_summary(matches: Scores) -> dict[str, Any]:
    """The figures that a report records, with the test images that are counted apart."""
    return matches.summary() | {"not_enrolled": int((~matches.enrolled).sum())}


def confusions(matches: Matches) -> list[tuple[str, str, int]]:
    """(subject, the subject that they were taken for, how often), most frequent first."""
    wrong = matches.enrolled & ~matches.correct
    pairs = zip(matches.subjects[wrong].tolist(), matches.predicted[wrong].tolist(), strict=True)
    return [(*pair, times) for pair, times in Counter(pairs).most_common()]
