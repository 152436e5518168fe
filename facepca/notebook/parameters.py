"""A notebook's parameters: reading them from its cell, and typing values that arrive as text."""

import ast
import os
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

from facepca.base import InputError

PATHS = ("data", "photos")  # always text, whatever they look like

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Parameter(NamedTuple):
    default: Any
    help: str


def declared(source: str) -> dict[str, Parameter]:
    """The names that a cell assigns, with their literal values and trailing comments."""
    try:
        statements = ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except SyntaxError:
        return {}
    found, lines = {}, source.split("\n")
    for node in statements:
        if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
            continue
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Name):
            rest = lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].decode()
            found[target.id] = Parameter(_literal(node.value), rest.partition("#")[2].strip())
    return found


def coerce(name: str, value: Any, default: Any) -> Any:
    """The value in the type that the default suggests. Command lines give only text."""
    if name in PATHS:
        return _path(name, value)
    if isinstance(default, bool):
        if str(value).lower() not in _TRUTH:
            raise InputError(f"{name} must be true or false, not {value!r}.")
        return _TRUTH[str(value).lower()]
    if isinstance(default, int | float):
        number = _number(value) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, int | float):
            raise InputError(f"{name} must be a number, not {value!r}.")
        return number
    if isinstance(default, list | tuple):
        return _items(name, value, default)
    if default is None and isinstance(value, str):
        if value.lower() in ("none", "null"):
            return None
        # 5 and [1, 2] are meant as such; 007 and 0x10 are not how anyone writes a number.
        parsed = _literal(value)
        if parsed is not None and repr(parsed).replace(" ", "") == value.replace(" ", ""):
            return parsed
    return value


def without_folders(name: str, value: Any) -> Any:
    """A parameter as a report shows it: paths, which may name the user, cut to a base name."""
    if isinstance(value, list | tuple):
        return [without_folders(name, item) for item in value]
    if isinstance(value, str | PurePath) and (name in PATHS or os.path.isabs(value)):
        is_path = name in PATHS or name not in ("pattern", "include")
        return os.path.basename(os.path.abspath(value)) if is_path else value
    return value


def _items(name: str, value: Any, default: list[Any] | tuple[Any, ...]) -> list[Any]:
    if isinstance(value, str):
        parsed = _literal(value)
        words = [word for word in re.split(r"[,;\s]+", value.strip("[]() ")) if word]
        value = parsed if isinstance(parsed, list | tuple) else words
    items = value if isinstance(value, list | tuple) else [value]
    return [coerce(name, item, default[0] if default else None) for item in items]


def _path(name: str, value: Any) -> Any:
    if isinstance(value, bool):
        return str(value)
    if not isinstance(value, int | float):
        return value
    # papermill -p reads the folders 007 and 2024_01 as numbers; find what was typed.
    meant = [entry for entry in os.listdir() if _number(entry) == value]
    if len(meant) > 1:
        raise InputError(
            f"{name} arrived as the number {value}, which could be any of {sorted(meant)}. "
            f"Write it as ./{meant[0]}."
        )
    return meant[0] if meant else str(value)


def _number(text: str) -> float | None:
    for kind in (int, float):
        with suppress(ValueError):
            number: float = kind(text)
            return number if number - number == 0 else None  # neither infinite nor NaN
    return None


def _literal(source: str | ast.expr) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return None
