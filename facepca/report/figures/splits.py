"""Figures that set one split beside others."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from facepca._types import Floats
from facepca.base import count
from facepca.matching import Matches
from facepca.report import charts, words
from facepca.report.blocks import Block, figure, paragraphs, table
from facepca.report.figures.tables import accuracies
from facepca.scores import LEVEL, Scores
from facepca.studies.statistics import Comparison, differences

WithK = tuple[int, Matches]


def two_splits(
    first: WithK, second: WithK, pooled: WithK, first_pooled: WithK | None = None
) -> Block:
    """The K and the accuracy of two splits, and of each pooled. `pooled` is the second's."""
    _, second_matches = second
    shown = {"First": first, "Second": second}
    if first_pooled and _gallery_size(first_pooled) > _gallery_size(first):
        shown["First, pooled"] = first_pooled
    if _gallery_size(pooled) > _gallery_size(second):
        shown["Second, pooled"] = pooled
    rows = {}
    for name, (k, matches) in shown.items():
        rows[f"{name} (K = {k}, {len(matches.gallery):,} gallery images)"] = matches
    caption = f"The accuracy of each split, with {words.matched_by(second_matches.metric)}."
    return accuracies(caption, rows, "Split")


def _gallery_size(found: WithK) -> int:
    _, matches = found
    return len(matches.gallery)


def difference_of_splits(first: Matches, second: Matches, comparison: Comparison) -> Block:
    """How many subjects did better in the second split, and the paired test of the two."""
    changes = np.array(list(differences(second, first).values()))
    cells = {
        "Better": np.count_nonzero(changes > 0),
        "Worse": np.count_nonzero(changes < 0),
        "The same": np.count_nonzero(changes == 0),
        "Difference": words.difference_cell(comparison),
        "Test": words.p_value(comparison.p_value),
    }
    caption = (
        f"How many of the {count(len(changes), 'subject')} did better or worse in the second split "
        "than in the first. The difference is in percentage points, over its 95% interval."
    )
    verdict = f"The difference is {words.significance(comparison)}."
    return paragraphs(
        table(caption, list(cells), [list(cells.values())], words=0),
        words.too_few(comparison) or verdict,
    )


def among_random_splits(drawn: Scores, marked: Mapping[str, Scores]) -> Block:
    """The accuracies of many random splits, with a line at each of the marked ones."""
    each = drawn.by_split
    marks = {name: scores.accuracy for name, scores in marked.items()}
    chart = charts.histograms({"random splits": each}, charts.percent("Accuracy"), marks)
    spread = (
        f"The random splits average {words.percent(drawn.accuracy)}, and their middle 95% runs "
        f"from {words.span(drawn.spread)}."
    )
    places = [_place_among(each, name, accuracy) for name, accuracy in marks.items()]
    return paragraphs(
        figure(f"The accuracy of {count(len(each), 'random split')}.", chart),
        words.sentences(spread, *places),
    )


def _place_among(drawn: Floats, name: str, accuracy: float) -> str:
    """Where one split's accuracy lies among those of the random splits."""
    lead = np.round(accuracy - drawn, 12)
    counts = {
        "higher than": np.count_nonzero(lead > 0),
        "the same as": np.count_nonzero(lead == 0),
        "lower than": np.count_nonzero(lead < 0),
    }
    parts = []
    for relation, number in counts.items():
        if number == len(drawn):
            return f"The {name} scores {relation} every random one."
        if number:
            parts.append(f"{relation} {number:,} of them")
    return f"The {name} scores {words.listing(parts)}."


def each_label_tested(
    kind: str,
    tested: Mapping[Any, Scores],
    p_value: float | None,
    tested_by: Mapping[str, Collection[Any]] | None = None,
) -> Block:
    """The accuracy with each value of a label as the test, and whether they differ.

    `tested_by` holds the labels of the test images of the "first" and the "second" split.
    """
    if p_value is None:
        return paragraphs(
            "This section needs a labelled condition, or from 2 to 32 image numbers that at least "
            "half of the subjects have. The data has neither."
        )
    word = "image" if kind == "number" else kind
    rows = {f"{word} {label}": (one.accuracy, one.interval) for label, one in tested.items()}
    caption = f"The accuracy with each {kind} as the test, with 95% intervals."
    chart = figure(caption, charts.intervals(rows, charts.percent("Accuracy")))

    evidence = words.p_value(p_value)
    if p_value >= LEVEL:
        return paragraphs(chart, f"They differ by no more than chance would give ({evidence}).")
    hardest = min(tested, key=lambda label: tested[label].accuracy)
    reading = f"They differ by more than chance ({evidence}), and {word} {hardest} is hardest."
    if tested_by is not None:
        reading = words.sentences(reading, _who_tests(hardest, tested_by))
    return paragraphs(chart, reading)


def _who_tests(label: Any, tested_by: Mapping[str, Collection[Any]]) -> str:
    splits = [name for name, labels in tested_by.items() if label in labels]
    if not splits:
        return "Neither split tests it, so this does not explain any difference between them."
    if len(splits) == 1:
        return f"Only the {splits[0]} split tests it."
    return "Both splits test it."
