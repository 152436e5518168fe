"""`facepca reproduce`: run a record's notebook again, and say what differs."""

import os
from collections.abc import Mapping
from pathlib import Path

from facepca.base import InputError
from facepca.report import record
from facepca.report.parameters import PATHS
from facepca.runner import batch, catalog, pool
from facepca.runner.comparison import compare, parameters_of
from facepca.runner.execution import Job


def reproduce(
    path: Path, given: Mapping[str, str], own: Path | None
) -> tuple[list[str], list[str]]:
    """What differs, and remarks on the comparison. Nothing is written."""
    old = record.read_results(path)
    if not old["results"]:
        raise InputError(
            f"{path.name} holds no results, so there is nothing to compare. A notebook records "
            "them with run.finish."
        )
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
        for key, value in parameters_of(old).items()
        if key in notebook.parameters and key not in given and value is not None
    }
    for key, value in recorded.items():
        if catalog.names_code(key, value) or (key in PATHS and not os.path.exists(str(value))):
            option = "--data" if key == "data" else f"-p {key}"
            raise InputError(f"The run used {key} {value}. Say where that is with {option}.")
    job = Job(notebook, catalog.distribute({**recorded, **given}, [notebook])[0])
    pool.execute([job])
    if job.error:
        raise batch.failure([job])
    return compare(old, batch.record_of(job))
