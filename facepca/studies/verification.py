"""The measures of biometrics: match curves, claims and intruders, and the trial they rest on."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg.lapack import dlasd4
from scipy.special import ndtri
from sklearn.base import clone
from sklearn.metrics import auc, roc_curve

from facepca._progress import progress
from facepca._types import Floats, Positions
from facepca.base import InputError
from facepca.eigenfaces import Eigenfaces, count_asked_for
from facepca.faces import FaceSet
from facepca.matching import METRICS, Coefficients, Matches, check_metric, unit_rows
from facepca.methods.recognizer import Recognizer
from facepca.scores import LEVEL, Interval, accuracy_interval
from facepca.studies import splits
from facepca.studies.evaluation import match
from facepca.studies.gram import MOST_IMAGES, Gram
from facepca.studies.protocols import LEAVE_ONE_OUT
from facepca.studies.splits import Split, generator
from facepca.studies.strangers import OpenSet, Strangers, open_set

MOST_LEFT_OUT = 3000  # images; above it, leave-one-out runs only when it is the protocol


@dataclass(frozen=True, eq=False)
class Trial:
    """Eigenfaces on a split, or by leave-one-out on the images that have a role in it.

    Either way it gives one `Matches`, so every measure serves both. Each fit is made once.
    """

    model: Eigenfaces
    split: Split
    leave_one_out: bool = False

    @cached_property
    def folds(self) -> list[Split]:
        """The split, or one for each turn of leave-one-out."""
        if not self.leave_one_out:
            return [self.split]
        return [roles.of(self.split.used) for roles in splits.leave_one_out(self.split.used)]

    @cached_property
    def _points(self) -> list[tuple[Floats, Floats, Floats]]:
        """For each fold, the gallery's coefficients, the test images', and the eigenvalues."""
        how, faces, found = self.model.standardize, self.split.used, []
        shared = self.leave_one_out and how in (None, "image") and len(faces) <= MOST_IMAGES
        gram = Gram.of(faces, per_image=how == "image") if shared else None
        one_less = _OneLess(gram) if gram else None
        for fold in progress(self.folds, "Fitting eigenfaces"):
            train, gallery, test = fold.roles
            if gram and one_less:
                points, eigenvalues = one_less.fit(self.model, train) or gram.fit(self.model, train)
                found.append((points[gallery], points[test], eigenvalues))
            else:
                # New sets each time: those of a fold would keep its pixels to the end.
                model = clone(self.model).fit(fold.faces[train].images)
                z, y = (model.transform(fold.faces[part].images) for part in (gallery, test))
                found.append((z, y, model.eigenvalues_))
        return found

    @property
    def counts(self) -> list[int]:
        """The values of K that were used, rising. A fraction may give each fold its own."""
        return sorted({len(eigenvalues) for *_, eigenvalues in self._points})

    def matches(self, metric: str = "mahalanobis", class_means: bool = False) -> Matches:
        """Every test image against its gallery, or against each subject's mean coefficients."""
        each = []
        for fold, (known, probes, eigenvalues) in zip(self.folds, self._points, strict=True):
            if class_means:
                known = _class_means(known, fold.faces.subjects[fold.roles.gallery])
            each.append(Coefficients(known, probes, check_metric(metric), eigenvalues))
        if not self.leave_one_out:
            return Matches.from_columns(self.split.gallery, self.split.test, each[0])
        faces = self.split.used
        tested = np.unique(np.concatenate([fold.roles.test for fold in self.folds]))
        distances = np.full((len(faces), len(tested)), -1.0)
        for fold, columns in zip(self.folds, each, strict=True):
            where = np.ix_(fold.roles.gallery, np.searchsorted(tested, fold.roles.test))
            distances[where] = columns(slice(None))
        distances[distances < 0] = 2 * distances.max() + 1  # what was left out is never nearest
        return Matches.from_distances(faces, faces[tested], distances)

    def _changed(self, standardize: str | None, leave_one_out: bool) -> "Trial":
        if (standardize, leave_one_out) == (self.model.standardize, self.leave_one_out):
            return self
        model = Eigenfaces(self.counts[-1], standardize, clip_to_rank=True)
        return replace(self, model=model, leave_one_out=leave_one_out)

    def on_split(self) -> "Trial":
        """The same K, or the rank if less, on the one split."""
        return self._changed(self.model.standardize, False)

    def left_out(self) -> "Trial | None":
        """The same K by leave-one-out; None if the images are too few, or too many to add it."""
        faces = self.split.used
        fits = len(faces) <= MOST_LEFT_OUT and splits.supports(faces, 2, 2)
        return self._changed(self.model.standardize, True) if fits or self.leave_one_out else None

    def recognizer(self, metric: str) -> Recognizer:
        """A recognizer with these settings and the same K, or the rank if less."""
        model = Eigenfaces(self.counts[-1], self.model.standardize, clip_to_rank=True)
        return Recognizer(model, metric)

    def variants(self, metric: str) -> dict[tuple[str, str | None], Matches]:
        """The matches with one (setting, value) changed at a time.

        Leave-one-out does not try standardising per pixel, for which its fits can share no work.
        """
        found: dict[tuple[str, str | None], Matches] = {
            ("metric", other): self.matches(other) for other in METRICS if other != metric
        }
        for how in (None, "image", "pixel")[: 2 if self.leave_one_out else 3]:
            if how != self.model.standardize:
                found["standardize", how] = self._changed(how, self.leave_one_out).matches(metric)
        return found | {("gallery", "class_means"): self.matches(metric, class_means=True)}

    def summary(self) -> dict[str, Any]:
        """The protocol and its counts, as a split gives them."""
        if not self.leave_one_out:
            return self.split.summary()
        known = max(len(fold.roles.train) for fold in self.folds)
        tested = sum(len(fold.roles.test) for fold in self.folds)
        sizes = {"train": known, "gallery": known, "test": tested}
        return self.split.summary() | {"protocol": LEAVE_ONE_OUT, **sizes}


@dataclass(frozen=True, eq=False)
class _OneLess:
    """Eigenfaces of all the faces but one, from the decomposition of them all.

    In its axes, taking out the face x leaves the scatter diag(μ) − x xᵀ n / (n − 1). LAPACK finds
    each eigenvalue of such a matrix in O(n), where a new decomposition would take O(n³).
    """

    gram: Gram

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        mu, vectors = np.linalg.eigh(self.gram.products)
        kept = np.flatnonzero(mu > 1e-12 * mu[-1])[::-1]
        return mu[kept], vectors[:, kept] * np.sqrt(mu[kept])

    def fit(self, model: Eigenfaces, train: Positions) -> tuple[Floats, Floats] | None:
        """What `Gram.fit` gives; None unless just one face is out and the answer is sure."""
        n, k = len(self.gram.products), count_asked_for(model.n_components)
        if len(train) != n - 1 or k is None or k >= len(self._axes[0]):
            return None
        mu, points = self._axes
        x = points[n * (n - 1) // 2 - train.sum()]
        z, gaps = x * np.sqrt(n / (n - 1)), np.sqrt(mu[0] - mu)
        if not (z.all() and np.diff(gaps).all()):  # as LAPACK requires
            return None
        unit, weight = z / np.linalg.norm(z), z @ z
        roots = (dlasd4(place, gaps, unit, weight) for place in range(k))
        below, root, above, _ = map(np.array, zip(*roots, strict=True))
        with np.errstate(all="ignore"):
            values, axes = mu[0] - root**2, unit_rows(z / (below * above))
            residual = axes * (mu - values[:, None]) - np.outer(axes @ z, z)
            sure = abs(residual).max() < 1e-10 * values[-1]
            if not (sure and abs(axes @ axes.T - np.eye(k)).max() < 1e-9):
                return None
        return points @ axes.T + axes @ x / (n - 1), values / (n - 1)


def _class_means(points: Floats, subjects: Any) -> Floats:
    """Each point replaced by the mean of its subject's."""
    _, codes, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), points.shape[1]))
    np.add.at(sums, codes, points)
    return (sums / sizes[:, None])[codes]


def cumulative_match(matches: Matches) -> Floats:
    """At place r − 1, the fraction of test images whose subject is among the r nearest."""
    ranks = matches.ranks[matches.enrolled]
    return np.bincount(ranks - 1, minlength=len(matches.gallery.people)).cumsum() / len(ranks)


@dataclass(frozen=True, eq=False)
class Verification:
    """Claims of identity, accepted when the distance is at most a threshold."""

    genuine: Floats
    impostor: Floats

    def __post_init__(self) -> None:
        if not len(self.genuine) or not len(self.impostor):
            raise InputError("Verification needs both true and false claims: enrol two subjects.")

    @classmethod
    def of(cls, matches: Matches) -> "Verification":
        """Each test image claims each enrolled subject, and meets that subject's nearest image."""
        return cls(matches.subject_distances[matches.own], matches.subject_distances[~matches.own])

    @cached_property
    def _curve(self) -> tuple[Floats, Floats, Floats]:
        truth = np.repeat([True, False], [len(self.genuine), len(self.impostor)])
        return roc_curve(truth, -np.concatenate([self.genuine, self.impostor]))

    @property
    def false_accepts(self) -> Floats:
        return self._curve[0]

    @property
    def false_rejects(self) -> Floats:
        return 1 - self._curve[1]

    @property
    def thresholds(self) -> Floats:
        return -self._curve[2]

    @property
    def roc_area(self) -> float:
        return float(auc(*self._curve[:2]))

    @property
    def equal_error_rate(self) -> float:
        """Where the straight-line ROC curve has as many false accepts as false rejects."""
        return float(np.interp(0, self.false_accepts - self.false_rejects, self.false_accepts))

    def rates(self, threshold: float) -> tuple[float, float]:
        """The false accepts and the false rejects at one threshold."""
        return float(np.mean(self.impostor <= threshold)), float(np.mean(self.genuine > threshold))


def equal_error_interval(matches: Matches, seed: int = 0, resamples: int = 400) -> Interval:
    """A rough 95% interval for the equal error rate, from drawing the tested subjects anew.

    Resampling cannot show errors that never occurred, so it is joined with Wilson's interval
    for the misses at the equal-error threshold.
    """
    claims, distances = Verification.of(matches), matches.subject_distances
    cuts = np.unique(np.quantile(claims.genuine, np.linspace(0, 1, 200), method="lower"))
    cuts = np.concatenate([np.nextafter(cuts, -np.inf), cuts])
    # Per subject: how many true and false claims there are, and how many fall within each cut.
    tallies = np.array(
        [
            [
                np.searchsorted(
                    np.sort(distances[:, group][side[:, group]]), [*cuts, np.inf], "right"
                )
                for side in (matches.own, ~matches.own)
            ]
            for group in matches.test.by_subject.values()
        ]
    )
    people = len(tallies)
    weights = generator(seed).multinomial(people, np.full(people, 1 / people), resamples)
    totals = np.tensordot(weights, tallies, 1)
    shares = totals[..., :-1] / np.maximum(totals[..., -1:], 1)
    rates = np.maximum(1 - shares[:, 0], shares[:, 1]).min(axis=1)
    genuine = np.where(matches.own, distances, -np.inf).max(axis=0)[matches.enrolled]
    missed = genuine > np.quantile(genuine, 1 - claims.equal_error_rate)
    wilson = accuracy_interval(missed, matches.test.subjects[matches.enrolled])
    low, high = np.quantile(rates, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
    return Interval(min(low, wilson.low, claims.equal_error_rate), max(high, wilson.high))


def roc_area_interval(
    genuine: Floats, impostor: Floats, cases: tuple[int, int] | None = None
) -> Interval:
    """The areas within two of Hanley and McNeil's errors, for so many independent `cases` of each.

    By default every distance is one.
    """
    m, n = cases or (len(genuine), len(impostor))
    area, areas = Verification(genuine, impostor).roc_area, np.linspace(0, 1, 10_001)
    size = (m + n) / 2 - 1
    # The error is taken at each candidate, as in Wilson's interval, so the width is never zero.
    spread = 1 + size * ((1 - areas) / (2 - areas) + areas / (1 + areas))
    error = np.sqrt(areas * (1 - areas) * spread / (m * n))
    near = areas[np.abs(areas - area) <= ndtri(1 - LEVEL / 2) * error]
    return Interval(float(near.min(initial=area)), float(near.max(initial=area)))


@dataclass(frozen=True, eq=False)
class Intruders:
    """Test images of people who are not in the gallery, beside those of people who are."""

    opened: OpenSet
    real: bool  # the split's own; if not, subjects were held out to stand for them
    train: FaceSet
    n_components: int

    @classmethod
    def of(
        cls, trial: Trial, metric: str, false_accept_rate: float, seed: int = 0
    ) -> "Intruders | None":
        """The split's own intruders, else held-out subjects; None if too few can be spared."""
        if not isinstance(false_accept_rate, Real) or not 0 < false_accept_rate < 1:
            raise InputError(
                "false_accept_rate must lie between 0 and 1, as 0.01 does; not "
                f"{false_accept_rate!r}."
            )
        (train, gallery, test), recognizer = trial.split, trial.recognizer(metric)
        real = not np.isin(test.subjects, gallery.subjects).all()
        try:
            if real:
                held = Strangers.from_gallery(recognizer, gallery, train, seed)
                limit = held.threshold(false_accept_rate), held.supports(false_accept_rate)
                opened = OpenSet(match(recognizer, train, gallery, test), *limit)
            else:
                opened = open_set(recognizer, train, gallery, test, false_accept_rate, seed=seed)
                train = train[~np.isin(train.subjects, test.subjects[~opened.matches.enrolled])]
        except InputError:  # the settings have passed already, so the cause is the data's size
            return None
        return cls(opened, real, train, clone(recognizer.space).fit(train.images).n_components_)

    @property
    def people(self) -> list[str]:
        """The subjects who are not in the gallery."""
        matches = self.opened.matches
        return matches.test[~matches.enrolled].people

    @cached_property
    def roc(self) -> Verification:
        """Each test image's least distance: known people's as genuine, intruders' as impostor."""
        least, known = self.opened.matches.nearest_distance, self.opened.matches.enrolled
        return Verification(least[known], least[~known])

    @property
    def interval(self) -> Interval:
        """For the ROC area. A subject counts as one case, since its images go together."""
        cases = (len(self.opened.matches.by_subject), len(self.people))
        return roc_area_interval(self.roc.genuine, self.roc.impostor, cases)

    def summary(self) -> dict[str, Any]:
        """The figures that a report records."""
        accepted = self.opened.false_accepts
        return {
            "images": accepted.total,
            "subjects": len(self.people),
            "held_out": not self.real,
            "n_components": self.n_components,
            "roc_area": self.roc.roc_area,
            "roc_area_interval": list(self.interval),
            "threshold": self.opened.threshold,
            "identified": self.opened.identified.summary(),
            "false_accepts": {"count": accepted.hits, "total": accepted.total},
        }
