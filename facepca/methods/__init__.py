"""Eigenfaces and their extensions, each as a space and a distance behind one interface."""

from collections.abc import Callable
from typing import Any

from facepca.base import unknown
from facepca.eigenfaces import Eigenfaces
from facepca.methods.discriminants import Fisherfaces, RegularisedFisherfaces
from facepca.methods.pixels import Pixels, RandomProjection
from facepca.methods.probabilistic import ProbabilisticPCA
from facepca.methods.recognizer import Recognizer
from facepca.methods.recommended import RecommendedSpace
from facepca.methods.regions import FEATURES, WHOLE_FACE, Regions, grid
from facepca.methods.variants import (
    IndependentComponents,
    KernelEigenfaces,
    LaterEigenfaces,
    LocalFeatures,
)
from facepca.methods.views import ViewRecognizer

__all__ = ["RECOGNIZERS", "Recognizer", "make_recognizer"]

RECOGNIZERS: dict[str, Callable[[], Recognizer]] = {
    "pixels": lambda: Recognizer(Pixels(), "euclidean"),
    "eigenfaces": lambda: Recognizer(Eigenfaces(50, clip_to_rank=True), "mahalanobis"),
    "without_first_three": lambda: Recognizer(LaterEigenfaces(), "euclidean"),
    "fisherfaces": lambda: Recognizer(Fisherfaces(), "euclidean"),
    "regularised_fisherfaces": lambda: Recognizer(RegularisedFisherfaces(), "cosine"),
    "kernel_gaussian": lambda: Recognizer(KernelEigenfaces("gaussian"), "euclidean"),
    "kernel_polynomial": lambda: Recognizer(KernelEigenfaces("polynomial"), "euclidean"),
    "probabilistic_pca": lambda: Recognizer(ProbabilisticPCA(), "euclidean"),
    "ica": lambda: Recognizer(IndependentComponents(), "cosine"),
    "local_features": lambda: Recognizer(LocalFeatures(), "cosine"),
    "random_projection": lambda: Recognizer(RandomProjection(), "euclidean"),
    "view_based": lambda: ViewRecognizer(Eigenfaces(20, clip_to_rank=True), "euclidean"),
    "eigenfeatures": lambda: Recognizer(Regions((WHOLE_FACE, *FEATURES.values())), "cosine"),
    "patches": lambda: Recognizer(Regions(grid(4, 4)), "cosine"),
    "recommended": lambda: Recognizer(RecommendedSpace(), "cosine"),
}


def make_recognizer(name: str, **settings: Any) -> Recognizer:
    """A fresh recognizer. `settings` may give its `metric`, or any parameter of its space."""
    if not isinstance(name, str) or name not in RECOGNIZERS:
        raise unknown("recognizer", name, RECOGNIZERS)
    recognizer = RECOGNIZERS[name]()
    paths = {path.removeprefix("space__"): path for path in recognizer.get_params()}
    for setting in settings:
        if setting not in paths:
            raise unknown(f"setting of {name}", setting, paths)
    return recognizer.set_params(**{paths[setting]: settings[setting] for setting in settings})
