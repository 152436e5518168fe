"""The tables and charts of methods against tests."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from facepca._products import chunks
from facepca.faces import FaceSet
from facepca.report import charts, figures, words
from facepca.report.blocks import Block, figure, over, paragraphs, table
from facepca.studies.lineups import Result
from facepca.studies.standings import Standings

_MOST_COLUMNS = 7  # of tests; with more, the tests become the rows


@dataclass(frozen=True)
class Scoreboard:
    """Shows `studies.Standings`. It computes nothing, so it holds nothing that could go stale."""

    standings: Standings
    kind: str = ""  # of label, where the tests are its values: "subset" for "subset 2"

    def methods(self) -> Block:
        """A table of the methods: each one's distance and K, and its time if that was taken."""
        header = ["Method", "Distance", "K"]
        timed = any(result.seconds is not None for result in self._results())
        if timed:
            header.append("Seconds a split")
        rows = []
        for name, method in self.standings.lineup.methods.items():
            results = self._results(name)
            distance = words.METRICS.get(str(method.metric), "its own")
            counts = [k for result in results for k in result.kept]
            row = [over(method.title, method.description), distance, words.extent(counts) or "–"]
            if timed:
                row.append(words.rounded(results[-1].seconds or 0, 3) if results else "–")
            rows.append(row)
        caption = "The methods. K is the number of basis vectors kept, and is less on a small set."
        return table(caption, header, rows, words=2)

    def accuracies(self, title: str, faces: FaceSet | None = None) -> Block:
        """The accuracies and the gains.

        Give `faces` for a report's main table. It is then followed by the spread between splits,
        and by notes on the methods that were developed on these faces or could not run.
        """
        parts: list[str] = []
        if faces is None:
            parts.append(self._accuracy_grid(title))
        else:
            parts.append(self._main_accuracies(title))
            parts.append(words.developed_on(self.standings.lineup.methods.values(), faces))
            parts.append(self.refusals())
            parts.append(self._spread_grid())
        return paragraphs(*parts, self._gain_grid(), *self._limits())

    def refusals(self) -> Block:
        """Why some methods cannot run."""
        return words.refusals(self.standings.lineup.methods, self.standings.refused)

    def ranking(self, test: Any) -> Block:
        """A chart of one test: the gains, or the accuracies if no gain can be significant."""
        standings = self.standings
        gains = standings.gains[test]
        bars: dict[str, tuple[float, Any]] = {}
        if gains and not words.too_few(*gains.values()):
            what = f"The gain over “{standings.title(standings.lineup.baseline)}”"
            axis = charts.POINTS
            for name, gain in gains.items():
                bars[name] = (gain.difference, (0, 0) if gain.agree else gain.interval)
        else:
            what = "Rank-1 accuracy"
            axis = charts.percent("Accuracy")
            for name, result in standings.tests[test].checked().items():
                bars[name] = (result.scores.accuracy, result.scores.interval)

        best_first = sorted(bars, key=lambda name: -bars[name][0])
        labels, key = self._labels(best_first)
        chart = charts.intervals({labels[name]: bars[name] for name in best_first}, axis)
        return figure(f"{what} ({self._heading(test)}), with 95% intervals. {key}", chart)

    def curves(self, caption: str, axis: charts.Axis, *beside: Block) -> Block:
        """A line for each method's accuracy, where the tests are amounts of something."""
        names = [name for name in self.standings.lineup.methods if self._results(name)]
        labels, key = self._labels(names)
        drawn = []
        for part in chunks(len(names), len(charts.COLOURS)):  # so that no colour comes twice
            lines = {labels[name]: self._line(name) for name in names[part]}
            drawn.append(charts.lines(lines, axis, charts.percent("Accuracy")))
        return figure(f"{caption} {key}", *beside, *drawn)

    def _results(self, name: str | None = None) -> list[Result]:
        """Those of one method, or of all, over all the tests."""
        found = []
        for results in self.standings.tests.values():
            found += [result for own, result in results.items() if name in (own, None)]
        return found

    def _heading(self, test: Any) -> str:
        if self.kind and test != "together":
            return f"{self.kind} {test}"
        return words.heading(test)

    def _what_was_tested(self) -> str:
        """The images and people of each test, or of all at once where they are the same."""
        said = {}
        for test, results in self.standings.tests.items():
            for result in list(results.values())[:1]:  # every method has the same test images
                said[test] = words.tested(result.scores)
                if result.copies is not None:
                    said[test] += f", with {words.copies_left_out(result.copies)}"
        tests_by_text: dict[str, list[str]] = {}
        for test, text in said.items():
            tests_by_text.setdefault(text, []).append(self._heading(test))
        if len(tests_by_text) == 1:
            return f"Tested on {next(iter(tests_by_text))}."
        each = (f"{words.quoted(tests)}: {text}." for text, tests in tests_by_text.items())
        return words.sentences(*each)

    def _labels(self, names: Iterable[str]) -> tuple[dict[str, str], str]:
        """Each method's label in a chart, and a key to any that the font cannot show."""
        titles = {name: self.standings.title(name) for name in names}
        legible, key = charts.legible(titles.values())
        return {name: legible[title] for name, title in titles.items()}, key

    def _line(self, name: str) -> charts.Line:
        tests = self.standings.tests
        amounts = [amount for amount in tests if name in tests[amount]]
        return charts.Line(amounts, [tests[amount][name].scores.accuracy for amount in amounts])

    def _main_accuracies(self, title: str) -> Block:
        """One split of one test has room for the counts too."""
        several_splits = any(result.scores.splits.any() for result in self._results())
        if several_splits or len(self.standings.tests) > 1:
            return self._accuracy_grid(title)
        (results,) = self.standings.tests.values()
        rows = {self.standings.title(name): result.scores for name, result in results.items()}
        return figures.accuracies(
            f"{title}: rank-1 accuracy.", rows, "Method", self._what_was_tested()
        )

    def _accuracy_grid(self, title: str) -> Block:
        def cell(test: Any, name: str) -> object:
            return words.accuracy_cell(self.standings.tests[test][name].scores)

        caption = f"{title}: rank-1 accuracy. Below each is its 95% interval for new people."
        return self._grid(caption, cell, self.standings.lineup.methods)

    def _spread_grid(self) -> str:
        def cell(test: Any, name: str) -> object:
            return words.spread_cell(self.standings.tests[test][name].scores)

        if any(result.scores.deviation is None for result in self._results()):
            return ""
        caption = "The mean ± the standard deviation between splits, which is not an interval."
        return self._grid(caption, cell, self.standings.lineup.methods)

    def _gain_grid(self) -> str:
        gains = self.standings.gains

        def cell(test: Any, name: str) -> object:
            if name not in gains[test]:  # the baseline could not run
                return "–"
            return words.difference_cell(gains[test][name], starred=True)

        if not any(gains.values()):
            return ""
        methods, baseline = self.standings.lineup
        caption = (
            f"Gain over “{methods[baseline].title}” in points, with its corrected 95% interval. "
            "A star means p < 0.05. Gains are computed before rounding."
        )
        return self._grid(caption, cell, [name for name in methods if name != baseline])

    def _limits(self) -> list[str]:
        """A sentence on the tests that have too few subjects for any gain to be significant."""
        tests_by_reason: dict[str, list[str]] = {}
        for test, gains in self.standings.gains.items():
            if why := words.too_few(*gains.values()):
                tests_by_reason.setdefault(why, []).append(self._heading(test))
        return [
            f"For {words.quoted(tests)}: {why[0].lower()}{why[1:]}"
            for why, tests in tests_by_reason.items()
        ]

    def _grid(
        self, caption: str, cell: Callable[[Any, str], object], names: Iterable[str]
    ) -> Block:
        """A table with a row for each method and a column for each test, or the other way."""
        tests: Mapping[Any, Any] = self.standings.tests
        headings = [self._heading(test) for test in tests]
        rows = []
        for name in names:
            cells = [cell(test, name) if name in tests[test] else "cannot run" for test in tests]
            rows.append([self.standings.title(name), *cells])
        note = self._what_was_tested()
        if len(tests) <= max(len(rows) + 1, _MOST_COLUMNS):
            return table(caption, ["Method", *headings], rows, note=note)
        header, *turned = zip(["Tested on", *headings], *rows, strict=True)
        return table(caption, [str(title) for title in header], turned, note=note)
