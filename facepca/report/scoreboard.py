"""One table of results, a row per method and test, and the ways to show it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from facepca import studies
from facepca._products import chunks
from facepca.base import InputError, some
from facepca.faces import FaceSet
from facepca.methods.catalog import Method
from facepca.methods.lineup import Lineup, in_words
from facepca.protocols.splits import Roles, Split, by_label
from facepca.report import charts, figures, words
from facepca.report.blocks import Block, figure, over, paragraphs, table
from facepca.scores import Scores, scores
from facepca.sources.progress import progress
from facepca.studies.statistics import Comparison, compare_all


class Result(NamedTuple):
    """One method on one test."""

    scores: Scores
    kept: tuple[int, ...] = ()  # each K that a split gave, if the method has one
    gain: Comparison | None = None  # over the baseline, corrected for the number of methods

    @classmethod
    def of(cls, outcomes: Iterable[tuple[int | None, Scores]]) -> "Result":
        """From each split's K and matches. Only one split's distances are held at a time."""
        ks, each = zip(*((k, scores(matches)) for k, matches in outcomes), strict=True)
        return cls(Scores.join(each), tuple(sorted(filter(None, set(ks)))))


Results = dict[str, Result]  # by method


@dataclass(eq=False)
class Scoreboard:
    """The methods of a lineup against a number of tests. A method that cannot run says why."""

    lineup: Lineup
    seed: int = 0
    tests: dict[Any, Results] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)  # a split, in the last `evaluate`
    _fitted: Any = None  # the recognizers by name, and their gallery

    def each(self, work: Callable[[str, Method], Any], among: Any = None) -> dict[str, Any]:
        """What `work` gives for each method that can do it; or for each of those named."""
        found = {}
        for name in progress(self.lineup.rivals if among is None else among, "Comparing methods"):
            method = self.lineup.rivals[name]
            try:
                found[name] = work(name, method)
            except Exception as error:
                if method.built_in and not isinstance(error, InputError):
                    raise  # a fault of ours
                self.refused.setdefault(name, in_words(error))
        return found

    def evaluate(self, faces: FaceSet, splits: Sequence[Roles]) -> Results:
        """Fit every method on each split, and identify its test images."""

        def run(name: str, method: Method) -> Result:
            started, match = time.perf_counter(), studies.matcher(method.recognizer, faces, splits)
            result = Result.of(match(roles.of(faces)) for roles in splits)
            self.seconds[name] = (time.perf_counter() - started) / len(splits)
            return result

        return self.each(run)

    def fit(self, train: FaceSet, gallery: FaceSet) -> None:
        """Fit every method once, for `identify`."""
        self._fitted = self.each(lambda _, m: studies.fitted(m.recognizer, train, gallery)), gallery

    def identify(self, test: FaceSet) -> Results:
        """What the fitted methods make of these images."""
        ready, gallery = self._fitted

        def run(name: str, _: Method) -> Result:
            (matches,) = studies.retest(ready[name], gallery, [test])
            return Result.of([(studies.kept(ready[name]), matches)])

        return self.each(run, ready)

    def add(self, test: Any, results: Results) -> None:
        """Enter a test, and compare each method with the baseline by Bonferroni's rule."""
        base = results.get(self.lineup.baseline)
        pairs = {n: (r.scores, base.scores) for n, r in results.items() if base and r is not base}
        gains = dict(zip(pairs, compare_all(list(pairs.values()), self.seed), strict=True))
        self.tests[test] = {name: r._replace(gain=gains.get(name)) for name, r in results.items()}

    def together(self, tests: Iterable[Any]) -> Results:
        """Several of the tests as one."""
        first, *rest = [self.tests[test] for test in tests] or [self._last]
        able = (name for name in first if all(name in other for other in rest))
        joined = {n: Scores.join(one[n].scores for one in (first, *rest)) for n in able}
        return {name: Result(joined[name], first[name].kept) for name in joined}

    def new(self) -> "Scoreboard":
        """The same methods, with no tests yet."""
        return replace(self, tests={})

    def by_label(self, split: Split | None) -> Iterator[tuple[str, "Scoreboard"]]:
        """For each kind of label on a single split's test images, a test for each value."""
        kinds = by_label(split.test[np.isin(split.test.subjects, split.tested)]) if split else {}
        for kind, groups in kinds.items():
            board, whole = self.new(), self._last.items()
            for label, own in groups.items():
                board.add(label, {name: Result(r.scores.where(own), r.kept) for name, r in whole})
            yield kind, board

    def rows(self, key: str, **shared: Any) -> list[dict[str, Any]]:
        """For a record: a row for each test and method, with the test under `key`."""
        return [
            {**shared, "method": name, key: test, **result.scores.summary()}
            | {"n_components": max(result.kept, default=None), "gain": result.gain}
            | {"metric": self.lineup.rivals[name].metric, "deviation": result.scores.deviation}
            for test, results in self.tests.items()
            for name, result in results.items()
        ]

    @property
    def _last(self) -> Results:
        return self.checked(list(self.tests.values())[-1])

    def checked(self, results: dict[str, Any]) -> dict[str, Any]:
        """The results, unless no method has any."""
        if not results:
            raise InputError(f"No method can run. {' '.join(dict.fromkeys(self.refused.values()))}")
        return results

    def _title(self, name: str) -> str:
        return self.lineup.rivals[name].title

    def reasons(self) -> Block:
        """Why some methods cannot run."""
        reasons = self.refused.items()
        return paragraphs(*(f"Why “{self._title(n)}” cannot run: {why}" for n, why in reasons))

    def methods(self) -> Block:
        """A table of the methods, with the distance and the K of each."""
        rows, header = [], ["Method", "Distance", "K", "Seconds a split"][: 3 + bool(self.seconds)]
        for name, method in self.lineup.rivals.items():
            ks = words.extent([k for r in self.tests.values() if name in r for k in r[name].kept])
            took = words.rounded(self.seconds[name], 2) if name in self.seconds else "–"
            distance = words.METRICS.get(str(method.metric), "its own")
            rows.append([over(method.title, method.description), distance, ks or "–", took])
        caption = "The methods. K is the number of basis vectors kept, which a small set limits."
        return table(caption, header, [row[: len(header)] for row in rows], words=2)

    def _grid(self, caption: str, cell: Callable[[Result], object], names: Iterable[str]) -> Block:
        rows: list[Any] = [["Method", *map(words.heading, self.tests)]]
        for name in names:
            cells = (cell(r[name]) if name in r else "cannot run" for r in self.tests.values())
            rows.append([self._title(name), *cells])
        if len(self.tests) > max(len(rows), 7):  # the other way is narrower
            rows = list(zip(["Tested on", *rows[0][1:]], *rows[1:], strict=True))
        return table(caption, rows[0], rows[1:])

    def accuracies(self, title: str, faces: FaceSet | None = None) -> Block:
        """The accuracies and the gains. With `faces`, it says if they were used in development."""
        every = [result for results in self.tests.values() for result in results.values()]
        rivals, base = self.lineup
        caption = f"{title}: rank-1 accuracy, over its 95% interval for new people."
        parts: list[str] = [self._grid(caption, lambda r: words.accuracy_cell(r.scores), rivals)]
        if faces and len(self.tests) == 1 and not any(r.scores.splits.any() for r in every):
            rows = {self._title(name): result.scores for name, result in self._last.items()}
            parts = [figures.accuracies(f"{title}: rank-1 accuracy.", rows, "Method")]
        parts += [words.developed_on(rivals.values(), faces), self.reasons()] if faces else []
        if faces and all(result.scores.deviation is not None for result in every):
            caption = "The mean ± the standard deviation between splits, which is not an interval."
            parts.append(self._grid(caption, lambda r: words.spread_cell(r.scores), rivals))
        if any(result.gain for result in every):
            caption = f"Gain over “{self._title(base)}” in points, with its corrected 95% interval."
            others = (name for name in rivals if name != base)
            parts.append(self._grid(f"{caption} A star means p < 0.05.", _gain_cell, others))
        limits: dict[str, list[str]] = {}
        for test, results in self.tests.items():
            why = words.too_few(*(result.gain for result in results.values() if result.gain))
            limits.setdefault(why, []).append(words.heading(test))
        return paragraphs(
            *parts, *(why and f"For {words.quoted(t)}: {why}" for why, t in limits.items())
        )

    def ranking(self) -> Block:
        """A chart of the last test: the gains, or the accuracies if no gain can be significant."""
        last = {self._title(name): result for name, result in self._last.items()}
        gains = {title: r.gain for title, r in last.items() if r.gain}
        bars: Any = {title: (r.scores.accuracy, r.scores.interval) for title, r in last.items()}
        what, axis = "Rank-1 accuracy", charts.percent("Accuracy")
        if gains and not words.too_few(*gains.values()):
            bars = {t: (g.difference, (0, 0) if g.agree else g.interval) for t, g in gains.items()}
            what, axis = f"The gain over “{self._title(self.lineup.baseline)}”", charts.POINTS
        short, key = charts.legible(bars)
        rows = {short[title]: bars[title] for title in sorted(bars, key=lambda t: -bars[t][0])}
        where = words.heading(list(self.tests)[-1])
        return figure(f"{what} ({where}), with 95% intervals. {key}", charts.intervals(rows, axis))

    def curves(self, caption: str, axis: charts.Axis, *beside: Block) -> Block:
        """A line for each method's accuracy, where the tests are amounts of something."""
        lines = {
            method.title: charts.Line(list(own), list(own.values()))
            for name, method in self.lineup.rivals.items()
            if (own := {x: r[name].scores.accuracy for x, r in self.tests.items() if name in r})
        }
        short, key = charts.legible(lines)
        runs = (list(lines)[run] for run in chunks(len(lines), len(charts.COLOURS)))
        parts = ({short[title]: lines[title] for title in titles} for titles in runs)
        drawn = (charts.lines(part, axis, charts.percent("Accuracy")) for part in parts)
        return figure(f"{caption} {key}", *beside, *drawn)

    def leader(self) -> str:
        """Who leads in the last test, and whether by more than chance: the end of a sentence."""
        top = max(result.scores.accuracy for result in self._last.values())
        best = [name for name, result in self._last.items() if result.scores.accuracy == top]
        who = some((f"“{self._title(name)}”" for name in best), 3)
        text = f"the highest accuracy is {words.percent(top)}, by {who}."
        if self.lineup.baseline in best or not (gain := self._last[best[0]].gain):
            return text
        lead = f"The lead over “{self._title(self.lineup.baseline)}”, {words.difference(gain)},"
        return f"{text} {lead} is {words.significance(gain)}."


def _gain_cell(result: Result) -> object:
    return words.difference_cell(result.gain, starred=True) if result.gain else "–"
