"""The frame of a notebook: its checked parameters, its finding, and the record of the run."""

import base64
import re
import time
from collections.abc import Mapping, MutableMapping, Sequence
from itertools import pairwise
from typing import Any

from IPython.display import display
from markupsafe import Markup

from facepca.base import unknown, whole
from facepca.faces import FaceSet
from facepca.notebook import record
from facepca.notebook.parameters import Parameter, coerce, declared, without_folders
from facepca.report.blocks import block, show, stylesheet
from facepca.report.spreadsheet import Rows, as_csv
from facepca.sources.account import account, identity, in_words

_INJECTED = "# Parameters\n"  # how papermill starts its cell
_FINDING: dict[str, Any] = {"raw": True, "metadata": {"facepca": "finding"}}


class Run:
    """Call `Run(globals())` right after the parameters cell, and `finish` at the end.

    It refuses a parameter that the notebook does not have, where papermill would only warn,
    and gives values from a command line the types of their defaults.

    Attributes
    ----------
    given : The names of the parameters that were set from outside the notebook.
    """

    def __init__(self, namespace: MutableMapping[str, Any]) -> None:
        self._started = time.perf_counter()
        known, self.given = _parameter_cells(namespace.get("In", ()))
        for name in self.given:
            if name not in known:
                raise unknown("parameter", name, known)
            namespace[name] = coerce(name, namespace[name], known[name].default)
        self._parameters = {name: namespace.get(name) for name in known}
        if "seed" in known:
            whole("seed", namespace["seed"], 0)
        self._data: dict[str, Any] | None = None
        waiting = _finding("The finding appears here once the last cell has run.")
        self._finding = display({"text/html": waiting}, display_id=True, **_FINDING)

    def describe(self, faces: FaceSet) -> None:
        """Say what the loader understood, and note the data for the record."""
        self._data = identity(faces)
        show(" ".join(in_words(account(faces))))

    def finish(
        self,
        finding: str,
        results: Mapping[str, Any],
        *,
        picture: Markup | None = None,
        csv: Rows | None = None,
        timings: Mapping[str, Any] | None = None,
    ) -> None:
        """Put the finding at the top of the report, and the run's record at its end.

        `picture` stands for the report in the index. `facepca run` writes `csv` as NAME.csv.
        """
        shown = {name: without_folders(name, value) for name, value in self._parameters.items()}
        entry = record.plain(
            {
                "parameters": shown,
                "data": self._data,
                "versions": record.versions(),
                "results": results,
                "timings": {"seconds": time.perf_counter() - self._started, **(timings or {})},
            }
        )
        source = re.search(r'src="([^"]+)"', picture or "")
        text = as_csv(csv) if csv else None
        attached = {
            "record": entry,
            "finding": finding,
            "picture": source and source[1],
            "csv": text,
        }
        if self._finding:
            self._finding.update({"text/html": _finding(finding)}, **_FINDING)
        page = block(_download(text) if text else None, _about(entry))
        display({"text/html": str(page), record.MIMETYPE: attached}, raw=True)


def _finding(text: str) -> str:
    return str(stylesheet() + block(Markup('<p class="fp-finding">{}</p>').format(text)))


def _parameter_cells(history: Sequence[str]) -> tuple[dict[str, Parameter], list[str]]:
    """The declared parameters and the injected names, from the cells that the kernel has run.

    The latest cells count, so running a notebook twice in one kernel is the same as once.
    """
    earlier = [*reversed(history[:-1]), ""]
    for cell, before in pairwise(earlier):
        if cell.startswith(_INJECTED) and declared(before):
            return declared(before), list(declared(cell))
        if "data" in (names := declared(cell)):
            return names, []
    return declared(earlier[0]), []


def _download(text: str) -> Markup:
    return Markup(
        '<p><a download="results.csv" href="data:text/csv;base64,{}">Save the result for each '
        "image as CSV</a></p>"
    ).format(base64.b64encode(text.encode()).decode())


def _about(entry: Mapping[str, Any]) -> Markup:
    items = {}
    if data := entry["data"]:
        items["Data"] = f"{data['name']}. {data['credit'] or ''}"
        items["SHA-256 of the pixels"] = data["sha256"]
    items["Parameters"] = ", ".join(f"{k}={v!r}" for k, v in entry["parameters"].items())
    items["Versions"] = ", ".join(f"{k} {v}" for k, v in entry["versions"].items())
    rows = (Markup("<dt>{}</dt><dd>{}</dd>").format(*item) for item in items.items())
    return Markup('<dl class="fp-about">{}</dl>').format(Markup().join(rows))
