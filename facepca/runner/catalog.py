"""Finding notebooks, and what each says of itself: its title, place and parameters."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from facepca.base import InputError, unknown
from facepca.notebook.parameters import Parameter, coerce, declared
from facepca.sources.paths import existing_path

_PACKAGE = Path(__file__).parent.parent
_DEFAULT_PREFIX = "experiment_"


@dataclass(frozen=True)
class Notebook:
    path: Path
    node: Any

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        try:
            node = nbformat.read(path, as_version=4)
            nbformat.validate(node)
        except Exception as error:  # nbformat raises many kinds on a file that is no notebook
            raise InputError(f"{path.name} is not a valid Jupyter notebook.") from error
        return cls(path, node)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def order(self) -> int:
        """Its place in the reading order, from its metadata. Without one it comes last."""
        return int(self.node.metadata.get("facepca", {}).get("order", 1000))

    @property
    def title(self) -> str:
        first = next((cell.source for cell in self.node.cells if cell.cell_type == "markdown"), "")
        heading = re.match(r"\s*# +(.+)", first)
        return heading[1].strip() if heading else self.name

    @property
    def parameters(self) -> dict[str, Parameter]:
        cells = (cell for cell in self.node.cells if "parameters" in cell.metadata.get("tags", ()))
        return declared(next((cell.source for cell in cells), ""))


def shipped() -> list[Notebook]:
    """The notebooks that come with facepca: inside an installed wheel, or beside a checkout."""
    inside = _PACKAGE / "notebooks"
    folder = inside if inside.is_dir() else _PACKAGE.parent / "notebooks"
    notebooks = map(Notebook.read, folder.glob("*.ipynb"))
    return sorted(notebooks, key=lambda notebook: (notebook.order, notebook.name))


def choose(wanted: Sequence[str]) -> list[Notebook]:
    """Notebooks by name or path, or `all`; the three experiments if none is named."""
    known = {notebook.name: notebook for notebook in shipped()}
    chosen: dict[str, Notebook] = {}
    for word in wanted or [name for name in known if name.startswith(_DEFAULT_PREFIX)]:
        for notebook in _lookup(word, known):
            if notebook.name.casefold() == "index":
                raise InputError("index.html lists the reports; give your notebook another name.")
            if chosen.setdefault(notebook.name.casefold(), notebook).path != notebook.path:
                raise InputError(f"Two notebooks are both called {notebook.name}; rename one.")
    return list(chosen.values())


def _lookup(word: str, known: Mapping[str, Notebook]) -> Iterable[Notebook]:
    if word == "all":
        return known.values()
    if word in known:
        return [known[word]]
    if word.lower().endswith(".ipynb"):
        return [Notebook.read(existing_path(word))]
    raise unknown("notebook", word, [*known, "all"])


def distribute(given: Mapping[str, str], notebooks: Sequence[Notebook]) -> list[dict[str, Any]]:
    """For each notebook, the given values that it has a parameter for."""
    tables = [notebook.parameters for notebook in notebooks]
    available = {name: None for table in tables for name in table}
    for name in given:
        if name not in available:
            raise unknown("parameter", name, available)
    return [
        {name: coerce(name, given[name], table[name].default) for name in given if name in table}
        for table in tables
    ]
