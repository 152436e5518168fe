"""Who is pictured, from file names. A reading is believed only when no rival fits as well.

The pixels may refuse a reading, ours or a rival. They never give a label.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from facepca._types import Pixels
from facepca.base import InputError, count, setting, some
from facepca.faces import natural_key
from facepca.sources.likeness import Likeness
from facepca.sources.readings import (
    Reading,
    agree,
    enough,
    fit,
    head_of,
    pairs,
    readings,
    repeats_its_folder,
    widened,
    words,
)
from facepca.sources.schemes import NOBODY, ROLE, SCHEMES, Fields

_SEX = re.compile(r"(?i)(?<![a-z])(?:(female|women)|male|men)(?![a-z])")
_SPLIT = re.compile(rf"{ROLE.pattern}|(?i:val(?:id)?|eval|dev|f[abc]|dup\d?)")
_MANIFEST = "write a CSV manifest with the columns path and subject"


class Naming(NamedTuple):
    title: str
    fields: dict[str, Fields]
    skipped: list[tuple[str, str]]
    numbered: bool = False  # whether the user has stated the numbers
    believed: Reading | None = None
    rivals: tuple[Reading, ...] = ()  # for `confirm` to settle


def interpret(names: Sequence[str], pattern: str | None = None) -> Naming:
    """What each name says, by the user's pattern, a classic set's scheme, or the general rule."""
    if pattern is not None:
        if not (fields := fit(_compile(pattern), names)):
            raise InputError(
                f"No name fits the pattern {pattern}. They look like {some(names, 3)}."
            )
        numbered = "number" in next(iter(fields.values()))
        naming = Naming(f"the pattern {pattern}", fields, [], numbered)
    else:
        naming = _classic(names) or _general(names)
    _label_sets(naming.fields)
    listed = naming.fields.keys() | dict(naming.skipped).keys()
    unfit = [(n, f"its name does not fit {naming.title}") for n in names if n not in listed]
    return naming._replace(skipped=naming.skipped + unfit)


def _classic(names: Sequence[str]) -> Naming | None:
    for title, expression, finish in SCHEMES:
        if enough(len(fields := fit(f"(?:^|/){expression}$", names)), len(names)):
            left_out = finish(fields)
            if kept := {name: found for name, found in fields.items() if name not in left_out}:
                return Naming(title, kept, list(left_out.items()))
    return None


def _general(names: Sequence[str]) -> Naming:
    every = readings(names)
    found = [reading for reading in every if len(reading.people) > 1]
    if all(reading.kind == "counter" for reading in found):
        found = [r for r in every if r.kind == "folder" and len(r.fields) == len(names)]
    if not found:
        pattern, example = r"(?P<subject>[a-z]+\d\d)(?P<number>\d\d)", "s0104.png"
        folders = {name.split("/")[-2:][0] for name in names}
        if all("/" in name for name in names) and not any(map(ROLE.fullmatch, folders)):
            pattern, example = "(?P<subject>[^/]+)/[^/]+$", "a folder per subject"
        raise InputError(
            f"Cannot tell the subjects from names such as {some(names, 3)}. Counters, dates and "
            "words like train are not taken for people, and at least two are needed. Give a "
            f"pattern that fits your names (for {example} it would be "
            f"{setting('pattern', pattern)}), or {_MANIFEST}."
        )
    believed = widened(found[0], found)
    rivals: list[Reading] = []
    for reading in (*found, head_of(believed)):
        # A rival must bring images together: random file names do not.
        groups = reading.kind == "folder" or len(reading.fields) >= 1.5 * len(reading.people) > 1.5
        if groups and not any(agree(reading, other) for other in (believed, *rivals)):
            rivals.append(reading)
    # What both the folder and the file say, the file's other words cannot contest.
    level = [r for r in rivals if r.kind in ("folder", "head") or not repeats_its_folder(believed)]
    if doubts := [rival for rival in level if _fits_as_well(rival, believed)]:
        raise _ambiguous(believed, doubts)
    _check_sexes(believed)
    _check_forms(believed)
    return Naming(believed.title, believed.fields, [], False, believed, tuple(rivals))


def _fits_as_well(rival: Reading, believed: Reading) -> bool:
    """Whether the names alone leave the two level. Only a convention can break a tie."""
    if rival.kind == "counter":
        return False
    both = pairs(believed, rival)
    ours, theirs = (len(set(side)) for side in zip(*both, strict=True))
    if rival.kind == "head":
        return _factors(both, unsure=True)
    if believed.kind == "words" or rival.kind == believed.kind == "folder":
        return theirs < len(both) or rival.kind == "folder"
    if ours == len(both):  # the rival joins our subjects
        return believed.kind == "name" and _factors(both)
    # It divides them, as the names in staff/bob_1 do; if it cuts across them, the pixels decide.
    return theirs == len(both) and believed.kind == "folder" and rival.kind == "name"


def _factors(both: set[tuple[str, str]], unsure: bool = False) -> bool:
    """Whether the joined names are a few people times a few remarks, as ada_hat and bob_hat are.

    Whole names are not: two Johns bring two surnames. Where the cut itself is `unsure`, as in
    g1p2 or Chris B, only remarks such as train or smile count, and the rest is left to the pixels.
    """
    joined = defaultdict(list)
    for whole, part in both:
        joined[part].append(whole)
    joined = {part: wholes for part, wholes in joined.items() if len(wholes) > 1}  # type: ignore[assignment]
    remarks = {
        " ".join(word for word in words(whole.replace(part, "", 1)) if not NOBODY.fullmatch(word))
        for part, wholes in joined.items()
        for whole in wholes
    }
    if unsure:
        return bool(remarks) and remarks <= {""}
    factored = 2 * len(remarks - {""}) <= sum(map(len, joined.values()))
    return factored or all(re.search(r"\d", part) for part in joined)  # s1 is nobody's first name


def confirm(naming: Naming, images: Pixels, places: Mapping[str, int]) -> None:
    """Refuse the reading if the pixels side with a rival, or leave a likelier one standing."""
    believed, doubts = naming.believed, []
    for rival in naming.rivals if believed else ():
        assert believed
        likeness = Likeness.of(images, places, believed.subjects, rival.subjects)
        both = pairs(believed, rival)
        ours, theirs = (len(set(side)) for side in zip(*both, strict=True))
        if ours == len(both):
            named = rival.kind == "head" or (believed.kind != "folder" and rival.kind != "counter")
            doubt = named and likeness.joins
        else:
            likelier = rival.kind != "counter" and len(both) > theirs > ours
            doubt = likeness.refutes_ours or (likelier and not likeness.refutes_theirs)
        doubts += [rival] * bool(doubt)
    if believed and doubts:
        raise _ambiguous(believed, doubts)


def _ambiguous(believed: Reading, rivals: Sequence[Reading]) -> InputError:
    if believed.kind == rivals[0].kind == "folder":  # as in class_a/1 and class_b/1
        whole = Reading(
            "", "(?P<subject>.+)/", fit("(?P<subject>.+)/", [*believed.fields]), "folder"
        )
        rivals = [*rivals[:3], *[whole] * (not any(agree(whole, r) for r in (believed, *rivals)))]
    lines = (
        f"  {count(len(r.people), 'subject')} ({some(sorted(r.people, key=natural_key), 3)}): "
        + setting("pattern", r.plainest_pattern)
        for r in (believed, *rivals[:4])
    )
    return InputError(
        f"The subjects are ambiguous: names such as {next(iter(believed.fields))} can be read in "
        f"more than one way. Give the pattern that is right, or {_MANIFEST}.\n" + "\n".join(lines)
    )


def _check_sexes(reading: Reading) -> None:
    """male/1 and female/1 are two people, though train/1 and test/1 are one."""
    first: dict[str, tuple[bool, str]] = {}
    for name, subject in reading.subjects.items():
        if found := _SEX.search(name.replace(subject, "/")):
            female, other = first.setdefault(subject, (bool(found[1]), name))
            if female != bool(found[1]):
                both = r"(?P<subject>[^/]*(?i:male|men)\W*_*[^/_]+)"
                raise InputError(
                    f"The subjects are ambiguous: {other} and {name} would both be {subject}. Give "
                    f"a pattern that takes in both parts, such as {setting('pattern', both)}, or "
                    f"{_MANIFEST}."
                )


def _check_forms(reading: Reading) -> None:
    """train/s01 and test/s1 are probably one person; 007/1 beside 7/1 are probably two."""
    forms: dict[tuple[str, ...], dict[str, set[str]]] = defaultdict(dict)
    for subject in reading.people:
        runs = re.findall(r"\d+|[^\W\d_]+", subject)
        forms[tuple(run.lstrip("0") for run in runs)][subject] = set()
    for spellings in (spellings for key, spellings in forms.items() if key and len(spellings) > 1):
        for name, subject in reading.subjects.items():
            spellings.get(subject, set()).add(name.replace(subject, "", 1))
        if not set.intersection(*spellings.values()):
            one, other, *_ = spellings
            raise InputError(
                f"The subjects are ambiguous: {one!r} and {other!r} may be one person. Spell them "
                f"alike if so; if not, give {setting('pattern', reading.plainest_pattern)}."
            )


def _label_sets(fields: dict[str, Fields]) -> None:
    """Give each image the label `split`, where folders or words such as train and test say it."""
    found = {}
    for name, own in fields.items():
        folders = name.split("/")[:-1]
        apart = [w for w in words(name.replace("/", " ")) if w not in words(str(own["subject"]))]
        parts = [*filter(_SPLIT.fullmatch, folders), *filter(ROLE.fullmatch, apart)]
        found[name] = next((p for p in parts if p != own["subject"]), own.get("split"))
    for name, own in fields.items():
        own["split"] = found[name]
    if len(set(found.values())) < 2:
        for own in fields.values():
            del own["split"]


def check_spellings(fields: dict[str, Fields]) -> None:
    """Ada and ada may be one person or two, and either guess could spoil every figure."""
    holders = {item: name for name, found in fields.items() for item in found.items()}
    seen: dict[tuple[str, str], str] = {}
    for (kind, label), name in holders.items():
        if kind not in ("number", "copy", "split") and label:
            plain = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", label)))
            other = seen.setdefault((kind, plain.casefold().removesuffix(".0").strip(" .")), label)
            if other != label:
                raise InputError(
                    f"The {kind} is {other!r} for {holders[kind, other]} but {label!r} for {name}. "
                    "Spell them alike if they are the same, or clearly apart if they are not."
                )


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(str(pattern))
    except re.error as error:
        raise InputError(f"The pattern {pattern} is not a regular expression: {error}.") from error
    if "subject" not in expression.groupindex:
        raise InputError(f"The pattern {pattern} needs a group (?P<subject>...).")
    return expression
