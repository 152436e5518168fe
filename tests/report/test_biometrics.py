import csv

import numpy as np
import pytest
from helpers import command, distinct_people, record, write
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances, roc_auc_score

from facepca import Eigenfaces, FaceSet, studies
from facepca.report import charts, figures, findings, words
from facepca.studies import Intruders, Trial, Verification

HARD = distinct_people(8, 6, spread=110)
KNOWN = "1-3 except first 2 subjects"
METRIC = "mahalanobis"


@pytest.fixture
def marks(monkeypatch):
    """The points that line charts mark, in place of the charts."""
    found = {}
    monkeypatch.setattr(charts, "lines", lambda *_, marks, **__: found.update(marks) or "")
    return found


def test_the_headline_is_marked_on_its_chart_and_stands_in_its_table(split_a, marks):
    trial = Trial(Eigenfaces(50), split_a)
    found = Intruders.of(trial, METRIC, 0.01)
    named, admitted = found.opened.identified, found.opened.false_accepts
    finding = findings.beyond_accuracy(trial, trial.matches(), METRIC, found)
    share = words.percent(named.accuracy)
    assert "88.8% of the 80 test images" in finding and f"{share} of the known" in finding
    assert share in figures.open_set(found, 0.01)
    assert marks == {f"our threshold: {share} named rightly": (admitted.accuracy, named.accuracy)}


@pytest.mark.parametrize(
    ("roles", "one_out", "said", "unsaid"),
    [
        ((KNOWN, KNOWN, "4-6"), False, "own intruders: 2 subjects (s1, s2), with 6 test", "held"),
        (("1-3", KNOWN, "4-6"), False, "training images include 2 of these", "held"),
        ((), False, "ROC on held-out subjects, with 6 eigenfaces", "own intruders"),
        ((), True, "cannot rest on it", "own intruders"),
    ],
)
def test_the_intruder_roc_says_who_the_intruders_are(roles, one_out, said, unsaid, marks):
    trial = Trial(Eigenfaces(6), HARD.split(*roles), one_out)
    text = figures.intruder_roc(Intruders.of(trial, METRIC, 0.1), trial, METRIC)
    assert said in text and unsaid not in text and "hand in this curve" in text


def test_an_intruder_roc_is_called_better_than_guessing_only_if_its_interval_is(split_a, marks):
    same = distinct_people(1, 48, spread=20).images  # nobody can be told from anybody
    hopeless = FaceSet.from_arrays(same, HARD.subjects).split()
    for split, verdict in [(split_a, "is better"), (hopeless, "does not show")]:
        trial = Trial(studies.eigenfaces(None), split)
        assert verdict in figures.intruder_roc(Intruders.of(trial, METRIC, 0.1), trial, METRIC)


def test_leave_one_out_says_what_it_leaves_out_and_each_k_that_it_used():
    faces = HARD[5:]  # s1 keeps one image
    split = faces.split("2-5", "2-5", "6")
    share = Eigenfaces(8).fit(split.used[1:].images).variance_kept_  # near it, the folds differ
    trial = Trial(Eigenfaces(share), split, True)
    matches = trial.matches()
    for text in (
        figures.baseline(trial, matches, METRIC),
        findings.beyond_accuracy(trial, matches, METRIC, None),
    ):
        assert "8 to 9 eigenfaces" in text and "Not used: 7 of the 43 images" in text
        assert "only image: 1 image" in text


def test_a_section_that_the_data_cannot_support_says_so(marks):
    split = distinct_people(2, 2)[1:].split()
    trial = Trial(Eigenfaces(1), split)
    matches, variants = trial.matches(), trial.variants(METRIC)
    changes = studies.compare_all([(variant, matches) for variant in variants.values()])
    assert "too few subjects" in figures.intruder_roc(None, trial, METRIC)
    assert "this data lacks" in figures.three_protocols(trial, matches, trial.left_out(), METRIC)
    assert "no difference can be" in figures.changed_settings(trial, matches, variants, changes)
    apart = Verification(np.array([1.0]), np.array([2.0]))
    assert "DET curve is left out" in figures.claim_curves(apart, (0, 0.5))


def test_a_correction_that_rules_out_significance_is_named_once():
    trial = Trial(Eigenfaces(4), distinct_people(7, 6, spread=110).split())
    matches, variants = trial.matches(), trial.variants(METRIC)
    changes = studies.compare_all([(variant, matches) for variant in variants.values()])
    said = "no difference can be significant after the correction for the number of comparisons.<"
    assert said in figures.changed_settings(trial, matches, variants, changes)


def test_short_lists_and_confusions_on_orl(split_a, marks):
    matches = Trial(Eigenfaces(50), split_a).matches()
    assert "worst place is 17 of 40" in figures.short_lists(matches)
    assert marks == {"5 names: 96.3%": (5, 77 / 80)}
    assert "Subjects with an error: 7 of the 40" in figures.confused(matches)


@pytest.mark.slow
def test_the_feret_assignment_in_one_command(tmp_path):
    images = distinct_people(60, 2, spread=60).images
    names = [f"{s}/{n:05}_940128_{s}.pgm" for n in range(1, 61) for s in ("fa", "fb")]
    write(tmp_path / "feret", dict(zip(names, images, strict=True)))
    known = "fa/* except first 50 subjects"
    options = ["-p", "train", known, "-p", "gallery", known, "-p", "test", "fb/*"]
    options += ["-p", "n_components", 0.95, "--out", tmp_path / "out"]
    command("run", "evaluation", "--data", tmp_path / "feret", *options)

    fa, fb = (images[start::2].reshape(60, -1).astype(float) for start in (0, 1))
    pca = PCA(0.95, whiten=True).fit(fa[50:])
    least = pairwise_distances(pca.transform(fa[50:]), pca.transform(fb)).min(axis=0)
    results = record(tmp_path / "out", "evaluation")["results"]
    assert results["intruders"]["images"] == 50 and results["total"] == 10
    assert results["intruders"]["roc_area"] == pytest.approx(
        roc_auc_score(np.arange(60) < 50, least)
    )
    assert results["leave_one_out"]["total"] == 20  # the intruders' fa images have no role
    rows = csv.DictReader((tmp_path / "out/evaluation.csv").read_text("utf-8-sig").splitlines())
    assert [row["correct"] == "" for row in rows] == [True] * 50 + [False] * 10


@pytest.mark.slow
def test_the_report_rests_on_leave_one_out_when_that_is_the_protocol(tmp_path):
    write(tmp_path / "set", {f"{n}.pgm": i for n, i in zip(HARD.names, HARD.images, strict=True)})
    options = ["-p", "protocol", "leave-one-out", "-p", "n_components", 30, "--out", tmp_path / "o"]
    command("run", "evaluation", "--data", tmp_path / "set", *options)
    results = record(tmp_path / "o", "evaluation")["results"]
    assert (results["split"]["protocol"], results["n_components"]) == ("leave-one-out", 30)
    assert results["total"] == 48 and results["correct"] == results["leave_one_out"]["correct"]
    assert results["cumulative_match"][0] == results["accuracy"] and results["intruders"] is None
    assert sum(row["times"] for row in results["confusions"]) == 48 - results["correct"]
