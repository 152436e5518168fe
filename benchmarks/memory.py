"""Time and peak memory as the set grows, each size in a process of its own."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.synthetic import copies_of_orl, write_folder
from benchmarks.timing import judge, measured

WORK = """
import sys, time, facepca
clock, Eigenfaces = time.perf_counter, facepca.Eigenfaces
start = clock()
train, gallery, test = (faces := facepca.load_faces(sys.argv[1])).split("3-6", "7-10", "1-2")
loaded = clock()
model = Eigenfaces(50).fit(train.images)
fitted = clock()
matches = facepca.identify(model, gallery, test)
print(f"{len(faces):,} images: load {loaded - start:.2f} s, fit {fitted - loaded:.2f} s, "
      f"match {clock() - fitted:.2f} s; {matches}", flush=True)
"""


def main() -> None:
    for images in (400, 4000, 14_000, 40_000):
        with TemporaryDirectory() as scratch:
            folder = write_folder(copies_of_orl(images), Path(scratch, "faces"))
            judge("  Peak GiB", measured("-c", WORK, folder, quiet=False).gib, most=4)
