"""The built-in recognizers by name. A row here is all that a new one needs."""

from typing import Any, NamedTuple

from sklearn.base import clone

from facepca.base import unknown
from facepca.eigenfaces import Eigenfaces, check_standardize
from facepca.matching import METRICS
from facepca.methods.described import DescribedSpace
from facepca.methods.discriminants import Fisherfaces, RegularisedFisherfaces
from facepca.methods.features import Features
from facepca.methods.kernel_pca import KernelEigenfaces
from facepca.methods.pcanet import PCANet
from facepca.methods.pixels import Pixels, RandomProjection, StandardPixels
from facepca.methods.probabilistic import ProbabilisticPCA
from facepca.methods.recognizer import Recognizer
from facepca.methods.recommended import RecommendedSpace
from facepca.methods.regions import FEATURES, WHOLE_FACE, Regions, grid
from facepca.methods.standardized import Standardized
from facepca.methods.subspaces import SubspaceRecognizer
from facepca.methods.textures import LocalBinaryPatterns, TanTriggs
from facepca.methods.variants import IndependentComponents, LaterEigenfaces, LocalFeatures
from facepca.methods.views import ViewRecognizer

_WITH_EIGENVALUES = (Eigenfaces, LaterEigenfaces, KernelEigenfaces)


class Method(NamedTuple):
    title: str
    description: str
    recognizer: Any  # never fitted itself: each use takes a copy
    developed_on: tuple[str, ...] = ()  # the sets that shaped it
    built_in: bool = True
    fixed_metric: bool = False  # whether its distance is what sets it apart from another row

    @property
    def metric(self) -> str | None:
        """The name of its distance, unless it has one of its own."""
        named = isinstance(self.recognizer, Recognizer | Features)
        return self.recognizer.metric if named else None

    def takes(self, setting: str, value: Any = None) -> bool:
        """Whether it is built in, and `make_recognizer` can give it this setting."""
        if not self.built_in:
            return False
        if setting == "metric" and value not in (None, self.metric):
            return self._can_use(value)
        if setting == "standardize":
            return _works_on_pixels(self.recognizer)
        return setting in _settings_of(self.recognizer)

    def _can_use(self, metric: str) -> bool:
        if self.fixed_metric:
            return False
        if isinstance(self.recognizer, SubspaceRecognizer):
            return metric in SubspaceRecognizer.METRICS
        return isinstance(self.recognizer.space, _WITH_EIGENVALUES) or not METRICS[metric].whitened


RECOGNIZERS: dict[str, Method] = {
    "pixels": Method("pixels", "The grey levels as they are", Recognizer(Pixels(), "euclidean")),
    "correlation": Method(
        "correlation",
        "The grey levels, with each image's brightness and contrast taken out",
        Recognizer(StandardPixels(), "cosine"),
    ),
    "eigenfaces": Method(
        "eigenfaces",
        "Coefficients of the leading eigenfaces",
        Recognizer(Eigenfaces(50, clip_to_rank=True), "mahalanobis"),
    ),
    "eigenfaces_euclidean": Method(
        "eigenfaces, Euclidean",
        "Coefficients of the leading eigenfaces",
        Recognizer(Eigenfaces(50, clip_to_rank=True), "euclidean"),
        fixed_metric=True,
    ),
    "without_first_three": Method(
        "without first three",
        "Eigenfaces from the fourth on",
        Recognizer(LaterEigenfaces(), "euclidean"),
    ),
    "linear_subspace": Method(
        "linear subspace",
        "A subspace for each subject, from that subject's gallery images",
        SubspaceRecognizer(Pixels(), "euclidean"),
    ),
    "fisherfaces": Method(
        "Fisherfaces",
        "PCA, and then K of Fisher's discriminants",
        Recognizer(Fisherfaces(), "euclidean"),
    ),
    "regularised_fisherfaces": Method(
        "regularised Fisher",
        "Discriminants with a shrunken within-subject scatter",
        Recognizer(RegularisedFisherfaces(), "cosine"),
    ),
    "kernel_gaussian": Method(
        "Gaussian kernel",
        "Kernel PCA with a Gaussian kernel",
        Recognizer(KernelEigenfaces("gaussian"), "euclidean"),
    ),
    "kernel_polynomial": Method(
        "polynomial kernel",
        "Kernel PCA with a quadratic kernel",
        Recognizer(KernelEigenfaces("polynomial"), "euclidean"),
    ),
    "probabilistic_pca": Method(
        "probabilistic PCA",
        "Pixels whitened by a Gaussian model of the differences within subjects",
        Recognizer(ProbabilisticPCA(), "euclidean"),
    ),
    "ica": Method("ICA", "Independent components", Recognizer(IndependentComponents(), "cosine")),
    "local_features": Method(
        "local features",
        "Local Feature Analysis at a sparse set of pixels",
        Recognizer(LocalFeatures(), "cosine"),
    ),
    "random_projection": Method(
        "random projection",
        "Gaussian random directions",
        Recognizer(RandomProjection(), "euclidean"),
    ),
    "view_based": Method(
        "view-based",
        "One eigenspace per view",
        ViewRecognizer(Eigenfaces(20, clip_to_rank=True), "euclidean"),
    ),
    "eigenfeatures": Method(
        "eigenfeatures",
        "Eigenspaces of the whole face, the eyes, the nose and the mouth",
        Recognizer(Regions((WHOLE_FACE, *FEATURES.values())), "cosine"),
    ),
    "patches": Method(
        "patches",
        "A 4 × 4 grid of eigenspaces, each with K eigenfaces",
        Recognizer(Regions(grid(4, 4)), "cosine"),
    ),
    "tan_triggs": Method(
        "Tan and Triggs",
        "Fine detail, after the light is evened out",
        Recognizer(TanTriggs(), "cosine"),
        ("Extended Yale B",),
    ),
    "lbp": Method(
        "local binary patterns",
        "Histograms of local binary patterns in an 8 × 8 grid",
        Recognizer(LocalBinaryPatterns(), "euclidean"),
    ),
    "pcanet": Method(
        "PCANet",
        "Whitened histograms of the signs of two stages of PCA filters",
        Recognizer(PCANet(), "cosine"),
        ("ORL", "Extended Yale B", "LFW", "Caltech Faces", "FEI", "JAFFE", "CMU"),
    ),
    "recommended": Method(
        "recommended",
        "Gabor magnitudes, whitened by the within-subject scatter",
        Recognizer(RecommendedSpace(pcanet=True), "cosine"),
        ("ORL", "Extended Yale B", "LFW", "Caltech Faces", "FEI", "JAFFE", "CMU"),
    ),
}


def make_recognizer(name: str, **settings: Any) -> Recognizer:
    """Make one of the built-in recognizers.

    Parameters
    ----------
    name : str
        A key of `facepca.methods.RECOGNIZERS`, such as "eigenfaces" or "fisherfaces".
    **settings
        Its `metric`, or any parameter of its space, such as `n_components`. Those that work on
        the pixels also take `standardize`.

    Returns
    -------
    Recognizer
        Not yet fitted.

    Examples
    --------
    >>> recognizer = facepca.make_recognizer("eigenfaces", n_components=20, metric="cosine")
    >>> recognizer.fit(facepca.load_faces()[:50]).gallery_.shape
    (50, 20)
    """
    if not isinstance(name, str) or name not in RECOGNIZERS:
        raise unknown("recognizer", name, RECOGNIZERS)
    recognizer = clone(RECOGNIZERS[name].recognizer)
    paths = _settings_of(recognizer)
    standardize = None
    if "standardize" not in paths and _works_on_pixels(recognizer):
        standardize = check_standardize(settings.pop("standardize", None))
    for setting, value in settings.items():
        if setting not in paths:
            raise unknown(f"setting of {name}", setting, paths)
        recognizer.set_params(**{paths[setting]: value})
    if standardize:
        recognizer.set_params(space=Standardized(recognizer.space, standardize))
    return recognizer


def _settings_of(recognizer: Recognizer) -> dict[str, str]:
    """Each setting's path for `set_params`, by its short name."""
    return {path.removeprefix("space__"): path for path in recognizer.get_params()}


def _works_on_pixels(recognizer: Recognizer) -> bool:
    """The others describe the texture of true grey levels, and even out the light themselves."""
    return not isinstance(recognizer.space, DescribedSpace)
