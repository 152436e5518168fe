"""A record agrees with a new run only if all that it should hold is there, and is the same."""

import copy
import json

import pytest
from helpers import ROOT, record

from facepca import InputError, read_results
from facepca.runner.comparison import compare

NEW = record(ROOT / "reports" / "published", "experiment_c")
FIRST = record(ROOT / "tests" / "released", "experiment_c")
GONE = object()


def changed(original, path, value):
    forged = holder = copy.deepcopy(original)
    *parents, key = path.split(".")
    for parent in parents:
        holder = holder[parent]
    holder.pop(key) if value is GONE else holder.update({key: value})
    return forged


def test_genuine_records_agree_under_any_name():
    assert compare(changed(NEW, "data.name", "copy"), NEW) == ([], [])
    differences, (remark,) = compare(FIRST, NEW)
    assert not differences and "not compared" in remark


@pytest.mark.parametrize("original", [NEW, FIRST], ids=["format 2", "first format"])
@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("data", None),
        ("data", {}),
        ("data.sha256", ""),
        ("data.sha256", GONE),
        ("data.labels_sha256", None),
        ("data.images", 399),
        ("data.subjects", 41),
        ("results.p_value", 0.04),
        ("results.p_value", GONE),
        ("results.correct", GONE),
        ("results.pooled.correct", 80),
        ("results.invented", 1),
    ],
)
def test_any_change_is_a_difference(original, path, value):
    differences, _ = compare(changed(original, path, value), NEW)
    assert differences and all(line.startswith(path) for line in differences)


@pytest.mark.parametrize(
    "forged",
    [
        changed(NEW, "data", [1]),
        changed(NEW, "data", GONE),
        changed(NEW, "results", [1]),
        changed(NEW, "format", GONE),
        changed(NEW, "format", 1),
        changed(changed(NEW, "format", GONE), "versions.facepca", "0.1.0"),
    ],
)
def test_a_record_of_no_known_format_is_refused(tmp_path, forged):
    (tmp_path / "a.json").write_text(json.dumps(forged))
    with pytest.raises(InputError, match="damaged"):
        read_results(tmp_path / "a.json")
