"""What `recognize_photos` and `detection` find."""

from collections.abc import Mapping, Sequence

from facepca.base import count
from facepca.faces import FaceSet
from facepca.methods.catalog import RECOGNIZERS
from facepca.photos.alignment import AlignmentTrial
from facepca.photos.register import Answer, Register
from facepca.report import words
from facepca.scores import Scores
from facepca.studies.shortcuts import kept
from facepca.studies.statistics import compare
from facepca.studies.verification import Verification, roc_area_interval


def demonstration_roles(faces: FaceSet, known: FaceSet, new: FaceSet | None) -> str:
    """Who is known and what is new in a demonstration; empty if there is none."""
    if new is None:
        return ""
    strangers = len(set(new.people) - set(known.people))
    return (
        "No photographs were given, so this is a demonstration. We enrol "
        f"{count(len(known), 'image')} of {count(len(known.people), 'subject')}. "
        f"The new faces are {count(len(new), 'other image')}"
        + (f", which include all those of {count(strangers, 'stranger')}. " if strangers else ". ")
        + _copies(faces, known, new)
    ).strip()


def _copies(faces: FaceSet, known: FaceSet, new: FaceSet) -> str:
    left_out = len(faces) - len(known) - len(new)
    return f"Left out as copies of gallery images: {count(left_out, 'image')}." * bool(left_out)


def gain_of_aligning(trial: AlignmentTrial, seed: int = 0) -> str:
    """What aligning changes against the cascade's box, and why it may lose against ready faces."""
    given, boxed, aligned = trial.scores.values()
    change = compare(aligned, boxed, seed)
    text = (
        f"Against the cascade's box, aligning changes the accuracy by {words.difference(change)}, "
        f"which is {words.significance(change)}. {words.too_few(change)}"
    ).strip()
    if given.accuracy > max(boxed.accuracy, aligned.accuracy):
        text += (
            " Here the images do best as they were given. Aligning also cuts away hair, "
            "clothes and background, which can help for as long as they stay the same."
        )
    return text


def enrolment(register: Register, method: str) -> str:
    """The method, its K and distance, the sets that shaped it, and the reference people."""
    row, k = RECOGNIZERS[method], kept(register.recognizer)
    setup = f"K = {k} and " * bool(k) + f"the {words.METRICS[register.recognizer.metric]} distance"
    text = words.sentences(f"We use “{row.title}”, with {setup}.", words.developed_on([row]))
    if extra := register.reference_people:
        text += (
            f" Since only {len(register.people)} people are known, {extra} reference people from "
            "ORL join them, in training and in the comparison. They are never given as an answer."
        )
    if register.look_alikes:
        text += f" These people may be taken for another: {words.listing(register.look_alikes)}."
    return text


def counted(answers: Sequence[Answer]) -> dict[str, int]:
    """How many faces got a name, a "perhaps", and neither."""
    faces = [answer for answer in answers if not answer.problem]
    named, near = (sum(bool(getattr(a, kind)) for a in faces) for kind in ("subject", "perhaps"))
    return {"a name": named, "perhaps": near, "unknown": len(faces) - named - near}


def untested(scores: Mapping[str, Scores]) -> str:
    """What a demonstration had no faces for; empty if nothing."""
    lacks = {
        "known_nearest": "No known person has a second image, so naming is not tested.",
        "strangers_named": "Nobody is left to be a stranger, so false accepts are not tested.",
    }
    return " ".join(text for kind, text in lacks.items() if kind not in scores)


def names_given(answers: Sequence[Answer]) -> str:
    """The finding for the user's photographs."""
    named, near, unknown = counted(answers).values()
    files = len({answer.name for answer in answers})
    unused = sum(bool(answer.problem) for answer in answers)
    if files == unused:
        return f"No face was found in {count(files, 'file')}. The table below gives the reasons."
    return (
        f"Of {count(named + near + unknown, 'face')} in {count(files - unused, 'photograph')}, "
        f"{named:,} got a name, "
        + f"{near:,} just missed one, " * bool(near)
        + f"and {unknown:,} stayed unknown."
        + f" {count(unused, 'file')} gave no face." * bool(unused)
    )


def demonstrated(
    scores: Mapping[str, Scores], faces: FaceSet, known: FaceSet, new: FaceSet, method: str
) -> str:
    """The finding of a demonstration."""
    what = {
        "known_named_rightly": "new images of known people got the right name",
        "strangers_named": "images of strangers got a name",
    }
    parts = [f"{words.tally(scores[kind])} {what[kind]}" for kind in what if kind in scores]
    result = ", and ".join(parts) or "there was no image left to name"
    return words.sentences(
        f"In a demonstration on {faces.origin.name}, {result}.",
        untested(scores),
        _copies(faces, known, new),
        words.developed_on([RECOGNIZERS[method]]),
    )


def detected(delta: Verification, likeness: Verification, faces: FaceSet) -> str:
    """The finding of `detection`."""
    ends = {one: roc_area_interval(one.genuine, one.impostor) for one in (delta, likeness)}
    first, second = (
        f"{words.rounded(one.roc_area, 3)}, which is {words.against_chance(ends[one])}"
        for one in (delta, likeness)
    )
    first += ": it prefers the patches that are not faces" * (ends[delta].high < 0.5)
    return (
        f"Trained on {faces.origin.name} and tested on other people's photographs, the distance "
        f"from face space has a ROC area of {first}. A score that has also learnt from things "
        f"that are not faces has {second}. Guessing gives 0.5."
    )
