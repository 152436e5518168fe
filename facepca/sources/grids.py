"""Faces that lie along two axes, as in MATLAB's faces{subject, image}. One axis is the subjects."""

from typing import NamedTuple

import numpy as np

from facepca._types import Positions
from facepca.base import InputError, count, setting
from facepca.pgm import luminance
from facepca.sources import likeness
from facepca.sources.arrays import Array


class Grid(NamedTuple):
    shape: tuple[int, ...]  # as it was stored
    places: tuple[Positions, ...]  # each image's, along each axis
    usual_axis: int | None = None  # where the subjects lie by convention. Cells have none

    def subjects(self, axis: int) -> Array:
        return self.places[axis] + 1

    def images_each(self, axis: int) -> int:
        """How many images a subject has at most, if that axis is the subjects."""
        return int(np.bincount(self.places[axis]).max())

    def from_matrix(self, matrix: Array) -> Array | None:
        """Each image's label, from a matrix of the grid's shape or of the reverse."""
        for turned in (matrix, matrix.T):
            if turned.shape == self.shape:
                return turned[self.places]
        return None

    def aligned(self, labels: Array) -> Array:
        """A list of labels in the order in which one axis is the subjects, if it has one.

        MATLAB counts cells column by column, but a list may have been written row by row.
        """
        if len(labels) != np.prod(self.shape):
            return labels
        by_rows = labels.reshape(self.shape)[self.places]
        by_columns = labels.reshape(self.shape, order="F")[self.places]
        return next(filter(self._follow_an_axis, (labels, by_rows, by_columns)), labels)

    def _follow_an_axis(self, labels: Array) -> bool:
        for places in self.places:
            pairs = set(zip(places.tolist(), labels.tolist(), strict=True))
            if len(pairs) == len(dict(pairs)):
                return True
        return False


def subjects_along_an_axis(grid: Grid, images: Array, each: int | None, what: str) -> Array:
    """The subjects: along the axis that gives them `each` images, or that the pixels show."""
    axes = [axis for axis in (0, 1) if each in (None, grid.images_each(axis))]
    if len(axes) == 1:
        return grid.subjects(axes[0])
    if axes:
        shown = _axis_by_pixels(grid, images)
        votes = {axis for axis in (shown, grid.usual_axis) if axis is not None}
        if len(votes) == 1:
            return grid.subjects(votes.pop())

    question = f"{what} lies along two axes, {grid.shape[0]} × {grid.shape[1]}, and one of them "
    sizes = [grid.images_each(axis) for axis in (0, 1)]
    if sizes[0] == sizes[1]:
        raise InputError(
            f"{question}must be the subjects. Save a matrix of that shape beside it, with each "
            "image's subject."
        )
    ways = [
        f"{setting('labels', sizes[axis])} ({count(grid.shape[axis], 'subject')})"
        for axis in (0, 1)
    ]
    raise InputError(f"{question}must be the subjects. Choose: {' or '.join(ways)}.")


def _axis_by_pixels(grid: Grid, images: Array) -> int | None:
    """The axis along which images are clearly alike, while along the other they are not."""
    if images.ndim == 4:
        images = luminance(images)
    places = {str(position): position for position in range(len(images))}
    readings = [dict(zip(places, map(str, along.tolist()), strict=True)) for along in grid.places]
    for axis in (0, 1):
        if likeness.contradicts(readings[1 - axis], readings[axis], images, places):
            return axis
    return None
