"""What `crop` does: cut each subject's face out, eyes level and in place, background faded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from facepca._images import by_channel
from facepca._types import Pixels, Size
from facepca.pgm import luminance
from facepca.photos.finding import Face, find_faces
from facepca.photos.landmarks import UPRIGHT, Points, Pose, cut

_CANDIDATES = 8  # of a photograph's faces; its subject is among the most prominent
_COMPARED = 20  # other photographs of the subject
_LEARNT = 200  # faces that teach the space in which they are compared
_FILLS = 0.72  # of the picture. Around a smaller face, hair and background would be compared too
_PROMINENCE = 0.1  # the cosine that is credited for being e times as prominent


class _Candidate(NamedTuple):
    face: Pixels
    prominence: float


def anchors(size: Size) -> Points:
    """Where the eyes and the mouth lie in a cropped face: it reaches from brows to chin."""
    width, height = size
    apart = min(width / 2, height * 46 / 112)
    return complex(width - 1, height - 1) / 2 + apart * (UPRIGHT - 0.315j)


def cut_face(image: Pixels, points: Points, size: Size, places: Points | None = None) -> Pixels:
    """Shift, turn and scale the landmarks as near to their places as they go; default `anchors`."""
    places = anchors(size) if places is None else places
    return _like(image, cut(image, Pose.between(places, points), size))


def fade(face: Pixels) -> Pixels:
    """Blend the corners into the face's mean grey. A black mask would add an edge of its own."""
    y, x = (np.linspace(-1, 1, side) for side in face.shape)
    weights = np.clip((1.15 - np.hypot(x, y[:, None])) / 0.25, 0, 1) + 1e-9
    grey = np.average(face, weights=weights)
    return _like(face, grey + (face - grey) * weights)


def _like(original: Pixels, made: Pixels) -> Pixels:
    whole = original.dtype == np.uint8
    return np.rint(made).astype(np.uint8) if whole else made.clip(0, 255).astype(np.float32)


def cut_faces(images: Iterable[Pixels], subjects: Sequence[str], size: Size) -> list[Pixels | None]:
    """Each photograph's face, or None. Of several, the one that agrees with the subject's others.

    The photographs are taken one at a time, and only their cut faces are kept.
    """
    found = [_candidates(image, size) for image, _ in zip(images, subjects, strict=True)]
    albums = defaultdict(list)
    for candidates, subject in zip(found, subjects, strict=True):
        if candidates:
            albums[subject].append(candidates)
    doubtful = [a for a in albums.values() if len(a) > 1 and any(len(each) > 1 for each in a)]
    if doubtful:
        _put_subjects_first(doubtful, [one.face for each in found for one in each])
    return [candidates[0].face if candidates else None for candidates in found]


def _candidates(image: Pixels, size: Size) -> list[_Candidate]:
    def cropped(channel: Pixels, face: Face) -> Pixels:
        return fade(cut_face(channel, face.points, size))

    grey = image if image.ndim == 2 else luminance(image)
    faces = sorted(find_faces(grey), key=lambda face: -_prominence(face, grey))[:_CANDIDATES]
    return [_Candidate(by_channel(cropped, image, f), _prominence(f, grey)) for f in faces]


def _prominence(face: Face, image: Pixels) -> float:
    """Photographers make their subject large and central."""
    corner = complex(*image.shape[::-1]) / 2
    return float(np.log(face.side) - abs(face.centre - corner) / abs(corner))


def _put_subjects_first(albums: list[list[list[_Candidate]]], faces: list[Pixels]) -> None:
    """Reorder each photograph's candidates by how well the rest of its album agrees with them."""
    from facepca.matching import unit_rows
    from facepca.methods.recommended import RecommendedSpace  # slow to import

    sample = faces[:: -(-len(faces) // _LEARNT)]
    # A few faces would be whitened until none resembled another, so few are trusted less.
    space = RecommendedSpace(0.5 + 200 / len(sample)).fit(sample, np.arange(len(sample)))
    for album in albums:
        # Portraits come first: they are the surest witnesses.
        album.sort(key=len)
        vectors = {
            n: unit_rows(space.transform([one.face for one in each]))
            for n, each in enumerate(album)
            if n < _COMPARED or len(each) > 1
        }
        for n, own in vectors.items():
            witnesses = (vectors[other] for other in range(len(album))[:_COMPARED] if other != n)
            agreement = np.mean([(own @ other.T).max(axis=1) for other in witnesses], axis=0)
            best = np.argmax(agreement + _PROMINENCE * np.array([c.prominence for c in album[n]]))
            album[n].insert(0, album[n].pop(best))


def are_photographs(sample: Sequence[Pixels]) -> bool:
    """Whether these same-sized images are sizeable, and their faces are small or lie sideways."""
    longest = max(sample[0].shape)
    if longest < 160:
        return False
    ready: list[bool] = []  # for each image in which a face is found
    for image in sorted(sample, key=lambda image: -np.median(image)):  # dark ones take longest
        ready += [face.upright and face.side >= _FILLS * longest for face in find_faces(image)[:1]]
        if 2 * sum(ready) >= len(sample):
            return False
    return len(ready) * 2 >= len(sample) and sum(ready) * 2 < len(ready)
