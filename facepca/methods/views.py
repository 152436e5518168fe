"""View-based eigenspaces: one per view, and the least distance from face space picks the view."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from facepca._images import checked_images, resized
from facepca._types import Floats, Singles
from facepca.matching import Coefficients, check_metric
from facepca.methods.recognizer import Recognizer, labels_for

_SIDE = 64  # faces are measured at this size, and the lengths below are in its pixels
_TURNED = 3  # how far the midline of a turned face lies from that of its head
_SIDE_LIGHT = 0.4  # in log brightness. Beyond it, shadows move the midline as a turn would


def estimate_views(images: ArrayLike) -> NDArray[np.str_]:
    """Whether each head is turned to the picture's left or right, or shows no sign of a turn.

    As a head turns, its eyes and mouth move to one side while its crown stays. A head that is
    only off centre moves as a whole.
    """
    logs = np.log(resized(np.asarray(images), (_SIDE, _SIDE)).clip(0) + 8)
    fine, smooth = (ndimage.gaussian_filter(logs, blur, axes=(1, 2)) for blur in (1.2, 5))
    edges = fine - smooth
    crown, face = _midline(edges[:, :22], 26), _midline(edges[:, 22:54], 17)
    even = abs(logs[:, :, :32].mean(axis=(1, 2)) - logs[:, :, 32:].mean(axis=(1, 2))) < _SIDE_LIGHT
    left, right = (even & (np.minimum(s * face, s * (face - crown)) >= _TURNED) for s in (-1, 1))
    return np.select([left, right], ["left", "right"], "frontal")


def _midline(band: Singles, half: int) -> NDArray[Any]:
    """Where each band is most nearly symmetric over `half` pixels each way, from its centre."""
    padded, offsets, symmetry = np.pad(band, [(0, 0), (0, 0), (half, half)]), range(-14, 15), []
    for offset in offsets:
        part = padded[:, :, _SIDE // 2 + offset :][:, :, : 2 * half]
        energy = np.einsum("nij,nij->n", part, part) + 1e-9
        symmetry.append(np.einsum("nij,nij->n", part, part[:, :, ::-1]) / energy)
    return np.array(offsets)[np.argmax(symmetry, axis=0)]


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
            known, new = self.gallery_[view], space.transform(images[chosen])
            distances[:, chosen] = Coefficients.within(space, known, new, self.metric)()
        return distances
