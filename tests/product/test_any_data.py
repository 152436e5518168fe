"""Every notebook, with nothing but `data`, on a small form of each kind of set.

They run in this process, with their charts drawn: a kernel would cost more than they do.
"""

import json
import re

import numpy as np
import pytest
from helpers import NOTEBOOKS, command, encoded, noise, record, write
from inprocess import executed
from scipy.io import savemat

import facepca

pytestmark = pytest.mark.slow
FACES = facepca.load_faces(size="23x28").images.reshape(40, 10, 28, 23)
LIGHTS = ["000E+00", "005E+10", "010E+00", "020E+10", "035E+15", "060E+20", "110E+40"]
POSES = [f"{view}_{look}" for view in ("left", "straight") for look in ("happy", "neutral", "sad")]


def folders(sizes):
    return {f"p{s}/{n + 1}.pgm": FACES[s, n] for s, size in enumerate(sizes) for n in range(size)}


def wide_mat(folder):
    rows = FACES[:8, :5].transpose(0, 1, 3, 2).reshape(40, -1)
    savemat(folder / "set.mat", {"X": rows.T, "l": np.repeat(np.arange(8), 5)[None]})
    return folder / "set.mat"


# Each kind's files, and the split that it must get: protocol, train, gallery, test, unused.
SETS = {
    "three by two": (folders([2] * 3), ("random", 3, 3, 3, 0)),
    "twelve by six": (folders([6] * 12), ("random", 24, 36, 12, 0)),
    "uneven": (folders([1, 7, 3, 10, 1, 2]), ("random", 12, 12, 5, 0)),
    "train and test, with copies": (
        {
            f"{'train' if n < 3 else 'test'}/p{s}/{n}.pgm": FACES[s, n]
            for s in range(6)
            for n in range(5)
        }
        | {"test/p0/9.pgm": FACES[0, 0], "test/p7/1.pgm": FACES[7, 0]},
        ("own", 18, 18, 13, 0),
    ),
    "cmu": (
        {
            f"p{s}/p{s}_{pose}_open{scale}.pgm": FACES[s, n, ::step, ::step]
            for s in range(4)
            for n, pose in enumerate(POSES)
            for scale, step in (("", 1), ("_2", 2))
        },
        ("random", 8, 12, 4, 0),
    ),
    "yale b": (
        {
            f"yaleB0{s}_P00A+{at}.pgm": FACES[s, n]
            for s in range(1, 6)
            for n, at in enumerate(LIGHTS)
        },
        ("yale_b", 15, 15, 20, 0),
    ),
    "wide mat": (wide_mat, ("random", 16, 16, 8, 0)),
}


@pytest.mark.usefixtures("quick_detector")
@pytest.mark.parametrize("kind", SETS)
def test_every_report_comes(tmp_path, kind):
    files, split = SETS[kind]
    source = files(tmp_path) if callable(files) else write(tmp_path / "set", files)
    done = {name: executed(name, data=str(source), draw=True) for name in NOTEBOOKS}
    for name, one in done.items():
        text = f"{one['finding']} {one['text']}"
        assert not re.search(r"np\.(float|int|str_|True_|False_)|\bnan\b|Markup", text), name
        json.dumps(one["record"], allow_nan=False)
    a, b, c = (done[f"experiment_{letter}"]["results"] for letter in "abc")
    assert tuple(a["split"].values()) == split and a["split"] == b["split"] == c["split"]
    assert a["correct"] == c["baseline"]["correct"] == done["evaluation"]["results"]["correct"]
    assert c["second_split"]["test"] == a["split"]["test"]
    if "copies" in kind:
        finding = done["experiment_a"]["finding"]
        assert (a["total"], a["duplicates"]) == (12, 1)
        assert "copies of gallery or training images: 1 test image" in finding
        assert "1 subject (p7)" in finding


def test_many_photographs_of_whom_most_have_one(tmp_path):
    files = {
        f"P_{s}/P_{s}_{n:04}.jpg": encoded(noise(30, 30, seed=10 * s + n), "jpeg")
        for s in range(300)
        for n in range(1, 7 if s % 20 == 0 else 2)
    }
    command("run", "--data", write(tmp_path / "lfw", files), "--out", tmp_path / "out")
    results = record(tmp_path / "out", "experiment_a")["results"]
    assert (
        tuple(results["split"].values()) == ("random", 315, 330, 15, 0) and results["correct"] < 3
    )
