"""Figures of PCA against random projection."""

from collections.abc import Mapping, Sequence

import numpy as np

from facepca._types import Floats
from facepca.base import count
from facepca.report import charts, words
from facepca.report.blocks import Block, figure, paragraphs, strong, table, titled
from facepca.studies.claims import Claim
from facepca.studies.projection import ONE, PCA, VOTE, Panel, ProjectionStudy
from facepca.studies.statistics import compare

_METHODS = (PCA, ONE, VOTE)
_KINDS = {
    True: ("the gallery's subjects", "two subjects with three different images each"),
    False: ("other subjects", "two subjects with two different images each, beside those others"),
}


def kept_distances(ratios: Mapping[int, Floats]) -> Block:
    """For each K, squared distances after a random projection over those before it."""
    groups = {f"K = {k}": values for k, values in ratios.items()}
    spreads = (
        f"{words.rounded(np.sqrt(np.mean((values - 1) ** 2)), 2)} at K = {k}, where the formula "
        f"gives {words.rounded((2 / k) ** 0.5, 2)}"
        for k, values in ratios.items()
    )
    return paragraphs(
        figure(
            f"What one random projection does to {count(len(ratios[max(ratios)]), 'distance')} "
            "between images. At 1, a distance is kept exactly.",
            charts.histograms(groups, "Squared distance, after ÷ before"),
        ),
        f"The typical error is {'; and '.join(spreads)}.",
    )


def _chart(study: ProjectionStudy, panel: Panel) -> Block:
    curves = {
        method: charts.accuracies(
            {k: study.results[panel, method, k] for k in study.dimensions}, spread=True
        )
        for method in _METHODS
    }
    return titled(str(panel), charts.lines(curves, "Dimensions, K", charts.percent("Accuracy")))


def projection_panels(study: ProjectionStudy, same_subjects: bool) -> Block:
    """A chart of accuracy against K for each panel of one kind."""
    who, needs = _KINDS[same_subjects]
    if not (panels := study.of_kind(same_subjects)):
        return paragraphs(f"This data is too small to train PCA on {who}. That takes {needs}.")
    each = f" ({count(panels[0].training, 'image')} each)" * same_subjects
    return figure(
        f"PCA trained on {who}{each}, with the Euclidean distance. Lines are means of "
        f"{count(study.repeats, 'repeat')}; bands hold the middle 95% of the repeats.",
        *(_chart(study, panel) for panel in panels),
    )


def projection_accuracies(study: ProjectionStudy) -> Block:
    """Each panel's accuracies at the largest K, and those of all panels together."""
    if not study.panels:
        return paragraphs("With no protocol, there is no accuracy to give.")
    top = study.dimensions[-1]
    groups = {str(panel): [panel] for panel in study.panels}
    if len(groups) > 1:
        groups["All protocols together"] = study.panels
    rows = [
        [name, *(words.accuracy_cell(study.pooled(method, panels, [top])) for method in _METHODS)]
        for name, panels in groups.items()
    ]
    caption = f"The accuracy at K = {top}, over its 95% interval."
    return table(caption, ["Protocol", *_METHODS], rows)


def published_claims(claims: Sequence[Claim], study: ProjectionStudy) -> Block:
    """The claims with their effects and verdicts."""
    rows: list[list[str]] = []
    for number, claim in enumerate(claims, 1):
        rows.append([strong(f"{number}. {claim.statement}"), "", strong(claim.verdict.value)])
        several = len(claim.effects) > 1
        rows += [
            [effect.what, words.difference_cell(effect.measured), effect.verdict.value * several]
            for effect in claim.effects
        ] or [[f"To test this takes {claim.needs}.", "", ""]]
    aside = None
    if others := study.of_kind(False):
        vote, pca = (study.pooled(method, others, study.dimensions[-1:]) for method in (VOTE, PCA))
        aside = (
            "Claim 3 is judged on one projection. For the vote of five, the difference from PCA "
            f"is {words.difference(compare(vote, pca))}; this interval is not widened."
        )
    caption = (
        "The claims. Each effect stands over its interval, which is widened so that all hold "
        "together with 95% confidence."
    )
    return paragraphs(
        table(caption, ["Claim and effect", "Points", "Verdict"], rows),
        words.too_few(*(effect.measured for claim in claims for effect in claim.effects)),
        aside,
    )
