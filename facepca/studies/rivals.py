"""Several methods on the same tests, where some may be unable to run."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from facepca._progress import progress
from facepca._types import Floats
from facepca.base import InputError
from facepca.faces import FaceSet
from facepca.methods.catalog import Method
from facepca.methods.lineup import Lineup, in_words
from facepca.protocols.splits import Split, by_label
from facepca.scores import Scores, scores
from facepca.studies.evaluation import fit_and_match, fitted, matcher, retest
from facepca.studies.schedule import Schedule
from facepca.studies.shortcuts import Matcher, kept
from facepca.studies.statistics import Comparison, compare_all


class Result(NamedTuple):
    """One method on one test."""

    scores: Scores | None
    refusal: str | None = None  # why there are no scores
    kept: tuple[int, ...] = ()  # each K that a split gave
    seconds: float | None = None  # for one fit and test, with no work shared
    basis: Floats | None = None  # the first few vectors of that fit, if they are images


@dataclass(frozen=True, eq=False)
class Standings:
    """Each method's result on each test, and its difference from the baseline."""

    lineup: Lineup
    results: dict[Any, dict[str, Result]]  # by test, then by method
    seed: int = 0

    def scores(self, test: Any) -> dict[str, Scores]:
        """Those of the methods that could run."""
        return {name: t.scores for name, t in self.results[test].items() if t.scores is not None}

    def best(self, test: Any) -> list[str]:
        """The method with the most right names, and any that tie with it."""
        hits = {name: found.hits for name, found in self.scores(test).items()}
        return [name for name in hits if hits[name] == max(hits.values())]

    @cached_property
    def gains(self) -> dict[Any, dict[str, Comparison]]:
        """Each method minus the baseline, corrected for the number of methods in that test."""
        gains = {}
        for test in self.results:
            others = self.scores(test)
            base = others.pop(self.lineup.baseline, None)
            pairs = [] if base is None else [(one, base) for one in others.values()]
            gains[test] = dict(zip(others, compare_all(pairs, self.seed), strict=False))
        return gains

    def rows(self, key: str) -> list[dict[str, Any]]:
        """For a record: a row for each method and test, with the test under `key`."""
        return [
            {"method": name, key: test, **found.summary()}
            | {"n_components": max(self.results[test][name].kept, default=None)}
            | {"metric": self.lineup.rivals[name].metric, "gain": self.gains[test].get(name)}
            for test in self.results
            for name, found in self.scores(test).items()
        ]

    @property
    def refusals(self) -> dict[str, str]:
        """Why each method that missed a test could not run."""
        each = (item for found in self.results.values() for item in found.items())
        return {name: result.refusal for name, result in each if result.refusal}


def contest(lineup: Lineup, schedule: Schedule, seed: int = 0) -> Standings:
    """Every method on every split of the schedule."""
    faces, every = schedule.faces, [r for splits in schedule.tests.values() for r in splits]

    def result(rival: Method, shared: Callable[[], Matcher], test: Any) -> Result:
        splits, ks, found, first = schedule.tests[test], set(), [], Result(None)
        if test == schedule.main:
            split, started = splits[0].of(faces), time.perf_counter()
            ready, matches = fit_and_match(rival.recognizer, *split)
            seconds = time.perf_counter() - started
            first = Result(None, seconds=seconds, basis=_basis(ready, faces))
            splits, ks, found = splits[1:], {kept(ready)}, [scores(matches)]
        for roles in progress(splits, f"Splits for {rival.title}"):
            k, matches = shared()(roles.of(faces))
            ks.add(k)
            found.append(scores(matches))
        return first._replace(scores=Scores.join(found), kept=tuple(sorted(filter(None, ks))))

    results: dict[Any, dict[str, Result]] = {test: {} for test in schedule.tests}
    for name, rival in progress(lineup.rivals.items(), "Comparing methods"):
        shared = cache(partial(matcher, rival.recognizer, faces, every))
        for test in schedule.tests:
            results[test][name] = _attempt(rival, partial(result, rival, shared, test))
    return checked(Standings(lineup, results, seed), schedule.main)


def by_condition(standings: Standings, split: Split | None) -> dict[str, Standings]:
    """The standings on one split, taken apart by each kind of label that its test images have."""
    if split is None:
        return {}
    ((test, results),), found = standings.results.items(), {}
    tested = split.test[np.isin(split.test.subjects, split.gallery.subjects)]
    for kind, groups in by_label(tested).items():
        parts = {
            label: {
                n: results[n]._replace(scores=s.where(own))
                for n, s in standings.scores(test).items()
            }
            for label, own in groups.items()
        }
        found[kind] = replace(standings, results=parts)
    return found


def condition_rows(
    found: Mapping[str, Standings], kind: str, test: str = "tested"
) -> list[dict[str, Any]]:
    """`Standings.rows` of several standings, each with its key under `kind`."""
    return [{kind: key, **row} for key, standings in found.items() for row in standings.rows(test)]


class Contestants:
    """Methods that learn once from `train` and enrol `gallery`, to be given many test sets."""

    def __init__(self, lineup: Lineup, train: FaceSet, gallery: FaceSet, seed: int = 0) -> None:
        self.lineup, self.gallery, self.seed = lineup, gallery, seed
        self.fitted: dict[str, Any] = {
            name: _attempt(rival, partial(fitted, rival.recognizer, train, gallery))
            for name, rival in progress(lineup.rivals.items(), "Fitting methods")
        }

    def test(self, tests: Mapping[Any, FaceSet]) -> Standings:
        """Every method on each of these sets of test images."""
        results = {test: self._results(tests[test]) for test in progress(tests, "Testing methods")}
        return Standings(self.lineup, results, self.seed)

    def _results(self, test: FaceSet) -> dict[str, Result]:
        def result(ready: Any) -> Result:
            if isinstance(ready, Result):
                return ready
            matches = retest(ready, self.gallery, [test])[0]
            return Result(scores(matches), kept=tuple(filter(None, [kept(ready)])))

        rivals = self.lineup.rivals
        return {n: _attempt(rivals[n], partial(result, ready)) for n, ready in self.fitted.items()}


def pooled(each: Iterable[dict[str, Result]]) -> dict[str, Result]:
    """The results of several tests as those of one. A method that missed any keeps its refusal."""
    tests, joined = list(each), {}
    for name, first in tests[0].items():
        refused = [found[name] for found in tests if found[name].refusal]
        parts = (s for found in tests if (s := found[name].scores) is not None)
        joined[name] = refused[0] if refused else first._replace(scores=Scores.join(parts))
    return joined


def _attempt(rival: Method, work: Callable[[], Any]) -> Any:
    """What the work gives, or a result that says why the method cannot run."""
    try:
        return work()
    except Exception as error:
        if rival.built_in and not isinstance(error, InputError):
            raise  # a fault of ours
        return Result(None, in_words(error))


def checked(standings: Standings, test: Any) -> Standings:
    if not standings.scores(test):
        reasons = dict.fromkeys(result.refusal for result in standings.results[test].values())
        raise InputError(" ".join(["None of the methods can run.", *map(str, reasons)]))
    return standings


def _basis(ready: Any, faces: FaceSet) -> Floats | None:
    vectors: Any = getattr(getattr(ready, "space_", None), "components_", None)
    return np.array(vectors[:5]) if np.shape(vectors)[1:] == (np.prod(faces.shape),) else None
