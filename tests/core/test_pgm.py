import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepca import InputError
from facepca.pgm import read_pgm


@pytest.mark.parametrize(
    ("data", "pixels"),
    [
        (b"P5 3 1 255\n" + bytes([10, 32, 7]), [10, 32, 7]),
        (b"P5\r\n3 1\r\n255\r\n" + bytes([1, 2, 3]), [1, 2, 3]),
        (b"P5\r3 1\r255\r" + bytes([10, 2, 3]), [10, 2, 3]),
        (b"P5\n3\n1\n255\n" + bytes([1, 2, 3]) + b"\n", [1, 2, 3]),
        (b"P5\n# made by 12 34\n3\t1 # size\n255\n" + b"#12", [35, 49, 50]),
        (b"P2 3 1 15\n0 # dark\n5\t15", [0, 85, 255]),
    ],
)
def test_headers_as_they_are_written(data, pixels):
    image = read_pgm(data)
    assert image.tolist() == [pixels] and image.dtype == np.uint8


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"P5 3 1 255\n\1\2", "too short"),
        (b"P2 3 1 255\n1 2", "too short"),
        (b"P5 2 1 100\n\1\xff", "above maxval"),
        (b"P2 2 1 255\n1 256", "above maxval"),
        (b"P2 2 1 255\n1 99999999999999999999999", "above maxval"),
        (b"P2 2 1 255\n1 -2", "whole numbers"),
        (b"P5 1 1 0\n\0", "maxval 0"),
        (b"P5 0 1 255\n", "no pixels"),
        (b"P5\r\n3 1\r\n255\r\n\1\r\n\3", "line ends"),
        (b"P5\r\n3 1\r\n255\r\n\1\2\r\n", "line ends"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\n<!DOCTYPE html><html>", "HTML page"),
    ],
)
def test_damage_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read_pgm(data)


@st.composite
def files(draw):
    width, height, maxval = (
        draw(st.integers(1, 9)),
        draw(st.integers(1, 9)),
        draw(st.integers(1, 65535) | st.integers(1, 255)),
    )
    values = np.random.default_rng(draw(st.integers(0, 999))).integers(
        0, maxval + 1, (height, width)
    )
    gaps = st.sampled_from([b" ", b"\n", b"\t", b"\r\n", b"  \n", b"\n# 7 P5 #\n", b"#x\n"])
    plain = draw(st.booleans())
    header = (b"P2" if plain else b"P5") + b"".join(
        draw(gaps) + b"%d" % n for n in (width, height, maxval)
    )
    header += draw(st.sampled_from([b"\n", b" ", b"\t", b"\r\n"]))
    if plain:
        raster = draw(gaps).join(b"%d" % value for value in values.ravel())
    else:
        raster = values.astype(">u2" if maxval > 255 else "u1").tobytes()
    return header + raster, values * 255 / maxval


@given(files())
@settings(max_examples=300)
def test_what_is_written_is_read_back(file):
    data, expected = file
    np.testing.assert_allclose(read_pgm(data), expected, atol=1e-4)


@given(files(), st.integers(0, 255))
def test_a_cut_or_altered_file_loads_or_raises_input_error(file, byte):
    data, _ = file
    for place in range(len(data)):
        for damaged in (data[:place], data[:place] + bytes([byte]) + data[place + 1 :]):
            with contextlib.suppress(InputError):
                image = read_pgm(damaged)
                assert image.ndim == 2 and 0 <= image.min() <= image.max() <= 255.0001
