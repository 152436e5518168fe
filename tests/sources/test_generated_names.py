"""Generated layouts of real faces: each is read rightly or refused, and never misread."""

import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

import facepca
from facepca import InputError

FACES = facepca.load_faces(size="23x28").images.reshape(40, 10, 28, 23)
PEOPLE = {
    "words": ["ada", "bob", "cyd", "dan", "eve", "fay", "gus", "hal"],
    "codes": [f"s{n}" for n in range(1, 9)],
    "long codes": [f"subject_{n:02}" for n in range(1, 9)],
    "full names": [
        f"{a}_{b}"
        for a, b in zip(
            ["Al", "Bo", "Cy", "Di", "Ed", "Jo", "Lu", "Mo"],
            ["Ash", "Bell", "Cox", "Dunn", "Eng", "Fox", "Gil", "Hu"],
            strict=True,
        )
    ],
}
REMARKS = [
    ["glasses", "smile"],
    ["hat", "wig", "beard"],
    ["session1", "session2"],
    ["2024-03-01", "2024-04-02"],
    ["test", "train"],
    ["indoor", "outdoor"],
]
ORDINARY = [
    "{who}/{n}",
    "{who}/IMG_{counter:04}",
    "{who}/{who}_{n:04}",
    "{who}_{n}",
    "{who} ({n})",
    "{part}/{who}/{n}",
    "{who}/{part}/{counter}",
    "{part}/{who}_{n:02}",
    "{who}/{hash}",
    "{who}/{day}/{n}",
    "{who}/IMG-{day}-WA{n:04}",
    "{who}/{day}_{time}",
]
TRICKY = [
    "{who}_{remark}_{n}",
    "{who}{sometimes}_{n}",
    "{remark}_{who}_{n}",
    "{remark}/{who}_{n}",
    "{remark}/{who}/{n}",
    "{who}/{remark}/{n}",
    "{who}/{remark}_{n}",
    "{group}/{who}_{n}",
    "{group}/{who}/{n}",
    "{remark}/{remark}_{who}_{n}",
    "{who}/{who}_{remark}_{n}",
    "look{n}/{who}",
    "{n}/{who}",
    "{code}/{n}",
    "{group}/{who}/{who}.{n}",
    "{who}/{remark}/{remark}_{n}",
    "{who}{Remark}{n}",
    "{who}S{session}_{n}",
    "img{n}_{who}",
    "{n}_{who}",
    "{who}_{n}_{remark}",
    "{counter:05}",
    "IMG-{day}-WA{counter:04}",
    "{day}_{time}",
    "{who}_{day}_{time}",
    "{day}_{who}_{n}",
    "{who}_{serial}",
    "{serial}_{who}",
    "{who}_{traits}_{n}",
    "{traits}_{who}_{n}",
    "{traits}/{who}/{n}",
    "{traits}_{serial}_{n}",
    "x{place:03}{shot}-{traits}",
    "{who}_{shot}",
    "{who}/{shot}",
    "{shot}/{who}",
]


def layouts(templates):
    return st.fixed_dictionaries(
        {
            "template": st.sampled_from(templates),
            "people": st.sampled_from(sorted(PEOPLE)),
            "remarks": st.sampled_from(REMARKS),
            "sizes": st.lists(st.integers(4, 8), min_size=4, max_size=8),
            "first": st.integers(0, 32),
        }
    )


def build(folder, template, people, remarks, sizes, first):
    """Writes the set, and returns who each file truly shows."""
    truth, files = {}, {}
    for place, (who, size) in enumerate(zip(PEOPLE[people], sizes, strict=False)):
        for n in range(size):
            name = template.format(
                who=who,
                n=n + 1,
                code=f"g{place % 2}p{place // 2}",
                Remark=remarks[n % len(remarks)].title() * remarks[0].isalpha() or "Shot",
                session=n % 2 + 1,
                hash=hashlib.sha256(FACES[first + place, n].tobytes()).hexdigest()[:12],
                counter=len(files) + 1,
                remark=remarks[n % len(remarks)],
                sometimes=f"_{remarks[0]}" * (n >= 3),
                part="train" if n < 3 else "test",
                group=(("students", "staff"), ("north", "south"))[first % 2][place % 2],
                day=f"202403{n % 3 + 1:02}",
                time=f"{10 + place}{n:02}59",
                serial=48211 + 7919 * len(files),
                traits="mf"[place % 2] + "gn"[place // 2 % 2],
                place=place,
                shot="qrstuvwx"[n],
            )
            files[f"{name}.pgm"], truth[f"{name}.pgm"] = FACES[first + place, n], who
    write(Path(folder), files)
    return truth


def is_right(faces, truth, strays=0):
    both = set(zip(faces.subjects, map(truth.get, faces.names), strict=True))
    return len(faces) + strays == len(truth) and len(both) == len(faces.people) == len(
        set(truth.values())
    )


@given(layouts(ORDINARY))
def test_an_ordinary_layout_is_read(layout):
    with TemporaryDirectory() as folder:
        truth = build(folder, **layout)
        assert is_right(facepca.load_faces(folder), truth)


@settings(max_examples=400)
@given(layouts(TRICKY))
def test_any_layout_is_read_rightly_or_refused(layout):
    with TemporaryDirectory() as folder:
        truth = build(folder, **layout)
        try:
            faces = facepca.load_faces(folder)
        except InputError as error:
            assert "pattern=" in str(error)
        else:
            strays = len(faces.origin.skipped)  # they are listed
            assert is_right(faces, truth, strays) and strays <= len(truth) / 5, faces.people


@pytest.mark.parametrize("template", ["{who}{sometimes}_{n}", "{group}/{who}_{n}", "look{n}/{who}"])
def test_a_refusal_offers_a_pattern_that_works(tmp_path, template):
    truth = build(tmp_path, template, "words", ["hat"], [6] * 5, 1)
    with pytest.raises(InputError) as refusal:
        facepca.load_faces(tmp_path)
    offer = re.search(r"5 subjects \(ada, bob, cyd and 2 more\): pattern=(.*)", str(refusal.value))
    assert is_right(facepca.load_faces(tmp_path, pattern=eval(offer[1])), truth)


def test_one_person_under_two_spellings_is_refused(tmp_path):
    write(
        tmp_path,
        [f"{part}{n}/{k}.pgm" for part in ("train/s0", "test/s") for n in "12" for k in "12"],
    )
    with pytest.raises(InputError, match="may be one person"):
        facepca.load_faces(tmp_path)


def test_codes_of_two_parts_stay_apart_where_the_faces_differ(tmp_path):
    truth = build(tmp_path, "{code}/{n}", "words", ["hat"], [6] * 8, 0)
    assert is_right(facepca.load_faces(tmp_path), truth)
