"""A CSV manifest: one row per image, with its subject and optionally more."""

import csv
import io
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from facepca.base import InputError, some
from facepca.faces import IMAGE_SUFFIXES, Origin
from facepca.sources import limits
from facepca.sources.listing import Landmarks, Listing, file_at, tidy_name, wrapper
from facepca.sources.schemes import Fields

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")

_EYES = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
_MOUTH = ("mouth_x", "mouth_y")
# Headers are compared without case, spaces or punctuation.
_COLUMNS = {name.replace("_", ""): name for name in (*_EYES, *_MOUTH)}
_COLUMNS |= {
    f"eye{side}{axis}": f"{side}_eye_{axis}" for side in ("left", "right") for axis in "xy"
}
_COLUMNS |= {name[-1] + name[:-1].replace("_", ""): name for name in (*_EYES, *_MOUTH)}
_STAND_INS = {
    "path": ("file", "filename", "filepath", "imagepath", "image"),
    "subject": ("label", "person", "personid", "subjectid", "identity", "name"),
    "number": ("imagenumber", "imageno"),
    "split": ("set", "role", "partition"),
}
_SHOWN = {"subject", "number", "view", "split", "expression", "lighting", "condition", "subset"}
_RIVALS = ("id", "class")  # these may be the subject too, so no stand-in is sure beside them


def read_manifest(path: Path) -> Listing:
    """Parse and check every row. Paths are relative to the manifest."""
    rows = read_rows(path)
    seen: dict[tuple[str, str], int] = {}
    entries = []
    for line, row in rows:
        try:
            place, fields, marks = _entry(row, path.parent)
            claims = [("image", place)]
            if "number" in fields:
                claims.append(("subject and number", f"{fields['subject']}/{fields['number']}"))
            for claim in claims:
                if seen.setdefault(claim, line) != line:
                    raise InputError(f"it repeats the {claim[0]} of line {seen[claim]}")
        except InputError as error:
            raise InputError(f"{path.name}, line {line}: {error}.") from error
        entries.append((place, fields, marks))
    places, fields_of, marks_of = zip(*entries, strict=True)
    names = _names(places, path.parent)
    return Listing(
        [file_at(Path(place), name) for place, name in zip(places, names, strict=True)],
        [],
        dict(zip(names, fields_of, strict=True)),
        "the manifest",
        landmarks={name: marks for name, marks in zip(names, marks_of, strict=True) if marks},
        origin=Origin(private=frozenset(fields_of[0].keys() - _SHOWN)),
    )


def _names(places: Sequence[str], folder: Path) -> list[str]:
    """Paths without the folders that lead to them, which may name the user."""
    names = [tidy_name(place) for place in places]
    shared = wrapper(names)
    names = [name.removeprefix(shared) for name in names]
    if not all(Path(place).is_relative_to(folder) for place in places):
        # There may be several roots. Each loses its own leading folders, unless it has just one.
        roots = defaultdict(list)
        for name in names:
            roots[name.partition("/")[0]].append(name)
        lead = {root: wrapper(own) for root, own in roots.items()}
        lead = {r: "" if path.count("/") < 2 else path for r, path in lead.items()}
        short = [name.removeprefix(lead[name.partition("/")[0]]) for name in names]
        if len(set(short)) == len(short):
            return short
        numbers = {root: f"{n}/" if lead[root] else "" for n, root in enumerate(roots, 1)}
        return [numbers[n.partition("/")[0]] + s for n, s in zip(names, short, strict=True)]
    return names


def _entry(row: dict[str, str], folder: Path) -> tuple[str, Fields, Landmarks]:
    for column in ("path", "subject"):
        if not row[column]:
            raise InputError(f"the {column} is empty; fill it in, or delete the row")
        if "\n" in row[column]:
            raise InputError(f"the {column} runs over several lines; a quote is not closed")
    typed = row["path"].replace("\\", "/")
    spellings = (typed, *(unicodedata.normalize(form, typed) for form in ("NFC", "NFD")))
    places = (os.path.abspath(folder / spelling) for spelling in spellings)
    place = next(filter(os.path.isfile, places), None)
    if place is None:
        raise InputError(
            f"there is no file {row['path']}; paths are relative to the manifest. If the pictures "
            "lie elsewhere, give their folder as the data and this file as labels"
        )
    fields: Fields = {
        column: " ".join(unicodedata.normalize("NFC", row[column]).split())
        for column in row
        if column not in ("", "path", *_EYES, *_MOUTH)
    }
    if "number" in row:
        whole = re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", row["number"])
        if not whole:
            raise InputError(f"the number is {row['number']!r}, not a whole number")
        fields["number"] = str(int(whole[1]))
    columns = [column for column in _EYES if column in row]
    if any(row.get(column) for column in _MOUTH):
        columns += _MOUTH
    values = [_coordinate(row, column) for column in columns]
    return place, fields, tuple(zip(values[::2], values[1::2], strict=True))


def _coordinate(row: dict[str, str], column: str) -> float:
    try:
        value = float(row[column].replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{column} is {row[column]!r}, not a position in pixels")
    return value


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each data row by column name, with its line number."""
    limits.check_file_size(path.stat().st_size, path.name)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    columns, records = _table(text, path.name)
    rows = []
    for line, cells in records:
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path.name}, line {line}: {len(cells)} values for {len(columns)} columns. "
                "Put quotes around a value that holds the separator."
            )
        cells += [""] * (len(columns) - len(cells))
        rows.append((line, dict(zip(columns, cells, strict=False))))
        limits.check_file_count(len(rows), path.name)
    if not rows:
        raise InputError(f"{path.name} has a header but lists no images.")
    return rows


def _table(text: str, name: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The columns and the rows below them, with whichever separator shows a header."""
    for separator in ",;\t":
        records = _records(text, separator, name)
        for _, (_, cells) in zip(range(50), records, strict=False):
            columns = _columns(cells)
            if {"path", "subject"} <= set(columns):
                _check_columns(columns, name)
                return columns, records
    if re.search(r"(?<![-\d.])(?:[-+\d.e]++[,;\t ]++){64}", text[: 2**20]):
        raise InputError(
            f"{name} holds rows of pixels, and no paths of images. Save them as an array file: "
            'numpy.savez("faces.npz", images=pixels, subjects=labels).'
        )
    for separator in ";,\t":  # OpenCV's path;label has no header
        _, cells = next(_records(text, separator, name), (0, []))
        if len(cells) == 2 and re.search(r"[./\\]", cells[0]):
            return ["path", "subject"], _records(text, separator, name)
    spaced = re.sub(rf"(?m)({IMAGE_SUFFIXES[:-1]}) +", "\\1\t", text)  # nor has CelebA's list
    if "\t" in spaced.lstrip().partition("\n")[0] and spaced != text:
        return ["path", "subject"], _records(spaced, "\t", name)
    raise InputError(
        f"{name} has no header with the columns path and subject, and is not a list of "
        f"path;label. It starts {text.strip()[:60]!r}."
    )


def _records(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            # An apostrophe keeps a spreadsheet from reading a formula, and is no part of the text.
            cells = [re.sub(r"^'(?=[-=+@])", "", cell.strip()) for cell in record]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}.") from error


def _columns(cells: list[str]) -> list[str]:
    keys = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    labels = (re.sub(r"\W+", "_", cell).strip("_").lower() for cell in cells)
    columns = [_COLUMNS.get(key, label) for key, label in zip(keys, labels, strict=True)]
    for column, stand_ins in _STAND_INS.items():
        found = [place for place, key in enumerate(keys) if key in stand_ins]
        rivalled = column == "subject" and set(_RIVALS) & set(columns)
        if column not in columns and len(found) == 1 and not rivalled:
            columns[found[0]] = column
    # Two columns of notes under one header stop nothing. Neither can be named, so both are dropped.
    known = {"path", *_SHOWN, *_EYES, *_MOUTH}
    return [c if c in known or columns.count(c) == 1 else "" for c in columns]


def _check_columns(columns: list[str], name: str) -> None:
    for column in ("path", *sorted(_SHOWN), *_EYES, *_MOUTH):
        if columns.count(column) > 1:
            raise InputError(f"{name} has more than one column {column}; keep one.")
    # Coordinates under other headers must not pass for a manifest without any.
    coordinate = r"(eye|mouth)(.*[_\d]|[lr])?[xy]$|^[xy](_.*|[lr]|left|right)?(eye|mouth)"
    marks = [column for column in columns if re.search(coordinate, column)]
    if marks and set(marks) not in (set(_EYES), {*_EYES, *_MOUTH}):
        raise InputError(
            f"{name} has the coordinate columns {some(marks, 8)}. Alignment needs "
            f"{', '.join(_EYES)}, and optionally {' and '.join(_MOUTH)}."
        )
