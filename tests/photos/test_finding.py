"""Finding and aligning faces, and what `crop` makes of them."""

import numpy as np
import pytest
from helpers import ROOT, noise, photograph, write, write_faces
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.transform import SimilarityTransform, estimate_transform, warp

from facepca import load_faces, photos
from facepca.photos import samples
from facepca.photos.cropping import cut_faces
from facepca.photos.landmarks import Pose, cut


def side_by_side(*faces, zooms=None):
    """One picture of these heads, 230 pixels apart."""
    zooms = zooms or [1.5] * len(faces)
    picture = Image.new("L", (230 * len(faces), 300), 45)
    for n, (face, zoom) in enumerate(zip(faces, zooms, strict=True)):
        picture.paste(
            Image.fromarray(face).resize((int(92 * zoom), int(112 * zoom))), (230 * n, 40)
        )
    return np.asarray(picture)


def correlation(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@given(
    st.complex_numbers(min_magnitude=0.1, max_magnitude=10), st.complex_numbers(max_magnitude=99)
)
def test_a_pose_is_scikit_image_s_similarity(scale, origin):
    source = np.array([0, 10, 4 + 9j])
    target = scale * (source + np.array([0.5, -1j, 1])) + origin
    pairs = (points.view(float).reshape(3, 2) for points in (source, target))
    theirs = estimate_transform("similarity", *pairs)(source.view(float).reshape(3, 2))
    np.testing.assert_allclose(Pose.between(source, target)(source), theirs @ [1, 1j], atol=1e-8)


def test_cutting_averages_when_it_shrinks_and_keeps_pixel_centres():
    image = noise(60, 90).astype(np.float32)
    blocks = image.reshape(20, 3, 30, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(cut(image, Pose(3, 1 + 1j), (30, 20)), blocks, atol=1e-3)


@pytest.mark.parametrize(("turn", "zoom"), [(0, 0.5), (0.25, 1), (-0.6, 0.8), (0, 4)])
def test_landmarks_follow_a_face_that_training_never_saw(turn, zoom):
    image = samples.portraits()["Eileen Collins"][:260, 100:360]
    (face,) = photos.find_faces(image)
    move = SimilarityTransform(translation=(-130, -130)) + SimilarityTransform(
        scale=zoom, rotation=turn, translation=(150 * zoom, 150 * zoom)
    )
    moved = warp(image, move.inverse, output_shape=(int(300 * zoom),) * 2, preserve_range=True)
    expected = move(face.points.view(float).reshape(3, 2)) @ [1, 1j]
    (found,) = photos.find_faces(moved)
    assert np.abs(found.points - expected).max() < 0.08 * abs(expected[1] - expected[0])


def test_landmarks_agree_with_the_labels_that_they_were_learnt_from(orl):
    file = ROOT / "tools" / "orl_landmarks.csv"
    labels = np.loadtxt(file, delimiter=",", skiprows=1, usecols=range(1, 7)).view(complex)
    found = [photos.find_faces(image)[0].points for image in orl.images[::20]]
    assert np.abs(found - labels[::20]).mean() < 1.5


def test_every_face_is_found_largest_first_with_its_box(orl):
    picture = side_by_side(*orl.images[[0, 10, 20]], zooms=[1, 2, 1.4])
    boxes = [face.box(picture.shape) for face in photos.find_faces(picture)]
    assert [(left + width // 2) // 230 for left, _, width, _ in boxes] == [1, 2, 0]
    assert [width for _, _, width, _ in boxes] == pytest.approx([176, 123, 88], rel=0.15)


@pytest.mark.slow
def test_small_faces_in_a_large_picture_are_found(orl):
    rows = [np.hstack(np.pad(orl.images[n : n + 70 : 10], 90)[90:-90]) for n in (0, 100, 200)]
    assert len(photos.find_faces(np.pad(np.vstack(rows), 300))) == 21


@pytest.mark.slow
def test_things_are_not_faces():
    odd = [noise(1, 1), noise(3, 900), noise(200, 200), np.zeros((50, 40), np.float32)]
    assert [photos.find_faces(image) for image in [*samples.scenes(), *odd]] == [[]] * 10


def test_crop_aligns_and_lists_photographs_with_no_face(orl, tmp_path):
    faces = orl[orl.numbers <= 2][:8]
    turned = (
        Image.fromarray(photograph(i, n)).rotate(4 * n - 14) for n, i in enumerate(faces.images)
    )
    files = dict(zip(faces.names, map(np.asarray, turned), strict=True))
    cropped = load_faces(write(tmp_path, files | {"s1/3.pgm": np.full((200, 300), 90)}), crop=True)
    assert cropped.origin.skipped == (("s1/3.pgm", "no face was found in it"),)
    # However the face lay, it ends where cropping the bare face puts it.
    bare = load_faces(write_faces(tmp_path / "bare", faces), crop=True)
    assert min(map(correlation, cropped.images, bare.images)) > 0.95
    assert np.ptp(cropped.images[:, [0, -1]][:, :, [0, -1]], axis=(1, 2)).max() == 0


def test_the_subject_is_preferred_to_a_larger_bystander(orl):
    own, others = orl.images[10:13], orl.images[[40, 70]]
    crowded = [side_by_side(own[n], others[n], zooms=[1.3, 2]) for n in (0, 1)]
    album = [*crowded, photograph(own[2], 0), crowded[0]]
    faces = cut_faces(iter(album), ["ada", "ada", "ada", "bob"], (92, 112))
    expected = cut_faces([*own, others[0]], list("abcd"), (92, 112))
    assert min(map(correlation, faces, expected)) > 0.95  # with no other photograph, the larger


def test_photographs_of_one_size_are_cropped_and_cut_faces_are_not(orl, tmp_path):
    faces = orl[:40:5]
    for folder, margin, shape in [("cut", 0, (224, 184)), ("far", 130, (112, 92))]:
        large = (np.pad(i.repeat(2, 0).repeat(2, 1), margin, "constant") for i in faces.images)
        write(tmp_path / folder, dict(zip(faces.names, large, strict=True)))
        assert load_faces(tmp_path / folder, crop="auto").shape == shape
