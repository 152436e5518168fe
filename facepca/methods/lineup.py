"""The methods of a comparison: built-in names, objects in a user's file, or objects themselves."""

import os
import re
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone

from facepca.base import InputError, unknown, whole
from facepca.eigenfaces import check_standardize, count_asked_for
from facepca.faces import FaceSet
from facepca.matching import check_metric
from facepca.methods.adapters import as_recognizer
from facepca.methods.catalog import RECOGNIZERS, Method, make_recognizer
from facepca.methods.features import Features
from facepca.methods.imported import import_method, in_words

# With few images the Mahalanobis distance magnifies noise, and nearly anything would beat it.
USUAL_BASELINE = "eigenfaces_euclidean"
_CHECKS: dict[str, Callable[[Any], Any]] = {
    "n_components": lambda k: count_asked_for(k) or k,
    "pca_components": lambda k: whole("pca_components", k),
    "metric": check_metric,
    "standardize": check_standardize,
}


class Lineup(NamedTuple):
    """The methods by name, and the name of the one that the others are tested against.

    No two methods have the same name, or the same title.
    """

    methods: dict[str, Method]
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
    checked = {key: _CHECKS[key](value) for key, value in settings.items() if value is not None}
    vectors = None if features is None else Features.read(features)
    roster = _Roster(checked, vectors, seed)
    for own_name, given in _entries(methods):
        roster.add(given, own_name)
    if vectors is not None:
        roster.add("features")
    if not roster.methods:
        raise InputError("methods is empty; give names, such as eigenfaces,fisherfaces.")

    if baseline is None:
        baseline = _default_baseline(list(roster.methods))
    baseline_name = roster.add(baseline)
    for key, value in checked.items():
        if key not in roster.settings_taken:
            raise InputError(f"None of these methods takes {key} = {value}; leave it out.")
    for method in roster.methods.values():
        if isinstance(method.recognizer, Features) and faces is not None:
            method.recognizer.of(faces.names.tolist())  # refuses a missing name
    return Lineup(_with_distinct_titles(roster.methods), baseline_name)


class _Roster:
    """The methods so far. One that is given twice is there once."""

    def __init__(self, settings: Mapping[str, Any], vectors: Features | None, seed: int) -> None:
        self.methods: dict[str, Method] = {}
        self.settings_taken: set[str] = set()
        self._given: dict[str, Any] = {}
        self._settings = settings
        self._vectors = vectors
        self._seed = seed

    def add(self, given: Any, own_name: str | None = None) -> str:
        """The method's name, once it is among them."""
        if own_name is None and (known := self._name_of(given)):
            return known
        usual_name, method = _resolved(given, self._vectors, self._seed)
        method = self._with_settings(usual_name, method)
        name = _numbered(own_name or usual_name, self.methods)
        if own_name or name != usual_name:
            method = method._replace(title=name)
        self._given[name] = given
        self.methods[name] = method
        return name

    def _name_of(self, given: Any) -> str | None:
        for name, earlier in self._given.items():
            if earlier is given or (isinstance(given, str) and given in (name, earlier)):
                return name
        return None

    def _with_settings(self, name: str, method: Method) -> Method:
        own = {key: value for key, value in self._settings.items() if method.takes(key, value)}
        if not own:
            return method
        self.settings_taken.update(own)
        changes = [f"{key} = {value}" for key, value in own.items()]
        description = "; ".join([method.description, *changes])
        return method._replace(recognizer=make_recognizer(name, **own), description=description)


def _entries(methods: Any) -> Iterator[tuple[str | None, Any]]:
    """Each method, with the name that the user gave it or None."""
    if isinstance(methods, Mapping):
        for name, method in methods.items():
            yield str(name), method
    elif isinstance(methods, list | tuple):
        for entry in methods:
            yield from _entries(entry)
    else:
        yield None, methods


def _default_baseline(names: list[str]) -> str:
    if USUAL_BASELINE in names or len(names) == 1:
        return USUAL_BASELINE
    return names[0]


def _numbered(name: str, taken: Container[str]) -> str:
    """The name; or 'name (2)' and so on, if it is taken."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name} ({number})"
    return free


def _with_distinct_titles(methods: Mapping[str, Method]) -> dict[str, Method]:
    """Tables and charts show titles, so a user's may not repeat that of a built-in method."""
    built_in = {name for name in methods if name in RECOGNIZERS and methods[name].built_in}
    taken = {methods[name].title for name in built_in}
    distinct = {}
    for name, method in methods.items():
        title = method.title
        if name not in built_in:
            title = _numbered(f"{title} (yours)" if title in taken else title, taken)
            taken.add(title)
        distinct[name] = method._replace(title=title)
    return distinct


def _resolved(given: Any, vectors: Features | None, seed: int) -> tuple[str, Method]:
    """The usual name of whatever was given, and the method."""
    if not isinstance(given, str | PurePath):
        return _users_own(_name_of_object(given), given, seed)
    name = str(given)
    if name in RECOGNIZERS:
        built_in = RECOGNIZERS[name]
        return name, built_in._replace(recognizer=clone(built_in.recognizer))
    if name == "features":
        if vectors is None:
            raise InputError("The method features needs the parameter features: an .npz file.")
        return _users_own(name, vectors, seed)
    if re.search(r"\.py(:|$)", name, re.IGNORECASE):
        return _users_own(*import_method(name), seed)
    raise unknown("method", PurePath(name).name, [*RECOGNIZERS, "FILE.py:OBJECT"])


def _name_of_object(given: Any) -> str:
    """That of a function, or of the class of a pipeline's last step or a recognizer's space."""
    last = given.steps[-1][1] if hasattr(given, "steps") else given
    if hasattr(last, "__name__"):
        return last.__name__
    return type(getattr(last, "space", last)).__name__


def _users_own(name: str, given: Any, seed: int) -> tuple[str, Method]:
    if isinstance(given, Features):
        return name, Method(name, "Your features, computed elsewhere", given, built_in=False)
    try:
        recognizer = _seeded(as_recognizer(given), seed)
    except Exception as error:
        raise InputError(f"{name}: {in_words(error)}") from error
    steps = [step for _, step in given.steps] if hasattr(given, "steps") else [given]
    description = "Your own: " + ", then ".join(type(step).__name__ for step in steps)
    return name, Method(name, description, recognizer, built_in=False)


def _seeded(recognizer: Any, seed: int) -> Any:
    """With the seed wherever none was set, or the report would differ from run to run."""
    if not isinstance(recognizer, BaseEstimator):
        return recognizer
    settings = recognizer.get_params()
    unset = [key for key in settings if key.endswith("random_state") and settings[key] is None]
    if not unset:
        return recognizer
    return clone(recognizer).set_params(**dict.fromkeys(unset, seed))
