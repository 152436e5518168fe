"""The figures of the primer, from a cloud of points to recognition in a plane."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca._types import Floats
from facepca.base import count
from facepca.eigenfaces import Eigenfaces, Spectrum
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.protocols.splits import Split
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, paragraphs, table, titled
from facepca.report.figures.matches import accuracies
from facepca.scores import Scores


def principal_axes(cloud: Floats, variances: Floats, directions: Floats) -> Block:
    """A cloud in two dimensions, with an arrow for each column of `directions`, largest first."""
    centre = cloud.mean(axis=0)
    arrows = {
        name: (centre, centre + 2 * np.sqrt(variance) * u * np.sign(u[1]))
        for name, variance, u in zip(("u₁", "u₂"), variances, directions.T, strict=True)
    }
    return paragraphs(
        figure(
            "A cloud and its principal axes. Each arrow is two standard deviations long.",
            charts.plane({"points": cloud}, "First coordinate", "Second coordinate", arrows),
        ),
        f"The position along u₁ alone keeps {words.percent(variances[0] / variances.sum(), 0)} of "
        "the variance.",
    )


def image_as_vector(image: NDArray[Any]) -> Block:
    """An image, and the rows in its middle as a part of its vector."""
    height, width = image.shape
    band = range(max(height // 2 - 1, 0), min(height // 2 + 2, height))
    places = np.arange(band.start * width, band.stop * width)
    marked = pictures.boxed(image, [(0, band.start, width, len(band))])
    line = charts.Line(places + 1, image.ravel()[places])
    return figure(
        f"A face, and {count(len(band), 'row')} from its middle as a part of its vector of "
        f"{image.size:,} numbers.",
        pictures.faces([marked], ["the image"], columns=4),
        charts.lines({"": line}, "Position in the vector", "Grey level"),
    )


def average_and_eigenfaces(model: Eigenfaces, spectrum: Spectrum, like: FaceSet) -> Block:
    """The average face beside the first four eigenfaces."""
    return figure(
        f"The average Ψ of {spectrum.images:,} faces, and the first of their "
        f"{count(spectrum.rank, 'eigenface')}. In an eigenface, mid-grey is zero.",
        pictures.average_and_basis(model.mean_.reshape(like.shape), spectrum.eigenfaces(slice(4))),
    )


def both_spectra(small: Floats, large: Floats, train: FaceSet) -> Block:
    """The eigenvalues of AᵀA beside those of AAᵀ, and the sizes that real faces would give."""
    columns = [[words.rounded(abs(v), 2) for v in np.sort(one)[::-1]] for one in (small, large)]
    rows = [[n + 1, "".join(columns[0][n : n + 1]), v] for n, v in enumerate(columns[1])]
    sizes = (len(small), len(large), len(train), np.prod(train.shape))
    m, d, faces, pixels = (f"{n:,} × {n:,}" for n in sizes)
    return paragraphs(
        table("The eigenvalues of both matrices.", ["Eigenvalue", f"AᵀA, {m}", f"AAᵀ, {d}"], rows),
        f"For our faces the choice is between {faces} and {pixels}. The package takes the smaller.",
    )


def variance_kept(spectrum: Spectrum, needed: Mapping[float, int]) -> Block:
    """The share of the variance against K, marked at the K that each threshold needs."""
    kept = np.cumsum(spectrum.eigenvalues) / spectrum.total_variance
    marks = {f"K = {k} for {words.percent(t, 0)}": (k, kept[k - 1]) for t, k in needed.items()}
    line = charts.Line(np.arange(1, len(kept) + 1), kept)
    return figure(
        "The variance kept by the first K eigenfaces. A ring marks the least K for a threshold.",
        charts.lines(
            {"": line}, "Eigenfaces kept, K", charts.percent("Variance kept"), marks=marks
        ),
    )


def rebuilding_errors(errors: Sequence[Mapping[str, float]]) -> Block:
    """A row for each `n_components`, with its error by the `formula`, in `training` and `test`."""
    keys = ("n_components", "formula", "training", "test")
    return table(
        "The error e, predicted and measured, in squared grey levels.",
        ["K", "Formula", "Training faces", "Test faces"],
        [[words.rounded(row[key], 0) for key in keys] for row in errors],
    )


def weighted_sum(model: Eigenfaces, faces: FaceSet) -> Block:
    """The first of these faces: its weights on the first eigenfaces, and their growing sum."""
    face, k = faces[0].images, model.n_components_
    weights = [f"{words.number(weight)} ×" for weight in model.transform(face)[0, :5]]
    stages = np.unique(np.geomspace(1, k, 4).round().astype(int)).tolist()
    sums = [model.truncated(stage).reconstruct(face)[0] for stage in stages]
    labels = [*(count(stage, "term") for stage in stages), "original"]
    return figure(
        f"A test face: its weights on the first eigenfaces, and the sum up to K = {k}.",
        titled("The terms", pictures.basis(model.components_[:5], faces, weights)),
        titled("The sum", pictures.faces([*sums, face[0]], labels)),
    )


def exposure(found: Mapping[str | None, Sequence[Scores]], k: int) -> Block:
    """For each standardisation, the accuracy on test images as taken and half as bright."""
    return table(
        f"The accuracy with {words.setup(k, 'euclidean')}, over its 95% interval.",
        ["Standardisation", "As taken", "Half as bright"],
        [
            [f"per {how}" if how else "none", *map(words.accuracy_cell, pair)]
            for how, pair in found.items()
        ],
    )


def subjects_in_a_plane(plane: Eigenfaces, split: Split, people: Sequence[str]) -> Block:
    """These subjects' gallery and test images by their first two coefficients."""
    if plane.n_components_ < 2:
        return paragraphs("These training images give only one eigenface, so there is no plane.")
    # A chart's font lacks most scripts, so other names get a letter, and stand under the faces.
    plain = all(name.isascii() and len(name) <= 24 for name in people)
    keys = dict(zip(people, people if plain else "ABCDEFG", strict=False))
    known, new = (
        {key: plane.transform(part.of(name).images) for name, key in keys.items()}
        for part in (split.gallery, split.test)
    )
    portraits = [split.gallery.of(name)[0].images[0] for name in keys]
    return figure(
        f"Gallery images (filled) and test images (hollow) of {count(len(keys), 'subject')}.",
        charts.plane(known, "Coefficient of eigenface 1", "Coefficient of eigenface 2", hollow=new),
        pictures.faces(
            portraits, [name if plain else (key, name) for name, key in keys.items()], columns=7
        ),
    )


def few_against_many(found: Mapping[int, Matches]) -> Block:
    """The accuracy among all the subjects, for each number of coefficients."""
    last = found[max(found)]
    return paragraphs(
        accuracies(
            f"Recognition among all {len(last.gallery.people):,} subjects, with the "
            f"{words.METRICS[str(last.metric)]} distance.",
            {f"K = {k}": matches for k, matches in found.items()},
            "Coefficients",
        ),
        words.cautions(last),
    )
