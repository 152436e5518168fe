"""Finding, aligning and naming the faces of photographs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facepca._types import Pixels
from facepca.base import count
from facepca.faces import FaceSet
from facepca.photos.alignment import AlignmentTrial
from facepca.photos.cropping import cut_face, fade
from facepca.photos.finding import Face
from facepca.photos.reading import Photo
from facepca.photos.register import Answer, Register
from facepca.protocols.splits import generator
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, html, paragraphs, strong, table
from facepca.report.figures.matches import accuracies, rates
from facepca.report.findings.photos import counted, gain_of_aligning, untested
from facepca.scores import Scores

_MOST_PHOTOGRAPHS = 24
_MOST_FACES = 200
_OF_A_DEMONSTRATION = 8
_OUTCOMES = {
    "known_nearest": "Known people: the right one is nearest",
    "known_named_rightly": "Known people: the right name",
    "known_named_wrongly": "Known people: a wrong name",
    "strangers_named": "Strangers: any name",
}


def found_face(image: Pixels, face: Face, credit: str) -> Block:
    """A photograph with its face's box and landmarks."""
    picture = _numbered(image, [face.box(image.shape)])
    pen, scale = ImageDraw.Draw(picture), picture.width / image.shape[1]
    for point in scale * (face.points + 0.5 + 0.5j):
        pen.circle((point.real, point.imag), 4, pictures.ORANGE, "white")
    return figure(
        f"The face's box, with dots on the eyes and the mouth. {credit}",
        pictures.faces([picture], ["one face"], columns=1, large=True),
    )


def aligned_face(image: Pixels, face: Face) -> Block:
    """One face as the cascade cuts it, aligned, and with its background faded."""
    boxed, aligned = (cut_face(image, points, (92, 112)) for points in (face.guess, face.points))
    labels = ["the cascade's box", "aligned", "corners faded"]
    return figure(
        "The same face after each step.",
        pictures.faces([boxed, aligned, fade(aligned)], labels, columns=3),
    )


def alignment_gain(trial: AlignmentTrial, seed: int = 0) -> Block:
    """The average face and the accuracy of eigenfaces, before and after aligning."""
    if not trial.stages:
        return paragraphs(
            f"A face was found in fewer than half of the {count(trial.tried, 'image')} that were "
            "tried, so this data cannot show what aligning gains. That happens with faces that "
            "are tiny, turned away, tightly cut or in harsh light."
        )
    found = len(trial.stages["aligned"])
    averages = figure(
        f"The average of {count(found, 'image')} at each step. A face was found in {found:,} of "
        f"the {trial.tried:,} that were tried.",
        pictures.faces(
            (s.images.mean(axis=0) for s in trial.stages.values()), trial.stages, columns=3
        ),
    )
    if not trial.scores:
        return paragraphs(averages, "An accuracy needs two subjects with two such images each.")
    caption = (
        f"The same images, with {words.setup(trial.n_components, 'euclidean')}, after each image "
        f"is standardised. {count(trial.known, 'image')} per subject train and enrol, over "
        f"{len(trial.scores['aligned'].by_split)} random splits."
    )
    return paragraphs(
        averages, accuracies(caption, trial.scores, "Images"), gain_of_aligning(trial, seed)
    )


def stand_in_leads(register: Register) -> Block:
    """The leads of the held-out people, and the threshold that they set."""
    assert register.stand_ins is not None
    leads, threshold = register.stand_ins.leads, register.threshold
    rate = f"{100 * register.false_accept_rate:.6g}%"
    return paragraphs(
        figure(
            f"The lead of each of {count(len(leads), 'held-out image')}. A name needs a lead of "
            f"{words.rounded(threshold, 2)} or more, for a false-accept rate of {rate}.",
            charts.histograms(
                {"stand-in strangers": leads}, "Lead, in deviations", {"threshold": threshold}
            ),
        ),
        None
        if register.stand_ins.supports(register.false_accept_rate)
        else "The known people are too few to measure so low a rate, so the threshold also keeps "
        "a margin above them, as far as the known people's own leads allow.",
    )


def photographs(photos: Iterable[Photo], answers: Sequence[Answer]) -> Block:
    """The first photographs, with a numbered box on every face that was found."""
    faces = _by_photograph(answers)
    seen = ((photo, faces[photo.name]) for photo in photos if photo.name in faces)
    portraits, labels, groups = [], [], []
    for photo, found in islice(seen, min(len(faces), _MOST_PHOTOGRAPHS)):
        assert photo.image is not None
        marked = _numbered(photo.image, [answer.box or () for answer in found])
        if len(found) == 1:
            portraits.append(marked)
            labels.append([photo.name, found[0].verdict])
        else:
            verdicts = "; ".join(f"{n}: {answer.verdict}" for n, answer in enumerate(found, 1))
            caption = f"{photo.name}, with its faces numbered from the largest. {verdicts}."
            groups.append(figure(caption, pictures.tag(marked, photo.name)))
    grid = pictures.faces(portraits, labels, columns=3, large=True)
    more = len(faces) - len(portraits) - len(groups)
    return paragraphs(
        *groups,
        figure("The photographs in which one face was found.", grid) if portraits else None,
        f"The JSON and the CSV have the boxes of {count(more, 'more photograph')}." * bool(more),
    )


def answers(found: Sequence[Answer], gallery: FaceSet, seed: int | None = None) -> Block:
    """Each face before its nearest people, or a few drawn by `seed`; and the files with no face."""
    faces = [
        (answer, f", face {n}" * (len(group) > 1))
        for group in _by_photograph(found).values()
        for n, answer in enumerate(group, 1)
    ]
    shown, caption = faces[:_MOST_FACES], f"The first {_MOST_FACES} of"
    if seed is not None:
        drawn = sorted(generator(seed).permutation(len(faces))[:_OF_A_DEMONSTRATION])
        shown, caption = [faces[n] for n in drawn], f"A random {len(drawn)} of"
    caption += f" the {len(faces):,} faces. The CSV has them all."
    cards = pictures.cards((_card(answer, which, gallery) for answer, which in shown), 2)
    problems = [(answer.name, answer.problem) for answer in found if answer.problem]
    return paragraphs(
        figure("Every face." if len(shown) == len(faces) else caption, cards) if faces else None,
        table("These files get no name.", ["File", "Reason"], problems, 2) if problems else None,
        table("The answers in all.", ["Answer", "Faces"], counted(found).items())
        if faces
        else None,
        None if found else "No image is left to be named.",
    )


def outcomes(scores: Mapping[str, Scores]) -> Block:
    """How often known people and strangers got a name, where the truth is known."""
    if not scores:
        return paragraphs()
    rows = {_OUTCOMES[kind]: found for kind, found in scores.items()}
    return paragraphs(rates("", rows, "Faces"), untested(scores))


def _by_photograph(found: Iterable[Answer]) -> dict[str, list[Answer]]:
    groups = defaultdict(list)
    for answer in found:
        if answer.face is not None:
            groups[answer.name].append(answer)
    return dict(groups)


def _card(answer: Answer, which: str, gallery: FaceSet) -> Block:
    assert answer.face is not None
    images = [answer.face, *gallery[[one.position for one in answer.candidates]].images]
    labels = ["new", *((one.subject, words.number(one.distance)) for one in answer.candidates)]
    return pictures.card(
        "right" if answer.subject else "plain",
        html("<p>{} · {}{}</p>", strong(answer.verdict), answer.name, which),
        pictures.faces(images, labels, columns=6, side=80),
        None if answer.lead is None else f"Lead {words.rounded(answer.lead, 2)}.",
    )


def _numbered(image: Pixels, boxes: Sequence[Sequence[float]]) -> Image.Image:
    picture = pictures.boxed(image, boxes, 800 if len(boxes) > 1 else 420, best_first=False)
    pen, scale = ImageDraw.Draw(picture), picture.width / image.shape[1]
    for number, (left, top, *_) in enumerate(boxes if len(boxes) > 1 else (), 1):
        corner = np.multiply(scale, (left, top)) + 3
        font = ImageFont.load_default(24)
        pen.text(tuple(corner), str(number), "white", font, stroke_width=2, stroke_fill="black")
    return picture
