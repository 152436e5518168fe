"""The waits that users feel. A unit is stock papermill and nbconvert on an empty notebook."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from benchmarks.synthetic import copies_of_orl, write_folder
from benchmarks.timing import Measured, judge, measured
from facepca.runner.catalog import shipped

SPLITS = """
import sys, time, numpy as np, facepca
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

faces = facepca.load_faces(sys.argv[1] or None)
splits = facepca.studies.random_splits(faces, int(sys.argv[2]), int(sys.argv[3]))
recognizer, evaluate = facepca.make_recognizer("eigenfaces_euclidean"), facepca.studies.evaluate
rows, start = faces.images.reshape(len(faces), -1).astype(float), time.perf_counter()
ours, middle = evaluate(recognizer, faces, splits), time.perf_counter()
peer = make_pipeline(PCA(50, random_state=0), KNeighborsClassifier(1))
y = faces.subjects
theirs = [peer.fit(rows[a], y[a]).score(rows[b], y[b]) for a, _, b in splits]
ratio = (time.perf_counter() - middle) / (middle - start)
print(f"{len(splits)} splits of {faces.origin.name}: {middle - start:.1f} s, {ratio:.1f} times"
      f" as fast as scikit-learn, and {ours.accuracy - np.mean(theirs):+.1%} in accuracy")
"""


def unit(folder: Path) -> float:
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("pass")])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(notebook, empty := folder / "empty.ipynb")
    steps = (
        ("papermill", empty, done := folder / "done.ipynb"),
        ("nbconvert", "--to", "html", done),
    )
    return min(sum(measured("-m", *step).seconds for step in steps) for _ in range(3))


def run(folder: Path, *arguments: object, times: int = 3) -> Measured:
    """The quickest of several runs."""
    with TemporaryDirectory(dir=folder) as out:
        best = min(measured("-m", "facepca", "run", *arguments, "--out", out) for _ in range(times))
    print(f"facepca run {' '.join(Path(str(a)).name for a in arguments)}: {best}", flush=True)
    return best


def main(data: Path | None = None) -> None:
    with TemporaryDirectory() as scratch:
        timed, one = partial(run, Path(scratch)), unit(Path(scratch))
        print(f"A unit is {one:.1f} s.")
        for name in ("experiment_a", "experiment_b", "experiment_c"):
            judge("  Units", timed(name).seconds / one, most=1.2)
        three = timed()
        judge("  Units a notebook", three.seconds / one / 3, most=1.2)
        judge("  Units a notebook", timed("all", times=1).seconds / one / len(shipped()), most=1.2)
        sweep = timed("experiment_a", "--sweep", "n_components", "31-50", times=1)
        judge("  Units a value", sweep.seconds / one / 20, most=0.5)
        timed("--data", write_folder(copies_of_orl(4000), Path(scratch, "4000")), times=1)
        measured("-c", SPLITS, "", 5, 100, quiet=False)

        if data is None:
            print("Yale B is left out: give --data.")
            return
        for each in (10, 32):
            both = measured("-c", SPLITS, data / "CroppedYale", each, 20, quiet=False)
            print(f"  That was {each} images a subject for training. With scikit-learn's: {both}")
