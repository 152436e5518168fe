"""The notebook `pcanet`."""

import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people
from inprocess import executed

import facepca
from facepca import make_recognizer, studies
from facepca.methods import PCANet
from facepca.report import words

ORL = facepca.load_faces(size="23x28")
FACES = ORL[:120][ORL[:120].numbers <= 6]
ROLES = {"train": "1-2", "gallery": "3-4", "test": "5-6"}


@pytest.fixture(scope="module")
def done():
    """A run, with every face that any PCANet was fitted on."""
    learnt = []
    fit = PCANet.fit_described

    def noting(self, described, subjects=None):
        learnt.extend(described)
        return fit(self, described, subjects)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PCANet, "fit_described", noting)
        names = executed("pcanet", FACES, first_filters=3, second_filters=4, **ROLES)
    names["learnt"] = np.array(learnt)
    return names


def row(done, method, test):
    rows = done["results"]["methods"]
    (found,) = [one for one in rows if (one["method"], one["tested"]) == (method, test)]
    return found


def test_the_accuracies_are_those_of_plain_fits(done):
    train, gallery, test = FACES.split(**ROLES)
    one_each = done["one_each"]
    assert len(one_each) == 12 and set(one_each.names) < set(gallery.names)
    cases = {
        "clean": (train, gallery, test),
        "side lighting": (train, gallery, studies.disturb(test, "side lighting", 0.9)),
        "shifted": (train, gallery, studies.disturb(test, "shift", 0.1)),
        "one image": (one_each, one_each, test),
    }
    network = make_recognizer("pcanet", first_filters=3, second_filters=4)
    for name, recognizer in (("pcanet", network), ("eigenfaces", make_recognizer("eigenfaces"))):
        for case, sets in cases.items():
            assert row(done, name, case)["correct"] == studies.match(recognizer, *sets).hits


def test_no_network_learns_from_a_test_image(done):
    tested = PCANet().describe(FACES.split(**ROLES).test.images)
    differences = np.abs(done["learnt"][:, None, ::4, ::4] - tested[:, ::4, ::4]).mean(axis=(2, 3))
    assert len(done["learnt"]) > 50 and differences.min() > 1


def test_the_finding_gives_each_method_its_own_figures(done):
    ours, plain, random = (
        row(done, name, "side lighting")["accuracy"]
        for name in ("pcanet", "eigenfaces", "random filters")
    )
    clean = row(done, "pcanet", "clean")["accuracy"]
    first, second, third = re.split("light, eigenfaces|light, random filters", done["finding"])
    assert f"{words.percent(clean)} of the clean test images, and {words.percent(ours)}" in first
    for sentence, accuracy in ((second, plain), (third, random)):
        gain = words.points(accuracy - ours) if accuracy != ours else "0"
        assert f"get {words.percent(accuracy)}. Their difference from PCANet, {gain}" in sentence
    assert plain < ours and "is significant" in second and "is not significant" in third


def test_the_random_filters_are_not_learnt_and_ignore_brightness(done):
    one = done["RandomNet"]().fit(FACES.images[:2])
    other = done["RandomNet"]().fit(FACES.images[2:4])
    np.testing.assert_array_equal(one.second_, other.second_)
    np.testing.assert_allclose(one.first_.sum(axis=(1, 2)), 0, atol=1e-5)
    assert not np.allclose(one.first_, one.second_[:4])


def test_the_chart_shows_the_counts_of_the_middle_cell(done):
    face, lit, _ = done.charts("middle cell")
    for axes, image in ((face, done["face"]), (lit, done["lit_face"])):
        codes = done["network"].codes(image[None])[0, 0]
        assert codes.shape == (79, 65)
        expected = np.bincount(codes[36:44, 28:38].ravel(), minlength=16)
        assert [bar.get_height() for bar in axes.patches] == expected.tolist()


@pytest.mark.parametrize("sizes", [[2, 2, 2], [1, 7, 3, 10, 1, 2]])
def test_tiny_and_uneven_sets(sizes):
    chosen = [10 * person + n for person, size in enumerate(sizes) for n in range(size)]
    done = executed("pcanet", ORL[chosen])
    assert "no difference can be significant" in done["finding"]
    assert not re.search(r"\bnan\b", done["text"]) and not done["results"]["refused"]


def test_blank_training_images():
    faces = distinct_people(3, 3)
    images = faces.images.copy()
    images[::3] = [[[0]], [[100]], [[200]]]
    done = executed("pcanet", replace(faces, images=images), train="1", gallery="2", test="3")
    assert not re.search(r"\bnan\b", done["text"])
