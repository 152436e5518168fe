"""Sharing work between splits changes no distance."""

import numpy as np
import pytest
from helpers import distinct_people
from hypothesis import given
from hypothesis import strategies as st

from facepca import FaceSet, make_recognizer, studies
from facepca.methods import RECOGNIZERS
from facepca.studies.coordinates import rotated
from facepca.studies.evaluation import matcher
from facepca.studies.shortcuts import kept, shortcut

FACES = distinct_people(subjects=5, each=6, shape=(20, 16), spread=40)
APART = studies.splits_like(FACES, FACES.split("1-3", "4-5", "6"), 2)
SPLITS = APART + studies.random_splits(FACES, 3, 3)
SHARED = [name for name in RECOGNIZERS if shortcut(make_recognizer(name), FACES, SPLITS)]


def test_most_methods_share_work():
    families = {"pixels", "eigenfaces", "fisherfaces", "kernel_gaussian", "lbp", "recommended"}
    assert families <= set(SHARED)


@pytest.mark.parametrize("name", SHARED)
def test_a_shortcut_gives_the_distances_of_a_plain_fit(name):
    run = shortcut(make_recognizer(name), FACES, SPLITS)
    for roles in SPLITS[1:3]:
        k, quick = run(roles.of(FACES))
        train, gallery, test = roles.of(FACES)
        ready = studies.fitted(make_recognizer(name), train, gallery)
        plain = studies.match_fitted(ready, gallery, test)
        np.testing.assert_allclose(quick.distances, plain.distances, rtol=1e-5, atol=1e-8)
        assert k == kept(ready)


@pytest.mark.parametrize("name", ["pixels", "eigenfaces", "fisherfaces", "lbp"])
def test_evaluate_takes_the_shortcut(name, monkeypatch):
    plain = [studies.match(make_recognizer(name), *roles.of(FACES)) for roles in SPLITS]
    monkeypatch.delattr("facepca.studies.evaluation._fit_and_match")
    quick = studies.evaluate(make_recognizer(name), FACES, SPLITS)
    assert quick.correct.tolist() == studies.Scores.join(plain).correct.tolist()


@pytest.mark.parametrize(("per_subject", "shared"), [(4, False), (5, True)])
def test_two_fits_share_work_only_if_they_are_large(per_subject, shared):
    splits = studies.random_splits(FACES, per_subject, 2)
    assert bool(shortcut(make_recognizer("eigenfaces"), FACES, splits)) == shared


def test_a_space_that_needs_the_pixels_gets_them():
    splits, recognizer = studies.random_splits(FACES, 1, 3), make_recognizer("probabilistic_pca")
    quick = next(studies.match_each(recognizer, FACES, splits))
    plain = studies.match(recognizer, *splits[0].of(FACES))
    np.testing.assert_allclose(quick.distances, plain.distances)


@pytest.mark.parametrize("name", ["pixels", "without_first_three"])
def test_a_distance_that_depends_on_the_axes_is_not_turned(name):
    recognizer = make_recognizer(name, metric="cityblock")
    quick = next(studies.match_each(recognizer, FACES, SPLITS[:3]))
    plain = studies.match(recognizer, *SPLITS[0].of(FACES))
    np.testing.assert_allclose(quick.distances, plain.distances)


@given(st.lists(st.integers(0, 5), min_size=2, max_size=12), st.booleans())
def test_rotation_keeps_inner_products_and_rank(chosen, as_floats):
    pool = np.concatenate([FACES.images[:4], np.zeros((1, 20, 16)), np.full((1, 20, 16), 9)])
    images = pool[chosen].astype(np.uint8)
    faces = FaceSet.from_arrays(images * 0.731 if as_floats else images, ["a"] * len(chosen))
    rows, turned = faces.images.reshape(len(faces), -1).astype(float), rotated(faces)
    np.testing.assert_allclose(turned @ turned.T, rows @ rows.T, atol=1e-5)
    assert turned.shape[1] == max(1, np.linalg.matrix_rank(rows))


def test_one_of_many_folds_is_fitted_from_the_axes_of_all(monkeypatch):
    faces = distinct_people(subjects=13, each=40, shape=(24, 24), spread=40)
    folds, recognizer = studies.cross_validation(faces, "40-fold"), make_recognizer("eigenfaces")
    plain = studies.match(recognizer, *folds[0].of(faces))
    monkeypatch.delattr("facepca.studies.gram.largest_eigenpairs")
    quick = next(studies.match_each(recognizer, faces, folds))
    np.testing.assert_allclose(quick.distances, plain.distances, rtol=1e-7)


def test_images_that_never_train_need_no_augmentations():
    splits, recognizer = studies.random_splits(FACES, 1, 2), make_recognizer("recommended")
    run = matcher(recognizer, FACES, splits)
    for roles in (splits[1], SPLITS[-1]):  # the second was not announced
        plain = studies.match(recognizer, *roles.of(FACES))
        np.testing.assert_allclose(run(roles.of(FACES))[1].distances, plain.distances, atol=1e-5)


def test_no_splits_give_no_matches():
    assert list(studies.match_each(make_recognizer("eigenfaces"), FACES, [])) == []
