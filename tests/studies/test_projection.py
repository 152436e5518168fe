import numpy as np
import pytest
from helpers import distinct_people
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from facepca import FaceSet, InputError, studies
from facepca.protocols.splits import shots_by_subject
from facepca.scores import Interval
from facepca.studies.claims import Verdict, closeness, verdict
from facepca.studies.coordinates import coordinates
from facepca.studies.projection import ONE, PCA, VOTE, vote

HOLDS, FAILS, UNDECIDED, UNTESTED = Verdict


def uneven(counts, spread=60):
    faces = distinct_people(len(counts), max(counts), spread=spread)
    return faces[faces.numbers <= np.repeat(counts, max(counts))]


def sizes(faces, panels):
    found = []
    for panel in panels:
        train, gallery, test = roles = panel.deal(shots_by_subject(faces), np.random.default_rng(0))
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
    assert sizes(orl, studies.panels(3, [3, 2, 1], 13, [5, 4, 3])) == expected
    assert sizes(orl, studies.panels_for(orl)) == expected


def test_the_three_cvl_protocols():
    faces, panels = distinct_people(114, 3, (16, 12), spread=70), studies.panels(1, [1], 34, [2, 1])
    assert sizes(faces, panels) == [(114, 114, 114), (102, 160, 80), (102, 80, 160)]
    assert studies.panels_for(faces, train_subjects=34) == panels
    assert studies.panels_for(faces, 1, [1], 34, [2, 1]) == panels
    claims = studies.judge(studies.compare_projections(faces, panels, [20, 50, 100], repeats=3))
    assert len(claims) == 6 and [claims[n].verdict for n in (3, 4)] == [HOLDS, HOLDS]
    with pytest.raises(InputError, match="101 eigenfaces"):
        studies.compare_projections(faces, panels, [20, 110], repeats=1)


@pytest.mark.slow
def test_the_figures_are_near_an_independent_trial(orl):
    panels = studies.panels(3, [3], 13, [5])
    study = studies.compare_projections(orl, panels, [20, 100], repeats=20)
    found = [
        study.results[panel, method, 100].accuracy
        for panel in panels
        for method in (PCA, ONE, VOTE)
    ]
    np.testing.assert_allclose(found, [0.882, 0.834, 0.864, 0.936, 0.924, 0.942], atol=0.02)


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


def test_verdicts():
    assert [verdict(Interval(*ends)) for ends in [(0.01, 0.1), (-0.1, 0.1), (-0.1, -0.01)]] == [
        HOLDS,
        UNDECIDED,
        FAILS,
    ]
    assert verdict(Interval(0.001, 0.005), least=0.01) == FAILS
    assert [closeness(Interval(*ends)) for ends in [(-0.02, 0.02), (0, 0.1), (0.06, 0.1)]] == [
        HOLDS,
        UNDECIDED,
        FAILS,
    ]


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
    points, rows = coordinates(faces), faces.images.reshape(20, -1)
    assert points.shape[1] <= min(19, rows.shape[1])
    np.testing.assert_allclose(pdist(points), pdist(rows), rtol=1e-7)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 7), min_size=2, max_size=7))
def test_the_defaults_fit_any_set(counts):
    faces = uneven(counts)
    panels = studies.panels_for(faces)
    study = studies.compare_projections(faces, panels, repeats=2)
    assert bool(study.of_kind(True)) == (sum(n >= 3 for n in counts) >= 2)
    assert bool(study.dimensions) == bool(panels)
    for claim in studies.judge(study):
        assert (claim.verdict is UNTESTED) == (not claim.effects)


def test_a_given_value_that_cannot_be_met_is_refused():
    faces = uneven([2, 2, 2])
    assert [panel.same_subjects for panel in studies.panels_for(faces)] == [False]
    with pytest.raises(InputError, match="2 subjects with 3 images"):
        studies.panels_for(faces, train_per_subject=1)
    with pytest.raises(InputError, match="above the rank"):
        studies.compare_projections(faces, studies.panels_for(faces), [1, 2])


def test_copies_change_nothing():
    faces = uneven([6] * 6)
    twice = np.sort(np.r_[np.arange(36), 0, 7, 7, 20])
    copied = FaceSet.from_arrays(faces.images[twice], faces.subjects[twice])
    plain, study = (
        studies.compare_projections(one, studies.panels_for(one), repeats=2)
        for one in (faces, copied)
    )
    assert (plain.copies, study.copies) == (0, 4)
    for key, found in plain.results.items():
        if key[1] == PCA:
            assert study.results[key].correct.tolist() == found.correct.tolist()


def test_the_closing_gap_weights_subjects_as_compare_does():
    faces = uneven([3, 3, 4, 4, 12, 20])
    study = studies.compare_projections(faces, studies.panels(1, [1], 2, [1]), [1, 4], repeats=3)
    early, late = (
        studies.compare(*(study.pooled(m, (), [k]) for m in (PCA, ONE))).difference for k in (1, 4)
    )
    gap, closing = (effect.measured.difference for effect in studies.judge(study)[1].effects)
    assert (gap, closing) == pytest.approx((early, early - late)) and early != late
