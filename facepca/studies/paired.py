"""Verification on pairs: loading them with no image lost, and each method's distances."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from facepca._types import Floats, Mask
from facepca.base import InputError, count, some
from facepca.faces import FaceSet
from facepca.methods.adapters import Classifier
from facepca.methods.catalog import Method
from facepca.methods.discriminants import Fisherfaces, RegularisedFisherfaces
from facepca.methods.features import Features
from facepca.methods.probabilistic import ProbabilisticPCA
from facepca.methods.recognizer import Recognizer
from facepca.methods.recommended import RecommendedSpace
from facepca.protocols.pairs import Pairs, draw_pairs, read_pairs
from facepca.protocols.splits import Roles, Split
from facepca.sources.geometry import parse_box
from facepca.sources.images import listed
from facepca.sources.labels import AUTO
from facepca.sources.loading import load_faces
from facepca.sources.paths import existing_path
from facepca.sources.stacking import stack
from facepca.studies.evaluation import fitted, matcher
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
    """A function from the training pairs to K and the distance within each pair that they leave.

    Only the images of the training pairs are learnt from. Its calls share what they can.
    """
    if isinstance(recognizer, Classifier):
        raise InputError(
            "A classifier knows only the people that it learnt, and the test pairs show others. "
            "Give a transformer, such as the steps before the classifier."
        )
    faces, wanted = pairs.faces, dict[bytes, Mask]()
    for train, new in (part for f in pairs.plan for part in [(f.train, f.test), *f.inner]):
        wanted[train.tobytes()] = wanted.get(train.tobytes(), False) | new

    def roles(key: bytes) -> Roles:
        return Roles(
            np.unique(pairs.images[np.frombuffer(key, bool)]), *pairs.images[wanted[key]].T
        )

    plain = type(recognizer) in (Recognizer, Features)
    match = matcher(recognizer, faces, list(map(roles, wanted))) if plain else None

    @cache
    def measure(key: bytes) -> tuple[int | None, Floats]:
        split, distances = (
            Split(faces, roles(key), np.zeros(0, bool), "", ""),
            np.full(len(key), np.nan),
        )
        if match:
            k, matches = match(split)
            distances[wanted[key]] = matches.distances.diagonal()
        else:  # each first image is the whole gallery, so no other image can sway its distance
            ready, found = fitted(recognizer, split.train, split.train), []
            for first, second in zip(split.gallery.images, split.test.images, strict=True):
                ready.enroll(first[None], np.array(["claimed"]))
                found.append(np.asarray(ready.distances(second[None]), np.float64).item())
            k, distances[wanted[key]] = kept(ready), found
        if not np.isfinite(distances[wanted[key]]).all():
            raise InputError("The distance within some pair is NaN or infinite.")
        return k, distances

    return lambda train: measure(train.tobytes())


def uses_names(method: Method, pairs: Pairs) -> bool | None:
    """Whether it learns from who is in the training images; None for features made elsewhere.

    A user's method does if its distances change when the first fold's names are put wrong.
    """
    if isinstance(method.recognizer, Features):
        return None
    if method.built_in:
        return isinstance(method.recognizer.space, _SUPERVISED)
    wrong = replace(pairs, faces=replace(pairs.faces, subjects=np.roll(pairs.faces.subjects, 1)))
    vars(wrong)["plan"] = pairs.plan
    right, other = (
        pair_distances(method.recognizer, p)(p.plan[0].train)[1] for p in (pairs, wrong)
    )
    return not np.allclose(right, other, rtol=1e-6, atol=0, equal_nan=True)
