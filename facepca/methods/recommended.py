"""The recommended face space: Gabor features, whitened by what varies within one person.

This is the first half of Fisher's discriminant analysis. The second half, keeping only the c − 1
directions that separate the c training subjects, is left out: other people differ in others.
"""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.ndimage import map_coordinates

from facepca._kernels import chunks
from facepca._types import Floats, Singles
from facepca.base import InputError
from facepca.methods.gabor import gabor_features, mirrored, to_working_size
from facepca.methods.recognizer import labels_for
from facepca.methods.space import Space

_IMAGES_AT_ONCE = 100
_REAL_WEIGHT = 4  # of the scatter among a subject's photographs, against that among copies
_HALF_TRUST = 20  # the number of repeat photographs at which they get half of that weight
_TOTAL_WEIGHT = 0.1  # of the scatter among all faces, so that no broad trait decides alone


class RecommendedSpace(Space):
    """Vectors in which photographs of one person are close by cosine distance.

    What to ignore is learnt from each subject's photographs, and from mirrored, moved and
    shadowed copies of every image, so one image per subject is enough.

    Parameters
    ----------
    regularization : float
        The variance added in every direction, in units of the features' average variance.
        More of it trusts the training set less.

    Attributes
    ----------
    mean_ : (wavelengths, orientations, rows, columns) The average Gabor features.
    factor_ : (d, d) The lower triangular L for which L Lᵀ is the scatter to be ignored.
    """

    def __init__(self, regularization: float = 0.7) -> None:
        self.regularization = regularization

    def fit(self, images: ArrayLike, subjects: ArrayLike) -> Self:
        """Learn from images of shape (n, height, width) on 0-255, and the subject of each."""
        strength: Any = self.regularization
        if not (isinstance(strength, Real) and 0 < float(strength) < np.inf):
            raise InputError(f"regularization={strength!r} is not valid. Give a positive number.")
        faces = self._images(images, fitting=True)
        labels = labels_for(faces, subjects)
        features, among_copies = _features_and_copy_scatter(faces)
        mean = _symmetric(features.mean(axis=0, dtype=np.float64))
        total = _products(features - mean.astype(np.float32)) / len(faces)
        scatter = among_copies + _REAL_WEIGHT * _within(features, labels) + _TOTAL_WEIGHT * total

        # Whatever happens to a face could as well happen to its mirror image.
        twin = mirrored(np.arange(mean.size).reshape(mean.shape)).ravel()
        scatter = (scatter + scatter[np.ix_(twin, twin)]) / 2
        variance = max(total.diagonal().mean(), 1e-6)  # identical images have none
        scatter[np.diag_indices_from(scatter)] += self.regularization * variance

        self.factor_ = cholesky(scatter, lower=True)
        self.mean_ = mean
        return self

    def transform(self, images: ArrayLike) -> Floats:
        """L⁻¹(features − mean) for each image, of shape (n, d)."""
        faces = self._images(images)
        parts = (to_working_size(faces[run]) for run in chunks(len(faces), _IMAGES_AT_ONCE))
        deviations = np.concatenate([gabor_features(part) for part in parts]) - self.mean_
        return solve_triangular(self.factor_, deviations.reshape(len(faces), -1).T, lower=True).T


def copies(faces: Singles) -> list[Singles]:
    """Working-size faces as they are, half in shadow, turned each way, and nodding each way."""
    width = faces.shape[2]
    shadow = np.where(np.arange(width) < width // 2, 0.4, 1).astype(np.float32)
    return [
        faces,
        faces * shadow,
        _moved(faces, turn=3),
        _moved(faces, turn=-3),
        _moved(faces, nod=2.5, tilt=8),
        _moved(faces, nod=-2.5, shift=3),
    ]


def _moved(
    faces: Singles, turn: float = 0, nod: float = 0, shift: float = 0, tilt: float = 0
) -> Singles:
    """The faces after a movement of the head: `tilt` is in degrees, the others in pixels."""
    height, width = faces.shape[1:]
    middle_y, middle_x = (height - 1) / 2, (width - 1) / 2
    y, x = np.meshgrid(np.arange(height) - middle_y, np.arange(width) - middle_x, indexing="ij")
    # A head is round: as it turns or nods, the nose moves and the outline hardly does.
    depth = np.exp(-((x / (0.3 * width)) ** 2) - (y / (0.4 * height)) ** 2)
    cos, sin = np.cos(np.radians(tilt)), np.sin(np.radians(tilt))
    rows = middle_y + cos * y + sin * x + nod * depth
    columns = middle_x + cos * x - sin * y + turn * depth + shift
    sources = np.stack([rows, columns])
    return np.stack([map_coordinates(face, sources, order=1, mode="nearest") for face in faces])


def _features_and_copy_scatter(faces: NDArray[Any]) -> tuple[Singles, Floats]:
    """Each image's features, and the covariance among its copies and their mirror images."""
    features = []
    products: Any = 0
    for run in chunks(len(faces), _IMAGES_AT_ONCE):
        views = np.stack([gabor_features(copy) for copy in copies(to_working_size(faces[run]))])
        deviations = views - _symmetric(views.mean(axis=0))
        products += _products(np.concatenate(deviations)) / len(views)
        features.append(views[0].copy())  # a slice would keep all the views in memory
    return np.concatenate(features), products / len(faces)


def _within(features: Singles, labels: NDArray[Any]) -> Floats:
    """The covariance within subjects, shrunk towards zero where few have a second image."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shares = features / sizes[codes].reshape(-1, 1, 1, 1, 1).astype(np.float32)
    means = np.zeros_like(features[: len(sizes)])
    np.add.at(means, codes, shares)
    return _products(features - means[codes]) / (len(features) - len(sizes) + _HALF_TRUST)


def _products(deviations: Singles) -> Floats:
    rows = deviations.reshape(len(deviations), -1).astype(np.float64)
    return rows.T @ rows


def _symmetric(features: NDArray[Any]) -> NDArray[Any]:
    return (features + mirrored(features)) / 2
