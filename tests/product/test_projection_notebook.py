"""The loops and verdicts of `random_projection`."""

import nbformat
import numpy as np
import pytest
from helpers import ROOT, distinct_people
from inprocess import executed

import facepca
from facepca import studies
from facepca.methods import Recognizer
from facepca.report import words


def studied(faces=None, **given):
    done = executed("random_projection", faces, **given)
    return done["results"], f"{done['finding']} {done['text']}", done


def curves(results):
    rows = results["curves"]
    return {(row["panel"], row["method"], row["n_components"]): row["accuracy"] for row in rows}


def test_the_rules_for_a_verdict():
    cells = nbformat.read(ROOT / "notebooks/random_projection.ipynb", 4).cells
    (source,) = (cell.source for cell in cells if "def positive(" in cell.source)
    exec(source, rules := {})
    for rule, intervals in {
        "positive": [(0.01, 0.1), (-0.1, 0.1), (-0.1, -0.01)],
        "close": [(-0.02, 0.02), (0, 0.1), (0.06, 0.1)],
    }.items():
        found = [rules[rule](studies.Interval(*ends)) for ends in intervals]
        assert found == ["holds", "undecided", "does not hold"]
    assert rules["positive"](studies.Interval(0.001, 0.005), least=0.01) == "does not hold"


@pytest.mark.slow
def test_the_figures_are_near_an_independent_trial():
    results = studied(same_gallery_sizes=3, other_gallery_sizes=5, component_counts=100)[0]
    found = [value for key, value in curves(results).items() if key[1] != "PCA, Mahalanobis"]
    np.testing.assert_allclose(found, [0.882, 0.834, 0.864, 0.936, 0.924, 0.942], atol=0.02)
    verdicts = [claim["verdict"] for claim in results["claims"]]
    assert [verdicts[n] for n in (0, 1, 3, 4)] == ["holds", "not tested", "not tested", "holds"]


def test_each_effect_is_a_difference_of_curves_weighted_by_test_images():
    faces = distinct_people(9, 6, spread=90)
    results, page, done = studied(faces, component_counts=[2, 8], repeats=1)
    accuracy, rng = curves(results), np.random.default_rng(0)
    for panel, axes in zip(done["panels"], done.charts("The mean of"), strict=True):
        for line in axes.lines:
            expected = [(k, accuracy[str(panel), line.get_label(), k]) for k in (2, 8)]
            np.testing.assert_allclose(line.get_xydata(), expected)
    tests = {}
    for panel in studies.panels_for(faces):
        roles, _ = panel.draw(faces, rng), rng.integers(2**32, size=5)
        tests[str(panel)] = len(roles.test)
        for method, metric in [("PCA", "euclidean"), ("PCA, Mahalanobis", "mahalanobis")]:
            plain = studies.evaluate(Recognizer(facepca.Eigenfaces(8), metric), faces, [roles])
            assert accuracy[str(panel), method, 8] == pytest.approx(plain.accuracy)

    def pooled(method, k):
        return np.average([accuracy[p, method, k] for p in tests], weights=list(tests.values()))

    early, late = (pooled("PCA", k) - pooled("one projection", k) for k in (2, 8))
    effects = [[e["difference"] for e in claim["effects"]] for claim in results["claims"]]
    assert effects[1] == pytest.approx([early, early - late])
    assert effects[5] == pytest.approx([pooled("PCA, Mahalanobis", 8) - pooled("PCA", 8)])
    assert f"PCA scores {words.percent(pooled('PCA', 8))}" in page


def test_data_too_small_for_any_protocol_tests_no_claim():
    results, page, _ = studied(distinct_people(2, 2))
    assert [claim["verdict"] for claim in results["claims"]] == ["not tested"] * 6
    assert results["curves"] == [] and "too few images" in page
