"""Figures of several eigenspaces side by side: one for each view, or for each part of the face."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepca.base import count, some
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.methods.recognizer import Recognizer
from facepca.methods.regions import Region
from facepca.methods.views import ViewRecognizer
from facepca.protocols.splits import generator
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, paragraphs, table, titled
from facepca.report.figures.matches import rates
from facepca.scores import Scores
from facepca.studies.statistics import Comparison

_VIEWS_SHOWN = 9


def _average(space: Eigenfaces) -> NDArray[Any]:
    return space.mean_.reshape(space.image_shape_ or ())


def _start_of(space: Eigenfaces, most: int, examples: Sequence[NDArray[Any]] = ()) -> Block:
    """Some examples, the average and the first eigenfaces, in one row."""
    return pictures.average_and_basis(_average(space), space.components_[:most], examples)


def view_spaces(by_view: ViewRecognizer, train: FaceSet, seed: int = 0) -> Block:
    """Two training images of each view, its average face and its first eigenfaces."""
    rng, rows, spaces = generator(seed), [], by_view.spaces_
    for view, space in list(spaces.items())[:_VIEWS_SHOWN]:
        own = np.flatnonzero(train.views == view) if view in train.views else np.arange(len(train))
        title = f"{view}: {count(len(own), 'image')}, K = {space.n_components_}"
        rows.append(titled(title, _start_of(space, 3, [*train[rng.permutation(own)[:2]].images])))
    part = f" These are {len(rows)} of the {len(spaces)} views." * (len(rows) < len(spaces))
    lacking = [view for view in dict.fromkeys(train.views.tolist()) if view not in spaces]
    return paragraphs(
        figure(f"Two training images of each view, and its first eigenfaces.{part}", *rows),
        f"With too few training images for an eigenspace of its own: {some(lacking)}."
        * bool(lacking),
    )


def view_averages(by_view: ViewRecognizer) -> Block:
    """The first views' average faces as one picture, for the index."""
    return pictures.strip(map(_average, list(by_view.spaces_.values())[:4]))


def views_picked(
    by_view: ViewRecognizer,
    confusion: Mapping[str, Mapping[str, int]],
    agreement: Scores,
    estimated: bool,
) -> Block:
    """How often each view was picked for the test images of each."""
    if len(by_view.spaces_) == 1:
        return paragraphs("This data gives only one eigenspace, so there is no view to pick.")
    own = "Estimated view" if estimated else "View"
    rows = [[view, *picks.values()] for view, picks in confusion.items()]
    caption = "Test images by their own view (rows) and the view picked (columns)."
    diagonal = "The diagonal of that table."
    diagonal += " It is agreement between two estimates, not accuracy." * estimated
    return paragraphs(
        table(caption, [own, *confusion], rows),
        rates(diagonal, {"The view picked agrees": agreement}, "Test images", rate="Share"),
    )


def views_against_pooled(
    by_view: ViewRecognizer,
    matches: Matches,
    pooled: Mapping[int, Matches],
    gains: Mapping[int, Comparison],
) -> Block:
    """The accuracy with a space for each view, beside that of one space at each K."""
    ours = (
        f"A space per view, K = {words.extent([s.n_components_ for s in by_view.spaces_.values()])}"
    )
    rows = [[ours, words.accuracy_cell(matches), ""]] + [
        [f"One space, K = {k}", words.accuracy_cell(found), words.difference_cell(gains[k])]
        for k, found in pooled.items()
    ]
    return paragraphs(
        table(
            f"Identification of {count(matches.total, 'test image')} with the "
            f"{words.METRICS[by_view.metric]} distance. Each figure stands over its 95% interval.",
            ["Method", "Accuracy", "Per view minus this, in points"],
            rows,
        ),
        words.sentences(words.too_few(*gains.values()), words.cautions(matches)),
    )


def _outlined(image: NDArray[Any], regions: Iterable[Region]) -> Image.Image:
    height, width = image.shape
    boxes = [
        (r.left * width, r.top * height, (r.right - r.left) * width, (r.bottom - r.top) * height)
        for r in regions
    ]
    return pictures.boxed(image, boxes, 300, best_first=False)


def region_outlines(whole: Eigenfaces, layouts: Mapping[str, Iterable[Region]]) -> Block:
    """Each layout of regions, drawn on the average face."""
    drawn = [_outlined(_average(whole), regions) for regions in layouts.values()]
    return figure("The regions, on the average face.", pictures.faces(drawn, layouts, columns=4))


def eigenfeatures(spaces: Mapping[str, Eigenfaces]) -> Block:
    """Each feature's average and its first principal components."""
    rows = (titled(f"Eigen{name}", _start_of(space, 4)) for name, space in spaces.items())
    return figure("Each feature's average and its first principal components.", *rows)


def occlusions(tests: Mapping[str, FaceSet]) -> Block:
    """The first test image in each condition."""
    first = [faces[0].images[0] for faces in tests.values()]
    return figure("One test image in each condition.", pictures.faces(first, tests, columns=4))


def region_accuracies(
    recognizers: Mapping[str, Recognizer], found: Mapping[str, Mapping[str, Scores]]
) -> Block:
    """A row of accuracies for each layout of regions, with the K of its regions."""
    first = next(iter(found.values()))
    tested = next(iter(first.values()))
    sizes = words.extent(
        [m.n_components_ for r in recognizers.values() for _, m in r.space_.models_]
    )
    return table(
        f"The accuracy on {count(tested.total, 'test image')}, over its 95% interval, with the "
        f"whitened cosine distance and K = {sizes} in each region.",
        ["Regions", *first],
        [[name, *map(words.accuracy_cell, row.values())] for name, row in found.items()],
    )


def region_gains(gains: Mapping[tuple[str, str], Comparison]) -> Block:
    """Each layout's gain over the whole face, in each condition."""
    bars = {", ".join(key): (gain.difference, gain.interval) for key, gain in gains.items()}
    return paragraphs(
        figure(
            "The accuracy minus that of the whole face. The intervals are widened so that all "
            f"{len(bars)} hold together with 95% confidence.",
            charts.intervals(bars, charts.POINTS),
        ),
        words.too_few(*gains.values()),
    )
