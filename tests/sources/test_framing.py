"""Alignment by landmarks."""

import numpy as np
import pytest
from helpers import noise, write
from skimage.transform import SimilarityTransform, warp

from facepca import InputError, load_faces, make_recognizer, studies

EYES = "path,subject,left_eye_x,left_eye_y,right_eye_x,right_eye_y"
# Written out, so that the test does not take them from the code that it checks.
MARKS = np.array([[28.5, 50.5], [62.5, 50.5], [45.5, 87.5]])
ELLIPSE = np.hypot((np.arange(112)[:, None] - 55.5) / 55.5, (np.arange(92) - 45.5) / 45.5) <= 1


def accuracy(faces):
    return studies.match(make_recognizer("eigenfaces"), *faces.split("3-6", "7-10", "1-2")).accuracy


@pytest.mark.parametrize(
    "order", [[0, 1], [1, 0], [1, 0, 2]], ids=["eyes", "swapped", "with mouth"]
)
def test_turned_and_scaled_faces_align_back(orl, tmp_path, order):
    faces, rng, rows = orl[:200], np.random.default_rng(0), []
    for name, subject, image in zip(faces.names, faces.subjects, faces.images, strict=True):
        move = SimilarityTransform(translation=(-46, -56)) + SimilarityTransform(
            scale=rng.uniform(0.9, 1.8),
            rotation=rng.uniform(-0.5, 0.5),
            translation=rng.uniform(110, 130, 2),
        )
        moved = warp(image, move.inverse, output_shape=(240, 240), order=3, preserve_range=True)
        write(tmp_path, {name: np.rint(moved)})
        rows.append(",".join(map(str, [name, subject, *move(MARKS[order]).ravel()])))
    header = EYES + ",mouth_x,mouth_y" * (len(order) == 3)
    aligned = load_faces(write(tmp_path, {"list.csv": "\n".join([header, *rows])}) / "list.csv")
    expected = faces.images * ELLIPSE
    assert (
        np.abs(aligned.images.astype(float) - expected).mean() < 2.5
        and not aligned.images[:, 0, 0].any()
    )
    assert accuracy(aligned) >= accuracy(faces) - 0.05
    assert accuracy(load_faces(tmp_path, size="60x60")) < accuracy(faces) - 0.3


@pytest.mark.parametrize(
    ("marks", "message"),
    [("0.3,0.4,0.7,0.4", "in pixels"), ("10,10,90,10", "outside"), ("10,,20,10", "left_eye_y")],
)
def test_impossible_landmarks(tmp_path, marks, message):
    write(tmp_path, {"1.pgm": noise(40, 40), "list.csv": f"{EYES}\n1.pgm,a,{marks}"})
    with pytest.raises(InputError, match=message):
        load_faces(tmp_path / "list.csv")
