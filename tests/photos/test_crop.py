"""`facepca crop`, and `identify` at another rate."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import encoded, noise, photograph, write, write_faces
from PIL import ExifTags, Image

import facepca
from facepca.cli import commands


def called(*arguments, status=0):
    done = CliRunner().invoke(commands, list(map(str, arguments)))
    assert done.exit_code == status, done.output
    return done.output


@pytest.fixture
def selfies(orl, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a secret"
    shots = (encoded(photograph(orl.images[n], n), "jpeg", exif=exif) for n in range(4))
    names = ["me/1.jpg", "me/1.jpeg", "me/é 3.jpg", "you/1.jpg"]
    others = {"me/wall.png": encoded(noise(200, 300), "png"), "me/cut.jpg": b"\xff\xd8\xff"}
    return write(tmp_path / "selfies", dict(zip(names, shots, strict=True)) | others)


def test_faces_are_written_as_the_loader_cuts_them_and_nothing_is_replaced(selfies, tmp_path):
    said = called("crop", selfies, "--out", out := tmp_path / "out", "--size", "46x56")
    assert "me/wall.png: no face" in said and "me/cut.jpg: it cannot be read" in said
    written = facepca.load_images(out)
    assert written.names.tolist() == ["me/1.jpg.png", "me/1.png", "me/é 3.png", "you/1.png"]
    loaded = facepca.load_images(selfies / "you", crop=True, size="46x56")
    np.testing.assert_array_equal(written.images[-1], loaded.images[0])
    assert not any(b"secret" in file.read_bytes() for file in out.rglob("*.png"))
    assert (out / ".gitignore").read_text() == "*\n"

    (out / "you/1.png").write_bytes(b"mine")
    assert "Wrote 0 faces" in called("crop", selfies, "--out", out)
    assert (out / "you/1.png").read_bytes() == b"mine"


@pytest.mark.parametrize("like", ["orl", "set"])
def test_like_a_set_they_are_framed_as_its_own_are(orl, selfies, tmp_path, monkeypatch, like):
    monkeypatch.chdir(tmp_path)
    faces = orl if like == "orl" else facepca.load_faces(size="46x56")[10:130]
    write_faces(tmp_path / "set", faces[:120])
    called("crop", selfies, "--out", "out", "--like", like)
    written = facepca.load_images("out")
    assert written.shape == faces.shape
    own = facepca.resample(orl.images[3], faces.shape[::-1]).ravel()
    tight = facepca.load_images(selfies / "you", crop=True, size=faces.shape[::-1]).images[0]
    like_it, unlike = np.corrcoef([own, written.images[-1].ravel(), tight.ravel()])[0, 1:]
    assert like_it > 0.6 > unlike


def test_bad_input_writes_nothing(selfies, tmp_path):
    out = tmp_path / "out"
    assert "inside" in called("crop", selfies, "--out", selfies / "cut", status=2)
    assert "No face" in called("crop", selfies / "me/wall.png", "--out", out, status=2)
    assert "92x112" in called("crop", selfies, "--out", out, "--size", "big", status=2)
    assert "nowhere" in called("crop", selfies, "--out", out, "--like", "nowhere", status=2)
    assert not out.exists() and not (selfies / "cut").exists()


def test_another_rate_gives_what_enrolling_with_it_would(tmp_path):
    faces = facepca.load_faces(size="23x28")
    known = write_faces(tmp_path / "known", faces[:200][faces.numbers[:200] <= 3])
    new = write_faces(tmp_path / "new", faces[9::10])
    answers = {}
    for rate in (0.01, 0.5):
        options = ("--method", "eigenfaces", "--false-accept-rate", rate)
        called("enroll", known, "--out", tmp_path / f"{rate}.model", *options)
        answers[rate] = json.loads(called("identify", tmp_path / f"{rate}.model", new, "--json"))
    line = ("identify", tmp_path / "0.01.model", new, "--json", "--false-accept-rate")
    assert json.loads(called(*line, 0.5)) == answers[0.5] != answers[0.01]
    assert "between 0 and 1" in called(*line, 5, status=2)


def test_a_set_of_tightly_cut_small_faces_gives_its_own_framing(orl):
    tight = facepca.load_images(crop="16,40,60,60", size="32x32")
    left, right, _ = facepca.photos.Framing.of(tight).places
    assert 0.47 < abs(right - left) / 32 < 0.65 and left.imag / 32 < 0.3
