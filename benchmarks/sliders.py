"""One move of a control in `explore`, against drawing the same pictures as matplotlib subplots."""

import base64
import io
import re
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import facepca
from benchmarks.timing import interleaved, judge
from facepca.report.explorer import Explorer


def subplots(images: list[Any]) -> None:
    figure = Figure(figsize=(1.6 * len(images), 2.2))
    for axes, image in zip(figure.subplots(1, len(images), squeeze=False)[0], images, strict=True):
        axes.imshow(image, cmap="gray")
        axes.set_title("label")
        axes.set_axis_off()
    figure.savefig(io.BytesIO(), format="png")


def main() -> None:
    explorer = Explorer(facepca.load_faces().split(train="3-6", gallery="7-10", test="1-2"))
    moves = {
        "rebuild": partial(explorer.rebuild, image=1, k=50),
        "walk": partial(explorer.walk, number=3, amount=2.0),
        "morph": partial(explorer.morph, start="s1", end="s2", share=0.5),
        "nearest": partial(explorer.nearest, image=1, metric="mahalanobis", k=50),
        "threshold": partial(explorer.threshold, distance=40.0),
    }
    for name, move in moves.items():
        encoded = re.findall(r'base64,([^"]+)"', move())
        images = [np.asarray(Image.open(io.BytesIO(base64.b64decode(one)))) for one in encoded]
        seconds, _ = interleaved({"ours": move, "subplots": partial(subplots, images)}, 30)
        print(
            f"{name}: {seconds['ours'] * 1000:.1f} ms against {seconds['subplots'] * 1000:.0f} ms"
        )
        judge("  Our time over theirs", seconds["ours"] / seconds["subplots"], most=0.1)
