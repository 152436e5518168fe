"""Naming the faces of new photographs after a gallery, or saying "unknown"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepca._types import Floats, Pixels
from facepca.base import InputError, check_rate, count, some
from facepca.faces import FaceSet
from facepca.matching import nearest_per_subject
from facepca.methods.recommended import RecommendedSpace
from facepca.photos.answers import Answer, Candidate
from facepca.photos.deciding import StandIns, cohort_scores
from facepca.photos.framing import Cut, Framing
from facepca.photos.galleries import unusable
from facepca.photos.reading import Photo
from facepca.photos.reference import CROWD, reference_people
from facepca.photos.trials import Trials, impostor_scores
from facepca.protocols.splits import require

CANDIDATES = 5
PERHAPS = 10  # a chance of up to so many times the rate is a near miss
_FACES_AT_ONCE = 200
_PCANET_REACH = 1.5  # times the highest impostor score


@dataclass(frozen=True, eq=False)
class Register:
    """Known people, a recognizer that has learnt them, their framing, and when to give a name."""

    recognizer: Any  # its gallery is the known people's images, and then the reference people's
    subjects: NDArray[np.str_]  # of the known people's images
    framing: Framing
    stand_ins: StandIns | None  # the impostor scores; without them the nearest is always named
    false_accept_rate: float

    @classmethod
    def enroll(
        cls,
        recognizer: Any,
        gallery: FaceSet,
        false_accept_rate: float = 0.01,
        seed: int = 0,
        unseen: FaceSet | None = None,
    ) -> "Register":
        """Train a copy of the recognizer on the gallery, and set its threshold.

        Parameters
        ----------
        recognizer : Recognizer
            As from `make_recognizer`.
        gallery : FaceSet
            The known people, at least two, in images of shape (n, height, width).
        false_accept_rate : float
            The share of strangers' faces that may get a name.
        seed : int
            For the cross-validation that sets the threshold.
        unseen : FaceSet, optional
            Reference people from ORL join a small gallery. Anyone in this set is kept out of them.

        Returns
        -------
        Register

        Examples
        --------
        >>> gallery = facepca.load_faces(include="s[12]/[1-5].pgm", size="46x56")
        >>> register = facepca.photos.Register.enroll(facepca.make_recognizer("lbp"), gallery)
        >>> register.people, register.reference_people
        (['s1', 's2'], 38)
        """
        rate = check_rate(false_accept_rate)
        require(gallery, 2, 1, "Telling people apart")
        if reasons := unusable(gallery):
            listed = some(f"{name} ({why})" for name, why in reasons.items())
            raise InputError(
                f"The gallery cannot hold {listed}. "
                "Remove such images, or leave them out with photos.usable(gallery)."
            )
        framing = Framing.of(gallery)
        images = gallery.images
        number_of = {subject: number for number, subject in enumerate(gallery.people)}
        people = np.array([number_of[subject] for subject in gallery.subjects.tolist()])
        if len(gallery.people) < CROWD:
            kept_out = [gallery, unseen] if unseen else [gallery]
            reference, whose = reference_people(framing, kept_out)
            images = np.concatenate([images, reference])
            people = np.append(people, len(gallery.people) + whose)
        if people.max() < 2:
            raise InputError("`unseen` holds all of ORL's people, so none is left as a reference.")
        trials = Trials(recognizer, images, people)
        impostors = impostor_scores(trials, gallery.copy_groups, seed)
        fitted = trials.fit_all()
        if _mixes_in_pcanet(fitted):
            # With one image each, no known face shows what margin is affordable, and PCANet
            # lets a look-alike score higher than the other features do.
            impostors = replace(impostors, reach=_PCANET_REACH * float(impostors.leads.max()))
        return cls(fitted, gallery.subjects, framing, impostors, rate)

    @classmethod
    def around(cls, recognizer: Any) -> "Register":
        """A fitted recognizer as it is: with no threshold, and with heads framed as in ORL."""
        if len(recognizer.shape_) != 2:
            raise InputError("This recognizer learnt from flat rows, so it cannot read images.")
        framing = Framing.usual(recognizer.shape_[::-1])
        return cls(recognizer, recognizer.subjects_.astype(str), framing, None, 1.0)

    def __repr__(self) -> str:
        images = count(len(self.subjects), "image")
        people = count(len(self.people), "subject")
        return f"Register({images} of {people})"

    @property
    def people(self) -> list[str]:
        """The known people."""
        return list(dict.fromkeys(self.subjects.tolist()))

    @property
    def reference_people(self) -> int:
        """How many of ORL's people joined them."""
        return len(np.unique(self.recognizer.subjects_[len(self.subjects) :]))

    @property
    def look_alikes(self) -> list[str]:
        """The known people who have an image that is as good as another person's."""
        if self.stand_ins is None:
            return []
        ordinary = set(self.stand_ins.people.tolist())
        return [person for place, person in enumerate(self.people) if place not in ordinary]

    @property
    def threshold(self) -> float:
        """The least cohort-normalised score that gets a name."""
        return self.stand_ins.threshold(self.false_accept_rate) if self.stand_ins else -np.inf

    def distances(self, images: ArrayLike) -> Floats:
        """The (gallery, test) distances to faces that are framed like the gallery's."""
        return np.asarray(self.recognizer.distances(images)[: len(self.subjects)])

    def predict(self, images: ArrayLike) -> NDArray[np.str_]:
        """The nearest known person to each such face, with no threshold."""
        return self.subjects[self.distances(images).argmin(axis=0)]

    def person_distances(self, images: ArrayLike) -> Floats:
        """As `distances`, with a row per person: the known ones, then the reference people."""
        return nearest_per_subject(self.recognizer.distances(images), self.recognizer.subjects_)

    def identify(self, photos: Iterable[Photo] | FaceSet) -> list[Answer]:
        """Name each face, or leave it unknown.

        Parameters
        ----------
        photos : iterable of Photo, or FaceSet
            Photographs of any (height, width), as from `read_photos`; or faces of shape
            (n, height, width) that are framed like the gallery's.

        Returns
        -------
        list of Answer
            One for each face, largest first within a photograph. Its `face` has the gallery's
            (height, width). A photograph with no face gets one answer, with its `problem`.

        Examples
        --------
        >>> faces = facepca.load_faces(include="s[12]/*", size="46x56")
        >>> register = facepca.photos.Register.enroll(facepca.make_recognizer("lbp"), faces[1:])
        >>> [answer.candidates[0].subject for answer in register.identify(faces[0])]
        ['s1']
        >>> [answer.verdict for answer in register.identify(facepca.photos.samples.photographs())]
        ['unknown', 'unknown']
        """
        cuts = self._cuts(photos)
        answers = []
        while batch := list(islice(cuts, _FACES_AT_ONCE)):
            measured = self._measured([cut.face for cut in batch if cut.face is not None])
            for cut in batch:
                if cut.face is None:
                    answers.append(Answer(cut.name, problem=cut.problem))
                else:
                    distances, score = next(measured)
                    answers.append(self._answer(cut, distances, score))
        return answers

    def _cuts(self, photos: Iterable[Photo] | FaceSet) -> Iterator[Cut]:
        if isinstance(photos, FaceSet):
            height, width = photos.shape[:2]
            for name, face in zip(photos.names.tolist(), photos.images, strict=True):
                yield Cut(name, face, (0, 0, width, height))
        else:
            for photo in photos:
                yield from self.framing.faces_in(photo)

    def _measured(self, faces: list[Pixels]) -> Iterator[tuple[Floats, float]]:
        """Each face's distances to the gallery's images, and its cohort-normalised score."""
        if not faces:
            return iter(())
        distances = self.recognizer.distances(np.array(faces))
        scores = np.zeros(len(faces))
        if self.stand_ins:
            by_person = nearest_per_subject(distances, self.recognizer.subjects_)
            scores = cohort_scores(by_person, len(self.people))
        return zip(distances.T, scores.tolist(), strict=True)

    def _answer(self, cut: Cut, distances: Floats, score: float) -> Answer:
        candidates = self._candidates(distances)
        nearest = candidates[0].subject
        answer = Answer(cut.name, cut.face, cut.box, candidates=candidates)
        if self.stand_ins is None:
            return answer._replace(subject=nearest)

        # Counting cannot show less than one in so many images. The rate itself may be less.
        least = min(1 / (len(self.stand_ins.leads) + 1), self.false_accept_rate)
        chance = max(float(f"{self.stand_ins.chance(score):.3g}"), least)
        answer = answer._replace(lead=score, stranger_chance=chance)
        if chance <= self.false_accept_rate:
            return answer._replace(subject=nearest)
        if chance <= min(PERHAPS * self.false_accept_rate, 0.5):
            return answer._replace(perhaps=nearest)
        return answer

    def _candidates(self, distances: Floats) -> tuple[Candidate, ...]:
        """The nearest known people, each with their nearest image."""
        remaining = distances[: len(self.subjects)].copy()
        whose = self.recognizer.subjects_[: len(self.subjects)]
        candidates = []
        for _ in range(CANDIDATES):
            position = int(remaining.argmin())
            distance = float(remaining[position])
            if distance == np.inf:
                break
            candidates.append(Candidate(str(self.subjects[position]), distance, position))
            remaining[whose == whose[position]] = np.inf
        return tuple(candidates)


def _mixes_in_pcanet(fitted: Any) -> bool:
    """Whether this is `recommended`, and has learnt from one aligned image a person."""
    space = getattr(fitted, "space_", None)
    return isinstance(space, RecommendedSpace) and space.network_ is not None
