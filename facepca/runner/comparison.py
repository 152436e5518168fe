"""What differs between a stored record, of any release, and that of a new run."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

_TOLERANCE = 1e-4  # processors differ in the last digits, most of all in float32 features
_SAMPLING = 0.02  # the first format's p-values came from other random draws

# The keys that each release did not record yet. Any other that a record lacks is a difference.
_AFTER_0_2 = "n_components deviation subjects groups group_threshold least_delta"
_AFTER_0_1 = (
    "labels_sha256 split second_split match_curves duplicates intruders held_out images subjects "
    "roc_area roc_area_interval baseline conditions metric protocol refused repeats gain moderate"
)
_LATER = {"0.1.0": f"{_AFTER_0_1} {_AFTER_0_2}", "0.2.0": _AFTER_0_2, "0.3.0": "filled_in subjects"}


def parameters_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that repeat a record's run."""
    parameters = dict(record["parameters"])
    if "format" not in record and isinstance(k := parameters.get("n_components"), int):
        parameters["n_components"] = record["results"].get("n_components", k)  # cut to the rank
    return parameters


def compare(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The differences in data and results, and remarks on the comparison."""
    first, later = "format" not in old, _LATER.get(str(old["versions"].get("facepca")), "").split()

    def differences(was: Any, now: Any, where: str) -> Iterator[str]:
        if isinstance(was, dict) and isinstance(now, dict):
            ignored = (set(later) - was.keys()).union(_redefined(was) if first else ())
            for key in [key for key in was | now if key not in ignored]:
                yield from differences(was.get(key), now.get(key), f"{where}.{key}")
        elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
            for place, pair in enumerate(zip(was, now, strict=True)):
                yield from differences(*pair, f"{where}[{place}]")
        elif not _equal(was, now, _SAMPLING if first and where.endswith("p_value") else 1e-6):
            yield f"{where} was {str(was)[:64]}, and is now {str(now)[:64]}."

    # A copy of the data may have another name.
    was, now = (one["data"] and one["data"] | {"name": None, "credit": None} for one in (old, new))
    found = list(differences(was, now, "data"))
    found += differences(old["results"], new["results"], "results")
    remarks = [
        f"{package} was {version}, and is now {new['versions'].get(package)}."
        for package, version in old["versions"].items()
        if found and version != new["versions"].get(package)
    ]
    if first:
        remarks.append(
            "The record is from 0.1.0, so its labels and the intervals of its differences were "
            f"not compared, and its p-values only to within {_SAMPLING}."
        )
    if not now:
        remarks.append("The notebook records no data, so only its results were compared.")
    return found, remarks


def _equal(was: Any, now: Any, slack: float) -> bool:
    if isinstance(was, float) and isinstance(now, float):
        return math.isclose(was, now, rel_tol=_TOLERANCE, abs_tol=slack)
    return bool(was == now)


def _redefined(figures: Mapping[str, Any]) -> set[str]:
    """The keys among these figures of the first format that now mean something else."""
    keys = {"difference_interval", "duplicates", "without_duplicates"}
    if "p_value" in figures and "correct" not in figures:
        keys.add("interval")
    if "holm_p_value" in figures:
        keys |= {"holm_p_value", "p_value"}
    return keys
