"""The frame of a notebook: its checked parameters, its finding, and the record of the run."""

import ast
import base64
import time
from collections.abc import Mapping, MutableMapping
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, display
from markupsafe import Markup

import facepca
from facepca.base import InputError, check_rate, whole
from facepca.faces import FaceSet, ImageSet
from facepca.protocols.splits import Split
from facepca.report import parameters, record, words
from facepca.report.blocks import Block, block, html, joined, show, stylesheet
from facepca.report.pictures import BLUE, ORANGE
from facepca.report.spreadsheet import Rows, as_csv
from facepca.sources.account import account, identity, in_words
from facepca.sources.progress import progress as progress

_FINDING: dict[str, Any] = {"raw": True, "metadata": {"facepca": "finding"}}

# papermill takes this name and status for success. A true SystemExit would make IPython warn.
Stop = type("SystemExit", (Exception,), {"_render_traceback_": lambda _: ["The report ends here."]})
_NO_ERROR = Markup(
    "<style>.jp-OutputArea-child:has(.fp-stop) ~ :has([data-mime-type$=stderr], "
    "[data-mime-type$=error]) {display: none}</style><span class='fp-stop'></span>"
)


class Run:
    """Write `run = Run(globals())` after the parameters cell, and call `finish` at the end.

    The parameters are the plain values that the notebook has set so far. Text from a command
    line gets its type here. The record holds each value as it was when a cell last used it.

    Parameters
    ----------
    namespace : dict
        The notebook's `globals()`.
    """

    def __init__(self, namespace: MutableMapping[str, Any]) -> None:
        self._started, self._finished = time.perf_counter(), False
        self._namespace, self._used = namespace, dict.fromkeys(parameters.defined(namespace))
        self._faces: FaceSet | ImageSet | None = None
        self._results: dict[str, Any] = {}
        self._conclusion: dict[str, Any] = {}
        self._top = DisplayHandle()
        self._top.display(_finding("The finding appears here after the last cell."), **_FINDING)
        if shell := get_ipython():
            listeners = shell.events.callbacks["post_run_cell"]
            listeners[:] = [f for f in listeners if type(getattr(f, "__self__", None)) is not Run]
            shell.events.register("post_run_cell", self._after_cell)
        parameters.check_injected(namespace.get("In", ()))
        for name in self._used:
            self._used[name] = namespace[name] = parameters.coerce(name, namespace[name])
        whole("seed", self._used.get("seed", 0), 0)
        check_rate(self._used.get("false_accept_rate", 0.01))

    def load_faces(self) -> FaceSet:
        """`facepca.load_faces` with the notebook's loading parameters, and then `describe`."""
        given = {name: self._namespace[name] for name in parameters.LOADING if name in self._used}
        self._used |= given
        self.describe(faces := facepca.load_faces(given.pop("data", None), **given))
        return faces

    def describe(self, faces: FaceSet | ImageSet) -> None:
        """Say what the loader understood, and note the data for the record."""
        self._faces = faces
        show(" ".join(in_words(account(faces))))

    def record(self, /, **figures: Any) -> None:
        """Add these figures to the `results` of the run's record."""
        self._results |= record.plain(figures)

    def conclude(self, finding: str, **extras: Any) -> None:
        """Give `finish` its arguments early, so that they stand if `require` ends the report."""
        self._conclusion |= {"finding": finding, **extras}

    def require(self, condition: object, why: str) -> None:
        """Unless the condition holds, say why, and end the report here as a success."""
        if not condition:
            show(why, _NO_ERROR)
            self._finish(**{"finding": why, **self._conclusion})
            raise Stop(0)

    def finish(self, finding: str = "", results: Mapping[str, Any] = {}, **extras: Any) -> None:
        """Put the finding at the top of the report, and the run's record at its end.

        The extras are `split`, `picture`, `csv` and `timings`. What `split` leaves out is added to
        the finding. The first image in `picture` stands for the report in the index.
        `facepca run` writes the rows of `csv` as NAME.csv.
        """
        self.record(**{str(key): value for key, value in results.items()})
        self.conclude(finding or self._conclusion.get("finding", ""), **extras)
        self._finish(**self._conclusion)

    def _finish(
        self,
        finding: str,
        split: Split | None = None,
        picture: Markup | None = None,
        csv: Rows | None = None,
        timings: Mapping[str, Any] | None = None,
    ) -> None:
        results = self._results
        if split is not None:
            finding = f"{finding} {words.left_out(split)}".strip()
            results = {**results, "split": split, "duplicates": split.copied.sum()}
        if ignored := parameters.unread(self._namespace.get("In", ()), self._used):
            usual = [name for name in ("n_components", "component_counts") if name in self._used]
            hint = f" K is set by {usual[0]}." if usual and {"K", "k"} & set(ignored) else ""
            finding += f" Note: setting {words.listing(ignored)} had no effect.{hint}"
        seconds = {"seconds": time.perf_counter() - self._started, **(timings or {})}
        data = None if self._faces is None else identity(self._faces)
        entry = record.entry(self._used, data, results, timings=seconds)
        text = as_csv(csv) if csv else None
        attached = {
            "record": entry,
            "finding": finding,
            "picture": next((a.uri for a in getattr(picture, "assets", ()) if a.uri), None),
            "csv": text,
            "location": None if self._faces is None else self._faces.origin.location,
        }
        self._top.update(_finding(finding), **_FINDING)
        self._finished = True
        page = block(_download(text) if text else None, _about(entry))
        display({"text/html": str(page), record.MIMETYPE: attached}, raw=True)

    def _after_cell(self, result: Any) -> None:
        """Note the parameters that the cell has read, and bring its error to the top."""
        latest = self._namespace.get("In", [""])[-1]
        for name in parameters.names_in(latest, ast.Load) & self._used.keys():
            if parameters.is_value(name, value := self._namespace.get(name)):
                self._used[name] = value
        error = getattr(result, "error_in_exec", None)
        if isinstance(error, InputError) or (error and not self._finished):
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self._top.update(_finding(f"The run stopped. {cause}", ORANGE), **_FINDING)


def _finding(text: str, colour: str = BLUE) -> dict[str, str]:
    box = html(
        '<p class="fp-finding" style="margin:1em 0;padding:0.8em 1em;border-left:4px solid {};'
        'background-color:{}14;font-size:1.08em;text-align:left;white-space:pre-line">{}</p>',
        *(colour, colour, text),
    )
    return {"text/html": str(stylesheet() + block(box))}


def _download(text: str) -> Block:
    link = '<p><a download="results.csv" href="data:text/csv;base64,{}">Save as CSV</a></p>'
    return html(link, base64.b64encode(text.encode()).decode())


def _about(entry: Mapping[str, Any]) -> Block:
    items = {}
    if data := entry["data"]:
        items["Data"] = f"{data['name']}. {data['credit'] or ''}"
        items["SHA-256 of the pixels"] = data["sha256"]
        items["SHA-256 of the labels"] = data["labels_sha256"]
    items["Parameters"] = ", ".join(f"{k}={v!r}" for k, v in entry["parameters"].items())
    items["Versions"] = ", ".join(f"{k} {v}" for k, v in entry["versions"].items())
    items["Commit of facepca"] = entry["commit"]
    rows = (html("<dt>{}</dt><dd>{}</dd>", *item) for item in items.items() if item[1])
    return html('<dl class="fp-about">{}</dl>', joined(rows))
