"""Several methods on the same data, where some may be unable to run on it."""

import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from facepca.base import InputError
from facepca.faces import FaceSet
from facepca.methods import make_recognizer
from facepca.studies.evaluation import fitted, match
from facepca.studies.splits import Roles
from facepca.studies.statistics import Scores


class Trial(NamedTuple):
    scores: Scores | None
    seconds: float  # for one split
    refusal: str | None = None  # why there are no scores


def trial(recognizer: Any, faces: FaceSet, splits: Sequence[Roles]) -> Trial:
    """As `evaluate`, but timed, and so without its shortcut for eigenfaces."""
    started = time.perf_counter()
    try:
        found = Scores.join(match(recognizer, *roles.of(faces)) for roles in splits)
    except InputError as error:
        return Trial(None, 0.0, str(error))
    return Trial(found, (time.perf_counter() - started) / len(splits))


def fit_each(
    names: Iterable[str], train: FaceSet, gallery: FaceSet
) -> tuple[dict[str, Any], dict[str, str]]:
    """The recognizers that can learn from this training set, and why the others cannot."""
    ready, refused = {}, {}
    for name, recognizer in [(name, make_recognizer(name)) for name in names]:
        try:
            ready[name] = fitted(recognizer, train, gallery)
        except InputError as error:
            if name == "eigenfaces":  # the baseline: without it nothing can be compared
                raise
            refused[name] = str(error)
    return ready, refused
