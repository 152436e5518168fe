"""The sentences and tables of a comparison of methods."""

import numpy as np
from helpers import distinct_people

from facepca import studies
from facepca.methods import line_up
from facepca.report import figures, findings
from facepca.scores import Scores
from facepca.studies.rivals import Result

FACES = distinct_people(subjects=8, each=3)
SCHEDULE = studies.plan_tests(FACES, repeats=2)


def standings(subjects=20, **right):
    """One test, in which each method names so many of the subjects rightly."""
    who = np.arange(subjects)
    results = {
        name: Result(None, "No.") if hits is None else Result(Scores.of(who, who < hits), kept=(9,))
        for name, hits in right.items()
    }
    return studies.Standings(line_up(list(right)), {2: results})


def test_the_finding_names_k_the_distance_and_where_the_winner_was_developed():
    text = findings.best_method(standings(eigenfaces=5, recommended=18, ica=None), SCHEDULE)
    assert "“eigenfaces” (K = 9, Mahalanobis distance), identifies 25.0%" in text
    assert "is “recommended”, at 90.0%. It gains +65.0 points" in text
    assert "which is significant" in text and "developed on ORL" in text
    assert text.endswith("Could not run: “ICA”.")


def test_a_tie_and_a_baseline_that_cannot_run():
    found = standings(fisherfaces=None, pixels=7, ica=7)
    text = findings.best_method(found, SCHEDULE)
    assert "cannot run. 2 of 2 methods tie for the best (“pixels” and “ICA”), at 35.0%" in text
    assert "none is compared" in figures.method_gains(found)
    assert "Why “Fisherfaces” cannot run: No." in figures.method_accuracies(found, "")


def test_only_a_significant_gain_has_a_star_and_few_subjects_have_no_interval():
    table = figures.method_gains(standings(eigenfaces=5, pixels=18, ica=6))
    assert "+65.0*<br>" in table and "+5.0<br>" in table
    few = figures.method_gains(standings(4, eigenfaces=0, pixels=4))
    assert "no difference can be significant" in few and "<small>" not in few


def test_the_number_of_comparisons_decides_whether_any_can_be_significant():
    assert "+100.0*" in figures.method_gains(standings(6, eigenfaces=0, pixels=6))
    assert "no difference can" in figures.method_gains(standings(6, eigenfaces=0, pixels=6, ica=6))


def test_tables_and_pictures_give_what_was_really_used():
    found = studies.contest(line_up(["eigenfaces", "without_first_three"]), SCHEDULE)
    used, basis = (
        figures.methods_used(found),
        figures.method_basis(found, "without_first_three", FACES, 4),
    )
    assert ">7, 15<" in used and ">4, 12<" in used and "Mahalanobis" in used
    assert "no. 8" in basis and "no. 3" not in basis
    assert "learnt from 24 images" in figures.method_basis(found, "ica", FACES)
    assert "second training image" in figures.method_basis(found, "fisherfaces", FACES[::3])


def test_the_protocol_says_what_it_leaves_out():
    text = findings.tests_planned(studies.plan_tests(FACES[:-1]))
    assert "1 or 2 of each" in text and "to train on 5 each" in text
    assert "Only 7 of the 8 subjects" in text


def test_the_figures_of_the_damage_stand_in_its_table():
    stress = studies.StressTest(line_up(["pixels", "recommended"]), FACES.split(), most=6)
    assert "on 6 test images" in figures.spoilt(stress, "shift")
    moderate = stress.moderate()
    text, table = findings.damage(stress, moderate, {}), figures.method_accuracies(moderate, "")
    shares = [word.strip(".,") for word in text.split() if "." in word and "%" in word]
    assert len(shares) >= 3 and all(f">{share}<" in table for share in shares)
    assert "6 of the 8 test images" in text


def test_pictures_of_descriptions():
    assert figures.fine_texture(FACES).count("<img") == 3
    assert "version 1" in figures.versions_and_edges(FACES)
