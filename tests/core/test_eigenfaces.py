import pickle

import numpy as np
import pytest
from helpers import noise
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

from facepca import Eigenfaces, InputError


@given(
    st.integers(3, 30),
    st.integers(2, 30),
    st.integers(0, 4),
    st.sampled_from([np.uint8, np.float32, float]),
)
def test_it_agrees_with_the_full_svd(m, d, repeats, dtype):
    distinct = noise(m, d, seed=m * d).astype(dtype)
    rows = np.vstack([distinct, distinct[:repeats]])
    model = Eigenfaces(None).fit(rows)
    k = model.n_components_
    assert k == min(m - 1, d)
    pca = PCA(k, svd_solver="full").fit(rows.astype(float))
    np.testing.assert_allclose(
        model.eigenvalues_, pca.explained_variance_ * (1 - 1 / len(rows)), rtol=1e-7
    )
    np.testing.assert_allclose(model.components_, pca.components_, atol=1e-6)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(k), atol=1e-8)
    np.testing.assert_allclose(model.inverse_transform(model.transform(rows)), rows, atol=1e-6)


@pytest.mark.parametrize("shape", [(20, 8, 7), (90, 4, 3)])
def test_the_error_formula_and_the_distance_from_face_space(shape):
    images = noise(*shape)
    model, dropped = Eigenfaces(5).fit(images), Eigenfaces(None).fit(images).eigenvalues_[5:]
    squared = np.square(images - model.reconstruct(images)).sum(axis=(1, 2))
    assert squared.mean() / 2 == pytest.approx(dropped.sum() / 2) == pytest.approx(model.error_)
    np.testing.assert_allclose(model.distance_from_face_space(images), np.sqrt(squared))


def test_the_order_of_images_flips_no_sign():
    images = noise(15, 6, 5)
    np.testing.assert_allclose(
        *(Eigenfaces(8).fit(x).components_ for x in (images, images[::-1])), atol=1e-10
    )


@pytest.mark.parametrize("standardize", [None, "image", "pixel"])
def test_a_test_image_changes_neither_the_model_nor_another_images_answer(standardize):
    model, new = Eigenfaces(5, standardize).fit(noise(20, 6, 5)), noise(4, 6, 5, seed=1)
    before, alone = pickle.dumps(model), model.transform(new[:1])
    np.testing.assert_allclose(model.transform(new)[:1], alone)
    model.reconstruct(new), model.distance_from_face_space(new)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("shape", [(20, 8, 7), (90, 4, 3)])
def test_the_spectrum_gives_any_eigenface_of_a_whole_fit(shape):
    whole, spectrum = Eigenfaces(None).fit(noise(*shape)), Eigenfaces(2).fit_spectrum(noise(*shape))
    np.testing.assert_allclose(spectrum.eigenvalues, whole.eigenvalues_)
    np.testing.assert_allclose(spectrum.eigenfaces([0, -1]), whole.components_[[0, -1]], atol=1e-9)


def test_feature_names():
    names = Eigenfaces(2).fit(noise(5, 3, 3)).get_feature_names_out()
    assert names.tolist() == ["eigenfaces0", "eigenfaces1"]


def test_a_fraction_needs_strictly_more_than_it():
    rows = np.array([[3.0, 0], [-3, 0], [0, 3], [0, -3]])
    assert [Eigenfaces(t).fit(rows).n_components_ for t in (0.49, 0.5)] == [1, 2]


@pytest.mark.parametrize("how", ["pixel", "image"])
def test_standardisation_is_scikit_learns_and_survives_constants(how):
    rows = noise(12, 20).astype(float)
    rows[0], rows[:, 3] = 7, 7
    standard = StandardScaler().fit_transform(rows) if how == "pixel" else scale(rows, axis=1)
    expected = PCA(4, svd_solver="full").fit_transform(standard)
    np.testing.assert_allclose(Eigenfaces(4, how).fit_transform(rows), expected, atol=1e-8)
    np.testing.assert_allclose(Eigenfaces(None, how).fit(rows).reconstruct(rows), rows, atol=1e-8)


def test_truncating_equals_refitting():
    images = noise(20, 6, 5)
    cut, fresh = Eigenfaces(None).fit(images).truncated(0.6), Eigenfaces(0.6).fit(images)
    np.testing.assert_allclose(cut.transform(images), fresh.transform(images), atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 10}, "give 9 eigenfaces"),
        *(({"n_components": k}, "whole number from 1") for k in (0, -1, 1.0, 2.5, "5", True)),
        ({"standardize": "pixels"}, "Did you mean 'pixel'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        Eigenfaces(**settings).fit(noise(10, 6, 5))


def test_bad_images():
    with pytest.raises(InputError, match="differ in size"):
        Eigenfaces().fit([noise(3, 3), noise(4, 4)])
    with pytest.raises(InputError, match="This is one image"):
        Eigenfaces().fit(noise(10, 6, 5)).transform(noise(6, 5))
    with pytest.raises(InputError, match="fitted on"):
        Eigenfaces().fit(noise(10, 6, 5)).transform(noise(2, 5, 6))
    with pytest.raises(InputError, match="identical"):
        Eigenfaces().fit(np.full((7, 4, 4), 0.1))


def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(Eigenfaces(), on_skip=None)
    assert len(results) > 40 and {result["status"] for result in results} <= {"passed", "skipped"}
