"""One notebook's run through papermill, with its present step and any error in plain words."""

import asyncio
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines
from papermill.execute import remove_error_markers

from facepca._progress import MIMETYPE as PROGRESS
from facepca.base import InputError
from facepca.report import record
from facepca.runner.catalog import Notebook
from facepca.runner.kernels import Manager
from facepca.sources.limits import out_of_memory

_PATIENCE = 120  # seconds for a kernel to start, and for a cell's outputs to arrive
# These bring matplotlib and scikit-learn. A search for garbage among them would only cost time.
_SLOW_IMPORTS = """
import gc
gc.disable()
try:
    import facepca.report.charts, facepca.eigenfaces
finally:
    gc.freeze()
    gc.enable()
"""


class NotebookError(RuntimeError):
    """A notebook failed for a reason other than bad input."""


@dataclass(eq=False)
class Job:
    """One notebook with its values; and, once it has run, what came of it."""

    notebook: Notebook
    values: dict[str, Any]
    export: bool = False
    label: str = ""  # what tells it from other runs of the same notebook
    section: str = ""
    step: str = ""  # what it is doing now
    kernel: Manager | None = None
    executed: Any = None
    error: InputError | NotebookError | None = None
    exported: dict[str, bytes] = field(default_factory=dict)
    turn: Event = field(default_factory=Event)  # its kernel may start sooner; its cells wait
    seconds: float = 0.0  # from when its turn came
    _started: float | None = None

    def __str__(self) -> str:
        return f"{self.notebook.name} {self.label}".strip()

    @property
    def attached(self) -> dict[str, Any]:
        """What `Run.finish` left in the executed notebook, if anything."""
        return record.attached(self.executed) if self.executed and not self.error else {}

    def run(self, environment: dict[str, str]) -> "Job":
        with TemporaryDirectory() as folder, Path(folder, "log").open("w+b") as log:
            exports = Path(folder, "export")
            exports.mkdir()
            self.kernel = Manager(Path(folder))
            environment = environment | {record.EXPORT: str(exports) if self.export else ""}
            try:
                self._execute(cwd=self.notebook.folder, env=environment, stdout=log, stderr=log)
            except DeadKernelError:
                self.error = NotebookError("Its kernel died, perhaps for lack of memory.")
            except TimeoutError:
                self.error = NotebookError("Its outputs did not arrive. Is the machine overloaded?")
            except (RuntimeError, OSError, ValueError) as error:
                log.seek(0)
                said = log.read().decode(errors="replace").strip().splitlines() or [str(error)]
                self.error = NotebookError(f"Its kernel did not start: {said[-1]}")
            self.exported = {path.name: path.read_bytes() for path in sorted(exports.iterdir())}
        self.kernel = None
        self.step = ""
        if self._started is not None:
            self.seconds = time.perf_counter() - self._started
        return self

    def wait_for_turn(self) -> None:
        self.turn.wait()
        self._started = time.perf_counter()
        self.step = "starting"

    def kill(self) -> None:
        """End the kernel and what it has started, from another thread."""
        kernel = self.kernel  # the job's own thread may clear it at any moment
        provisioner = kernel.provisioner if kernel else None
        if provisioner:
            with suppress(OSError):
                asyncio.run(provisioner.kill())

    def _execute(self, **launch: Any) -> None:
        # papermill replaces the values of an earlier run, and would write a tuple as text.
        values = json.loads(json.dumps(self.notebook.injected | self.values, default=list))
        # It also raises for a cell that is tagged to fail, so the cells say whether the run did.
        with suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(
                self.notebook.node,
                None,
                values,
                engine_name="facepca",
                kernel_name="python3",
                language="python",
                progress_bar=False,
                job=self,
                launch=launch,
            )
        for cell in remove_error_markers(self.executed).cells:
            if cell.metadata.papermill.get("exception"):
                self.error = _explain(cell, self.section)


class _Client(PapermillNotebookClient):
    job: Job

    def wait_for_turn(self, **_: Any) -> None:
        """Meanwhile the kernel imports, unless a user's notebook may want to set things first."""
        if self.job.notebook.is_shipped and not self.job.turn.is_set():
            leaving_no_name = f"exec({_SLOW_IMPORTS!r}, {{}})"
            self.kc.execute(leaving_no_name, silent=True, stop_on_error=False)
        self.job.wait_for_turn()

    def note(self, cell: Any, **_: Any) -> None:
        text = cell.source if cell.cell_type == "markdown" else ""
        if headings := re.findall(r"(?m)^## +(.+)", text):
            self.job.step = self.job.section = headings[-1]

    def process_message(self, message: Any, *where: Any) -> Any:
        if progress := message["content"].get("data", {}).get(PROGRESS):
            self.job.step = ": ".join(filter(None, [self.job.section, progress["step"]]))
            return None
        return super().process_message(message, *where)


class _Engine(Engine):
    """papermill's own client, on the job's kernel. Its option `cwd` would move every thread."""

    @classmethod
    def execute_managed_notebook(
        cls, nb_man: Any, kernel_name: str, job: Job, launch: dict[str, Any], **_: Any
    ) -> None:
        job.executed = node = nb_man.nb
        node.metadata.papermill.input_path = job.notebook.path.name
        node.metadata.kernelspec = {"name": kernel_name, "display_name": "Python 3"}
        node.metadata.kernelspec.language = "python"
        client = _Client(nb_man, job.kernel, startup_timeout=_PATIENCE, iopub_timeout=_PATIENCE)
        client.job = job
        client.on_notebook_start = client.wait_for_turn
        client.on_cell_start = client.note
        client.shutdown_kernel = "immediate" if job.notebook.is_shipped else "graceful"
        client.execute(cleanup_kc=True, **launch)


papermill_engines.register("facepca", _Engine)


def _explain(cell: Any, section: str) -> InputError | NotebookError:
    error = next((o for o in reversed(cell.outputs) if o.output_type == "error"), None)
    if error is None:
        return NotebookError(f"A cell failed.\n{cell.source.strip()}")
    match error.ename:
        case "InputError":
            return InputError(error.evalue)
        case "MemoryError":
            return out_of_memory(f"“{section}”" if section else "it")
        case "SystemExit":
            return NotebookError("A cell called sys.exit, so the report would be incomplete.")
    without_colours = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
    return NotebookError(f"A cell failed.\n{without_colours.strip()}")
