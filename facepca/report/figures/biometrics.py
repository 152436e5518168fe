"""The figures of `evaluation`: short lists, claims, intruders, settings and protocols."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from facepca.base import count, setting, some
from facepca.matching import Matches
from facepca.protocols.splits import supports
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, paragraphs, table, titled
from facepca.report.figures.matches import accuracies, rates
from facepca.report.findings.biometrics import named_changes, of_trial
from facepca.scores import Interval, Scores
from facepca.studies.evaluation import confusions
from facepca.studies.intruders import Intruders
from facepca.studies.statistics import Comparison
from facepca.studies.trial import MOST_LEFT_OUT, Trial
from facepca.studies.verification import Verification, cumulative_match

_LONGEST_LIST = 20


def baseline(trial: Trial, matches: Matches, metric: str) -> Block:
    """The protocol in words, and the accuracy that the other measures start from."""
    name = "Leave-one-out" if trial.leave_one_out else "The split"
    return paragraphs(
        of_trial(trial),
        accuracies(f"With {words.setup(trial.counts, metric)}.", {name: matches}, "Protocol"),
    )


def short_lists(matches: Matches) -> Block:
    """The cumulative match curve with its intervals, marked at a list of five names."""
    cmc, known = cumulative_match(matches), matches.enrolled
    within = {
        r: Scores.of(matches.subjects[known], matches.ranks[known] <= r)
        for r in range(1, min(len(cmc), _LONGEST_LIST) + 1)
    }
    short = min(5, len(cmc) - 1)  # a list of everyone says nothing
    names, share = count(short, "name"), words.percent(cmc[short - 1])
    chart = charts.lines(
        {"": charts.accuracies(within)},
        "Length of the list of names, r",
        charts.percent("Right name is listed"),
        marks={f"{names}: {share}": (short, cmc[short - 1])},
    )
    return paragraphs(
        figure("The cumulative match curve, with 95% intervals.", chart),
        f"A list of {names} holds the right one for {share} of the test images. The worst place "
        f"is {matches.ranks.max():,} of {len(cmc):,}.",
    )


def claim_distances(claims: Verification) -> Block:
    """The genuine distances beside the impostor ones."""
    return figure(
        f"{len(claims.genuine):,} genuine and {len(claims.impostor):,} impostor distances.",
        charts.histograms({"genuine": claims.genuine, "impostor": claims.impostor}, "Distance"),
    )


def claim_curves(claims: Verification, equal_error: Interval) -> Block:
    """The verification ROC and DET curves, marked at the equal error rate."""
    accepts, rejects, rate = claims.false_accepts, claims.false_rejects, claims.equal_error_rate
    mark = f"equal errors: {words.percent(rate)}"
    roc = charts.lines(
        {"": charts.Line(accepts, 1 - rejects)},
        charts.percent("False claims accepted"),
        charts.percent("True claims accepted"),
        steps=True,
        marks={mark: (rate, 1 - rate)},
    )
    parts, note = [titled("Verification ROC", roc)], ""
    if 0.001 <= rate <= 0.7:  # the ends of the DET curve's axes
        det = charts.lines(
            {"": charts.Line(accepts, rejects)},
            charts.percent("False accepts", "normal"),
            charts.percent("False rejects", "normal"),
            steps=True,
            marks={mark: (rate, rate)},
        )
        parts.append(titled("DET", det))
    else:
        note = " The DET curve is left out: such a rate lies beyond its axes."
    return paragraphs(
        figure(f"Verification: the two errors in checking a claimed name.{note}", *parts),
        f"The two errors are equal at {words.percent(rate)}, the equal error rate (about "
        f"{words.span(equal_error)}, by resampling subjects). The area under the verification ROC "
        f"curve is {words.rounded(claims.roc_area, 3)}. These describe the test images; they do "
        "not choose a threshold.",
    )


def intruder_roc(found: Intruders | None, trial: Trial, metric: str) -> Block:
    """Who the intruders are, and known people accepted against intruders accepted."""
    if found is None:
        return paragraphs(
            "This data has too few subjects for a test with intruders. Some must be left out, "
            "and the others must still give a gallery and a threshold."
        )
    matches, roc, people = found.opened.matches, found.roc, found.people
    who = f"{count(len(people), 'subject')} ({some(people, 3)})"
    images = count(len(roc.impostor), "test image")
    if found.real:
        source = f"The split has its own intruders: {who}, with {images} and no gallery image."
        if taught := len(set(people) & set(found.train.people)):
            source += (
                f" The training images include {taught:,} of these subjects; to make them wholly "
                "new, leave them out of train as well."
            )
    else:
        source = (
            f"The split has no intruders, so {who}, drawn at random, are held out of the training "
            f"set and the gallery. They have {images}."
        )
    if trial.leave_one_out:
        source = (
            "Leave-one-out keeps every subject in the gallery, so this section alone cannot rest "
            f"on it. It uses one split, which is {trial.split.how}. {source}"
        )
    limit = found.opened.threshold
    point = (float(np.mean(roc.impostor < limit)), float(np.mean(roc.genuine < limit)))
    area = words.rounded(roc.roc_area, 3)
    chart = charts.lines(
        {"": charts.Line(roc.false_accepts, 1 - roc.false_rejects)},
        charts.percent("Intruders accepted"),
        charts.percent("Known people accepted"),
        steps=True,
        marks={f"our threshold, {words.number(limit)}": point},
    )
    low, high = (words.rounded(end, 3) for end in found.interval)
    return paragraphs(
        f"{source} The gallery holds {count(len(matches.gallery.people), 'subject')}.",
        figure(
            f"The intruder ROC{' on held-out subjects' * (not found.real)}, with "
            f"{words.setup(found.n_components, metric)}. Its area is {area} (95% interval {low} "
            f"to {high}).",
            chart,
        ),
        f"Guessing would give an area of 0.5. {_against_chance(found.interval)}",
        "If an assignment asks for the ROC curve of intruders, or of unknown faces, hand in this "
        "curve, and not the verification ROC above."
        + " If it says who the intruders are, first leave them out of train and gallery, as "
        "shown at the end." * (not found.real),
    )


def _against_chance(area: Interval) -> str:
    if area.low > 0.5:
        return "This curve is better: known people tend to be nearer than intruders."
    if area.high < 0.5:
        return "This curve is worse than that: intruders tend to be nearer than known people."
    return "The interval holds that value, so this test does not show that a threshold does better."


def open_set(found: Intruders | None, false_accept_rate: float) -> Block:
    """The detection-and-identification curve, and what the threshold from the gallery did."""
    if found is None:
        return paragraphs("Without intruders there is no threshold to show.")
    opened = found.opened
    named, admitted = opened.identified, opened.false_accepts
    accepted = opened.matches.nearest_distance < opened.threshold
    rows = {
        "Known, and accepted": Scores.of(named.subjects, accepted[opened.matches.enrolled]),
        "Known, accepted and named rightly": named,
        "Intruders accepted": admitted,
    }
    mark = f"our threshold: {words.percent(named.accuracy)} named rightly"
    return paragraphs(
        figure(
            "The detection-and-identification rate against false accepts.",
            charts.lines(
                {"": charts.Line(*opened.curve())},
                charts.percent("Intruders accepted"),
                charts.percent("Known, named rightly"),
                steps=True,
                marks={mark: (admitted.accuracy, named.accuracy)},
            ),
        ),
        rates(
            f"At the threshold {words.number(opened.threshold)}, chosen for "
            f"{words.percent(false_accept_rate)} false accepts.",
            rows,
            "Test images",
        ),
        "The gallery is too small to measure so low a rate, so a stricter threshold is used."
        * (not opened.supported),
    )


def changed_settings(
    trial: Trial, matches: Matches, variants: Mapping[Any, Matches], changes: Sequence[Comparison]
) -> Block:
    """Each of a trial's variants against its own matches, from `compare_all`."""
    found = named_changes(variants, changes)
    rows = [
        [
            row["name"],
            words.accuracy_cell(variant),
            words.difference_cell(change),
            words.p_value(change.p_value).removeprefix("p ").removeprefix("= "),
        ]
        for row, variant, change in zip(found, variants.values(), changes, strict=True)
    ]
    real = [
        f"{row['name']} ({words.points(change.difference)} points)"
        for row, change in zip(found, changes, strict=True)
        if change.significant
    ]
    reading = (
        "No difference is significant after the correction. The intervals show how large a "
        "difference could still be there."
    )
    if real:
        reading = f"Significant after the correction: {words.listing(real)}."
    return paragraphs(
        table(
            f"Each change against the {words.percent(matches.accuracy)} above, with 95% intervals. "
            f"The differences and p-values are corrected for {len(changes)} comparisons.",
            ["Change", "Accuracy", "Difference in points", "p"],
            rows,
        ),
        words.too_few(*changes) or reading,
        "Standardising per pixel is not tried: leave-one-out would need a whole new fit each time."
        * (trial.leave_one_out and trial.model.standardize != "pixel"),
    )


def three_protocols(single: Trial, dealt: Scores, folded: Trial | None, metric: str) -> Block:
    """The accuracy on one split, on random splits like it, and by leave-one-out."""
    faces, repeats = single.split.used, len(dealt.by_split)
    found = [
        ("One split", single, single.matches(metric)),
        (count(repeats, "random split"), single, dealt),
        *([("Leave-one-out", folded, folded.matches(metric))] if folded else []),
    ]
    note = "Leave-one-out needs two subjects with two different images each, which this data lacks."
    if folded:
        note = "On so large a set, one image of every subject was left out at a time."
        note *= len(folded.folds[0].roles.test) > 1
    elif supports(faces, 2, 2):
        note = (
            f"Leave-one-out is slow on more than {MOST_LEFT_OUT:,} images, so it runs only with "
            f"{setting('protocol', 'leave-one-out')}."
        )
    return paragraphs(
        table(
            f"On the {len(faces):,} images that have a role, with the {words.METRICS[metric]} "
            "distance. The 95% intervals take the subject as the unit.",
            ["Protocol", "K", "Tests", "Accuracy"],
            [
                [n, words.extent(t.counts), f"{s.total:,}", words.accuracy_cell(s)]
                for n, t, s in found
            ],
        ),
        f"The middle 95% of the single random splits runs from {words.span(dealt.spread)}. That "
        "is their spread, not an interval for their mean: they share their images." * (repeats > 1),
        note,
    )


def confused(matches: Matches) -> Block:
    """Who is most often taken for whom, with examples."""
    if not (pairs := confusions(matches)):
        return paragraphs("Nobody is confused with anybody.")
    examples = [
        int(np.argmax((matches.subjects == subject) & (matches.predicted == other)))
        for subject, other, _ in pairs[:4]
    ]
    return paragraphs(
        table("The most frequent confusions.", ["Subject", "Taken for", "Times"], pairs[:10], 2),
        figure("An example for each of the table's top rows.", pictures.pairs(matches, examples)),
        f"Subjects with an error: {len({pair[0] for pair in pairs}):,} of the "
        f"{len(matches.by_subject):,} tested.",
    )
