import numpy as np
import pytest
from helpers import check_reference
from reference import DEFAULT


def test_the_default_data_is_repaired_orl(orl):
    assert orl.images.shape == (400, 112, 92) and orl.images.dtype == np.uint8
    assert (orl.sha256, orl.images.sum()) == (DEFAULT["sha256"], DEFAULT["pixel_sum"])
    assert orl.names[[0, 9, 10, 399]].tolist() == [
        "s1/1.pgm",
        "s1/10.pgm",
        "s2/1.pgm",
        "s40/10.pgm",
    ]


@pytest.mark.parametrize("name", DEFAULT["splits"])
def test_every_reference_figure(orl, name):
    check_reference(orl, DEFAULT["splits"][name])
