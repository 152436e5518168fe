"""The summary of a sweep: one result for each value of a parameter."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from facepca.base import count
from facepca.report import charts, words
from facepca.report.blocks import Block, block, figure, html, over, table


class Swept(NamedTuple):
    value: Any
    title: str  # of the notebook
    results: Mapping[str, Any]
    link: str | None  # None if the run failed
    finding: str  # or the error


def summary(name: str, runs: Sequence[Swept]) -> tuple[str, Block]:
    """The finding, and a chart and a table for each notebook."""
    sentences, parts = [], []
    titles = list(dict.fromkeys(run.title for run in runs))
    for title in titles:
        own = [run for run in runs if run.title == title]
        scored = [run for run in own if {"accuracy", "interval"} <= run.results.keys()]
        parts.append(html("<h2>{}</h2>", title))
        if scored:
            sentences.append(f"{title} " * (len(titles) > 1) + _course(name, scored))
            caption = f"The accuracy for each value of {name}, with its 95% interval."
            parts.append(figure(caption, _chart(name, scored)))
        parts.append(_table(name, own, bool(scored)))
    failed = sum(run.link is None for run in runs)
    sentences.append(
        "A value that looks best here was chosen on the test images, so its accuracy promises too "
        "much: confirm it on images that played no part in the choice."
    )
    sentences += [f"{failed:,} of the {count(len(runs), 'run')} failed."] * bool(failed)
    return " ".join(sentences), block(
        *parts, html('<p><a href="summary.csv">All the figures as CSV</a></p>')
    )


def _course(name: str, runs: Sequence[Swept]) -> str:
    worst, best = (pick(run.results["accuracy"] for run in runs) for pick in (min, max))
    if worst == best:
        return f"The accuracy is {words.percent(best)} for every value of {name} that ran."
    tied = [run.value for run in runs if run.results["accuracy"] == best]
    others = f" and {count(len(tied) - 1, 'other value')}" * (len(tied) > 1)
    return (
        f"The accuracy runs from {words.percent(worst)} to {words.percent(best)}, with the highest "
        f"at {name} = {tied[0]}{others}."
    )


def _chart(name: str, runs: Sequence[Swept]) -> Block:
    points = {
        run.value if isinstance(run.value, int | float) else str(run.value): run for run in runs
    }
    ordered = {type(value) for value in points} in ({int}, {float}) and len(points) > 1
    if not ordered or (name == "seed" and len(points) <= 20):  # seeds have no order
        rows = {str(v): (r.results["accuracy"], r.results["interval"]) for v, r in points.items()}
        return charts.intervals(rows, charts.percent("Accuracy"))
    found = [points[value].results for value in sorted(points)]
    line = charts.Line(
        sorted(points), [r["accuracy"] for r in found], [r["interval"] for r in found]
    )
    return charts.lines({name: line}, name, charts.percent("Accuracy"))


def _table(name: str, runs: Sequence[Swept], scored: bool) -> Block:
    def row(run: Swept) -> list[object]:
        if run.link is None:
            return [run.value, f"Failed: {run.finding}", *[""] * 2 * scored]
        link, found = (
            html('<a href="{}">{}</a>', run.link, "report" if scored else run.finding or "report"),
            run.results,
        )
        if not scored:
            return [run.value, link]
        accuracy = over(words.percent(found["accuracy"]), words.span(found["interval"]))
        return [run.value, link, f"{found.get('correct')} of {found.get('total')}", accuracy]

    header = [name, "Report", *["Correct", "Accuracy"] * scored]
    caption = "Each run" + (", with its accuracy over its 95% interval." if scored else ".")
    return table(caption, header, map(row, runs), words=2)
