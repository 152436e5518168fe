"""PCA against random projection, in the protocols of Goel, Bebis and Nefian (2005)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca._types import Floats
from facepca.base import InputError, count, whole
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import distances_between, first_nearest, nearest_per_subject
from facepca.methods.pixels import RandomProjection
from facepca.studies.protocols import check_counts, rotated
from facepca.studies.splits import Positions, Roles, by_subject, generator, require
from facepca.studies.statistics import Scores

VOTERS = 5
PCA, MAHALANOBIS, ONE, VOTE = "PCA", "PCA, Mahalanobis", "one projection", "vote of five"


class Panel(NamedTuple):
    """One protocol. The training set comes from the gallery's subjects or from others."""

    same_subjects: bool
    training: int  # images per subject if they are the same; else the number of other subjects
    gallery: int  # images per subject

    def __str__(self) -> str:
        source = "Same subjects" if self.same_subjects else count(self.training, "other subject")
        return f"{source}, {count(self.gallery, 'gallery image')}"

    def deal(self, groups: Sequence[Positions], rng: np.random.Generator) -> Roles:
        """Disjoint training, gallery and test images; all that are left over are tested."""
        hands = [rng.permutation(groups[index]) for index in rng.permutation(len(groups))]
        if self.same_subjects:
            train, hands = [h[: self.training] for h in hands], [h[self.training :] for h in hands]
        else:
            train, hands = hands[: self.training], hands[self.training :]
        parts = (train, [h[: self.gallery] for h in hands], [h[self.gallery :] for h in hands])
        return Roles(*(np.sort(np.concatenate(part)) for part in parts))

    def check(self, faces: FaceSet) -> None:
        whole("The training size", self.training)
        whole("The gallery size", self.gallery)
        purpose = f"The protocol '{self}'"
        if self.same_subjects:
            require(faces, 2, self.training + self.gallery + 1, purpose)
        else:
            require(faces, self.training + 2, self.gallery + 1, purpose)


def panels(
    train_per_subject: int, same: Sequence[int], train_subjects: int, others: Sequence[int]
) -> list[Panel]:
    """The protocols for these gallery sizes, with the same and with other training subjects."""
    if not same or not others:
        raise InputError("Give at least one gallery size for each kind of training set.")
    return [
        *(Panel(True, train_per_subject, size) for size in dict.fromkeys(same)),
        *(Panel(False, train_subjects, size) for size in dict.fromkeys(others)),
    ]


@dataclass(frozen=True)
class ProjectionStudy:
    panels: list[Panel]
    dimensions: list[int]
    splits: dict[Panel, list[Roles]]
    results: dict[tuple[Panel, str, int], Scores]  # by panel, method and dimension
    own_subjects: Scores  # PCA trained on the gallery's subjects ...
    other_subjects: Scores  # ... and on as many images of others, with the same gallery and tests

    def pooled(
        self, method: str, panels: Iterable[Panel] = (), dimensions: Sequence[int] = ()
    ) -> Scores:
        """One method's scores over some panels and dimensions; by default, all."""
        chosen, sizes = list(panels) or self.panels, dimensions or self.dimensions
        return Scores.join(self.results[panel, method, k] for panel in chosen for k in sizes)


def compare_projections(
    faces: FaceSet,
    panels: Sequence[Panel],
    dimensions: Sequence[int],
    repeats: int = 20,
    seed: int = 0,
    clip_to_rank: bool = False,
) -> ProjectionStudy:
    """Run every panel on `repeats` random splits. `clip_to_rank` drops a K above the rank."""
    for panel in panels:
        panel.check(faces)
    dimensions = sorted({whole("Each of component_counts", k) for k in dimensions})
    rng, groups, repeats = generator(seed), by_subject(faces), whole("repeats", repeats)
    # A Gaussian projection looks the same from every direction, so rotating loses nothing for it.
    points = rotated(faces).images.reshape(len(faces), -1)
    found: dict[tuple[Panel, str, int], list[Scores]] = defaultdict(list)
    splits: dict[Panel, list[Roles]] = defaultdict(list)
    for panel in panels:
        for _ in range(repeats):
            splits[panel].append(roles := panel.deal(groups, rng))
            model = Eigenfaces(max(dimensions, default=1), clip_to_rank=True)
            model.fit(points[roles.train])
            if dimensions and not clip_to_rank:
                check_counts(dimensions, model, len(roles.train))
            dimensions = [k for k in dimensions if k <= model.n_components_]
            if len(dimensions) < 2:
                raise InputError(
                    f"The protocol '{panel}' needs two component_counts of at most "
                    f"{model.n_components_}, the rank of its training set."
                )
            for (method, k), named in _one_split(model, points, faces, roles, dimensions, rng):
                found[panel, method, k].append(_scores(faces, roles, named))
    results = {key: Scores.join(parts) for key, parts in found.items() if key[2] in dimensions}
    own, other = _training_subjects(points, faces, panels, dimensions, repeats, rng)
    return ProjectionStudy(list(panels), dimensions, dict(splits), results, own, other)


def vote(subject_distances: Floats) -> NDArray[np.intp]:
    """From (voters, subjects, test): the subject with most votes; of equals, least summed rank."""
    voters, subjects, _ = subject_distances.shape
    ranks = subject_distances.argsort(axis=1, kind="stable").argsort(axis=1)
    return np.argmax((ranks == 0).sum(axis=0) * voters * subjects - ranks.sum(axis=0), axis=0)


def _one_split(
    model: Eigenfaces,
    points: NDArray[Any],
    faces: FaceSet,
    roles: Roles,
    dimensions: Sequence[int],
    rng: np.random.Generator,
) -> Iterable[tuple[tuple[str, int], NDArray[Any]]]:
    """The names that each method gives, at each dimension. One fit serves all, by slicing."""
    subjects = faces.subjects[roles.gallery]
    people = np.array(list(dict.fromkeys(subjects.tolist())))
    coefficients = model.transform(points)
    seeds = rng.integers(2**32, size=VOTERS).tolist()
    projected = [RandomProjection(max(dimensions), s).fit_transform(points) for s in seeds]
    for k in dimensions:
        for method, metric in ((PCA, "euclidean"), (MAHALANOBIS, "mahalanobis")):
            distances = _distances(coefficients, roles, k, metric, model.eigenvalues_[:k])
            yield (method, k), subjects[first_nearest(distances)]
        ballots = [nearest_per_subject(_distances(p, roles, k), subjects) for p in projected]
        yield (ONE, k), people[first_nearest(ballots[0])]
        yield (VOTE, k), people[vote(np.array(ballots))]


def _training_subjects(
    points: NDArray[Any],
    faces: FaceSet,
    panels: Sequence[Panel],
    dimensions: Sequence[int],
    repeats: int,
    rng: np.random.Generator,
) -> tuple[Scores, Scores]:
    """The panels differ in their galleries, so whose faces train PCA needs a test of its own."""
    same = max(panel for panel in panels if panel.same_subjects)
    others = max(panel.training for panel in panels if not panel.same_subjects)
    groups = [group for group in by_subject(faces) if len(group) > same.training + same.gallery]
    spare = [group for group in by_subject(faces) if len(group) <= same.training + same.gallery]
    sides: tuple[list[Scores], list[Scores]] = [], []
    for _ in range(repeats):
        shuffled = [groups[index] for index in rng.permutation(len(groups))]
        cut = min(others, len(groups) - 2)
        roles, strangers = same.deal(shuffled[cut:], rng), np.concatenate([*shuffled[:cut], *spare])
        size = min(len(roles.train), len(strangers))
        pools = (rng.choice(pool, size, replace=False) for pool in (roles.train, strangers))
        models = [Eigenfaces(max(dimensions), clip_to_rank=True).fit(points[p]) for p in pools]
        rank = min(model.n_components_ for model in models)
        for side, model in zip(sides, models, strict=True):
            coefficients = model.transform(points)
            for k in [k for k in dimensions if k <= rank] or [rank]:
                nearest = first_nearest(_distances(coefficients, roles, k))
                side.append(_scores(faces, roles, faces.subjects[roles.gallery][nearest]))
    return Scores.join(sides[0]), Scores.join(sides[1])


def _distances(
    points: Floats, roles: Roles, k: int, metric: str = "euclidean", eigenvalues: Any = None
) -> Floats:
    return distances_between(points[roles.gallery, :k], points[roles.test, :k], metric, eigenvalues)


def _scores(faces: FaceSet, roles: Roles, named: NDArray[Any]) -> Scores:
    return Scores.of(faces.subjects[roles.test], named == faces.subjects[roles.test])
