"""Running a recognizer, ours or anybody's, on one split or on many."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from facepca.base import InputError
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet, check_sets
from facepca.matching import Coefficients, Matches, subject_means
from facepca.methods.adapters import as_recognizer
from facepca.methods.features import Features
from facepca.methods.recognizer import Recognizer
from facepca.protocols.splits import Roles, Split, roles_in
from facepca.scores import Scores
from facepca.sources.progress import progress
from facepca.studies.shortcuts import Matcher, Outcome, kept, shortcut


def fitted(recognizer: Any, train: FaceSet, gallery: FaceSet) -> Any:
    """A copy of the recognizer that has learnt from `train` and has `gallery` enrolled."""
    if isinstance(recognizer, Features):
        raise InputError("Features that were computed elsewhere cannot describe a new image.")
    check_sets(train=train, gallery=gallery)
    copy = clone(as_recognizer(recognizer), safe=False)
    copy.fit(train.images, train.subjects)
    if gallery is not train:
        copy.enroll(gallery.images, gallery.subjects)
    return copy


def match(recognizer: Any, train: FaceSet, gallery: FaceSet, test: FaceSet) -> Matches:
    """Fit a copy of the recognizer, enrol the gallery and identify the test images.

    Parameters
    ----------
    recognizer
        One from `make_recognizer`, or any scikit-learn transformer or classifier.
    train, gallery, test : FaceSet

    Returns
    -------
    Matches

    Examples
    --------
    >>> studies.match(facepca.make_recognizer("eigenfaces"), *facepca.load_faces().split())
    Matches(71 of 80 correct, 88.8%)
    """
    return fit_and_match(recognizer, train, gallery, test)[1]


def fit_and_match(
    recognizer: Any, train: FaceSet, gallery: FaceSet, test: FaceSet
) -> tuple[Any, Matches]:
    """`match`, after the fitted copy."""
    check_sets(gallery=gallery, test=test)
    if isinstance(recognizer, Features):
        known, probes = (recognizer.of(part.names.tolist()) for part in (gallery, test))
        columns = Coefficients(known, probes, recognizer.metric)
        return recognizer, Matches.from_columns(gallery, test, columns)
    ready = fitted(recognizer, train, gallery)
    return ready, retest(ready, gallery, [test])[0]


def retest(recognizer: Any, gallery: FaceSet, tests: Iterable[FaceSet]) -> list[Matches]:
    """A fitted recognizer's matches on several sets of test images."""
    if type(recognizer) is Recognizer:  # these keep their metric, and need no whole matrix
        return [Matches.from_columns(gallery, t, recognizer.coefficients(t.images)) for t in tests]
    return [Matches.from_distances(gallery, t, recognizer.distances(t.images)) for t in tests]


def evaluate(recognizer: Any, faces: FaceSet, splits: Iterable[Roles | Split]) -> Scores:
    """Score a recognizer on each split, with a fresh fit every time.

    Parameters
    ----------
    recognizer
        One from `make_recognizer`, or any scikit-learn transformer or classifier.
    faces : FaceSet
    splits : iterable of Roles or Split
        Splits of `faces`, as from `random_splits` or `faces.split`.

    Returns
    -------
    Scores
        An entry for each test image of each split, with `accuracy`, `interval` and `by_split`.

    Examples
    --------
    >>> faces = facepca.load_faces()
    >>> studies.evaluate(facepca.make_recognizer("eigenfaces"), faces, [faces.split()])
    Scores(71 of 80 correct, 88.8%)
    """
    if not (splits := roles_in(faces, splits)):
        raise InputError("There is no split to evaluate.")
    return Scores.join(match_each(recognizer, faces, splits))


def match_each(
    recognizer: Any, faces: FaceSet, splits: Iterable[Roles | Split]
) -> Iterator[Matches]:
    """The matches of each split in turn. What does not depend on the split is computed once."""
    every = roles_in(faces, splits)
    run = matcher(recognizer, faces, every)
    for roles in progress(every, "Fitting and matching splits"):
        yield run(roles.of(faces))[1]


def matcher(recognizer: Any, faces: FaceSet, splits: Sequence[Roles]) -> Matcher:
    """The quickest way from one of these splits to the K that it keeps, and its matches."""
    quickly = shortcut(recognizer, faces, splits)

    def run(split: Split) -> Outcome:
        if quickly:
            with suppress(InputError):  # only the images themselves can settle a refusal
                return quickly(split)
        ready, matches = fit_and_match(recognizer, *split)
        return kept(ready), matches

    return run


def experiments(
    model: Eigenfaces, splits: Sequence[Split], metric: str = "mahalanobis"
) -> Iterator[Outcome]:
    """For each of these splits of one set: the K that a fit of `model` keeps, and its matches."""
    if not all(isinstance(split, Split) for split in splits):
        raise InputError("Give splits that know their faces: faces.split(), or roles.of(faces).")
    # Later protocols keep to the images in use, and could not share work that was done for all.
    shared = [split.roles for split in splits if split.used is split.faces]
    # They are followed by many more, so a matrix that all can share pays even for two.
    return map(matcher(Recognizer(model, metric), splits[0].faces, 2 * shared), splits)


def identify_by_class_mean(
    model: Any, gallery: FaceSet, test: FaceSet, metric: str = "mahalanobis"
) -> Matches:
    """As `identify`, but against the mean of each subject's coefficients."""
    images, groups = gallery.images, gallery.by_subject.values()
    firsts = [group[0] for group in groups]
    means = subject_means(model.transform(images), gallery.subjects)[firsts]
    averages = np.array([images[group].mean(axis=0).astype(images.dtype) for group in groups])
    subjects = replace(gallery[firsts], images=averages)
    columns = Coefficients.within(model, means, model.transform(test.images), metric)
    return Matches.from_columns(subjects, test, columns)


def match_summary(matches: Scores) -> dict[str, Any]:
    """The figures that a report records, with the test images that are counted apart."""
    return matches.summary() | {"not_enrolled": int((~matches.enrolled).sum())}


def confusions(matches: Matches) -> list[tuple[str, str, int]]:
    """(subject, the subject that they were taken for, how often), most frequent first."""
    wrong = matches.enrolled & ~matches.correct
    pairs = zip(matches.subjects[wrong].tolist(), matches.predicted[wrong].tolist(), strict=True)
    return [(*pair, times) for pair, times in Counter(pairs).most_common()]
