"""Charts in one colour-blind-safe look. Each returns HTML to put in a `figure`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from facepca.report.blocks import Block, html
from facepca.report.chart_style import COLOURS as COLOURS
from facepca.report.chart_style import MARKERS, as_axis, look, set_axis
from facepca.report.chart_style import POINTS as POINTS
from facepca.report.chart_style import Axis as Axis
from facepca.report.chart_style import legible as legible
from facepca.report.chart_style import percent as percent
from facepca.report.export import Asset
from facepca.report.pictures import tag
from facepca.scores import Scores

_FEW = 16  # points on a line that get markers and ticks of their own
_DASHES = ("--", "-.", ":")
_MOST_WRITTEN = 20  # rows of a confusion matrix that have room for their counts
_LEGEND_WIDTH = 54  # letters


class Line(NamedTuple):
    x: ArrayLike
    y: ArrayLike
    band: Sequence[Sequence[float]] | None = None  # (low, high) at each x


def accuracies(results: Mapping[Any, Scores], spread: bool = False) -> Line:
    """Accuracy at each x, within its 95% interval or the spread of its splits."""
    band = [one.spread if spread else one.interval for one in results.values()]
    return Line(list(results), [one.accuracy for one in results.values()], band)


def lines(
    series: Mapping[str, Line],
    x: str | Axis,
    y: str | Axis,
    steps: bool = False,
    marks: Mapping[str, tuple[float, float]] | None = None,
) -> Block:
    """A line for each series, and a ring at each of the named points in `marks`."""

    def draw(axes: Axes) -> None:
        for place, (label, line) in enumerate(series.items()):
            _draw_line(axes, line, place, label if len(series) > 1 else None, steps)
        for place, (label, point) in enumerate((marks or {}).items(), len(series)):
            colour = COLOURS[place % len(COLOURS)]
            axes.plot(*point, "o", ms=11, mfc="none", mec=colour, mew=2, label=label, clip_on=False)
        if as_axis(x).scale == "linear" and not steps:
            _tick_at(axes, np.unique(np.concatenate([line.x for line in series.values()])))

    return chart(draw, x, y, "Line chart", legend=len(series) > 1 or bool(marks))


def _draw_line(axes: Axes, line: Line, place: int, label: str | None, steps: bool) -> None:
    """Short lines are told apart by their markers, and long ones by their dashes."""
    xs = np.asarray(line.x)
    marker = None
    dashes = "-"
    if len(xs) <= _FEW and not steps:
        marker = MARKERS[place % len(MARKERS)]
    elif place > 0:
        dashes = _DASHES[(place - 1) % len(_DASHES)]
    style = "steps-post" if steps else "default"
    (drawn,) = axes.plot(xs, np.asarray(line.y), dashes, marker=marker, drawstyle=style)
    drawn.set_label(label)
    if line.band is not None:
        low, high = np.transpose(line.band)
        axes.fill_between(xs, low, high, color=drawn.get_color(), alpha=0.14, linewidth=0)


def _tick_at(axes: Axes, places: NDArray[Any]) -> None:
    """A tick at each x, if there is room; else whole numbers get whole ticks."""
    well_apart = np.all(np.diff(places) > np.ptp(places) / 14)
    if len(places) <= 8 and well_apart:
        axes.set_xticks(places)
    elif places.dtype.kind in "iu":
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))


def histograms(
    groups: Mapping[str, ArrayLike], x: str | Axis, marks: Mapping[str, float] | None = None
) -> Block:
    """Each group as fractions of itself, with vertical lines at `marks`."""

    def draw(axes: Axes) -> None:
        arrays = [np.asarray(values, dtype=np.float64) for values in groups.values()]
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        edges = _bin_edges(np.concatenate(arrays))
        for label, values in zip(groups, arrays, strict=True):
            heights = np.histogram(values, edges)[0] / len(values)
            axes.stairs(heights, edges, fill=True, alpha=0.55, label=label)
        for place, (label, value) in enumerate((marks or {}).items()):
            colour = COLOURS[(len(groups) + place) % len(COLOURS)]
            axes.axvline(value, color=colour, linestyle=("--", ":")[place % 2], lw=2.2, label=label)

    return chart(draw, x, percent("Share of the group"), "Histogram", legend=True)


def _bin_edges(values: NDArray[Any], most: int = 40) -> NDArray[Any]:
    """Even bins. Accuracies lie on a lattice, and get one bin per step so that none is empty."""
    distinct = np.unique(values.round(9))
    step = np.diff(distinct).min() if len(distinct) > 1 else 0.01
    steps = round(np.ptp(distinct) / step) + 1
    if steps > most:
        return np.linspace(values.min(), values.max(), most + 1)
    return distinct[0] + step * (np.arange(steps + 1) - 0.5)


def intervals(rows: Mapping[str, tuple[float, Sequence[float]]], x: str | Axis) -> Block:
    """A dot and a bar for each (value, (low, high)), and a line at zero where that is in view."""

    def draw(axes: Axes) -> None:
        values, ends = zip(*rows.values(), strict=True)
        axes.hlines(range(len(rows)), *np.transpose(ends), color=COLOURS[0], linewidth=2)
        axes.plot(values, range(len(rows)), "o")
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], min_n_ticks=4))
        if np.min(ends) <= 0:
            axes.axvline(0, color="black", linewidth=0.8)

    return chart(draw, x, None, "Intervals", height=0.9 + 0.3 * len(rows))


def matrix(
    values: NDArray[Any], x: str, y: str, scale: str, dots: ArrayLike | None = None
) -> Block:
    """A matrix as colours, small values dark. `dots` marks one row in each column."""

    def draw(axes: Axes) -> None:
        extent = (0.5, values.shape[1] + 0.5, values.shape[0] + 0.5, 0.5)
        top = np.quantile(values, 0.99)  # a few huge distances would wash out the rest
        image = axes.imshow(values, "cividis", aspect="auto", extent=extent, vmax=top)
        image.set_interpolation_stage("data")  # a large matrix is shrunk before it is coloured
        axes.figure.colorbar(image, label=scale, extend="max")
        axes.grid(False)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        if dots is not None:
            columns = np.arange(values.shape[1]) + 1
            axes.plot(columns, np.add(dots, 1), "o", ms=3.5, mfc="white", mec="black", mew=0.5)

    return chart(draw, x, y, "Heat map", height=4.6)


def confusion(counts: NDArray[Any], x: str, y: str, names: Sequence[str] | None = None) -> Block:
    """A square of counts: blue on the diagonal, and orange off it.

    The classes have these `names`, or else numbers from 1. Darker is a larger share of the row.
    Up to 20 rows, the counts are written too.
    """
    n = len(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(axes: Axes) -> None:
        blue, orange = to_rgba_array(COLOURS[:2])
        hues = np.full((n, n, 4), orange)
        hues[np.diag_indices(n)] = blue
        hues[..., 3] = np.where(counts, 0.35 + 0.65 * shares, 0)  # one error in many still shows
        axes.imshow(hues, extent=(0.5, n + 0.5, n + 0.5, 0.5), interpolation="nearest", zorder=1)
        if names is None:
            _number_classes(axes, n)
        else:
            _name_classes(axes, names)
        axes.grid(n > _MOST_WRITTEN)
        if n <= _MOST_WRITTEN:
            _write_counts(axes, counts, shares)

    small = names is not None and n <= 3
    return chart(draw, x, y, "Confusion matrix", height=3.2 if small else 5.3)


def _number_classes(axes: Axes, n: int) -> None:
    step = 1
    if n > 50:
        step = 10
    elif n > _MOST_WRITTEN:
        step = 5
    ticks = range(step, n + 1, step)
    axes.set(xticks=ticks, yticks=ticks)
    axes.tick_params(labelsize=9)


def _name_classes(axes: Axes, names: Sequence[str]) -> None:
    ticks = range(1, len(names) + 1)
    axes.set_yticks(ticks, names)
    if len(names) * max(map(len, names)) <= 22:  # letters that fit side by side
        axes.set_xticks(ticks, names)
    else:
        axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")


def _write_counts(axes: Axes, counts: NDArray[Any], shares: NDArray[Any]) -> None:
    digits = max(2, len(str(counts.max())))
    size = min(12, 420 / len(counts) / digits)
    for row, column in np.argwhere(counts):
        dark = row == column and shares[row, column] > 0.7
        ink = "white" if dark else "black"
        text = str(counts[row, column])
        axes.text(column + 1, row + 1, text, c=ink, size=size, ha="center", va="center")


def plane(
    groups: Mapping[str, NDArray[Any]],
    x: str,
    y: str,
    arrows: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
    hollow: Mapping[str, NDArray[Any]] | None = None,
) -> Block:
    """(n, 2) points by group, on equal axes; `hollow` points take their group's colour."""

    def draw(axes: Axes) -> None:
        for (label, points), colour, marker in zip(groups.items(), COLOURS, MARKERS, strict=False):
            axes.plot(*points.T, marker, color=colour, alpha=0.85 if hollow else 0.4, label=label)
            if hollow:
                axes.plot(*hollow[label].T, marker, color=colour, mfc="none", ms=10, mew=1.4)
        for label, (start, end) in (arrows or {}).items():
            tail = np.asarray(start)
            tip = np.asarray(end)
            style = {"arrowstyle": "-|>", "color": "black", "lw": 2, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", tuple(tip), tuple(tail), arrowprops=style)
            axes.annotate(label, tuple(tip), (4, 2), textcoords="offset points", weight="bold")
        axes.set_aspect("equal", adjustable="datalim")
        # The coefficients of large images run to six digits. Equal axes may bring a last tick
        # after the layout is settled, so it gets room now.
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.figure.set_layout_engine("constrained", rect=(0, 0, 0.95, 1))  # type: ignore[union-attr]

    return chart(draw, x, y, "Scatter plot", legend=len(groups) > 1, height=4.2)


def chart(
    draw: Callable[[Axes], None],
    x: str | Axis,
    y: str | Axis | None,
    kind: str = "Chart",
    legend: bool = False,
    height: float = 3.5,
) -> Block:
    """Whatever `draw` puts on matplotlib's axes, in the look of the others."""

    def drawn() -> Figure:
        figure = Figure((5.4, height), dpi=160, layout="constrained")
        axes = figure.subplots()
        set_axis(axes, "x", as_axis(x))
        if y is not None:
            set_axis(axes, "y", as_axis(y))
        draw(axes)
        if legend:
            _add_legend(axes)
        return figure

    def save(path: Path) -> None:
        with look():
            drawn().savefig(path, metadata={"CreationDate": None})

    with look():
        canvas = FigureCanvasAgg(drawn())
        canvas.draw()
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    title = as_axis(x).title
    if y:
        title = f"{as_axis(y).title} against {title}"
    # A palette makes the file a third of the size; this method keeps white white.
    palette = picture.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image = tag(palette, f"{kind} of {title}", True, Asset("chart", title, save))
    return html('<div class="fp-chart" style="max-width:34em">{}</div>', image)


def _add_legend(axes: Axes) -> None:
    """Above the axes, where it can hide no data."""
    # matplotlib would skip any label that starts with an underscore, as its own ones do.
    handles = [artist for artist in (*axes.patches, *axes.lines) if _has_label(artist)]
    labels = [f" {artist.get_label()}" for artist in handles]
    longest = max(map(len, labels), default=1)
    side_by_side = _LEGEND_WIDTH // (longest + 3)
    columns = max(1, min(len(labels), side_by_side))
    axes.figure.legend(handles, labels, loc="outside upper center", ncols=columns)


def _has_label(artist: Artist) -> bool:
    label = str(artist.get_label())
    return label not in ("", "None") and not label.startswith("_child")
