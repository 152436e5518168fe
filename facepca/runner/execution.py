"""Executing notebooks side by side through papermill, in this interpreter."""

import asyncio
import copy
import logging
import os
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any, NamedTuple

import papermill
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from facepca.base import InputError
from facepca.runner.catalog import Notebook

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class NotebookError(RuntimeError):
    """A notebook failed for a reason other than bad input."""


class Outcome(NamedTuple):
    notebook: Notebook
    executed: Any  # None after an error
    error: InputError | NotebookError | None
    seconds: float


class _Kernels:
    """Starts kernels in this interpreter with a share of the cores, and can end them all."""

    def __init__(self, threads: int) -> None:
        self.stopped = threading.Event()
        self._processes: list[Any] = []
        environment = dict.fromkeys(_THREAD_SETTINGS, str(threads)) | dict(os.environ)
        kernels = self

        class Manager(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                # With no folders to search, JUPYTER_PATH cannot swap in another python3.
                super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
                if zmq.has("curve"):
                    self.transport_encryption = "auto"

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # The interrupt that ends a kernel would otherwise be logged as an error.
                options["extra_arguments"] = [*options.get("extra_arguments", ()), "--log-level=50"]
                await super().start_kernel(**options | {"env": environment})
                kernels._processes.append(getattr(self.provisioner, "process", None))
                if kernels.stopped.is_set():
                    kernels.stop()

        self.manager = Manager

    def stop(self) -> None:
        self.stopped.set()
        for process in filter(None, self._processes):
            with suppress(OSError):
                process.kill()


def execute(
    notebooks: Sequence[Notebook], values: Sequence[dict[str, Any]]
) -> Generator[Outcome, None, None]:
    """Each notebook's outcome as it ends. Closing the iterator ends every kernel."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # At least three, so that the experiments overlap; at most six, for memory's sake.
    workers = min(len(notebooks), max(3, min(cores or 1, 6)))
    kernels = _Kernels(threads=max(1, (cores or 1) // workers))
    for name in ("papermill", "traitlets", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # errors come back as outcomes
    with ThreadPoolExecutor(workers) as pool:
        try:
            jobs = zip(notebooks, values, strict=True)
            for future in as_completed([pool.submit(_run, *job, kernels) for job in jobs]):
                yield future.result()
        finally:
            kernels.stop()
            pool.shutdown(cancel_futures=True)


def _run(notebook: Notebook, values: dict[str, Any], kernels: _Kernels) -> Outcome:
    started = time.perf_counter()
    node = copy.deepcopy(notebook.node)
    node.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    executed, failure = None, None
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    try:
        executed = papermill.execute_notebook(
            node,
            None,
            parameters=values,
            kernel_name="python3",
            kernel_manager_class=kernels.manager,
            request_save_on_cell_execute=False,
            progress_bar={"desc": notebook.name, "leave": False, "disable": None},
        )
        _check_complete(executed)
    except papermill.PapermillExecutionError as error:
        failure = _explain(error)
    except DeadKernelError:
        failure = NotebookError("Its kernel died, perhaps for lack of memory.")
    except NotebookError as error:
        failure = error
    finally:
        loop.close()
    return Outcome(notebook, None if failure else executed, failure, time.perf_counter() - started)


def _explain(error: papermill.PapermillExecutionError) -> InputError | NotebookError:
    if error.ename.endswith("InputError"):
        return InputError(error.evalue)
    return NotebookError(str(error).strip("-\n"))


def _check_complete(executed: Any) -> None:
    """papermill takes `sys.exit(0)` for success, and leaves the later cells unrun."""
    for cell in executed.cells:
        if any(output.get("ename") == "SystemExit" for output in cell.get("outputs", ())):
            raise NotebookError("A cell called sys.exit, so the report would be incomplete.")
