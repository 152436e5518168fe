import numpy as np
import pytest
from helpers import noise

from facepca import FaceSet, InputError


@pytest.mark.parametrize(
    ("selector", "numbers"),
    [
        ("3-6", {3, 4, 5, 6}),
        ("1,2", {1, 2}),
        (9, {9}),
        ([1, 2], {1, 2}),
        ("[3,4]", {3, 4}),
        ("1, 3 – 4", {1, 3, 4}),
        (range(2, 4), {2, 3}),
        ("*/1?.PGM", {10}),
    ],
)
def test_selectors(orl, selector, numbers):
    chosen = orl[orl.choose(selector)]
    assert set(chosen.numbers) == numbers and len(chosen) == 40 * len(numbers)


@pytest.mark.parametrize(
    ("selectors", "message"),
    [
        (("3-6", "2-10", "1-2"), "also selected for the gallery: s1/2.pgm"),
        (("1-6", "7-10", "1-2"), "also selected for training"),
        (("3-6", "7-10", "11"), "run from 1 to 10"),
        (("6-3", "7-10", "1"), "backwards"),
        (("3-6", "s1/9.pgm", "1"), "only one subject"),
        ((1.5, "7", "1"), "Cannot choose"),
    ],
)
def test_bad_splits(orl, selectors, message):
    with pytest.raises(InputError, match=message):
        orl.split(*selectors)


def test_arrays_are_sorted_numbered_and_scaled():
    images = noise(4, 3, 2)
    for given in (images, images / 255, images.astype(np.uint16) * 257, np.stack([images] * 3, -1)):
        faces = FaceSet.from_arrays(given, ["s10", "s2", "s10", "s2"])
        assert (
            faces.names.tolist() == ["s2/1", "s2/2", "s10/1", "s10/2"]
            and faces.images.dtype == np.uint8
        )
        np.testing.assert_array_equal(faces.images, images[[1, 3, 0, 2]])


@pytest.mark.parametrize(
    ("images", "subjects", "message"),
    [
        (noise(2, 9), "ab", "shape"),
        (noise(2, 3, 3), "abc", "2 images but 3 subjects"),
        ([noise(2, 2), noise(3, 3)], "ab", "differ in size"),
        (np.full((2, 2, 2), np.nan), "ab", "Pixel values|NaN"),
        (np.full((2, 2, 2), 1.02), "ab", "clip them"),
        (noise(2, 3, 3) - 128.0, "ab", "Pixel values|NaN"),
        (noise(2, 3, 3), ["a", None], "no subject"),
    ],
)
def test_bad_arrays(images, subjects, message):
    with pytest.raises(InputError, match=message):
        FaceSet.from_arrays(images, list(subjects))


def test_the_labels_checksum_sees_what_the_pixels_checksum_cannot():
    images = noise(4, 3, 2)
    one, other = (FaceSet.from_arrays(images, list(who)) for who in ("aabb", "abbb"))
    assert one.sha256 == other.sha256 and one.labels_sha256 != other.labels_sha256


def test_a_large_subset_shares_the_pixels_and_cannot_be_written_to(orl, monkeypatch):
    monkeypatch.setattr("facepca._images._KEPT_BYTES", 10 * orl.images[0].nbytes)
    large = orl[orl.numbers > 2]
    np.testing.assert_array_equal(large[8:10].images, orl.images[[12, 13]])
    assert large.images is not large.images and not large.images.flags.writeable
