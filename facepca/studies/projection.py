"""PCA against random projection, in the protocols of Goel, Bebis and Nefian (2005).

Only the first image of each shot is dealt, so a copy neither trains, enrols nor is tested.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca._products import chunks
from facepca._progress import progress
from facepca._types import Floats, Positions
from facepca.base import InputError, count, whole
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import distances_between, first_nearest, nearest_per_subject
from facepca.methods.pixels import RandomProjection
from facepca.protocols.splits import Roles, generator, repeats_for, require, shots_by_subject
from facepca.scores import Scores
from facepca.studies.coordinates import coordinates
from facepca.studies.counts import check_counts, usual_counts

VOTERS = 5
PCA, MAHALANOBIS, ONE, VOTE = "PCA", "PCA, Mahalanobis", "one projection", "vote of five"

_USUAL_DIMENSIONS = (10, 20, 30, 50, 70, 100)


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
        """Refuse data on which some deal would leave a role too few images."""
        whole("The training size", self.training)
        whole("The gallery size", self.gallery)
        purpose = f"The protocol '{self}'"
        if self.same_subjects:
            require(faces, 2, self.training + self.gallery + 1, purpose)
        else:
            require(faces, self.training + 2, self.gallery + 1, purpose)
            if self.training == 1:  # that subject alone must give eigenfaces
                require(faces, len(shots_by_subject(faces)), 2, purpose)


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


def panels_for(
    faces: FaceSet,
    train_per_subject: int | None = None,
    same: Sequence[int] | None = None,
    train_subjects: int | None = None,
    others: Sequence[int] | None = None,
) -> list[Panel]:
    """As `panels`, where None is the paper's value for ORL, or less if the data needs that.

    A kind of protocol that the data cannot support is left out, unless a value was given for it.
    """
    sizes = sorted(map(len, shots_by_subject(faces)), reverse=True)
    testable = [size for size in sizes if size > 1]
    usual = testable[(len(testable) - 1) // 2] if testable else 1
    usual = min([usual, *sizes[1:2]])  # two subjects must have so many
    each, people = train_per_subject, train_subjects
    if each is None:
        each = max(1, min(3, usual // 3, usual - 1 - max(same or [1])))
    if people is None:
        fewest = 2 if sizes[-1] == 1 else 1  # eigenfaces need two images
        people = max(fewest, min(len(sizes) // 3, sum(n > max(others or [1]) for n in sizes) - 2))
    each, people = whole("train_per_subject", each), whole("train_subjects", people)
    spare = min([usual, *sizes[people + 1 : people + 2]])  # what two tested subjects always have
    fitted = panels(
        each,
        _up_to(min(3, (usual - each) // 2)) if same is None else same,
        people,
        _up_to(min(5, (spare + 1) // 2)) if others is None else others,
    )
    given = {True: (train_per_subject, same), False: (train_subjects, others)}
    kept = []
    for panel in fitted:
        try:
            panel.check(faces)
        except InputError:
            if any(value is not None for value in given[panel.same_subjects]):
                raise
        else:
            kept.append(panel)
    return kept


def _up_to(largest: int) -> list[int]:
    return list(range(max(largest, 1), 0, -1))[:3]


@dataclass(frozen=True)
class ProjectionStudy:
    panels: list[Panel]
    dimensions: list[int]
    splits: dict[Panel, list[Roles]]
    results: dict[tuple[Panel, str, int], Scores]  # by panel, method and dimension
    # PCA trained on the gallery's subjects, and on as many images of others, with the same tests.
    own_and_other: tuple[Scores, Scores] | None
    repeats: int
    copies: int  # images that were left out

    def pooled(
        self, method: str, panels: Iterable[Panel] = (), dimensions: Sequence[int] = ()
    ) -> Scores:
        """One method's scores over some panels and dimensions; by default, all."""
        chosen, sizes = list(panels) or self.panels, dimensions or self.dimensions
        return Scores.join(self.results[panel, method, k] for panel in chosen for k in sizes)

    def of_kind(self, same_subjects: bool) -> list[Panel]:
        """The panels that train on the gallery's subjects, or those that train on others."""
        return [panel for panel in self.panels if panel.same_subjects == same_subjects]

    def summary(self) -> dict[str, Any]:
        curves = [
            {"panel": str(panel), "method": method, "n_components": k}
            | {"accuracy": found.accuracy, "spread": list(found.spread)}
            for (panel, method, k), found in self.results.items()
        ]
        return {"curves": curves, "repeats": self.repeats, "duplicates": self.copies}


def compare_projections(
    faces: FaceSet,
    panels: Sequence[Panel],
    dimensions: Sequence[int] | None = None,
    repeats: int | None = 20,
    seed: int = 0,
) -> ProjectionStudy:
    """Run every panel on `repeats` random splits, at each K. None fits either to the data."""
    for panel in panels:
        panel.check(faces)
    if dimensions is not None and not len(dimensions):
        raise InputError("component_counts is empty; give values of K, such as [10, 20].")
    asked = _USUAL_DIMENSIONS if dimensions is None else dimensions
    counts = sorted({whole("Each of component_counts", k) for k in asked})
    rng, groups, points = generator(seed), shots_by_subject(faces), coordinates(faces)
    repeats, copies = repeats_for(faces, repeats, 20, 5), len(faces) - sum(map(len, groups))

    trials = []
    for panel in progress([p for p in panels for _ in range(repeats)], "Fitting splits"):
        roles, seeds = panel.deal(groups, rng), rng.integers(2**32, size=VOTERS).tolist()
        model = _fitted(points[roles.train], counts)
        if dimensions is not None:
            check_counts(counts, model.n_components_, len(roles.train))
        trials.append((panel, roles, model, seeds))
    if not trials:
        return ProjectionStudy([], [], {}, {}, None, repeats, copies)
    counts = usual_counts(counts, min(model.n_components_ for _, _, model, _ in trials))

    found, splits = defaultdict(list), defaultdict(list)
    for panel, roles, model, seeds in progress(trials, "Matching splits"):
        splits[panel].append(roles)
        for method, k, named in _one_split(model, seeds, points, faces, roles, counts):
            found[panel, method, k].append(_scores(faces, roles, named))
    results = {key: Scores.join(parts) for key, parts in found.items()}
    sides = _training_subjects(points, faces, panels, counts, repeats, rng)
    return ProjectionStudy(list(panels), counts, dict(splits), results, sides, repeats, copies)


def vote(subject_distances: Floats) -> NDArray[np.intp]:
    """From (voters, subjects, test): the subject with most votes; of equals, least summed place."""
    subjects = np.arange(subject_distances.shape[1])[:, None]
    votes = (subject_distances.argmin(axis=1)[:, None] == subjects).sum(axis=0)
    leading = votes == votes.max(axis=0)
    winners, tied = leading.argmax(axis=0), leading.sum(axis=0) > 1
    places = subject_distances[:, :, tied].argsort(axis=1, kind="stable").argsort(axis=1)
    winners[tied] = np.where(leading[:, tied], places.sum(axis=0), np.inf).argmin(axis=0)
    return winners


def _fitted(points: NDArray[Any], counts: Sequence[int]) -> Eigenfaces:
    return Eigenfaces(max(counts), clip_to_rank=True).fit(points)


def _one_split(
    model: Eigenfaces,
    seeds: Sequence[int],
    points: NDArray[Any],
    faces: FaceSet,
    roles: Roles,
    dimensions: Sequence[int],
) -> Iterator[tuple[str, int, NDArray[Any]]]:
    """The names that each method gives, at each dimension. One fit serves all, by slicing."""
    subjects = faces.subjects[roles.gallery]
    people = np.array(list(dict.fromkeys(subjects.tolist())))
    coefficients = model.transform(points)
    directions = [RandomProjection(max(dimensions), s).fit(points[:1]).components_ for s in seeds]
    projected = [
        np.vstack([points[part] @ rows.T for part in chunks(len(points))]) for rows in directions
    ]
    for k in dimensions:
        for method, metric in ((PCA, "euclidean"), (MAHALANOBIS, "mahalanobis")):
            distances = _distances(coefficients, roles, k, metric, model.eigenvalues_[:k])
            yield method, k, subjects[first_nearest(distances)]
        distances = np.hstack([_distances(p, roles, k) for p in projected])
        ballots = np.stack(np.hsplit(nearest_per_subject(distances, subjects), VOTERS))
        yield ONE, k, people[first_nearest(ballots[0])]
        yield VOTE, k, people[vote(ballots)]


def _training_subjects(
    points: NDArray[Any],
    faces: FaceSet,
    panels: Sequence[Panel],
    dimensions: Sequence[int],
    repeats: int,
    rng: np.random.Generator,
) -> tuple[Scores, Scores] | None:
    """The panels differ in their galleries, so whose faces train PCA needs a test of its own."""
    same = max(panels)
    others = max((panel.training for panel in panels if not panel.same_subjects), default=0)
    everyone, least = shots_by_subject(faces), same.training + same.gallery + 1
    groups = [group for group in everyone if len(group) >= least]
    spare = [group for group in everyone if len(group) < least]
    cut = min(others, len(groups) - 2)
    if not same.same_subjects or cut * least + sum(map(len, spare)) < 2:
        return None
    sides: tuple[list[Scores], list[Scores]] = [], []
    for _ in progress(range(repeats), "Training on own and on other subjects"):
        shuffled = [groups[index] for index in rng.permutation(len(groups))]
        roles, strangers = same.deal(shuffled[cut:], rng), np.concatenate([*shuffled[:cut], *spare])
        size = min(len(roles.train), len(strangers))
        pools = (rng.choice(pool, size, replace=False) for pool in (roles.train, strangers))
        models = [_fitted(points[pool], dimensions) for pool in pools]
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
