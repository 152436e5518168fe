"""Face recognition with eigenfaces: load faces, split them, fit, identify."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facepca.base import Displayable, InputError

if TYPE_CHECKING:
    from facepca.eigenfaces import Eigenfaces
    from facepca.faces import FaceSet
    from facepca.matching import Matches, identify
    from facepca.methods import make_recognizer
    from facepca.record import read_results
    from facepca.sources import load_faces

__all__ = [
    "Eigenfaces",
    "FaceSet",
    "InputError",
    "Matches",
    "identify",
    "load_faces",
    "make_recognizer",
    "read_results",
]

# Imported on first use: scikit-learn alone takes a second, and the command line never needs it.
_HOMES = {
    "Eigenfaces": "eigenfaces",
    "FaceSet": "faces",
    "Matches": "matching",
    "identify": "matching",
    "load_faces": "sources",
    "make_recognizer": "methods",
    "read_results": "record",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facepca' has no attribute {name!r}")
    return getattr(import_module(f"facepca.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


Displayable.summarize = lambda thing: import_module("facepca.report.displays").summarize(thing)
