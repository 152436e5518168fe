"""An executed notebook as one HTML file that needs no network, and the index of such files."""

import copy
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from latex2mathml.converter import convert as to_mathml
from markupsafe import Markup, escape
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

from facepca.runner.catalog import Notebook

_TEMPLATES = Path(__file__).parent / "templates"


class _Renderer(IPythonRenderer):
    """Turns formulas into MathML now, so that the page needs no script, and notes the sections."""

    def __init__(self, sections: list[tuple[str, Markup]], **options: Any) -> None:
        super().__init__(escape=False, embed_images=True, **options)
        self.sections = sections

    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = ""
        if level == 2:
            self.sections.append((f"section-{len(self.sections) + 1}", Markup(text)))
            anchor = f' id="{self.sections[-1][0]}"'
        return f"<h{level}{anchor}>{text}</h{level}>\n"

    def inline_math(self, body: str) -> str:
        return _formula(body, "inline")

    def block_math(self, body: str) -> str:
        return f'<span class="formula">{_formula(body, "block")}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


def _formula(latex: str, display: str) -> str:
    try:
        return to_mathml(latex, display=display)
    except Exception:  # latex2mathml raises many kinds; the source is better than no page
        return f"<code>{escape(latex)}</code>"


@cache
def _exporter() -> HTMLExporter:
    return HTMLExporter(
        template_name="base",
        extra_template_paths=[str(_TEMPLATES)],
        template_file="report.html.j2",
    )


@cache
def _style() -> str:
    code = HtmlFormatter(style="default").get_token_style_defs(".highlight")
    return "\n".join([(_TEMPLATES / "page.css").read_text(encoding="utf-8"), *code])


def report_page(notebook: Notebook, executed: Any, neighbours: Mapping[str, Any]) -> str:
    """`neighbours` maps "previous" and "next" to the (name, title) of a report, where one is."""
    sections: list[tuple[str, Markup]] = []

    def markdown(source: str, attachments: Mapping[str, Any] | None = None) -> str:
        renderer = _Renderer(sections, attachments=attachments, path=str(notebook.path.parent))
        return str(MarkdownWithMath(renderer=renderer).render(source))

    def without_title(source: str) -> str:
        return re.sub(rf"\A\s*# +{re.escape(notebook.title)}\s*?$", "", source, flags=re.MULTILINE)

    page = {
        "title": notebook.title,
        "style": _style(),
        "sections": lambda: sections,  # nbconvert would copy a list, and miss what is added
        "markdown": markdown,
        "without_title": without_title,
        **neighbours,
    }
    return _exporter().from_notebook_node(_tidied(executed), resources={"page": page})[0]


def _tidied(executed: Any) -> Any:
    """Without papermill's cell, which holds paths; and with one fold of code per output."""
    tidy = copy.deepcopy(executed)
    cells, tidy.cells = tidy.cells, []
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        if "injected-parameters" in tags:
            continue
        last = tidy.cells[-1] if tidy.cells else None
        silent = last and last.get("outputs") == [] and last.metadata.get("tags", []) == tags
        if silent and cell.cell_type == "code":
            cell.source = f"{tidy.cells.pop().source}\n\n{cell.source}"
        tidy.cells.append(cell)
    return tidy


def index_page(reports: Mapping[str, Mapping[str, Any]]) -> str:
    templates = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)
    return templates.get_template("index.html.j2").render(reports=reports, style=Markup(_style()))
