"""What the command line shows while notebooks run."""

import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing

from tqdm import tqdm

from facepca.runner.execution import Job, execute
from facepca.runner.kernels import Kernels

_QUIET = 4.0  # seconds between lines, where there is no terminal to redraw one
_SILENT = 30.0  # and before the same line is said again


def watched(
    jobs: Sequence[Job], kernels: Kernels, meanwhile: Callable[[], object] = lambda: None
) -> Generator[Job, None, None]:
    """`execute`, with a line for each job that ends and the steps of those that are running."""
    started = spoke = time.monotonic()
    said, terminal = "", sys.stderr.isatty()
    form = "[{n}/{total}] {elapsed} {desc}"
    with ExitStack() as stack:
        line = tqdm(total=len(jobs), bar_format=form, leave=False, disable=not terminal)
        stack.enter_context(line)

        def waiting() -> None:
            nonlocal said, spoke
            meanwhile()
            steps, now = "; ".join(f"{j}: {j.step}" for j in jobs if j.step), time.monotonic()
            line.set_description_str(steps)
            if not terminal and steps and now - spoke > (_SILENT if steps == said else _QUIET):
                print(f"  {now - started:.0f} s, {steps}", flush=True)
                said, spoke = steps, now

        ending = stack.enter_context(closing(execute(jobs, kernels, waiting)))
        for number, job in enumerate(ending, 1):
            state = "failed" if job.error else f"done in {job.seconds:.0f} s"
            line.update()
            tqdm.write(f"[{number}/{len(jobs)}] {job} {state}")
            sys.stdout.flush()
            spoke = time.monotonic()
            yield job
