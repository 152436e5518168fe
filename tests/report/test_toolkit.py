import csv
import io
from collections import Counter

import numpy as np
from helpers import AWKWARD, noise
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import facepca
from facepca import Eigenfaces, FaceSet, Matches, report
from facepca.report import charts, words
from facepca.report.blocks import over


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


def test_a_chart_shows_any_label_and_any_flat_data(monkeypatch):
    legends, add = [], charts._add_legend
    monkeypatch.setattr(charts, "_add_legend", lambda a: (add(a), legends.extend(a.figure.legends)))
    flat = charts.Line([1], [1.0])
    assert "<b>" not in charts.lines({"a$_$b": flat, "_bob": flat}, "<b>", charts.percent("y"))
    charts.histograms({"_all alike": [1.0] * 5}, "x", {"mark": 1.0})
    shown = [[text.get_text().strip() for text in legend.get_texts()] for legend in legends]
    assert shown == [["a$_$b", "_bob"], ["_all alike", "mark"]]


def test_halves_round_one_way():
    assert [words.percent(n / 80) for n in (69, 71, 73)] == ["86.3%", "88.8%", "91.3%"]
    assert [words.points(x) for x in (0.0125, -0.0125, -1e-9, 2e-4)] == [
        "+1.3",
        "−1.3",
        "0.0",
        "+0.02",
    ]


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
    assert "fewer than 4 gallery images of s2 (0)" in words.of_split(faces, split)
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


def test_an_export_has_every_chart_picture_and_table(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEPCA_EXPORT", str(tmp_path))
    monkeypatch.setattr("facepca.report.export._counts", Counter())
    monkeypatch.setattr("facepca.report.export._tables", [])
    chart, image = charts.lines({"": charts.Line([1, 2], [3, 4])}, "K", "Loss"), noise(300, 250)
    face = report.titled("One", report.pictures.faces([image], ["../ada"]))
    rows = [[name, over("50%", "±1")] for name in ("a_b", "=1+1")]
    report.show(report.figure("Both.", chart, face), report.table("Rates.", ["Who", "Rate"], rows))
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "figure-1-1-ada.png",
        "figure-1-1-loss-against-k.pdf",
        "table-1.csv",
        "table-1.tex",
    ]
    np.testing.assert_array_equal(Image.open(tmp_path / "figure-1-1-ada.png"), image)
    pdf = (tmp_path / "figure-1-1-loss-against-k.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Subtype /Image" not in pdf
    assert "'=1+1,50% (±1)" in (tmp_path / "table-1.csv").read_text("utf-8")
    assert r"{a\_b} & {50\% (" in (tmp_path / "table-1.tex").read_text("utf-8")
