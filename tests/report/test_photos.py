"""The figures and findings of `recognize_photos` and `detection`."""

import numpy as np
import pytest
from helpers import distinct_people, noise, photograph, write

from facepca import FaceSet, load_faces, make_recognizer, photos, studies
from facepca.photos import Answer, Photo
from facepca.photos.register import Candidate
from facepca.report import figures, findings

PEOPLE = distinct_people(subjects=3, each=2)


def answer(name, subject=None, perhaps=None):
    nearest = (Candidate(subject or perhaps or "s1", 0.5, 0),)
    return Answer(name, noise(12, 10), (1, 1, 20, 20), None, nearest, 4.0, 0.02, subject, perhaps)


ANSWERS = [
    answer("<b>.jpg", "a$_$b"),
    answer("<b>.jpg", perhaps="<i>"),
    answer("other.jpg"),
    Answer("wall.jpg", problem="it is blank"),
]


def test_the_finding_counts_faces_and_files_apart():
    assert findings.names_given(ANSWERS) == (
        "Of 3 faces in 2 photographs, 1 got a name, 1 just missed one, and 1 stayed unknown. "
        "1 file gave no face."
    )
    assert findings.names_given(ANSWERS[3:]).startswith("No face was found in 1 file.")


def test_every_face_gets_a_card_and_a_box_and_names_stay_text():
    cards = figures.answers(ANSWERS, PEOPLE)
    assert cards.count("fp-card") == 3 and "&lt;b&gt;.jpg, face 2" in cards
    assert "perhaps &lt;i&gt;" in cards and "it is blank" in cards and "<i>" not in cards
    given = [Photo(name, noise(40, 40)) for name in ("<b>.jpg", "wall.jpg", "other.jpg")]
    marked = figures.photographs(given, ANSWERS)
    assert marked.count("<img") == 2 and "1: a$_$b; 2: perhaps &lt;i&gt;" in marked


def test_a_demonstration_says_what_it_left_out_and_could_not_test():
    faces = FaceSet.from_arrays(PEOPLE.images[[0, 0, 2]], ["a", "a", "b"])
    known, new = photos.demonstration(faces)
    text = findings.demonstrated({}, faces, known, new, "recommended")
    for part in (
        "no image left",
        "naming is not tested",
        "copies of gallery images: 1 image",
        "ORL",
    ):
        assert part in text
    assert "developed" not in findings.demonstrated({}, faces, known, new, "pixels")


def test_the_page_states_k_the_distance_and_the_reference_people(orl):
    register = photos.Register.enroll(make_recognizer("eigenfaces"), orl[:30:5])
    text = findings.enrolment(register, "eigenfaces")
    assert "K = 50 and the Mahalanobis distance" in text and "37 reference people" in text
    assert "too few to measure" in figures.stand_in_leads(register)


@pytest.mark.slow
def test_aligning_is_tried_on_the_photographs_themselves(orl, tmp_path):
    faces = orl[:60][orl.numbers[:60] <= 3]
    write(tmp_path, {name: photograph(faces.images[n], n) for n, name in enumerate(faces.names)})
    trial = photos.try_alignment(load_faces(tmp_path, crop=True), tmp_path)
    assert trial.scores["aligned"].accuracy > trial.scores["as given"].accuracy + 0.3
    assert "11 eigenfaces" in figures.alignment_gain(trial)


def test_aligning_says_so_where_the_data_cannot_show_it(orl):
    assert "fewer than half" in figures.alignment_gain(photos.try_alignment(PEOPLE))
    assert "needs two subjects" in figures.alignment_gain(photos.try_alignment(orl[:30:10]))


@pytest.mark.parametrize(
    ("shift", "verdict"),
    [
        (2, "worse than chance"),
        (0, "not clearly different from chance"),
        (-2, "better than chance"),
    ],
)
def test_a_roc_area_is_set_against_chance(shift, verdict):
    others = np.linspace(0, 4, 100)
    delta, good = (studies.Verification(others + s, others) for s in (shift, -3))
    text = findings.detected(delta, good, PEOPLE)
    assert text.split("which is ")[1].startswith(verdict) and ("prefers" in text) == (shift > 0)
    assert verdict in figures.detection_scores(delta, good)
