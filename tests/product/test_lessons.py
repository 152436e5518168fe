"""`primer`, `explore`, `views` and `eigenfeatures`, run in this process to reach their names."""

import ast
import re
import sys
from dataclasses import replace
from html import unescape

import nbformat
import numpy as np
import pytest
from helpers import ROOT, distinct_people
from seeing import pictures, shows

import facepca
from facepca import _extras
from facepca.notebook import record
from facepca.photos import Photo, samples
from facepca.report import blocks, live, run

pytestmark = pytest.mark.slow
CLOUD = "[[3, 1.6], [1.6, 1.3]]"


def executed(name, faces, edit=("", ""), **given):
    """The notebook's names, with its HTML as `page`, and as `text` what a reader sees of that."""
    cells = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4).cells
    assert any(edit[0] in cell.source for cell in cells)
    names, outputs = {}, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(facepca, "load_faces", lambda *_, **__: faces)
        for module in (blocks, live, run):
            patch.setattr(module, "display", lambda bundle, raw: outputs.append(bundle))
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            *most, last = ast.parse(cell.source.replace(*edit)).body
            if isinstance(last, ast.Expr):
                last = ast.parse(f"_ = {ast.unparse(last)}").body[0]
            exec(compile(ast.Module([*most, last], []), name, "exec"), names)
            if isinstance(shown := names.pop("_", None), blocks.Block):
                blocks.show(shown)
            if "parameters" in cell.metadata.get("tags", ()):
                names |= given
    page = "".join(output["text/html"] for output in outputs)
    text = " ".join(unescape(re.sub(r"<[^>]+>", " ", page)).split())
    return names | {"page": page, "text": text, "finding": outputs[-1][record.MIMETYPE]["finding"]}


@pytest.mark.parametrize(
    "covariance",
    [[[3, -1.6], [-1.6, 1.3]], [[0, 0], [0, 2]], [[1, 3], [3, 9]], [[0, 0], [0, 0]]],
    ids=str,
)
def test_the_primer_takes_any_covariance(covariance):
    done = executed("primer", distinct_people(3, 4), (CLOUD, str(covariance)))
    share = int(re.search(r"u₁ keeps (\d+)%", done["text"])[1]) / 100
    expected = np.linalg.eigvalsh(covariance)[-1] / (np.trace(covariance) or 1)
    assert share == pytest.approx(expected, abs=0.03)


def test_the_primer_against_a_plain_svd():
    named = np.repeat(["<b>x</b>", "张三", "c"], 10)
    done = executed("primer", replace(distinct_people(3, spread=40), subjects=named))
    rows = done["split"].train.images.reshape(12, -1)
    values = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False) ** 2 / len(rows)
    assert f"With {(values.cumsum() <= 0.9 * values.sum()).sum() + 1} numbers" in done["finding"]
    for row in done["results"]["errors"]:
        expected = pytest.approx(values[row["n_components"] :].sum() / 2, abs=0.51)
        assert row["formula"] == expected and row["training"] == expected
        assert f"{row['formula']:,} {row['training']:,} {row['test']:,}" in done["text"]
    keys = [label for label, _ in pictures(done["page"], "hollow")[1:]]
    assert keys == ["A, <b>x</b>", "B, 张三", "C, c"]


def test_one_eigenface_is_enough_for_the_primer():
    text = executed("primer", distinct_people(2, 2))["text"]
    assert "their 1 eigenface." in text and "no plane" in text and "hollow" not in text


@pytest.fixture(scope="module")
def explore(orl):
    return executed("explore", orl)


def test_a_move_refits_nothing(explore, monkeypatch):
    monkeypatch.setattr(facepca.Eigenfaces, "fit", None)
    sharpen, walk, morph = (explore[name] for name in ("sharpen", "walk", "morph"))
    assert sharpen(1, 159).count("error 0.0<") == 1 and "error 0.0" not in sharpen(1, 20)
    assert walk(1, 2.0).assets[2].uri != walk(1, -2.0).assets[2].uri
    assert morph("s1", "s2", 0.2).assets[1].uri != morph("s1", "s2", 0.8).assets[1].uri
    right = ["is right" in explore["sort_gallery"](n, "mahalanobis", 50) for n in range(1, 81)]
    assert right == explore["matches"].correct.tolist()
    assert "reject rate is 100.0%, and the false accept rate 0.0%" in explore["decide"](0.0)


def test_the_training_image_shows_the_same_subject(explore, split_a):
    for number in (3, 44, 80):
        subject = split_a.test.subjects[number - 1]
        label, picture = pictures(explore["sharpen"](number, 5))[2]
        assert label == f"training image, {subject}"
        assert shows(picture, split_a.train.of(subject).images[0])


def test_a_photograph_is_shown_or_refused_under_its_name(explore):
    shown = explore["photograph"](Photo("<me>.jpg", samples.portraits()["Grace Hopper"]))
    assert "&lt;me&gt;.jpg" in shown and shown.count("<img") == 7
    assert explore["photograph"](Photo("a", None, "it is empty")).startswith("a cannot be used")


def test_explore_runs_whole_without_opencv(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    _extras.opencv.cache_clear()
    done = executed("explore", distinct_people(), gallery="7-10 except subject=s1")
    assert "needs the extra facepca[photos]" in done["text"] and "Six views" in done["finding"]
    stranger = done["sort_gallery"](1, "euclidean", 3)
    assert "The gallery has no image of s1" in stranger and "wrong" not in stranger


def test_one_view_is_compared_with_nothing():
    faces = distinct_people(4, 6, (12, 20))
    symmetric = np.maximum(faces.images, faces.images[:, :, ::-1])
    done = executed("views", replace(faces, images=symmetric))
    assert list(done["spaces"]) == ["frontal"] and "only one eigenspace" in done["finding"]
    assert not re.search("diagonal|minus|One space|significant", done["text"])


def test_views_state_their_k_and_what_was_left_out():
    labelled = replace(distinct_people(4, 6), views=np.array(["<b>", "r", None] * 8, dtype=object))
    done = executed("views", labelled, known="1-3")
    assert "<b>: 4 images, K = 3" in done["text"] and "no view: 8 images" in done["finding"]
    assert "One space, K = 6" in done["text"] and "agree everywhere" in done["text"]
    assert "estimate" not in done["text"]


def test_the_finding_on_regions_is_that_of_the_table():
    done = executed("eigenfeatures", distinct_people(8, spread=30))
    found, tests, split = done["found"], done["tests"], done["split"]
    hidden = [
        facepca.studies.match(facepca.make_recognizer("patches"), *split[:2], tests[name]).accuracy
        for name in ("eyes hidden", "mouth hidden", "random box")
    ]
    assert found["16 patches"]["occluded"].accuracy == pytest.approx(np.mean(hidden))
    assert f"is {np.mean(hidden):.1%} with 16 patches" in done["finding"]
    assert "K = 6 to 30 in each region" in done["text"]  # a patch has as few as six pixels
    for case, gain in done["gains"].items():
        assert ("{} ({})".format(*case) in done["text"]) == gain.agree
    assert any(gain.agree for gain in done["gains"].values())
