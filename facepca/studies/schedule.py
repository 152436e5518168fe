"""The tests on which the `methods` notebook compares: one or more, each of one or many splits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from facepca._selectors import Selector
from facepca.base import InputError, count, setting, whole
from facepca.faces import FaceSet
from facepca.protocols import splits
from facepca.protocols.named import LEAVE_ONE_OUT
from facepca.protocols.splits import Roles, Split

USUAL_SIZES = (1, 2, 5)


class Schedule(NamedTuple):
    protocol: str
    faces: FaceSet
    tests: dict[Any, list[Roles]]  # by training images per subject, or by protocol; main one last
    split: Split | None = None  # where there is only one
    too_large: tuple[int, ...] = ()  # the usual sizes that the data cannot fill

    @property
    def main(self) -> Any:
        return list(self.tests)[-1]

    @property
    def fixed(self) -> bool:
        """Whether the protocol names the test, and not a number of training images."""
        return not isinstance(self.main, int)

    @property
    def repeats(self) -> int:
        return len(self.tests[self.main])

    def sample(self, subjects: int = 6, shots: int = 4) -> FaceSet:
        """A few different images of the subjects who have most, to work a formula on."""
        faces = self.faces if self.split is None else self.split.used
        groups = sorted(splits.shots_by_subject(faces), key=len, reverse=True)[:subjects]
        return faces[np.sort(np.concatenate([group[:shots] for group in groups]))]


def plan_tests(
    faces: FaceSet,
    train: Selector | None = None,
    gallery: Selector | None = None,
    test: Selector | None = None,
    *,
    protocol: str = "auto",
    training_sizes: Sequence[int] | None = None,
    repeats: int | None = None,
    seed: int = 0,
) -> Schedule:
    """As `FaceSet.split`, but with random splits of several sizes where no protocol is fixed."""
    selected = any(selector is not None for selector in (train, gallery, test))
    if training_sizes is not None and (selected or protocol != "auto"):
        raise InputError(
            "training_sizes draws its own random splits, so it cannot go with a protocol or with "
            "train, gallery or test. Leave out one or the other."
        )
    if protocol == LEAVE_ONE_OUT:
        faces = faces.split(train, gallery, test, seed=seed).used if selected else faces
        return Schedule(protocol, faces, {protocol: splits.leave_one_out(faces)})
    repeats = splits.repeats_for(faces, repeats, most=10, least=2)
    if training_sizes is not None:
        return _by_size(faces, training_sizes, repeats, seed)
    split = faces.split(train, gallery, test, protocol=protocol, seed=seed)
    if protocol == "auto" and not selected and split.protocol in ("assignment", "random"):
        testable = sum(len(group) > 1 for group in splits.shots_by_subject(faces))
        enough = max(2, (testable + 1) // 2)
        sizes = [n for n in USUAL_SIZES if splits.supports(faces, enough, n + 1)]
        if sizes:
            too_large = USUAL_SIZES[len(sizes) :]
            return _by_size(faces, sizes, repeats, seed)._replace(too_large=too_large)
    elif split.protocol.startswith("random:"):
        return _by_size(faces, [int(split.protocol.partition(":")[2])], repeats, seed)
    return Schedule(split.protocol, faces, {split.protocol: [split.roles]}, split)


def _by_size(faces: FaceSet, sizes: Sequence[int], repeats: int, seed: int) -> Schedule:
    if not len(sizes):
        raise InputError(f"training_sizes is empty; try {setting('training_sizes', '1,2,5')}.")
    rising = sorted({whole("Each of training_sizes", n) for n in sizes})
    tests = {n: splits.random_splits(faces, n, repeats, seed) for n in rising}
    return Schedule("random:" + ",".join(map(str, tests)), faces, tests)


def title_of(test: Any) -> str:
    """A key of `Schedule.tests` as a heading."""
    return count(test, "image") if isinstance(test, int) else str(test)
