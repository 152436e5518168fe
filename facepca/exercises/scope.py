"""The names around a student's code: those that it reads, and those that it replaces."""

import builtins
import dis
import inspect
from collections.abc import Callable, Iterator, MutableMapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from facepca.report import words
from facepca.report.blocks import show

_MISSING = object()
_CONSTANTS = vars(np) | vars(builtins)  # such as newaxis and inf, which a student may import


def _outside(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each operation that reaches outside the code, and the name that it asks for."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "IMPORT_NAME"):
            yield step.opname, step.argval
        elif isinstance(step.argval, CodeType):
            yield from _outside(step.argval)


def reached(function: Callable[..., Any]) -> tuple[bool, dict[str, bool]]:
    """Whether a function or its helpers use facepca, and the global variables that they read.

    It is not run, and a missing name counts as a variable that is not defined (False). So the mark
    is the same before and after a later cell sets that name.
    """
    found: list[Any] = [inspect.unwrap(getattr(function, "func", function))]  # also of a partial
    notebook, homes, variables = getattr(found[0], "__globals__", {}), [], {}
    for one in found:
        homes.append(one.__name__ if inspect.ismodule(one) else getattr(one, "__module__", ""))
        own = getattr(one, "__globals__", None) is notebook
        library = str(homes[-1]).startswith(("numpy", "scipy"))  # as in `threshold = np.quantile`
        for operation, name in _outside(one.__code__) if own and not library else ():
            value = notebook.get(name, vars(builtins).get(name, _MISSING))
            if operation == "IMPORT_NAME":
                homes.append(name)
            elif callable(value) or isinstance(value, ModuleType):
                found.extend([] if value in found else [value])
            elif name not in _CONSTANTS or _CONSTANTS[name] is not value:
                variables[name] = value is not _MISSING
    solvers = (home for home in map(str, homes) if not home.startswith("facepca.report"))
    return any(home.split(".")[0] == "facepca" for home in solvers), variables


def frozen(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with its helpers as they are now, since a later cell may reuse their names."""
    notebook, names = getattr(function, "__globals__", {}), dict[str, Any]()

    def copied(one: Any) -> Any:
        if not isinstance(one, FunctionType) or one.__globals__ is not notebook:
            return one
        copy = FunctionType(one.__code__, names, None, one.__defaults__, one.__closure__)
        copy.__kwdefaults__ = one.__kwdefaults__
        return copy

    names.update({name: copied(value) for name, value in notebook.items()})
    return copied(function)


class Snapshot:
    """A notebook's parameters, imports and `run`, whose names a student may reuse."""

    def __init__(self, namespace: MutableMapping[str, Any]) -> None:
        names = list(namespace)  # in the order of their first assignment
        early = [name for name in names[: names.index("run") + 1] if not name.startswith("_")]
        self._namespace = namespace
        self._kept = {n: namespace[n] for n in early if not inspect.isfunction(namespace[n])}

    def restore(self) -> None:
        """Give each name its value back, and say which had lost it."""
        lost = [n for n, value in self._kept.items() if self._namespace.get(n, self) is not value]
        self._namespace.update(self._kept)
        if lost:
            show(
                f"Set back to what the first cells gave: {words.listing(lost)}. To change a "
                "parameter, edit the first code cell and run all cells."
            )
