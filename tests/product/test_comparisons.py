"""The notebooks `methods` and `robustness`, on small sets."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
from byhand import opened
from helpers import command, distinct_people, encoded, prose, record, write, write_faces
from inprocess import bars, curves, executed
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import facepca
from facepca import InputError, make_recognizer, studies
from facepca.report import words

YALE = "centerlight glasses happy leftlight noglasses normal rightlight sad sleepy surprised wink"
# Two lamps in each subset, near its ends.
LAMPS = dict(zip([0, 12, 13, 25, 26, 51, 52, 77, 78, 130], "1122334455", strict=True))


def yale_b(folder):
    faces = distinct_people(subjects=3, each=10, spread=130)
    names = (f"yaleB0{s}/yaleB0{s}_P00A+{a:03}E+00.pgm" for s in "123" for a in LAMPS)
    return write(folder, dict(zip(names, faces.images, strict=True)))


FACES = distinct_people(12, 6, spread=120)
SLOPES = ('# "vertical slopes"', '"vertical slopes"')


def right(gallery, test, features=lambda images: images, metric="euclidean"):
    rows = (features(p.images.astype(float)).reshape(len(p), -1) for p in (gallery, test))
    return gallery.subjects[cdist(*rows, metric).argmin(axis=0)] == test.subjects


def slopes(images):
    return np.diff(images, axis=1)


def test_the_chart_of_gains_and_a_method_of_ones_own():
    given = {"methods": ["pixels"], "baseline": "pixels", "protocol": "random"}
    corner = ('    # "PCA of', '    "corner": lambda images: images[:, :3, :3],  # ')
    done = executed("methods", FACES, SLOPES, corner, **given)
    _, gallery, test = done["split"]
    base = right(gallery, test).mean()
    expected = {
        "corner": right(gallery, test, lambda images: images[:, :3, :3]).mean() - base,
        "vertical slopes": right(gallery, test, slopes).mean() - base,
    }
    drawn = {name.lower(): bar for name, bar in bars(*done.charts("The gain over")).items()}
    assert all(expected.values()) and drawn.keys() == expected.keys()
    for row in done["results"]["methods"][1:]:
        value, low, high = drawn[row["method"]]
        assert low < value == pytest.approx(expected[row["method"]]) and value < high
        assert row["gain"]["difference"] == pytest.approx(value)
    assert "slopes" not in executed("methods", FACES, **given)["text"]


def test_a_disturbance_of_ones_own_reaches_every_table_and_chart():
    given = {"methods": ["pixels"], "baseline": "pixels"}
    gone = ('    "scale": Disturbance', '    # "scale": Disturbance')
    done = executed("robustness", FACES, SLOPES, ('# "blur"', '"blur"'), gone, **given)
    _, gallery, test = done["split"]
    blurred = {
        a: replace(test, images=gaussian_filter(test.images.astype(float), (0, a, a)))
        for a in (0, 1, 2, 4)
    }
    expected = [(a, right(gallery, one, slopes).mean()) for a, one in blurred.items()]
    np.testing.assert_allclose(curves(*done.charts("Blur"))["vertical slopes"], expected)
    moderate = {r["tested"]: r for r in done["results"]["moderate"] if r["method"] == "pixels"}
    assert moderate["blur 2"]["correct"] == right(gallery, blurred[2]).sum()
    assert "blur 2" in done["text"].lower() and "scale" not in done["text"].lower()
    assert "develop" not in done["text"]


@pytest.mark.parametrize("name", ["methods", "robustness"])
def test_metric_reaches_the_methods_that_take_it(name):
    given = {"methods": ["pixels"], "baseline": "pixels", "protocol": "random"}
    done = executed(name, FACES, metric="cityblock", **given)
    row = done["results"]["methods" if name == "methods" else "moderate"][0]
    assert row["metric"] == "cityblock"
    assert row["correct"] == right(*done["split"][1:], metric="cityblock").sum()
    with pytest.raises(InputError, match="standardize"):
        executed(name, FACES, standardize="image", methods=["lbp"], baseline="lbp")


def test_robustness_learns_from_the_training_images_alone():
    done = executed("robustness", FACES, methods=["eigenfaces_euclidean"], n_components=3)
    train, gallery, test = done["split"]
    pca = PCA(3, svd_solver="full").fit(train.images.reshape(len(train), -1).astype(float))
    learnt = done["fitted"].recognizers["eigenfaces_euclidean"].space_
    np.testing.assert_allclose(learnt.mean_, pca.mean_)
    hits = right(gallery, test, lambda images: pca.transform(images.reshape(len(images), -1)))
    assert done["results"]["moderate"][0]["correct"] == hits.sum() < len(test)


def test_robustness_learns_a_real_condition_from_the_plainest_alone():
    moods = np.where(FACES.numbers <= 3, "neutral", "sad").astype(object)
    faces = replace(FACES, conditions={"mood": moods})
    done = executed("robustness", faces, methods=["pixels"], baseline="pixels")
    (row,) = done["results"]["conditions"]
    hits = right(faces[moods == "neutral"], faces[moods == "sad"])
    assert (row["tested"], row["correct"]) == ("sad", hits.sum()) and not hits.all()


@pytest.mark.parametrize(("name", "key"), [("methods", "methods"), ("robustness", "moderate")])
def test_the_finding_names_the_best_method_with_its_accuracy(name, key):
    corner = ('    # "PCA of', '    "corner": lambda images: images[:, :2, :2],  # ')
    done = executed(name, FACES, corner, methods=["pixels"], baseline="corner", protocol="random")
    best, worst = done["results"][key][-2:]
    assert best["method"] == "pixels" and best["accuracy"] > worst["accuracy"]
    assert f"{words.percent(best['accuracy'])}, by “pixels”" in done["finding"]
    assert (
        f"“corner”, {words.points(best['accuracy'] - worst['accuracy'])} points" in done["finding"]
    )


def test_the_finding_of_methods_rests_on_everyone():
    sizes = np.repeat([4, 7] * 5, 7)
    everyone = distinct_people(10, 7, spread=120)
    done = executed("methods", everyone[everyone.numbers <= sizes], methods=["pixels", "ica"])
    assert list(done["tests"]) == [1, 2, 5] and "(2 training images per subject)" in done["finding"]
    assert done.charts("(2 training images)")


def test_the_chart_of_gains_has_ticks_to_read_it_by():
    corner = ('    # "PCA of', '    "corner": lambda images: images[:, :2, :2],  # ')
    done = executed("methods", FACES, corner, methods=["pixels", "correlation"], repeats=2)
    (axes,) = done.charts("The gain over")
    low, high = axes.get_xlim()
    assert sum(low <= tick <= high for tick in axes.get_xticks()) >= 4


@pytest.mark.parametrize(("name", "table"), [("methods", "board = "), ("robustness", "clean = ")])
def test_an_edited_method_gets_its_new_result_from_the_cell_of_the_table(name, table):
    given = {"methods": ["pixels"], "baseline": "pixels", "protocol": "random"}
    with opened(name, FACES, **given) as desk:
        desk.sources = [source.replace(*SLOPES) for source in desk.sources]
        desk.run_all()
        before = desk.run(table)
        desk.edit("np.diff(images, axis=1)", "images[:, :2, :2]")
        after = desk.run(table)
        assert before != after
        fresh = desk.run_all()[desk.place(table)]
    assert after.partition("rank-1")[2] == fresh.partition("rank-1")[2] != ""


def test_an_edited_disturbance_reaches_the_table_and_a_bare_function_gets_advice():
    with opened("robustness", FACES, methods=["pixels"], baseline="pixels") as desk:
        desk.run_all()
        desk.edit('Disturbance("shift", (0, 0.05, 0.1, 0.15)', "Disturbance(blur, (0, 4, 9, 12)")
        assert "shift 900%" in desk.run("clean = ")
        _, gallery, test = desk["split"]
        blurred = replace(
            test, images=gaussian_filter(test.images.astype(float), (0, 9, 9)).round()
        )
        found = desk["moderate"].tests["shift 900%"]["pixels"].scores
        assert found.hits == right(gallery, blurred).sum()

        desk.edit('# "blur": Disturbance(blur, (0, 1, 2, 4), "Blur, in pixels")', '"blur": blur')
        with pytest.raises(InputError, match=r'"blur": Disturbance\(blur, \(0, 1'):
            desk.run("clean = ")
        desk.edit('"blur": blur', '"blur": lambda image, amount, rng: image')
        with pytest.raises(InputError, match=r"Disturbance\(lambda image, amount, rng: \.\.\., \("):
            desk.run("clean = ")


@pytest.mark.slow
def test_random_splits_with_a_refusal_a_twin_and_too_few_subjects_in_one_test(tmp_path):
    everyone = distinct_people(subjects=12, each=6, spread=90)
    faces = everyone[(everyone.numbers <= 3) | (np.arange(72) < 24)]
    command(
        *("run", "methods", "--data", write_faces(tmp_path / "set", faces), "--out", tmp_path),
        *("-p", "methods", "eigenfaces,pixels,eigenfaces_euclidean,fisherfaces", "--export"),
        *("-p", "training_sizes", "1,5", "-p", "repeats", 3, "-p", "baseline", "pixels"),
    )
    results, text = record(tmp_path, "methods")["results"], prose(tmp_path, "methods")
    rows = [row for row in results["methods"] if row["method"] == "eigenfaces"]
    table = (tmp_path / "methods" / "table-2.csv").read_text("utf-8")
    for row, n in zip(rows, (1, 5), strict=True):
        splits = studies.random_splits(faces, n, 3)
        plain = [studies.match(make_recognizer("eigenfaces"), *one.of(faces)) for one in splits]
        assert row["correct"] == sum(matches.hits for matches in plain)
        assert row["n_components"] == len(splits[0].train) - 1
        assert str(round(100 * row["accuracy"], 6)) in table
    assert "two different training" in results["refused"]["fisherfaces"]
    assert "Why “Fisherfaces” cannot run" in text and "testing 4 of the 12 subjects" in text
    assert re.findall("For “([^.]+)”: with 4 tested", text) == ["5 training images"]
    assert "agree everywhere" in text  # all the eigenfaces keep the order of pixel distances


@pytest.mark.slow
def test_yale_b_by_subset_in_one_command(tmp_path):
    data, out = yale_b(tmp_path / "CroppedYale"), tmp_path / "out"
    chosen = ("-p", "methods", "eigenfaces,tan_triggs,patches,view_based")
    command("run", "methods", "robustness", "--data", data, "--out", out, *chosen)
    faces, subsets = facepca.load_faces(data), np.tile([*LAMPS.values()], 3)
    known, eigenfaces = faces[subsets == "1"], make_recognizer("eigenfaces")
    plain = {s: studies.match(eigenfaces, known, known, faces[subsets == s]).hits for s in "2345"}
    for name in ("methods", "robustness"):
        rows = record(out, name)["results"]["conditions"]
        found = {row["tested"]: row["correct"] for row in rows if row["method"] == "eigenfaces"}
        assert found.pop("together", sum(plain.values())) == sum(plain.values()) and found == plain
        assert prose(out, name).count("were used in developing") == 1
    rows = record(out, "robustness")["results"]["moderate"]
    found = {row["tested"]: row["correct"] for row in rows if row["method"] == "eigenfaces"}
    shifted = studies.disturb(faces[subsets != "1"], "shift", 0.1)
    assert found["shift 10%"] == studies.match(eigenfaces, known, known, shifted).hits
    assert 2 * found["together"] == sum(found.values()) - found["clean"]
    text = prose(out, "robustness")
    assert words.percent(found["together"] / (5 * 24)) in text
    assert "Learnt from subset “1”" in text and "needs a label such as" not in text


@pytest.mark.slow
def test_one_condition_that_all_share_and_more_test_images_than_are_perturbed(tmp_path):
    faces = distinct_people(subjects=6, each=70)
    lines = (f"{n}.pgm,{who},neutral" for n, who in zip(faces.names, faces.subjects, strict=True))
    data = write_faces(tmp_path / "set", faces)
    write(data, {"set.csv": "\n".join(["path,subject,mood", *lines])})
    command(
        *("run", "robustness", "--data", data / "set.csv", "--out", tmp_path),
        *("-p", "methods", "pixels", "-p", "protocol", "random:1"),
    )
    text = prose(tmp_path, "robustness")
    assert "400 of the 414 test images" in text
    assert "needs a label such as" in text and "two subjects share" not in text


@pytest.mark.slow
@pytest.mark.parametrize("name", ["methods", "robustness"])
def test_a_run_in_which_no_method_can_run_stops_with_the_reason(tmp_path, name):
    data = write_faces(tmp_path / "set", distinct_people(subjects=3, each=2))
    chosen = ("-p", "methods", "fisherfaces,regularised_fisherfaces")
    done = command("run", name, "--data", data, "--out", tmp_path, *chosen, status=2)
    assert "No method can run" in done.stderr and "two different training" in done.stderr


@pytest.mark.slow
def test_belhumeurs_table_in_one_command_with_a_method_and_features_of_ones_own(tmp_path):
    faces = distinct_people(subjects=4, each=11, spread=200)
    names = [f"subject0{s}.{kind}" for s, kind in itertools.product("1234", YALE.split())]
    files = {name: encoded(image, "gif") for name, image in zip(names, faces.images, strict=True)}
    data, rows = write(tmp_path / "yalefaces", files), faces.images.reshape(44, -1).astype(float)
    write(tmp_path, {"mine.py": "from sklearn.naive_bayes import GaussianNB\nnb = GaussianNB()"})
    np.savez(tmp_path / "f.npz", names=names, features=rows - rows.mean(axis=1, keepdims=True))
    methods = "eigenfaces_euclidean,without_first_three,correlation,linear_subspace,fisherfaces"
    command(
        *("run", "methods", "--data", data, "--out", tmp_path / "out"),
        *("-p", "protocol", "leave-one-out", "-p", "features", tmp_path / "f.npz"),
        *("-p", "methods", f"{methods},{tmp_path}/mine.py:nb"),
    )
    found = {r["method"]: r for r in record(tmp_path / "out", "methods")["results"]["methods"]}
    assert list(found) == [*methods.split(","), "mine.py:nb", "features"]
    assert {row["total"] for row in found.values()} == {44}
    nearest = (cdist(rows, rows, "correlation") + 9 * np.eye(44)).argmin(axis=0)
    right = (faces.subjects[nearest] == faces.subjects).sum()
    assert found["correlation"]["correct"] == found["features"]["correct"] == right < 44
    for kind in ("html", "json"):
        assert str(tmp_path) not in (tmp_path / "out" / f"methods.{kind}").read_text("utf-8")
