"""`facepca inspect --manifest`: a table of who is pictured, to correct in a spreadsheet."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from facepca.base import InputError, count
from facepca.faces import natural_key
from facepca.report.spreadsheet import as_csv
from facepca.sources.images import listed
from facepca.sources.loading import name_images
from facepca.sources.paths import existing_path


def write_manifest(source: str, target: Path, options: dict[str, Any]) -> str:
    """Write a row for each image, and say what to do next. No picture is decoded."""
    if not (folder := existing_path(source)).is_dir() or target.suffix.lower() != ".csv":
        raise InputError("--manifest takes a folder, and a .csv file to write. Unpack an archive.")
    with listed(source, options["include"], None) as listing:
        fields: dict[str, Any] = {}
        with suppress(*[] if options["pattern"] or options["labels"] else [InputError]):
            fields = name_images(listing, options["pattern"], options["labels"]).fields
    start, rows = target.absolute().parent, []
    for name in sorted((file.name for file in listing.files), key=natural_key):
        path = Path(os.path.relpath(folder / listing.folder / name, start)).as_posix()
        labels = {kind: label for kind, label in fields.get(name, {}).items() if kind != "number"}
        rows.append({"path": path, "subject": None} | labels)
    try:
        with target.open("xb") as file:
            file.write(as_csv(rows).encode())
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Try another name.") from error
    return (
        f"Wrote {count(len(rows), 'row')} to {target}, {len(rows) - len(fields):,} of them with no "
        "subject. Correct the subjects, delete any rows to leave out, and give it as the data."
    )
