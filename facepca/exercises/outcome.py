"""The end of the notebook: the score, and what the student's own code found."""

from facepca._types import Floats, Mask
from facepca.base import count
from facepca.exercises.catalog import EXERCISES
from facepca.exercises.workbook import State, Workbook
from facepca.faces import FaceSet
from facepca.matching import Matches
from facepca.report import charts, figures, pictures, words
from facepca.report.blocks import Block, figure, paragraphs, table
from facepca.scores import Scores


def score(workbook: Workbook) -> Block:
    """Each exercise's state, and whose code ran for it."""
    rows = [
        [
            f"{number}. {EXERCISES[number].title}",
            attempt.state.value,
            "yours" if attempt.state is State.SOLVED else "the package's",
        ]
        for number, attempt in workbook.attempts.items()
    ]
    caption = f"{workbook.solved} of {len(rows)} solved."
    return table(caption, ["Exercise", "State", "The code that ran"], rows, words=3)


def learnt(Psi: Floats, U: Floats, train: FaceSet, enough: int, k: int) -> Block:
    """The average face and the first eigenfaces, with the K for 90% of the variance."""
    return paragraphs(
        figure(
            f"The average of the {len(train):,} training images, and their first eigenfaces.",
            pictures.average_and_basis(Psi.reshape(train.shape), U.T[:4]),
        ),
        f"The rank is {U.shape[1]:,}. More than 90% of the variance takes K = {enough:g}. We go "
        f"on with K = {k}.",
    )


def against_package(
    workbook: Workbook, ours: Scores, matches: Matches, k: int, curve: Floats
) -> Block:
    """The accuracy of the workbook's functions beside the package's, and their match curve."""
    own = f"Your {workbook.solved} of {len(EXERCISES)} functions"
    rest = ", the rest the package's" * (workbook.solved < len(EXERCISES))
    line = charts.Line(range(1, len(curve) + 1), curve)
    axes = "Length of the list of names", charts.percent("Right name is listed")
    return paragraphs(
        figures.accuracies(
            f"With {words.setup(k, matches.metric)}.",
            {own + rest: ours, "The package alone": matches},
            "Code",
        ),
        figure("The match curve.", charts.lines({"": line}, *axes)),
    )


def open_set(rate: float, gallery: Mask, strangers: Mask, named: Mask) -> Block:
    """What a threshold accepts: of the strangers that set it, of new ones, and of known people."""
    groups = {
        "Gallery images as strangers, accepted": gallery,
        "Test images as strangers, accepted": strangers,
        "Test images, accepted with the right name": named,
    }
    rows = [
        [name, f"{found.sum():,} of {len(found):,}", words.percent(float(found.mean()))]
        for name, found in groups.items()
    ]
    caption = f"With the threshold for a rate of {words.percent(rate, 0)}."
    return table(caption, ["Images", "Count", "Share"], rows)


def finding(workbook: Workbook, ours: Scores, matches: Matches) -> str:
    """The score, and the accuracy that goes with it."""
    total = len(EXERCISES)
    left = [n for n, attempt in workbook.attempts.items() if attempt.state is not State.SOLVED]
    if not left:
        who = "Your own code"
    elif len(left) == total:
        who = "The package stands in for all of them, and"
    else:
        who = f"With the package standing in for exercise{'s' * (len(left) > 1)} "
        who += f"{words.listing(left)}, your code"
    same = ours.hits == matches.hits
    beside = ", as the package does" if same else f"; the package names {matches.hits:,}"
    return (
        f"{workbook.solved} of {total} exercises solved. {who} names {ours.hits:,} of "
        f"{count(ours.total, 'test image')} of {matches.test.origin.name} rightly"
        f"{beside * (len(left) < total)}."
    )
