"""The notebooks `detection` and `recognize_photos`, on small sets."""

from itertools import combinations

import numpy as np
import pytest
import seeing
from helpers import distinct_people, noise, photograph, write, write_faces
from inprocess import executed
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from facepca import load_faces, photos
from facepca.methods import inner_faces


def report(name, data, **given):
    """The results, the text and the HTML of a run."""
    done = executed(name, data=str(data), **{key: str(value) for key, value in given.items()})
    return done["results"], f"{done['finding']} {done['text']}", done["page"]


def shared(one, other):
    """The share of the smaller window that the other covers."""
    width, height = (
        max(0, min(b[edge] + b["side"] for b in (one, other)) - max(one[edge], other[edge]))
        for edge in ("left", "top")
    )
    return width * height / min(one["side"], other["side"]) ** 2


@pytest.mark.slow
def test_detection_learns_from_the_faces_of_uncropped_images(orl, tmp_path):
    corners = np.random.default_rng(0).integers(0, 140, (12, 2))
    scenes = {
        f"p{n % 3}/{n}.pgm": np.pad(face, [(at, 140 - at) for at in corner], constant_values=45)
        for n, (face, corner) in enumerate(zip(orl.images[:120:10], corners, strict=True))
    }
    data = write(tmp_path / "set", scenes)
    files = {"<b>.pgm": scenes["p0/0.pgm"], "tiny.pgm": noise(9, 9), "cut.pgm": b"P5 9 9 255 "}
    results, text, page = report("detection", data, photos=write(tmp_path / "new", files))

    (_, average), *_ = seeing.pictures(page, "8 training patches")
    face, middle = (inner_faces(of).mean(axis=0) for of in (orl.images, list(scenes.values())))
    assert seeing.correlation(average, face) > 0.7 > seeing.correlation(middle, face)
    rows = inner_faces(photos.whole_heads(load_faces(data))).reshape(12, -1).astype(float)
    rows = rows[np.arange(12) // 4 != np.random.default_rng(0).choice(3)]
    patches, is_face = photos.samples.faces_and_others()
    pca, flat = PCA(7).fit(rows), patches.reshape(200, -1)
    delta = np.linalg.norm(flat - pca.inverse_transform(pca.transform(flat)), axis=1)
    assert results["roc_area_of_delta"] == pytest.approx(roc_auc_score(is_face, -delta), abs=1e-3)
    assert results["roc_area"] > 0.85 and "δ uses 7 eigenfaces" in text

    (searched,) = results["photos"]
    assert max(shared(*pair) for pair in combinations(searched["boxes"], 2)) < 0.2
    assert [one["name"] for one in results["skipped"]] == ["cut.pgm", "tiny.pgm"]
    assert "<b>.pgm. The likeness" in text and "under 25 pixels" in text and "NASA" not in text


def test_detection_needs_no_names_and_its_map_has_the_nearest_window(orl, tmp_path):
    heads = orl.images[::10]
    data = write(tmp_path / "set", {f"IMG_{n:04}.pgm": head for n, head in enumerate(heads)})
    patches, scene = inner_faces(heads), noise(60, 90).copy()
    scene[31:56, 12:37] = patches.mean(axis=0).round()
    files = {"scene.pgm": scene, "black.pgm": 0 * scene[:25, :25]}
    results, text, _ = report("detection", data, photos=write(tmp_path / "new", files))

    pca, window = PCA(20, svd_solver="full"), scene[31:56, 12:37].reshape(1, -1).astype(float)
    pca.fit(patches[1:].reshape(39, -1).astype(float))
    delta = np.linalg.norm(window - pca.inverse_transform(pca.transform(window)))
    expected = {"left": 12, "top": 31, "side": 25, "delta": delta}
    assert results["photos"][1]["least_delta"] == pytest.approx(expected, rel=0.01)
    assert "holds 40 images, each" in text


def test_photographs_are_aligned_from_their_originals_and_each_face_is_named(orl, tmp_path):
    known = orl[:60][orl.numbers[:60] <= 3]
    names = [name.replace("s2/", "a$_$&b/") for name in known.names]
    data = write(tmp_path / "set", {n: photograph(known.images[i], i) for i, n in enumerate(names)})
    heads = [np.pad(orl.images[20], 102), np.pad(orl.images[10].repeat(2, 0).repeat(2, 1), 46)]
    files = {
        "<b>.pgm": np.hstack(heads),
        "one.pgm": photograph(orl.images[300], 1),
        "wall.pgm": 0 * orl.images[0],
    }
    results, text, page = report("recognize_photos", data, photos=write(tmp_path / "new", files))

    given, aligned = (results["alignment"][stage]["accuracy"] for stage in ("as given", "aligned"))
    assert aligned > given + 0.3 and "11 eigenfaces" in text
    assert [row["subject"] for row in results["photos"]] == ["a$_$&b", "s3", None, None]
    assert "Of 3 new faces, 2 got a name: a$_$&b, s3" in text and "wall.pgm it is blank" in text
    assert page.index("of your photographs") < page.index("The face&#39;s box")
    assert [label for label, _ in seeing.pictures(page, "of your photographs")] == [
        "a$_$&b, s3",
        "unknown",
    ]
    assert results["threshold_on_safe_side"] and "too small to measure" in text


def test_a_demonstration_shows_only_what_its_data_supports(tmp_path):
    people = distinct_people(subjects=2, each=1)
    data = write(write_faces(tmp_path / "set", people), {"s1/2.pgm": people.images[0]})
    results, text, _ = report("recognize_photos", data, method="eigenfaces")
    assert (results["photos"], results["alignment"]) == ([], {})
    assert "Of 0 new faces" in text
    assert "too few to show" in text
    assert "developed on" not in text and "What became" not in text
