"""Time and peak memory as the set grows, each size in a process of its own."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.synthetic import copies_of_orl, write_folder
from benchmarks.timing import judge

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


def peak_gib(*arguments: object) -> float:
    """The most memory that the command, or any one process under it, was seen to hold."""
    process, peak = psutil.Popen([sys.executable, *map(str, arguments)]), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, *(member.memory_info().rss for member in family))
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak / 2**30


def main() -> None:
    for images in (400, 4000, 14_000, 40_000):
        with TemporaryDirectory() as scratch:
            folder = write_folder(copies_of_orl(images), Path(scratch, "faces"))
            judge("  Peak GiB", peak_gib("-c", WORK, folder), most=4)
            if images == 4000:
                out = Path(scratch, "out")
                peak = peak_gib("-m", "facepca", "run", "--data", folder, "--out", out)
                judge("  The three reports: peak GiB of a kernel", peak, most=1.5)
                largest = max(page.stat().st_size for page in out.glob("*.html"))
                judge("  The three reports: MB of the largest page", largest / 1e6, most=1.5)
