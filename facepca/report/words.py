"""Figures as words, so that every sentence of a report is computed from its run."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from decimal import ROUND_HALF_UP, Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from facepca.base import count as count
from facepca.base import some as some
from facepca.faces import FaceSet
from facepca.protocols.named import is_cross_validation, training_size
from facepca.protocols.splits import Roles, Split
from facepca.report.blocks import Block, over, paragraphs
from facepca.report.export import Cell
from facepca.scores import Interval, Scores
from facepca.studies.statistics import Comparison

if TYPE_CHECKING:
    from facepca.methods.catalog import Method

# How the sets that were used in development are known, by their name or by their files' names.
_SETS = {
    "ORL": r"(?i)\borl|att.?face|olivetti",
    "Extended Yale B": "Yale B",
    "LFW": "(?i)lfw",
    "Caltech Faces": "(?i)caltech",
    "FEI": r"(?i)\bfei",
    "JAFFE": "JAFFE",
    "CMU": "CMU",
}
_PROTOCOLS = {
    "own": "the set's own split",
    "yale_b": "subsets 2 to 5",
    "assignment": "the assignment's split",
    "given": "the given split",
    "random": "one random split",
}
METRICS = {
    "mahalanobis": "Mahalanobis",
    "euclidean": "Euclidean",
    "cityblock": "city-block",
    "cosine": "cosine",
    "whitened_cosine": "whitened cosine",
}


def rounded(value: float, digits: int = 1) -> str:
    """To so many decimals. A half goes away from zero, wherever its binary form happens to lie."""
    exact = Decimal(f"{value:.12g}").quantize(Decimal(10) ** -digits, ROUND_HALF_UP)
    return Cell(f"{exact + 0:,f}".replace("-", "−"), {"": float(exact)})


def percent(fraction: float, digits: int = 1) -> str:
    """To a tenth, but never rounded to all or none."""
    if np.isnan(fraction):  # a share of nothing
        return "–"
    from_an_end = round(min(fraction, 1 - fraction), 9)
    if 0 < from_an_end <= 0.005 / 10**digits:
        digits += 2
    text = rounded(100 * fraction, digits)
    return Cell(f"{text}%", _in_percent(rate=fraction))


def number(value: float) -> str:
    """About three significant digits, without an exponent."""
    digits = 2 - int(np.floor(np.log10(abs(value)))) if value else 0
    return rounded(value, min(max(digits, 0), 12))


def points(difference: float) -> str:
    """A difference of fractions in percentage points, with its sign. Only zero reads as zero."""
    least = 5e-5  # any less reads as zero
    digits = 2 if least <= abs(difference) < 10 * least else 1
    sign = "+" if difference >= least else ""
    return sign + rounded(100 * difference, digits)


def span(interval: Sequence[float]) -> str:
    low, high = interval
    return Cell(f"{percent(low)} to {percent(high)}", _in_percent(low=low, high=high))


def point_span(interval: Sequence[float]) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def p_value(p: float) -> str:
    if p < 0.001:
        return Cell("p < 0.001", {"": p})
    digits = 3 if p < 0.1 else 2
    return Cell(f"p = {rounded(p, digits)}", {"": p})


def listing(items: Iterable[object]) -> str:
    """'a, b and c'."""
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def out_of(result: Scores) -> str:
    """'71 of 80'."""
    return Cell(f"{result.hits:,} of {result.total:,}", {"": result.hits, "of": result.total})


def tally(result: Scores) -> str:
    """'71 of 80 (88.8%)'."""
    return f"{out_of(result)} ({percent(result.accuracy)})"


def extent(values: Collection[int]) -> str:
    """'50', or '110 to 112' where the values differ; empty if there are none."""
    if not len(values):
        return Cell("")
    least, most = min(values), max(values)
    if least == most:
        return Cell(str(least), {"": least})
    return Cell(f"{least} to {most}", {"": least, "to": most})


def setup(k: int | Collection[int], metric: str | None, standardize: str | None = None) -> str:
    """'50 eigenfaces and the Mahalanobis distance', for one K or for those of several fits."""
    counts = extent(k if isinstance(k, Collection) else [k])
    text = "1 eigenface" if counts == "1" else f"{counts} eigenfaces"
    if metric:
        text += f" and the {METRICS[metric]} distance"
    if standardize:
        text += f", standardised per {standardize}"
    return text


def matched_by(metric: str | None, name: str = "") -> str:
    """A method's name in quotation marks; without one, 'the Euclidean distance'."""
    return f"“{name}”" if name else f"the {METRICS[str(metric)]} distance"


def difference(comparison: Comparison, with_p: bool = True) -> str:
    """The points with their interval. A finding leaves out a p-value that no table shows."""
    if comparison.agree:
        return "0 points (they agree everywhere)"
    evidence = f"95% interval {point_span(comparison.interval)}"
    if with_p:
        evidence += f"; {p_value(comparison.p_value)}"
    return f"{points(comparison.difference)} points ({evidence})"


def significance(comparison: Comparison) -> str:
    return "significant" if comparison.significant else "not significant"


def too_few(*family: Comparison) -> str:
    """Why none of these differences can be significant; empty if one can."""
    if {comparison.interval for comparison in family} != {(-1, 1)}:
        return ""
    subjects = max(comparison.subjects for comparison in family)
    # From six subjects on, only a correction can put significance out of reach.
    why = " after the correction for the number of comparisons" if subjects >= 6 else ""
    return f"With {count(subjects, 'tested subject')}, no difference can be significant{why}."


def against_chance(area: Interval) -> str:
    """Whether a ROC area's 95% interval lies above 0.5, below it or around it."""
    if area.low > 0.5:
        return "better than chance"
    return "worse than chance" if area.high < 0.5 else "not clearly different from chance"


def developed_on(methods: Iterable["Method"], faces: FaceSet) -> str:
    """A caution, if any of these methods was developed on this very set; else empty."""
    about = f"{faces.origin.name} {faces.origin.scheme}"
    these = {name for name, signs in _SETS.items() if re.search(signs, about)}
    shaped = [method.title for method in methods if these & set(method.developed_on)]
    if not shaped:
        return ""
    return (
        f"These faces were used in developing {quoted(shaped)}, so figures on them may be a "
        "little high."
    )


def refusals(methods: Mapping[str, "Method"], reasons: Mapping[str, str]) -> Block:
    """Why some of these methods cannot run."""
    return paragraphs(
        *(f"Why “{methods[name].title}” cannot run: {reasons[name]}" for name in reasons)
    )


def quoted(names: Iterable[object]) -> str:
    """'“a” and “b”'."""
    return listing(f"“{name}”" for name in names)


def sentences(*parts: str) -> str:
    """Those that are not empty, as one text."""
    return " ".join(filter(None, parts))


def accuracy_cell(result: Scores) -> Block:
    """For a table: the accuracy over its interval."""
    return rate_cell(result.accuracy, result.interval)


def rate_cell(rate: float, interval: Sequence[float]) -> Block:
    """For a table: any rate over its interval."""
    note = "–".join(rounded(100 * end) for end in interval)
    return over(percent(rate), note, _in_percent(rate=rate, low=interval[0], high=interval[1]))


def spread_cell(scores: Scores) -> Block:
    """The mean accuracy, with its standard deviation between splits."""
    return mean_cell(scores.accuracy, scores.deviation)


def mean_cell(mean: float, deviation: float | None) -> Block:
    """For a table: a mean rate ± its standard deviation or error, as papers print it."""
    if deviation is None:
        return over("–", None)
    text = f"{rounded(100 * mean)} ± {rounded(100 * deviation)}%"
    return over(text, None, _in_percent(rate=mean, deviation=deviation))


def difference_cell(comparison: Comparison, starred: bool = False) -> Block:
    """For a table: the difference in points over its interval; `starred` marks significance."""
    text = points(comparison.difference) + ("*" if starred and comparison.significant else "")
    note = "agree everywhere" if comparison.agree else point_span(comparison.interval)
    low, high = comparison.interval
    return over(text, note, _in_percent(points=comparison.difference, low=low, high=high))


def _in_percent(**parts: float) -> dict[str, float]:
    """By the ends of their columns' names in a CSV file."""
    ends = {"rate": "(%)", "points": "(points)"}
    return {ends.get(name, name): round(100 * float(part), 6) for name, part in parts.items()}


def of_split(faces: FaceSet, split: Split) -> str:
    """The protocol, the sizes of the three sets, and what it leaves out."""
    train, gallery, test = split
    said = [
        f"The split is {split.how}. That gives {count(len(train), 'training image')}, "
        f"{count(len(gallery), 'gallery image')} and {count(len(test), 'test image')}."
    ]
    for role, part in zip(("training", "gallery", "test"), split, strict=True):
        said.append(_those_with_fewer(faces.people, part, role))
    return sentences(*said, left_out(split))


def _those_with_fewer(people: Sequence[str], part: FaceSet, role: str) -> str:
    """Who has fewer images in this role than most do; empty if nobody."""
    sizes = Counter(part.subjects.tolist())
    ((usual, _),) = Counter(sizes.values()).most_common(1)
    short = [person for person in people if sizes[person] < usual]
    if not short:
        return ""
    if usual == 1:
        return f"There is no {role} image of {some(short, 8)}."
    counted = [f"{person} ({sizes[person]})" for person in short]
    return f"There are fewer than {usual} {role} images of {some(counted, 8)}."


def of_tests(faces: FaceSet, tests: Mapping[Any, Sequence[Roles]]) -> str:
    """How many splits each test has, and how many subjects they test."""
    said = []
    for test, splits in tests.items():
        people = {who for roles in splits for who in faces.subjects[roles.test].tolist()}
        subjects = f"{len(people):,} of the {len(faces.people):,} subjects"
        said.append(f"With {heading(test)}: {count(len(splits), 'split')}, testing {subjects}.")
    return sentences(*said)


def heading(test: Any) -> str:
    """A test's name. A number stands for the training images per subject."""
    if isinstance(test, int):
        return count(test, "training image")
    if share := training_size(test):  # random:0.7
        return f"{100 * share:g}% for training"
    if is_cross_validation(test) and test.endswith("fold"):
        return f"{test} cross-validation"
    return _PROTOCOLS.get(test, str(test))


def tested(result: Scores) -> str:
    """'80 test images of 40 people'. An image counts once in each run: a split or a disturbance."""
    people = len(result.by_subject)
    who = "1 person" if people == 1 else f"{people:,} people"
    runs = len(result.by_split)
    over_runs = f", summed over {runs:,} runs" if 1 < runs < result.total else ""
    return f"{count(result.total, 'test image')} of {who}{over_runs}"


def copies_left_out(number: int) -> str:
    return f"{number:,} {'copy' if number == 1 else 'copies'} left out"


def left_out(split: Split) -> str:
    """What an accuracy on this split does not cover; empty if nothing."""
    said = []
    if split.unused:
        said.append(f"Not used: {split.unused:,} of the {len(split.faces):,} images.")
    said.append(copies(split.test, split.copied))
    enrolled = set(split.gallery.people)
    absent = [person for person in split.used.people if person not in enrolled]
    if absent:
        text = f"With no gallery image: {count(len(absent), 'subject')} ({some(absent, 3)})"
        if their_tests := int(np.isin(split.test.subjects, absent).sum()):
            text += f"; the accuracy leaves out their {count(their_tests, 'test image')}"
        said.append(f"{text}.")
    return sentences(*said)


def cautions(matches: Scores) -> str:
    """The test images that an accuracy counts apart; empty if none."""
    if matches.enrolled.all():
        return ""
    apart = matches.subjects[~matches.enrolled].tolist()
    return (
        "Counted apart, since the gallery has no image of their subject: "
        f"{count(len(apart), 'test image')}, of {some(dict.fromkeys(apart))}."
    )


def copies(kept: Sized, copied: Any, where: str = "") -> str:
    """How many test images were left out as copies; empty if none."""
    if not copied.any():
        return ""
    of_what = sentences("gallery or training images", where)
    how_many = count(int(copied.sum()), "test image")
    return f"Left out as copies of {of_what}: {how_many}, which leaves {len(kept):,}."
