"""The notebook `fisherfaces`, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people
from inprocess import curves, executed
from seeing import correlation, pictures
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import facepca
from facepca import InputError, make_recognizer, studies

FACES = distinct_people(15, 6, spread=60)


def labelled(faces, values, private=()):
    origin = replace(faces.origin, private=frozenset(private))
    return replace(faces, conditions={"hat": np.array(values, dtype=object)}, origin=origin)


@pytest.fixture(scope="module")
def done():
    return executed("fisherfaces", facepca.load_faces(size="23x28"))


def test_the_curve_and_the_pictures_are_those_of_the_package(done):
    drawn = curves(*done.charts("The accuracy on"))["Fisherfaces"]
    assert drawn[-1, 0] == 160 - 40
    for k, accuracy in drawn[::3]:
        method = make_recognizer("fisherfaces", pca_components=int(k))
        assert accuracy == studies.match(method, *done["split"]).accuracy
    packaged = make_recognizer("fisherfaces").fit(done["split"].train).space_.components_
    for (_, picture), w in zip(pictures(done["page"], "From 160")[5:], packaged[:5], strict=True):
        assert abs(correlation(picture, w)) > 0.99
    assert abs(done["u"] @ done["w"]) < 0.3  # in the plane, PCA's direction is the wrong one


def test_glasses_are_predicted_for_new_people(done):
    faces, truth, target = done["faces"], done["truth"], done["results"]["target"]
    assert (target["label"], np.sum(truth == "glasses")) == ("glasses", 119)
    assert list(faces.labels) == ["subject"]
    assert (truth[faces.subjects == "s36"] == "glasses").tolist() == [False] * 8 + [True] * 2
    lasts = KNeighborsClassifier(1), LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    rows, charts = faces.images.reshape(400, -1).astype(float), done.charts("confusion")
    for last, row, chart in zip(lasts, target["methods"], charts, strict=True):
        model, folds = make_pipeline(PCA(50, svd_solver="full"), last), StratifiedGroupKFold(5)
        guess = cross_val_predict(model, rows, truth, groups=faces.subjects, cv=folds)
        assert row["accuracy"] == pytest.approx(np.mean(guess == truth))
        assert row["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(truth, guess))
        written = [int(text.get_text()) for text in chart.texts]
        assert written == confusion_matrix(truth, guess).ravel().tolist()


def test_a_label_that_only_tells_who_it_is_cannot_be_learnt():
    done = executed("fisherfaces", labelled(FACES, np.repeat(["<b>", "b", "b"] * 5, 6)))
    for row in done["results"]["target"]["methods"]:
        assert row["interval"][0] < 0.5 and row["balanced_accuracy"] < 0.75
    assert "not significantly better" in done["finding"] and "<b>”" not in done["page"]


def test_a_label_that_shows_is_learnt_even_from_one_training_image_each():
    faces = distinct_people(40, 2, spread=5)
    faces.images[1::2, :3] = 255
    done = executed("fisherfaces", labelled(faces, ["no", "yes"] * 40))
    assert done["results"]["target"]["methods"][1]["balanced_accuracy"] > 0.95


@pytest.mark.parametrize(
    ("faces", "target"),
    [
        (FACES, None),
        (labelled(FACES, ["a", "b"] * 45, private=["hat"]), None),
        (labelled(FACES, FACES.subjects), "hat"),
        (distinct_people(2, 2)[1:], None),
    ],
)
def test_without_a_label_to_learn_it_says_how_to_add_one(faces, target):
    done = executed("fisherfaces", faces, target=target)
    assert done["results"]["target"] is None and "--manifest people.csv" in done["text"]
    assert "Fisherfaces identify" in done["finding"]


@pytest.mark.parametrize(("target", "message"), [("subject", "another"), ("cap", "no label 'cap'")])
def test_a_wrong_target_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        executed("fisherfaces", FACES, target=target)


def test_the_interval_of_a_balanced_accuracy_covers_it_when_people_differ():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(40), 10)
    rare, covered = who < 10, 0
    for _ in range(300):
        chances = rng.beta(np.where(rare, 1.2, 1.8)[::10], np.where(rare, 0.8, 0.2)[::10])
        right = rng.random(400) < chances[who]
        low, high = studies.accuracy_interval(right, who, np.where(rare, 3, 1))
        covered += low < (0.6 + 0.9) / 2 < high
    assert 0.93 < covered / 300 < 1
