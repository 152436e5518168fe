"""Starting kernels quickly, in this interpreter, each with its share of the cores."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

FORKS = sys.platform == "linux"  # elsewhere the system's libraries do not survive a fork

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_PRELOADED = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "facepca.eigenfaces",
    "facepca.report.charts",
    "facepca.report.run",
    "facepca.sources.loading",
    "facepca.studies.evaluation",
)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def environment() -> dict[str, str]:
    """Ours, with this installation's commands first, so that `!facepca` finds this facepca."""
    return {
        **os.environ,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
    }


class Kernels:
    """The source of a run's kernels. Leaving its block ends them all."""

    def __init__(self, side_by_side: int) -> None:
        self.side_by_side, self.stopped = side_by_side, False
        threads = str(max(1, cores() // side_by_side))
        self.environment = (
            dict.fromkeys(_THREAD_SETTINGS, threads)
            | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
            | environment()
        )
        self._lock = threading.Lock()
        self._processes: list[Any] = []
        self._nursery = None
        if FORKS:  # at once: its imports then overlap with ours
            self._nursery = subprocess.Popen(
                [sys.executable, "-P", "-m", "facepca.runner.nursery", *_PRELOADED],
                env=self.environment,
                text=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def __enter__(self) -> "Kernels":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if self._nursery:
            with self._lock, suppress(OSError), self._nursery:
                os.killpg(self._nursery.pid, signal.SIGKILL)

    def stop(self) -> None:
        """End the kernels that are running, and start no more."""
        self.stopped = True
        for process in list(self._processes):
            with suppress(OSError):
                process.kill()
            process.wait()

    def start(
        self, arguments: list[str], cwd: Path, more: Mapping[str, str], log: IO[bytes]
    ) -> Any:
        """A kernel's process, which writes its own errors to `log`."""
        request = {"arguments": arguments, "cwd": str(cwd), "env": dict(more), "log": log.name}
        with self._lock:
            if self.stopped:
                raise RuntimeError("The run was stopped.")
            if nursery := self._nursery:
                assert nursery.stdin and nursery.stdout
                print(json.dumps(request), file=nursery.stdin, flush=True)
                process: Any = _Forked(int(nursery.stdout.readline()))
            else:
                command = [sys.executable, "-m", "ipykernel_launcher", *arguments]
                streams: Any = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                process = subprocess.Popen(
                    command, cwd=cwd, env=self.environment | dict(more), **streams
                )
            self._processes.append(process)
        if self.stopped:
            self.stop()
        return process

    def manager(self, scratch: Path, cwd: Path, more: Mapping[str, str], log: IO[bytes]) -> Any:
        """Jupyter's manager for one such kernel, which keeps its connection in `scratch`."""
        from jupyter_client.kernelspec import KernelSpec
        from jupyter_client.manager import AsyncKernelManager

        class Manager(AsyncKernelManager):
            # Stated, so that no installed python3 can take the place of this interpreter.
            kernel_spec: Any = KernelSpec(
                argv=["python", "-f", "{connection_file}"],
                metadata={"supported_encryption": "curve"},
            )

        manager = Manager(connection_file=str(scratch / "kernel.json"))
        if os.name == "posix" and len(os.fsencode(scratch)) < 90:
            # Sockets in a private folder: no other user can listen to the faces.
            manager.transport, manager.ip, manager.cache_ports = "ipc", str(scratch / "s"), False
        elif _can_encrypt():
            manager.transport_encryption = "auto"
        manager.provisioner = _provisioner()(kernel_spec=manager.kernel_spec, parent=manager)
        manager.provisioner.start = lambda given: self.start(given, cwd, more, log)
        return manager


def _can_encrypt() -> bool:
    import zmq

    return [*map(int, version("jupyter-client").split(".")[:2])] >= [8, 10] and zmq.has("curve")


@cache
def _provisioner() -> Any:
    from jupyter_client.provisioning.local_provisioner import LocalProvisioner

    class Provisioner(LocalProvisioner):
        start: Any

        async def launch_kernel(self, cmd: list[str], **_: Any) -> Any:
            self.process = self.start(cmd[cmd.index("-f") :])
            return self.connection_info

        async def send_signal(self, signum: int) -> None:
            """Nothing: the interrupt before a shutdown has no cell to interrupt."""

        async def kill(self, restart: bool = False) -> None:
            if self.process:
                with suppress(OSError):
                    self.process.kill()

        terminate = kill

    return Provisioner


class _Forked:
    """As much of `Popen` as Jupyter needs, for a child of the nursery."""

    stdin = stdout = stderr = None

    def __init__(self, pid: int) -> None:
        self.pid, self._ended = pid, False

    def poll(self) -> int | None:
        self._signal(0)
        return 0 if self._ended else None

    def wait(self) -> int:
        while self.poll() is None:
            time.sleep(0.01)
        return 0

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        try:
            if not self._ended:  # or the number may be another process's by now
                os.kill(self.pid, number)
        except ProcessLookupError:
            self._ended = True
