"""One move of a control in `explore`, against drawing the same pictures as matplotlib subplots."""

import base64
import io
import re
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.timing import interleaved, judge

NOTEBOOK = Path(__file__).parent.parent / "notebooks" / "explore.ipynb"


def subplots(images: list[Any]) -> None:
    figure = Figure(figsize=(1.6 * len(images), 2.2))
    for axes, image in zip(figure.subplots(1, len(images), squeeze=False)[0], images, strict=True):
        axes.imshow(image, cmap="gray")
        axes.set_title("label")
        axes.set_axis_off()
    figure.savefig(io.BytesIO(), format="png")


def executed() -> dict[str, Any]:
    """The names that `explore` defines, once it has run."""
    names: dict[str, Any] = {}
    with redirect_stdout(io.StringIO()):
        for cell in nbformat.read(NOTEBOOK, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names


def main() -> None:
    views = executed()
    moves = {
        "sharpen": partial(views["sharpen"], image=1, k=50),
        "walk": partial(views["walk"], number=3, amount=2.0),
        "morph": partial(views["morph"], start="s1", end="s2", share=0.5),
        "sort_gallery": partial(views["sort_gallery"], image=1, metric="mahalanobis", k=50),
        "decide": partial(views["decide"], threshold=40.0),
    }
    for name, move in moves.items():
        encoded = re.findall(r'base64,([^"]+)"', move())
        images = [np.asarray(Image.open(io.BytesIO(base64.b64decode(one)))) for one in encoded]
        seconds, _ = interleaved({"ours": move, "subplots": partial(subplots, images)}, 30)
        print(
            f"{name}: {seconds['ours'] * 1000:.1f} ms against {seconds['subplots'] * 1000:.0f} ms"
        )
        judge("  Our time over theirs", seconds["ours"] / seconds["subplots"], most=0.1)
