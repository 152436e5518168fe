import numpy as np
import pytest
from helpers import encoded, noise, pgm, write
from PIL import Image, ImageOps

from facepca import InputError, load_faces


def load_one(folder, name, content, **options):
    return load_faces(
        write(folder, {f"a/{name}": content, f"b/{name}": content}), **options
    ).images[0]


@pytest.mark.parametrize("maxval", [15, 156, 1023, 65535])
def test_any_maxval_is_scaled_without_loss(tmp_path, maxval):
    values = np.array([[0, 1, maxval - 1, maxval]])
    np.testing.assert_allclose(
        load_one(tmp_path, "1.pgm", pgm(values, maxval)), values * 255 / maxval, rtol=1e-6
    )


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_sixteen_bits_are_not_clipped(tmp_path, kind):
    values = np.array([[0, 300, 301, 65535]], dtype=np.uint16)
    np.testing.assert_allclose(
        load_one(tmp_path, f"1.{kind}", encoded(values, kind)), values / 257, rtol=1e-6
    )


def test_colour_becomes_its_luminance(tmp_path):
    primaries = (255 * np.eye(3)[None]).astype(np.uint8)
    assert load_one(tmp_path, "1.png", encoded(primaries, "png")).tolist() == [[76, 150, 29]]


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff", "webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation(tmp_path, kind, orientation, turns):
    upright = np.add.outer(np.arange(24) * 8, np.arange(16) * 4).astype(np.uint8)
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = encoded(np.rot90(upright, turns).copy(), kind, exif=exif)
    np.testing.assert_allclose(load_one(tmp_path, f"1.{kind}", stored), upright, atol=8)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (encoded(noise(40, 40), "png")[:300], "damaged"),
        (encoded(noise(40, 40), "jpeg")[:700], "damaged"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 5 5\n", "not an image"),
        (
            encoded(noise(4, 4), "gif", save_all=True, append_images=[Image.new("L", (4, 4))]),
            "several frames",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_that_does_not_decode_is_an_error(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"/1\.png: .*{cause}"):
        load_one(tmp_path, "1.png", content)


def test_mixed_sizes_are_listed_and_resampled_without_distortion(tmp_path):
    disc = np.where(np.hypot(*np.mgrid[-40:40, -40:40] + 0.5) < 24, 255, 0).astype(np.uint8)
    wide = np.asarray(ImageOps.expand(Image.fromarray(disc), (30, 0)))
    write(tmp_path, {"a/1.pgm": disc, "a/2.pgm": disc, "b/1.pgm": wide})
    with pytest.raises(
        InputError, match=r'(?s)80x80: 2 images, such as ./..pgm.*140x80: 1 image.*size="92x112"'
    ):
        load_faces(tmp_path)
    for image in load_faces(tmp_path, size="30x40").images:
        assert image.shape == (40, 30)
        assert abs((image > 127).any(axis=0).sum() - (image > 127).any(axis=1).sum()) <= 1


@pytest.mark.parametrize("size", ["92", "0x5", "big", 92, "2000x2000"])
def test_bad_sizes(size):
    with pytest.raises(InputError, match="size"):
        load_faces(size=size)
