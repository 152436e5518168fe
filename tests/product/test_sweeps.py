"""A sweep's folder holds one sweep: it grows, is replaced whole, or is left alone."""

import csv
import shutil

import pytest
from helpers import command, distinct_people, prose, write_faces

pytestmark = pytest.mark.slow


def rows_in(folder):
    return list(csv.DictReader((folder / "summary.csv").read_text("utf-8-sig").splitlines()))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def seeds(folder, values, *more, status=0):
    options = ["--data", "faces", "-p", "protocol", "random", "--sweep", "seed", values, *more]
    return command("run", "experiment_a", *options, cwd=folder, status=status)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    write_faces(folder / "faces", distinct_people(spread=120))
    seeds(folder, "1-2", "--export", "--out", "key")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_a_sweep_keeps_the_values_that_work(tmp_path):
    sweep = ["--sweep", "n_components", "5,10,500", "--export", "--out", tmp_path]
    assert "159 eigenfaces" in command("run", "experiment_a", *sweep, status=2).stderr
    assert [(row["n_components"], row["correct"], row["total"]) for row in rows_in(tmp_path)] == [
        ("5", "50", "80"),
        ("10", "70", "80"),
        ("500", "", ""),
    ]
    page, text = (tmp_path / "summary.html").read_text("utf-8"), prose(tmp_path, "summary")
    assert 'href="n_components-10/experiment_a.html"' in page and "<img" in page
    assert "chosen on the test images" in text and "1 of the 3 runs failed" in text
    exported = [path.suffix for path in (tmp_path / "n_components-5/experiment_a").iterdir()]
    report = (tmp_path / "n_components-5/experiment_a.html").read_text("utf-8")
    assert exported.count(".pdf") + exported.count(".png") == report.count("<img") - 1  # imshow
    assert exported.count(".tex") == exported.count(".csv") == report.count("<table")
    assert 'href="../summary.html"' in report


def test_the_summary_says_what_it_rests_on_and_no_seed_is_best(original):
    text = prose(original / "key", "summary")
    assert "data faces, checksum" in text and "protocol random, K 23, metric mahalanobis" in text
    assert "best" not in text and "highest" not in text and "same split" not in text
    assert {row["data"] for row in rows_in(original / "key")} == {"faces"}


def test_later_values_join_the_earlier_ones(folder):
    before = rows_in(folder / "key")
    seeds(folder, "10,0", "--out", "key")
    after = rows_in(folder / "key")
    assert [row["seed"] for row in after] == ["0", "1", "2", "10"] and after[1:3] == before


def test_an_edited_export_is_refused_before_anything_runs(folder):
    (folder / "key/seed-2/experiment_a/table-1.csv").write_text("my marks")
    before = snapshot(folder)
    done = seeds(folder, "1-2", "-p", "n_components", 3, "--export", "--out", "key", status=2)
    assert "was edited" in done.stderr and not done.stdout and snapshot(folder) == before


def test_other_settings_replace_all_the_values_or_none(folder):
    before = snapshot(folder)
    done = seeds(folder, "2-3", "-p", "n_components", 3, "--out", "key", status=2)
    assert "seed-1 has another n_components" in done.stderr and not done.stdout
    assert snapshot(folder) == before
    seeds(folder, "1-2", "-p", "n_components", 3, "--out", "key")
    assert [row["n_components"] for row in rows_in(folder / "key")] == ["3", "3"]


def test_other_faces_of_the_same_name_do_not_join(folder):
    write_faces(folder / "faces", distinct_people(seed=1))
    before = snapshot(folder)
    assert "another set of faces" in seeds(folder, "3", "--out", "key", status=2).stderr
    assert snapshot(folder) == before


def test_another_sweep_gets_another_default_folder(folder):
    seeds(folder, "1")
    seeds(folder, "2", "-p", "metric", "cosine")
    found = {path.name: rows_in(path)[0]["metric"] for path in (folder / "reports").iterdir()}
    assert found == {"faces": "mahalanobis", "faces-2": "cosine"}


def test_both_splits_of_c_are_named_and_so_is_a_split_that_no_seed_changes(tmp_path):
    command("run", "experiment_c", "-p", "repeats", 2, "--sweep", "seed", "1-2", "--out", tmp_path)
    text = prose(tmp_path, "summary")
    assert "First split: 88.8%" in text and "Second split: 86.3%" in text
    assert "every seed the same split" in text and "-p protocol random" in text


def test_a_key_keeps_its_rows_when_its_edited_summary_is_moved_away(folder):
    (folder / "key/summary.csv").write_text("marks")
    assert "Move it" in seeds(folder, "3", "--out", "key", status=2).stderr
    (folder / "key/summary.csv").rename(folder / "marks.csv")
    seeds(folder, "3", "--out", "key")
    assert [row["seed"] for row in rows_in(folder / "key")] == ["1", "2", "3"]
