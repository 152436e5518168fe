"""Each limit is refused from the headers: under a cap on memory, decoding would fail instead."""

import gzip
import io
import os
import re
import struct
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
from helpers import command, encoded, noise, write

from facepca.sources.paths import is_large

pytestmark = pytest.mark.slow
resource = pytest.importorskip("resource")


def png_of_size(side):
    data = encoded(noise(2, 2), "png")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def pair(content):
    return lambda folder: write(folder, {"a/1.png": content, "b/1.png": content})


def zipped(members, name="set.zip"):
    def make(folder):
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for member, content in members():
                archive.writestr(member, content)
        return folder / name

    return make


def huge_npy():
    header = {"descr": "|u1", "fortran_order": False, "shape": (9000, 900, 900)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return [("images.npy", stream.getvalue()), ("subjects.npy", stream.getvalue())]


def huge_tar_member(folder):
    member = tarfile.TarInfo("a/1.pgm")
    member.size = 2**32
    return write(folder, {"set.tar.gz": gzip.compress(member.tobuf() + bytes(9999))}) / "set.tar.gz"


CASES = {
    "huge pgm": (pair(b"P5 20000 20000 255\n"), "100 megapixels"),
    "large png": (pair(png_of_size(11_000)), "100 megapixels"),
    "huge png": (pair(png_of_size(60_000)), "100 megapixels"),
    "photographs": (pair(png_of_size(9000)), "--crop.*--size"),
    "files": (zipped(lambda: ((f"{n % 9}/{n}.pgm", b"") for n in range(200_001))), "200,000 files"),
    "pixels": (
        zipped(lambda: ((f"{n % 9}/{n}.png", png_of_size(1000)) for n in range(4400))),
        "4 GiB of pixels",
    ),
    "zip member": (
        zipped(lambda: [("a/1.pgm", bytes(2**28 + 1)), ("b/1.pgm", b"P5 1 1 9 \0")]),
        "256 MiB",
    ),
    "tar member": (huge_tar_member, "256 MiB"),
    "array": (zipped(huge_npy, "set.npz"), "4 GiB of pixels"),
}


@pytest.mark.parametrize("case", CASES)
def test_refused_within_one_gibibyte(tmp_path, case):
    make, message = CASES[case]
    done = command(
        "inspect",
        make(tmp_path),
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves a buffer
    )
    assert re.search(message, done.stderr)


def test_a_source_is_large_by_its_bytes_or_its_images(tmp_path):
    write(tmp_path, {"few/a/1.pgm": "x", "heavy/a/1.pgm": "x", "heavy.zip": "x", "few.csv": "a\n"})
    write(tmp_path, {f"many/{n % 2}/{n}": "" for n in range(8001)} | {"many.csv": "a\n" * 8001})
    for name in ("heavy/a/1.pgm", "heavy.zip"):
        os.truncate(tmp_path / name, 2**27 + 1)
    large = {path.name for path in [*tmp_path.iterdir(), tmp_path / "absent"] if is_large(path)}
    assert large == {"heavy", "heavy.zip", "many", "many.csv"}
