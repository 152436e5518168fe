"""`facepca run --sweep`: one run per value in a folder of its own, and a summary of them all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from facepca.base import InputError, count
from facepca.notebook import record
from facepca.notebook.parameters import is_number, without_folders
from facepca.runner import batch, catalog, pages
from facepca.runner.execution import Job
from facepca.runner.folder import Folder, locked
from facepca.runner.kernels import Kernels

_MOST = 1000
_SUMMARY = ("summary.html", "summary.csv")


def values_in(text: str, ranges: bool) -> list[str]:
    """'10,20,40' as its values; with `ranges`, also '1-60'. Semicolons override commas."""
    values: list[str] = []
    for part in filter(None, map(str.strip, text.split(";" if ";" in text else ","))):
        found = re.fullmatch(r"(\d{1,9})\s*-\s*(\d{1,9})", part) if ranges else None
        numbers = range(int(found[1]), int(found[2]) + 1)[: _MOST + 1] if found else [part]
        if not numbers:
            raise InputError(f"The range {part} runs backwards.")
        values += map(str, numbers)
    if not 0 < len(values) <= _MOST:
        raise InputError(f"A sweep takes 1 to {_MOST:,} values, as in 10,20,40 or 1-60.")
    return list(dict.fromkeys(values))


def sweep(
    wanted: Sequence[str],
    given: Mapping[str, str],
    swept: tuple[str, str],
    out: Path | None,
    export: bool,
    kernels: Kernels,
) -> Path:
    """Run and write every value, and return the summary's path. Raises if any value failed."""
    name, notebooks = swept[0], catalog.choose(wanted)
    if name in given:
        raise InputError(f"{name} is both swept and given; choose one.")
    # Those without the parameter would only repeat themselves.
    notebooks = [notebook for notebook in notebooks if name in notebook.parameters] or notebooks
    declared = notebooks[0].parameters.get(name)
    runs: dict[str, list[Job]] = {}
    for value in values_in(swept[1], is_number(name, declared and declared.default)):
        shown = str(without_folders(name, value))
        place = f"{name}-{re.sub(r'[^0-9A-Za-z.]+', '_', shown)[:60].strip('.')}"
        place += f"-{len(runs) + 1}" * (place.casefold() in map(str.casefold, runs))
        values = catalog.distribute({**given, name: value}, notebooks)
        label = f"with {name} {shown}"
        runs[place] = [Job(*pair, export, label) for pair in zip(notebooks, values, strict=True)]
    jobs = [job for own in runs.values() for job in own]
    top = Folder.of(out, batch.source_of(jobs[0]))
    top.check(_SUMMARY, ())
    for place, own in runs.items():
        batch.check(Folder(top.path / place, batch.source_of(own[0])), own)

    print(f"Running {count(len(runs), 'value')} of {name}", flush=True)
    reports = batch.rendered(jobs, kernels)
    if reports:
        with locked(out):
            top = Folder.of(out, batch.source_of(next(iter(reports))))
            files = _summary(name, runs)
            top.check(files, ())
            top.write(files, {})
            for place, own in runs.items():
                if done := {job: reports[job] for job in own if job in reports}:
                    batch.publish(Folder(top.path / place, batch.source_of(own[0])), done)
    if failed := [job for job in jobs if job.error]:
        if reports:
            print(f"The values that finished are in {top.path / _SUMMARY[0]}")
        raise batch.failure(failed)
    return top.path / _SUMMARY[0]


def _summary(name: str, runs: Mapping[str, Sequence[Job]]) -> dict[str, bytes]:
    from facepca.report.figures.sweeps import Swept, summary
    from facepca.report.spreadsheet import as_csv

    swept, rows = [], []
    for place, jobs in runs.items():
        for job in jobs:
            value, notebook = without_folders(name, job.values[name]), job.notebook.name
            results = {} if job.error else batch.record_of(job)["results"]
            link = None if job.error else quote(f"{place}/{notebook}.html")
            said = _last_line(job) if job.error else record.attached(job.executed).get("finding")
            swept.append(Swept(value, job.notebook.title, results, link, said or ""))
            columns = {key: cell for key, cell in _flat(results) if key != name}
            rows.append({name: value, "notebook": notebook, **columns, "error": job.error and said})
    finding, body = summary(name, swept)
    text = pages.page("summary", title=f"A sweep over {name}", finding=finding, body=body)
    return dict(zip(_SUMMARY, (text.encode(), as_csv(rows).encode()), strict=True))


def _last_line(job: Job) -> str:
    line = str(job.error).splitlines()[0 if isinstance(job.error, InputError) else -1]
    return re.sub(r"(?<![\w.)])(?:[A-Za-z]:)?(?:[/\\][^/\\:,;()]+)+[/\\]", "…/", line)


def _flat(results: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The single figures among the results, with an interval as its two ends."""
    for key, value in results.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}_")
        elif not isinstance(value, list):
            yield prefix + key, value
        elif key.endswith(("interval", "spread")):
            yield from zip((f"{prefix}{key}_low", f"{prefix}{key}_high"), value, strict=False)
