"""The names that users call: their examples run, and a mistake gets a clear answer."""

import doctest
import shutil
from operator import attrgetter

import numpy as np
import pytest
from helpers import ROOT

import facepca
from facepca import Eigenfaces, InputError, make_recognizer, studies

NAMES = """load_faces load_images identify make_recognizer save load read_results Matches
FaceSet FaceSet.from_arrays FaceSet.of FaceSet.split Eigenfaces Eigenfaces.fit Eigenfaces.transform
Eigenfaces.inverse_transform Eigenfaces.reconstruct Eigenfaces.distance_from_face_space
Eigenfaces.truncated methods.Recognizer methods.Recognizer.fit methods.Recognizer.enroll
methods.Recognizer.distances methods.Recognizer.predict studies.match studies.evaluate
studies.compare studies.random_splits studies.leave_one_out photos.Register.enroll
photos.Register.identify"""


@pytest.mark.parametrize("name", NAMES.split())
def test_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "reports/published/experiment_a.json", tmp_path)
    text, known = (
        attrgetter(name)(facepca).__doc__,
        {"facepca": facepca, "studies": studies, "np": np},
    )
    example = doctest.DocTestParser().get_doctest(text, known, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_a_set_serves_wherever_images_do(split_a):
    train, gallery, test = split_a
    ours, plain = Eigenfaces(5).fit(train), Eigenfaces(5).fit(train.images)
    np.testing.assert_array_equal(ours.transform(test), plain.transform(test.images))
    for name in ("fisherfaces", "view_based", "lbp"):
        named = make_recognizer(name).fit(train[:40]).enroll(gallery[:40]).predict(test[:20])
        plain = studies.match(make_recognizer(name), train[:40], gallery[:40], test[:20])
        assert named.tolist() == plain.predicted.tolist()


def test_evaluate_takes_a_split_in_any_form(orl, split_a):
    for splits in (split_a, [split_a], [split_a.roles], [list(map(list, split_a.roles))]):
        assert studies.evaluate(make_recognizer("eigenfaces"), orl, splits).hits == 71


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda f, s: facepca.identify(Eigenfaces(5).fit(f), f.images, f.images), "a FaceSet"),
        (lambda f, s: facepca.identify(make_recognizer("pixels"), f, f), "studies.match"),
        (lambda f, s: studies.match(make_recognizer("pixels"), f.images, f, f), "train must be"),
        (lambda f, s: studies.random_splits(f.images, 1, 1), "a FaceSet"),
        (lambda f, s: studies.evaluate(make_recognizer("pixels"), f, [s]), "from these faces"),
        (lambda f, s: studies.evaluate(make_recognizer("pixels"), f, []), "no split"),
        (lambda f, s: studies.experiments(Eigenfaces(), [s.roles]), "roles.of"),
        (lambda f, s: make_recognizer("pixels").fit(f.images), "one subject per image"),
        (lambda f, s: f.of("s1", "S2"), "Did you mean 's2'"),
        (lambda f, s: f["s1"], r"use \.of"),
    ],
)
def test_a_mistake_is_an_input_error(orl, split_a, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(orl[:20], split_a)


def test_random_splits_keep_their_sizes_when_the_set_holds_copies(orl):
    twice = [*range(30), 0, 0, 14]
    faces = facepca.FaceSet.from_arrays(orl.images[twice], orl.subjects[twice])
    split = faces.split(protocol="random")
    drawn = [roles.of(faces) for roles in studies.splits_like(faces, split, 30)]
    assert {tuple(map(len, one)) for one in drawn} == {tuple(map(len, split))}
    assert len({tuple(one.roles.test) for one in drawn}) > 20


def test_methods_that_agree_on_every_image_are_said_to(orl, split_a):
    words, recognizer = facepca.report.words, make_recognizer("eigenfaces")
    matches = studies.match(recognizer, *split_a)
    (same,) = studies.compare_all([(matches, studies.scores(matches))])
    assert "agree everywhere" in words.difference(same) + words.difference_cell(same)
    swapped = studies.Scores.of(matches.subjects, matches.correct.reshape(-1, 2)[:, ::-1].ravel())
    assert studies.compare(matches, swapped).difference == 0
    assert "95% interval" in words.difference(studies.compare(matches, swapped))
