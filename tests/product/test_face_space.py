"""The face space of unlabelled pictures, against a plain SVD."""

import csv

import numpy as np
import pytest
from helpers import command, encoded, noise, photograph, prose, record, write, write_faces
from inprocess import curves, executed
from seeing import correlation, pictures

import facepca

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
    shape, chosen = images.shape[1:], {"hold_out": "IMG_000.png", "rebuild": "IMG_005.png"}
    source = str(folder_of(images, tmp_path / "set"))
    done = executed("face_space", data=source, n_components=8, n_shown=6, **chosen)
    rows = images.reshape(len(images), -1).astype(float)
    mean = rows[1:].mean(axis=0)
    _, s, basis = np.linalg.svd(rows[1:] - mean, full_matrices=False)
    basis = basis[:-1] * np.sign([[u[abs(u).argmax()]] for u in basis[:-1]])
    variances = s[:-1] ** 2 / len(s)

    results = done["results"]
    assert (results["images"], tuple(results["shape"])) == (len(images), shape)
    assert results["eigenvalues"] == pytest.approx(variances)
    table = list(csv.DictReader(done["csv"].splitlines()))
    found = [[float(row[f"y{k}"]) for k in range(1, 9)] for row in table]
    assert np.allclose(found, (rows - mean) @ basis[:8].T, atol=1e-3)

    page = done["page"]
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

    # The most probable image, given the pixels seen, under a Gaussian with this covariance.
    k, noise = done["used"], variances[done["used"] :].sum() / len(mean)
    seen, (row, _) = done["masks"]["1% of the pixels"], results["filled_in"]
    across = basis[:k].T * variances[:k] @ basis[:k, seen]
    weights = np.linalg.solve(across[seen] + noise * np.eye(seen.sum()), (rows[0] - mean)[seen])
    errors = [(guess - rows[0])[~seen] for guess in (mean + across @ weights, mean)]
    expected = [np.sqrt(np.mean(error**2)) for error in errors]
    assert [row["error"], row["error_of_average"]] == pytest.approx(expected, rel=1e-4)
    assert seen.mean() == pytest.approx(0.01, abs=1e-3)


def test_the_hidden_band_lies_on_the_eyes_of_cut_faces(tmp_path):
    photos = [photograph(face, n) for n, face in enumerate(GREY[:6])]
    done = executed("face_space", data=str(folder_of(photos, tmp_path / "set")))
    seen = done["masks"]["All but the eyes"].reshape(112, 92)
    hidden_rows = np.flatnonzero(~seen[:, 0])
    left_eye, *_ = facepca.photos.anchors((92, 112))
    assert hidden_rows.mean() == pytest.approx(left_eye.imag, abs=1)


@pytest.mark.parametrize("hold_out", [None, "IMG_00[0-2].png"])
def test_no_copy_of_a_held_out_face_is_fitted(tmp_path, hold_out):
    originals = GREY[:6]
    images = [*originals, *originals, *originals[:, :, ::-1], *np.roll(originals, 1, axis=2)]
    done = executed("face_space", data=str(folder_of(images, tmp_path / "set")), hold_out=hold_out)
    unseen = {0, 1, 2} if hold_out else set((done["new"] % 6).tolist())
    fitted = [image for n, image in enumerate(images) if n % 6 not in unseen]
    np.testing.assert_allclose(done["mean"], np.mean(fitted, axis=0).ravel())
    assert done["results"]["held_out"] == (12 if hold_out else 0)


def test_the_plane_shows_the_chosen_components_by_person(tmp_path):
    faces = facepca.load_faces(size="23x28")[:30]
    done = executed("face_space", data=str(write_faces(tmp_path, faces)), components="4,2")
    expected = facepca.Eigenfaces(4).fit_transform(faces.images)[:, [3, 1]]
    drawn = curves(*done.charts("by person"))
    assert list(drawn) == ["s1", "s2", "s3"]
    np.testing.assert_allclose(np.vstack(list(drawn.values())), expected, atol=1e-6)
    assert (
        "by person" not in executed("face_space", data=str(folder_of(GREY, tmp_path / "x")))["text"]
    )


@pytest.mark.slow
def test_photographs_of_mixed_sizes_are_cropped_and_an_outside_file_with_them(tmp_path):
    photos = [photograph(face, n)[: 300 - 4 * n] for n, face in enumerate(GREY[:7])]
    source = folder_of(photos[:6], tmp_path / "set")
    mine = write(tmp_path / "other", {"me, new.png": encoded(photos[6], "png")}) / "me, new.png"
    command("run", "face_space", "--data", source, "--out", tmp_path / "out", "-p", "rebuild", mine)
    assert record(tmp_path / "out", "face_space")["results"]["shape"] == [112, 92]
    text = prose(tmp_path / "out", "face_space")
    assert "me, new.png" in text and "can reveal the people" in text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"hold_out": "nobody*"}, "No image fits hold_out"),
        ({"components": "1,9"}, "two whole numbers from 1 to 2"),
        ({"rebuild": "mistyped.jpg"}, "mistyped.jpg"),
        ({"rebuild": "wall.png"}, "wall.png.*face"),
    ],
)
def test_a_mistake_is_answered_in_its_own_terms(tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(write(tmp_path, {"wall.png": encoded(noise(300, 400), "png")}))
    photos = [photograph(face, n) for n, face in enumerate(GREY[:3])]
    with pytest.raises(facepca.InputError, match=message) as error:
        executed("face_space", data=str(folder_of(photos, tmp_path / "set")), **given)
    assert "include" not in str(error.value)
