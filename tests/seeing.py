"""Reading a page's pictures back as numbers."""

import base64
import io
import re
from html import unescape

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageColor

from facepca.report.charts import COLOURS


def pictures(page, caption=""):
    """The pictures of the one figure whose caption holds this text, each with its label."""
    figures = re.findall(r"(?s)<figure.*?</figure>", page) if caption else [page]
    (figure,) = [one for one in figures if caption in unescape(one.split("<figcaption")[-1])]
    return [
        (unescape(label), Image.open(io.BytesIO(base64.b64decode(data))))
        for data, label in re.findall(r'<img src="data:[^,]*,([^"]*)" alt="([^"]*)"', figure)
    ]


def shows(picture, image):
    """Whether the picture is this image, but for JPEG's loss."""
    return np.abs(np.asarray(picture, dtype=float) - image).mean() < 4


def correlation(picture, values):
    return np.corrcoef(np.ravel(np.asarray(picture, dtype=float)), np.ravel(values))[0, 1]


def plot_area(picture):
    """The RGB pixels between a chart's left and bottom spines."""
    rgb = np.asarray(picture.convert("RGB"), dtype=float)
    dark = rgb.max(axis=2) < 40
    left, bottom = dark[:, : len(dark[0]) // 2].sum(axis=0).argmax(), dark.sum(axis=1).argmax()
    return rgb[_longest_run(dark[:, left]), _longest_run(dark[bottom])]


def _longest_run(mask):
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.diff(edges).argmax()])


def ink(picture, series=0):
    """The (x, y) of each pixel in a series' colour, with y upwards, as fractions of the axes."""
    area = plot_area(picture)
    rows, columns = np.nonzero(np.abs(area - ImageColor.getrgb(COLOURS[series])).max(axis=2) < 12)
    return np.column_stack([columns / area.shape[1], 1 - rows / len(area)])


def draws(picture, series, x, y, among=()):
    """Whether a series passes through these points. `among` are the chart's other y values.

    The axes are matplotlib's own: the range of the data, with a twentieth more at each end.
    """

    def placed(values, others=()):
        low, high = (end(np.append(values, others)) for end in (np.min, np.max))
        return ((np.asarray(values) - low) / (high - low) + 0.05) / 1.1

    points = np.column_stack([placed(x), placed(y, among)])
    later = np.vstack([ink(picture, one) for one in range(series, len(COLOURS))])  # drawn over it
    own, any_later = (
        np.linalg.norm(points[:, None] - pixels, axis=2).min(axis=1) < 0.02
        for pixels in (ink(picture, series), later)
    )
    return any_later.all() and own.mean() >= 0.5


def heat_map(picture, shape):
    """Each cell's place on the colour scale, from 0 for dark to 1; and which have a white dot."""
    area = plot_area(picture)
    rows, columns = (
        ((np.arange(cells) + 0.5) * pixels / cells).astype(int)
        for cells, pixels in zip(shape, area.shape, strict=False)
    )
    colours = area[np.ix_(rows, columns)]
    scale = 255 * colormaps["cividis"](np.linspace(0, 1, 256))[:, :3]
    places = np.linalg.norm(colours[:, :, None] - scale, axis=3).argmin(axis=2) / 255
    return places, colours.min(axis=2) > 230
