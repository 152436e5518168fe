"""What `evaluation` found, and its settings in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from facepca.base import count
from facepca.matching import Matches
from facepca.report import words
from facepca.studies.intruders import Intruders
from facepca.studies.statistics import Comparison
from facepca.studies.trial import Trial
from facepca.studies.verification import Verification

_CHANGES: dict[tuple[str, str | None], str] = {
    **{("metric", name): f"{title} distance" for name, title in words.METRICS.items()},
    ("standardize", None): "no standardisation",
    ("standardize", "image"): "standardised per image",
    ("standardize", "pixel"): "standardised per pixel",
    ("gallery", "class_means"): "nearest class mean",
}


def of_trial(trial: Trial) -> str:
    """The protocol, its sizes, and what it leaves out."""
    if not trial.leave_one_out:
        return words.of_split(trial.split.faces, trial.split)
    together = len(trial.folds[0].roles.test) > 1
    return (
        f"The protocol is leave-one-out on {count(len(trial.split.used), 'image')}. "
        + ("One image of every subject at a time" if together else "Each image in turn")
        + " is tested, and the others are both the training set and the gallery. That takes "
        f"{count(len(trial.folds), 'fit')}, whose distances we pool. {_left_out(trial)}"
    ).strip()


def _left_out(trial: Trial) -> str:
    split = trial.split
    apart, untested = len(split.faces) - len(split.used), len(split.used) - trial.summary()["test"]
    return (
        f"Not used: {apart:,} of the {len(split.faces):,} images. " * bool(apart)
        + f"Not tested, being a copy or a subject's only image: {count(untested, 'image')}."
        * bool(untested)
    ).strip()


def named_changes(
    variants: Mapping[Any, Matches], changes: Sequence[Comparison]
) -> list[dict[str, Any]]:
    """A row for each of a trial's variants: its name, its accuracy and its comparison."""
    return [
        {"name": _CHANGES[key], "accuracy": found.accuracy, **change.summary()}
        for (key, found), change in zip(variants.items(), changes, strict=True)
    ]


def beyond_accuracy(trial: Trial, matches: Matches, metric: str, found: Intruders | None) -> str:
    """The accuracy, and the one further measure that says most on this protocol."""
    text = (
        f"With {words.setup(trial.counts, metric)}, {words.percent(matches.accuracy)} of the "
        f"{count(matches.total, 'test image')} of {matches.test.origin.name} get the right name"
        f"{' in leave-one-out' * trial.leave_one_out}. "
    )
    if found is None or trial.leave_one_out:
        text += (
            "In checking a claimed name, false accepts and false rejects are equal at "
            f"{words.percent(Verification.of(matches).equal_error_rate)}."
        )
        return f"{text} {_left_out(trial)}".strip() if trial.leave_one_out else text
    if found.real:
        return text + (
            f"Against {count(len(found.roc.impostor), 'image')} of intruders, the intruder ROC "
            f"has an area of {words.rounded(found.roc.roc_area, 3)}, where 0.5 is chance and 1 is "
            "perfect."
        )
    admitted = found.opened.false_accepts
    return text + (
        "With some subjects held out as intruders and a threshold to refuse them, "
        f"{words.percent(found.opened.identified.accuracy)} of the known people's images do, and "
        f"the threshold accepts {admitted.hits:,} of the intruders' {admitted.total:,}."
    )
