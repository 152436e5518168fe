"""What the studies of random projection, views and parts of the face found."""

from collections.abc import Mapping, Sequence

from facepca.base import count
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.methods.views import ViewRecognizer
from facepca.report import words
from facepca.scores import Scores
from facepca.studies.claims import Claim, Verdict, verdict
from facepca.studies.poses import Views
from facepca.studies.projection import ONE, PCA, VOTE, ProjectionStudy
from facepca.studies.statistics import Comparison

_SENTENCES = {  # how a list of clauses starts, and what joins them
    Verdict.HOLDS: ("As published: ", "; "),
    Verdict.FAILS: ("It is not true here that ", ", or that "),
    Verdict.UNDECIDED: ("The data cannot tell whether ", ", or whether "),
}
_GAIN = {Verdict.HOLDS: "holds", Verdict.FAILS: "does not hold", Verdict.UNDECIDED: "is undecided"}
_PATCHES = {
    Verdict.HOLDS: "patches resist occlusion better than the whole face",
    Verdict.FAILS: "patches resist occlusion less well than the whole face",
    Verdict.UNDECIDED: "patches and the whole face do not differ significantly under occlusion",
}


def projection(faces: FaceSet, study: ProjectionStudy, claims: Sequence[Claim]) -> str:
    """The three methods' accuracies, and in words which parts of the claims hold."""
    if not study.panels:
        return (
            f"{faces.origin.name} is too small to compare PCA with random projection. That takes "
            "two subjects with three different images each, or three subjects with two."
        )
    top = study.dimensions[-1]
    pca, one, vote = (words.percent(study.pooled(m, (), [top]).accuracy) for m in (PCA, ONE, VOTE))
    sentences = [
        f"On {faces.origin.name} at K = {top}, over {count(len(study.panels), 'protocol')}, PCA "
        f"names {pca} of the test images rightly, one random projection {one}, and a vote of "
        f"five {vote}."
    ]
    effects = [effect for claim in claims for effect in claim.effects]
    if all(effect.verdict is Verdict.UNDECIDED for effect in effects):
        sentences.append("This data settles none of the published claims.")
    else:
        for kind, (start, between) in _SENTENCES.items():
            if clauses := [effect.says for effect in effects if effect.verdict is kind]:
                sentences.append(f"{start}{between.join(clauses)}.")
        if untested := sum(claim.verdict is Verdict.UNTESTED for claim in claims):
            sentences.append(f"{count(untested, 'claim')} could not be tested.")
    if study.copies:
        sentences.append(f"Left out as copies of other images: {count(study.copies, 'image')}.")
    return " ".join(sentences)


def origin_of_views(views: Views) -> str:
    """Whether the views are labels or estimates."""
    if views.estimated:
        return (
            "This data does not label two views, so the views here are estimates. Each comes from "
            "where the face is most nearly symmetric: left of the image's centre, near it, or "
            "right of it. A head that is only off centre, or lit from one side, may be taken for "
            "a turned one."
        )
    return f"The views are the data's own labels. {_unlabelled(views)}".strip()


def _unlabelled(views: Views) -> str:
    lacking = views.unlabelled
    return f"Left out for having no view: {count(lacking, 'image')}." * bool(lacking)


def view_based(
    views: Views,
    by_view: ViewRecognizer,
    agreement: Scores,
    matches: Matches,
    pooled: Matches,
    gain: Comparison,
) -> str:
    """Whether the eigenspaces tell the views apart, and whether that helps to identify."""
    name, sizes = views.faces.origin.name, [s.n_components_ for s in by_view.spaces_.values()]
    setup = words.setup(sizes, by_view.metric)
    if len(sizes) == 1:
        text = (
            f"The training images of {name} give only one eigenspace, so there is no view to "
            f"pick. With {setup}, it names {words.percent(matches.accuracy)} of "
            f"{count(matches.total, 'test image')} rightly."
        )
    else:
        text = (
            f"On {name}, the nearest eigenspace gives the "
            f"{'estimated' if views.estimated else 'labelled'} view for {words.tally(agreement)} "
            f"of the test images. Matching within it, with {setup}, names "
            f"{words.percent(matches.accuracy)} rightly, against {words.percent(pooled.accuracy)} "
            f"in one space for all views. The difference is {words.significance(gain)}."
        )
    return f"{text} {_unlabelled(views)}".strip()


def layering(gain: Comparison) -> str:
    """Whether the features add to the whole face, as was published."""
    return (
        "Pentland, Moghaddam and Starner (1994) layered the features on the whole face to improve "
        f"on it. Here, on clean images, that changes the accuracy by {words.difference(gain)}, so "
        f"the claim of a gain {_GAIN[verdict(gain.interval)]}. Fixed boxes are at a disadvantage "
        "on faces that are not aligned."
    )


def occlusion(
    faces: FaceSet, whole: Mapping[str, Scores], patches: Mapping[str, Scores], gain: Comparison
) -> str:
    """The whole face against the patches, each with "clean" and "occluded" scores."""
    hidden, clean = (
        " against ".join(words.percent(found[condition].accuracy) for found in (patches, whole))
        for condition in ("occluded", "clean")
    )
    return (
        f"On {faces.origin.name}, {_PATCHES[verdict(gain.interval)]}. With a part of each test "
        f"image hidden, the patches' accuracy is {hidden} for the whole face. On clean images it "
        f"is {clean}. {words.too_few(gain)}"
    ).strip()
