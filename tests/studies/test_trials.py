from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from facepca import Eigenfaces, FaceSet, InputError, identify, studies
from facepca.protocols import splits
from facepca.studies import Intruders, Trial

HARD = distinct_people(8, 6, spread=110)


def by_scikit_learn(train, gallery, test, k):
    """The Mahalanobis distances, with the factor 1/M."""
    rows = [part.images.reshape(len(part), -1).astype(float) for part in (train, gallery, test)]
    pca = PCA(k, whiten=True, svd_solver="full").fit(rows[0])
    return cdist(*map(pca.transform, rows[1:]), "sqeuclidean") * len(train) / (len(train) - 1)


@settings(max_examples=25)
@given(st.integers(2, 4), st.integers(2, 4), st.integers(1, 20), st.integers(0, 99), st.booleans())
def test_leave_one_out_is_a_new_fit_for_each_image(people, each, k, seed, few_pixels):
    faces = distinct_people(people, each, (3, 3) if few_pixels else (6, 5), spread=40, seed=seed)
    trial = Trial(Eigenfaces(k, clip_to_rank=True), faces.split(protocol="random"), True)
    matches, k = trial.matches(), min(k, len(faces) - 2, faces.images[0].size)
    assert trial.counts == [k]
    for i in range(len(faces)):
        rest = np.arange(len(faces)) != i
        expected = by_scikit_learn(faces[rest], faces[rest], faces[i], k)[:, 0]
        np.testing.assert_allclose(matches.distances[rest, i], expected, rtol=1e-6, atol=1e-9)
        assert matches.nearest[i] != i


def test_leave_one_out_on_orl_needs_no_new_decomposition(orl, monkeypatch):
    monkeypatch.setattr("facepca.studies.gram.largest_eigenpairs", None)
    assert Trial(Eigenfaces(50), orl.split(), True).matches().hits == 376


def test_equal_eigenvalues_give_the_same_as_a_new_fit():
    faces = FaceSet.from_arrays((200 * np.eye(9, dtype=np.uint8)).reshape(9, 3, 3), [*"aaabbbccc"])
    found = Trial(Eigenfaces(7), faces.split(protocol="random"), True).matches("euclidean")
    np.testing.assert_allclose(found.distances[~np.eye(9, dtype=bool)], 200 * np.sqrt(7 / 8))


@pytest.mark.parametrize("how", [None, "image", "pixel"])
@pytest.mark.parametrize("most", [10, 500])
def test_leave_one_out_agrees_with_evaluate(how, most, monkeypatch):
    monkeypatch.setattr(splits, "_EXACT_LEAVE_ONE_OUT", most)
    trial = Trial(Eigenfaces(5, how), HARD.split(), True)
    expected = studies.evaluate(trial.recognizer("cosine"), HARD, studies.leave_one_out(HARD))
    assert trial.matches("cosine").by_subject == expected.by_subject and expected.accuracy < 1


def test_leave_one_out_keeps_to_the_images_with_a_role_and_leaves_copies_out():
    images = HARD.images.copy()
    images[1] = images[0]
    split = replace(HARD, images=images).split("1-2", "1-2", "3")
    trial = Trial(Eigenfaces(4), split, True)
    matches = trial.matches()
    assert set(matches.gallery.numbers) == {1, 2, 3} and matches.total == 23
    assert matches.nearest[0] > 1 and matches.nearest_distance.min() > 0
    counts = {"train": 23, "gallery": 23, "test": 23, "unused": 24}
    assert trial.summary() == {"protocol": "leave-one-out", **counts}


def test_each_variant_changes_one_thing():
    train, gallery, test = split = HARD.split()
    model, found = Eigenfaces(6).fit(train.images), Trial(Eigenfaces(6), split).variants("cosine")
    per_pixel = Eigenfaces(6, "pixel").fit(train.images)
    expected = {
        ("metric", "cityblock"): identify(model, gallery, test, "cityblock"),
        ("standardize", "pixel"): identify(per_pixel, gallery, test, "cosine"),
        ("gallery", "class_means"): studies.identify_by_class_mean(model, gallery, test, "cosine"),
    }
    assert len(found) == 7
    for key, matches in expected.items():
        np.testing.assert_allclose(found[key].subject_distances, matches.subject_distances)


def test_a_k_above_the_rank_is_refused_only_by_the_protocol_that_was_chosen():
    with pytest.raises(InputError, match="above the rank"):
        Trial(Eigenfaces(40), HARD.split()).matches()
    assert Trial(Eigenfaces(40), HARD.split(), True).on_split().counts == [15]


def test_the_splits_own_intruders_are_used_and_none_is_made_up():
    known = "1-3 except first 2 subjects"
    train, gallery, test = split = HARD.split(known, known, "4-6")
    found = Intruders.of(Trial(Eigenfaces(6), split), "mahalanobis", 0.1)
    least = by_scikit_learn(train, gallery, test, 6).min(axis=0)
    area = roc_auc_score(np.isin(test.subjects, ["s1", "s2"]), least)
    assert found.real and found.people == ["s1", "s2"] and len(found.train) == len(train)
    assert (found.summary()["images"], found.summary()["roc_area"]) == (6, pytest.approx(area))
    by_images = studies.roc_area_interval(found.roc.genuine, found.roc.impostor)
    assert found.interval.low < by_images.low < area < by_images.high < found.interval.high


def test_without_intruders_subjects_are_held_out_of_training_too():
    found = Intruders.of(Trial(studies.eigenfaces(None), HARD.split()), "euclidean", 0.1)
    assert not found.real and len(found.people) == 2 and found.n_components == 11
    assert not set(found.people) & {*found.train.people, *found.opened.matches.gallery.people}


def test_too_few_subjects_is_no_error_but_a_bad_rate_is():
    trial = Trial(Eigenfaces(1), distinct_people(2, 2).split())
    assert Intruders.of(trial, "euclidean", 0.01) is None
    with pytest.raises(InputError, match="false_accept_rate"):
        Intruders.of(trial, "euclidean", 5)
