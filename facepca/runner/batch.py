"""One `facepca run`: check, execute, render, and only then write."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import nbformat

from facepca.base import InputError
from facepca.notebook import record
from facepca.notebook.parameters import PATHS, without_folders
from facepca.runner import catalog
from facepca.runner.execution import NotebookError, Outcome, execute
from facepca.runner.folder import Folder
from facepca.sources.paths import existing_path

_INDEX = "index.html"


def run(
    wanted: Sequence[str], given: Mapping[str, str], out: Path | None, tell: Callable[[str], None]
) -> Path:
    """Run notebooks and return the path of their index. Raises if any of them failed."""
    notebooks = catalog.choose(wanted)
    values = catalog.distribute(given, notebooks)
    paths = {name: existing_path(given[name]) for name in PATHS if name in given}
    folder = Folder(out, paths.get("data")) if out else Folder.default(paths.get("data"))
    inputs = [*paths.values(), *(notebook.path for notebook in notebooks)]
    names = [f"{nb.name}.{kind}" for nb in notebooks for kind in ("html", "ipynb", "json")]
    folder.check([*names, _INDEX], inputs)

    tell(f"Running {', '.join(notebook.name for notebook in notebooks)}")
    outcomes = []
    with closing(execute(notebooks, values)) as running:
        for outcome in running:
            outcomes.append(outcome)
            state = "failed" if outcome.error else f"done in {outcome.seconds:.0f} s"
            tell(f"[{len(outcomes)}/{len(notebooks)}] {outcome.notebook.name} {state}")

    failed = [outcome for outcome in outcomes if outcome.error]
    # After a failure no earlier report is replaced, so that the folder does not mix two runs' work.
    kept = folder.reports if failed else {}
    finished = [o for o in outcomes if not o.error and o.notebook.name not in kept]
    if finished:
        by_name = {nb.name: own for nb, own in zip(notebooks, values, strict=True)}
        _publish(finished, by_name, folder, inputs)
    if failed:
        if any(notebook.name in kept for notebook in notebooks):
            tell("Earlier reports are left as they were.")
        if finished:
            tell(f"The new reports that finished are in {folder.path / _INDEX}")
        raise _summary(failed)
    return folder.path / _INDEX


def _publish(
    finished: Sequence[Outcome], values: Mapping[str, Any], folder: Folder, inputs: Sequence[Path]
) -> None:
    from facepca.runner import pages  # nbconvert is slow to import, and errors never need it

    entries = {outcome.notebook.name: _entry(outcome) for outcome in finished}
    listed = sorted((folder.reports | entries).items(), key=lambda e: (e[1]["order"], e[0]))
    row = [None, *((name, entry["title"]) for name, entry in listed), None]
    files = {}
    for notebook, executed, _, _ in finished:
        place = row.index((notebook.name, notebook.title))
        neighbours = {"previous": row[place - 1], "next": row[place + 1]}
        attached = record.attached(executed)
        results = attached.get("record") or _bare_record(notebook, values[notebook.name])
        files[f"{notebook.name}.html"] = pages.report_page(notebook, executed, neighbours)
        files[f"{notebook.name}.ipynb"] = nbformat.writes(executed) + "\n"
        files[f"{notebook.name}.json"] = _json(results)
        if attached.get("csv"):
            files[f"{notebook.name}.csv"] = attached["csv"]
    files[_INDEX] = pages.index_page(dict(listed))
    folder.check(files, inputs)
    folder.write({name: text.encode() for name, text in files.items()}, entries)


def _entry(outcome: Outcome) -> dict[str, Any]:
    attached = record.attached(outcome.executed)
    data = attached.get("record", {}).get("data") or {}
    return {
        "title": outcome.notebook.title,
        "order": outcome.notebook.order,
        "finding": attached.get("finding"),
        "picture": attached.get("picture") or _first_picture(outcome.executed),
        "data": data.get("name"),
        "credit": data.get("credit"),
    }


def _first_picture(executed: Any) -> str | None:
    for output in (output for cell in executed.cells for output in cell.get("outputs", ())):
        data = output.get("data", {})
        if "image/png" in data:
            return f"data:image/png;base64,{data['image/png'].strip()}"
        if found := re.search(r'src="(data:image/[^"]+)"', data.get("text/html", "")):
            return found[1]
    return None


def _bare_record(notebook: catalog.Notebook, values: Mapping[str, Any]) -> dict[str, Any]:
    """The record of a notebook that left none."""
    used = {name: values.get(name, known.default) for name, known in notebook.parameters.items()}
    shown = {name: without_folders(name, value) for name, value in used.items()}
    return record.plain(
        {"parameters": shown, "data": None, "versions": record.versions(), "results": {}}
    )


def _json(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _summary(failed: Sequence[Outcome]) -> InputError | NotebookError:
    """One error for all, with each distinct message once."""
    names: dict[str, list[str]] = {}
    for outcome in sorted(failed, key=lambda outcome: outcome.notebook.order):
        names.setdefault(str(outcome.error), []).append(outcome.notebook.name)
    text = "\n".join(f"{', '.join(where)}: {message}" for message, where in names.items())
    only_input = all(isinstance(outcome.error, InputError) for outcome in failed)
    return InputError(text) if only_input else NotebookError(text)
