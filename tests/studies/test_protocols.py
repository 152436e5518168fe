"""The protocol that fits a set, the second split, and copies."""

import io
from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people, encoded, noise, write
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facepca import FaceSet, InputError, load_faces, studies
from facepca.protocols.copies import with_their_copies


def uneven(sizes):
    subjects = np.repeat([f"s{n}" for n in range(len(sizes))], sizes)
    return FaceSet.from_arrays(noise(len(subjects), 6, 5), subjects)


def sizes_of(split, subject):
    return [int((part.subjects == subject).sum()) for part in split]


def test_orl_keeps_the_assignments_splits_even_with_a_few_images_missing(orl):
    first = orl.split()
    assert first.summary() == {
        "protocol": "assignment", "train": 160, "gallery": 160, "test": 80, "unused": 0,
    }  # fmt: skip
    assert [set(part.numbers) for part in first] == [{3, 4, 5, 6}, {7, 8, 9, 10}, {1, 2}]
    second = studies.second_split(first)
    assert [set(part.numbers) for part in second] == [{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10}]
    assert orl[3:].split().protocol == orl.split("3-6", "7-10", "1-2").protocol == "assignment"
    assert orl[orl.numbers < 10].split().protocol == "random"


@given(st.lists(st.integers(1, 14), min_size=1, max_size=8), st.integers(0, 99))
def test_the_random_protocol_gives_every_image_a_role(sizes, seed):
    faces = uneven([2, *sizes])
    split = faces.split(protocol="random", seed=seed)
    assert split.unused == 0 and not set(split.test.names) & {
        *split.train.names,
        *split.gallery.names,
    }
    for subject, n in zip(faces.people, [2, *sizes], strict=True):
        train, gallery, test = sizes_of(split, subject)
        assert test == (0 if n == 1 else max(1, round(n / 5)))
        assert (train, gallery) == (
            (n - test,) * 2 if n < 5 else ((n - test) // 2, (n - test + 1) // 2)
        )
    second = studies.second_split(split, seed=seed)
    assert all(sizes_of(second, who) == sizes_of(split, who) for who in faces.people)


def test_random_n_and_seeds():
    faces = uneven([6, 6, 2])
    split = faces.split(protocol="random:2")
    assert [sizes_of(split, who) for who in faces.people] == [[2, 2, 4], [2, 2, 4], [2, 2, 0]]
    tests = [faces.split(seed=seed).test.names.tolist() for seed in (0, 0, 1)]
    assert tests[0] == tests[1] != tests[2]


@pytest.mark.parametrize(
    ("folders", "roles"),
    [
        ("train test", "train train test"),
        ("Training Testing", "Training Training Testing"),
        ("gallery probe", "gallery gallery probe"),
        ("train gallery query", "train gallery query"),
        ("train val test", "train train test"),
        ("faces_train faces_test", "faces_train faces_train faces_test"),
        ("train eval", "train train eval"),
        ("fa fb", "fa fa fb"),
    ],
)
def test_a_sets_own_split(tmp_path, folders, roles):
    names = [f"{part}/{who}/{n}.pgm" for part in folders.split() for who in "ab" for n in (1, 2)]
    split = load_faces(write(tmp_path, names)).split()
    assert [{name.split("/")[0] for name in part.names} for part in split] == [
        {role} for role in roles.split()
    ]
    assert (split.protocol, split.unused) == ("own", 4 * (" val" in folders))


def test_a_manifests_split_column(tmp_path):
    rows = [
        f"{who}{n}.pgm,{who},{role}" for who in "ab" for n, role in enumerate(["Test", "Train"])
    ]
    write(
        write(tmp_path, [row[:6] for row in rows]),
        {"a.csv": "\n".join(["path,subject,split", *rows])},
    )
    assert load_faces(tmp_path / "a.csv").split().test.names.tolist() == ["a0.pgm", "b0.pgm"]


def test_parts_that_name_no_roles_are_not_ignored_silently(tmp_path):
    rows = [f"{who}{n}.pgm,{who},part{n}" for who in "ab" for n in (1, 2)]
    write(tmp_path, [row[:6] for row in rows])
    faces = load_faces(
        write(tmp_path, {"a.csv": "\n".join(["path,subject,split", *rows])}) / "a.csv"
    )
    assert "ignores the set's own parts (part1, part2)" in faces.split().how
    assert faces.split(train="split=part1").test.names.tolist() == ["a2.pgm", "b2.pgm"]


def test_yale_b_trains_on_subset_1_and_takes_selectors_on_labels(tmp_path):
    lights = ["000E+00", "005E+10", "020E+10", "035E+15", "060E+20", "110E+40"]
    faces = load_faces(write(tmp_path, [f"yaleB0{s}_P00A+{at}.pgm" for s in "12" for at in lights]))
    split = faces.split()
    assert [sorted(set(part.conditions["subset"])) for part in split] == [["1"], ["1"], [*"2345"]]
    for selector in ("subset=4,5", "subset=4-5"):
        hard = faces.split(test=selector)
        assert (set(hard.test.conditions["subset"]), len(hard.train), hard.unused) == (
            {"4", "5"},
            4,
            4,
        )
    assert studies.splits_by_label(faces)[0] == "subset"
    with pytest.raises(InputError, match="Unknown subset '6'"):
        faces.split(test="subset=6")


def test_given_selectors_win_and_the_other_roles_make_room(orl):
    assert [set(part.numbers) for part in orl.split(test="9-10")] == [{3, 4, 5, 6}, {7, 8}, {9, 10}]
    halves = orl.split(train="1-5", test="6-10")
    assert halves.gallery is halves.train and len(halves.test) == 200
    six = orl[orl.numbers <= 6]
    assert [set(part.numbers) for part in six.split(train="1-2")] == [{1, 2}, {1, 2}, {3, 4, 5, 6}]


def test_later_splits_keep_to_the_images_that_have_a_role(orl):
    first = orl.split("*/[12].pgm", "*/3.pgm", "*/4.pgm")
    deals = [studies.second_split(first).roles, *studies.splits_like(orl, first, 3)]
    assert all(set(orl.numbers[np.concatenate(roles)]) == {1, 2, 3, 4} for roles in deals)
    assert {tuple(map(len, roles)) for roles in deals} == {(80, 40, 40)}
    assert first.unused == 240 and len(studies.leave_one_out(first.used)) == 160


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "randon"}, "Did you mean 'random'"),
        ({"protocol": "own"}, "does not fit"),
        ({"protocol": "leave-one-out"}, "methods and evaluation"),
        ({"protocol": "random:10"}, "with 11 images"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_protocols(orl, options, message):
    with pytest.raises(InputError, match=message):
        orl.split(**options)


def as_jpeg(image):
    return np.asarray(Image.open(io.BytesIO(encoded(image, "jpeg", quality=75))))


def at_half_size(image):
    return np.asarray(Image.fromarray(image).resize((46, 56)).resize((92, 112)))


def brighter(image):
    return image + 20


def shifted(image):
    return np.pad(image, [(0, 0), (1, 0)])[:, :-1]


def shifted_twice_and_saved_again(image):
    return as_jpeg(np.roll(image, (2, -1), axis=(0, 1)))


@pytest.mark.parametrize(
    "copy", [np.copy, as_jpeg, at_half_size, shifted, shifted_twice_and_saved_again]
)
def test_copies_of_gallery_or_training_images_do_not_count(orl, copy):
    assert len(set(orl.copy_groups)) == 400
    images = orl.images.copy()
    images[0::10], images[1] = [copy(image) for image in images[9::10]], copy(images[3])
    split = replace(orl, images=images).split()
    assert (split.copied.sum(), len(split.test), split.unused) == (41, 39, 0)
    with pytest.raises(InputError, match="Every test image is a copy"):
        replace(orl, images=images).split(test="1")


@given(st.integers(0, 2**32 - 1), st.sampled_from([np.fliplr, brighter, shifted]))
@settings(max_examples=12)
def test_copies_are_found_however_far_apart_they_are_listed(seed, copy):
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 200, (150, 20, 18), dtype=np.uint8)
    originals, copies = rng.permutation(150)[:40].reshape(2, 20)
    images[copies] = [copy(image) for image in images[originals]]
    faces = FaceSet.from_arrays(images, ["one person"] * 150)

    expected = np.arange(150)
    expected[copies] = expected[originals] = np.minimum(originals, copies)
    assert faces.copy_groups.tolist() == expected.tolist()

    chosen = rng.random(150) < 0.6
    with_copies = np.isin(expected, expected[chosen])
    assert with_their_copies(faces, chosen).tolist() == with_copies.tolist()


def test_copies_share_their_role_in_every_deal():
    people = distinct_people(4, 6)
    faces = FaceSet.from_arrays(np.tile(people.images, (2, 1, 1)), np.tile(people.subjects, 2))
    first = faces.split()
    deals = [
        first.roles,
        *studies.splits_like(faces, first, 5),
        *studies.random_splits(faces, 2, 5),
    ]
    deals += [*studies.leave_one_out(faces), *studies.splits_by_label(faces)[1].values()]
    assert first.unused == 0 and not studies.duplicates_in(faces, deals).any()
    careless = studies.Roles([0], [1], np.array([2, 6, 7]))
    assert studies.duplicates_in(faces, [careless]).tolist() == [False, True, True]


def test_with_one_image_each_nothing_can_be_tested():
    with pytest.raises(InputError, match="a second, different image"):
        uneven([1, 1, 1]).split()


def test_a_split_that_tests_only_strangers_is_refused(orl):
    with pytest.raises(InputError, match=r"No test subject has a gallery image.*s37"):
        orl.split("first 36 subjects", "first 36 subjects", "last 4 subjects")
