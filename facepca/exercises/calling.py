"""Calling a student's function, so that whatever it does ends in an answer or in a `Mistake`."""

import copy
import inspect
import sys
import traceback
import tracemalloc
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Function: TypeAlias = Callable[..., Any]
Answer: TypeAlias = tuple[NDArray[Any], ...]
Shapes: TypeAlias = Mapping[str, tuple[int | None, ...]]  # of each result; None is any length


class Mistake(Exception):
    """What is wrong with an answer. `kind` names it in the record, and the text explains it."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(text)
        self.kind = kind


def call(function: Function, arguments: Sequence[Any]) -> tuple[Any, bool]:
    """What the function returns for copies of the arguments, and whether it changed them."""
    copies = copy.deepcopy(list(arguments))
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            result = function(*copies)
    except (Exception, SystemExit) as error:
        raise Mistake("error", _explained(error, function)) from error
    return result, not all(map(np.array_equal, copies, arguments))


def peak_memory(function: Function, arguments: Sequence[Any]) -> int:
    """The most bytes that a call holds at once, whether or not it ends well."""
    modules, tracing = len(sys.modules), tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        with suppress(Mistake):
            call(function, arguments)
        used = tracemalloc.get_traced_memory()[1] - before
    finally:
        if not tracing:
            tracemalloc.stop()
    # An import inside the function takes memory, but only the first time.
    return peak_memory(function, arguments) if len(sys.modules) > modules else used


def _explained(error: BaseException, function: Function) -> str:
    """The error with the student's own line. It names no file, since a path may name the user."""
    own = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if frame.filename == own and frame.line]
    where = f" at the line “{lines[-1]}”" if lines else ""
    text = str(error).strip()[:300] or "no reason is given"
    return f"Your function raised {type(error).__name__}{where}: {text.rstrip('.')}."


def described(function: Function, arguments: Sequence[Any]) -> str:
    """The arguments in a sentence, under the names that this function gives them."""
    parts = (
        f"{name} of shape {value.shape}" if isinstance(value, np.ndarray) else f"{name} = {value}"
        for name, value in zip(inspect.signature(function).parameters, arguments, strict=True)
    )
    return f"It was called with {', '.join(parts)}."


def read(result: Any, shapes: Shapes) -> Answer:
    """A function's result as one array for each of `shapes`."""
    wanted = " and ".join(shapes)
    if result is None:
        raise Mistake("nothing", f"Your function returned nothing. It must return {wanted}.")
    parts = [result]
    if len(shapes) > 1:
        if not isinstance(result, tuple | list) or len(result) != len(shapes):
            raise Mistake("results", f"Your function must return two things: {wanted}.")
        parts = list(result)
    elif isinstance(result, tuple) and any(isinstance(part, np.ndarray) for part in result):
        raise Mistake("results", f"Your function must return one thing: {wanted}.")
    answer = []
    for (name, shape), part in zip(shapes.items(), parts, strict=True):
        try:
            array = np.array(part)
        except (ValueError, TypeError):
            array = np.array(None)
        if array.dtype.kind == "O" and all(isinstance(item, str) for item in array.flat):
            array = array.astype(str)
        if array.dtype.kind not in ("Uiuf" if name == "the names" else "iufc"):
            what = f"a value of the type {type(part).__name__} that its description does not allow"
            raise Mistake("type", f"For {name}, your function returned {what}.")
        # A column, a row and a vector are the same answer; so are a number and an array of one.
        squeezes = len(shape) < 2 and array.squeeze().ndim <= len(shape)
        answer.append(array.reshape((-1,) * len(shape)) if squeezes else array)
    return tuple(answer)


def misshapen(answer: Answer, shapes: Shapes) -> Mistake | None:
    """The first result that has the wrong shape, if any has."""
    for (name, shape), array in zip(shapes.items(), answer, strict=True):
        lengths = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or not all(n and due in (None, n) for n, due in lengths):
            due = str(shape).replace("None", "any") if shape else "that of a single number"
            return Mistake("shape", f"The shape of {name} is {array.shape}, and must be {due}.")
    return None
