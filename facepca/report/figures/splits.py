"""Figures that set one split beside others."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facepca.base import count
from facepca.matching import Matches
from facepca.report import charts, words
from facepca.report.blocks import Block, figure, paragraphs
from facepca.report.figures.matches import accuracies
from facepca.scores import LEVEL, Scores


def two_splits(*found: tuple[int, Matches]) -> Block:
    """The K and the accuracy of a first split, of a second, and of the second pooled."""
    _, (_, second), (_, pooled) = found
    names = ["First", "Second", "Second, pooled"][: 2 + (len(pooled.gallery) > len(second.gallery))]
    each = zip(names, found, strict=False)
    rows = {f"{name} (K = {k}, {len(m.gallery):,} gallery images)": m for name, (k, m) in each}
    return accuracies(f"With {words.matched_by(second.metric)}.", rows, "Split")


def among_random_splits(drawn: Scores, marked: Mapping[str, Scores]) -> Block:
    """The accuracies of many random splits, with a line at each of the marked ones."""
    each, marks = drawn.by_split, {name: scores.accuracy for name, scores in marked.items()}
    chart = charts.histograms({"random splits": each}, charts.percent("Accuracy"), marks)
    below = (
        f"{words.percent(float(np.mean(each <= accuracy + 1e-12)), 0)} do no better than the {name}"
        for name, accuracy in marks.items()
    )
    return paragraphs(
        figure(f"The accuracy of {count(len(each), 'random split')}.", chart),
        f"They average {words.percent(drawn.accuracy)}, and their middle 95% runs from "
        f"{words.span(drawn.spread)}. Of the random splits, {words.listing(below)}.",
    )


def each_label_tested(kind: str, tested: Mapping[Any, Scores], p_value: float | None) -> Block:
    """The accuracy with each value of a label as the test, and whether they differ."""
    if p_value is None:
        return paragraphs(
            "This data has no labelled condition, and no set of 2 to 32 image numbers that most "
            "subjects share, so there is nothing to compare."
        )
    word = "image" if kind == "number" else kind
    rows = {f"{word} {label}": (s.accuracy, s.interval) for label, s in tested.items()}
    hardest = min(rows, key=lambda name: rows[name][0])
    reading = f"They differ by no more than chance would give ({words.p_value(p_value)})."
    if p_value < LEVEL:
        reading = (
            f"They differ by more than chance ({words.p_value(p_value)}); {hardest} is hardest."
        )
    caption = f"The accuracy with each {kind} as the test, with 95% intervals."
    return paragraphs(figure(caption, charts.intervals(rows, charts.percent("Accuracy"))), reading)
