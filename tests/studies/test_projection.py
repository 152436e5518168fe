import numpy as np
import pytest
from helpers import distinct_people

from facepca import InputError, studies
from facepca.studies.claims import FAILS, HOLDS, UNDECIDED, closeness, verdict
from facepca.studies.projection import ONE, PCA, VOTE, vote
from facepca.studies.splits import by_subject
from facepca.studies.statistics import Interval


def sizes(faces, panels):
    found = []
    for panel in panels:
        train, gallery, test = roles = panel.deal(by_subject(faces), np.random.default_rng(0))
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


def test_the_three_cvl_protocols():
    faces, panels = distinct_people(114, 3, (16, 12), spread=70), studies.panels(1, [1], 34, [2, 1])
    assert sizes(faces, panels) == [(114, 114, 114), (102, 160, 80), (102, 80, 160)]
    claims = studies.judge(studies.compare_projections(faces, panels, [20, 50, 100], repeats=3))
    assert len(claims) == 6 and [claims[n].verdict for n in (3, 4)] == [HOLDS, HOLDS]
    with pytest.raises(InputError, match="101 eigenfaces"):
        studies.compare_projections(faces, panels, [20, 110], repeats=1)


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
