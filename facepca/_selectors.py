"""Choosing images by number ("3-6", [1, 2]), label ("view=left") or a glob on names ("fa/*")."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError, unknown

Selector: TypeAlias = str | int | Iterable[str | int]

_RANGE = re.compile(r"(\d{1,15})(?:-(\d{1,15}))?")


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
        if not found.any() and (label := re.fullmatch(r"\s*(\w+)\s*=(.+)", part)):
            found = _labelled(label[1], label[2], labels)
        chosen |= found
    return chosen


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


def _parts(selector: Selector) -> list[str]:
    many = isinstance(selector, Iterable) and not isinstance(selector, str)
    parts: list[Any] = list(selector) if many else [selector]  # type: ignore[arg-type]
    if not all(isinstance(part, str | Integral) and not isinstance(part, bool) for part in parts):
        raise InputError(
            f"Cannot choose images by {selector!r}. Give image numbers such as '3-6', '1,2' or "
            "[1, 2], a label such as 'view=left', or a glob on names such as 'fa/*'."
        )
    return [str(part) for part in parts]
