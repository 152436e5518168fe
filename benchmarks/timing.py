"""Timing rivals in turn, so that a busy moment on the machine hits all alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil


def interleaved(
    rivals: Mapping[str, Callable[[], Any]], rounds: int, rest: float = 0.0
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each rival's median seconds, and its last answer.

    `rest` seconds between rivals let one's BLAS threads stop spinning before the next starts.
    """
    times: dict[str, list[float]] = {name: [] for name in rivals}
    answers = {}
    for _ in range(rounds):
        for name, work in rivals.items():
            time.sleep(rest)
            started = time.perf_counter()
            answers[name] = work()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in times.items()}, answers


def judge(what: str, value: float, least: float = 0, most: float = float("inf")) -> None:
    """Print a figure beside its target."""
    target = f"at least {least:g}" if least else f"at most {most:g}"
    verdict = "met" if least <= value <= most else "MISSED"
    print(f"{what}: {value:.4g} (target {target}: {verdict})", flush=True)


class Measured(NamedTuple):
    seconds: float
    gib: float  # the most that the command and all its processes held together

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gib:.2f} GiB"


def measured(*arguments: object, quiet: bool = True, tree: Path | None = None) -> Measured:
    """The time and the peak memory of `python` with these arguments, on the code in `tree`."""
    output, peak, started = subprocess.DEVNULL if quiet else None, 0, time.perf_counter()
    line, env = (
        [sys.executable, *map(str, arguments)],
        tree and os.environ | {"PYTHONPATH": str(tree)},
    )
    process = psutil.Popen(line, stdout=output, stderr=output, cwd=tree, env=env)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(0.1):
                raise subprocess.CalledProcessError(status, process.args)
            return Measured(time.perf_counter() - started, peak / 2**30)
