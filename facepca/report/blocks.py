"""The pieces of a page. A plain `str` is always text; only `Markup` is HTML."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from IPython.display import display
from markupsafe import Markup


def block(*parts: str | None) -> Markup:
    """The parts in order, each text as a paragraph. Empty ones are left out."""
    # The last two classes keep JupyterLab from reading $ in a name as mathematics.
    return Markup('<div class="fp mathjax_ignore tex2jax_ignore">{}</div>').format(
        paragraphs(parts)
    )


def show(*parts: str | None) -> None:
    """Display text, figures and tables below the cell."""
    if any(parts):
        display({"text/html": str(block(*parts))}, raw=True)


def figure(caption: str, *parts: Markup) -> Markup:
    """Pictures or charts over one numbered caption. Several charts stand side by side."""
    return Markup(
        '<figure><div class="fp-parts">{}</div><figcaption>{}</figcaption></figure>'
    ).format(Markup().join(parts), caption)


def titled(title: str, part: Markup) -> Markup:
    """A part of a figure under its own small heading."""
    return Markup('<div class="fp-titled"><b>{}</b>{}</div>').format(title, part)


def table(
    caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1
) -> Markup:
    """The first `words` columns hold words and may wrap; the others hold figures."""

    def row(tag: str, cells: Sequence[object]) -> Markup:
        each = Markup(f'<{tag} class="{{}}">{{}}</{tag}>')
        kinds = ("fp-word" if column < words else "fp-number" for column in range(len(cells)))
        return Markup("<tr>{}</tr>").format(Markup().join(map(each.format, kinds, cells)))

    return Markup(
        '<div class="fp-table"><p class="fp-caption">{}</p><div tabindex="0">'
        "<table><thead>{}</thead><tbody>{}</tbody></table></div></div>"
    ).format(caption, row("th", header), Markup().join(row("td", cells) for cells in rows))


def over(main: object, note: object) -> Markup:
    """A figure with a smaller one, such as its interval, beneath it."""
    return Markup("{}<small>{}</small>").format(main, note)


def strong(text: str) -> Markup:
    return Markup("<strong>{}</strong>").format(text)


@cache
def stylesheet() -> Markup:
    css = Path(__file__).with_name("blocks.css").read_text(encoding="utf-8")
    return Markup("<style>{}</style>").format(Markup(css))


def paragraphs(parts: Iterable[str | None]) -> Markup:
    """The parts joined, each text as a paragraph."""
    paragraph = Markup("<p>{}</p>").format
    return Markup().join(p if isinstance(p, Markup) else paragraph(p) for p in parts if p)
