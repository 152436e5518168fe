"""One student's functions, the state of each, and the version of it that runs on the real faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np

from facepca.base import unknown
from facepca.exercises import calling, cases
from facepca.exercises.calling import Answer, Function, Mistake, Unwritten
from facepca.exercises.cases import Case
from facepca.exercises.catalog import EXERCISES, Exercise
from facepca.report import pictures
from facepca.report.blocks import Block, html, joined, show, strong, titled

_STAND_IN = "Until then the package's version stands in, so you can go on."


class State(StrEnum):
    """The values are those of the record."""

    OPEN = "not started"
    WRONG = "wrong"
    BORROWED = "uses the package"
    SOLVED = "solved"


@dataclass(frozen=True)
class Attempt:
    state: State
    function: Function | None = None
    mistake: Mistake | None = None
    case: Case | None = None  # the one to draw
    answer: Answer | None = None
    given: str = ""  # the arguments, in words


class Functions:
    """The exercises by name: the student's own where solved, else the package's."""

    def __init__(self, workbook: "Workbook") -> None:
        for number, exercise in EXERCISES.items():
            setattr(self, exercise.name, partial(workbook.run, number))


class Workbook:
    """Checks a student's functions on small inputs drawn by `seed`, and keeps the score."""

    def __init__(self, seed: int = 0) -> None:
        self._cases = cases.draw(seed)
        self.attempts = dict.fromkeys(EXERCISES, Attempt(State.OPEN))
        self.functions = Functions(self)

    def check(self, number: int, function: Function) -> Block:
        """Try `function` as the answer to an exercise, and say what is right or wrong with it."""
        if number not in EXERCISES:
            raise unknown("exercise", number, EXERCISES)
        self.attempts[number] = self._tried(EXERCISES[number], function)
        cards = [self._feedback(number)]
        for later, exercise in EXERCISES.items():
            before = self.attempts[later]
            if exercise.follows == number and before.function:
                self.attempts[later] = self._tried(exercise, before.function)
                cards += [self._feedback(later)] * (self.attempts[later].state is not before.state)
        return joined(cards)

    def run(self, number: int, *arguments: Any) -> Any:
        """The student's function if it is solved; the package's if not, or if it fails here."""
        exercise, attempt = EXERCISES[number], self.attempts[number]
        if attempt.state is State.SOLVED and attempt.function:
            try:
                answer = _usable(exercise, attempt.function, arguments)
            except Mistake as mistake:
                text = f"It passed the small checks, but fails on the real faces. {mistake}"
                given = calling.described(exercise.packaged, arguments)
                self.attempts[number] = Attempt(
                    State.WRONG, attempt.function, Mistake(mistake.kind, text), given=given
                )
                show(self._feedback(number))
            else:
                results = tuple(part if part.ndim else part.item() for part in answer)
                return results if len(results) > 1 else results[0]
        return exercise.packaged(*arguments)

    @property
    def solved(self) -> int:
        return sum(attempt.state is State.SOLVED for attempt in self.attempts.values())

    def summary(self) -> dict[str, Any]:
        """The score, and each exercise's state."""
        each = [
            {
                "number": number,
                "name": EXERCISES[number].name,
                "state": attempt.state.value,
                "mistake": attempt.mistake and attempt.mistake.kind,
            }
            for number, attempt in self.attempts.items()
        ]
        return {"solved": self.solved, "total": len(each), "exercises": each}

    def _arguments(self, exercise: Exercise, case: Case) -> tuple[Any, ...]:
        own = exercise.arguments(case)
        return (*own, *self.run(exercise.follows, *own)) if exercise.follows else own

    def _right(self, exercise: Exercise, case: Case) -> Answer:
        arguments = self._arguments(exercise, case)
        shapes = exercise.shapes(*arguments)
        return calling.read(exercise.packaged(*arguments), shapes, exercise.kinds)

    def _tried(self, exercise: Exercise, function: Function) -> Attempt:
        first = None
        for case in self._cases:
            arguments, answer = self._arguments(exercise, case), None
            shapes = exercise.shapes(*arguments)
            try:
                result, changed = calling.call_within(function, arguments, len(case.Psi))
                if calling.uses_package(function):
                    return Attempt(State.BORROWED, function)
                answer = calling.read(result, shapes, exercise.kinds)
                calling.check_form(answer, shapes)
                with np.errstate(all="ignore"):
                    exercise.check(case, answer, self._right(exercise, case))
                if changed:
                    raise Mistake(
                        "changes_input",
                        "The result is right, but your function changes an array that it was "
                        "given, as -= and /= do. Its caller still needs that array.",
                    )
            except Unwritten:
                return Attempt(State.OPEN)
            except Mistake as mistake:
                given = calling.described(exercise.packaged, arguments)
                return Attempt(State.WRONG, function, mistake, case, answer, given)
            first = first or Attempt(State.SOLVED, function, None, case, answer)
        assert first
        return first

    def _feedback(self, number: int) -> Block:
        exercise, attempt = EXERCISES[number], self.attempts[number]
        case, drawn = attempt.case or self._cases[0], {}
        if attempt.state is State.SOLVED:
            kind, verdict = "right", "is solved"
            text = f"Your function agrees with the package on {len(self._cases)} different inputs."
        elif attempt.state is State.BORROWED:
            kind, verdict = "plain", "does not count"
            text = f"Your function uses facepca. Write it with NumPy alone. {_STAND_IN}"
        elif attempt.mistake:
            kind, verdict = "wrong", "is not right yet"
            axis = exercise.axis * (attempt.mistake.kind in ("shape", "transposed"))
            text = f"{attempt.mistake} {axis * (attempt.answer is not None)}"
        else:
            kind, verdict = "plain", "is not started"
            text = f"Write the function above, and run its cell again. {_STAND_IN}"
        if exercise.draw:
            if attempt.answer and attempt.answer[0].size:
                drawn["Yours"] = exercise.draw(case, attempt.answer)
            if attempt.state is State.OPEN or (drawn and attempt.mistake):
                drawn["The package's"] = exercise.draw(case, self._right(exercise, case))
        note = f"{attempt.given} Until it is right, the package's version stands in."
        style = (
            "display:inline-block;vertical-align:top;width:47%;min-width:16em;margin:.4em 3% 0 0"
        )
        return pictures.card(
            kind,
            html("<div>{} {}</div>", strong(f"Exercise {number} {verdict}."), text.strip()),
            note * bool(attempt.mistake),
            joined(html('<div style="{}">{}</div>', style, titled(*one)) for one in drawn.items()),
        )


def _usable(exercise: Exercise, function: Function, arguments: Sequence[Any]) -> Answer:
    """The function's answer on real data, where rounding and ties forbid a check of its values."""
    shapes = exercise.shapes(*arguments)
    try:
        answer = calling.read(calling.call(function, arguments)[0], shapes, exercise.kinds)
    except Unwritten:
        raise Mistake("error", "Your function raised NotImplementedError.") from None
    calling.check_form(answer, shapes)
    if not all(part.dtype.kind == "U" or np.isfinite(part).all() for part in answer):
        raise Mistake("not_finite", "Some values are infinite or NaN, as after a division by zero.")
    # The next function was checked on double precision, whatever this one returns.
    return tuple(a.astype(float) if a.ndim and a.dtype.kind != "U" else a for a in answer)
