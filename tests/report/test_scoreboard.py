"""Comparing methods: the protocols, the refusals and the gains."""

import re
from dataclasses import replace

import numpy as np
import pytest
from byhand import visible
from helpers import distinct_people
from sklearn.decomposition import PCA

from facepca import InputError, make_recognizer, studies
from facepca.methods import Features, line_up
from facepca.report import Scoreboard, findings
from facepca.scores import Scores
from facepca.studies import ByMethod, Result, Standings

FACES = distinct_people(subjects=8, each=6, spread=130)


def results(**hits):
    """One test, in which each method identifies so many of 20 subjects."""
    who = np.arange(20)
    return ByMethod({name: Result(Scores.of(who, who < n), (8, 9)) for name, n in hits.items()})


@pytest.mark.parametrize(
    ("options", "tests"),
    [
        ({}, {1: 10, 2: 10, 5: 10}),
        ({"sizes": [3, 1], "repeats": 2}, {1: 2, 3: 2}),
        ({"protocol": "random:4"}, {4: 10}),
        ({"protocol": "leave-one-out"}, {"leave-one-out": 48}),
        ({"protocol": "leave-one-out", "selectors": (1, 1, 2)}, {"leave-one-out": 16}),
        ({"selectors": (None, None, "1-2")}, {"given": 1}),
    ],
)
def test_protocols(options, tests):
    _, planned, split = studies.plan_tests(FACES, **options)
    assert [(test, len(splits)) for test, splits in planned.items()] == list(tests.items())
    assert (split is not None) == ("given" in tests)


def test_usual_sizes_fit_the_data_and_given_ones_must():
    few = FACES[FACES.numbers <= 3]
    assert list(studies.plan_tests(few)[1]) == [1, 2]
    with pytest.raises(InputError, match="5 images"):
        studies.plan_tests(few, sizes=[5])
    with pytest.raises(InputError, match="is empty"):
        studies.plan_tests(few, sizes=[])
    with pytest.raises(InputError, match="cannot go with"):
        studies.plan_tests(few, protocol="random:1", sizes=[2])


def test_a_result_joins_its_splits_and_keeps_each_k():
    splits = [studies.random_splits(FACES, n, 1)[0] for n in (2, 1, 2)]
    for name, kept in (("eigenfaces", (7, 15)), ("pixels", ())):
        result = studies.evaluate_methods(line_up([name], name), FACES, {0: splits})[0][name]
        plain = [studies.match(make_recognizer(name), *roles.of(FACES)) for roles in splits]
        assert result.scores.by_split.tolist() == [one.accuracy for one in plain]
        assert result.kept == kept


def test_a_method_that_cannot_run_says_why_and_the_rest_come():
    lineup = line_up(["fisherfaces", PCA(12), Features(FACES.names, np.eye(48)), "pixels"])
    ready = studies.FittedMethods(lineup, FACES[::6], FACES[::6]).identify(FACES[1::6])
    refused = ready.refused
    assert list(ready) == ["pixels"] and "two different training" in refused["fisherfaces"]
    assert refused["PCA"].startswith("ValueError: n_components=12")
    assert "cannot describe" in refused["Features"]


def test_a_fault_in_a_built_in_method_is_not_hidden():
    with pytest.raises(KeyError):
        studies.for_each_method(line_up(["pixels"]).methods, lambda *_: {}["fault"])


def test_gains_are_corrected_for_their_number():
    found = results(eigenfaces=5, pixels=12, ica=5)
    tests = {"all": found, "no baseline": results(pixels=12, ica=5)}
    gains = Standings(line_up(["eigenfaces", "pixels", "ica"]), tests).gains
    alone = studies.compare(found["pixels"].scores, found["eigenfaces"].scores)
    assert gains["all"]["pixels"].p_value == 2 * alone.p_value < 1
    assert "eigenfaces" not in gains["all"] and gains["all"]["ica"].agree
    assert not gains["no baseline"]


@pytest.mark.parametrize(
    ("hits", "ending"),
    [
        ((5, 15, 2), "75.0%, by “pixels”. The lead over “eigenfaces”, +50.0 .* is significant."),
        ((5, 2, 7), "35.0%, by “ICA”. The lead over “eigenfaces”, +10.0 .* is not significant."),
        ((9, 9, 2), "45.0%, by “eigenfaces”, “pixels”."),
    ],
)
def test_the_leader_is_the_best_method_and_only_a_real_lead_is_significant(hits, ending):
    names = ["eigenfaces", "pixels", "ica"]
    standings = Standings(line_up(names), {"all": results(**dict(zip(names, hits, strict=True)))})
    expected = "the highest accuracy is " + ending.replace("+", r"\+")
    assert re.fullmatch(expected, findings.leader(standings, "all"))


def test_a_lead_among_too_few_people_gets_no_interval():
    who = np.arange(4)
    found = {"pixels": Result(Scores.of(who, who < 1)), "ica": Result(Scores.of(who, who < 4))}
    said = findings.leader(Standings(line_up(list(found)), {1: ByMethod(found)}), 1)
    assert said.endswith("+75.0 points. With 4 tested subjects, no difference can be significant.")


@pytest.mark.parametrize("own_first", [True, False])
def test_a_method_of_ones_own_never_takes_the_place_of_a_built_in_one(own_first):
    given = ["fisherfaces", {"Fisherfaces": PCA(3)}]
    lineup = line_up(["pixels", given[::-1] if own_first else given])
    standings = Standings(lineup, {"all": results(pixels=3, fisherfaces=18, Fisherfaces=9)})
    table = visible(Scoreboard(standings).accuracies("All"))
    assert "Fisherfaces 90.0%" in table and "Fisherfaces (yours) 45.0%" in table


def test_the_rows_of_a_record():
    standings = Standings(line_up(["eigenfaces", "ica"]), {"sad": results(eigenfaces=5, ica=12)})
    first, second = standings.rows("tested", kind="mood")
    expected = {"kind": "mood", "tested": "sad", "method": "ica", "correct": 12, "total": 20}
    assert second.items() >= (expected | {"n_components": 9, "metric": "cosine"}).items()
    assert first["gain"] is None and second["gain"].difference == pytest.approx(7 / 20)


def test_conditions_leave_out_copies_and_the_split():
    images, labels = FACES.images.copy(), np.where(FACES.numbers < 3, "neutral", "sad")
    images[2] = images[0]
    faces = replace(FACES, images=images, conditions={"mood": labels, "split": labels})
    ((kind, plainest, known, tests),) = studies.conditions(faces)
    assert (kind, plainest, len(known), len(tests["sad"])) == ("mood", "neutral", 16, 31)
