"""The figures and findings of `random_projection`, `views` and `eigenfeatures`."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import distinct_people

import facepca
from facepca import studies
from facepca.methods import WHOLE_FACE, Region, ViewRecognizer
from facepca.report import figures, findings, words
from facepca.studies import Comparison, Interval, Scores
from facepca.studies.claims import Claim, Effect, Verdict


def gain(low, high):
    return Comparison((low + high) / 2, Interval(low, high), 0.01 if low * high > 0 else 0.5, 20)


def study_of(faces):
    return studies.compare_projections(faces, studies.panels_for(faces), repeats=2)


def test_the_finding_gives_each_part_in_words_and_its_figures_stand_in_the_table():
    study = study_of(faces := distinct_people(6, 6, spread=90))
    effects = [Effect("", gain(0, 0), kind, f"{kind.name} is so") for kind in list(Verdict)[:3]]
    claims = [Claim("", tuple(effects), ""), Claim("", (), "")]
    text = findings.projection(faces, study, claims)
    assert text.endswith(
        "As published: HOLDS is so. It is not true here that FAILS is so. The data cannot tell "
        "whether UNDECIDED is so. 1 claim could not be tested."
    )
    last_row = figures.projection_accuracies(study).split("<tr>")[-1]
    shares = [word.strip(",.") for word in text.split() if "%" in word]
    assert len(shares) == 3 and all(f">{share}<" in last_row for share in shares)


def test_data_too_small_for_any_panel_still_gets_sentences():
    study = study_of(faces := distinct_people(2, 2))
    claims = studies.judge(study)
    assert "too small" in findings.projection(faces, study, claims)
    assert all("too small" in figures.projection_panels(study, same) for same in (True, False))
    assert figures.published_claims(claims, study).count("not tested") == 6


def test_the_error_of_a_projection_stands_beside_the_formula():
    text = figures.kept_distances({50: np.array([0.7, 1.3])})
    assert "0.30 at K = 50, where the formula gives 0.20" in text


@pytest.mark.parametrize("names", [["<b>", "r", None], ["a", "b", "c"]])
def test_views_state_their_k_and_what_was_left_out(names):
    faces = replace(distinct_people(4, 6), views=np.array(names * 8, dtype=object))
    views = studies.views_of(faces)
    train, gallery, test = studies.split_for_views(views.faces, known="1-3")
    by_view = ViewRecognizer(studies.eigenfaces(None), "cosine")
    by_view.fit(train.images, train.subjects, train.views)
    (matches,) = studies.retest(by_view, gallery, [test])
    text = findings.view_based(views, by_view, matches, matches, matches, gain(-0.1, 0.1))
    assert "with 3 eigenfaces and the cosine distance" in text and "not significant" in text
    assert ("no view: 8 images" in text) == (None in names)
    shown = figures.view_spaces(by_view, train)
    assert f"{names[0]}: 4 images, K = 3".replace("<b>", "&lt;b&gt;") in shown


@pytest.mark.parametrize(
    ("ends", "patches", "layers"),
    [
        ((0.1, 0.2), "better than", "gain holds"),
        ((-0.2, -0.1), "less well than", "gain does not hold"),
        ((-0.1, 0.1), "do not differ", "gain is undecided"),
    ],
)
def test_the_answers_on_regions_follow_the_interval(ends, patches, layers):
    def found(*hits):
        each = (Scores.of(list("abcd"), np.arange(4) < n) for n in hits)
        return dict(zip(("clean", "occluded"), each, strict=True))

    text = findings.occlusion(distinct_people(), found(4, 1), found(3, 2), gain(*ends))
    assert patches in text and "is 50.0% against 25.0% for the whole face" in text
    assert text.endswith("75.0% against 100.0%.") and layers in findings.layering(gain(*ends))


def test_the_table_gives_the_k_that_each_region_really_has():
    faces = distinct_people()
    corner = Region(0, 1 / 6, 0, 0.2)  # four pixels
    both = facepca.make_recognizer("eigenfeatures", regions=[WHOLE_FACE, corner], n_components=9)
    scores = Scores.of(["a", "b"], [True, False])
    shown = figures.region_accuracies(
        {"both": studies.fitted(both, faces, faces)}, {"both": {"clean": scores}}
    )
    assert "K = 4 to 9" in shown and words.accuracy_cell(scores) in shown
