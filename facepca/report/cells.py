"""Reading the code of a notebook's cells: what they declare, read and set. Nothing is run."""

import ast
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from facepca.base import unknown

INJECTED = "# Parameters\n"  # how papermill starts the cell of given values


class Parameter(NamedTuple):
    default: Any
    help: str


def statements_of(cell: str) -> list[ast.stmt]:
    """The top-level statements, without IPython's magics; none if the cell is not valid."""
    python = re.sub(r"(?m)^[%!].*", "", cell)
    try:
        return ast.parse(python).body
    except SyntaxError:
        return []


def literal(source: str | ast.expr) -> Any:
    """The value of a literal, or None for any other code."""
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return None


def declared(cell: str) -> dict[str, Parameter]:
    """The names that a cell assigns, with their literal values and trailing comments."""
    lines = cell.split("\n")
    found = {}
    for statement in statements_of(cell):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name), *_], value=value):
                pass
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                pass
            case _:
                continue
        found[name] = Parameter(literal(value), _comment_after(statement, lines))
    return found


def _comment_after(statement: ast.stmt, lines: Sequence[str]) -> str:
    last_line = lines[(statement.end_lineno or 1) - 1]
    rest = last_line.encode()[statement.end_col_offset :].decode()  # offsets count bytes
    return rest.partition("#")[2].strip()


def names_read(code: str | ast.stmt) -> set[str]:
    """The names that a cell or a statement reads."""
    return _names(code, ast.Load)


def names_set(code: str | ast.stmt) -> set[str]:
    """The names that a cell or a statement sets."""
    return _names(code, ast.Store)


def _names(code: str | ast.stmt, use: type[ast.expr_context]) -> set[str]:
    statements = statements_of(code) if isinstance(code, str) else [code]
    found = set()
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, use):
                found.add(node.id)
    return found


def check_injected(cells: Sequence[str]) -> None:
    """Refuse a value that papermill was given for no parameter; it would only warn."""
    known: dict[str, Parameter] = {}
    for cell in cells:
        assigned = declared(cell)
        strays = [name for name in assigned if name not in known]
        if cell.startswith(INJECTED) and known and strays:
            raise unknown("parameter", strays[0], known)
        known |= assigned


def without_effect(
    cells: Sequence[str], parameters: Collection[str], exempt: Collection[str]
) -> list[str]:
    """The names that were typed among the parameters and then never read, or were first set anew.

    `cells` are those that have run, in order. Names in `exempt` are never listed.
    """
    if not cells:
        return []
    start = _latest_parameters_cell(cells, parameters)
    typed = [cell for cell in cells[start:] if not cell.startswith(INJECTED)]
    parameters_cell, *later_cells = typed or [""]

    unread = declared(parameters_cell).keys() - set(exempt) - names_read(parameters_cell)
    overwritten: set[str] = set()
    for cell in later_cells:
        for statement in statements_of(cell):
            unread -= names_read(statement)
            overwritten |= unread & names_set(statement)
    return sorted(unread | overwritten)


def _latest_parameters_cell(cells: Sequence[str], parameters: Collection[str]) -> int:
    """The position of the last cell among those that set the most parameters."""
    counts = [len(declared(cell).keys() & set(parameters)) for cell in cells]
    most = max(counts)
    return max(place for place, found in enumerate(counts) if found == most)
