"""The methods of a comparison: built-in names, objects in a user's file, or objects themselves."""

import os
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone

from facepca.base import InputError, unknown, whole
from facepca.eigenfaces import check_standardize, count_asked_for
from facepca.faces import FaceSet
from facepca.matching import check_metric
from facepca.methods.adapters import as_recognizer
from facepca.methods.catalog import RECOGNIZERS, Method, make_recognizer
from facepca.methods.features import Features
from facepca.sources.paths import scrubbed

# With few images the Mahalanobis distance magnifies noise, and nearly anything would beat it.
USUAL_BASELINE = "eigenfaces_euclidean"
_CHECKS: dict[str, Callable[[Any], Any]] = {
    "n_components": lambda k: count_asked_for(k) or k,
    "pca_components": lambda k: whole("pca_components", k),
    "metric": check_metric,
    "standardize": check_standardize,
}


class Lineup(NamedTuple):
    """The methods by name, and the name of the one that the others are tested against."""

    rivals: dict[str, Method]
    baseline: str


def line_up(
    methods: Any,
    baseline: Any = None,
    features: str | os.PathLike[str] | None = None,
    faces: FaceSet | None = None,
    seed: int = 0,
    **settings: Any,
) -> Lineup:
    """The notebooks' parameters as recognizers.

    `methods` is a method, a mapping from names of your own to methods, or a list of any of these.
    The baseline joins them. Without one it is the usual one if that is listed or there is nothing
    else to compare with, and else the first. `features` must cover `faces`. Each setting, such as
    `n_components` or `metric`, goes to every built-in method that takes it; some method must.
    """
    settings = {key: _CHECKS[key](value) for key, value in settings.items() if value is not None}
    given: dict[str, Any] = {}
    rivals, taken = dict[str, Method](), set[str]()
    vectors = None if features is None else Features.read(features)

    def add(method: Any, own_name: str | None = None) -> str:
        """The method's name, once it is among the rivals."""
        if own_name is None:
            for name, other in given.items():
                if other is method or (isinstance(method, str) and method in (name, other)):
                    return name
        name, rival = _resolved(method, vectors, seed)
        if own := {key: value for key, value in settings.items() if rival.takes(key, value)}:
            about = "; ".join([rival.description, *(f"{key} = {own[key]}" for key in own)])
            rival = rival._replace(recognizer=make_recognizer(name, **own), description=about)
            taken.update(own)
        if own_name or name in rivals:
            name = own_name or name
            twins = sum(other.partition(" (")[0] == name for other in rivals)
            name += f" ({twins + 1})" if name in rivals else ""
            rival = rival._replace(title=name)
        if isinstance(rival.recognizer, Features) and faces is not None:
            rival.recognizer.of(faces.names.tolist())
        given[name], rivals[name] = method, rival
        return name

    for own_name, method in _entries([methods, ["features"] * (vectors is not None)]):
        add(method, own_name)
    if not rivals:
        raise InputError("methods is empty; give names, such as eigenfaces,fisherfaces.")
    if baseline is None:
        usual = USUAL_BASELINE in rivals or len(rivals) == 1
        baseline = USUAL_BASELINE if usual else next(iter(rivals))
    baseline = add(baseline)
    for key in settings.keys() - taken:
        raise InputError(f"None of these methods takes {key} = {settings[key]}; leave it out.")
    return Lineup(rivals, baseline)


def _entries(methods: Any) -> list[tuple[str | None, Any]]:
    if isinstance(methods, Mapping):
        return [(str(name), method) for name, method in methods.items()]
    several = isinstance(methods, list | tuple)
    return [entry for one in methods for entry in _entries(one)] if several else [(None, methods)]


def _resolved(method: Any, vectors: Features | None, seed: int) -> tuple[str, Method]:
    if not isinstance(method, str | PurePath):
        last = method.steps[-1][1] if hasattr(method, "steps") else method
        name, found = getattr(last, "__name__", type(getattr(last, "space", last)).__name__), method
    elif row := RECOGNIZERS.get(name := str(method)):
        return name, row._replace(recognizer=clone(row.recognizer))
    elif name == "features":
        if vectors is None:
            raise InputError("The method features needs the parameter features: an .npz file.")
        found = vectors
    elif re.search(r"\.py(:|$)", name, re.IGNORECASE):
        name, found = _imported(name)
    else:
        raise unknown("method", PurePath(name).name, [*RECOGNIZERS, "FILE.py:OBJECT"])
    if isinstance(found, Features):
        return name, Method(name, "Your features, computed elsewhere", found, built_in=False)
    try:
        recognizer = _seeded(as_recognizer(found), seed)
    except Exception as error:
        raise InputError(f"{name}: {in_words(error)}") from error
    kinds = [type(step).__name__ for _, step in getattr(found, "steps", [("", found)])]
    return name, Method(name, f"Your own: {', then '.join(kinds)}", recognizer, built_in=False)


def _seeded(recognizer: Any, seed: int) -> Any:
    """With the seed wherever none was set, or the report would differ from run to run."""
    settings = recognizer.get_params() if isinstance(recognizer, BaseEstimator) else {}
    free = {key: seed for key, x in settings.items() if key.endswith("random_state") and x is None}
    return clone(recognizer).set_params(**free) if free else recognizer


def _imported(text: str) -> tuple[str, Any]:
    """The name to show for FILE.py:OBJECT, and the object. This runs the file."""
    path, _, attribute = text.rpartition(":")
    if not path.lower().endswith(".py"):
        raise InputError(f"Say which object to use, as in {PurePath(text).name}:pipeline.")
    file = Path(path).expanduser().absolute()
    if not file.is_file():
        raise InputError(f"There is no file {file.name}, for the method {file.name}:{attribute}.")
    sys.path.append(str(file.parent))  # as for a script, its neighbours can be imported
    try:
        names = runpy.run_path(str(file), run_name=f"_facepca_{file.stem}")
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise InputError(
            f"{file.name} could not be imported{''.join(lines[-1:])}. {in_words(error)}"
        ) from error
    if attribute not in names:
        objects = [k for k, x in names.items() if hasattr(x, "fit") and not callable(x)]
        raise unknown(f"object in {file.name},", attribute, objects)
    return f"{file.name}:{attribute}", names[attribute]


def in_words(error: BaseException) -> str:
    """An error of a user's code for a page: its kind and its message, without any folder."""
    message = " ".join(scrubbed(str(error)).split())
    return message if isinstance(error, InputError) else f"{type(error).__name__}: {message}"
