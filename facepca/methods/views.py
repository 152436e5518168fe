"""View-based eigenspaces: one per view, and the least distance from face space picks the view."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from facepca._images import checked_images
from facepca._products import chunks
from facepca._types import Floats
from facepca.matching import check_metric, distances_between
from facepca.methods.recognizer import Recognizer, labels_for
from facepca.methods.regions import Region

_EYES_TO_MOUTH = Region(0.35, 0.85, 0, 1)
_TURNED = 0.05  # of the width: how far the face's midline lies off centre in a turned head


def midline_offsets(images: ArrayLike) -> Floats:
    """Where each face is most nearly symmetric, from the centre, in fractions of the width.

    In a centred head that turns, the nose and the eyes move towards the side that it faces.
    """
    band = _EYES_TO_MOUTH.of(np.asarray(images)).astype(np.float32)
    width = band.shape[2]

    def blurred(fraction: float) -> NDArray[Any]:
        eyes = (np.eye(side, dtype=np.float32) for side in band.shape[1:])
        down, across = (ndimage.gaussian_filter1d(eye, fraction * width, axis=0) for eye in eyes)
        return down @ band @ across.T  # as gaussian_filter, which is slow for so wide a blur

    detail = blurred(0.02) - blurred(0.08)  # lighting is smooth, and would shift the midline
    half = round(0.27 * width)
    reach = min(round(0.18 * width), width // 2 - half)
    centres = np.arange(width // 2 - reach, width // 2 + reach + 1)
    symmetry, squares = [], np.square(detail).sum(axis=1)
    for centre in centres:
        left, right = detail[:, :, centre - half : centre], detail[:, :, centre : centre + half]
        sizes = squares[:, centre - half : centre].sum(1) * squares[:, centre : centre + half].sum(
            1
        )
        symmetry.append(np.einsum("nij,nij->n", left[:, :, ::-1], right) / np.sqrt(sizes + 1e-12))
    return centres[np.argmax(symmetry, axis=0)] / width - 0.5


def estimate_views(images: ArrayLike) -> NDArray[np.str_]:
    """Whether each head faces the picture's left, the camera or the picture's right."""
    stack = np.asarray(images)
    offsets = np.concatenate([midline_offsets(stack[part]) for part in chunks(len(stack), 64)])
    return np.select([offsets < -_TURNED, offsets > _TURNED], ["left", "right"], "frontal")


class ViewRecognizer(Recognizer):
    """Matches each image within the eigenspace of its view.

    The whole gallery is projected into every view's space, so that a subject can still be
    found who has no gallery image in that view. `space` is an `Eigenfaces`.

    Attributes
    ----------
    spaces_ : The fitted eigenspace of each view that has two different training images.
        If none has, one space serves "any view".
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, views: ArrayLike | None = None) -> Self:  # type: ignore[override]
        """Learn one space per view; without `views`, per estimated view."""
        check_metric(self.metric)
        images = checked_images(X, rows=True)
        self.shape_ = images.shape[1:]
        labels = estimate_views(images) if views is None else labels_for(images, views, "view")
        parts = {view: images[labels == view] for view in sorted(set(labels.tolist()) - {None})}
        self.spaces_ = {
            view: clone(self.space).fit(part)
            for view, part in parts.items()
            if (part != part[0]).any()
        }
        self.spaces_ = self.spaces_ or {"any view": clone(self.space).fit(images)}
        return self.enroll(X, y)

    def enroll(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        check_is_fitted(self)
        gallery = {view: space.transform(X) for view, space in self.spaces_.items()}
        return self._remember(gallery, labels_for(X, y))

    def predict_views(self, X: ArrayLike) -> NDArray[Any]:
        """The view whose eigenspace lies nearest to each image."""
        check_is_fitted(self)
        residuals = [space.distance_from_face_space(X) for space in self.spaces_.values()]
        return np.array(list(self.spaces_))[np.argmin(residuals, axis=0)]

    def distances(self, X: ArrayLike) -> Floats:
        images = np.asarray(X)
        views = self.predict_views(images)
        distances = np.empty((len(self.subjects_), len(images)))
        for view in set(views.tolist()):
            space, chosen = self.spaces_[view], views == view
            distances[:, chosen] = distances_between(
                self.gallery_[view],
                space.transform(images[chosen]),
                self.metric,
                space.eigenvalues_,
            )
        return distances
