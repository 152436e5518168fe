"""A report's charts, pictures and tables as files for a paper, numbered as on the page."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, NamedTuple

from facepca.report.record import EXPORT
from facepca.report.spreadsheet import as_csv

_numbers: Counter[str] = Counter()


class Asset(NamedTuple):
    kind: Literal["figure", "chart", "picture", "table"]  # a figure only starts a new number
    title: str = ""
    content: Any = None  # a function that writes a PDF; a Pillow image; rows and word columns
    uri: str | None = None  # as the page shows it


class Cell(str):
    """Text that knows its numbers, by the ends of their columns' names in a CSV."""

    numbers: Mapping[str, float] | None

    def __new__(cls, text: str, numbers: Mapping[str, Any] | None = None) -> "Cell":
        (made := super().__new__(cls, text)).numbers = numbers
        return made


def save(assets: Iterable[Asset]) -> None:
    """Write the files, if `facepca run --export` has named a folder for them."""
    if not (folder := os.environ.get(EXPORT)):
        return
    for kind, title, content, _ in assets:
        _numbers[kind] += 1
        if kind == "figure":
            _numbers["chart"] = _numbers["picture"] = 0
        elif kind == "table":
            stem, (rows, words) = f"table-{_numbers[kind]}", content
            Path(folder, f"{stem}.csv").write_bytes(as_csv(_in_columns(rows)).encode())
            Path(folder, f"{stem}.tex").write_bytes(as_latex(title, rows, words).encode())
        else:
            words = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:60].strip("-")
            stem = f"figure-{_numbers['figure']}-{_numbers[kind]}-{words}".strip("-")
            if kind == "chart":
                content(Path(folder, f"{stem}.pdf"))
            else:
                content.save(Path(folder, f"{stem}.png"))


def _in_columns(table: Sequence[Sequence[Cell]]) -> list[list[Any]]:
    """The table with each number in a column of its own."""
    columns: list[list[Any]] = []
    for header, *cells in zip_longest(*table, fillvalue=Cell("")):
        words = "note" if any(cell.numbers for cell in cells) else ""
        each: list[Any] = [c.numbers or ({words: str(c)} if c.strip("–") else {}) for c in cells]
        for end in dict.fromkeys(end for own in each for end in own) or [""]:
            columns.append([f"{header} {end}".strip(), *(own.get(end) for own in each)])
    return list(map(list, zip(*columns, strict=True)))


def as_latex(caption: str, rows: Sequence[Sequence[str]], words: int) -> str:
    """A `tabular` that needs no package, under its caption as a comment."""
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    encoder = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
    # The braces keep a leading [ or * from being read as an option of the line break before it.
    header, *body = (
        " & ".join(f"{{{encoder.unicode_to_latex(' '.join(cell.split()))}}}" for cell in row)
        + r" \\"
        for row in rows
    )
    columns = ("l" * words).ljust(len(rows[0]), "r")
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([f"% {' '.join(caption.split())}", *lines, "\\end{tabular}\n"])
