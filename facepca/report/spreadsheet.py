"""Results as CSV that a spreadsheet opens without running anything."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from facepca.matching import Matches
from facepca.notebook.record import plain

Rows: TypeAlias = Sequence[Mapping[str, Any]]


def match_rows(matches: Matches) -> Rows:
    """One row per test image. `correct` and `rank` are empty where its subject is not enrolled."""
    return [
        {
            "name": matches.test.names[index],
            "subject": matches.test.subjects[index],
            "predicted": matches.gallery.subjects[nearest],
            "correct": matches.correct[index] if matches.enrolled[index] else None,
            "rank": matches.ranks[index] if matches.enrolled[index] else None,
            "distance": matches.nearest_distance[index],
            "nearest": matches.gallery.names[nearest],
        }
        for index, nearest in enumerate(matches.nearest)
    ]


def as_csv(rows: Rows) -> str:
    """The text of the file. It starts with a byte order mark, or Excel would garble accents."""
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]) if rows else [])
    writer.writeheader()
    writer.writerows({name: _inert(cell) for name, cell in row.items()} for row in plain(rows))
    return "\ufeff" + text.getvalue()


def save_csv(rows: Rows | Matches, path: str | os.PathLike[str]) -> None:
    """Write rows, or the per-image results of matches."""
    Path(path).write_bytes(as_csv(match_rows(rows) if isinstance(rows, Matches) else rows).encode())


def _inert(cell: Any) -> Any:
    """An apostrophe, the spreadsheets' own mark for text, before what would be a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
