"""`facepca run` against the stock tools, and each notebook against experiment_a."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from benchmarks.timing import interleaved, judge


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True)


def stock(folder: Path) -> None:
    """Three notebooks of one empty cell, executed and converted in turn."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("pass")])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(notebook, empty := folder / "empty.ipynb")
    for name in "abc":
        python("papermill", empty, folder / f"{name}.ipynb")
        python("nbconvert", "--to", "html", folder / f"{name}.ipynb")


def main() -> None:
    with TemporaryDirectory() as scratch:
        run = partial(python, "facepca", "run", "--out", Path(scratch, "out"))
        seconds, _ = interleaved({"facepca run": run, "stock": partial(stock, Path(scratch))}, 3)
        print(", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()))
        judge("  Our time over theirs", seconds["facepca run"] / seconds["stock"], most=1.5)

        limits = {"primer": 3, "evaluation": 3, "random_projection": 3, "all": 20}
        seconds, _ = interleaved(
            {name: partial(run, name) for name in ["experiment_a", *limits]}, 3
        )
        print(", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()))
        for name, most in limits.items():
            judge(f"  {name} over experiment_a", seconds[name] / seconds["experiment_a"], most=most)
