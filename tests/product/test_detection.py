"""The notebook `detection`, on small sets."""

from itertools import combinations

import numpy as np
import pytest
import seeing
from byhand import opened
from helpers import noise, write
from inprocess import curves, executed
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from facepca import load_faces, photos
from facepca.methods import FaceDetector, inner_faces

pytestmark = pytest.mark.usefixtures("quick_detector")
PATCHES, IS_FACE = photos.samples.faces_and_others()
TEST = PATCHES.reshape(200, -1)


@pytest.fixture(scope="module")
def small_photo(orl, tmp_path_factory):
    picture = np.pad(orl.images[399][::2, ::2], [(4, 10), (40, 4)], constant_values=45)
    return str(write(tmp_path_factory.mktemp("new"), {"one.pgm": picture}))


@pytest.fixture(scope="module")
def done(orl, small_photo):
    return executed("detection", orl, photos=small_photo)


def distances(training, test, k):
    """From face space and within it, by scikit-learn."""
    pca = PCA(k, svd_solver="full", whiten=True).fit(training)
    weights = pca.transform(test)
    left_over = test - pca.inverse_transform(weights)
    return np.linalg.norm(left_over, axis=1), np.linalg.norm(weights, axis=1)


def rows_of(heads):
    return inner_faces(heads).reshape(len(heads), -1).astype(float)


def training_rows(orl):
    return rows_of(orl.images[orl.subjects != np.random.default_rng(0).choice(orl.people)])


def area(distance):
    return roc_auc_score(IS_FACE, -distance)


def test_each_area_comes_from_the_training_faces_alone(done, orl):
    training = training_rows(orl)
    delta, plain_within = distances(training, TEST, 20)
    _, within = distances(scale(training, axis=1), scale(TEST, axis=1), 20)
    likeness = FaceDetector().fit(orl.images, photos.samples.scenes()).likeness(PATCHES)
    expected = {
        "roc_area_of_delta": area(delta),
        "roc_area_within": area(within),
        "roc_area": area(-likeness),
    }
    assert {key: done["results"][key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert area(within) >= 0.92 and area(delta) < 0.3
    assert f"Within face space better than chance {area(plain_within):.3f}" in done["text"]


def test_the_finding_gives_each_score_its_own_area_and_verdict(done):
    said = {
        "roc_area_within": ("standardised patches has a ROC area of", "standardised", "better"),
        "roc_area_of_delta": ("from face space has", "From face space", "worse"),
        "roc_area": ("other things has", "Likeness", "better"),
    }
    for key, (in_finding, in_table, verdict) in said.items():
        figure = f"{done['results'][key]:.3f}"
        assert f"{in_finding} {figure} ({verdict} than chance)" in done["finding"]
        assert f"{in_table} {verdict} than chance {figure}" in done["text"]


def test_the_face_that_is_named_is_shown(done, orl):
    person = np.random.default_rng(0).choice(orl.people)
    patch = rows_of(orl.of(person).images[:1])
    (delta,), _ = distances(training_rows(orl), patch, 20)
    assert f"a patch of {person}, who was held out. Its δ is {delta:.0f}." in done["text"]
    assert f"the new face projected δ = {delta:.0f}" in done["text"]
    (_, shown), *_ = seeing.pictures(done["page"], "its projection")
    assert seeing.shows(shown, patch.reshape(25, 25))


def test_the_charts_plot_what_they_name(done, orl):
    delta, _ = distances(training_rows(orl), TEST, 20)
    (axes,) = done.charts("against fine detail")
    points = curves(axes)
    np.testing.assert_allclose(points["faces"][:, 1], delta[IS_FACE], rtol=1e-4)
    np.testing.assert_allclose(points["background"][:, 1], delta[~IS_FACE], rtol=1e-4)
    assert np.quantile(points["background"][:, 0], 0.9) < points["faces"][:, 0].min()

    def faces_lie_higher(axes):
        means = {}
        for steps in axes.patches:
            heights, edges, _ = steps.get_data()
            means[steps.get_label()] = heights @ edges[1:]
        return means["faces"] > means["background"]

    assert list(map(faces_lie_higher, done.charts("Good scores"))) == [True, False, True]


def test_the_likeness_map_is_brightest_on_the_face(done):
    shown = dict(seeing.pictures(done["page"], "one.pgm. The likeness"))
    grey = np.asarray(shown["likeness, over all sizes"].convert("L"))
    y, x = np.argwhere(grey > grey.max() - 8).mean(axis=0) * 90 / grey.shape[1]
    assert abs(x - 63) < 8 and abs(y - 36) < 10
    assert grey.max() > 200 and np.median(grey) > 20


def test_by_hand_the_table_follows_k(orl, small_photo):
    with opened("detection", orl[:60], photos=small_photo) as desk:
        desk.run_all()
        desk.edit("K = 20", "K = 3")
        training = training_rows(orl[:60])
        _, within = distances(scale(training, axis=1), scale(TEST, axis=1), 3)
        assert f"chance {area(within):.3f}" in desk.run("all_four =")
        assert f"chance {area(within):.3f}" in desk.run("compared =")


def shared(one, other):
    """The share of the smaller window that the other covers."""
    covered = 1
    for edge in ("left", "top"):
        end = min(one[edge] + one["side"], other[edge] + other["side"])
        covered *= max(0, end - max(one[edge], other[edge]))
    return covered / min(one["side"], other["side"]) ** 2


def test_it_learns_from_the_faces_of_uncropped_images(orl, tmp_path):
    corners = np.random.default_rng(0).integers(0, 140, (12, 2))
    scenes = {}
    for n, (face, corner) in enumerate(zip(orl.images[:120:10], corners, strict=True)):
        margins = [(at, 140 - at) for at in corner]
        scenes[f"p{n % 3}/{n}.pgm"] = np.pad(face, margins, constant_values=45)
    data = write(tmp_path / "set", scenes)
    files = {
        "<b>.pgm": scenes["p0/0.pgm"][::3, ::3],
        "tiny.pgm": noise(9, 9),
        "cut.pgm": b"P5 9 9 255 ",
    }
    done = executed("detection", data=str(data), photos=str(write(tmp_path / "new", files)))
    results, text = done["results"], done["text"]

    (_, average), *_ = seeing.pictures(done["page"], "8 training patches")
    face = inner_faces(orl.images).mean(axis=0)
    middle = inner_faces(list(scenes.values())).mean(axis=0)
    assert seeing.correlation(average, face) > 0.7 > seeing.correlation(middle, face)
    rows = rows_of(photos.whole_heads(load_faces(data)))
    delta, _ = distances(rows[np.arange(12) // 4 != np.random.default_rng(0).choice(3)], TEST, 7)
    assert results["roc_area_of_delta"] == pytest.approx(area(delta), abs=1e-3)
    assert results["roc_area"] > 0.85 and "for K = 7" in text

    (searched,) = results["photos"]
    assert max(shared(*pair) for pair in combinations(searched["boxes"], 2)) < 0.2
    assert [one["name"] for one in results["skipped"]] == ["cut.pgm", "tiny.pgm"]
    assert "<b>.pgm. The likeness" in text and "under 25 pixels" in text and "NASA" not in text


def test_it_needs_no_names_and_its_map_has_the_nearest_window(orl, tmp_path):
    heads = orl.images[::10]
    data = write(tmp_path / "set", {f"IMG_{n:04}.pgm": head for n, head in enumerate(heads)})
    scene = noise(60, 90).copy()
    scene[31:56, 12:37] = inner_faces(heads).mean(axis=0).round()
    files = {"scene.pgm": scene, "black.pgm": 0 * scene[:25, :25]}
    done = executed("detection", data=str(data), photos=str(write(tmp_path / "new", files)))

    window = scene[31:56, 12:37].reshape(1, -1).astype(float)
    (delta,), _ = distances(rows_of(heads[1:]), window, 20)
    expected = {"left": 12, "top": 31, "side": 25, "delta": delta}
    assert done["results"]["photos"][1]["least_delta"] == pytest.approx(expected, rel=0.01)
    assert "holds 40 images, each" in done["text"] and "patch that was held out" in done["text"]
