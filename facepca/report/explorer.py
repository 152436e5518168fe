"""The views of the `explore` notebook. All is projected once, so a move only slices and draws."""

import io
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from facepca._types import Floats
from facepca.base import InputError
from facepca.eigenfaces import Eigenfaces
from facepca.matching import distances_between, identify
from facepca.photos import samples
from facepca.photos.framing import Framing
from facepca.photos.reading import Photo, read_photo
from facepca.protocols.splits import Split
from facepca.report import pictures, words
from facepca.report.blocks import Block, html, paragraphs
from facepca.report.live import Upload
from facepca.sources.listing import File
from facepca.studies.counts import eigenfaces
from facepca.studies.verification import Verification

_BINS = 60
_NEAREST = 5
_MOST = 500  # eigenfaces on a slider; all those of a large set would not fit in memory
_WIDTH, _FLOORS, _BAR = 600, (118, 240), 90  # the threshold's chart, in pixels


class Explorer:
    """The views of a face space. Each takes its controls' values, counted from 1, and gives HTML.

    `model` has the chosen K, and `full` every eigenface that a slider reaches.
    """

    def __init__(self, split: Split, n_components: float | None = None) -> None:
        self.train, self.gallery, self.test = split
        self.model = eigenfaces(n_components).fit(self.train.images)
        most = max(_MOST, self.model.n_components_)
        self.full = Eigenfaces(most, clip_to_rank=True).fit(self.train.images)
        self._known = self.full.transform(self.gallery.images)
        self._probes = self.full.transform(self.test.images)
        self.matches = identify(self.model, self.gallery, self.test)
        self._claims = claims = Verification.of(self.matches)
        self.farthest = float(max(np.quantile(claims.impostor, 0.99), claims.genuine.max(), 1e-9))
        even = np.argmin(np.abs(claims.false_accepts - claims.false_rejects)[1:]) + 1
        self.balanced = min(float(claims.thresholds[even]), self.farthest)
        self._heaps = [
            np.histogram(distances, _BINS, (0, self.farthest))[0]
            for distances in (claims.genuine, claims.impostor)
        ]

    def rebuild(self, image: int, k: int) -> Block:
        """A test image and a training image, each beside what K eigenfaces make of it."""
        shown, labels = [], []
        for role, part in (("test", self.test), ("training", self.train)):
            original = part.images[(image - 1) % len(part)]
            rebuilt = self._face(self.full.components_[:k] @ (original.ravel() - self.full.mean_))
            error = words.rounded(np.sqrt(np.mean((rebuilt - original) ** 2)))
            shown += [original, rebuilt]
            labels += [[f"{role} image"], [f"K = {k}", f"error {error} grey levels"]]
        return pictures.faces(shown, labels, columns=4)

    def walk(self, number: int, amount: float) -> Block:
        """The average face, moved by `amount` standard deviations along one eigenface."""
        average = self._face(np.zeros(1))
        eigenface = self.full.components_[number - 1].reshape(average.shape)
        moved = average + amount * np.sqrt(self.full.eigenvalues_[number - 1]) * eigenface
        labels = ["average", f"eigenface {number}", f"moved by {words.rounded(amount)}"]
        shown: list[Any] = [average, pictures.picture_of(eigenface, signed=True), moved]
        return pictures.faces(shown, labels, columns=4)

    def morph(self, start: str, end: str, share: float) -> Block:
        """The point `share` of the way between two subjects' first gallery images."""
        a, b = (self.gallery.by_subject[subject][0] for subject in (start, end))
        between = self._face((1 - share) * self._known[a] + share * self._known[b])
        shown = [self.gallery.images[a], between, self.gallery.images[b]]
        way = f"{words.percent(share, 0)} of the way"
        labels = [start, (way, f"K = {self.full.n_components_}"), end]
        return pictures.faces(shown, labels, columns=4)

    def nearest(self, image: int, metric: str, k: int) -> Block:
        """A test image before its nearest gallery images."""
        subject = self.test.subjects[image - 1]
        order, labels = self._nearest(self._probes[image - 1, :k], metric)
        shown = [self.test.images[image - 1], *self.gallery.images[order]]
        named = self.gallery.subjects[order[0]]
        kind, verdict = "wrong", f"Wrong: {subject} is taken for {named}."
        if named == subject:
            kind, verdict = "right", f"Right: it is {subject}."
        elif subject not in self.gallery.by_subject:
            kind, verdict = "", f"The gallery has no image of {subject}. The nearest is {named}."
        row = pictures.faces(shown, [("test image", subject), *labels], columns=_NEAREST + 1)
        return pictures.card(kind, verdict, row)

    def threshold(self, distance: float) -> Block:
        """Genuine and impostor distances, with the errors on each side of a threshold in orange."""
        picture = self._axes.copy()
        pen, step = ImageDraw.Draw(picture), _WIDTH / _BINS
        cut = min(distance / self.farthest * _WIDTH, _WIDTH - 1)
        for heap, floor, genuine in zip(self._heaps, _FLOORS, (True, False), strict=True):
            heights = (_BAR * heap / max(heap.max(), 1)).tolist()
            for place in np.flatnonzero(heap).tolist():
                right = ((place + 0.5) * step <= cut) == genuine
                top = floor - 1 - heights[place]
                box = (place * step, top, (place + 1) * step - 2, floor)
                pen.rectangle(box, pictures.BLUE if right else pictures.ORANGE)
            pen.line((cut, floor - _BAR - 4, cut, floor + 4), "black", 3)
        accepts, rejects = map(words.percent, self._claims.rates(distance))
        chart = pictures.tag(picture, "Genuine and impostor distances", lossless=True)
        return paragraphs(
            html('<div class="fp-chart" style="max-width:34em">{}</div>', chart),
            f"With {words.setup(self.model.n_components_, 'mahalanobis')}. The errors are orange: "
            f"{rejects} of the true claims are refused, and {accepts} of the false ones accepted.",
        )

    def photograph(self, file: Upload | None) -> Block:
        """An uploaded photograph's face, its projection and its nearest gallery images."""
        name, face, problem = self._cut(file)
        if face is None:
            return paragraphs(f"{name} cannot be used: {problem}.")
        coefficients = self.model.transform(face[None])[0]
        order, labels = self._nearest(coefficients, "mahalanobis")
        shown = [face, self._face(coefficients), *self.gallery.images[order]]
        return paragraphs(
            pictures.faces(shown, [name, "its projection", *labels], columns=_NEAREST + 2),
            f"The nearest gallery images, by {words.setup(len(coefficients), 'mahalanobis')}.",
        )

    def sharpening(self) -> Block:
        """The first test image from 1, 10 and all eigenfaces as one picture, for the index."""
        return pictures.strip(self._face(self._probes[0, :k]) for k in (1, 10, None))

    def _cut(self, file: Upload | None) -> tuple[str, NDArray[Any] | None, str | None]:
        """The file's name, and its face framed as the gallery's are or why there is none."""
        if file is None:
            photo = Photo(*samples.portraits().popitem())
        elif file.content is None:
            problem = (
                "it is too large to send, and this browser cannot read it to make it smaller. "
                "Save it as a JPEG or a PNG, and choose it again"
            )
            return file.name, None, problem
        else:
            opened = partial(io.BytesIO, file.content)
            photo = read_photo(File(file.name, len(file.content), opened))
        try:
            largest = self._framing.faces_in(photo)[0]
        except InputError as error:  # the extra is missing
            return photo.name, None, str(error)
        return largest.name, largest.face, largest.problem

    @cached_property
    def _framing(self) -> Framing:
        return Framing.of(self.gallery)

    @cached_property
    def _axes(self) -> Image.Image:
        """What stays the same in the threshold's chart. Matplotlib is too slow for a slider."""
        picture = Image.new("RGB", (_WIDTH, _FLOORS[1] + 52), "white")
        pen = ImageDraw.Draw(picture)
        write = partial(pen.text, fill="black", font=ImageFont.load_default(18))
        for floor, claims in zip(_FLOORS, ("true", "false"), strict=True):
            pen.line((0, floor, _WIDTH, floor), "grey")
            write((2, floor - _BAR - 6), f"Number of {claims} claims", anchor="ld")
        for share, anchor in ((0, "la"), (0.5, "ma"), (1, "ra")):
            value = words.number(share * self.farthest) if share else "0"
            write((share * _WIDTH, _FLOORS[1] + 5), value, anchor=anchor)
        write((_WIDTH / 2, _FLOORS[1] + 28), "Distance", anchor="ma")
        return picture.quantize(16)  # a palette is several times quicker to encode

    def _face(self, coefficients: Floats) -> Floats:
        row = self.full.mean_ + coefficients @ self.full.components_[: len(coefficients)]
        return row.reshape(self.test.shape)

    def _nearest(
        self, probe: Floats, metric: str
    ) -> tuple[NDArray[np.intp], list[tuple[str, str]]]:
        k = len(probe)
        eigenvalues = self.full.eigenvalues_[:k]
        distances = distances_between(self._known[:, :k], probe[None], metric, eigenvalues)[:, 0]
        order = np.argsort(distances, kind="stable")[:_NEAREST]
        return order, [(self.gallery.subjects[i], words.number(distances[i])) for i in order]
