"""Timing rivals in turn, so that a busy moment on the machine hits all alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any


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
