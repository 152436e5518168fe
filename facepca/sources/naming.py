"""What file names say of their subjects. Where they could say two things, nothing is guessed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from posixpath import commonpath

from facepca.base import InputError, some
from facepca.sources.schemes import FOLDERS, NAME_AND_NUMBER, SCHEMES, Fields, fit

_NO_FACE = re.compile(r"_Ambient\.\w+$")
_SEX = re.compile(r"(?i)(?:^|/)(?:(female|women)|male|men)(?![a-z])[^/]*/")
_WAYS_OUT = (
    r"Give a pattern, such as '(?P<subject>[^/]+)/' for a folder per subject or "
    r"'(?P<subject>[a-z]+)-(?P<number>\d+)' for ada-4.png; or write a CSV manifest with the "
    "columns path and subject."
)


def wrapper(names: Sequence[str]) -> str:
    """The leading folders that all names share."""
    shared = commonpath(list({name.rpartition("/")[0] for name in names}))
    return shared and f"{shared}/"


def interpret(
    names: Sequence[str], pattern: str | None = None
) -> tuple[str, dict[str, Fields], list[tuple[str, str]]]:
    """The scheme's title, the fields of each name that fits it, and the names left out."""
    skipped = [(name, "an ambient shot with no face") for name in names if _NO_FACE.search(name)]
    names = [name for name in names if not _NO_FACE.search(name)]
    if pattern is not None:
        title, fields = f"the pattern {pattern}", fit(_compile(pattern).search, names)
        if not fields:
            raise InputError(
                f"No name fits the pattern {pattern}. They look like {some(names, 3)}."
            )
    else:
        title, fields = _best_scheme(names)
    for found in fields.values():
        if "azimuth" in found:
            from math import acos, cos, degrees, radians

            a, e = (cos(radians(int(str(found.pop(k))))) for k in ("azimuth", "elevation"))
            found["subset"] = str(
                1 + sum(degrees(acos(a * e)) > x for x in (12.5, 25.5, 50.5, 77.5))
            )
    skipped += [(name, f"its name does not fit {title}") for name in names if name not in fields]
    return title, fields, skipped


def _best_scheme(names: Sequence[str]) -> tuple[str, dict[str, Fields]]:
    title, best = _widest(names)
    # A stray picture is listed and left out. Many mean that the layout was not understood.
    if not best or len(names) - len(best) > max(1, len(names) // 5):
        odd = [name for name in names if name not in best]
        raise InputError(
            f"Cannot tell the subjects from names such as {some(odd, 3)}. Counters, dates and "
            f"words like train are not taken for people, and at least two are needed. {_WAYS_OUT}"
        )
    subjects = {name: str(fields["subject"]) for name, fields in best.items()}
    doubt = (
        _shared_by_sexes(subjects)
        or (title == FOLDERS and _named_in_files(subjects))
        or (title == NAME_AND_NUMBER and _two_part_names(set(subjects.values())))
    )
    if doubt:
        raise InputError(f"The subjects are ambiguous: {doubt}. {_WAYS_OUT}")
    return title, best


def _widest(names: Sequence[str]) -> tuple[str, dict[str, Fields]]:
    title = ""
    best: dict[str, Fields] = {}
    for scheme in SCHEMES:
        if len(best) < len(names) and len(fields := scheme.read(names)) > len(best):
            title, best = scheme.title, fields
    return title, best


def _shared_by_sexes(subjects: dict[str, str]) -> str | None:
    """male/1 and female/1 are two people, though train/1 and test/1 are one."""
    first: dict[str, tuple[bool, str]] = {}
    for name, subject in subjects.items():
        if found := _SEX.search(name):
            female, other = first.setdefault(subject, (bool(found[1]), name))
            if female != bool(found[1]):
                return f"{other} and {name} would both be {subject}"
    return None


def _named_in_files(folders: dict[str, str]) -> str | None:
    """In glasses/ada_1.png it is the file that names the person, and not the folder."""
    files = {name: name.rpartition("/")[2] for name in folders}
    distinct, spellings = sorted(set(folders.values())), list(dict.fromkeys(files.values()))
    if len(spellings) <= len(distinct):
        return None
    _, fields = _widest(spellings)
    homes = defaultdict(set)
    for name, folder in folders.items():
        if found := fields.get(files[name]):
            homes[str(found["subject"])].add(folder)
    recurring = [subject for subject in homes if len(homes[subject]) > 1]
    if len(recurring) > len(distinct):
        return f"the folders say {some(distinct, 3)}, but the file names say {some(recurring, 3)}"
    return None


def _two_part_names(subjects: set[str]) -> str | None:
    """ada_sad, ada_glad, bob_sad and bob_glad are more likely two people than four."""
    pairs = [parts for name in subjects if len(parts := re.split(r"[_ .-]", name, maxsplit=1)) == 2]
    halves_recur = all(len(set(half)) * 2 <= len(pairs) for half in zip(*pairs, strict=True))
    if halves_recur and len(pairs) * 2 > len(subjects):
        return f"only a part of names such as {some(sorted(subjects), 4)} may be the person"
    return None


def check_spellings(fields: dict[str, Fields]) -> None:
    """Ada and ada may be one person or two, and either guess could spoil every figure."""
    holders = {item: name for name, found in fields.items() for item in found.items()}
    seen: dict[tuple[str, str], str] = {}
    for (kind, label), name in holders.items():
        if kind not in ("number", "copy") and label:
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
