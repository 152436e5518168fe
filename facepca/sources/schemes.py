"""The known ways to name face images, and when a fit to one is to be believed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

Fields = dict[str, str | None]  # a name's regular-expression groups

# Folders that name a set, a sitting or a condition rather than a person.
_SET_WORDS = (
    r"(?i:(?:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval|gallery|probes?|query"
    r"|enrol{1,2}(?:ed|ment)?|fa|fb|fc|dup|session|day|batch|part|fold|split|set|images?|imgs?"
    r"|photos?|pictures?|faces|data|cropped|aligned|(?:fe)?male|(?:wo)?men|neutral|happy|sad"
    r"|angry|left|right|frontal|profile)(?:[ _-]?(?:\d+|set|data|images|faces))?|set[ _-]?[a-d]"
    r"|(?:un)?known|(?:train|test|gallery|probe)(?:ing)?(?:[ _-]|(?-i:[A-Z]))[^/]*)"
)
_SETS = rf"(?:{_SET_WORDS}/)*"
_ANY_FOLDER = r"(?:.*/)?"
_EXTENSION = r"(?:\.[A-Za-z]\w{1,3})?"
CAMERA_WORDS = r"(?i:_?(?:img|dsc[a-z]?|pxl|mvimg|gopr|dji|pict|cimg|imgp))"
# Words that number files without naming anybody, and dates.
_NOT_A_SUBJECT = re.compile(
    rf"{_SET_WORDS}|{CAMERA_WORDS}|\d{{3}}[A-Z_]{{5}}"
    r"|(?:.*\D)?(?:19|20)\d\d[-_.]?[01]\d(?:[-_.]?\d\d)?(?:\D.*)?"
    r"|(?i:face|(?:pic|frame|scan|file|untitled|capture|download|sample|selfie|screenshot)"
    r"[ _-]?\d*)"
)
_COPY = r"(?P<copy> \(\d\d?\)|(?i: (?:- )?copy(?: \(?\d\d?\)?)?))"


def _always(_: Sequence[Fields]) -> bool:
    return True


def _names_people(found: Sequence[Fields]) -> bool:
    subjects = {str(fields["subject"]) for fields in found}
    return sum(bool(_NOT_A_SUBJECT.fullmatch(subject)) for subject in subjects) * 2 <= len(subjects)


def _numbers_recur(found: Sequence[Fields]) -> bool:
    """Whether several subjects share image numbers, which one long counter never gives."""
    pairs = {(fields["subject"], int(fields["number"] or 1)) for fields in found}
    subjects = Counter(subject for subject, _ in pairs)
    shared = max(Counter(number for _, number in pairs).values())
    return len(subjects) > 1 and shared > 1 and shared * 2 >= len(subjects)


def _numbered_people(found: Sequence[Fields]) -> bool:
    numbered = sum(fields["number"] is not None for fields in found)
    subjects = {fields["subject"] for fields in found}
    # With numbers that run on through the set, it is the subjects that must recur.
    recurring = len(subjects) > 1 and len(found) >= 2 * len(subjects)
    return (
        _names_people(found) and numbered * 2 >= len(found) and (recurring or _numbers_recur(found))
    )


def _two_digit_numbers(found: Sequence[Fields]) -> bool:
    # 0098, 0099, 0100 is one counter, not subjects 00 and 01.
    return _numbers_recur(found) and max(int(fields["number"] or 0) for fields in found) < 90


def _few_copies(found: Sequence[Fields]) -> bool:
    # If most names end in (4), that is the image number and no mark of a copy.
    return _numbered_people(found) and sum(bool(f["copy"]) for f in found) * 5 <= len(found)


class Scheme(NamedTuple):
    title: str
    expression: str
    believable: Callable[[Sequence[Fields]], bool] = _always

    def read(self, names: Sequence[str]) -> dict[str, Fields]:
        """The fields of the names that fit; of none, if they fit only by accident."""
        fields = fit(re.compile(self.expression, re.DOTALL).fullmatch, names)
        return fields if fields and self.believable(list(fields.values())) else {}


def fit(match: Callable[[str], re.Match[str] | None], names: Sequence[str]) -> dict[str, Fields]:
    matches = ((name, match(name)) for name in names)
    return {name: found.groupdict() for name, found in matches if found and found["subject"]}


FOLDERS = "a folder per subject"
NAME_AND_NUMBER = "a name and a number, as in ada_04.png"


# The row that fits the most names is used; of equals, the first.
SCHEMES = (
    Scheme(
        "CMU names, as in an2i_left_sad_open_2.pgm",
        rf"{_ANY_FOLDER}(?P<subject>[^/_]+)_(?P<view>left|right|straight|up)"
        rf"_(?P<expression>[a-z]+)_(?P<eyes>open|sunglasses)(?:_[24])?{_EXTENSION}",
    ),
    Scheme(
        "Extended Yale B names, as in yaleB01_P00A+000E+00.pgm",
        rf"{_ANY_FOLDER}(?P<subject>yaleB\d\d)_P\d\dA(?P<azimuth>[+-]\d{{3}})E(?P<elevation>[+-]\d\d){_EXTENSION}",
    ),
    Scheme(
        "FERET names, as in 00002_940128_fa.pgm",
        rf"{_ANY_FOLDER}(?P<subject>\d{{5}})(?:_\d{{6}}_[a-z]{{2}}|[a-z]{{2}}\d{{3}}[a-z]*_\d{{6}})"
        rf"(?:_[a-z])?{_EXTENSION}",
    ),
    Scheme(
        "Yale names, as in subject02.happy",
        rf"{_ANY_FOLDER}(?P<subject>subject\d\d)(?:[._]?(?P<condition>[a-z]+))??"
        r"(?i:\.(?:gif|pgm|png|jpe?g|bmp|tiff?))?",
    ),
    Scheme(
        "cropped AR names, as in M-001-01.bmp",
        rf"{_ANY_FOLDER}(?P<subject>[MWmw]-\d{{3}})-(?P<number>\d\d){_EXTENSION}",
    ),
    Scheme(
        FOLDERS,
        rf"{_SETS}(?P<subject>[^/]+)/{_SETS}[^/]+",
        _names_people,
    ),
    Scheme(
        "subject and image number as digits, as in 0204.pgm",
        rf"{_SETS}(?P<subject>\d{{1,3}})(?P<number>\d\d){_EXTENSION}",
        _two_digit_numbers,
    ),
    Scheme(
        NAME_AND_NUMBER,
        rf"{_SETS}(?P<subject>[^/]+?)[_-](?P<number>\d{{1,5}}){_COPY}?{_EXTENSION}",
        _few_copies,
    ),
    Scheme(
        NAME_AND_NUMBER,
        rf"{_SETS}(?P<subject>[^/]+?)(?:(?:[ _.-]+\(?|\(|(?<=[^\W\d_]))(?P<number>\d{{1,5}})\)?)?"
        rf"{_EXTENSION}",
        _numbered_people,
    ),
)
