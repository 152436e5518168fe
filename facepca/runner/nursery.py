"""A process that imports the libraries once, and then forks a fresh kernel for each request.

It never runs a notebook itself, so no run can affect another. Requests and answers are lines of
JSON on its standard streams; it ends with all its kernels when its input closes.
"""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any


def serve(modules: list[str]) -> dict[str, Any]:
    """Returns only in a forked child, with the request that it is to serve."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for module in modules:
        with suppress(Exception):  # the kernel that needs it will say what is wrong
            import_module(module)
    gc.freeze()  # or each kernel's first collection would copy all of these pages
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if not (pid := os.fork()):
            answers.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return json.loads(line)
        print(pid, file=answers, flush=True)
    os.killpg(0, signal.SIGKILL)
    raise SystemExit


def become_kernel(request: dict[str, Any]) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(request["log"], os.O_WRONLY | os.O_APPEND), stream)
    os.chdir(request["cwd"])
    # As IPython would, had we not been started with -P to keep the shell's folder out of imports.
    sys.path.insert(next((n for n, p in enumerate(sys.path) if p.endswith("-packages")), 0), "")
    os.environ.update(request["env"])
    if numpy := sys.modules.get("numpy.random"):
        numpy.seed()
    sys.argv = ["ipykernel_launcher", *request["arguments"]]
    import_module("ipykernel.kernelapp").launch_new_instance()


if __name__ == "__main__":
    become_kernel(serve(sys.argv[1:]))
