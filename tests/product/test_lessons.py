"""`primer`, `explore`, `views`, `eigenfeatures` and `extensions`, against plain NumPy."""

import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people
from inprocess import bars, executed
from seeing import correlation, pictures, shows

import facepca
from facepca.photos import Photo, samples
from facepca.sources import extras

CLOUD = "[[3, 1.6], [1.6, 1.3]]"


@pytest.mark.parametrize(
    "covariance",
    [[[3, -1.6], [-1.6, 1.3]], [[0, 0], [0, 2]], [[1, 3], [3, 9]], [[0, 0], [0, 0]]],
    ids=str,
)
def test_the_primer_takes_any_covariance(covariance):
    done = executed("primer", distinct_people(3, 4), (CLOUD, str(covariance)))
    share = int(re.search(r"u₁ keeps (\d+)%", done["text"])[1]) / 100
    expected = np.linalg.eigvalsh(covariance)[-1] / (np.trace(covariance) or 1)
    assert share == pytest.approx(expected, abs=0.03)


def test_the_primer_against_a_plain_svd():
    named = np.repeat(["<b>x</b>", "张三", "c"], 10)
    done = executed("primer", replace(distinct_people(3, spread=40), subjects=named))
    rows = done["split"].train.images.reshape(12, -1)
    values = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2 / len(rows)
    assert f"With {(values.cumsum() <= 0.9 * values.sum()).sum() + 1} numbers" in done["finding"]
    for row in done["results"]["errors"]:
        expected = pytest.approx(values[row["n_components"] :].sum() / 2, abs=0.51)
        assert row["formula"] == expected and row["training"] == expected
        assert f"{row['formula']:,} {row['training']:,} {row['test']:,}" in done["text"]
    (chart,) = done.charts("The variance kept")
    np.testing.assert_allclose(chart.lines[0].get_ydata(), (values.cumsum() / values.sum())[:-1])
    keys = [label for label, _ in pictures(done["page"], "hollow")]
    assert keys == ["A, <b>x</b>", "B, 张三", "C, c"]


def test_one_eigenface_is_enough_for_the_primer():
    text = executed("primer", distinct_people(2, 2))["text"]
    assert "their 1 eigenface." in text and "no plane" in text and "hollow" not in text


@pytest.fixture(scope="module")
def explore(orl):
    return executed("explore", orl)


def test_a_move_refits_nothing(explore, monkeypatch):
    monkeypatch.setattr(facepca.Eigenfaces, "fit", None)
    sharpen, walk, morph = (explore[name] for name in ("sharpen", "walk", "morph"))
    assert sharpen(1, 159).count("error 0.0<") == 1 and "error 0.0" not in sharpen(1, 20)
    assert walk(1, 2.0).assets[2].uri != walk(1, -2.0).assets[2].uri
    assert morph("s1", "s2", 0.2).assets[1].uri != morph("s1", "s2", 0.8).assets[1].uri
    right = ["is right" in explore["sort_gallery"](n, "mahalanobis", 50) for n in range(1, 81)]
    assert right == explore["matches"].correct.tolist()
    assert "reject rate is 100.0%, and the false accept rate 0.0%" in explore["decide"](0.0)


def test_the_training_image_shows_the_same_subject(explore, split_a):
    for number in (3, 44, 80):
        subject = split_a.test.subjects[number - 1]
        label, picture = pictures(explore["sharpen"](number, 5))[2]
        assert label == f"training image, {subject}"
        assert shows(picture, split_a.train.of(subject).images[0])


def test_a_photograph_is_shown_or_refused_under_its_name(explore):
    shown = explore["photograph"](Photo("<me>.jpg", samples.portraits()["Grace Hopper"]))
    assert "&lt;me&gt;.jpg" in shown and shown.count("<img") == 7
    assert explore["photograph"](Photo("a", None, "it is empty")).startswith("a cannot be used")


def test_explore_runs_whole_without_opencv(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    extras.opencv.cache_clear()
    done = executed("explore", distinct_people(), gallery="7-10 except subject=s1")
    assert "needs the extra facepca[photos]" in done["text"] and "Six views" in done["finding"]
    stranger = done["sort_gallery"](1, "euclidean", 3)
    assert "The gallery has no image of s1" in stranger and "wrong" not in stranger


def test_one_view_is_compared_with_nothing():
    faces = distinct_people(4, 6, (12, 20))
    symmetric = np.maximum(faces.images, faces.images[:, :, ::-1])
    done = executed("views", replace(faces, images=symmetric))
    assert list(done["spaces"]) == ["frontal"] and "only one eigenspace" in done["finding"]
    assert not re.search("diagonal|minus|One space|significant", done["text"])


def test_views_state_their_k_and_what_was_left_out():
    labelled = replace(distinct_people(4, 6), views=np.array(["<b>", "r", None] * 8, dtype=object))
    done = executed("views", labelled, known="1-3")
    assert "<b>: 4 images, K = 3" in done["text"] and "no view: 8 images" in done["finding"]
    assert "One space, K = 6" in done["text"] and "agree everywhere" in done["text"]
    assert "estimate" not in done["text"]


def test_the_finding_on_regions_is_that_of_the_table():
    done = executed("eigenfeatures", distinct_people(8, spread=30))
    found, tests, split = done["found"], done["tests"], done["split"]
    hidden = [
        facepca.studies.match(facepca.make_recognizer("patches"), *split[:2], tests[name]).accuracy
        for name in ("eyes hidden", "mouth hidden", "random box")
    ]
    assert found["16 patches"]["occluded"].accuracy == pytest.approx(np.mean(hidden))
    assert f"is {np.mean(hidden):.1%} with 16 patches" in done["finding"]
    assert "K = 6 to 30 in each region" in done["text"]  # a patch has as few as six pixels
    for case, gain in done["gains"].items():
        assert ("{} ({})".format(*case) in done["text"]) == gain.agree
    assert any(gain.agree for gain in done["gains"].values())


def whitened_cosines(train, gallery, test, k):
    rows = [part.reshape(len(part), -1).astype(float) for part in (train, gallery, test)]
    mean = rows[0].mean(axis=0)
    _, s, basis = np.linalg.svd(rows[0] - mean, full_matrices=False)
    z, y = ((part - mean) @ basis[:k].T / s[:k] for part in rows[1:])
    return (z / np.linalg.norm(z, axis=1)[:, None]) @ (y / np.linalg.norm(y, axis=1)[:, None]).T


def test_the_gains_of_regions_are_over_the_whole_face():
    done = executed("eigenfeatures", distinct_people(12, spread=90), n_components=4)
    train, gallery, test = done["split"]
    nearest = whitened_cosines(train.images, gallery.images, test.images, 4).argmax(axis=0)
    accuracy = {
        (r["regions"], r["condition"]): r["accuracy"] for r in done["results"]["accuracies"]
    }
    whole = np.mean(gallery.subjects[nearest] == test.subjects)
    assert accuracy["whole face", "clean"] == pytest.approx(whole)
    assert len({accuracy[name, "clean"] for name in ("whole face", "eyes", "16 patches")}) == 3
    drawn = bars(*done.charts("minus that of the whole face"))
    for gain in done["results"]["gains"]:
        case = gain["regions"], gain["condition"]
        expected = pytest.approx(accuracy[case] - accuracy["whole face", case[1]])
        assert gain["difference"] == expected and drawn[", ".join(case)][0] == expected


def test_extensions_shows_the_eigenfaces_of_its_sample_and_stops_on_too_few():
    done = executed("extensions", faces := distinct_people(4, 4, (24, 20), spread=40))
    rows = faces.images.reshape(16, -1).astype(float)
    _, s, basis = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    for caption, vectors in {"Eigenfaces. Do": basis, "that remain": basis[3:]}.items():
        for (_, picture), u in zip(pictures(done["page"], caption), vectors, strict=False):
            assert abs(correlation(picture.resize((20, 24)), u)) > 0.9
    assert f"hold {(s[:3] ** 2).sum() / (s**2).sum():.1%}" in done["finding"]
    few = executed("extensions", distinct_people(2, 2)[1:])
    assert "need two subjects" in few["finding"] and "<figure" not in few["page"]
