"""Controls that redraw a view in JupyterLab, and leave a still of it for the HTML report."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
from IPython.display import display
from markupsafe import Markup

from facepca.report.blocks import block, figure


def slider(label: str, low: float, high: float, value: float | None = None) -> Any:
    """Whole numbers if `low` is one; otherwise 120 steps."""
    options = {
        "description": label,
        "min": low,
        "max": high,
        "value": low if value is None else value,
    }
    if isinstance(low, int):
        return ipywidgets.IntSlider(**options)
    return ipywidgets.FloatSlider(step=(high - low) / 120, **options)


def choice(label: str, options: Sequence[str], value: str | None = None) -> Any:
    return ipywidgets.Dropdown(description=label, options=options, value=value or options[0])


def upload(label: str) -> Any:
    return ipywidgets.FileUpload(description=label, accept="image/*,.pgm")


def live(view: Callable[..., Markup], **controls: Any) -> None:
    """Show `view(**values)` under its controls, and again whenever one moves."""

    def current() -> Markup:
        return view(**{name: control.value for name, control in controls.items()})

    still = current()
    screen = ipywidgets.HTML(str(block(still)))

    def redraw(_: object) -> None:
        screen.value = str(block(current()))

    for control in controls.values():
        control.style.description_width = "6.5rem"
        control.observe(redraw, "value")
    settings = [f"{c.description}: {_written(c.value)}" for c in controls.values() if c.value != ()]
    caption = (
        f"A still. {'; '.join(settings)}." if settings else "A still, with a sample photograph."
    )
    # JupyterLab prefers the widget; a page, which cannot run one, takes the HTML.
    bundle = ipywidgets.VBox([*controls.values(), screen])._repr_mimebundle_()
    display(
        {**bundle, "text/plain": caption, "text/html": str(block(figure(caption, still)))}, raw=True
    )


def _written(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
