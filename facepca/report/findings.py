"""What the three experiments and the comparisons of methods found, in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from facepca.base import count, some
from facepca.eigenfaces import Eigenfaces
from facepca.matching import Matches
from facepca.protocols.splits import Split
from facepca.report import words
from facepca.studies.statistics import Comparison, differences

if TYPE_CHECKING:  # it imports every method, which the three experiments would wait for
    from facepca.studies.standings import Standings

_NO_SHARED_SUBJECT = "No subject is tested in both splits, so they cannot be compared."
_WHITENED = "gives each eigenface the same weight, so a late one that holds only noise can harm it"
_HOW_METRICS_WEIGH = {
    "mahalanobis": _WHITENED,
    "whitened_cosine": f"compares directions and not lengths. It {_WHITENED}",
    "euclidean": "lets the first eigenfaces dominate, since their coefficients vary most",
    "cityblock": "does not square the differences, so late eigenfaces count a little more",
    "cosine": "compares directions and not lengths, and the first eigenfaces dominate those",
}


def identification(model: Eigenfaces, matches: Matches) -> str:
    """The accuracy of one split, with its K, distance and interval."""
    setup = words.setup(model.n_components_, matches.metric, model.standardize)
    tested = f"{count(matches.total, 'test image')} of {matches.test.origin.name}"
    return (
        f"With {setup}, {matches.hits:,} of {tested} get the right name: "
        f"{words.percent(matches.accuracy)} (95% interval {words.span(matches.interval)})."
    )


def distances(metrics: Iterable[str]) -> str:
    """How each of these distances weighs the eigenfaces."""
    return " ".join(f"The {words.METRICS[m]} distance {_HOW_METRICS_WEIGH[m]}." for m in metrics)


def course(matches: Mapping[int, Matches], name: str = "") -> str:
    """How the accuracy moves as K grows; `name` is for a method other than eigenfaces."""
    last = matches[max(matches)]
    return (
        f"On {count(last.total, 'test image')} of {last.test.origin.name}, with "
        f"{words.matched_by(last.metric, name)}, the accuracy {_course_of(matches)}"
    )


def _course_of(matches: Mapping[int, Matches]) -> str:
    """Its two ends, and its extremes where they lie between those."""
    accuracies = {k: found.accuracy for k, found in matches.items()}
    first, last = min(accuracies), max(accuracies)
    start, end = accuracies[first], accuracies[last]
    if len(set(accuracies.values())) == 1:
        return f"is {words.percent(end)} at every K tried."

    text = f"goes from {words.percent(start)} at K = {first} to {words.percent(end)} at K = {last}."
    extremes = {"highest": max(accuracies.values()), "lowest": min(accuracies.values())}
    for word, extreme in extremes.items():
        if extreme not in (start, end):
            where = words.listing(k for k in accuracies if accuracies[k] == extreme)
            text += f" Its {word} is {words.percent(extreme)} at K = {where}."
    return text


def paired_differences(
    matches: Mapping[int, Matches],
    rival: Matches,
    growth: Comparison,
    contrast: Comparison,
    names: Sequence[str] = (),
) -> str:
    """The paired tests of experiment (b): the last K against the first, and the two curves.

    The curves are those of two distances, or of two methods with these `names`.
    """
    first, last = min(matches), max(matches)
    if names:
        ours, theirs = (f"“{name}”" for name in names)
    else:
        ours = words.METRICS[str(matches[last].metric)]
        theirs = words.METRICS[str(rival.metric)]

    said = []
    if first < last:
        said.append(f"From K = {first} to K = {last}, the accuracy changes by {_tested(growth)}.")
    said.append(f"At K = {last}, {ours} minus {theirs} is {_tested(contrast)}.")
    return words.sentences(*said, words.too_few(contrast))


def _tested(comparison: Comparison) -> str:
    return f"{words.difference(comparison)}, which is {words.significance(comparison)}"


def significance_of_split(first: Matches, second: Matches, comparison: Comparison | None) -> str:
    """Whether two splits differ, and what follows. Copies of 0.4.0's experiment (c) call it."""
    if comparison is None:
        return _NO_SHARED_SUBJECT
    if comparison.significant:
        meaning = (
            "That is significant. The people and the method are the same, so the cause lies in "
            "the images that each split puts in each role. The sections below look for it."
        )
    else:
        meaning = words.too_few(comparison) or (
            "That is not significant, which does not make the two equal: only differences outside "
            "the interval are ruled out. So these data give no reason to prefer either "
            "split, and one split's accuracy should be quoted with its interval."
        )
    changes = np.array(list(differences(second, first).values()))
    better = np.count_nonzero(changes > 0)
    worse = np.count_nonzero(changes < 0)
    same = np.count_nonzero(changes == 0)
    return (
        f"Of {count(len(changes), 'subject')}, {better:,} did better in the second split, "
        f"{worse:,} did worse and {same:,} did the same. Over them all, the "
        f"second minus the first is {words.difference(comparison)}. {meaning}"
    )


def two_splits(
    k: int,
    first: Matches,
    second: Matches,
    comparison: Comparison | None,
    split: Split,
    explanation: str = "",
) -> str:
    """The finding of experiment (c), with what the second `split` leaves out."""
    other_k = "" if first.n_components == k else f", which has K = {first.n_components}"
    said = [
        f"With {words.setup(k, second.metric)}, a second split of {second.test.origin.name} gives "
        f"{words.tally(second)}, against {words.tally(first)} in the first{other_k}.",
        _difference_of_splits(first, second, comparison),
        explanation,
    ]
    # A split that is derived from the first leaves out what the first does.
    if split.protocol == "given" and (left_out := words.left_out(split)):
        said.append(f"(In the second split: {left_out[0].lower()}{left_out[1:]})")
    return words.sentences(*said)


def _difference_of_splits(first: Matches, second: Matches, comparison: Comparison | None) -> str:
    if comparison is None:
        return _NO_SHARED_SUBJECT
    verdict = f"difference, {words.difference(comparison)}, is {words.significance(comparison)}."
    if np.isclose(comparison.difference, second.accuracy - first.accuracy):
        text = f"The {verdict}"
    else:
        text = (
            "The two do not test each subject equally often, so they are compared on the "
            f"{count(comparison.subjects, 'subject')} tested in both. There the {verdict}"
        )
    return words.sentences(text, words.too_few(comparison))


def leader(standings: "Standings", test: Any) -> str:
    """Who leads in one test, and whether by more than chance: the end of a sentence."""
    leaders = standings.leaders(test)
    accuracy = standings.tests[test][leaders[0]].scores.accuracy
    who = some([f"“{standings.title(name)}”" for name in leaders], 3)
    text = f"the highest accuracy is {words.percent(accuracy)}, by {who}."

    baseline = standings.lineup.baseline
    gain = standings.gains[test].get(leaders[0])
    if baseline in leaders or gain is None:
        return text
    lead = f"The lead over “{standings.title(baseline)}”"
    if too_few := words.too_few(gain):
        return f"{text} {lead} is {words.points(gain.difference)} points. {too_few}"
    return f"{text} {lead}, {words.difference(gain, with_p=False)}, is {words.significance(gain)}."
