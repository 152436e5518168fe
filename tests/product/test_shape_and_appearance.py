"""The lesson on shape and appearance, against SciPy, scikit-image and scikit-learn."""

import re
from dataclasses import replace

import numpy as np
import pytest
from byhand import opened
from helpers import encoded, write
from inprocess import curves, executed
from matplotlib.path import Path
from scipy.spatial import ConvexHull, procrustes
from skimage.transform import PiecewiseAffineTransform, warp
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin

import facepca

NAME = "shape_and_appearance"
ORL = facepca.load_landmarks(size="23x28")


def part(chosen):
    return replace(
        ORL, faces=ORL.faces[chosen], images=ORL.images[chosen], points=ORL.points[chosen]
    )


def run_on(marked, *edits, **given):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(facepca, "load_landmarks", lambda *_, **__: marked)
        return executed(NAME, None, *edits, **given)


def folder_of(path, names, positions, colour=False):
    for name, i in zip(names, positions, strict=True):
        image = ORL.images[i]
        if colour:
            image = np.dstack([image, image // 2, image // 4])
        lines = "".join(f"{x} {y}\n" for x, y in ORL.points[i])
        write(path, {f"{name}.png": encoded(image, "png"), f"{name}.tem": f"70\n{lines}"})
    return str(path)


@pytest.fixture(scope="module")
def done():
    return run_on(ORL, train="1-2", gallery="1-2", test="3-10")


def flat(arrays):
    return arrays.reshape(len(arrays), -1).astype(float)


def test_alignment_is_procrustes_and_the_mean_is_that_of_the_aligned_shapes(done):
    mean = done["mean_shape"]
    for points, shape in zip(done["points"][::50], done["shapes"][::50], strict=True):
        scale = np.square(mean - mean.mean(axis=0)).sum()
        assert np.square(shape - mean).sum() / scale == pytest.approx(procrustes(mean, points)[2])
    assert procrustes(mean, done["shapes"][done["examples"]].mean(axis=0))[2] < 1e-8


def test_the_warp_is_piecewise_affine(done):
    target, source = (np.vstack([p, done["anchors"]]) for p in (done["mean_shape"], ORL.points[7]))
    if hasattr(PiecewiseAffineTransform, "from_estimate"):
        transform = PiecewiseAffineTransform.from_estimate(target, source)
    else:
        transform = PiecewiseAffineTransform()
        transform.estimate(target, source)
    expected = warp(ORL.images[7], transform, mode="edge", preserve_range=True)
    np.testing.assert_allclose(done["appearances"][7], expected, atol=1e-3)


def test_the_errors_and_their_curves(done):
    examples, new, images, points = (done[name] for name in ("examples", "new", "images", "points"))
    pixels = np.argwhere(np.ones((28, 23)))[:, ::-1]
    outlines = [Path(own[ConvexHull(own).vertices]) for own in points[new]]
    inside = np.array([outline.contains_points(pixels) for outline in outlines])

    def rebuilt(arrays, k):
        model = PCA(k, svd_solver="full").fit(flat(arrays[examples]))
        rows = model.inverse_transform(model.transform(flat(arrays[new])))
        return rows.reshape(arrays[new].shape)

    def error(pictures):
        return np.sqrt(np.mean(flat(np.array(pictures) - images[new])[inside] ** 2))

    # Of 30 numbers, four are the pose.
    parts = zip(
        rebuilt(done["appearances"], 21), rebuilt(done["shapes"], 5), points[new], strict=True
    )
    ours = [done["warped"](a, done["mean_shape"], done["aligned"](s, own)) for a, s, own in parts]
    rows = done["results"]["reconstruction"]
    assert rows[2] == pytest.approx(
        {
            "n_components": 30,
            "plain": error(rebuilt(images, 30)),
            "shape_and_appearance": error(ours),
        },
        rel=1e-3,
    )
    lines = curves(done.charts("The error on")[0])
    for key, label in done["names_of_ways"].items():
        np.testing.assert_allclose(lines[label], [(row["n_components"], row[key]) for row in rows])
    _, plain, in_parts = rows[-1].values()
    said = rf"appearance rebuilds .* {in_parts:.1f} grey levels, against {plain:.1f} for plain"
    assert re.search(said, done["finding"])


def test_recognition_is_the_nearest_neighbour_after_a_pca_of_the_training_images(done):
    subjects, numbers = ORL.faces.subjects, ORL.faces.numbers
    arrays = {"plain": ORL.images, "shape": done["shapes"], "shape_free": done["appearances"]}

    def accuracy(method, known):
        rows = flat(arrays[method])
        rows = PCA(50, svd_solver="full").fit(rows[numbers <= 2]).transform(rows)
        nearest = pairwise_distances_argmin(rows[numbers > 2], rows[known])
        return np.mean(subjects[known][nearest] == subjects[numbers > 2])

    for key, galleries in [
        ("recognition", [numbers <= 2]),
        ("recognition_from_one_image", [numbers == 1, numbers == 2]),
    ]:
        rows = done["results"][key]
        assert [row["method"] for row in rows] == list(arrays)
        for row in rows:
            expected = np.mean([accuracy(row["method"], known) for known in galleries])
            assert row["accuracy"] == pytest.approx(expected)
        for row in rows[1:]:
            assert row["gain"]["difference"] == pytest.approx(row["accuracy"] - rows[0]["accuracy"])


def test_the_finding_gives_both_accuracies_and_is_significant_only_where_the_test_is(done):
    plain, _, warped = (
        done["words"].percent(r["accuracy"]) for r in done["results"]["recognition"]
    )
    said = f"gallery, the accuracy is {plain} on the images as they are and {warped} on the warped"
    assert said in done["finding"] and "not significant" not in done["finding"]
    assert plain in done["text"] and warped in done["text"]
    assert ", significant" not in run_on(part(slice(40)))["finding"]


def test_test_images_and_new_people_shape_no_model():
    marked = part(slice(100))
    first = run_on(marked)
    unseen = (marked.faces.numbers <= 2) | np.isin(marked.faces.subjects, first["new_people"])
    images, points = marked.images.copy(), marked.points.copy()
    images[unseen], points[unseen] = ORL.images[-unseen.sum() :], ORL.points[-unseen.sum() :]
    second = run_on(replace(marked, images=images, points=points))

    assert set(first["faces"].subjects[first["new"]]) == set(first["new_people"])
    np.testing.assert_array_equal(first["mean_shape"], second["mean_shape"])
    for model in ("shape_model", "appearance_model", "plain_model"):
        np.testing.assert_allclose(first[model].components_, second[model].components_)


def test_the_pictures(done):
    def sharpness(model):
        return np.abs(np.diff(model.mean_.reshape(28, 23)[8:24, 5:18], axis=0)).mean()

    assert sharpness(done["appearance_model"]) > 1.5 * sharpness(done["plain_model"])
    ends = done["images"][[done["first"], done["second"]]]
    np.testing.assert_allclose(done["morphed"][::4], ends, atol=1e-6)
    rng = np.random.default_rng(0)
    model = done["shape_model"]
    invented = model.transform([done["invented"](model, rng) for _ in range(3000)])
    np.testing.assert_allclose(invented.var(axis=0), model.eigenvalues_, rtol=0.15)


@pytest.mark.parametrize("sizes", [[2, 2, 2], [1, 7, 3, 10, 1, 2], [1] * 5])
def test_small_sets_in_colour(tmp_path, sizes):
    positions = [10 * who + n for who, size in enumerate(sizes) for n in range(size)]
    names = [f"p{i // 10}/{i % 10}" for i in positions]
    done = executed(NAME, data=folder_of(tmp_path, names, positions, colour=True))
    assert not re.search(r"\bnan\b|np\.", done["text"] + done["finding"])
    assert done["results"]["points"] == 70 and done["results"]["reconstruction"][0]["plain"] > 0
    assert bool(done["results"]["recognition"]) == (max(sizes) > 1)
    assert ("not an even one" in done["finding"]) == (sum(sizes) < 10)
    red, green, _ = done["appearances"].mean(axis=(0, 1, 2))
    assert red > 1.9 * green


def test_names_that_say_nothing_and_then_labels(tmp_path):
    positions = [10 * who + n for who in range(4) for n in range(3)]
    data = folder_of(tmp_path, [f"IMG_{n:04}" for n in range(12)], positions)
    assert "counts as a person of its own" in executed(NAME, data=data)["text"]
    assert executed(NAME, data=data, labels=3)["results"]["recognition"][0]["total"] == 4


def test_a_large_set_is_thinned():
    done = run_on(ORL, ("20, 400))", "20, 50))"))
    assert max(map(len, [*done["roles"], done["examples"]])) == 50
    assert "a random part of it" in done["text"] and len(done["faces"]) < 200
    assert set(done["faces"].numbers[done["roles"].test]) == {1, 2}


def test_without_landmarks_it_says_how_to_get_them(tmp_path):
    done = executed(NAME, data=str(write(tmp_path, ["a/1.pgm", "b/1.pgm"])))
    assert done["stopped"] and ".pts" in done["finding"] and done["results"] == {"points": 0}


def test_an_edited_cell_changes_its_table():
    with opened(NAME, include="first 6 subjects", size="23x28") as desk:
        desk.run_all()
        before = desk.run("def error_of")
        desk.edit("for_shape = n // 6", "for_shape = n // 2")
        assert desk.run("def error_of") != before
        assert "n = 15" in desk.edit("counts = [10, 20,", "counts = [10, 15,")
