"""Verification on pairs: loading them with no image lost, and each method's distances."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from facepca._products import chunks
from facepca._types import Floats, Mask, Positions
from facepca.base import InputError, count, some
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import distances_between
from facepca.methods.adapters import Classifier
from facepca.methods.catalog import Method
from facepca.methods.discriminants import Fisherfaces, RegularisedFisherfaces
from facepca.methods.features import Features
from facepca.methods.probabilistic import ProbabilisticPCA
from facepca.methods.recognizer import Recognizer
from facepca.methods.recommended import RecommendedSpace
from facepca.protocols.pairs import Pairs, draw_pairs, read_pairs
from facepca.sources.geometry import parse_box
from facepca.sources.images import listed
from facepca.sources.labels import AUTO
from facepca.sources.loading import load_faces
from facepca.sources.paths import existing_path
from facepca.sources.stacking import stack
from facepca.studies.gram import MOST_IMAGES, Gram
from facepca.studies.shortcuts import kept

_SUPERVISED = (Fisherfaces, RegularisedFisherfaces, ProbabilisticPCA, RecommendedSpace)


def load_pairs(
    source: Any = None, files: Sequence[Any] | None = None, seed: int = 0, **options: Any
) -> tuple[FaceSet, Pairs]:
    """A set, by `load_faces`'s options, and its pairs: those of the files, or else drawn."""
    paths = [existing_path(file) for file in files or ()]
    if len(paths) > 2 or not all(path.is_file() for path in paths):
        raise InputError("pairs takes one file of folds, or a training file and a test file.")
    crop = options.get("crop", False)
    detects = parse_box(crop) is None and crop
    faces = _detected(source, options) if detects else load_faces(source, **options)
    return faces, read_pairs(paths, faces) if paths else draw_pairs(faces, seed)


def _detected(source: Any, options: dict[str, Any]) -> FaceSet:
    """The set with `crop`, where a photograph with no face in it stays whole.

    `load_faces` would skip it. It would also choose among several faces by the subject's other
    photographs, which gives away the answer to a pair.
    """
    labels = AUTO if options.get("labels") is None else options["labels"]
    with listed(source, options.get("include"), options.get("shape"), labels) as listing:
        names = [file.name for file in listing.files]
        cut = stack(listing, names, names, options.get("size"), options["crop"])
    options = options | {"crop": False, "size": cut.shape[::-1]}
    faces = load_faces(source, **options)
    found = dict(zip(cut.names.tolist(), cut.images, strict=True))
    images = np.stack([found.get(name, faces.images[n]) for n, name in enumerate(faces.names)])
    notes = faces.origin.notes
    if whole := [name for name in faces.names.tolist() if name not in found]:
        notes += (
            f"Used whole, as no face was found: {count(len(whole), 'image')} ({some(whole, 3)}).",
        )
    origin = replace(faces.origin, preparation=cut.origin.preparation, notes=notes)
    return replace(faces, images=images, origin=origin)


def pair_distances(recognizer: Any, pairs: Pairs) -> Callable[[Mask], tuple[int | None, Floats]]:
    """A function from the training pairs to K and the distance within every pair.

    Only the images of the training pairs are learnt from. Its calls share what they can.
    """
    learn = _learner(recognizer, pairs)

    def measure(train: Mask) -> tuple[int | None, Floats]:
        k, distances = learn(np.unique(pairs.images[train]))
        if not np.isfinite(distances).all():
            raise InputError("The distance within some pair is NaN or infinite.")
        return k, distances

    return measure


def _learner(recognizer: Any, pairs: Pairs) -> Callable[[Positions], tuple[int | None, Floats]]:
    faces = pairs.faces
    if isinstance(recognizer, Classifier):
        raise InputError(
            "A classifier knows only the people that it learnt, and the test pairs show others. "
            "Give a transformer, such as the steps before the classifier."
        )
    if isinstance(recognizer, Features):
        fixed = _within(pairs, recognizer.of(faces.names.tolist()), recognizer.metric, None)
        return lambda _: (None, fixed)
    if type(recognizer) is not Recognizer:
        return partial(_by_enrolling, recognizer, pairs)
    space, metric = recognizer.space, recognizer.metric
    described = space.describe(faces.images) if hasattr(space, "describe") else None
    plain = type(space) is Eigenfaces and space.standardize is None
    few = len(faces) <= min(MOST_IMAGES, math.prod(faces.shape))

    def learn(train: Positions) -> tuple[int | None, Floats]:
        if plain and few:
            points, eigenvalues = Gram.of(faces).fit(space, train)
            return len(eigenvalues), _within(pairs, points, metric, eigenvalues)
        if described is None:
            ready = clone(recognizer).fit(faces.images[train], faces.subjects[train])
            learnt, points = ready.space_, ready.enroll(faces.images, faces.subjects).gallery_
        else:
            learnt = clone(space).fit_described(described[train], faces.subjects[train])
            points = learnt.transform_described(described)
        return kept(learnt), _within(pairs, points, metric, getattr(learnt, "eigenvalues_", None))

    return learn


def _within(pairs: Pairs, points: NDArray[Any], metric: str, eigenvalues: Any) -> Floats:
    runs = (pairs.images[run].T for run in chunks(len(pairs.images), 32))
    blocks = (distances_between(points[i], points[j], metric, eigenvalues) for i, j in runs)
    return np.concatenate([block.diagonal() for block in blocks])


def _by_enrolling(recognizer: Any, pairs: Pairs, train: Positions) -> tuple[int | None, Floats]:
    """Each pair's first image is the whole gallery, so no other image can sway its distance."""
    images, subjects, distances = pairs.faces.images, pairs.faces.subjects, []
    ready = clone(recognizer, safe=False)
    ready.fit(images[train], subjects[train])
    for first, second in pairs.images:
        ready.enroll(images[[first]], np.array(["claimed"]))
        distances.append(np.asarray(ready.distances(images[[second]]), np.float64).item())
    return kept(ready), np.array(distances)


def uses_names(method: Method, pairs: Pairs) -> bool | None:
    """Whether it learns from who is in the training images; None for features made elsewhere.

    A user's method does if its distances change when the first fold's names are put wrong.
    """
    if isinstance(method.recognizer, Features):
        return None
    if method.built_in:
        return isinstance(method.recognizer.space, _SUPERVISED)
    wrong = replace(pairs, faces=replace(pairs.faces, subjects=np.roll(pairs.faces.subjects, 1)))
    right, other = (
        pair_distances(method.recognizer, p)(pairs.splits[0][0])[1] for p in (pairs, wrong)
    )
    return not np.allclose(right, other, rtol=1e-6, atol=0)
