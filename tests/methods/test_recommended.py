"""The defining properties of the recommended face space and of its Gabor features."""

import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from facepca import InputError, load_faces
from facepca.matching import unit_rows
from facepca.methods.gabor import ORIENTATIONS, gabor_features, mirrored, to_working_size
from facepca.methods.recommended import RecommendedSpace


def textures(number, height=28, width=23):
    noise = np.random.default_rng(0).uniform(0, 255, (number, height, width))
    return gaussian_filter(noise, (0, 1, 1)).astype(np.float32)


def accuracy(space, gallery, images, subjects):
    similarity = unit_rows(space.transform(gallery.images)) @ space.transform(images).T
    return np.mean(gallery.subjects[similarity.argmax(axis=0)] == subjects)


@pytest.fixture(scope="module")
def orl():
    faces = load_faces()
    return faces[faces.numbers == 1], faces[faces.numbers > 7]


def test_one_image_per_subject_is_enough_in_any_light(orl):
    gallery, test = orl
    space = RecommendedSpace().fit(gallery.images, gallery.subjects)
    for gain in (1, np.linspace(0.1, 1.5, 92), np.repeat([1, 0.25], 46)):
        assert accuracy(space, gallery, np.clip(test.images * gain, 0, 255), test.subjects) > 0.85


def test_people_outside_the_training_set_are_told_apart(orl):
    gallery, test = orl
    space = RecommendedSpace().fit(gallery.images[:10], gallery.subjects[:10])
    others = test.of(*gallery.people[10:])
    assert accuracy(space, gallery[10:], others.images, others.subjects) > 0.8


@pytest.mark.parametrize("shape", [(56, 46), (45, 57)])
def test_mirrored_features_are_those_of_the_mirror_image(shape):
    images = textures(2, *shape)
    expected = gabor_features(images[:, :, ::-1])
    np.testing.assert_allclose(mirrored(gabor_features(images)), expected, atol=1e-4)


def test_stripes_excite_their_own_orientation():
    stripes = np.tile(128 + 50 * np.sin(np.arange(50, dtype=np.float32)), (50, 1))
    energy = gabor_features(np.stack([stripes, stripes.T])).sum(axis=(1, 3, 4))
    assert energy.argmax(axis=1).tolist() == [0, ORIENTATIONS // 2]


@pytest.mark.parametrize("shape", [(20, 16), (243, 320)])
def test_any_size_keeps_its_proportions_and_blanks_stay_finite(shape):
    blanks = np.stack([np.zeros(shape, np.uint8), np.full(shape, 200, np.uint8)])
    _, height, width = to_working_size(blanks).shape
    assert height / width == pytest.approx(shape[0] / shape[1], rel=0.02)
    space = RecommendedSpace().fit(blanks, ["a", "b"])
    for images in (blanks, textures(2, *shape)):
        vectors = space.transform(images)
        assert vectors.dtype == np.float64 and np.isfinite(vectors).all()


def test_clones_and_pickles_give_the_same_vectors():
    images, subjects = textures(4), list("aabc")
    space = RecommendedSpace().fit(images, subjects)
    for other in (clone(space).fit(images, subjects), pickle.loads(pickle.dumps(space))):
        np.testing.assert_array_equal(other.transform(images), space.transform(images))


def test_grid_search():
    pipeline = make_pipeline(RecommendedSpace(), KNeighborsClassifier(1, metric="cosine"))
    search = GridSearchCV(pipeline, {"recommendedspace__regularization": [0.3, 3]}, cv=2)
    assert search.fit(textures(2).repeat(2, axis=0), list("aabb")).best_score_ == 1


def test_bad_input_is_explained():
    images, subjects = textures(2), ["a", "b"]
    space = RecommendedSpace().fit(images, subjects)
    with pytest.raises(InputError, match="fitted on"):
        space.transform(images[:, 1:])
    with pytest.raises(InputError, match="n, height, width"):
        space.transform(images[0])
    with pytest.raises(InputError, match="NaN"):
        space.fit(images * np.nan, subjects)
    with pytest.raises(InputError, match="one subject per image"):
        space.fit(images, ["a"])
    with pytest.raises(InputError, match="positive"):
        RecommendedSpace(0).fit(images, subjects)
