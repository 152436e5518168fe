"""The notebook `views`, against scikit-learn."""

import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people
from inprocess import executed
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from facepca import InputError, make_recognizer
from facepca.report.words import percent, points


def in_two_views(spread):
    """Each view shows the person in one half of the image, and is bright in the other."""
    faces = distinct_people(16, 8, spread=spread)
    images = faces.images.copy()
    images[0::2, :, :5] = 255
    images[1::2, :, 5:] = 255
    return replace(faces, images=images, views=np.array(["left", "right"] * 64, dtype=object))


def rows_of(faces):
    return faces.images.reshape(len(faces), -1).astype(float)


def named(pca, gallery, test):
    nearest = KNeighborsClassifier(1).fit(pca.transform(rows_of(gallery)), gallery.subjects)
    return nearest.predict(pca.transform(rows_of(test)))


@pytest.mark.parametrize(("k", "verdict"), [(2, "significant"), (7, "not significant")])
def test_the_finding_and_the_gains_are_those_of_scikit_learn(k, verdict):
    done = executed("views", in_two_views(spread=25), known="1-4", n_components=k)
    train, gallery, test = done["split"]
    right = []
    for view in ("left", "right"):  # the views are too different to be mistaken
        pca = PCA(k, svd_solver="full").fit(rows_of(train[train.views == view]))
        own = test[test.views == view]
        right += list(named(pca, gallery, own) == own.subjects)
    per_view = np.mean(right)
    assert done["results"]["view_based"]["accuracy"] == pytest.approx(per_view)

    pooled = {}
    for count, row in zip((k, 2 * k), done["results"]["pooled"], strict=True):
        pca = PCA(count, svd_solver="full").fit(rows_of(train))
        pooled[count] = np.mean(named(pca, gallery, test) == test.subjects)
        gain = per_view - pooled[count]
        assert row["gain"]["difference"] == pytest.approx(gain)
        cells = rf"One space, K = {count} {percent(pooled[count])} \S+ {re.escape(points(gain))} "
        assert re.search(cells, done["text"])
    assert per_view != pooled[k]
    assert "the labelled view for 64 of 64" in done["finding"]
    said = f"is {percent(per_view)} with a space per view and {percent(pooled[k])} with one space"
    assert f"{said}; the difference is {verdict}." in done["finding"]


def test_a_test_image_with_the_wrong_label_still_gets_its_view():
    faces = in_two_views(spread=25)
    faces.views[7] = "left"
    results = executed("views", faces, known="1-4")["results"]
    assert results["confusion"]["left"] == {"left": 32, "right": 1}
    assert results["views"]["correct"] == 63


def test_one_view_is_compared_with_nothing():
    faces = distinct_people(4, 6, (12, 20))
    symmetric = np.maximum(faces.images, faces.images[:, :, ::-1])
    done = executed("views", replace(faces, images=symmetric))
    assert list(done["spaces"]) == ["frontal"] and "only one eigenspace" in done["finding"]
    assert not re.search("diagonal|Gain|One space|significant", done["text"])


def test_views_state_their_k_and_what_was_left_out():
    labelled = replace(distinct_people(4, 6), views=np.array(["<b>", "r", None] * 8, dtype=object))
    done = executed("views", labelled, known="1-3")
    assert "<b>: 4 images, K = 3" in done["text"] and "no view: 8 images" in done["finding"]
    assert "One space, K = 6" in done["text"] and "agree everywhere" in done["text"]
    assert "estimate" not in done["text"]


def test_view_based_is_the_same_with_data_frames():
    train, _, test = in_two_views(spread=25).split()
    expected = make_recognizer("view_based").fit(train).distances(test)
    with config_context(transform_output="pandas"):
        found = make_recognizer("view_based").fit(train).distances(test)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_view_based_refuses_another_scale():
    train, _, test = in_two_views(spread=25).split()
    with pytest.raises(InputError, match="Rescale"):
        make_recognizer("view_based").fit(train).predict(test.images / 255)


def test_the_commonest_view_is_the_score_to_beat():
    faces = in_two_views(spread=25)
    uneven = faces[faces.numbers != 5]  # each subject is tested on one left and two right views
    done = executed("views", uneven, known="1-4", n_components=2)
    assert "Always “right” 32 of 48 66.7%" in done["text"]
    assert "the commonest view gives 66.7%" in done["finding"]
