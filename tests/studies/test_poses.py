from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people

from facepca import InputError, studies
from facepca.methods import ViewRecognizer


def labelled(views, each=6):
    faces = distinct_people(4, each)
    return replace(faces, views=np.array(views * (len(faces) // len(views)), dtype=object))


def test_labels_are_used_where_there_are_two_views():
    views = studies.views_of(labelled(["left", "right", None]))
    assert (views.estimated, views.unlabelled, len(views.faces)) == (False, 8, 16)
    views = studies.views_of(labelled(["left", None]))
    assert (views.estimated, views.unlabelled, len(views.faces)) == (True, 0, 24)
    assert set(views.faces.views) <= {"left", "frontal", "right"}


def test_the_default_is_a_random_half(orl):
    split, half = studies.split_for_views(orl, seed=3), orl.split(protocol="random:5", seed=3)
    assert all(map(np.array_equal, split.roles, half.roles))


def test_known_trains_and_enrols_and_the_rest_is_tested(orl):
    train, gallery, test = studies.split_for_views(orl, known="1-7")
    assert set(train.numbers) == set(gallery.numbers) == set(range(1, 8))
    assert set(test.numbers) == {8, 9, 10}
    assert set(studies.split_for_views(orl, test=9, known="1-7").test.numbers) == {9}
    with pytest.raises(InputError, match="takes every image"):
        studies.split_for_views(orl, known="1-10")
    with pytest.raises(InputError, match="leave out those two"):
        studies.split_for_views(orl, train="1-3", known="1-7")


@pytest.mark.parametrize("given", [{"protocol": "assignment"}, {"test": "9"}, {"gallery": "7"}])
def test_a_protocol_or_a_selector_means_what_it_does_elsewhere(orl, given):
    ours, usual = studies.split_for_views(orl, **given), orl.split(**given)
    assert all(map(np.array_equal, ours.roles, usual.roles))


def test_a_sets_own_split_comes_before_its_expressions():
    faces = distinct_people(4, 4)
    moods = {"expression": np.array(["neutral", "sad", "happy", "angry"] * 4, dtype=object)}
    roles = {"split": np.array(["test", "train", "train", "train"] * 4, dtype=object)}
    assert set(studies.split_for_views(replace(faces, conditions=moods)).test.numbers) == {2, 4}
    both = replace(faces, conditions=moods | roles)
    assert set(studies.split_for_views(both).test.numbers) == {1}


def test_one_space_serves_where_no_view_has_two_images():
    faces = distinct_people(3, 1)
    recognizer = ViewRecognizer(studies.eigenfaces(None)).fit(
        faces.images, faces.subjects, [*"abc"]
    )
    assert len(recognizer.spaces_) == 1
    assert recognizer.predict(faces.images).tolist() == faces.people


def test_the_confusion_has_right_picks_on_its_diagonal():
    found = studies.view_confusion(labelled(["b", "c"], 1), np.array(["b", "a", "b", "c"]))
    assert [list(row.values()) for row in found.values()] == [[0, 0, 0], [0, 2, 0], [1, 0, 1]]


def test_the_views_of_cmu(cmu):
    split = studies.split_for_views(studies.views_of(cmu).faces)
    recognizer = ViewRecognizer(studies.eigenfaces(20))
    recognizer.fit(split.train.images, split.train.subjects, split.train.views)
    right = recognizer.predict_views(split.test.images) == split.test.views
    assert (right.sum(), len(right)) == (298, 311)


@pytest.mark.parametrize("width", range(1, 12))
def test_views_are_estimated_at_any_width(width):
    assert len(studies.views_of(distinct_people(2, 2, (4, width))).faces.views) == 4
