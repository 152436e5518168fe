"""A run's record: its parameters, data, versions and results, carried in the executed notebook."""

import json
import math
import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from facepca.base import InputError
from facepca.sources.paths import existing_path

MIMETYPE = "application/vnd.facepca.notebook.record+json"

_PACKAGES = ("facepca", "numpy", "scipy", "scikit-learn", "scikit-image", "pillow", "matplotlib")


def read_results(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What NAME.json holds, from that file or from a notebook that papermill has executed."""
    file = existing_path(path)
    try:
        content = json.loads(file.read_bytes())
        record = content if "results" in content else attached(content).get("record")
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{file.name} is neither a notebook nor a report's JSON.") from error
    if record is None:
        raise InputError(f"{file.name} holds no results: it has not run to its end.")
    return record


def attached(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """What `Run.finish` left in an executed notebook: record, finding, picture and csv."""
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    found = [output["data"][MIMETYPE] for output in outputs if MIMETYPE in output.get("data", ())]
    return found[-1] if found else {}


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def plain(value: Any) -> Any:
    """The value as strict JSON. Ten digits are kept: the rest depends on how BLAS adds up."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)
