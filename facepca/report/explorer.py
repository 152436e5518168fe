"""The views of the `explore` notebook. All is projected once, so a move only slices and draws."""

import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from facepca._types import Floats
from facepca.eigenfaces import Eigenfaces
from facepca.faces import Split
from facepca.matching import distances_between, identify
from facepca.photos import samples
from facepca.photos.reading import Frame, Photo, read_photo
from facepca.report import pictures, words
from facepca.report.blocks import paragraphs
from facepca.sources.listing import File
from facepca.studies import Verification

_BINS = 60
_NEAREST = 5


class Explorer:
    """Each method takes the values of its controls, counted from 1, and returns HTML."""

    def __init__(self, split: Split) -> None:
        self.train, self.gallery, self.test = split
        self.model = Eigenfaces(None).fit(self.train.images)
        self._usual = self.model.truncated(min(50, self.model.n_components_))
        self._known = self.model.transform(self.gallery.images)
        self._probes = self.model.transform(self.test.images)
        self._frame = Frame.of(self.gallery)
        self.matches = identify(self._usual, self.gallery, self.test)
        self._claims = claims = Verification.of(self.matches)
        self.farthest = float(max(np.quantile(claims.impostor, 0.99), claims.genuine.max(), 1e-9))
        even = np.argmin(np.abs(claims.false_accepts - claims.false_rejects)[1:]) + 1
        self.balanced = min(float(claims.thresholds[even]), self.farthest)
        self._heaps = [
            np.histogram(distances, _BINS, (0, self.farthest))[0]
            for distances in (claims.genuine, claims.impostor)
        ]

    def rebuild(self, image: int, k: int) -> Markup:
        """A test image and a training image, each beside what K eigenfaces make of it."""
        shown, labels = [], []
        for role, part in (("test", self.test), ("training", self.train)):
            original = part.images[(image - 1) % len(part)]
            rebuilt = self._face(self.model.components_[:k] @ (original.ravel() - self.model.mean_))
            error = np.sqrt(np.mean((rebuilt - original) ** 2))
            shown += [original, rebuilt]
            labels += [[f"{role} image"], [f"K = {k}", f"error {error:.1f} grey levels"]]
        return pictures.faces(shown, labels, columns=4)

    def walk(self, number: int, amount: float) -> Markup:
        """The average face, moved by `amount` standard deviations along one eigenface."""
        average = self._face(np.zeros(1))
        eigenface = self.model.components_[number - 1].reshape(average.shape)
        moved = average + amount * np.sqrt(self.model.eigenvalues_[number - 1]) * eigenface
        labels = ["average", f"eigenface {number}", f"moved by {amount:+.1f}"]
        shown: list[Any] = [average, pictures.picture_of(eigenface, signed=True), moved]
        return pictures.faces(shown, labels, columns=4)

    def morph(self, start: str, end: str, share: float) -> Markup:
        """The point `share` of the way between two subjects' first gallery images."""
        a, b = (np.argmax(self.gallery.subjects == subject) for subject in (start, end))
        between = self._face((1 - share) * self._known[a] + share * self._known[b])
        shown = [self.gallery.images[a], between, self.gallery.images[b]]
        return pictures.faces(shown, [start, f"{share:.0%} of the way", end], columns=4)

    def rank(self, image: int, metric: str, k: int) -> Markup:
        """A test image before its nearest gallery images."""
        subject = self.test.subjects[image - 1]
        order, labels = self._nearest(self._probes[image - 1, :k], metric)
        shown = [self.test.images[image - 1], *self.gallery.images[order]]
        named = self.gallery.subjects[order[0]]
        return pictures.card(
            "right" if named == subject else "wrong",
            f"Right: it is {subject}."
            if named == subject
            else f"Wrong: {subject} is taken for {named}.",
            pictures.faces(shown, [("test image", subject), *labels], columns=_NEAREST + 1),
        )

    def threshold(self, distance: float) -> Markup:
        """Genuine and impostor distances, with the errors on each side of a threshold in orange."""
        picture = Image.new("P", (600, 220))
        pen, step = ImageDraw.Draw(picture), picture.width / _BINS
        pen.rectangle((0, 0, *picture.size), "white")
        cut = distance / self.farthest * picture.width
        for row, heap in enumerate(self._heaps):
            floor = 105 + 110 * row
            for place in np.flatnonzero(heap):
                right = ((place + 0.5) * step <= cut) == (row == 0)
                box = (
                    place * step,
                    floor - 1 - 95 * heap[place] / heap.max(),
                    (place + 1) * step - 2,
                    floor,
                )
                pen.rectangle(box, pictures.BLUE if right else pictures.ORANGE)
            pen.line((0, floor, picture.width, floor), "grey")
        pen.line((cut, 0, cut, picture.height), "black", 3)
        accepts, rejects = map(words.percent, self._claims.rates(distance))
        text = (
            "True claims are above and false ones below, by Mahalanobis distance from 0 to "
            f"{words.number(self.farthest)}. Errors are orange: {rejects} misses and {accepts} "
            "false accepts."
        )
        chart = pictures.tag(picture, "Genuine and impostor distances", lossless=True)
        return paragraphs([Markup('<div class="fp-chart">{}</div>').format(chart), text])

    def photograph(self, file: Sequence[Mapping[str, Any]]) -> Markup:
        """An uploaded photograph's face, its projection and its nearest gallery images."""
        if file:
            content = bytes(file[0]["content"])
            photo = read_photo(File(file[0]["name"], len(content), partial(io.BytesIO, content)))
        else:
            photo = Photo(*samples.portraits().popitem())
        name, face, problem = self._frame.apply(photo)
        if face is None:
            return paragraphs([f"{name} cannot be used: {problem}."])
        coefficients = self._usual.transform(face[None])[0]
        order, labels = self._nearest(coefficients, "mahalanobis")
        shown = [face, self._face(coefficients), *self.gallery.images[order]]
        return pictures.faces(shown, [name, "its projection", *labels], columns=_NEAREST + 2)

    def _face(self, coefficients: Floats) -> Floats:
        row = self.model.mean_ + coefficients @ self.model.components_[: len(coefficients)]
        return row.reshape(self.test.images.shape[1:])

    def _nearest(
        self, probe: Floats, metric: str
    ) -> tuple[NDArray[np.intp], list[tuple[str, str]]]:
        k = len(probe)
        eigenvalues = self.model.eigenvalues_[:k]
        distances = distances_between(self._known[:, :k], probe[None], metric, eigenvalues)[:, 0]
        order = np.argsort(distances, kind="stable")[:_NEAREST]
        return order, [(self.gallery.subjects[i], words.number(distances[i])) for i in order]
