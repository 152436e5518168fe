import numpy as np
import pytest
from helpers import noise
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from facepca import Eigenfaces, FaceSet, InputError, Matches, identify, matching


@pytest.fixture(scope="module")
def model(split_a):
    return Eigenfaces(20).fit(split_a.train.images)


@pytest.mark.parametrize(
    ("metric", "scipys", "whitened"),
    [
        ("mahalanobis", "sqeuclidean", True),
        ("euclidean", "euclidean", False),
        ("cityblock", "cityblock", False),
        ("cosine", "cosine", False),
        ("whitened_cosine", "cosine", True),
    ],
)
def test_metrics_in_blocks_equal_scipys(model, split_a, monkeypatch, metric, scipys, whitened):
    monkeypatch.setattr(matching, "_DISTANCES_AT_ONCE", 1000)
    _, gallery, test = split_a
    unit = np.sqrt(model.eigenvalues_) if whitened else 1
    expected = cdist(
        model.transform(gallery.images) / unit, model.transform(test.images) / unit, scipys
    )
    matches = identify(model, gallery, test, metric)
    assert "distances" not in vars(matches)
    np.testing.assert_array_equal(matches.nearest, expected.argmin(axis=0))
    np.testing.assert_allclose(matches.distances, expected, rtol=1e-9)


@pytest.mark.parametrize("metric", matching.METRICS)
def test_a_tie_goes_to_the_first_gallery_image(model, orl, metric):
    gallery = FaceSet.from_arrays(orl.images[[0] * 37], [f"s{n}" for n in range(1, 38)])
    assert set(identify(model, gallery, orl[:30], metric).nearest) == {0}


def test_ranks_and_subjects_without_a_gallery_image():
    gallery, test = (
        FaceSet.from_arrays(noise(len(who), 2, 2), list(who)) for who in ("aabc", "abz")
    )
    matches = Matches.from_distances(gallery, test, [[5, 1, 1], [1, 2, 2], [2, 9, 3], [3, 4, 4]])
    assert matches.predicted.tolist() == ["a", "a", "a"] and matches.ranks.tolist() == [1, 3, 0]
    assert (matches.hits, matches.total, matches.accuracy) == (1, 2, 0.5)


def test_bad_input(model, split_a, orl):
    with pytest.raises(InputError, match="Did you mean 'euclidean'"):
        identify(model, *split_a[1:], "euclidian")
    with pytest.raises(InputError, match="No test subject"):
        identify(model, orl[:20], orl[20:30])
    with pytest.raises(InputError, match=r"\(gallery, test\)"):
        Matches.from_distances(*split_a[1:], np.zeros((80, 160)))


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from(sorted(matching.METRICS)),
    st.sampled_from([1e-30, 1e-3, 1, 1e30]),
    st.sampled_from([0, 1, 1e6]),
    st.sampled_from([0, 1e-12, 1e-9, 1e-7, 1e-5]),
)
def test_single_precision_never_changes_the_nearest(seed, metric, scale, offset, apart):
    rng = np.random.default_rng(seed)
    gallery, test = rng.normal(size=(30, 7)), rng.normal(size=(300, 7))
    gallery[15:25] = gallery[:10] + apart * rng.normal(size=(10, 7))  # twins, and near twins
    test[:30], test[30], gallery[29] = gallery, 0, 0
    both = (gallery + offset) * scale, (test + offset) * scale
    columns = matching.Coefficients(*both, metric, np.arange(1.0, 8))
    expected = matching.first_nearest(columns())
    assert np.array_equal(matching.nearest_rows(columns, 30, 300), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_single_precision_settles_nearly_all_of_orl(orl, metric):
    rows = orl.images.reshape(400, -1).astype(float)
    sure = matching.Coefficients(rows[::4], rows, metric).surely_nearest()
    assert np.mean(sure >= 0) > 0.8
    assert np.array_equal(sure[sure >= 0], cdist(rows[::4], rows, metric).argmin(0)[sure >= 0])


def test_a_nan_among_many_test_images_is_refused():
    test = np.ones((300, 2))
    test[250] = np.nan
    with pytest.raises(InputError, match="finite"):
        matching.nearest_rows(matching.Coefficients(np.eye(2) * [1, 2], test, "cosine"), 2, 300)


def test_repeats_are_found_in_a_large_class():
    points = np.random.default_rng(0).normal(size=(1200, 5))
    kept = matching.without_repeats(np.vstack([points, points[:3]]), np.zeros(1203))
    assert kept.tolist() == list(range(1200))
