"""Naming new photographs after a gallery, or saying "unknown"."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca.faces import FaceSet
from facepca.photos.reading import Frame, Photo
from facepca.studies.evaluation import fitted
from facepca.studies.splits import generator, require
from facepca.studies.strangers import Strangers

CANDIDATES = 5


class Candidate(NamedTuple):
    subject: str
    distance: float
    position: int  # of that subject's nearest gallery image


class Answer(NamedTuple):
    name: str
    face: NDArray[Any] | None = None
    subject: str | None = None  # None for "unknown"
    candidates: tuple[Candidate, ...] = ()
    stranger_chance: float | None = None
    problem: str | None = None

    def summary(self) -> dict[str, Any]:
        """What a report records. Features are float32, so six decimals are all that repeats."""
        nearest = [
            {"subject": c.subject, "distance": round(c.distance, 6)} for c in self.candidates
        ]
        return {
            "name": self.name,
            "subject": self.subject,
            "distance": nearest[0]["distance"] if nearest else None,
            "stranger_chance": self.stranger_chance,
            "candidates": nearest,
            "problem": self.problem,
        }


@dataclass(frozen=True, eq=False)
class Register:
    """Known people, a recognizer that has learnt them, and its threshold for a name."""

    gallery: FaceSet
    recognizer: Any
    strangers: Strangers
    threshold: float
    frame: Frame

    @classmethod
    def enroll(
        cls, recognizer: Any, gallery: FaceSet, false_accept_rate: float = 0.01, seed: int = 0
    ) -> "Register":
        require(gallery, 2, 1, "Telling people apart")
        strangers = Strangers.from_gallery(recognizer, gallery, seed=seed)
        threshold = strangers.threshold(false_accept_rate)
        return cls(
            gallery, fitted(recognizer, gallery, gallery), strangers, threshold, Frame.of(gallery)
        )

    def identify(self, photos: Iterable[Photo]) -> list[Answer]:
        """An answer for each photograph, in order. Only the cut faces are kept in memory."""
        framed = [self.frame.apply(photo) for photo in photos]
        faces = [photo.image for photo in framed if photo.image is not None]
        columns = iter(self.recognizer.distances(np.array(faces)).T if faces else ())
        return [
            Answer(photo.name, problem=photo.problem)
            if photo.image is None
            else self._answer(photo, next(columns))
            for photo in framed
        ]

    def _answer(self, photo: Photo, distances: NDArray[Any]) -> Answer:
        nearest: dict[str, Candidate] = {}
        for position in np.argsort(distances, kind="stable").tolist():
            subject = str(self.gallery.subjects[position])
            nearest.setdefault(subject, Candidate(subject, float(distances[position]), position))
            if len(nearest) == CANDIDATES:
                break
        best = next(iter(nearest.values()))
        measured = len(self.strangers.distances) > 0
        return Answer(
            photo.name,
            photo.image,
            best.subject if best.distance < self.threshold else None,
            tuple(nearest.values()),
            float(self.strangers.chance(best.distance)) if measured else None,
        )


def demonstration(faces: FaceSet, seed: int = 0) -> tuple[FaceSet, FaceSet]:
    """A gallery of 70% of the images of three quarters of the people, and all the other images."""
    require(faces, 4, 2, "Without photos, the demonstration")
    rng = generator(seed)
    groups = [group for group in faces.by_subject.values() if len(group) > 1]
    known = (groups[index] for index in rng.permutation(len(groups))[: len(groups) * 3 // 4])
    enrolled = np.concatenate([rng.permutation(g)[: len(g) * 7 // 10] for g in known])
    chosen = np.isin(np.arange(len(faces)), enrolled)
    return faces[chosen], faces[~chosen]
