"""Thresholds against strangers, and naming photographs with them."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import noise, photograph, write

from facepca import InputError, Matches, make_recognizer, studies
from facepca.photos import samples
from facepca.photos.reading import Photo, load_people
from facepca.photos.register import Register, demonstration


@pytest.fixture(scope="module")
def register(orl):
    return Register.enroll(make_recognizer("recommended"), orl[:100][orl.numbers[:100] <= 5])


def names(register, images):
    return [answer.subject for answer in register.identify(Photo("x", image) for image in images)]


def test_test_images_do_not_move_the_threshold(split_a):
    train, gallery, test = split_a
    recognizer = make_recognizer("eigenfaces")
    first, second = (
        studies.open_set(recognizer, train, gallery, t, 0.1)
        for t in (test, replace(test, images=255 - test.images))
    )
    assert first.threshold == second.threshold > 0
    assert (first.identified.total, first.false_accepts.total) == (60, 20)


def test_a_worked_open_set(orl):
    gallery, test = orl[[0, 10]], orl[[1, 2, 11, 20, 30]]  # s1, s2; s1, s1, s2 and two strangers
    matches = Matches.from_distances(gallery, test, [[1, 5, 2, 3, 6], [9, 9, 9, 9, 9]])
    opened = studies.OpenSet(matches, threshold=4, supported=True)
    assert (opened.identified.accuracy, opened.false_accepts.accuracy) == (1 / 3, 1 / 2)
    np.testing.assert_allclose(opened.curve(), [[0, 0.5, 1], [1 / 3, 2 / 3, 2 / 3]])


@pytest.mark.parametrize(
    ("people", "each", "rate"), [(3, 5, 0.01), (8, 40, 0.01), (30, 1, 0.01), (200, 3, 0.05)]
)
def test_the_threshold_keeps_its_rate_on_simulated_strangers(people, each, rate):
    rng = np.random.default_rng(0)

    def draw(number):
        return np.exp(
            0.1 * (rng.normal(size=(number, 1)) + rng.normal(size=(number, each)))
        ).ravel()

    subjects, new = np.arange(people).repeat(each), draw(3000)
    rates = [
        np.mean(new < studies.Strangers(draw(people), subjects, 1.0).threshold(rate))
        for _ in range(200)
    ]
    assert 0 < np.mean(rates) <= 1.1 * rate


def test_thirty_known_people_and_ten_strangers(orl):
    right, let_in = [], []
    for seed in range(1000, 1004):
        known, new = demonstration(orl, seed)
        assert (len(known), len(known.people)) == (210, 30)
        given = np.array(
            names(Register.enroll(make_recognizer("recommended"), known, seed=seed), new.images)
        )
        enrolled = np.isin(new.subjects, known.subjects)
        right += list((given == new.subjects)[enrolled])
        let_in += list(given[~enrolled].astype(bool))
    assert np.mean(right) >= 0.85 and np.mean(let_in) <= 0.05


def test_a_small_gallery_stays_safe_and_still_names_people(register, orl):
    assert not register.strangers.supports(0.01)
    assert np.mean(np.array(names(register, orl.images[100::4])).astype(bool)) <= 0.02
    new = orl[:100][orl.numbers[:100] > 5]
    assert np.mean(np.array(names(register, new.images)) == new.subjects) > 0.7


def test_two_people_name_nobody_and_a_bad_rate_is_refused(orl):
    assert names(Register.enroll(make_recognizer("pixels"), orl[:20]), orl.images[:2]) == [
        None,
        None,
    ]
    with pytest.raises(InputError, match="between 0 and 1"):
        Register.enroll(make_recognizer("pixels"), orl[:40], false_accept_rate=1)


def test_what_is_no_face_gets_no_name_at_any_threshold(register):
    blanks = [
        np.full(shape, level, np.uint8)
        for shape in [(112, 92), (300, 200), (1, 1)]
        for level in (0, 128)
    ]
    others = [noise(112, 92), samples.foliage()[:112, :92], samples.foliage(), noise(3, 900)]
    assert names(replace(register, threshold=np.inf), blanks + others) == [None] * 10


def test_photographs_are_cut_to_a_gallery_of_ready_faces(register, orl):
    new = orl[:100][orl.numbers[:100] == 6]
    answers = register.identify(
        Photo("x", photograph(image, n)) for n, image in enumerate(new.images)
    )
    assert [answer.candidates[0].subject for answer in answers] == new.subjects.tolist()


def test_photographs_of_one_size_are_cropped_and_cut_faces_are_not(orl, tmp_path):
    faces = orl[:40:5]
    for folder, margin, shape in [("cut", 0, (224, 184)), ("far", 130, (112, 92))]:
        large = (
            np.pad(image.repeat(2, 0).repeat(2, 1), margin, constant_values=45)
            for image in faces.images
        )
        write(tmp_path / folder, dict(zip(faces.names, large, strict=True)))
        assert load_people(tmp_path / folder).images.shape[1:] == shape
