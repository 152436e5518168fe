"""Executing notebooks side by side, and telling what each is doing."""

import asyncio
import atexit
import copy
import logging
import re
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from facepca import _progress
from facepca.base import InputError
from facepca.notebook import record
from facepca.notebook.parameters import INJECTED
from facepca.runner.catalog import Notebook
from facepca.runner.kernels import Kernels
from facepca.sources.limits import out_of_memory


class NotebookError(RuntimeError):
    """A notebook failed for a reason other than bad input."""


@dataclass(eq=False)
class Job:
    """One notebook with its values; and, once it has run, what came of it."""

    notebook: Notebook
    values: dict[str, Any]
    export: bool = False
    label: str = ""  # what tells it from other runs of the same notebook
    step: str = ""  # what it is doing now
    executed: Any = None
    error: InputError | NotebookError | None = None
    exported: dict[str, bytes] = field(default_factory=dict)
    seconds: float = 0.0

    def __str__(self) -> str:
        return f"{self.notebook.name} {self.label}".strip()


def execute(
    jobs: Sequence[Job], kernels: Kernels, waiting: Callable[[], None]
) -> Generator[Job, None, None]:
    """Each job as it ends, the longest started first. `waiting` is called twice a second."""
    for name in ("traitlets", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # errors come back in the jobs
    with ThreadPoolExecutor(kernels.side_by_side) as pool:
        try:
            longest_first = sorted(jobs, key=lambda job: -job.notebook.effort)
            pending = {pool.submit(_run, job, kernels) for job in longest_first}
            while pending:
                waiting()
                done, pending = wait(pending, 0.5, FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            kernels.stop()
            pool.shutdown(cancel_futures=True)


class _Client(NotebookClient):
    job: Job
    section = ""

    def note(self, cell: Any, **_: Any) -> None:
        if headings := re.findall(
            r"(?m)^## +(.+)", cell.source if cell.cell_type == "markdown" else ""
        ):
            self.job.step = self.section = headings[-1]

    def process_message(self, msg: Any, cell: Any, cell_index: int) -> Any:
        if progress := msg["content"].get("data", {}).get(_progress.MIMETYPE):
            self.job.step = ": ".join(filter(None, [self.section, progress["step"]]))
            return None
        return super().process_message(msg, cell, cell_index)


def _run(job: Job, kernels: Kernels) -> Job:
    started, job.step = time.perf_counter(), "starting"
    node = _with_values(job)
    with TemporaryDirectory() as folder, Path(folder, "log").open("w+b") as log:
        (exports := Path(folder, "export")).mkdir()
        more = {record.EXPORT: str(exports) if job.export else ""}
        client = _Client(
            node,
            kernels.manager(Path(folder), job.notebook.folder, more, log),
            shutdown_kernel="immediate" if job.notebook.is_shipped else "graceful",
            record_timing=False,
        )
        client.job, client.on_cell_start = job, client.note
        try:
            job.executed = asyncio.run(client.async_execute(cleanup_kc=True))
        except CellExecutionError as error:
            job.error = _explain(error, client.section)
        except (RuntimeError, OSError, ValueError) as error:
            atexit.unregister(client._cleanup_kernel)  # it would fail again, with a traceback
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines()[-1:] or [str(error)]
            died = isinstance(error, DeadKernelError)
            job.error = NotebookError(
                "Its kernel died, perhaps for lack of memory."
                if died
                else f"Its kernel did not start: {said[0]}"
            )
        job.exported = {path.name: path.read_bytes() for path in sorted(exports.iterdir())}
    job.step, job.seconds = "", time.perf_counter() - started
    return job


def _with_values(job: Job) -> Any:
    """A copy of the notebook, with the given values in a cell as papermill writes it."""
    node = copy.deepcopy(job.notebook.node)
    node.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    tags = [cell.metadata.get("tags", ()) for cell in node.cells]
    if job.values:
        lines = "".join(f"{name} = {value!r}\n" for name, value in job.values.items())
        cell = nbformat.v4.new_code_cell(
            INJECTED + lines, metadata={"tags": ["injected-parameters"]}
        )
        if node.nbformat_minor < 5:
            del cell["id"]
        given = [
            n for n, own in enumerate(tags) if {"parameters", "injected-parameters"} & set(own)
        ]
        node.cells.insert(given[-1] + 1, cell)
    return node


def _explain(error: CellExecutionError, section: str) -> InputError | NotebookError:
    if error.ename == InputError.__name__:
        return InputError(error.evalue)
    if error.ename == "MemoryError":
        return out_of_memory(f"“{section}”" if section else "it")
    if error.ename == "SystemExit":
        return NotebookError("A cell called sys.exit, so the report would be incomplete.")
    return NotebookError(re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip())
