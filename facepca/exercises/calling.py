"""Calling a student's function, so that whatever it does ends in an answer or in a `Mistake`."""

import copy
import inspect
import sys
import traceback
import tracemalloc
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Function: TypeAlias = Callable[..., Any]
Answer: TypeAlias = tuple[NDArray[Any], ...]
Shapes: TypeAlias = Mapping[str, tuple[int | None, ...]]  # of each result; None is any length

_SOLVERS = ("facepca.eigenfaces", "facepca.exercises", "facepca.matching", "facepca.methods")


class Mistake(Exception):
    """What is wrong with an answer. `kind` names it in the record, and the text explains it."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(text)
        self.kind = kind


class Unwritten(Exception):
    """The function still raises `NotImplementedError`."""


def uses_package(function: Function) -> bool:
    """Whether the function is the package's, or names something of it that does the work."""
    function = getattr(function, "func", function)  # of a partial
    code = getattr(function, "__code__", None)
    names = code.co_names if code else ()
    for value in [function, *map(getattr(function, "__globals__", {}).get, names)]:
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        if home in ("facepca", "facepca.studies") or str(home).startswith(_SOLVERS):
            return True
    return any(name.startswith("facepca") for name in names)


def call(function: Function, arguments: Sequence[Any]) -> tuple[Any, bool]:
    """What the function returns for copies of the arguments, and whether it changed them."""
    copies = copy.deepcopy(list(arguments))
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            result = function(*copies)
    except NotImplementedError:
        raise Unwritten from None
    except (Exception, SystemExit) as error:
        raise Mistake("error", _explained(error, function)) from None
    return result, not all(map(np.array_equal, copies, arguments))


def call_within(function: Function, arguments: Sequence[Any], pixels: int) -> tuple[Any, bool]:
    """`call`, refusing a function that builds a matrix of `pixels` × `pixels`, in whatever way."""
    modules, tracing = len(sys.modules), tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before, outcome = tracemalloc.get_traced_memory()[0], None
    try:
        outcome = call(function, arguments)
    except Mistake as mistake:
        failure = mistake
    finally:
        used = tracemalloc.get_traced_memory()[1] - before
        if not tracing:
            tracemalloc.stop()
    if used >= 4 * pixels**2:  # in single precision, the least that such a matrix takes
        if len(sys.modules) > modules:  # an import inside the function may have taken the memory
            return call_within(function, arguments, pixels)
        raise Mistake(
            "covariance",
            "Your function builds an array of D × D numbers, such as the covariance C. That is "
            f"harmless on this small input, where D is {pixels:,}. But at ORL's full size of "
            "10,304 pixels it takes 850 MB, and at 250 × 250 it takes 31 GB, so your function is "
            "not run on the real faces. No step needs such an array. Look at the order of your "
            "products; and an SVD builds one too, unless you ask for its reduced form.",
        )
    if outcome is None:
        raise failure
    return outcome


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


def read(result: Any, shapes: Shapes, kinds: str) -> Answer:
    """A function's result as one array for each of `shapes`, holding values of these kinds."""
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
        if array.dtype.kind not in kinds:
            raise Mistake(
                "type",
                f"For {name}, your function returned a value of the type {type(part).__name__} "
                "that is not an array of the kind that its description asks for.",
            )
        # A column, a row and a vector are the same answer; so are a number and an array of one.
        squeezes = len(shape) < 2 and array.squeeze().ndim <= len(shape)
        answer.append(array.reshape((-1,) * len(shape)) if squeezes else array)
    return tuple(answer)


def check_form(answer: Answer, shapes: Shapes) -> None:
    """Refuse results of the wrong shape, and complex ones."""

    def fits(found: tuple[int, ...], shape: tuple[int | None, ...]) -> bool:
        pairs = zip(found, shape, strict=False)
        return len(found) == len(shape) and all(n and due in (None, n) for n, due in pairs)

    given = [array.shape for array in answer]
    if all(map(fits, given[::-1], shapes.values())) and not all(map(fits, given, shapes.values())):
        raise Mistake("results", f"Return {' and '.join(shapes)} in that order.")
    for (name, shape), array in zip(shapes.items(), answer, strict=True):
        due = str(shape).replace("None", "any") if shape else "that of a single number"
        found = f"The shape of {name} is {array.shape}, and must be {due}."
        if not fits(array.shape, shape):
            if fits(array.shape[::-1], shape):
                raise Mistake("transposed", f"Rows and columns are exchanged. {found}")
            raise Mistake("shape", found)
        if np.iscomplexobj(array):
            raise Mistake(
                "complex",
                f"There are complex numbers in {name}. A routine for any matrix, such as eig, may "
                "give those. This matrix is symmetric, so all its eigenvalues are real, and a "
                "routine for symmetric matrices knows that.",
            )
