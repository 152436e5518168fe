"""Several methods on the same tests, where some may be unable to run."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from facepca.base import InputError
from facepca.methods.lineup import Lineup, in_words
from facepca.scores import Scores, scores
from facepca.studies.statistics import Comparison, compare_all


class Result(NamedTuple):
    """One method on one test."""

    scores: Scores
    kept: tuple[int, ...] = ()  # each K that a split gave, if the method has one
    gain: Comparison | None = None  # over the baseline

    @classmethod
    def of(cls, outcomes: Iterable[tuple[int | None, Scores]]) -> "Result":
        """From each split's K and matches. Only one split's distances are held at a time."""
        ks, each = zip(*((k, scores(matches)) for k, matches in outcomes), strict=True)
        return cls(Scores.join(each), tuple(sorted(filter(None, set(ks)))))


@contextmanager
def attempt(lineup: Lineup, name: str, refused: dict[str, str]) -> Iterator[None]:
    """If this method cannot do the block's work, note why in `refused`, and go on."""
    try:
        yield
    except Exception as error:
        if lineup.rivals[name].built_in and not isinstance(error, InputError):
            raise  # a fault of ours
        refused[name] = in_words(error)


def with_gains(results: Mapping[str, Result], baseline: str, seed: int = 0) -> dict[str, Result]:
    """One test's results, each with its gain over the baseline, corrected for their number."""
    others = [name for name in results if name != baseline] if baseline in results else []
    pairs = [(results[name].scores, results[baseline].scores) for name in others]
    gains = dict(zip(others, compare_all(pairs, seed), strict=True))
    return {name: result._replace(gain=gains.get(name)) for name, result in results.items()}


def result_rows(
    lineup: Lineup, found: Mapping[Any, Mapping[str, Result]], key: str, **shared: Any
) -> list[dict[str, Any]]:
    """For a record: a row for each test and method, with the test under `key`."""
    return [
        {**shared, "method": name, key: test, **result.scores.summary()}
        | {"n_components": max(result.kept, default=None)}
        | {"metric": lineup.rivals[name].metric, "gain": result.gain}
        | {"deviation": result.scores.deviation}
        for test, results in found.items()
        for name, result in results.items()
    ]
