import numpy as np
import pytest
from helpers import distinct_people
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from facepca import FaceSet, InputError, Matches, studies
from facepca.studies.coordinates import face_coordinates
from facepca.studies.projection import dimensions_for, paired_splits, score_vote, vote


def uneven(counts, spread=60):
    faces = distinct_people(len(counts), max(counts), spread=spread)
    return faces[faces.numbers <= np.repeat(counts, max(counts))]


def sizes(faces, panels):
    found = []
    for panel in panels:
        train, gallery, test = roles = panel.draw(faces, np.random.default_rng(0))
        assert sorted([*train, *gallery, *test]) == list(range(len(faces)))
        assert (
            bool(set(faces.subjects[train]) & set(faces.subjects[gallery])) == panel.same_subjects
        )
        found.append(tuple(map(len, roles)))
    return found


def test_the_six_orl_panels(orl):
    expected = [
        (120, 120, 160),
        (120, 80, 200),
        (120, 40, 240),
        (130, 135, 135),
        (130, 108, 162),
        (130, 81, 189),
    ]
    assert sizes(orl, studies.panels_for(orl, 3, [3, 2, 1], 13, [5, 4, 3])) == expected
    assert sizes(orl, studies.panels_for(orl)) == expected


def test_the_three_cvl_protocols():
    faces = distinct_people(114, 3, (16, 12), spread=70)
    panels = studies.panels_for(faces, 1, [1], 34, [2, 1])
    assert sizes(faces, panels) == [(114, 114, 114), (102, 160, 80), (102, 80, 160)]
    assert studies.panels_for(faces, train_subjects=34) == panels


def test_the_values_of_k_keep_within_the_least_rank():
    assert dimensions_for([50, 20, 50], [(113, 114), (101, 102)]) == [20, 50]
    assert max(dimensions_for(None)) == 100 and max(dimensions_for(None, [(9, 10), (7, 8)])) == 7
    for counts, message in [([20, 110], "101 eigenfaces"), ([], "empty"), ([0.5], "whole number")]:
        with pytest.raises(InputError, match=message):
            dimensions_for(counts, [(113, 114), (101, 102)])


def test_a_tied_vote_goes_to_the_least_summed_rank():
    tied = [[0, 1, 2], [0, 1, 2], [2, 0, 1], [2, 0, 1], [2, 1, 0]]  # votes 2, 2, 1
    majority = [
        [0, 1, 2],
        [0, 1, 2],
        [0, 1, 2],
        [2, 0, 1],
        [2, 0, 1],
    ]  # though 1 has the better ranks
    assert vote(np.stack([tied, majority], axis=-1)).tolist() == [1, 0]


@pytest.mark.parametrize("number", [1, 5])
def test_voters_are_scored_by_their_nearest_images(number):
    faces, rng = distinct_people(5, 8), np.random.default_rng(0)
    _, gallery, test = split = faces.split("1", "2-3", "4-8")
    voters = rng.normal(size=(number, 40, 3)) + np.arange(40)[:, None] // 8
    each = [cdist(y[split.roles.gallery], y[split.roles.test]) for y in voters]
    ballots = [Matches.from_distances(gallery, test, one).subject_distances for one in each]
    expected = np.array(gallery.people)[vote(np.array(ballots))] == test.subjects
    assert score_vote(faces, split.roles, voters).correct.tolist() == expected.tolist()
    assert 0 < expected.mean() < 1


@given(st.integers(0, 1000), st.integers(1, 6))
def test_the_vote_is_that_of_a_plain_count(seed, subjects):
    distances = np.random.default_rng(seed).random((5, subjects, 9))
    for column, winner in enumerate(vote(distances)):
        lists = [list(np.argsort(ballot)) for ballot in distances[:, :, column]]
        merits = [
            (-sum(own[0] == who for own in lists), sum(own.index(who) for own in lists))
            for who in range(subjects)
        ]
        assert winner == merits.index(min(merits))


@pytest.mark.parametrize("shape", [(12, 10), (3, 3)])
def test_coordinates_keep_every_distance(shape):
    faces = distinct_people(4, 5, shape)
    points, rows = face_coordinates(faces), faces.images.reshape(20, -1)
    assert points.shape[1] <= min(19, rows.shape[1])
    np.testing.assert_allclose(pdist(points), pdist(rows), rtol=1e-7)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 7), min_size=2, max_size=7))
def test_the_defaults_fit_any_set(counts):
    faces = uneven(counts)
    panels = studies.panels_for(faces)
    assert any(panel.same_subjects for panel in panels) == (sum(n >= 3 for n in counts) >= 2)
    rng = np.random.default_rng(0)
    for panel in panels:
        train, gallery, test = panel.draw(faces, rng).of(faces)
        assert len(train) > 1 and set(test.people) <= set(gallery.people)
    for own, other in paired_splits(faces, panels, 2, rng):
        first, second = own.of(faces), other.of(faces)
        assert len(own.train) == len(other.train) > 1
        assert own.gallery is other.gallery and own.test is other.test
        assert set(first.train.people) <= set(first.gallery.people)
        assert not set(second.train.people) & set(second.gallery.people)


def test_a_given_value_that_cannot_be_met_is_refused():
    faces = uneven([2, 2, 2])
    assert [panel.same_subjects for panel in studies.panels_for(faces)] == [False]
    with pytest.raises(InputError, match="2 subjects with 3 images"):
        studies.panels_for(faces, train_per_subject=1)
    with pytest.raises(InputError, match="at least one gallery size"):
        studies.panels_for(faces, others=[])


def test_copies_change_nothing():
    faces = uneven([6] * 6)
    twice = np.sort(np.r_[np.arange(36), 0, 7, 7, 20])
    copied = FaceSet.from_arrays(faces.images[twice], faces.subjects[twice])
    assert studies.panels_for(copied) == studies.panels_for(faces)
    for panel in studies.panels_for(faces):
        plain, found = (panel.draw(one, np.random.default_rng(0)) for one in (faces, copied))
        assert [twice[part].tolist() for part in found] == [part.tolist() for part in plain]
