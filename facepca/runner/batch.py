"""One `facepca run`: check, execute, render, and only then write."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

import nbformat

from facepca.base import InputError
from facepca.notebook import record
from facepca.runner import catalog, pages
from facepca.runner.execution import Job, NotebookError
from facepca.runner.folder import INDEX, Folder, Source, locked
from facepca.runner.kernels import Kernels
from facepca.runner.status import watched


def run(
    wanted: Sequence[str],
    given: Mapping[str, str],
    out: Path | None,
    export: bool,
    kernels: Kernels,
) -> list[Path]:
    """Run notebooks and return the path of each index. Raises if any of them failed."""
    notebooks = catalog.choose(wanted)
    values = catalog.distribute(given, notebooks)
    jobs = [Job(notebook, own, export) for notebook, own in zip(notebooks, values, strict=True)]
    for job in jobs:
        # Where a notebook chooses its own data, the folder is known only once it has run.
        if out or "data" in job.values or job.notebook.is_shipped:
            check(Folder.of(out, source_of(job)), [job])
    print(f"Running {', '.join(map(str, jobs))}", flush=True)
    reports = rendered(jobs, kernels)

    failed, indexes, groups = [job for job in jobs if job.error], [], defaultdict(list)
    for job in reports:
        groups[None if out else source_of(job)].append(job)
    with locked(out):
        for own in groups.values():
            folder = Folder.of(out, source_of(own[0]))
            # After a failure no earlier report is replaced, so that no folder mixes two runs.
            new = [job for job in own if not (failed and job.notebook.name in folder.reports)]
            if len(new) < len(own):
                print("Earlier reports are left as they were.")
            if new:
                indexes.append(publish(folder, {job: reports[job] for job in new}))
    if failed:
        for index in indexes:
            print(f"The new reports that finished are in {index}")
        raise failure(failed)
    return indexes


def rendered(jobs: Sequence[Job], kernels: Kernels) -> dict[Job, dict[str, bytes]]:
    """The files of each job that ends well. One is rendered while the others run."""
    with closing(
        watched(jobs, kernels, lambda: import_module("facepca.runner.markdown"))
    ) as ending:
        return {job: _files(job) for job in ending if not job.error}


def source_of(job: Job) -> Source:
    """The data that the job ran on; or, before it has run, the data that it was given."""
    attached = record.attached(job.executed) if job.executed else {}
    if data := attached.get("record", {}).get("data"):
        return Source(data["name"], attached["location"] or data["sha256"])
    typed = job.notebook.parameters.get("data")
    path = job.values.get("data") or (typed and typed.default)
    return Source.at(
        job.notebook.folder / Path(path).expanduser() if isinstance(path, str) else None
    )


def check(folder: Folder, jobs: Iterable[Job]) -> None:
    """Refuse, before any work is done, a folder that these jobs could not be written to."""
    for job in jobs:
        names = (f"{job.notebook.name}.{kind}" for kind in ("html", "ipynb", "json"))
        folder.check([*names, INDEX], _inputs([job]))


def publish(folder: Folder, reports: Mapping[Job, Mapping[str, bytes]]) -> Path:
    """Write these reports, the index, and each page's links to its neighbours."""
    entries = {job.notebook.name: _entry(job) for job in reports}
    listed = dict(sorted((folder.reports | entries).items(), key=lambda e: (e[1]["order"], e[0])))
    files = {name: content for own in reports.values() for name, content in own.items()}
    for name in listed:
        if page := files.get(f"{name}.html") or folder.unedited(f"{name}.html"):
            files[f"{name}.html"] = pages.with_links(page.decode(), name, listed).encode()
    files[INDEX] = pages.index_page(listed).encode()
    folder.check(files, _inputs(reports))
    folder.write(files, entries)
    return folder.path / INDEX


def record_of(job: Job) -> dict[str, Any]:
    """The job's record; for a notebook that left none, its parameters and the versions."""
    known = job.notebook.parameters.items()
    used = {name: job.values.get(name, declared.default) for name, declared in known}
    entry = record.attached(job.executed).get("record") or record.entry(used, None, {})
    return {"format": record.FORMAT, "notebook": job.notebook.name} | entry


def failure(failed: Sequence[Job]) -> InputError | NotebookError:
    """One error for all, with each distinct message once."""
    names = defaultdict(list)
    for job in failed:
        names[str(job.error)].append(str(job))
    text = "\n".join(f"{', '.join(where)}: {message}" for message, where in names.items())
    only_input = all(isinstance(job.error, InputError) for job in failed)
    return InputError(text) if only_input else NotebookError(text)


def _inputs(jobs: Iterable[Job]) -> list[Path]:
    return [path for job in jobs for path in (job.notebook.path, *catalog.paths_in(job.values))]


def _files(job: Job) -> dict[str, bytes]:
    name = job.notebook.name
    texts = {
        f"{name}.html": pages.report_page(job.notebook, job.executed),
        f"{name}.ipynb": nbformat.writes(job.executed) + "\n",
        f"{name}.json": json.dumps(record_of(job), indent=1, ensure_ascii=False) + "\n",
        f"{name}.csv": record.attached(job.executed).get("csv"),
    }
    exported = {f"{name}/{file}": content for file, content in job.exported.items()}
    return {file: text.encode() for file, text in texts.items() if text} | exported


def _entry(job: Job) -> dict[str, Any]:
    """What the index shows of a report."""
    attached, entry = record.attached(job.executed), record_of(job)
    data = entry["data"] or {}
    shipped = {notebook.name: notebook for notebook in catalog.shipped()}
    usual = shipped.get(job.notebook.name, job.notebook).parameters
    return {
        "title": job.notebook.title,
        "order": job.notebook.order,
        "finding": attached.get("finding"),
        "picture": attached.get("picture") or _first_picture(job.executed),
        "data": data.get("name"),
        "credit": data.get("credit"),
        "identity": data and {key: data[key] for key in ("images", "subjects", "sha256")},
        "parameters": {
            name: value
            for name, value in entry["parameters"].items()
            if name != "data" and name in usual and value != record.plain(usual[name].default)
        },
    }


def _first_picture(executed: Any) -> str | None:
    outputs = (output for cell in executed.cells for output in cell.get("outputs", ()))
    pictures = (
        output["data"]["image/png"] for output in outputs if "image/png" in output.get("data", ())
    )
    return next((f"data:image/png;base64,{picture.strip()}" for picture in pictures), None)
