import numpy as np
import pytest
from helpers import AWKWARD, distinct_people
from markupsafe import escape

from facepca import Eigenfaces, FaceSet, identify
from facepca.report import charts, figures, findings


def test_the_first_axis_keeps_its_share():
    cloud = np.random.default_rng(0).normal(size=(20, 2))
    assert "keeps 75% of" in figures.principal_axes(cloud, np.array([3.0, 1.0]), np.eye(2))


def test_both_spectra_stand_side_by_side_largest_first():
    train = distinct_people(2, 2)
    block = figures.both_spectra(np.array([-1e-16, 2.345]), np.array([0, 0, 2.345]), train)
    assert block.striptags().count("2.35") == 2 and "−" not in block
    assert "between 4 × 4 and 120 × 120" in block


def test_the_finding_is_marked_on_the_variance_curve(split_a, monkeypatch):
    drawn = {}
    monkeypatch.setattr(charts, "lines", lambda *_, marks: drawn.update(marks) or "")
    figures.variance_kept(Eigenfaces().spectrum(split_a.train.images), {0.9: 64})
    k, kept = drawn["K = 64 for 90%"]
    assert (k, kept) == (
        64,
        pytest.approx(Eigenfaces(0.9).fit(split_a.train.images).variance_kept_),
    )
    assert "10,304 pixels each, yet 64 numbers" in findings.compression(split_a.train, {0.9: 64})


@pytest.mark.parametrize(
    ("names", "keys"), [(["s5", "s12"], ["s5", "s12"]), (["张三", AWKWARD[0]], ["A", "B"])]
)
def test_the_plane_names_its_subjects(names, keys, monkeypatch):
    split = FaceSet.from_arrays(distinct_people(2).images, np.repeat(names, 10)).split()
    drawn = []
    monkeypatch.setattr(charts, "plane", lambda groups, *_, hollow: drawn.extend(groups) or "")
    block = figures.subjects_in_a_plane(Eigenfaces(2).fit(split.train.images), split, names)
    assert drawn == keys
    assert all(f"<div>{escape(text)}</div>" in block for text in names + keys)


def test_one_eigenface_is_enough_for_every_figure():
    split = distinct_people(2, 2).split()
    model = Eigenfaces(None).fit(split.train.images)
    spectrum, matches = model.spectrum(split.train.images), identify(model, *split[1:], "euclidean")
    assert "no plane" in figures.subjects_in_a_plane(model, split, split.tested)
    assert "their 1 eigenface." in figures.average_and_eigenfaces(model, spectrum, split.train)
    assert figures.weighted_sum(model, split.test).count("<img") == 3
    assert "K = 1" in figures.few_against_many({1: matches})
    assert "1 eigenface and the Euclidean" in figures.exposure({None: [matches, matches]}, 1)
    assert "1 row from" in figures.image_as_vector(split.train.images[0, :1])
