"""Ways to deal a set's images into training, gallery and test images, as positions in the set."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca._selectors import Selector
from facepca.base import InputError, count, whole
from facepca.faces import FaceSet, Split

Positions: TypeAlias = NDArray[np.intp]

_EXACT_LEAVE_ONE_OUT = 500  # images; above it, one fit per image takes minutes


class Roles(NamedTuple):
    train: Positions
    gallery: Positions
    test: Positions

    def of(self, faces: FaceSet) -> Split:
        train = faces[self.train]
        gallery = train if np.array_equal(self.train, self.gallery) else faces[self.gallery]
        return Split(train, gallery, faces[self.test])


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole("seed", seed, 0))


def by_subject(faces: FaceSet) -> list[Positions]:
    """The positions of each subject's images."""
    groups = defaultdict(list)
    for position, subject in enumerate(faces.subjects.tolist()):
        groups[subject].append(position)
    return [np.array(group) for group in groups.values()]


def require(faces: FaceSet, subjects: int, images: int, purpose: str, role: str = "") -> None:
    """Refuse data that is too small for a protocol, and say what it needs."""
    found = sum(len(group) >= images for group in by_subject(faces))
    if found < subjects:
        raise InputError(
            f"{purpose} needs at least {count(subjects, 'subject')} with "
            f"{count(images, 'image')} or more; {role or faces.origin.name} has {found}."
        )


def shared_subjects(gallery: FaceSet, test: FaceSet) -> list[str]:
    """Those who have both gallery and test images."""
    enrolled = set(gallery.people)
    return [person for person in test.people if person in enrolled]


def draw_subjects(split: Split, seed: int, number: int = 2) -> list[str]:
    """Subjects drawn at random from those who have both gallery and test images."""
    both = shared_subjects(split.gallery, split.test)
    return [both[index] for index in sorted(generator(seed).permutation(len(both))[:number])]


def repeats_for(faces: FaceSet, repeats: int | None, most: int, least: int) -> int:
    """`repeats` if given; else `most`, falling to `least` as the set grows past ORL's size."""
    if repeats is not None:
        return whole("repeats", repeats)
    return int(np.clip(most * (500 / len(faces)) ** 2, least, most))


def random_splits(faces: FaceSet, per_subject: int, repeats: int, seed: int = 0) -> list[Roles]:
    """So many random images of each subject train and are the gallery; the rest are tested."""
    per_subject = whole("The number of training images per subject", per_subject)
    require(faces, 2, per_subject + 1, f"Training on {count(per_subject, 'image')} per subject")
    rng, groups, splits = generator(seed), by_subject(faces), []
    for _ in range(whole("repeats", repeats)):
        known = np.sort(np.concatenate([rng.permutation(g)[:per_subject] for g in groups]))
        splits.append(Roles(known, known, np.setdiff1d(np.arange(len(faces)), known)))
    return splits


def splits_by_size(
    faces: FaceSet, sizes: Sequence[int], repeats: int, seed: int = 0, skip_large: bool = False
) -> dict[int, list[Roles]]:
    """`random_splits` for each training size; with `skip_large`, for those that the data allows."""
    ordered = sorted({whole("Each of training_sizes", size) for size in sizes})
    if not ordered:
        raise InputError("training_sizes is empty; give numbers of images, such as [1, 2].")
    if skip_large:
        second_most = sorted([0, *map(len, by_subject(faces))])[-2]
        ordered = [size for size in ordered if size < second_most] or ordered[:1]
    return {size: random_splits(faces, size, repeats, seed) for size in ordered}


def known_half(
    faces: FaceSet, selector: Selector | None, seed: int = 0
) -> tuple[NDArray[np.bool_], str]:
    """Which images to learn from, and how they were chosen. The rest are for testing."""
    require(faces, 2, 2, "Learning from some images and testing on the rest")
    expressions = faces.conditions.get("expression", np.empty(0))
    plain = np.isin(expressions, ("neutral", "happy"))
    if selector is not None:
        chosen, how = faces.choose(selector, "known"), f"the images that fit {selector!r}"
    elif plain.any() and not plain.all():
        chosen, how = plain, "the neutral and happy images"
    else:
        rng = generator(seed)
        halves = [rng.permutation(group)[: (len(group) + 1) // 2] for group in by_subject(faces)]
        chosen = np.isin(np.arange(len(faces)), np.concatenate(halves))
        how = "a random half of each subject's images"
    if chosen.all():
        raise InputError(f"known={selector!r} takes every image; leave some to be tested.")
    return chosen, how


def splits_like(faces: FaceSet, split: Split, repeats: int, seed: int = 0) -> list[Roles]:
    """Random splits in which each subject has as many images in each role as in `split`."""
    parts = [np.flatnonzero(np.isin(faces.names, part.names)) for part in split]
    rng, groups, splits = generator(seed), by_subject(faces), []
    for _ in range(whole("repeats", repeats)):
        swapped = np.arange(len(faces))
        for group in groups:
            swapped[group] = rng.permutation(group)
        splits.append(Roles(*(np.sort(swapped[part]) for part in parts)))
    return splits


def splits_by_number(faces: FaceSet, most: int = 32) -> dict[int, Roles]:
    """For each image number that two subjects share: test it, and learn from all the others."""
    testable = _has_another_image(faces)
    numbers, holders = np.unique(faces.numbers[testable], return_counts=True)
    shared = numbers[holders > 1][:most].tolist()
    return {n: _all_but(faces, np.flatnonzero(testable & (faces.numbers == n))) for n in shared}


def leave_one_out(faces: FaceSet) -> list[Roles]:
    """Test each image once, against a model and a gallery made of the others.

    Above 500 images, one image of every subject is left out at a time, which needs few fits.
    """
    require(faces, 2, 2, "Leave-one-out")
    if len(faces) <= _EXACT_LEAVE_ONE_OUT:
        return [_all_but(faces, one) for one in np.flatnonzero(_has_another_image(faces))[:, None]]
    groups = [group for group in by_subject(faces) if len(group) > 1]
    places = range(max(map(len, groups)))
    return [_all_but(faces, np.array([g[i] for g in groups if i < len(g)])) for i in places]


def _all_but(faces: FaceSet, test: Positions) -> Roles:
    rest = np.delete(np.arange(len(faces)), test)
    return Roles(rest, rest, test)


def _has_another_image(faces: FaceSet) -> NDArray[np.bool_]:
    _, codes, sizes = np.unique(faces.subjects, return_inverse=True, return_counts=True)
    return sizes[codes] > 1
