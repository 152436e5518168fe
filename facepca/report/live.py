"""Controls that redraw a view in JupyterLab, and a still of it for wherever they cannot run."""

import base64
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets
from IPython.display import display
from markupsafe import Markup

from facepca.report import words
from facepca.report.blocks import block, figure, html, show

_WIDGET = "application/vnd.jupyter.widget-view+json"
# A widget is gone with its kernel, so the still is an output of its own. Each brings the rule that
# hides the other: a running widget hides the still, and the still hides a widget that failed to
# load. An untrusted notebook drops such rules, but it also loads no widget.
_HIDE_STILL = Markup(
    "<style>:is(.jp-OutputArea, #output-area):has(.fp-live) .fp-still {display: none}</style>"
)
_HIDE_FAILED = Markup(
    "<style>.jp-OutputArea:has(.fp-still) .lm-Panel.jp-OutputArea-output:not(:has(.fp-live))"
    " {display: none}</style>"
)


class Upload(NamedTuple):
    """A file from the browser. It has no content if it could not be sent."""

    name: str
    content: bytes | None


def slider(label: str, low: float, high: float, value: float | None = None) -> Any:
    """A control for whole numbers if `low` is one; otherwise for 120 steps."""
    value = low if value is None else value
    options = {"description": label, "min": low, "max": high, "value": value}
    if isinstance(low, int):
        return ipywidgets.IntSlider(**options)
    return ipywidgets.FloatSlider(step=(high - low) / 120, **options)


def choice(label: str, options: Sequence[str], value: str | None = None) -> Any:
    """A control for one of the options."""
    return ipywidgets.Dropdown(description=label, options=options, value=value or options[0])


class _Uploader(ipywidgets.VBox, ipywidgets.ValueWidget):
    def __init__(self, label: str) -> None:
        script = Path(__file__).with_name("upload.js").read_text(encoding="utf-8")
        button = html(
            '<label>{} <input type="file" accept="image/*,.pgm,.heic" onchange="{}"></label>',
            *(label, script),
        )
        self._box = ipywidgets.Textarea(layout={"display": "none"})
        self._box.observe(self._receive, "value")
        super().__init__([ipywidgets.HTML(str(button)), self._box])
        self.add_class("fp-upload")

    def _receive(self, change: Any) -> None:
        if change["new"]:
            self._box.value = ""  # a saved widget state would keep the photograph
            sent = json.loads(change["new"])
            content = sent["content"]
            self.value = Upload(
                sent["name"], None if content is None else base64.b64decode(content)
            )


def upload(label: str) -> Any:
    """A control for a photograph of any size. Its value is an `Upload`, or None at first."""
    return _Uploader(label)


def view(draw: Callable[..., Markup], **controls: Any) -> None:
    """Show `draw(**values)` under its controls, and again whenever one moves."""

    def current() -> Markup:
        return draw(**{name: control.value for name, control in controls.items()})

    def redraw(_: object) -> None:
        try:
            shown: str = current()
        except Exception as error:  # a widget would hide it, and leave the last picture standing
            shown = f"This cannot be shown. {type(error).__name__}: {error}"
        screen.value = str(_HIDE_STILL + block(shown))

    still = current()
    screen = ipywidgets.HTML(str(_HIDE_STILL + block(still)))
    settings = [control for control in controls.values() if control.value is not None]
    for control in controls.values():
        control.observe(redraw, "value")
    for control in settings:
        control.style.description_width = "6.5rem"
    panel = ipywidgets.VBox([*controls.values(), screen]).add_class("fp-live")
    # Written out, since ipywidgets 7 and 8 have no method for it in common.
    reference = {"version_major": 2, "version_minor": 0, "model_id": panel.model_id}
    display({_WIDGET: reference, "text/html": ""}, raw=True)
    caption = "; ".join(f"{c.description}: {_written(c.value)}" for c in settings)
    shown = figure(f"A still. {caption}." if caption else "A still, with a sample.", still)
    show(html('{}<div class="fp-still">{}</div>', _HIDE_FAILED, shown))


def _written(value: object) -> str:
    return words.number(value) if isinstance(value, float) else str(value)
