"""A notebook's parameters: reading them from its cell, and typing values that arrive as text."""

import ast
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import PurePath, PureWindowsPath
from types import ModuleType
from typing import Any, NamedTuple

from facepca.base import InputError, unknown

PATHS = ("data", "photos", "features")  # always text, whatever they look like
METHODS = ("method", "methods", "baseline")  # these may name an object in a file: mine.py:model
FILES = ("rebuild", "pairs")  # lists that may hold paths
LOADING = ("data", "include", "pattern", "size", "crop", "shape", "labels", "min_images")
INJECTED = "# Parameters\n"  # how papermill starts the cell of given values

# A name has one meaning in all notebooks. The example gives its type, where a default may be None.
_EXAMPLES: dict[str, Any] = {
    **dict.fromkeys((*LOADING, "standardize", "hold_out", "group_by"), None),
    **dict.fromkeys(("train", "gallery", "test", "known", "protocol", "metric"), None),
    **dict.fromkeys(("second_train", "second_gallery", "second_test", "target"), None),
    **dict.fromkeys(("method", "baseline", *PATHS), None),
    **dict.fromkeys(("n_components", "repeats", "seed", "max_rank", "false_accept_rate"), 1),
    **dict.fromkeys(("train_per_subject", "train_subjects", "min_images"), 1),
    **dict.fromkeys(("component_counts", "training_sizes"), (1,)),
    **dict.fromkeys(("pca_components", "n_shown"), 1),
    **dict.fromkeys(("same_gallery_sizes", "other_gallery_sizes"), (1,)),
    **dict.fromkeys(("methods", *FILES), ("",)),
    **dict.fromkeys(("crop", "colour"), False),
}
_PLAIN = (type(None), bool, int, float, str, PurePath, list, tuple, range)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Parameter(NamedTuple):
    default: Any
    help: str


def declared(source: str) -> dict[str, Parameter]:
    """The names that a cell assigns, with their literal values and trailing comments."""
    found, lines = {}, source.split("\n")
    for node in _statements(source):
        if not isinstance(node, ast.Assign | ast.AnnAssign) or node.value is None:
            continue
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Name):
            rest = lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].decode()
            found[target.id] = Parameter(_literal(node.value), rest.partition("#")[2].strip())
    return found


def defined(namespace: Mapping[str, Any]) -> list[str]:
    """The parameters among a notebook's variables: the plain values that came before `run`."""
    names = list(namespace)  # in the order of their first assignment
    early = set(names[: names.index("run")] if "run" in names else names)
    return [
        name
        for name in names
        if name in early and re.fullmatch(r"[a-z]\w*", name) and is_value(name, namespace[name])
    ]


def is_value(name: str, value: Any) -> bool:
    """Whether a parameter could hold this. A notebook may use its name for something else later."""
    method = name in METHODS and not isinstance(value, ModuleType)
    return method or isinstance(value, _PLAIN) or hasattr(value, "tolist")


def is_usual(name: str) -> bool:
    """Whether facepca's own notebooks have a parameter of this name."""
    return name in _EXAMPLES


def is_number(name: str, default: Any) -> bool:
    """Whether the parameter holds one number."""
    return type(_EXAMPLES.get(name, default)) in (int, float)


def check_injected(cells: Sequence[str]) -> None:
    """Refuse a value that papermill was given for no parameter; it would only warn."""
    for place, cell in enumerate(cells):
        known = {name: None for earlier in cells[:place] for name in declared(earlier)}
        if cell.startswith(INJECTED) and known:
            for name in declared(cell).keys() - known.keys():
                raise unknown("parameter", name, known)


def unread(cells: Sequence[str], names: Collection[str]) -> list[str]:
    """What was typed among these parameters and then never read, or was first set anew."""
    shared = [len(declared(cell).keys() & set(names)) for cell in cells]
    start = max(range(len(cells)), key=lambda place: (shared[place], place), default=0)
    own = [cell for cell in cells[start:] if not cell.startswith(INJECTED)] or [""]
    pending = declared(own[0]).keys() - _EXAMPLES.keys() - names_in(own[0], ast.Load)
    ignored = set()
    for statement in (one for cell in own[1:] for one in _statements(cell)):
        pending -= names_in(statement, ast.Load)
        ignored |= pending & names_in(statement, ast.Store)
    return sorted(pending | ignored)


def names_in(code: str | ast.stmt, use: type[ast.expr_context]) -> set[str]:
    """The names that a cell or a statement reads (`ast.Load`) or sets (`ast.Store`)."""
    statements = _statements(code) if isinstance(code, str) else [code]
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except SyntaxError:
        return []


def coerce(name: str, value: Any, default: Any = None) -> Any:
    """The value in the type of its name, or else of its default. Command lines give only text."""
    if name in PATHS:
        return _path(name, value)
    if name == "crop" and re.search(r"\d[\s,;]+\d|auto", str(value)):
        return value  # for the loader to read
    if name not in _EXAMPLES:
        return _like(name, value, default)
    if value is None or (isinstance(value, str) and value.lower() in ("none", "null")):
        return None
    return _like(name, value, _EXAMPLES[name] if default is None else default)


def _like(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, bool):
        if str(value).lower() not in _TRUTH:
            raise InputError(f"{name} must be true or false, not {value!r}.")
        return _TRUTH[str(value).lower()]
    if isinstance(default, int | float):
        number = _number(value) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, Real):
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
    if not isinstance(value, str | PurePath) or name in ("pattern", "include", "hold_out"):
        return value
    if name in PATHS:
        return os.path.basename(os.path.abspath(os.path.expanduser(value)))
    is_path = name in ("labels", *METHODS) or is_absolute(str(value))
    return PureWindowsPath(value).name if is_path else value


def is_absolute(text: str) -> bool:
    """Whether the text is a path from the root or the home folder, on any system."""
    return bool(re.match(r"(/|~[/\\]|[A-Za-z]:[/\\]|\\\\)[^\s/\\]", text))


def _items(name: str, value: Any, default: list[Any] | tuple[Any, ...]) -> list[Any]:
    if isinstance(value, str) and not (name in FILES and os.path.exists(value)):
        parsed = _literal(value)
        between = r"\s*[,;]\s*" if name in METHODS + FILES else r"[,;\s]+"  # a path may hold spaces
        words = [word for word in re.split(between, value.strip("[]() ")) if word]
        value = parsed if isinstance(parsed, list | tuple) else words
    if isinstance(value, Mapping):
        return value  # type: ignore[return-value]
    several = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1
    items = value if several else [value]
    return [_like(name, item, default[0] if default else None) for item in items]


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
