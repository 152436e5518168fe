"""Figures of several methods on the same tests."""

from collections.abc import Mapping
from typing import Any

from facepca.base import InputError, count
from facepca.faces import FaceSet
from facepca.methods.catalog import RECOGNIZERS, make_recognizer
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, html, over, paragraphs, table
from facepca.studies.disturbances import DISTURBANCES, disturb
from facepca.studies.rivals import Standings
from facepca.studies.schedule import title_of
from facepca.studies.stress import StressTest

_NONE = "–"
# An interval may break once, or a table of seven tests would be wider than the page.
_WRAPPING = '{} to<span style="white-space:normal"> </span>{}'


def methods_used(standings: Standings) -> Block:
    """What each method compares, the distance and the K that it really used, and its time."""
    rows, several = [], False
    for name, rival in standings.lineup.rivals.items():
        results = [found[name] for found in standings.results.values()]
        ks = [words.extent(one.kept) or _NONE for one in results]
        several |= len(set(ks)) > 1
        rows.append(
            [
                over(rival.title, rival.description),
                words.METRICS.get(rival.metric or "", "its own"),
                ", ".join(ks) if len(set(ks)) > 1 else ks[0],
                _NONE if results[-1].seconds is None else words.rounded(results[-1].seconds, 2),
            ]
        )
    timed, tests = any(row[-1] != _NONE for row in rows), list(map(title_of, standings.results))
    caption = "The methods. K is the number of basis vectors that a method really kept."
    caption += f" Where it differs, the values are for {words.listing(tests)} in turn." * several
    if timed:
        caption += " Seconds are for one fit and test from the start, on the first split"
        caption += f" with {tests[-1]}." if len(tests) > 1 else "."
    header = ["Method", "Distance", "K", "Seconds"][: 3 + timed]
    return table(caption, header, [row[: len(header)] for row in rows], words=2)


def method_accuracies(standings: Standings, caption: str, origins: bool = True) -> Block:
    """Each method's accuracy on each test, why any could not run, and where any was developed."""
    rivals = standings.lineup.rivals
    cells = {
        (name, test): words.accuracy_cell(found)
        for test in standings.results
        for name, found in standings.scores(test).items()
    }
    reasons: dict[str, list[str]] = {}
    for name, why in standings.refusals.items():
        reasons.setdefault(why, []).append(f"“{rivals[name].title}”")
    caption += " Each accuracy stands over its 95% interval."
    return paragraphs(
        _grid(standings, caption, cells, "cannot run"),
        *(f"Why {words.listing(names)} cannot run: {why}" for why, names in reasons.items()),
        words.developed_on(rivals.values()) * origins,
    )


def method_gains(standings: Standings) -> Block:
    """Each method's difference from the baseline on each test."""
    lineup = standings.lineup
    baseline = f"“{lineup.rivals[lineup.baseline].title}”"
    gains = {(n, t): gain for t, found in standings.gains.items() for n, gain in found.items()}
    if not gains:
        return paragraphs(f"No method ran beside the baseline, {baseline}, so none is compared.")
    limited = {
        t: why for t, own in standings.gains.items() if (why := words.too_few(*own.values()))
    }
    cells: dict[tuple[str, Any], str] = {}
    for (name, test), gain in gains.items():
        figures = words.points(gain.difference) + "*" * bool(gain.significant)
        ends = html(_WRAPPING, *map(words.points, gain.interval))
        cells[name, test] = figures if test in limited else over(figures, ends)
    caption = f"Each method minus {baseline}, in points"
    if any(test not in limited for _, test in gains):
        caption += ", over its 95% interval. A star marks a significant difference"
        if (most := max(map(len, standings.gains.values()))) > 1:
            caption += f". Both are corrected for the number of comparisons in a test, up to {most}"
    return paragraphs(
        _grid(standings, f"{caption}.", cells, _NONE),
        *(f"{why} Such a difference has no interval here." for why in [*limited.values()][-1:]),
    )


def methods_in_order(standings: Standings, test: Any) -> Block:
    """A chart of one test, best first: gains over the baseline if they can be tested."""
    lineup, gains = standings.lineup, standings.gains[test]
    where = f" with {title_of(test)} per subject" * isinstance(test, int)
    rows = {name: (s.accuracy, s.interval) for name, s in standings.scores(test).items()}
    caption, axis = f"The accuracy{where}, with 95% intervals.", charts.percent("Accuracy")
    if gains and not words.too_few(*gains.values()):
        rows = {name: (gain.difference, gain.interval) for name, gain in gains.items()}
        caption, axis = (
            f"The difference from “{lineup.rivals[lineup.baseline].title}”{where}. A bar that "
            "does not reach zero is a significant difference.",
            charts.POINTS,
        )
    order = sorted(rows, key=lambda name: -rows[name][0])
    return figure(caption, charts.intervals({lineup.rivals[n].title: rows[n] for n in order}, axis))


def methods_by_condition(found: Mapping[str, Standings], caption: str) -> Block:
    """Accuracies and gains for each kind of label, which `caption` names with {}."""
    parts: list[Block] = []
    for kind, standings in found.items():
        parts.append(method_accuracies(standings, caption.format(kind), origins=not parts))
        parts.append(method_gains(standings))
    return paragraphs(*parts)


def method_basis(standings: Standings, name: str, faces: FaceSet, first: int = 1) -> Block:
    """The start of a built-in method's basis, from the last test or else from `faces`."""
    result, source = list(standings.results.values())[-1].get(name), ""
    vectors = result.basis if result else None
    if vectors is None:
        try:
            vectors = make_recognizer(name).fit(faces.images, faces.subjects).space_.components_[:5]
        except InputError as error:
            return paragraphs(f"There is no picture of “{RECOGNIZERS[name].title}”. {error}")
        source = f", learnt from {count(len(faces), 'image')} for this picture alone"
    return figure(
        f"From the basis of “{RECOGNIZERS[name].title}”{source}. Mid-grey is zero.",
        pictures.basis(vectors, faces, [f"no. {first + place}" for place in range(len(vectors))]),
    )


def spoilt(stress: StressTest, kind: str) -> Block:
    """One test image at each amount of a disturbance, and each method's accuracy."""
    _, amounts, unit, style = DISTURBANCES[kind]
    standings, lines = stress.spoil(kind), {}
    for name, rival in stress.lineup.rivals.items():
        found = {x: standings.scores(x)[name] for x in amounts if name in standings.scores(x)}
        if found:
            lines[rival.title] = charts.accuracies(found)._replace(band=None)
    examples = (disturb(stress.images[:1], kind, x, stress.seed).images[0] for x in amounts)
    each, axes = len(charts.COLOURS), (charts.Axis(unit, style), charts.percent("Accuracy"))
    groups = [dict([*lines.items()][at : at + each]) for at in range(0, len(lines), each)]
    return figure(
        f"One test image at each amount of {kind}, and the accuracy on "
        f"{count(len(stress.images), 'test image')}.",
        pictures.faces(examples, map(style.format, amounts), columns=4),
        *(charts.lines(group, *axes) for group in groups),
    )


def _grid(
    standings: Standings, caption: str, cells: Mapping[tuple[str, Any], str], blank: str
) -> Block:
    """A row for each method and a column for each test; the other way if that is narrower.

    A method whose row would hold only dashes is left out.
    """
    rivals, shown = standings.lineup.rivals, {name for name, _ in cells}
    rows = [["Method", *map(title_of, standings.results)]] + [
        [rivals[name].title, *(cells.get((name, test), blank) for test in standings.results)]
        for name in rivals
        if name in shown or blank != _NONE
    ]
    if len(rows[0]) > max(len(rows), 8):
        rows[0][0] = "Tested on"
        rows = [list(column) for column in zip(*rows, strict=True)]
    return table(caption, rows[0], rows[1:])
