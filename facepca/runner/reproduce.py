"""`facepca reproduce`: run a record's notebook again, and say what differs."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from facepca.base import InputError
from facepca.notebook import record
from facepca.notebook.parameters import PATHS
from facepca.runner import batch, catalog
from facepca.runner.execution import Job
from facepca.runner.kernels import Kernels
from facepca.runner.status import watched

_TOLERANCE = 1e-4  # processors differ in the last digits, most of all in float32 features


def reproduce(
    path: Path, given: Mapping[str, str], own: Path | None, kernels: Kernels
) -> tuple[list[str], list[str]]:
    """What differs, and remarks on the comparison. Nothing is written."""
    old, remarks = record.comparable(record.read_results(path))
    name = old.get("notebook", path.stem)
    # A record may come from anybody, so it never chooses code to run.
    if own is None and name not in (notebook.name for notebook in catalog.shipped()):
        raise InputError(
            f"{path.name} comes from a notebook that is not facepca's, {name}. If you trust its "
            "code, give it with --notebook."
        )
    (notebook,) = catalog.choose([str(own or name)])
    recorded = {
        key: value
        for key, value in old["parameters"].items()
        if key in notebook.parameters and key not in given and value is not None
    }
    for key, value in recorded.items():
        if catalog.names_code(key, value) or (key in PATHS and not os.path.exists(str(value))):
            option = "--data" if key == "data" else f"-p {key}"
            raise InputError(f"The run used {key} {value}. Say where that is with {option}.")
    job = Job(notebook, catalog.distribute({**recorded, **given}, [notebook])[0])
    list(watched([job], kernels))
    if job.error:
        raise batch.failure([job])

    new = batch.record_of(job)
    differences = []
    for key, what in (("sha256", "pixels"), ("labels_sha256", "labels")):
        was, now = ((one["data"] or {}).get(key) for one in (old, new))
        if was and was != now:
            differences.append(f"The {what} differ: checksum {was[:12]}, now {str(now)[:12]}.")
    differences += _differences(old["results"], new["results"], "results", "format" in old)
    for package, was in old["versions"].items():
        if differences and (now := new["versions"].get(package)) != was:
            remarks.append(f"{package} was {was}, and is now {now}.")
    return differences, remarks


def _differences(old: Any, new: Any, where: str, whole: bool) -> Iterator[str]:
    """With `whole`, a figure that only the new run has is a difference too."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new if whole else old:
            yield from _differences(old.get(key), new.get(key), f"{where}.{key}", whole)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, f"{where}[{place}]", whole)
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=1e-6):
            yield f"{where} was {old}, and is now {new}."
    elif old != new:
        yield f"{where} was {str(old)[:60]}, and is now {str(new)[:60]}."
