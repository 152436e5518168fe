"""What file names say: the subject, the image number and the view."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from posixpath import commonpath, dirname
from typing import NamedTuple

from facepca.base import InputError, some
from facepca.faces import natural_key, positions

Fields = dict[str, str | None]  # a name's regular-expression groups


class Label(NamedTuple):
    name: str
    subject: str
    number: int
    details: Fields  # the view, and conditions such as the expression


# Folders that name a set, a sitting or a condition rather than a person.
_SET_WORDS = (
    r"(?i:(?:train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|dev|eval|gallery|probes?|query"
    r"|enrol{1,2}(?:ed|ment)?|fa|fb|fc|dup|session|day|batch|part|fold|split|set|images?|imgs?"
    r"|photos?|pictures?|faces|data|cropped|aligned|(?:fe)?male|(?:wo)?men|neutral|happy|sad"
    r"|angry|left|right|frontal|profile)(?:[ _-]?(?:\d+|set|data|images|faces))?|set[ _-]?[a-d])"
)
_SETS = rf"(?:{_SET_WORDS}/)*"
_ANY_FOLDER = r"(?:.*/)?"
_EXTENSION = r"(?:\.[A-Za-z]\w{1,3})?"
_CAMERA_WORDS = r"(?i:_?(?:img|dsc[a-z]?|pxl|mvimg|gopr|dji|sam|pict|cimg|imgp|p|wp|win))"
# Words that number files without naming anybody, and dates.
_NOT_A_SUBJECT = re.compile(
    rf"{_SET_WORDS}|{_CAMERA_WORDS}|\d{{3}}[A-Z_]{{5}}|(?:.*\D)?(?:19|20)\d\d[-_.]?[01]\d(?:[-_.]?\d\d)?(?:\D.*)?"
    r"|(?i:face|pic|frame|scan|file|untitled|capture|download|sample|selfie|screenshot)[ _-]?\d*"
)
_TRAILING_NUMBER = re.compile(
    rf"(?!{_CAMERA_WORDS}[_-]?\d{{4}})(?:.*\D)?(\d{{1,6}})\)?{_EXTENSION}", re.DOTALL
)
_NO_FACE = re.compile(r"_Ambient\.\w+$")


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


class Scheme(NamedTuple):
    title: str
    expression: str
    believable: Callable[[Sequence[Fields]], bool] = _always


# The row that fits the most names is used; of equals, the first.
SCHEMES = (
    Scheme(
        "CMU names, as in an2i_left_sad_open_2.pgm",
        rf"{_ANY_FOLDER}(?P<subject>[^/_]+)_(?P<view>left|right|straight|up)"
        rf"_(?P<expression>[a-z]+)_(?P<eyes>open|sunglasses)(?:_[24])?{_EXTENSION}",
    ),
    Scheme(
        "Extended Yale B names, as in yaleB01_P00A+000E+00.pgm",
        rf"{_ANY_FOLDER}(?P<subject>yaleB\d\d)_P\d\dA[+-]\d{{3}}E[+-]\d\d{_EXTENSION}",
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
        "a folder per subject",
        rf"{_SETS}(?P<subject>[^/]+)/{_SETS}[^/]+",
        _names_people,
    ),
    Scheme(
        "subject and image number as digits, as in 0204.pgm",
        rf"{_SETS}(?P<subject>\d{{2,3}})(?P<number>\d\d){_EXTENSION}",
        _two_digit_numbers,
    ),
    Scheme(
        "a name and a number, as in ada_04.png",
        rf"{_SETS}(?P<subject>[^/]+?)(?:(?:[ _.-]+\(?|\(|(?<=[^\W\d_]))(?P<number>\d{{1,5}})\)?)?"
        rf"{_EXTENSION}",
        _numbered_people,
    ),
)


def wrapper(names: Sequence[str]) -> str:
    """The leading folders that all names share."""
    shared = commonpath([dirname(name) for name in names])
    return shared and f"{shared}/"


def interpret(
    names: Sequence[str], pattern: str | None = None
) -> tuple[str, dict[str, Fields], list[tuple[str, str]]]:
    """The scheme's title, the fields of each name that fits it, and the names left out."""
    skipped = [(name, "an ambient shot with no face") for name in names if _NO_FACE.search(name)]
    names = [name for name in names if not _NO_FACE.search(name)]
    if pattern is not None:
        title, fields = f"the pattern {pattern}", _fit(_compile(pattern).search, names)
        if not fields:
            raise InputError(
                f"No name fits the pattern {pattern}. They look like {some(names, 3)}."
            )
    else:
        title, fields = _best_scheme(names)
    skipped += [(name, f"its name does not fit {title}") for name in names if name not in fields]
    return title, fields, skipped


def _best_scheme(names: Sequence[str]) -> tuple[str, dict[str, Fields]]:
    title = ""
    best: dict[str, Fields] = {}
    for scheme in SCHEMES:
        fields = _fit(re.compile(scheme.expression, re.DOTALL).fullmatch, names)
        if len(fields) > len(best) and scheme.believable(list(fields.values())):
            title, best = scheme.title, fields
        if len(best) == len(names):
            break
    # A stray picture is listed and left out. Many mean that the layout was not understood.
    if not best or len(names) - len(best) > max(1, len(names) // 5):
        odd = [name for name in names if name not in best]
        raise InputError(
            f"Cannot tell the subjects from names such as {some(odd, 3)}. At least two subjects "
            "are needed. Put each subject's images in a folder; or give a pattern such as "
            r"'(?P<subject>[a-z]+)-(?P<number>\d+)'; or write a CSV manifest with the columns "
            "path and subject."
        )
    return title, best


def _fit(match: Callable[[str], re.Match[str] | None], names: Sequence[str]) -> dict[str, Fields]:
    matches = ((name, match(name)) for name in names)
    return {name: found.groupdict() for name, found in matches if found and found["subject"]}


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(str(pattern))
    except re.error as error:
        raise InputError(f"The pattern {pattern} is not a regular expression: {error}.") from error
    if "subject" not in expression.groupindex:
        raise InputError(f"The pattern {pattern} needs a group (?P<subject>...).")
    return expression


def number_images(fields: dict[str, Fields], stated: bool = False) -> tuple[list[Label], str]:
    """Labels by subject and then number, and the numbering in words.

    `stated` numbers come from a manifest's column, and are believed whenever they start above 0.
    """
    _check_spellings(fields)
    subjects = {name: str(found["subject"]) for name, found in fields.items()}
    numbers = {name: _number_in(name, found) for name, found in fields.items()}
    counted = _counted_from_one(list(zip(subjects.values(), numbers.values(), strict=True)), stated)
    by_number = counted or stated
    names = sorted(
        fields,
        key=lambda name: (
            natural_key(subjects[name]),
            numbers[name] if by_number else natural_key(name),
        ),
    )
    places = positions([subjects[name] for name in names])
    labels = [
        Label(name, subjects[name], numbers[name] if counted else place, _details(fields[name]))
        for name, place in zip(names, places, strict=True)
    ]
    if counted:
        return labels, "the number in the manifest" if stated else "the number in the name"
    return labels, "the position within the subject, in natural order"


def _check_spellings(fields: dict[str, Fields]) -> None:
    """Ada and ada may be one person or two, and either guess could spoil every figure."""
    holders = {item: name for name, found in fields.items() for item in found.items()}
    seen: dict[tuple[str, str], str] = {}
    for (kind, label), name in holders.items():
        if kind != "number" and label:
            plain = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
            other = seen.setdefault((kind, plain.casefold().strip(" .")), label)
            if other != label:
                raise InputError(
                    f"The {kind} is {other!r} for {holders[kind, other]} but {label!r} for {name}. "
                    "Spell them alike if they are the same, or clearly apart if they are not."
                )


def _details(fields: Fields) -> Fields:
    return {key: value or None for key, value in fields.items() if key not in ("subject", "number")}


def _number_in(name: str, fields: Fields) -> int:
    """The number that a name holds, or -1."""
    if "number" in fields:
        text = fields["number"] or ""
        return int(text) if text.isdecimal() and len(text) < 10 else -1
    base = name.rpartition("/")[2].removeprefix(str(fields["subject"]) + ".")
    found = None if "expression" in fields else _TRAILING_NUMBER.fullmatch(base)
    return int(found[1]) if found else -1


def _counted_from_one(pairs: list[tuple[str, int]], stated: bool) -> bool:
    lowest: dict[str, int] = {}
    for subject, number in pairs:
        lowest[subject] = min(number, lowest.get(subject, number))
    if min(lowest.values()) < 1 or len(set(pairs)) < len(pairs):
        return False
    shared = max(Counter(number for _, number in pairs).values())
    restarts = shared >= min(2, len(lowest)) and shared * 2 >= len(lowest)
    return stated or (restarts and min(lowest.values()) < 100)
