"""Running a recognizer, ours or anybody's, on one split or on many."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from sklearn.base import clone

from facepca._kernels import Deviations, average
from facepca.base import InputError, whole
from facepca.eigenfaces import Eigenfaces, standardize_images
from facepca.faces import FaceSet
from facepca.matching import Matches, Projected
from facepca.methods import Recognizer
from facepca.studies.splits import Roles, by_subject
from facepca.studies.statistics import Scores, scores

_MOST_TO_ROTATE = 6000  # images; their coordinates take 8 n² bytes


def fitted(recognizer: Any, train: FaceSet, gallery: FaceSet) -> Any:
    """A copy of the recognizer that has learnt from `train` and has `gallery` enrolled."""
    copy = clone(recognizer, safe=False)
    copy.fit(train.images, train.subjects)
    if gallery is not train:
        copy.enroll(gallery.images, gallery.subjects)
    return copy


def match(recognizer: Any, train: FaceSet, gallery: FaceSet, test: FaceSet) -> Matches:
    """Fit a copy of the recognizer, enrol the gallery and identify the test images."""
    distances = fitted(recognizer, train, gallery).distances(test.images)
    return Matches.from_distances(gallery, test, distances)


def evaluate(recognizer: Any, faces: FaceSet, splits: Iterable[Roles]) -> Scores:
    """The recognizer's scores on each split, with a fresh fit every time."""
    splits = list(splits)
    if len(splits) > 3:
        recognizer, faces = _quicker(recognizer, faces)
    return Scores.join(match(recognizer, *roles.of(faces)) for roles in splits)


def nested_models(
    train: FaceSet, counts: Sequence[int], standardize: str | None = None
) -> dict[int, Eigenfaces]:
    """Eigenfaces for each K, in rising order, from one fit."""
    if not counts:
        raise InputError("component_counts is empty; give values of K, such as [10, 20].")
    ordered = sorted({whole("Each K in component_counts (1 up to the rank)", k) for k in counts})
    largest = Eigenfaces(ordered[-1], standardize, clip_to_rank=True).fit(train.images)
    check_counts(ordered, largest, len(train))
    return {k: largest.truncated(k) for k in ordered}


def check_counts(counts: Sequence[int], model: Eigenfaces, images: int) -> None:
    if max(counts) > (rank := model.n_components_):
        raise InputError(
            f"component_counts reaches {max(counts)}, above the rank: {images} training images "
            f"give {rank} eigenfaces. Choose values from 1 to {rank}."
        )


def rotated(faces: FaceSet) -> FaceSet:
    """The n faces as points in at most n coordinates, with every distance between them kept.

    Eigenfaces depend on distances alone, so any split of these points gives the matches that its
    images would. Nothing is learnt here; later fits are merely smaller.
    """
    rows = faces.images.reshape(len(faces), -1)
    if len(rows) >= min(rows.shape[1], _MOST_TO_ROTATE):
        return faces
    gram = Deviations(rows, average(rows)).face_products()
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, overwrite_a=True)  # gram = factorᵀ factor
    points = np.empty((len(rows), 1, max(rank, 1)))
    points[pivots - 1, 0] = np.triu(factor[: max(rank, 1)]).T
    return replace(faces, images=points)


def _quicker(recognizer: Any, faces: FaceSet) -> tuple[Any, FaceSet]:
    """The same problem in fewer coordinates, where the recognizer is plain eigenfaces."""
    if type(recognizer) is not Recognizer or type(recognizer.space) is not Eigenfaces:
        return recognizer, faces
    if recognizer.space.standardize == "image" and len(faces) < _MOST_TO_ROTATE:
        rows = standardize_images(faces.images.reshape(len(faces), -1))
        faces = replace(faces, images=rows.reshape(faces.images.shape))
        recognizer = clone(recognizer).set_params(space__standardize=None)
    return recognizer, faces if recognizer.space.standardize else rotated(faces)


def identify_by_class_mean(
    model: Any, gallery: FaceSet, test: FaceSet, metric: str = "mahalanobis"
) -> Matches:
    """As `identify`, but against the mean of each subject's coefficients."""
    groups, coefficients = by_subject(gallery), model.transform(gallery.images)
    means = np.array([coefficients[group].mean(axis=0) for group in groups])
    averages = np.array([gallery.images[group].mean(axis=0) for group in groups], dtype=np.float32)
    subjects = replace(gallery[[group[0] for group in groups]], images=averages)
    eigenvalues = getattr(model, "eigenvalues_", None)
    return Matches.of(
        subjects, test, Projected(means, model.transform(test.images), metric, eigenvalues)
    )


def match_summary(matches: Matches) -> dict[str, Any]:
    """The figures that a report records, with what the accuracy leaves out or is flattered by."""
    rest = without_duplicates(matches)
    copies = matches.total - (rest.total if rest else 0)
    return scores(matches).summary() | {
        "not_enrolled": int((~matches.enrolled).sum()),
        "duplicates": copies,
        "without_duplicates": rest.summary() if rest and copies else None,
    }


def without_duplicates(matches: Matches) -> Scores | None:
    """The scores of the test images that are not pixel-identical to a gallery image."""
    return scores(matches).without(duplicates(matches)[matches.enrolled])


def duplicates(matches: Matches) -> NDArray[np.bool_]:
    """Which test images are pixel-identical to a gallery image."""
    known = set(matches.gallery.fingerprints)
    return np.array([fingerprint in known for fingerprint in matches.test.fingerprints])


def duplicates_in(faces: FaceSet, splits: Iterable[Roles]) -> NDArray[np.bool_]:
    """As `duplicates`, for each entry of the scores that `evaluate` gives on these splits."""
    kinds = np.unique([digest.hex() for digest in faces.fingerprints], return_inverse=True)[1]
    people, found = np.unique(faces.subjects, return_inverse=True)[1], []
    for _, gallery, test in splits:
        enrolled = test[np.isin(people[test], people[gallery])]
        found.append(np.isin(kinds[enrolled], kinds[gallery]))
    return np.concatenate(found)


def confusions(matches: Matches) -> list[tuple[str, str, int]]:
    """(subject, the subject that they were taken for, how often), most frequent first."""
    wrong = matches.enrolled & ~matches.correct
    pairs = zip(
        matches.test.subjects[wrong].tolist(), matches.predicted[wrong].tolist(), strict=True
    )
    return [(*pair, times) for pair, times in Counter(pairs).most_common()]
