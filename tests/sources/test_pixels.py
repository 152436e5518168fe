import io
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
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
        (encoded(noise(40, 40), "png")[:300], "cannot be read .*(?i:truncated)"),
        (encoded(noise(40, 40), "jpeg")[:700], "cannot be read .*(?i:truncated)"),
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
        InputError, match=r'(?s)80x80: 2 images, such as a/1.pgm.*140x80: 1 image.*size="92x112"'
    ):
        load_faces(tmp_path)
    for image in load_faces(tmp_path, size="30x40").images:
        assert image.shape == (40, 30)
        assert abs((image > 127).any(axis=0).sum() - (image > 127).any(axis=1).sum()) <= 1


@pytest.mark.parametrize("size", ["92", "0x5", "big", 92, "2000x2000"])
def test_bad_sizes(size):
    with pytest.raises(InputError, match="size"):
        load_faces(size=size)


def test_colour_netpbm_is_as_strict_and_as_deep_as_grey(tmp_path):
    colours = noise(6, 5, 3)
    colours[0, 0] = 10
    data = b"P6\n5 6\n255\n" + colours.tobytes()
    grey = np.asarray(Image.fromarray(colours).convert("L"))
    np.testing.assert_array_equal(load_one(tmp_path, "1.ppm", data), grey)
    with pytest.raises(InputError, match="line ends"):
        load_one(tmp_path, "1.ppm", data.replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("kind", ["ppm", "png", "tiff"])
def test_sixteen_bit_colour_keeps_its_low_bits(tmp_path, kind):
    import cv2

    colours = np.array([[[300, 400, 500], [65535, 60001, 7]]], dtype=np.uint16)
    data = cv2.imencode(f".{kind}", colours[..., ::-1].copy())[1].tobytes()
    expected = colours @ [0.299, 0.587, 0.114] / 257
    np.testing.assert_allclose(load_one(tmp_path, f"1.{kind}", data), expected, atol=2e-3)


def test_twelve_bits_in_sixteen_are_made_visible_by_one_map(tmp_path):
    dim, bright = (np.array([[0, top]], dtype=np.uint16) for top in (1365, 4095))
    write(tmp_path, {"a/1.png": encoded(dim, "png"), "b/1.png": encoded(bright, "png")})
    np.testing.assert_allclose(load_faces(tmp_path).images[:, 0, 1], [85, 255], atol=1e-3)


def test_a_mistyped_exif_tag_does_not_matter(tmp_path):
    upright = np.add.outer(np.arange(24) * 8, np.arange(16) * 4).astype(np.uint8)
    # The orientation, then a resolution that holds text where a fraction belongs.
    tags = struct.pack("<HHHIIHHI4sI", 2, 0x0112, 3, 1, 6, 0x011A, 2, 4, b"abc\0", 0)
    stored = encoded(np.rot90(upright).copy(), "jpeg", exif=b"Exif\0\0II*\0\x08\0\0\0" + tags)
    np.testing.assert_allclose(load_one(tmp_path, "1.jpg", stored), upright, atol=8)


def test_a_tiff_with_a_thumbnail(tmp_path):
    picture, small = Image.fromarray(image := noise(20, 16)), Image.fromarray(noise(5, 4))
    for first, second in [(picture, small), (small, picture)]:
        stored = encoded(first, "tiff", save_all=True, append_images=[second])
        np.testing.assert_array_equal(load_one(tmp_path, "1.tif", stored), image)


def test_heic_from_a_phone_is_upright(tmp_path):
    """The sample is the ramp below, stored on its side with a rotation."""
    upright = np.add.outer(np.arange(24) * 8, np.arange(16) * 4)
    stored = (Path(__file__).parent / "ramp.heic.bin").read_bytes()
    np.testing.assert_allclose(load_one(tmp_path, "IMG_1.HEIC", stored), upright, atol=8)


@pytest.mark.parametrize(
    ("name", "options"), [("1.tga", {}), ("1.tga", {"rle": True}), ("1.tiff", {"big_tiff": True})]
)
def test_tga_and_bigtiff(tmp_path, name, options):
    stored = encoded(image := noise(6, 5), name[2:], **options)
    np.testing.assert_array_equal(load_one(tmp_path, name, stored), image)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("planar", [False, True])
def test_sixteen_bit_colour_in_any_tiff(tmp_path, planar, compression, order):
    colours = np.random.default_rng(0).integers(0, 65536, (6, 5, 3), dtype=np.uint16)
    options = {"planarconfig": 1 + planar, "compression": compression, "byteorder": order}
    laid = np.moveaxis(colours, 2, 0) if planar else colours
    tifffile.imwrite(stored := io.BytesIO(), laid, photometric="rgb", **options)
    found = load_one(tmp_path, "1.tif", stored.getvalue())
    # Pillow gives only the high bytes of compressed planes.
    slack = 1 if planar and compression else 2e-3
    np.testing.assert_allclose(found, colours @ [0.299, 0.587, 0.114] / 257, atol=slack)


@pytest.mark.parametrize("one", [pgm(noise(2, 2)), b"P2 2 1 255\n1 2\n"])
def test_a_pgm_with_two_images_says_so(tmp_path, one):
    with pytest.raises(InputError, match="holds several images"):
        load_one(tmp_path, "1.pgm", one * 2)
