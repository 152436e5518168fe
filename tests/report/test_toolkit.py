import csv
import io

import numpy as np
import pytest
from helpers import AWKWARD, encoded, noise
from IPython.core.formatters import DisplayFormatter

import facepca
from facepca import Eigenfaces, FaceSet, InputError, Matches, report
from facepca.notebook.parameters import coerce, declared, without_folders
from facepca.notebook.record import plain
from facepca.photos import samples
from facepca.report import charts, words
from facepca.report.explorer import Explorer


@pytest.mark.parametrize(
    ("name", "text", "default", "value"),
    [
        ("crop", "true", False, True),
        ("crop", "False", False, False),
        ("n_components", "0.9", 50, 0.9),
        ("n_components", "20", 50, 20),
        *(("counts", text, [1], [5, 10]) for text in ("[5,10]", "5,10", "5 10", "(5, 10)")),
        ("counts", 5, [1], [5]),
        ("train", "1,2", "3-6", "1,2"),
        ("standardize", "None", None, None),
        ("repeats", "5", None, 5),
        ("size", "92x112", None, "92x112"),
        ("include", "007", None, "007"),
        *(("data", text, None, text) for text in ("007", "2024", "None")),
    ],
)
def test_text_becomes_the_type_of_the_default(name, text, default, value):
    found = coerce(name, text, default)
    assert found == value and type(found) is type(value)


@pytest.mark.parametrize(
    ("text", "default"), [("maybe", False), ("ten", 5), ("nan", 0.5), ("1,x", [1])]
)
def test_text_that_cannot_is_refused(text, default):
    with pytest.raises(InputError, match="setting must be"):
        coerce("setting", text, default)


def test_a_folder_that_papermill_took_for_a_number_is_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("007", "2024_01"):
        (tmp_path / name).mkdir()
    assert [coerce("data", number, None) for number in (7, 202401)] == ["007", "2024_01"]
    (tmp_path / "7").mkdir()
    with pytest.raises(InputError, match="could be any"):
        coerce("data", 7, None)


def test_declarations_and_paths():
    assert declared('a = "é#"  # why\n%time\nb: int = 2') == {"a": ("é#", "why"), "b": (2, "")}
    assert [without_folders(*p) for p in [("data", "/home/ada/faces/"), ("train", "fa/*")]] == [
        "faces",
        "fa/*",
    ]


def test_records_are_strict_json():
    assert plain({1: np.array([np.nan, 1 / 3]), "b": (np.True_,)}) == {
        "1": [None, 0.3333333333],
        "b": [True],
    }


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    faces = FaceSet.from_arrays(noise(len(AWKWARD), 2, 2), AWKWARD)
    report.save_csv(
        Matches.from_distances(faces, faces, 1 - np.eye(len(faces))), tmp_path / "a.csv"
    )
    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig"))))
    assert {row["predicted"] for row in rows} == {
        "'=1+1" if name == "=1+1" else name for name in AWKWARD
    }
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_a_chart_takes_any_label_and_any_flat_data():
    flat = charts.Line([1], [1.0])
    assert "<b>" not in charts.lines({"a$_$b": flat, "_bob": flat}, "<b>", charts.percent("y"))
    assert "image/png" in charts.histograms({"all alike": [1.0] * 5}, "x", {"mark": 1.0})


def test_words_never_round_to_all_or_none():
    assert [words.percent(x) for x in (1, 0.99996, 0.0001, 0)] == [
        "100.0%",
        "99.996%",
        "0.010%",
        "0.0%",
    ]


def test_the_split_says_who_lacks_images(orl):
    faces = orl[~((orl.subjects == "s2") & (orl.numbers > 6))]
    split = faces.split("3-6", "7-10", "1-2")
    assert "fewer than 4 gallery images: s2 (0)" in words.of_split(faces, split)
    matches = facepca.identify(Eigenfaces().fit(split.train.images), *split[1:])
    assert matches.total == 78 and "2 test images, of s2" in words.cautions(matches)


def test_rich_displays(split_a):
    model = Eigenfaces(50).fit(split_a.train.images)
    shown = {
        "160 images of 40": split_a.train,
        "50 eigenfaces": model,
        "71 of 80": facepca.identify(model, *split_a[1:]),
    }
    for text, thing in shown.items():
        html = DisplayFormatter().format(thing)[0]["text/html"]
        assert text in html and html.count("<img") == 8
    assert list(DisplayFormatter().format(Eigenfaces())[0]) == ["text/plain"]


def test_the_explorer_refits_nothing(split_a, monkeypatch):
    explorer = Explorer(split_a)
    monkeypatch.setattr(Eigenfaces, "fit", None)
    assert "error 0.0" in explorer.rebuild(1, 159) and "error 0.0" not in explorer.rebuild(1, 20)
    assert explorer.walk(1, 2.0) != explorer.walk(1, -2.0)
    assert explorer.morph("s1", "s2", 0.2) != explorer.morph("s1", "s2", 0.8)
    assert sum("Right" in explorer.rank(n, "mahalanobis", 50) for n in range(1, 81)) == 71
    assert "100.0% misses and 0.0% false accepts" in explorer.threshold(0.0)
    for content, text in [
        (encoded(samples.portraits()["Grace Hopper"], "jpeg"), "its projection"),
        (b"no", "cannot be used"),
    ]:
        view = explorer.photograph([{"name": "<me>.jpg", "content": memoryview(content)}])
        assert text in view and "&lt;me&gt;.jpg" in view
