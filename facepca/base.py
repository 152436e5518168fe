"""What every stage shares: the error for bad input, and the hook for rich displays."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any, ClassVar


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the way out."""


def unknown(kind: str, given: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    names = [str(name) for name in known]
    nearest = get_close_matches(str(given), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {given!r}.{hint} Available: {', '.join(names) or 'none'}.")


def whole(name: str, value: Any, least: int = 1) -> int:
    """A setting that must be a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def some(items: Iterable[object], limit: int = 5) -> str:
    """The first few items for a message: 'a, b, c and 7 more'."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def count(number: int, noun: str) -> str:
    """'1 image', '1,200 images'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Displayable:
    """Shown in Jupyter by `summarize`, which the package supplies: the core draws nothing."""

    summarize: ClassVar[Callable[[Any], str | None]]

    def _repr_html_(self) -> str | None:
        return Displayable.summarize(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        # Overrides scikit-learn's bundle, which Jupyter would prefer to `_repr_html_`.
        html = self._repr_html_()
        return {"text/plain": repr(self)} | ({"text/html": html} if html else {})
