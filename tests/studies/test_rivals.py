"""Comparing methods: the protocols, the refusals, and the standard tables."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import command, distinct_people, encoded, record, write
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import facepca
from facepca import InputError, make_recognizer, studies
from facepca.methods import Features, line_up

FACES = distinct_people(subjects=8, each=6, spread=130)
YALE = "centerlight glasses happy leftlight noglasses normal rightlight sad sleepy surprised wink"
# Two lamps in each subset, near its ends.
LAMPS = dict(zip([0, 12, 13, 25, 26, 50, 51, 77, 78, 130], "1122334455", strict=True))


def yale_b(folder):
    faces = distinct_people(subjects=3, each=10, spread=130)
    names = (f"yaleB0{s}/yaleB0{s}_P00A+{a:03}E+00.pgm" for s in "123" for a in LAMPS)
    return write(folder, dict(zip(names, faces.images, strict=True)))


@pytest.mark.parametrize(
    ("options", "tests"),
    [
        ({}, {1: 10, 2: 10, 5: 10}),
        ({"training_sizes": [3, 1], "repeats": 2}, {1: 2, 3: 2}),
        ({"protocol": "random:4"}, {4: 10}),
        ({"protocol": "leave-one-out"}, {"leave-one-out": 48}),
        ({"protocol": "leave-one-out", "train": 1, "gallery": 1, "test": 2}, {"leave-one-out": 16}),
        ({"test": "1-2"}, {"given": 1}),
    ],
)
def test_protocols(options, tests):
    planned = studies.plan_tests(FACES, **options).tests
    assert {test: len(splits) for test, splits in planned.items()} == tests


def test_usual_sizes_fit_the_data_and_given_ones_must():
    few = FACES[FACES.numbers <= 3]
    assert list(studies.plan_tests(few).tests) == [1, 2]
    with pytest.raises(InputError, match="5 images"):
        studies.plan_tests(few, training_sizes=[5])
    with pytest.raises(InputError, match="cannot go with"):
        studies.plan_tests(few, protocol="random:1", training_sizes=[2])


def test_a_method_that_cannot_run_says_why_and_the_rest_come():
    schedule = studies.plan_tests(FACES, repeats=3)
    found = studies.contest(line_up(["fisherfaces", "eigenfaces", PCA(12)]), schedule)
    assert list(found.scores(1)) == ["eigenfaces"] and not found.gains[1]
    assert "second training image" in found.refusals["fisherfaces"]
    assert found.refusals["PCA"].startswith("ValueError: n_components=12")
    assert [found.results[n]["eigenfaces"].kept for n in (1, 2, 5)] == [(7,), (15,), (39,)]
    plain = (studies.match(make_recognizer("eigenfaces"), *r.of(FACES)) for r in schedule.tests[5])
    assert found.scores(5)["eigenfaces"].hits == sum(matches.hits for matches in plain)
    with pytest.raises(InputError, match="None of the methods"):
        studies.contest(line_up([PCA(99), PCA(98)]), schedule)


def test_gains_are_corrected_for_their_number():
    names = ["eigenfaces", "pixels", "correlation"]
    found = studies.contest(line_up(names), studies.plan_tests(FACES, protocol="random:3"))
    alone = studies.compare(found.scores(3)["pixels"], found.scores(3)["eigenfaces"])
    assert found.gains[3]["pixels"].p_value == 2 * alone.p_value < 1


def test_features_cannot_pass_for_robust():
    lineup = line_up(["pixels", Features(FACES.names, np.eye(48))])
    assert "cannot describe" in studies.StressTest(lineup, FACES.split()).clean.refusals["Features"]


def test_spoiling_a_sample_of_the_test_images():
    split = FACES.split("1-3", "1-3", "4-6")
    stress = studies.StressTest(line_up(["pixels"], "pixels"), split, seed=1, most=10)
    spoilt = studies.disturb(stress.images, "shift", 0.1, seed=1)
    expected = studies.match(make_recognizer("pixels"), split.train, split.train, spoilt)
    found = stress.spoil("shift").scores(0.1)["pixels"]
    assert (found.hits, found.total) == (expected.hits, 10)


def test_conditions_leave_out_copies_and_the_split():
    images, labels = FACES.images.copy(), np.where(FACES.numbers < 3, "neutral", "sad")
    images[2] = images[0]
    faces = replace(FACES, images=images, conditions={"mood": labels, "split": labels})
    ((learnt_from, known, tests),) = studies.conditions(faces)
    assert (learnt_from, len(known), len(tests["sad"])) == ("mood “neutral”", 16, 31)


def test_yale_b_keeps_its_protocol_and_is_taken_apart_by_subset(tmp_path):
    schedule = studies.plan_tests(facepca.load_faces(yale_b(tmp_path)))
    found = studies.contest(lineup := line_up(["pixels"]), schedule)
    parts = studies.by_condition(found, schedule.split)["subset"]
    real = studies.StressTest(lineup, schedule.split).real_conditions()["subset “1”"]
    assert schedule.protocol == "yale_b" and list(parts.results) == [*"2345"]
    for subset in "2345":
        assert parts.scores(subset)["pixels"].summary() == real.scores(subset)["pixels"].summary()


@pytest.mark.slow
def test_yale_b_by_subset_in_one_command(tmp_path):
    data = yale_b(tmp_path / "CroppedYale")
    command("run", "robustness", "--data", data, "--out", tmp_path / "out")
    faces, subsets = facepca.load_faces(data), np.tile([*LAMPS.values()], 3)
    known = faces[subsets == "1"]
    rows = record(tmp_path / "out", "robustness")["results"]["conditions"]
    found = {r["tested"]: (r["correct"], r["total"]) for r in rows if r["method"] == "eigenfaces"}
    for subset in "2345":
        plain = studies.match(make_recognizer("eigenfaces"), known, known, faces[subsets == subset])
        assert found[subset] == (plain.hits, 6)
    assert "12.5°, 25.5°, 51.5°" in (tmp_path / "out" / "robustness.html").read_text("utf-8")


@pytest.mark.slow
def test_belhumeurs_table_in_one_command_with_a_method_and_features_of_ones_own(tmp_path):
    faces = distinct_people(subjects=4, each=11, spread=200)
    names = [f"subject0{s}.{kind}" for s, kind in itertools.product("1234", YALE.split())]
    files = {name: encoded(image, "gif") for name, image in zip(names, faces.images, strict=True)}
    data, rows = write(tmp_path / "yalefaces", files), faces.images.reshape(44, -1).astype(float)
    write(tmp_path, {"mine.py": "from sklearn.naive_bayes import GaussianNB\nnb = GaussianNB()"})
    np.savez(tmp_path / "f.npz", names=names, features=rows - rows.mean(axis=1, keepdims=True))
    methods = "eigenfaces_euclidean,without_first_three,correlation,linear_subspace,fisherfaces"
    command(
        *("run", "methods", "--data", data, "--out", tmp_path / "out"),
        *("-p", "protocol", "leave-one-out", "-p", "features", tmp_path / "f.npz"),
        *("-p", "methods", f"{methods},{tmp_path}/mine.py:nb"),
    )
    found = {r["method"]: r for r in record(tmp_path / "out", "methods")["results"]["methods"]}
    assert list(found) == [*methods.split(","), "mine.py:nb", "features"]
    assert {row["total"] for row in found.values()} == {44}
    nearest = (cdist(rows, rows, "correlation") + 9 * np.eye(44)).argmin(axis=0)
    right = (faces.subjects[nearest] == faces.subjects).sum()
    assert found["correlation"]["correct"] == found["features"]["correct"] == right < 44
    for kind in ("html", "json"):
        assert str(tmp_path) not in (tmp_path / "out" / f"methods.{kind}").read_text("utf-8")
