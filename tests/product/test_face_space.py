"""The face space of unlabelled pictures, against a plain SVD."""

import csv

import numpy as np
import pytest
from helpers import command, encoded, photograph, prose, record, write
from seeing import correlation, pictures

import facepca

pytestmark = pytest.mark.slow
GREY = facepca.load_faces().images[::17]
TINTS = np.random.default_rng(0).uniform(0.6, 1, (len(GREY), 1, 1, 3))
COLOUR = (GREY[..., None] * TINTS).astype(np.uint8)


def folder_of(images, folder):
    return write(folder, {f"IMG_{n:03}.png": encoded(one, "png") for n, one in enumerate(images)})


def looks_like(picture, row, shape):
    seen = np.asarray(picture.convert("RGB" if shape[2:] else "L").resize(shape[1::-1]), float)
    return np.abs(seen - row.reshape(shape).clip(0, 255)).mean() < 5


@pytest.mark.parametrize("images", [GREY, COLOUR], ids=["grey", "colour"])
def test_its_numbers_and_pictures_are_those_of_a_plain_svd(tmp_path, images):
    source, out, shape = folder_of(images, tmp_path / "set"), tmp_path / "out", images.shape[1:]
    settings = "-p hold_out IMG_000.png -p rebuild IMG_005.png -p n_components 8 -p n_shown 6"
    command("run", "face_space", "--data", source, "--out", out, *settings.split())
    rows = images.reshape(len(images), -1).astype(float)
    mean = rows[1:].mean(axis=0)
    _, s, basis = np.linalg.svd(rows[1:] - mean, full_matrices=False)
    basis = basis[:-1] * np.sign([[u[abs(u).argmax()]] for u in basis[:-1]])
    variances = s[:-1] ** 2 / len(s)

    results = record(out, "face_space")["results"]
    assert (results["images"], tuple(results["shape"])) == (len(images), shape)
    assert results["eigenvalues"] == pytest.approx(variances)
    table = list(csv.DictReader((out / "face_space.csv").read_text("utf-8-sig").splitlines()))
    found = [[float(row[f"y{k}"]) for k in range(1, 9)] for row in table]
    assert np.allclose(found, (rows - mean) @ basis[:8].T, atol=1e-3)

    page = (out / "face_space.html").read_text("utf-8")
    assert looks_like(pictures(page, "The average of")[0][1], mean, shape)
    shown = [one.resize(shape[1::-1]) for _, one in pictures(page, "The first eigenfaces")]
    assert all(correlation(one, u) > 0.95 for one, u in zip(shown, basis[:6], strict=True))
    for caption, row in (("Reconstructions as K", rows[5]), ("Both from the same", rows[0])):
        label, last = pictures(page, caption)[5]
        rebuilt = mean + (basis @ (row - mean)) @ basis
        assert looks_like(last, rebuilt, shape)
        assert f"error {np.sqrt(np.mean((rebuilt - row) ** 2)):.1f}" in label
    moved = pictures(page, "moved by up to 3")
    for place, k, t in [(0, 0, -3), (6, 0, 3), (8, 1, -2)]:
        assert looks_like(moved[place][1], mean + t * variances[k] ** 0.5 * basis[k], shape)


def test_photographs_of_mixed_sizes_are_cropped_and_an_outside_file_with_them(tmp_path):
    photos = [photograph(face, n)[: 300 - 4 * n] for n, face in enumerate(GREY[:7])]
    source = folder_of(photos[:6], tmp_path / "set")
    mine = write(tmp_path / "other", {"me, new.png": encoded(photos[6], "png")}) / "me, new.png"
    command("run", "face_space", "--data", source, "--out", tmp_path / "out", "-p", "rebuild", mine)
    assert record(tmp_path / "out", "face_space")["results"]["shape"] == [112, 92]
    text = prose(tmp_path / "out", "face_space")
    assert "me, new.png" in text and "can reveal the people" in text


def test_a_glob_that_fits_nothing_is_refused(tmp_path):
    arguments = ["--data", folder_of(GREY[:3], tmp_path / "set"), "--out", tmp_path / "out"]
    done = command("run", "face_space", *arguments, "-p", "hold_out", "nobody*", status=2)
    assert "No image fits hold_out" in done.stderr
