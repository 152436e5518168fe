"""Ways to perturb test images by a known amount, and the real conditions that some data labels."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca._images import sampler
from facepca.base import InputError, unknown
from facepca.faces import FaceSet, natural_key
from facepca.methods.regions import Region
from facepca.protocols.splits import Roles, generator

Image: TypeAlias = NDArray[np.float32]

_PLAIN = ("straight", "frontal", "front", "neutral", "ne", "normal", "open", "1")  # NE: JAFFE


def side_light(image: Image, strength: float, rng: np.random.Generator) -> Image:
    """One side brighter and the other darker, by the fraction `strength` at the very edges."""
    across = np.linspace(-1, 1, image.shape[1], dtype=np.float32) * _side(rng)
    return image * (1 + strength * np.tanh(3 * across) / np.tanh(np.float32(3)))


def scale(image: Image, amount: float, rng: np.random.Generator) -> Image:
    """Larger or smaller by the factor 1 + `amount`."""
    return _warp(image, np.eye(2) * (1 + amount) ** _side(rng))


def shift(image: Image, amount: float, rng: np.random.Generator) -> Image:
    """Moved in any direction by the fraction `amount` of its width."""
    angle = rng.uniform(0, 2 * np.pi)
    offsets = amount * image.shape[1] * np.array([np.sin(angle), np.cos(angle)])
    moved = image.astype(np.float64)
    for axis, offset in enumerate(offsets):
        whole_pixels, fraction = divmod(offset, 1)
        sources = np.arange(image.shape[axis]) + int(whole_pixels)
        before = moved.take(sources, axis, mode="clip")
        after = moved.take(sources + 1, axis, mode="clip")
        moved = before + fraction * (after - before)
    return moved.astype(np.float32)


def rotate(image: Image, degrees: float, rng: np.random.Generator) -> Image:
    """Tilted to either side."""
    angle = np.radians(degrees) * _side(rng)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return _warp(image, turn)


def occlude(image: Image, area: float, rng: np.random.Generator) -> Image:
    """A black box over the fraction `area` of the image, anywhere."""
    height, width = (round(side * area**0.5) for side in image.shape)
    top, left = rng.integers(np.subtract(image.shape, (height, width)) + 1)
    hidden = image.copy()
    hidden[top : top + height, left : left + width] = 0
    return hidden


# Each takes a float image, an amount and a random generator, and returns an image of that shape.
DISTURBANCES: dict[str, Callable[[Image, float, np.random.Generator], Image]] = {
    "side lighting": side_light,
    "scale": scale,
    "shift": shift,
    "rotation": rotate,
    "occlusion": occlude,
}


class Disturbance(NamedTuple):
    """A function like those above, or the name of one, and the amounts to try, mildest first."""

    function: Any
    amounts: Sequence[float]
    unit: str = "Amount"  # for an axis
    style: str = "{:g}"  # how to write one

    def apply(self, faces: FaceSet, amount: float, seed: int = 0) -> FaceSet:
        """The faces, disturbed by this amount. An amount of 0 leaves them as they are."""
        return disturb(faces, self.function, amount, seed) if amount else faces


def check_disturbances(given: Mapping[str, Any]) -> Mapping[str, Disturbance]:
    """The entries, if there are any and each is a `Disturbance` with its amounts."""
    if not given:
        raise InputError("disturbances is empty; leave at least one entry in it.")
    for kind, entry in given.items():
        if isinstance(entry, Disturbance) and np.ndim(entry.amounts) == 1 and len(entry.amounts):
            continue
        function = entry[0] if isinstance(entry, tuple) and entry else entry
        name = getattr(function, "__name__", "function")
        if name == "<lambda>":
            name = "lambda image, amount, rng: ..."
        raise InputError(
            f"The disturbance {kind!r} needs its amounts, mildest first. Write its entry as "
            f'"{kind}": Disturbance({name}, (0, 1, 2, 4)).'
        )
    return given


def disturb(faces: FaceSet, kind: Any, amount: float, seed: int = 0) -> FaceSet:
    """The faces changed by such a function. Any side or position is drawn anew for each image."""
    change = _function_for(kind)
    rng = generator(seed)
    images = faces.images.copy()
    for image in images:
        changed = np.asarray(change(image.astype(np.float32), amount, rng))
        if changed.shape != image.shape or not np.isfinite(changed).all():
            raise InputError(f"A disturbance must return a finite image of shape {image.shape}.")
        changed = changed.clip(0, 255)
        image[:] = np.rint(changed) if images.dtype == np.uint8 else changed
    return replace(faces, images=images)


def _function_for(kind: Any) -> Callable[..., Any]:
    function = DISTURBANCES.get(kind, kind)
    if not callable(function):
        raise unknown("disturbance", kind, DISTURBANCES)
    try:
        inspect.signature(function).bind("image", "amount", "rng")
    except TypeError as error:
        raise InputError(
            "A disturbance takes an image, an amount and a random generator, as in "
            "def blur(image, amount, rng)."
        ) from error
    return function


def cover(faces: FaceSet, region: Region) -> FaceSet:
    """The faces with one region blacked out."""
    images = faces.images.copy()
    region.of(images)[:] = 0
    return replace(faces, images=images)


class Conditions(NamedTuple):
    """One kind of label: the images with its plainest value, and tests for the others."""

    kind: str
    plainest: str
    known: FaceSet
    tests: dict[str, FaceSet]


def conditions(faces: FaceSet, most: int = 12) -> Iterator[Conditions]:
    """Those of each kind of label that has something to test."""
    for kind, labels in faces.shown_labels.items():
        sizes = Counter(label for label in labels if label is not None)
        if kind in ("subject", "split") or len(sizes) < 2:
            continue
        plain = [label for label in sizes if label.lower() in _PLAIN]
        plainest = plain[0] if plain else sizes.most_common(1)[0][0]
        known = np.flatnonzero(labels == plainest)
        enrolled = np.isin(faces.subjects, faces.subjects[known])
        tests: dict[str, FaceSet] = {}
        for label in sorted(sizes.keys() - {plainest}, key=natural_key):
            test = np.flatnonzero((labels == label) & enrolled)
            with suppress(InputError):  # nothing is left to test
                split = Roles(known, known, test).of(faces)
                if len(split.tested) > 1 and len(tests) < most:
                    tests[label] = split.test
        if tests:
            yield Conditions(kind, plainest, faces[known], tests)


def _side(rng: np.random.Generator) -> int:
    return int(rng.choice([-1, 1]))


def _warp(image: Image, matrix: NDArray[Any]) -> Image:
    return _warping(image.shape, *matrix.ravel())(image[None])[0]


@lru_cache(maxsize=2)  # one for each side
def _warping(shape: tuple[int, ...], *matrix: float) -> Callable[[Image], Image]:
    centre = (np.array(shape)[:, None, None] - 1) / 2
    moved = np.tensordot(np.reshape(matrix, (2, 2)), np.indices(shape) - centre, 1)
    return sampler(shape, centre + moved)
