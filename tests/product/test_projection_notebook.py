"""The loops and verdicts of `random_projection`."""

import numpy as np
import pytest
from byhand import opened
from helpers import distinct_people
from inprocess import curves, executed
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from facepca import studies
from facepca.report import words

FACES = distinct_people(12, 8, (8, 8), spread=80)  # more images than pixels, so no axes are turned
ROWS = FACES.images.reshape(len(FACES), -1).astype(float)
ONE, VOTE, MAHALANOBIS = "one projection", "vote of five", "PCA, Mahalanobis"


@pytest.fixture(scope="module")
def done():
    return executed("random_projection", FACES, component_counts=[2, 12], repeats=1)


def accuracies(results):
    rows = results["curves"]
    return {(row["panel"], row["method"], row["n_components"]): row["accuracy"] for row in rows}


def nearest_neighbour(points, roles):
    nearest = cdist(points[roles.test], points[roles.gallery]).argmin(axis=1)
    return np.mean(FACES.subjects[roles.gallery][nearest] == FACES.subjects[roles.test])


def by_pca(roles, k, whiten=False):
    k = min(k, len(roles.train) - 1)
    pca = PCA(k, whiten=whiten, svd_solver="full").fit(ROWS[roles.train])
    return nearest_neighbour(pca.transform(ROWS), roles)


def pooled(done, method, k, panels=None):
    """The recorded accuracies, weighted by each protocol's test images."""
    trials = [trial for trial in done["trials"] if panels is None or trial.panel in panels]
    each = [accuracies(done["results"])[str(trial.panel), method, k] for trial in trials]
    return np.average(each, weights=[len(trial.roles.test) for trial in trials])


def test_every_accuracy_is_that_of_a_fit_on_the_training_images_alone(done):
    recorded = accuracies(done["results"])
    for panel, roles, _, seeds in done["trials"]:
        assert len({*roles.train, *roles.gallery, *roles.test}) == sum(map(len, roles))
        assert len(set(seeds)) == 5
        five = [ROWS @ np.random.RandomState(seed).normal(size=(12, 64)).T for seed in seeds]
        for k in (2, 12):
            expected = {
                "PCA": by_pca(roles, k),
                MAHALANOBIS: by_pca(roles, k, whiten=True),
                ONE: nearest_neighbour(five[0][:, :k], roles),
                VOTE: studies.score_vote(FACES, roles, [y[:, :k] for y in five]).accuracy,
            }
            for method, accuracy in expected.items():
                assert recorded[str(panel), method, k] == pytest.approx(accuracy)


def test_each_chart_draws_its_protocol_s_accuracies(done):
    recorded = accuracies(done["results"])
    for panel, axes in zip(done["panels"], done.charts("The mean of"), strict=True):
        assert list(curves(axes)) == ["PCA", ONE, VOTE]
        for method, points in curves(axes).items():
            expected = [(k, recorded[str(panel), method, k]) for k in (2, 12)]
            np.testing.assert_allclose(points, expected)


def test_each_effect_is_the_difference_that_it_names(done):
    def gap(a, b, k, panels=None):
        return pooled(done, a, k, panels) - pooled(done, b, k, panels)

    kinds = done["same_subjects"], done["other_subjects"]
    most = [kind[0] for kind in kinds]
    fewest = [kind[-1] for kind in kinds]
    assert all(a.gallery > b.gallery for a, b in zip(most, fewest, strict=True))

    def by_gallery(method):
        return np.mean(
            [pooled(done, method, k, most) - pooled(done, method, k, fewest) for k in (2, 12)]
        )

    ((own, other),) = done["paired_splits"]
    expected = [
        [np.mean([by_pca(own, k) - by_pca(other, k) for k in (2, 12)])],
        [gap("PCA", ONE, 2), gap("PCA", ONE, 2) - gap("PCA", ONE, 12)],
        [gap(ONE, "PCA", 12, done["other_subjects"])] * 2,
        [by_gallery("PCA"), by_gallery(ONE)],
        [np.mean([gap(VOTE, ONE, k) for k in (2, 12)])],
        [gap(MAHALANOBIS, "PCA", 12)],
    ]
    for number, claim in enumerate(done["results"]["claims"]):
        differences = [effect["difference"] for effect in claim["effects"]]
        assert all(differences)  # or a flipped sign would pass
        # The galleries' test images differ, and the test weighs each subject by both sides' images.
        tolerance = 0.02 if number == 3 else 1e-5
        assert differences == pytest.approx(expected[number], abs=tolerance)


def test_the_rules_for_a_verdict(done):
    for rule, intervals in {
        "positive": [(0.01, 0.1), (-0.1, 0.1), (-0.1, -0.01)],
        "a_lead": [(0.005, 0.1), (-0.1, 0.1), (0.001, 0.005)],
        "close": [(-0.02, 0.02), (0, 0.1), (0.06, 0.1)],
    }.items():
        found = [done[rule](studies.Interval(*ends)) for ends in intervals]
        assert found == ["holds", "undecided", "does not hold"]
    assert done["close"](studies.Interval(-0.1, -0.06)) == "does not hold"
    assert done["overall"](["holds", "undecided"]) == "undecided"
    assert done["overall"](["holds", "does not hold", "undecided"]) == "does not hold"


def test_a_claim_holds_only_if_its_corrected_intervals_say_so(done):
    claims = done["results"]["claims"]
    for number, claim in enumerate(claims, 1):
        rules = ["close", "a_lead"] if number == 3 else ["positive"] * len(claim["effects"])
        verdicts = []
        for rule, effect in zip(rules, claim["effects"], strict=True):
            verdicts.append(done[rule](studies.Interval(*effect["interval"])))
            assert effect["verdict"] == verdicts[-1]
        assert claim["verdict"] == done["overall"](verdicts)
        assert f"{claim['claim']} {claim['verdict']}" in done["text"]

    alone = studies.compare(*done["gap"](VOTE, ONE))
    assert claims[4]["effects"][0]["p_value"] == pytest.approx(8 * alone.p_value, abs=1e-5)


def test_every_figure_of_the_finding_is_in_a_table(done):
    a, b, c = (words.percent(pooled(done, method, 12)) for method in ("PCA", ONE, VOTE))
    assert f"PCA scores {a}, one random projection {b} and a vote of five {c}" in done["finding"]
    row = done["text"].split("All protocols")[1].split()
    assert row[1:6:2] == [a, b, c]

    verdicts = [claim["verdict"] for claim in done["results"]["claims"]]
    counts = [verdicts.count(verdict) for verdict in ("holds", "does not hold", "undecided")]
    assert len(set(counts)) == 3  # or a mix-up would pass
    tally = f"confirms {counts[0]} and refutes {counts[1]}. The rest stay open."
    assert tally in done["finding"] and f"{tally} Each effect" in done["text"]


def test_the_histograms_hold_squared_distances_after_over_before(done):
    first, second = np.triu_indices(60, 1)
    differences = ROWS[first] - ROWS[second]
    directions = np.random.RandomState(0).normal(size=(64, 64))
    for k, ratios in zip((6, 64), done["ratios"].values(), strict=True):
        after = np.square(differences @ directions[:k].T).mean(axis=1)
        np.testing.assert_allclose(ratios, after / np.square(differences).sum(axis=1))


def test_a_claim_that_is_added_by_hand_joins_the_table():
    with opened("random_projection", FACES[:48], component_counts=[4], repeats=1) as desk:
        desk.run_all()
        desk.edit("claims = {", 'claims = {"Mine.": [Effect("Vote − PCA", gap(VOTE, PCA))],')
        table = desk.run("family = []")
    assert "Of 7 claims" in table and "Vote − PCA" in table


def test_the_figures_are_near_an_independent_trial(orl):
    sizes = {"same_gallery_sizes": 3, "other_gallery_sizes": 5, "component_counts": 100}
    results = executed("random_projection", orl, **sizes)["results"]
    found = [value for key, value in accuracies(results).items() if key[1] != MAHALANOBIS]
    np.testing.assert_allclose(found, [0.882, 0.834, 0.864, 0.936, 0.924, 0.942], atol=0.02)
    verdicts = [claim["verdict"] for claim in results["claims"]]
    assert [verdicts[n] for n in (0, 1, 3, 4)] == ["holds", "not tested", "not tested", "holds"]


def test_data_too_small_for_any_protocol_tests_no_claim():
    done = executed("random_projection", distinct_people(2, 2))
    assert [claim["verdict"] for claim in done["results"]["claims"]] == ["not tested"] * 6
    assert done["results"]["curves"] == [] and "too few images" in done["finding"]
