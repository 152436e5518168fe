"""Figures of identification on one split: distances, accuracies, and who was matched with whom."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from facepca.base import count, whole
from facepca.eigenfaces import Eigenfaces
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.protocols.splits import by_label, generator, shared_subjects
from facepca.report import charts, pictures, words
from facepca.report.blocks import Block, figure, paragraphs, table, titled
from facepca.scores import Scores, scores
from facepca.studies.verification import cumulative_match

_SUBJECTS_DRAWN = 50  # more would leave no pixel for a row


def distance_matrix(matches: Matches) -> Block:
    """The gallery × test matrix, with a dot at each test image's nearest gallery image."""
    gallery, test = matches.gallery, matches.test
    rows, columns, part = np.arange(len(gallery)), np.arange(len(test)), ""
    if len(gallery.people) > _SUBJECTS_DRAWN:
        people = shared_subjects(gallery, test)[:_SUBJECTS_DRAWN]
        rows, columns = (np.flatnonzero(np.isin(s.subjects, people)) for s in (gallery, test))
        part = f": the part for {count(len(people), 'subject')}"
    values = matches.columns(columns)[rows]
    places = {row: place for place, row in enumerate(rows.tolist())}
    dots = [places.get(row, np.nan) for row in matches.nearest[columns].tolist()]
    return figure(
        f"The {len(gallery):,} × {len(test):,} matrix of "
        f"{words.METRICS.get(matches.metric or '', 'the')} distances{part}. Dark is near."
        + (" A column has no dot if its nearest image is outside this part." if part else ""),
        charts.matrix(values, "Test image", "Gallery image", "Distance", dots),
    )


def accuracies(caption: str, rows: Mapping[str, Scores], heading: str = "") -> Block:
    """A table of counts and accuracies, with a row for each of these scores.

    Those of one split also get the interval for more images of the same people.
    """
    if any(one.splits.any() for one in rows.values()):
        return rates(caption, rows, heading, "Correct", "Accuracy")
    note = "The 95% intervals are for new people, and then for more images of these people."
    cells = [
        [name, words.out_of(s), words.accuracy_cell(s), words.span(s.interval_for_these_people)]
        for name, s in rows.items()
    ]
    return table(f"{caption} {note}", [heading, "Correct", "Accuracy", "These people"], cells)


def rates(
    caption: str, rows: Mapping[str, Scores], heading: str, hits: str = "Count", rate: str = "Rate"
) -> Block:
    """`accuracies` for any other thing that is counted."""
    return table(
        words.sentences(caption, f"Each {rate.lower()} stands over its 95% interval."),
        [heading, hits, rate],
        [[name, words.out_of(one), words.accuracy_cell(one)] for name, one in rows.items()],
    )


def accuracy(matches: Matches, pooled: Matches) -> Block:
    """The accuracy of a split; with its training and gallery images pooled; and by condition."""
    rows: dict[str, Scores] = {"All": matches}
    for kind, groups in by_label(matches.test[matches.enrolled]).items():
        rows |= {f"With {kind} {name}": scores(matches).where(its) for name, its in groups.items()}
    if len(pooled.gallery) > len(matches.gallery):
        setting = f"{len(pooled.gallery):,} images, K = {pooled.n_components}"
        rows[f"All, with training and gallery pooled ({setting})"] = pooled
    people = len(matches.gallery.people)
    caption = f"The test images that get the right name, with K = {matches.n_components}."
    return paragraphs(
        accuracies(caption, rows, "Test images"),
        f"Guessing among {people:,} subjects would give {words.percent(1 / people)}. "
        + words.cautions(matches),
    )


def groups(found: Sequence[Mapping[str, Any]], kind: str | None, threshold: float | None) -> Block:
    """A table of the first fifty groups of `errors_by_group`."""
    if threshold is None:
        return paragraphs("Set group_by to one of your labels, and each group is measured apart.")
    rows = [
        [g["value"] or "(no label)", g["subjects"], words.rate_cell(g["accuracy"], g["interval"])]
        + [words.rate_cell(*g[errors][2:]) for errors in ("false_accepts", "false_rejects")]
        for g in found[:50]
    ]
    caption = (
        f"{len(rows)} of {count(len(found), 'group')} by {kind}, with 95% intervals. All share the "
        f"threshold {words.number(threshold)}, set on these test images. Few people give wide "
        "intervals, and similar rates then do not show that the errors fall evenly."
    )
    return table(caption, ["Group", "People", "Accuracy", "False accepts", "False rejects"], rows)


def who_was_found(faces: FaceSet, most: int = 12) -> Block:
    """A row of thumbnails for each of the first subjects, from all over that subject's images."""
    rows = []
    for who, own in list(faces.by_subject.items())[:most]:
        tiles = [pictures.picture_of(i, side=64) for i in faces[own[:: -(-len(own) // 10)]].images]
        tiles += [Image.new("L", tiles[0].size, "white")] * (10 - len(tiles))
        row = Image.fromarray(np.hstack([*map(np.asarray, tiles)]))
        rows.append(titled(f"{who}: {count(len(own), 'image')}", pictures.tag(row, who)))
    caption = f"{len(rows)} of the {len(faces.people):,} subjects. Each row must show one person."
    return figure(caption, pictures.cards(rows, 2))


def subjects(faces: FaceSet, people: Sequence[str], role: str) -> Block:
    """These subjects' images in one role, such as "gallery"."""
    return figure(f"The {role} images of each subject.", pictures.subjects(faces, people))


def right_and_wrong(matches: Matches, seed: int = 0, most: int = 5) -> Block:
    """Some correct and some wrong matches, each test image beside its nearest gallery image."""
    rng, parts = generator(seed), []
    for word in ("correct", "wrong"):
        found = np.flatnonzero(matches.enrolled & (matches.correct == (word == "correct")))
        drawn = np.sort(rng.permutation(found)[:most])
        which = f"{most} of the {len(found):,} {word} matches, drawn at random"
        caption = which if len(found) > most else f"Every {word} match"
        parts.append(
            figure(f"{caption}: the test image, then its nearest.", pictures.pairs(matches, drawn))
            if len(found)
            else f"There is no {word} match to show."
        )
    return paragraphs(*parts)


def accuracy_against_k(
    models: Mapping[int, Eigenfaces], *curves: Mapping[int, Matches], names: Sequence[str] = ()
) -> Block:
    """A chart and a table of the accuracy at each K, for each distance or each named method."""
    labels = names or [words.METRICS[str(curve[max(curve)].metric)] for curve in curves]
    named = dict(zip(labels, curves, strict=True))
    axis = "Basis vectors kept, K" if names else "Eigenfaces kept, K"
    lines = {name: charts.accuracies(curve) for name, curve in named.items()}
    rows = [
        [k, words.percent(model.variance_kept_), *(words.accuracy_cell(c[k]) for c in curves)]
        for k, model in models.items()
    ]
    tested = curves[0][max(models)]
    return paragraphs(
        figure(
            "Accuracy against K. The bands are 95% intervals.",
            charts.lines(lines, axis, charts.percent("Accuracy")),
        ),
        table(
            f"The accuracy on {count(tested.total, 'test image')}, over its 95% interval.",
            ["K", "Variance in K eigenfaces" if names else "Variance kept", *named],
            rows,
        ),
        words.cautions(tested),
    )


def match_curves(
    models: Mapping[int, Eigenfaces], matches: Mapping[int, Matches], max_rank: int, name: str = ""
) -> Block:
    """One cumulative match curve for each K, on one chart; `name` is for another method's."""
    lines = {}
    for k, found in matches.items():
        curve = cumulative_match(found)[: whole("max_rank", max_rank)]
        label = f"K = {k}" + ("" if name else f" ({words.percent(models[k].variance_kept_, 0)})")
        lines[label] = charts.Line(np.arange(1, len(curve) + 1), curve)
    which = f" at {label}" if len(lines) == 1 else " for each K"
    share = "" if name else " In brackets is the share of the variance that K eigenfaces keep."
    return figure(
        f"The cumulative match curve{which}, with {words.matched_by(found.metric, name)}.{share}",
        charts.lines(lines, "Rank", charts.percent("Identification rate")),
    )
