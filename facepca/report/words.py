"""Figures as words, so that every sentence of a report is computed from its run."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from facepca.base import count, some
from facepca.faces import FaceSet, Split
from facepca.matching import Matches
from facepca.report.blocks import over, table
from facepca.studies import Comparison, Scores, compare, duplicates, scores

METRICS = {
    "mahalanobis": "Mahalanobis",
    "euclidean": "Euclidean",
    "cityblock": "city-block",
    "cosine": "cosine",
    "whitened_cosine": "whitened cosine",
}


METHODS = {
    "pixels": "pixels",
    "eigenfaces": "eigenfaces",
    "eigenfaces_euclidean": "eigenfaces, Euclidean",
    "random_projection": "random projection",
    "without_first_three": "without first three",
    "fisherfaces": "Fisherfaces",
    "regularised_fisherfaces": "regularised Fisher",
    "kernel_gaussian": "Gaussian kernel",
    "kernel_polynomial": "polynomial kernel",
    "probabilistic_pca": "probabilistic PCA",
    "ica": "ICA",
    "local_features": "local features",
    "view_based": "view-based",
    "eigenfeatures": "eigenfeatures",
    "patches": "patches",
    "recommended": "recommended",
}


def percent(fraction: float) -> str:
    """To a tenth, but never rounded to all or none."""
    digits = 1 if round(fraction, 9) in (0, 1) or 0.0005 <= fraction < 0.9995 else 3
    return f"{fraction:.{digits}%}"


def number(value: float) -> str:
    """About three significant digits, without an exponent."""
    digits = 2 - int(np.floor(np.log10(abs(value)))) if value else 0
    return f"{value:,.{min(max(digits, 0), 12)}f}".replace("-", "−")


def points(difference: float) -> str:
    """A difference of fractions in percentage points, with its sign."""
    return "0.0" if abs(difference) < 0.0005 else f"{100 * difference:+.1f}".replace("-", "−")


def span(interval: Sequence[float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def point_span(interval: Sequence[float]) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def listing(items: Iterable[object]) -> str:
    """'a, b and c'."""
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def tally(result: Scores | Matches) -> str:
    """'71 of 80 (88.8%)'."""
    return f"{result.hits:,} of {result.total:,} ({percent(result.accuracy)})"


def difference(comparison: Comparison) -> str:
    return (
        f"{points(comparison.difference)} points (95% interval {point_span(comparison.interval)}; "
        f"{p_value(comparison.p_value)})"
    )


def significance(comparison: Comparison) -> str:
    return "significant" if comparison.significant else "not significant"


def accuracy_cell(result: Scores | Matches) -> Markup:
    """For a table: the accuracy over its interval."""
    low, high = scores(result).interval
    return over(percent(result.accuracy), f"{100 * low:.1f}–{100 * high:.1f}")


def difference_cell(comparison: Comparison) -> Markup:
    return over(points(comparison.difference), point_span(comparison.interval))


def rival_cell(result: Scores | Matches, gain: Comparison | None) -> Markup:
    """The accuracy over its difference from the baseline; the baseline's over its interval."""
    if gain is None:
        return accuracy_cell(result)
    return over(over(percent(result.accuracy), points(gain.difference)), point_span(gain.interval))


def rivals(what: str, results: Mapping[str, Mapping[str, Scores | Matches]], seed: int) -> Markup:
    """A table with a row per test and a column per method, each set against eigenfaces."""
    rows = [
        [
            label,
            *(
                rival_cell(
                    one, None if name == "eigenfaces" else compare(one, found["eigenfaces"], seed)
                )
                for name, one in found.items()
            ),
        ]
        for label, found in results.items()
    ]
    header = ["Tested on", *(METHODS[name] for name in next(iter(results.values())))]
    note = "accuracy, over the difference from eigenfaces in points and its 95% interval."
    return table(f"{what}: {note}", header, rows)


def of_split(faces: FaceSet, split: Split) -> str:
    """The sizes of the three sets, and who has fewer images in one than most do."""
    train, gallery, test = split
    sentences = [
        f"The split has {count(len(train), 'training image')}, "
        f"{count(len(gallery), 'gallery image')} and {count(len(test), 'test image')}."
    ]
    for role, part in zip(("training", "gallery", "test"), split, strict=True):
        sizes = Counter(part.subjects.tolist())
        usual = Counter(sizes.values()).most_common(1)[0][0]
        if short := [f"{who} ({sizes[who]})" for who in faces.people if sizes[who] < usual]:
            sentences.append(f"With fewer than {count(usual, role + ' image')}: {some(short, 8)}.")
    return " ".join(sentences)


def cautions(matches: Matches) -> str:
    """What an accuracy leaves out or is flattered by; empty if nothing."""
    sentences = []
    if (apart := ~matches.enrolled).any():
        sentences.append(
            f"Counted apart, since the gallery has no image of their subject: "
            f"{count(apart.sum(), 'test image')}, of {some(matches.test[apart].people)}."
        )
    return " ".join(
        [*sentences, copies(scores(matches), duplicates(matches)[matches.enrolled])]
    ).strip()


def copies(found: Scores, identical: NDArray[np.bool_], where: str = "") -> str:
    """How many of these tests were of a gallery image's copy; empty if none."""
    if not identical.any():
        return ""
    text = f"Pixel-identical to a gallery image{where and ' ' + where}, and so no real test: "
    text += f"{identical.sum():,} of {count(found.total, 'test image')}. "
    rest = found.without(identical)
    return text + (f"Without them the accuracy is {tally(rest)}." if rest else "No other is left.")
