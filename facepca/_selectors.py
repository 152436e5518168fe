"""Choosing images by number ("3-6", [1, 2]), label ("view=left") or a glob on names ("fa/*").

"first 50 subjects" and "last 50 subjects" count in the set's order. "A except B" picks what A
does, without what B picks among those.
"""

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError, some, unknown

Selector: TypeAlias = str | int | Iterable[str | int]

_RANGE = re.compile(r"(\d{1,15})(?:-(\d{1,15}))?")
_EXCEPT = re.compile(r"(.*)(?:^|\s)except\s+(.+)", re.IGNORECASE | re.DOTALL)
_END = re.compile(r"(?:the\s+)?(first|last)\s+(\d{1,15})\s+(?:subjects?|people)", re.IGNORECASE)


def _number_ranges(selector: Selector) -> list[tuple[int, int]] | None:
    """The inclusive ranges of image numbers that a selector names, or None if it is a glob."""
    text = re.sub(r"\s*[-–—]\s*", "-", ",".join(_parts(selector))).strip("[]() ")
    found = [_RANGE.fullmatch(part) for part in re.split(r"[,;\s]+", text) if part]
    if not all(found):
        return None
    ranges = [(int(match[1]), int(match[2] or match[1])) for match in found if match]
    for first, last in ranges:
        if first > last:
            raise InputError(f"The range {first}-{last} runs backwards; write {last}-{first}.")
    return ranges


def select(
    selector: Selector,
    numbers: NDArray[Any],
    names: NDArray[Any],
    labels: Mapping[str, NDArray[Any]],
) -> NDArray[np.bool_]:
    """Which images the selector picks."""
    if (ranges := _number_ranges(selector)) is not None:
        return np.array([_within(number, ranges) for number in numbers.tolist()], dtype=bool)
    chosen = np.zeros(len(names), dtype=bool)
    for part in _parts(selector):
        found = match_glob(part, names)
        chosen |= found if found.any() else _described(part.strip(), numbers, names, labels)
    return chosen


def _described(
    text: str, numbers: NDArray[Any], names: NDArray[Any], labels: Mapping[str, NDArray[Any]]
) -> NDArray[np.bool_]:
    """The images that text picks if it is no glob. A name is tried first, so any file can be."""
    if both := _EXCEPT.fullmatch(text):
        kept = select(both[1].strip() or "*", numbers, names, labels)
        if kept.any():
            among = {kind: values[kept] for kind, values in labels.items()}
            dropped = select(both[2], numbers[kept], names[kept], among)
            if not dropped.any():  # a slip here would leave in what was meant to go
                raise InputError(
                    f"In {text!r}, nothing fits {both[2]!r}. After 'except' give image numbers, "
                    "a label such as 'subject=s1,s2', a glob, or 'first 50 subjects'."
                )
            kept[kept] = ~dropped
        return kept
    if end := _END.fullmatch(text):
        people = list(dict.fromkeys(labels["subject"].tolist()))
        if int(end[2]) > len(people):
            raise InputError(f"{text!r} asks for more subjects than the {len(people)} there are.")
        ordered = people if end[1].lower() == "first" else people[::-1]
        return np.isin(labels["subject"], ordered[: int(end[2])])
    if label := re.fullmatch(r"(\w+)\s*=(.+)", text):
        return _labelled(label[1], label[2], labels)
    if text.endswith("/*") and "split" in labels:  # fa/* is that part, even in a folder fa_H
        return labels["split"] == text[:-2]
    return np.zeros(len(names), dtype=bool)


def _labelled(kind: str, values: str, labels: Mapping[str, NDArray[Any]]) -> NDArray[np.bool_]:
    if kind not in labels:
        raise unknown("kind of label", kind, labels)
    known = [label for label in dict.fromkeys(labels[kind].tolist()) if label is not None]
    wanted = set()
    for value in [values] if values in known else map(str.strip, values.split(",")):
        ranges = [] if value in known else _number_ranges(value) or []
        fits = {k for k in known if k == value or (k.isdecimal() and _within(int(k), ranges))}
        if not fits:
            raise unknown(kind, value, sorted(known)[:20])
        wanted |= fits
    return np.array([label in wanted for label in labels[kind].tolist()], dtype=bool)


def _within(number: int, ranges: list[tuple[int, int]]) -> bool:
    return any(first <= number <= last for first, last in ranges)


def match_glob(globs: Selector, names: Iterable[str]) -> NDArray[np.bool_]:
    """Which names fit a glob, or any of several. `*` crosses `/`; an extension's case is free."""
    patterns = []
    for glob in _parts(globs):
        stem, extension = re.split(r"(?=\.\w+$)|$", glob.replace("\\", "/"), maxsplit=1)
        body = fnmatch.translate(stem)[:-2]  # without its end anchor
        patterns.append(f"{body}(?i:{re.escape(extension)})")
    fits = re.compile("|".join(patterns)).fullmatch
    return np.array([fits(name) is not None for name in names], dtype=bool)


def some_fit(globs: Selector, names: Sequence[str] | NDArray[Any], role: str) -> NDArray[np.bool_]:
    """`match_glob`, where fitting no name is an error."""
    if not (chosen := match_glob(globs, names)).any():
        raise InputError(f"No image fits {role} {globs!r}. Names look like {some(names, 3)}.")
    return chosen


def _parts(selector: Selector) -> list[str]:
    many = isinstance(selector, Iterable) and not isinstance(selector, str)
    parts: list[Any] = list(selector) if many else [selector]  # type: ignore[arg-type]
    if not all(isinstance(part, str | Integral) and not isinstance(part, bool) for part in parts):
        raise InputError(
            f"Cannot choose images by {selector!r}. Give image numbers such as '3-6', '1,2' or "
            "[1, 2], a label such as 'view=left', or a glob on names such as 'fa/*'."
        )
    return [str(part) for part in parts]
