"""Pictures without subjects, in grey and in colour."""

import numpy as np
import pytest
from helpers import encoded, noise, photograph, write
from PIL import Image

from facepca import load_faces, load_images

COLOURS = noise(3, 8, 6, 3)


def test_it_is_the_first_half_of_load_faces(orl):
    pictures = load_images()
    np.testing.assert_array_equal(pictures.images, orl.images)
    assert pictures.names.tolist() == orl.names.tolist() and pictures.origin.credit


@pytest.mark.parametrize("kind", ["png", "ppm", "bmp"])
def test_colour_is_kept_on_request(tmp_path, kind):
    write(
        tmp_path, {f"IMG_{n}.{kind}": encoded(COLOURS[k], kind) for k, n in enumerate((2, 9, 10))}
    )
    np.testing.assert_array_equal(load_images(tmp_path, colour=True).images, COLOURS)
    grey = [Image.fromarray(image).convert("L") for image in COLOURS]
    np.testing.assert_array_equal(load_images(tmp_path).images, grey)


def test_grey_joins_colour_and_colour_without_any_is_grey(tmp_path):
    grey = noise(8, 6)
    write(tmp_path, {"a.pgm": grey, "b.png": encoded(np.dstack([grey] * 3), "png")})
    assert load_images(tmp_path, colour=True).images.shape == (2, 8, 6)
    write(tmp_path, {"c.png": encoded(COLOURS[0], "png")})
    small = load_images(tmp_path, colour=True, size="3x4").images
    expected = Image.fromarray(COLOURS[0]).resize((3, 4), Image.Resampling.LANCZOS)
    np.testing.assert_array_equal(small[2], expected)
    assert np.ptp(small[:2], axis=3).max() == 0


def test_an_array_file_needs_no_labels(tmp_path, orl):
    tinted = (orl.images[:12, ..., None] * [1, 0.8, 0.6]).astype(np.uint8)
    np.save(tmp_path / "faces.npy", tinted)
    np.testing.assert_array_equal(load_images(tmp_path / "faces.npy", colour=True).images, tinted)


def test_photographs_are_cropped_alike_in_colour_and_in_grey(tmp_path, orl):
    shots = (photograph(orl.images[10 * n], n)[..., None] * [1, 0.9, 0.5] for n in range(2))
    files = {
        f"{who}.png": encoded(s.astype(np.uint8), "png") for who, s in zip("ab", shots, strict=True)
    }
    write(tmp_path, files | {"wall.png": encoded(np.zeros((200, 200), np.uint8), "png")})
    coloured = load_images(tmp_path, crop="auto", colour=True)
    grey = load_faces(tmp_path, crop=True).images
    assert abs(coloured.images @ [0.299, 0.587, 0.114] - grey).max() < 2
    assert coloured.images[..., 2].mean() < 0.6 * coloured.images[..., 0].mean()
    assert coloured.origin.skipped == (("wall.png", "no face was found in it"),)
