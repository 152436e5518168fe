"""The interface that all recognizers share."""

import pickle

import numpy as np
import pytest
from helpers import distinct_people
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from facepca import InputError, make_recognizer
from facepca.methods import RECOGNIZERS

FACES = distinct_people(subjects=5, each=6, shape=(20, 16))
TRAIN, GALLERY, TEST = FACES.split("1-3", "4-5", "6")
every = pytest.mark.parametrize("name", RECOGNIZERS)


@every
def test_fit_enroll_clone_and_pickle(name):
    recognizer = make_recognizer(name).fit(TRAIN.images, TRAIN.subjects)
    assert recognizer.predict(TRAIN.images).tolist() == TRAIN.subjects.tolist()
    distances = recognizer.distances(TEST.images)
    assert distances.shape == (15, 5)
    for other in (
        pickle.loads(pickle.dumps(recognizer)),
        clone(recognizer).fit(TRAIN.images, TRAIN.subjects),
    ):
        np.testing.assert_allclose(other.distances(TEST.images), distances, rtol=1e-6)
    # No test image may affect another's answer.
    np.testing.assert_allclose(recognizer.distances(TEST.images[:1]), distances[:, :1], rtol=1e-5)
    recognizer.enroll(GALLERY.images[:3], ["x", "y", "z"])
    assert recognizer.predict(GALLERY.images[:3]).tolist() == ["x", "y", "z"]


@every
def test_grid_search(name):
    search = GridSearchCV(
        make_recognizer(name), {"metric": ["euclidean", "cosine"]}, cv=2, error_score="raise"
    )
    assert search.fit(FACES.images, FACES.subjects).best_score_ > 0.5


@every
def test_one_image_each_works_or_says_what_it_needs(name):
    one = FACES[FACES.numbers == 1]
    if "fisherfaces" in name:
        with pytest.raises(InputError, match="two different training"):
            make_recognizer(name).fit(one.images, one.subjects)
    else:
        distances = (
            make_recognizer(name).fit(one.images, one.subjects).distances(np.zeros((1, 20, 16)))
        )
        assert np.isfinite(distances).all()


@every
def test_bad_input(name):
    with pytest.raises(InputError, match="one subject per image"):
        make_recognizer(name).fit(TRAIN.images, TEST.subjects)
    with pytest.raises(InputError, match="fitted on"):
        make_recognizer(name).fit(TRAIN.images, TRAIN.subjects).predict(TEST.images.swapaxes(1, 2))


def test_eigenfaces_is_the_method_of_the_experiments(split_a):
    train, gallery, test = split_a
    recognizer = make_recognizer("eigenfaces").fit(train.images, train.subjects)
    assert (
        recognizer.enroll(gallery.images, gallery.subjects).score(test.images, test.subjects)
        == 71 / 80
    )


def test_misspellings():
    with pytest.raises(InputError, match="Did you mean 'fisherfaces'"):
        make_recognizer("fisherface")
    with pytest.raises(InputError, match="Did you mean 'n_components'"):
        make_recognizer("eigenfaces", components=3)
