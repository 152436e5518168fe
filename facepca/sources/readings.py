"""Every way in which a set's file names could say who is pictured.

Each part of the path is a candidate: a folder, or some words of the file's own name. A reading is a
regular expression, so that a refusal can offer it as `pattern`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from facepca.sources.schemes import EXTENSION, LOOSE, NOBODY, Fields

_MOST_PARTS = 5
_GAP, _WORD = r"[ _.()-]+", r"[^/ _.()-]+"
_LETTER = r"[^\W\d_]"
_FILE, _END = r"(?:^|/)", rf"(?=[^/]*$)(?!{_WORD})"
_COPY = r"(?P<copy> \(\d\d?\)|(?i: (?:- )?copy(?: \(?\d\d?\)?)?))"
_NAME_AND_NUMBER = "a name and a number, as in ada_04.png"
_PLAIN_PATTERNS = (
    r"^(?P<subject>[^/]+)/",
    r"^(?P<subject>[^/_]+)[^/]*/",
    r"(?P<subject>[^/]+)/[^/]+$",
    r"(?P<subject>[^/]+)_(?P<number>\d+)\.\w+$",
    r"(?P<subject>[^/]+)\.\w+$",
    r"(?P<subject>[^/_]+)_[^/]*$",
    r"(?P<subject>[^/_]+_[^/_]+)_[^/]*$",
    r"_(?P<subject>[^/_.]+)[^/]*$",
    r"(?P<subject>\d+)\.\w+$",
)


@dataclass(frozen=True)
class Reading:
    title: str
    pattern: str
    fields: dict[str, Fields]  # of the names that fit
    # How usual it is. A folder and a "name" with a number are conventions; a "counter", the last
    # number of a name, is taken for the image's number unless the pixels speak against that.
    kind: Literal["folder", "name", "words", "head", "counter"]

    @cached_property
    def subjects(self) -> dict[str, str]:
        return {name: str(found["subject"]) for name, found in self.fields.items()}

    @cached_property
    def people(self) -> Counter[str]:
        return Counter(self.subjects.values())

    @property
    def plainest_pattern(self) -> str:
        """A pattern for the user to paste: a short one, if it gives the same subjects."""
        names = list(self.fields)
        for pattern in _PLAIN_PATTERNS if "(?!(?:" not in self.pattern else ():
            if {n: found["subject"] for n, found in fit(pattern, names).items()} == self.subjects:
                return pattern
        return self.pattern


def fit(pattern: str | re.Pattern[str], names: Sequence[str]) -> dict[str, Fields]:
    """The groups of each name in which the pattern finds a subject."""
    matches = zip(names, map(re.compile(pattern).search, names), strict=True)
    return {name: found.groupdict() for name, found in matches if found and found["subject"]}


def enough(fitting: int, names: int) -> bool:
    """A stray picture is listed and left out. Many mean that the layout was not understood."""
    return fitting > 0 and names - fitting <= max(1, names // 5)


def readings(names: Sequence[str]) -> list[Reading]:
    """The readings that cover the names and give what could be people, the most usual first."""

    def possible(found: Iterator[Reading]) -> list[Reading]:
        return [r for r in found if enough(len(r.fields), len(names)) and _could_be_people(r)]

    folders = possible(_folders(names))
    if any(len(r.people) > 1 and repeats_its_folder(r, alone=True) for r in folders):
        return folders
    return folders + possible(_file_names(names))


def repeats_its_folder(reading: Reading, alone: bool = False) -> bool:
    """Whether most files start with their folder's name; `alone`, with only a number after it."""
    rest = re.compile(rf"[\d _.()-]*{EXTENSION}" if alone else ".*")
    files = ((name.rpartition("/")[2], label) for name, label in reading.subjects.items())
    repeats = sum(f.startswith(label) and bool(rest.fullmatch(f, len(label))) for f, label in files)
    return reading.kind == "folder" and repeats >= 0.8 * len(reading.fields)


def head_of(reading: Reading) -> Reading:
    """The reading cut to each label's first code or word, as in P01S2, adaSmile and ada_train."""
    word = rf"{_LETTER}[^\W\d_A-Z]+(?=[A-Z]|[ _-](?:\D|\d{{4}}-))"
    head = rf"(?P<subject>{word}|{_LETTER}*[ _-]?\d+|{_LETTER}+)"
    pattern = reading.pattern.replace("(?P<subject>", f"(?={head})(?:")
    return Reading("the start of the name", pattern, fit(pattern, list(reading.fields)), "head")


def words(label: str) -> list[str]:
    """The words of a label. A date is one."""
    return re.findall(rf"(?:19|20)\d\d[-_.][01]\d(?:[-_.]\d\d)?|{_WORD}", label)


def _folders(names: Sequence[str]) -> Iterator[Reading]:
    depths = {name.count("/") for name in names}
    for depth in range(min(max(depths), _MOST_PARTS)):
        skipped = "[^/]+/" * depth
        for before, after in [(f"^{skipped}", ""), (_FILE, f"{skipped}[^/]+$")][: len(depths)]:
            pattern = f"{before}(?P<subject>[^/]+)/{after}"
            folders = {name: found for name in names if (found := re.search(pattern, name))}
            sizes = Counter(name[: found.end("subject")] for name, found in folders.items())
            strays = {found["subject"] for found in folders.values()}
            strays = set(filter(LOOSE.fullmatch, strays)) | _lesser_of_nested(sizes)
            if strays:
                unless = "|".join(map(re.escape, sorted(strays)))
                pattern = f"{before}(?!(?:{unless})/)(?P<subject>[^/]+)/{after}"
            yield Reading("a folder per subject", pattern, fit(pattern, names), "folder")


def _lesser_of_nested(sizes: Counter[str]) -> set[str]:
    """Nobody's folder lies inside somebody else's: of the two levels, the emptier is no person."""
    inside = {folder: outer for folder in sizes if (outer := folder.rpartition("/")[0]) in sizes}
    held: Counter[str] = Counter()
    for folder, outer in inside.items():
        held[outer] += sizes[folder]
    lesser = (outer if sizes[outer] < held[outer] else inner for inner, outer in inside.items())
    return {folder.rpartition("/")[2] for folder in lesser}


def _file_names(names: Sequence[str]) -> Iterator[Reading]:
    def reading(title: str, body: str, kind: str = "words") -> Reading:
        pattern = _FILE + body
        return Reading(title, pattern, fit(pattern, names), kind)  # type: ignore[arg-type]

    digits = reading(
        "subject and image number as digits, as in 0204.pgm",
        rf"(?P<subject>\d{{1,3}})(?P<number>\d\d){EXTENSION}$",
        "name",
    )
    if digits.fields and _restarts(digits):
        yield digits
    body = rf"(?P<subject>[^/]+?)[_-](?P<number>\d{{1,5}}){_COPY}?{EXTENSION}$"
    apart = reading(_NAME_AND_NUMBER, body, "name")
    # If most names end in (4), that is the image number and no mark of a copy.
    if sum(bool(found["copy"]) for found in apart.fields.values()) * 5 <= len(apart.fields):
        yield apart
    number = r"(?:[ _.-]+\(?|\(|(?<=[^\W\d_]))(?P<number>\d{1,5})\)?"
    loose = reading(_NAME_AND_NUMBER, rf"(?P<subject>[^/]+?)(?:{number})?{EXTENSION}$", "name")
    if sum(found["number"] is not None for found in loose.fields.values()) * 2 >= len(names):
        yield loose

    longest = max(len(re.findall(_WORD, name.rpartition("/")[2])) for name in names[::7])
    stem = r"(?=[^/]*$)(?![A-Za-z]\w{1,3}$)"  # the extension is no word of the name
    for n in range(min(longest - 1, _MOST_PARTS), 0, -1):
        first = rf"(?P<subject>(?:{_WORD}{_GAP}){{{n - 1}}}{stem}{_WORD}){_END}"
        yield reading(f"the first {f'{n} words' if n > 1 else 'word'} of the file's name", first)
    for n in range(1, min(longest - 1, _MOST_PARTS)):
        one = rf"(?:{_WORD}{_GAP}){{{n}}}{stem}(?P<subject>{_WORD}){_END}"
        yield reading(f"word {n + 1} of the file's name", one)
    yield reading("the last number", rf"[^/]*?(?P<subject>\d+)\)?{EXTENSION}$", "counter")


def _restarts(digits: Reading) -> bool:
    """Whether numbers such as 0204 start again for each subject, as one long counter does not."""
    numbers = [int(found["number"] or 0) for found in digits.fields.values()]
    # A counter with a gap or two looks the same, but for its long runs and its start from 0.
    like_a_counter = max(numbers) > 32 or 0 in map(int, digits.people)
    return (
        max(numbers) < 90
        and _numbers_recur(digits)
        and (len(digits.people) > 4 or not like_a_counter)
    )


def _numbers_recur(reading: Reading) -> bool:
    pairs = {(found["subject"], int(found["number"] or 1)) for found in reading.fields.values()}
    shared = max(Counter(number for _, number in pairs).values())
    return shared > 1 and shared * 2 >= len(reading.people)


def _could_be_people(reading: Reading) -> bool:
    people = reading.people
    if reading.kind == "folder":
        nobody = [n for n in people if NOBODY.fullmatch(n) or all(map(NOBODY.fullmatch, words(n)))]
        return len(nobody) * 2 <= len(people)
    nobody = [label for label in people if any(map(NOBODY.fullmatch, [label, *words(label)]))]
    recur = len(reading.fields) >= 1.5 * len(people)
    if reading.kind == "words" and _ends_in_counter(reading):
        return False
    named = recur or (reading.kind == "name" and _numbers_recur(reading))
    mostly = max(len(nobody) / len(people), sum(map(people.__getitem__, nobody)) / people.total())
    return len(people) > 1 and mostly <= 0.5 and named


def _ends_in_counter(reading: Reading) -> bool:
    """Whether the reading takes a name's closing number or letter for part of a person."""
    ends, sample = 0, list(reading.subjects.items())[:: len(reading.fields) // 200 + 1]
    for name, label in sample:
        last = words(re.sub(rf"{EXTENSION}$", "", name.rpartition("/")[2]))[-1:]
        ends += last == words(label)[-1:] and bool(re.fullmatch(r"\d+|\w", last[0]))
    return ends * 2 > len(sample)


def widened(reading: Reading, others: Sequence[Reading]) -> Reading:
    """Of the readings that agree with this one, the first that covers the most names."""
    alike = [reading, *(r for r in others if r.kind == reading.kind and agree(reading, r))]
    return max(alike, key=lambda r: len(r.fields))


def pairs(one: Reading, other: Reading) -> set[tuple[str, str]]:
    """The two readings' labels for each name that both cover."""
    return {
        (one.subjects[n], other.subjects[n]) for n in one.subjects.keys() & other.subjects.keys()
    }


def agree(one: Reading, other: Reading) -> bool:
    """Whether both group the names alike, whatever they call the groups."""
    both = pairs(one, other)
    return all(len(set(side)) == len(both) for side in zip(*both, strict=True))
