"""Loading folders of PGM files, against a bare Pillow loop."""

import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

import facepca
from benchmarks.synthetic import cmu_archive, copies_of_orl, write_folder
from benchmarks.timing import interleaved, judge


def pillow(folder: Path, glob: str) -> Any:
    return np.array([np.asarray(Image.open(path)) for path in sorted(folder.rglob(glob))])


def compare(what: str, folder: Path, glob: str, target: float, rounds: int) -> None:
    rivals = {
        "facepca": lambda: facepca.load_faces(folder, include=glob),
        "Pillow": lambda: pillow(folder, glob),
    }
    seconds, answers = interleaved(rivals, rounds)
    faces = answers["facepca"]
    order = sorted(range(len(faces)), key=lambda index: Path(faces.names[index]))
    # Pillow rounds rescaled grey levels to whole ones.
    assert np.abs(faces.images[order] - answers["Pillow"].astype(np.float32)).max() <= 0.501
    print(f"{what}: facepca {seconds['facepca']:.3f} s, Pillow {seconds['Pillow']:.3f} s")
    judge("  Times as fast", seconds["Pillow"] / seconds["facepca"], least=target)


def main() -> None:
    faces = copies_of_orl(4000)
    with TemporaryDirectory() as scratch:
        for maxval, target, rounds in [(255, 1, 7), (156, 10, 3)]:
            folder = write_folder(faces, Path(scratch, str(maxval)), maxval)
            compare(f"4,000 files with maxval {maxval}", folder, "*.pgm", target, rounds)
        if archive := cmu_archive():
            with tarfile.open(archive) as tar:
                tar.extractall(folder := Path(scratch, "cmu"), filter="data")
            compare("CMU, 624 files of 128×120", folder, "*[ns].pgm", 10, 5)
            compare("CMU, 624 files of 64×60 among the others", folder, "*_2.pgm", 10, 5)
