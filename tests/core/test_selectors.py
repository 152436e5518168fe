import numpy as np
import pytest
from helpers import distinct_people
from hypothesis import given
from hypothesis import strategies as st

from facepca import FaceSet, InputError

FACES = distinct_people(12, 3, shape=(2, 2))


@pytest.mark.parametrize(
    ("selector", "people", "numbers"),
    [
        ("first 2 subjects", [1, 2], [1, 2, 3]),
        ("The last 1 subject", [12], [1, 2, 3]),
        ("1-2 except first 10 subjects", [11, 12], [1, 2]),
        ("except the first 11 people", [12], [1, 2, 3]),
        ("s1*/* except subject=s1,s12 except 2", [10, 11], [1, 3]),
        ("s1?/* except first 1 subject", [11, 12], [1, 2, 3]),  # counted among those chosen
        (["s1/* except 3", "s2/* except 3"], [1, 2], [1, 2]),
    ],
)
def test_subjects_can_be_counted_and_left_out(selector, people, numbers):
    names = FACES.names[FACES.choose(selector)].tolist()
    assert names == [f"s{person}/{number}" for person in people for number in numbers]


@given(st.integers(1, 11), st.sampled_from(["first", "last"]), st.sampled_from(["1", "2-3", "*"]))
def test_except_takes_out_exactly_what_follows_it(n, end, base):
    out = f"{end} {n} subjects"
    expected = FACES.choose(base) & ~FACES.choose(out)
    assert np.array_equal(FACES.choose(f"{base} except {out}"), expected)


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("* except frist 5 subjects", "nothing fits 'frist 5 subjects'"),
        ("* except first 50 subjects", "more subjects than the 12"),
        ("* except subject=s99", "Unknown subject 's99'"),
        ("* except first 12 subjects", "No image fits"),
        ("fa/* except first 2 subjects", "No image fits"),
    ],
)
def test_a_slip_is_refused(selector, message):
    with pytest.raises(InputError, match=message):
        FACES.choose(selector)


def test_a_name_wins_over_the_words():
    faces = FaceSet.from_arrays(FACES.images[:2], ["all except me", "you"])
    assert faces.choose("all except me/*").tolist() == [True, False]
