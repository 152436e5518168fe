"""Faces as pictures. Their labels stay HTML text, so that any name in any script shows as typed."""

import base64
import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.methods.detector import Scan
from facepca.methods.regions import Region
from facepca.photos.register import Answer
from facepca.report.blocks import paragraphs, titled
from facepca.report.words import number, percent

Label = str | Sequence[str]  # one line, or several

BLUE, ORANGE = "#0072b2", "#d55e00"
_MOST = 16  # of one subject's images
_LOSSLESS = 4096  # pixels: JPEG would blur a smaller face


def data_uri(picture: Image.Image, lossless: bool = False) -> str:
    kind = "png" if lossless or picture.width * picture.height <= _LOSSLESS else "jpeg"
    picture.save(encoded := io.BytesIO(), kind, quality=88)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def tag(picture: Image.Image, alt: str, lossless: bool = False) -> Markup:
    return Markup('<img src="{}" alt="{}" width="{}" height="{}">').format(
        data_uri(picture, lossless), alt, *picture.size
    )


def picture_of(image: NDArray[Any], signed: bool = False, side: int = 200) -> Image.Image:
    """Grey levels on 0-255; or, if `signed`, values stretched about mid-grey for zero."""
    if signed:
        image = 127.5 + 127.5 * image / (np.quantile(np.abs(image), 0.998) or 1)
    picture = Image.fromarray(np.rint(np.clip(image, 0, 255)).astype(np.uint8))
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    return picture


def faces(
    images: Iterable[NDArray[Any] | Image.Image],
    labels: Iterable[Label],
    *,
    signed: bool = False,
    columns: int = 5,
    side: int = 200,
    large: bool = False,
) -> Markup:
    """A grid of (height, width) images, each over its label."""
    cells = []
    for image, label in zip(images, labels, strict=True):
        lines = [label] if isinstance(label, str) else list(label)
        picture = image if isinstance(image, Image.Image) else picture_of(image, signed, side)
        text = Markup().join(Markup("<span>{}</span>").format(line) for line in lines)
        cells.append(Markup("<div>{}{}</div>").format(tag(picture, ", ".join(lines)), text))
    style = f"--n:{columns}" + (";--widest:20rem" if large else "")
    return Markup('<div class="fp-faces" style="{}">{}</div>').format(style, Markup().join(cells))


def basis(
    vectors: NDArray[Any], like: FaceSet, labels: Iterable[Label], columns: int = 5
) -> Markup:
    """Rows of D values, such as eigenfaces, in the shape of a set's images. Mid-grey is zero."""
    return faces(vectors.reshape(-1, *like.images.shape[1:]), labels, signed=True, columns=columns)


def subjects(images: FaceSet, people: Iterable[str]) -> Markup:
    """A row of images for each of these subjects."""
    rows = []
    for person in people:
        own = images.of(person)
        title = f"Subject {person}" + (f", first {_MOST} of {len(own)}" if len(own) > _MOST else "")
        title += "" if len(own) else " has no such image"
        labels = [f"image {n}" for n in own.numbers[:_MOST]]
        rows.append(titled(title, faces(own.images[:_MOST], labels, columns=6)))
    return Markup().join(rows)


def card(kind: str, *parts: str) -> Markup:
    """Text and pictures under a rule whose colour says "right", "wrong" or neither."""
    return Markup('<div class="fp-card fp-{}">{}</div>').format(kind, paragraphs(parts))


def cards(items: Iterable[Markup], width: str = "10rem") -> Markup:
    return Markup('<div class="fp-cards" style="--card:{}">{}</div>').format(
        width, Markup().join(items)
    )


def pairs(matches: Matches, which: Iterable[int]) -> Markup:
    """These test images, each beside its nearest gallery image."""
    test, gallery, items = matches.test, matches.gallery, []
    for index in which:
        nearest, right = matches.nearest[index], matches.correct[index]
        labels = [
            ("test", f"{test.subjects[index]}, image {test.numbers[index]}"),
            ("gallery", f"{gallery.subjects[nearest]}, image {gallery.numbers[nearest]}"),
        ]
        both = faces([test.images[index], gallery.images[nearest]], labels, columns=2)
        note = f"Distance {number(matches.nearest_distance[index])}."
        if not right and matches.enrolled[index]:
            note += f" The right subject has rank {matches.ranks[index]}."
        items.append(card("right" if right else "wrong", both, note))
    return cards(items)


def boxed(
    image: NDArray[Any], boxes: Sequence[Sequence[float]], side: int = 420, best_first: bool = True
) -> Image.Image:
    """The image with (left, top, width, height) boxes in blue, and the best one in orange."""
    scale = side / max(image.shape)
    size = tuple(max(1, round(length * scale)) for length in image.shape[::-1])
    picture = picture_of(image, side=side).resize((size[0], size[1]), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture := picture.convert("RGB"))
    for place, (left, top, width, height) in reversed(list(enumerate(boxes))):
        corners = [scale * value for value in (left, top, left + width, top + height)]
        best = best_first and place == 0
        pen.rectangle(corners, outline=ORANGE if best else "#56b4e9", width=4 if best else 2)
    return picture


def outlined(image: NDArray[Any], regions: Iterable[Region]) -> Image.Image:
    """The image with these regions marked, all alike."""
    height, width = image.shape
    boxes = [
        (r.left * width, r.top * height, (r.right - r.left) * width, (r.bottom - r.top) * height)
        for r in regions
    ]
    return boxed(image, boxes, 300, best_first=False)


def scanned(name: str, image: NDArray[Any], scan: Scan) -> Markup:
    """A photograph with its best windows, beside the map of all."""
    marked = boxed(image, [(box.left, box.top, box.side, box.side) for box in scan.detections])
    likeness = picture_of(255 * scan.likeness**2, side=420).resize(
        marked.size, Image.Resampling.NEAREST
    )
    return faces([marked, likeness], [name, "likeness to a face"], columns=2, large=True)


def answers(found: Iterable[Answer], gallery: FaceSet) -> Markup:
    """Each photograph's face before its nearest people, under the name that it was given."""
    items = []
    for answer in found:
        assert answer.face is not None
        shown = [answer.face, *(gallery.images[one.position] for one in answer.candidates)]
        labels = ["new", *((one.subject, number(one.distance)) for one in answer.candidates)]
        verdict = Markup("<p><b>{}</b> · {}</p>").format(answer.subject or "unknown", answer.name)
        chance = answer.stranger_chance
        hedge = "about" if answer.subject is None else "at most about"
        note = f"Strangers this close: {hedge} {percent(chance)}." if chance else ""
        kind = "plain" if answer.subject is None else "right"
        items.append(card(kind, verdict, faces(shown, labels, columns=6, side=80), note))
    return cards(items, "21rem")


def strip(images: Iterable[NDArray[Any]], signed: bool = False) -> Markup:
    """A few images as one picture, for the index."""
    tiles = [np.asarray(picture_of(image, signed, 120)) for image in images]
    return tag(Image.fromarray(np.hstack(tiles)), "Faces from the report")
