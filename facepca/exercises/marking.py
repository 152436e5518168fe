"""The mark of one function on the fixed inputs, and the cause of a wrong answer if it is known."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from facepca.exercises import calling, comparing, scope
from facepca.exercises.calling import Answer, Function, Mistake
from facepca.exercises.cases import CASES
from facepca.exercises.catalog import EXERCISES, Exercise
from facepca.exercises.mistakes import MISTAKES

Outcome: TypeAlias = Answer | Mistake
Given: TypeAlias = Sequence[Any]  # the arguments of one call

_COVARIANCE = (
    "Your function takes the memory of a D × D array, such as the covariance C. That is harmless "
    "on this small input, but it is 850 MB for ORL's 10,304 pixels and 31 GB for 250 × 250. No "
    "step needs it. Look at the order of your products, and ask an SVD for its reduced form."
)
_GLOBAL = (
    "Your function reads {}, which is not an argument, a module or a function. Such a name may be "
    "missing or different after a restart. Use the arguments, or define it inside the function."
)
_UNDEFINED = (
    "Your function uses {}, which is not defined. Check its spelling, or run the cell that imports "
    "it or defines it as a function."
)
_CHANGED = (
    "The result is right, but your function changes an array that it was given, as -= and /= do. "
    "Its caller still needs that array."
)
# Mistakes that any exercise allows. Each is its own inverse, so it turns such an answer right.
_EXCHANGES: list[tuple[str, str, Function]] = [
    ("results", "The two results are in the wrong order.", lambda answer: answer[::-1]),
    ("transposed", "Rows and columns are exchanged.", lambda answer: [a.T for a in answer]),
]


class State(StrEnum):
    """The values are those of the record."""

    OPEN = "not started"
    WRONG = "wrong"
    BORROWED = "uses the package"
    SOLVED = "solved"


class Attempt(NamedTuple):
    state: State
    mistake: Mistake | None = None
    case: int | None = None  # the first on which it went wrong
    outcomes: Sequence[Outcome] = ()


def outcome(exercise: Exercise, function: Function, arguments: Given) -> Outcome:
    """The function's answer, or why it has none."""
    try:
        result = calling.call(function, arguments)[0]
        return calling.read(result, exercise.shapes(*arguments))
    except Mistake as mistake:
        return mistake


def difference(exercise: Exercise, given: Given, found: Outcome, due: Outcome) -> Mistake | None:
    """None if two outcomes are the same answer, or the same error. Else how they differ."""
    if isinstance(found, Mistake):
        same = isinstance(due, Mistake) and repr(found.__cause__) == repr(due.__cause__)
        return None if same and found.__cause__ else found
    if isinstance(due, Mistake):
        return due
    shapes = exercise.shapes(*given)
    with np.errstate(all="ignore"):
        if exercise.pairs and not any(calling.misshapen(one, shapes) for one in (found, due)):
            return comparing.difference(exercise.pairs(given, found, due))
        fault = comparing.difference(dict(zip(shapes, zip(found, due, strict=True), strict=True)))
    return fault and (calling.misshapen(found, shapes) or fault)


def _cause(number: int, inputs: list[Given], found: Sequence[Outcome]) -> tuple[str, str] | None:
    """The kind and the explanation of the mistake that has these outcomes, if one has."""
    exercise = EXERCISES[number]

    def agree(outcomes: Sequence[Outcome], function: Function) -> bool:
        return not any(
            difference(exercise, given, one, outcome(exercise, function, given))
            for given, one in zip(inputs, outcomes, strict=True)
        )

    for kind, cause, undo in _EXCHANGES:
        undone = [one if isinstance(one, Mistake) else undo(one) for one in found]
        if agree(undone, exercise.packaged):
            return kind, cause
    return next(((m.kind, m.cause) for m in MISTAKES[number] if agree(found, m.function)), None)


def marked(number: int, function: Function, inputs: list[Given]) -> Attempt:
    """What a function earns for an exercise. Nothing but its code and `inputs` decides."""
    exercise, (borrows, variables) = EXERCISES[number], scope.reached(function)
    if borrows:
        return Attempt(State.BORROWED)
    if variables:
        name, defined = min(variables.items())
        text = (_GLOBAL if defined else _UNDEFINED).format(f"“{name}”")
        return Attempt(State.WRONG, Mistake("global", text))
    # In single precision, the least that a D × D array takes.
    if calling.peak_memory(function, inputs[0]) >= 4 * np.prod(CASES[0].shape) ** 2:
        return Attempt(State.WRONG, Mistake("covariance", _COVARIANCE), 0)
    found = [outcome(exercise, function, given) for given in inputs]
    if isinstance(getattr(found[0], "__cause__", None), NotImplementedError):
        return Attempt(State.OPEN)
    for case, (given, one) in enumerate(zip(inputs, found, strict=True)):
        if fault := difference(exercise, given, one, outcome(exercise, exercise.packaged, given)):
            kind, cause = _cause(number, inputs, found) or (fault.kind, "")
            return Attempt(State.WRONG, Mistake(kind, f"{cause} {fault}".strip()), case, found)
    if any(calling.call(function, given)[1] for given in inputs):
        return Attempt(State.WRONG, Mistake("changes_input", _CHANGED), outcomes=found)
    return Attempt(State.SOLVED, outcomes=found)
