"""Choosing images by number ("3-6", "1,2", 9, [1, 2]) or by a glob on names ("fa/*")."""

import fnmatch
import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError

Selector: TypeAlias = str | int | Iterable[str | int]

_RANGE = re.compile(r"(\d{1,15})(?:-(\d{1,15}))?")


def number_ranges(selector: Selector) -> list[tuple[int, int]] | None:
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


def select(selector: Selector, numbers: NDArray[Any], names: Iterable[str]) -> NDArray[np.bool_]:
    """Which images the selector picks."""
    ranges = number_ranges(selector)
    if ranges is None:
        return match_glob(selector, names)
    chosen = np.zeros(len(numbers), dtype=bool)
    for first, last in ranges:
        chosen |= (first <= numbers) & (numbers <= last)
    return chosen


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
            "[1, 2], or a glob on names such as 'fa/*'."
        )
    return [str(part) for part in parts]
