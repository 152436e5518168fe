"""The captions and verdicts of the three experiments."""

import numpy as np
import pytest
from helpers import distinct_people

import facepca
from facepca import Eigenfaces, Matches, studies
from facepca.report import figures, findings


def right_for(split, right):
    """Matches in which exactly these test images get the right name."""
    own = split.gallery.subjects[:, None] == split.test.subjects
    distances = np.where(own == np.asarray(right, dtype=bool), 0.0, 1.0)
    return Matches.from_distances(split.gallery, split.test, distances)


@pytest.mark.parametrize(("images", "pictures", "captions"), [(12, 11, 1), (30, 20, 2)])
def test_no_eigenface_is_shown_twice(orl, images, pictures, captions):
    shown = figures.eigenfaces(Eigenfaces().fit_spectrum(orl.images[:images]), orl)
    assert (shown.count("<img"), shown.count("<figcaption")) == (pictures, captions)


def test_the_findings_state_their_k_and_distance(split_a):
    model = Eigenfaces(50).fit(split_a.train.images)
    assert findings.identification(model, facepca.identify(model, *split_a[1:])) == (
        "With 50 eigenfaces and the Mahalanobis distance, 71 of 80 test images of ORL get the "
        "right name: 88.8% (95% interval 77.2% to 94.8%)."
    )
    curve = studies.identify_nested(studies.nested_models(split_a.train, None), *split_a[1:])
    assert findings.course(curve).endswith(
        "goes from 62.5% at K = 5 to 88.8% at K = 50. Its highest is 91.3% at K = 20, 30 and 40."
    )
    assert "Mahalanobis" not in findings.distances(["cosine", "euclidean"])


@pytest.mark.parametrize(
    ("subjects", "wrong", "verdict"),
    [
        (20, 12, "That is significant"),
        (20, 2, "not significant, which does not make the two equal"),
        (4, 8, "With 4 tested subjects, no difference can be significant"),
    ],
)
def test_the_verdict_on_two_splits(subjects, wrong, verdict):
    split = distinct_people(subjects).split()
    first, second = (right_for(split, np.arange(2 * subjects) >= n) for n in (0, wrong))
    assert verdict in findings.significance_of_split(first, second, studies.compare(second, first))


def test_a_difference_that_is_not_that_of_the_two_accuracies_says_so(orl):
    splits = orl.split(), orl.split("1-4", "5-8", ["s1*/9.pgm", "s2*/10.pgm"])
    model = Eigenfaces(5).fit(splits[0].train.images)
    first, second = (facepca.identify(model, *split[1:]) for split in splits)
    text = findings.two_splits(5, first, second, studies.compare(second, first), splits[1])
    assert "compared on the 22 subjects tested in both" in text
    assert "In the second split: not used: 58 of the 400 images" in text


def test_matches_are_shown_as_far_as_there_are_any():
    split = distinct_people(4).split()
    shown = figures.right_and_wrong(right_for(split, [True] * 8))
    assert "5 of the 8 correct matches" in shown and "There is no wrong match" in shown
    assert "Every wrong match" in figures.right_and_wrong(right_for(split, np.arange(8) > 1))


def test_a_large_matrix_is_shown_in_part():
    shown = figures.distance_matrix(right_for(distinct_people(60).split(), [True] * 120))
    assert "240 × 120 matrix" in shown and "the part for 50 subjects" in shown


@pytest.mark.parametrize(
    ("hits", "place"),
    [
        (0, "scores lower than every random one."),
        (2, "scores higher than 1 of them, the same as 2 of them and lower than 1 of them."),
        (3, "scores higher than 3 of them and the same as 1 of them."),
    ],
)
def test_a_split_is_placed_among_random_ones(hits, place):
    def scoring(right):
        return studies.Scores.of(list("abcd"), np.arange(4) < right)

    drawn = studies.Scores.join(map(scoring, (1, 2, 2, 3)))
    shown = figures.among_random_splits(drawn, {"first split": scoring(hits)})
    assert f"The first split {place}" in shown
