"""Markdown as Jupyter reads it, with formulas as MathML so that the page needs no script."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from latex2mathml.converter import convert as to_mathml
from markupsafe import Markup, escape
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

# latex2mathml knows few of the environments that line up equations, but each is an array.
_COLUMNS = dict.fromkeys(("aligned", "align", "alignat", "alignedat", "split", "flalign"), "rl" * 4)
_COLUMNS |= {"eqnarray": "rcl", "gathered": "c", "gather": "c", "multline": "c", "equation": "c"}
# A browser would break the line between a formula and its full stop.
_BEFORE_PUNCTUATION = re.compile(r'<math [^>]*"inline">(?:(?!</math>).)*</math>[.,;:?)]+')


def render(
    source: str, attachments: Mapping[str, Any], folder: Path, sections: list[tuple[str, Markup]]
) -> Markup:
    """HTML with its pictures inside. Second-level headings are added to `sections`."""

    def attached(found: re.Match[str]) -> str:
        for kind, data in attachments.get(unquote(found[1]), {}).items():
            return f"data:{kind};base64,{''.join(data.split())}"
        return found[0]

    source = re.sub(r"""(?<=["'=])attachment:([^"'>]+)""", attached, source)
    renderer = _Renderer(sections, attachments=attachments, path=str(folder))
    html = MarkdownWithMath(renderer=renderer).render(source)
    return Markup(_BEFORE_PUNCTUATION.sub(r'<span class="unbroken">\g<0></span>', html))


class _Renderer(IPythonRenderer):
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
        # Equations that stand side by side may wrap, or a narrow screen would cut the last one.
        parts = body.split(r"\qquad")
        if not all(map(_stands_alone, parts)):
            parts = [body]
        formulas = (_formula(part, "block") for part in parts)
        return f'<span class="formula">{"".join(formulas)}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


def _stands_alone(latex: str) -> bool:
    return latex.count("{") == latex.count("}") and not re.search(r"\\(begin|left)", latex)


def _as_arrays(latex: str) -> str:
    names = "|".join(_COLUMNS)
    begin = rf"\\begin{{({names})\*?}}(?:{{\d}})?"
    latex = re.sub(begin, lambda found: rf"\begin{{array}}{{{_COLUMNS[found[1]]}}}", latex)
    return re.sub(rf"\\end{{(?:{names})\*?}}", r"\\end{array}", latex)


def _formula(latex: str, display: str) -> str:
    try:
        mathml = to_mathml(_as_arrays(latex), display=display)
    except Exception:  # latex2mathml raises many kinds
        mathml = ""
    # What it does not know it passes through, and the source is better than a wrong formula.
    garbled = not mathml or re.search(r"<m[io]>(&|\\\w+)</m[io]>", mathml)
    return f"<code>{escape(latex)}</code>" if garbled else mathml
