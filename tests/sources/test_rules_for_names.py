"""The four rules for names in docs/data.md, on real faces."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from click.testing import CliRunner
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from facepca import InputError, load_faces
from facepca.cli import commands
from facepca.sources.account import account

FACES = load_faces(size="23x28").images.reshape(40, 10, 28, 23)
FAMILIES = [
    ["John Smith", "John Brown", "Mary Smith", "Mary Brown"],
    ["Li Wei", "Li Na", "Wang Wei", "Wang Na"],
    ["Doris Day", "Val Kilmer", "Ann B", "Ann M", "Alice photos"],
    [f"Test Person {n}" for n in range(1, 5)],
    ["20210115", "20210116", "20210231"],
    ["Alice_20210011", "Bob_20210012", "Cy_20210013"],
    ["and", "dah", "Val", "王伟"],
]
SHORT = ["Jo", "王伟", "Bob", "SAM", "Al", "Alice"]
sets = st.tuples(st.integers(0, 33), st.lists(st.integers(3, 7), min_size=6, max_size=6))


def files_of(template, people, first=0, sizes=(4,) * 6):
    """Each name, with its person and picture."""
    return {
        template.format(who=who, n=n + 1, part="train" if n < 2 else "test", week=n // 2): (
            who,
            face,
        )
        for place, who in enumerate(people)
        for n, face in enumerate(FACES[first + place, : sizes[place]])
    }


def written(folder, files):
    return write(Path(folder), {name: face for name, (_, face) in files.items()})


def check(files):
    with TemporaryDirectory() as folder:
        faces = load_faces(written(folder, files))
    assert dict(zip(faces.names, faces.subjects, strict=True)) == {n: files[n][0] for n in files}
    return faces


IN_FOLDERS = ["{who}/{n}.jpg", "{part}/{who}/{n}.jpg", "{who}/{who}_exp_2.{n}.jpg"]


@given(st.sampled_from(FAMILIES), st.sampled_from(IN_FOLDERS), sets)
def test_1_a_folder_per_person_is_taken_at_its_word(people, template, drawn):
    check(files_of(template, people, *drawn))


@given(st.sampled_from(["{who}_{n:04}.png", "{who}/trip{week}_{n}.png"]), sets)
def test_2_pixels_that_support_the_plain_reading_never_refuse_it(template, drawn):
    check(files_of(template, ["Ann_Lee", "Ann_Wu", "Bo_Li"], *drawn))


@given(st.integers(0, 33))
def test_2_pixels_stop_a_reading_that_they_contradict(first):
    with pytest.raises(InputError, match=r"(?s)ambiguous.*--manifest.*pattern"):
        check(files_of("week{n}/{who}.png", SHORT, first))


FLAT = [
    "{who}{n}",
    "{who}_photo{n}",
    "{who}_{n}_cropped",
    "{who}{n}.jpg",
    "{n}_{who}",
    "{who}_{n:04}",
]


@given(st.sampled_from(FLAT), st.sampled_from(["", "lab 2_", "face-"]), sets)
def test_3_shared_text_says_nothing(template, prefix, drawn):
    check(files_of(f"{prefix}{template}.png", SHORT, *drawn))


@given(st.sampled_from(["{who}_{n}.png", "test/{who}_{n}.png", "misc/{who} ({n}).png"]), sets)
def test_4_nobody_is_dropped(template, drawn):
    first, sizes = drawn
    known = files_of("train/{who}/{n}.png", SHORT[:5], first, sizes)
    loose = files_of(template, SHORT[5:], first + 5, sizes)
    check(known | loose | {"test/Bob_9.jpg": ("Bob", FACES[first + 2, 9])})


def test_codes_albums_and_copies():
    check(files_of("{who}_img{n}.jpg", ["subject01", "subject02", "subject03"]))
    check(files_of("img{n}_{who}.jpg", ["person1", "person2", "person3"]))
    check(files_of("{who}/holiday/{n}.jpg", ["Alice"]) | files_of("{who}/{n}.jpg", ["Bob"], 1))
    check(files_of("{who}/trip{week}/{n}.jpg", SHORT))
    faces = check(files_of("{who}_{n}.jpg", SHORT) | {"Copy of Bob_2.jpg": ("Bob", FACES[2, 1])})
    assert account(faces)["copies"] == [["Bob_2.jpg", "Copy of Bob_2.jpg"]]


def test_a_duplicated_subject_is_refused():
    with pytest.raises(InputError, match=r"Jo and Jo \(1\) hold the same pictures"):
        check(files_of("{who}/{n}.jpg", SHORT) | files_of("{who}/{n}.jpg", ["Jo (1)"]))


def test_a_classic_set_in_folders_of_ones_own():
    own = {"José Álvarez": "KA", "Bo": "KL", "Cy": "KM", "Di": "KR"}
    files = files_of("{who}/{who}.AN{n}.39.tiff", own)
    files = {n.replace(f"/{who}.", f"/{own[who]}."): (who, f) for n, (who, f) in files.items()}
    faces = check(files | files_of("{who}/selfie{n}.jpg", ["Me"], 9, [3]))
    assert set(faces.conditions["expression"]) == {"AN", None}


def test_feret_as_the_course_hands_it_out(tmp_path):
    for scale, step in (("H", 1), ("L", 2)):
        for part, shot, people in (
            ("fa", 0, range(6)),
            ("fb", 1, range(6)),
            ("fa2", 0, range(2, 6)),
        ):
            names = {f"{part}_{scale}/0000{s}_930831_{part[:2]}_a.pgm": s for s in people}
            write(tmp_path, {n: FACES[s, shot, ::step, ::step] for n, s in names.items()})
    faces = load_faces(tmp_path)
    assert faces.images.shape == (12, 28, 23) and faces.split().protocol == "own"
    assert len(faces.split(*["fa/* except first 2 subjects"] * 2).gallery) == 4


@pytest.mark.parametrize("template", ["{who}/{n}.jpg", "IMG_{n}{who}.jpg"])
def test_a_manifest_to_correct(tmp_path, template):
    people = ["=Jo", "Bob"] if "/" in template else ["1", "2"]
    files = files_of(template, people)
    line = ["inspect", str(written(tmp_path / "set" / "inner", files).parent), "--manifest"]
    target = tmp_path / "people.csv"
    assert CliRunner().invoke(commands, [*line, str(target)]).exit_code == 0
    rows = list(csv.DictReader(target.read_text("utf-8-sig").splitlines()))
    assert {row["path"] for row in rows} == {f"set/inner/{name}" for name in files}
    if "/" not in template:
        assert not any(row["subject"] for row in rows)
        target.write_text(
            "path,subject\n" + "\n".join(f"{r['path']},{r['path'][-5]}" for r in rows)
        )
    before = target.read_bytes()
    assert load_faces(target).people == people
    assert CliRunner().invoke(commands, [*line, str(target)]).exit_code == 2
    assert target.read_bytes() == before
