"""The figures, charts and findings of experiments (a), (b) and (c), against plain NumPy."""

import re
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from byhand import opened
from helpers import distinct_people
from inprocess import bars, curves, executed
from scipy.spatial.distance import cdist
from scipy.stats import binomtest
from seeing import pictures, shows

from facepca import Eigenfaces, InputError, make_recognizer, studies

FACES = distinct_people(8, spread=110)
A = range(3, 7), range(7, 11), (1, 2)
C = range(1, 5), range(5, 9), (9, 10)
SECOND = {"second_train": "1-4", "second_gallery": "5-8", "second_test": "9-10"}


def plain(train, gallery, test, k, whiten=True, faces=FACES):
    """The eigenfaces, the distances and which test images are right, for these image numbers."""
    rows = faces.images.reshape(len(faces), -1).astype(float)
    train, gallery, test = (np.isin(faces.numbers, part) for part in (train, gallery, test))
    _, s, basis = np.linalg.svd(rows[train] - rows[train].mean(axis=0), full_matrices=False)
    y = rows @ basis[:k].T / (s[:k] / train.sum() ** 0.5 if whiten else 1)
    d = cdist(y[gallery], y[test], "sqeuclidean")
    return basis, d, faces.subjects[gallery][d.argmin(axis=0)] == faces.subjects[test]


def right(roles, k, whiten=True, faces=FACES):
    return plain(*roles, k, whiten, faces)[2]


def percent(fraction):
    return f"{100 * fraction + 1e-9:.1f}%"


def points(difference):
    return f"{100 * difference * (1 + 1e-9):+.1f} points".replace("-", "−")


def wilson(correct):
    interval = binomtest(int(correct.sum()), len(correct)).proportion_ci(method="wilson")
    return pytest.approx(list(interval))


@pytest.fixture(scope="module")
def a():
    return executed("experiment_a", FACES, n_components=6)


def test_a(a):
    basis, d, correct = plain(*A, 6)
    assert 0 < a["results"]["correct"] == correct.sum() < 16
    assert f"{correct.sum()} of 16 test images" in a["finding"]
    assert a["results"]["pooled"]["correct"] == right([range(3, 11), range(3, 11), A[2]], 6).sum()
    (by_hand,) = a["plots"]
    for axes, u in zip(by_hand.axes, basis[:4], strict=True):
        (image,) = axes.images
        assert abs(np.sum(image.get_array() * u.reshape(FACES.shape))) == pytest.approx(1)
        assert axes.yaxis_inverted() and not axes.xaxis_inverted()  # row 0 is at the top
    (matrix,) = a.charts("distance")
    np.testing.assert_allclose(matrix.images[0].get_array(), d, rtol=1e-4)
    assert matrix.lines[0].get_ydata().tolist() == (d.argmin(axis=0) + 1).tolist()


def test_a_shows_one_interval_and_records_the_other(a):
    (table,) = re.findall(r"(?s)<table>.*?</table>", a["page"])
    assert re.findall(r"<th [^>]*>([^<]*)", table) == ["Test images", "Correct", "Accuracy"]
    low, high = a["results"]["interval"]
    assert f"{100 * low:.1f}–{100 * high:.1f}" in table
    assert a["results"]["interval_for_these_people"] == wilson(right(A, 6))


@pytest.mark.parametrize("kind", ["correct", "wrong"])
def test_a_shows_matches_of_the_kind_that_it_says(a, kind):
    labels = [label for label, _ in pictures(a["page"], f"{kind} match")]
    people = [label.split(", ")[1] for label in labels]
    same = {test == gallery for test, gallery in zip(people[::2], people[1::2], strict=True)}
    assert same == {kind == "correct"}


def test_a_shows_each_person_at_full_size(orl):
    done = executed("experiment_a", orl[:30], n_components=3)
    rows = pictures(done["page"], "must all show the same person")
    assert [who for who, _ in rows] == ["s1", "s2", "s3"]
    for who, row in rows:
        assert shows(row, np.hstack(orl.of(who).images[[0, 3, 6, 9]]))


def test_a_describes_its_two_accuracies_differently_when_they_differ():
    done = executed("experiment_a", FACES, n_components=6, standardize="image")
    assert "images as they are" in done["text"] and "standardised per image" in done["finding"]


@pytest.fixture(scope="module")
def b():
    return executed("experiment_b", FACES, component_counts=[2, 5, 12], max_rank=4)


def test_b(b):
    drawn = curves(*b.charts("Accuracy against"))
    for label, whiten in {"Mahalanobis": True, "Euclidean": False}.items():
        expected = [(k, right(A, k, whiten).mean()) for k in (2, 5, 12)]
        np.testing.assert_allclose(drawn[label], expected)
        rows = [row for row in b["results"]["curve"] if row["metric"] == label.lower()]
        np.testing.assert_allclose([(r["n_components"], r["accuracy"]) for r in rows], expected)
    start, end = (percent(right(A, k).mean()) for k in (2, 12))
    assert f"Mahalanobis distance, the accuracy goes from {start} at K = 2 to {end}" in b["finding"]
    assert "This section needs a method" in b["text"]


def test_b_gives_each_difference_its_sign_and_its_verdict(b):
    growth = right(A, 12).mean() - right(A, 2).mean()
    contrast = right(A, 12).mean() - right(A, 12, whiten=False).mean()
    assert growth != 0 != contrast
    assert b["results"]["growth"]["difference"] == pytest.approx(growth)
    assert b["results"]["metric_difference"]["difference"] == pytest.approx(contrast)
    assert f"From K = 2 to K = 12, the accuracy changes by {points(growth)}" in b["text"]
    said = re.escape(f"Mahalanobis minus Euclidean is {points(contrast)}")
    assert re.search(rf"{said} \([^)]*\), which is not significant", b["text"])


def test_b_draws_and_records_the_match_curves(b):
    own = np.arange(16) // 2
    drawn = curves(*b.charts("cumulative match"))
    for k, line in zip((2, 5, 12), drawn.values(), strict=True):
        to_subjects = plain(*A, k)[1].reshape(8, 4, 16).min(axis=1)
        ranks = (to_subjects <= to_subjects[own, range(16)]).sum(axis=0)
        expected = [np.mean(ranks <= r) for r in (1, 2, 3, 4)]
        np.testing.assert_allclose(line, list(enumerate(expected, 1)))
        assert b["results"]["match_curves"][str(k)] == pytest.approx(expected)


def hits(method, k, **settings):
    return studies.match(make_recognizer(method, n_components=k, **settings), *FACES.split()).hits


@pytest.mark.parametrize(
    ("method", "title", "settings", "reached"),
    [
        ("fisherfaces", "Fisherfaces", {}, [2, 7]),
        ("fisherfaces", "Fisherfaces", {"metric": "cityblock", "pca_components": 9}, [2, 7]),
        ("without_first_three", "without first three", {"metric": "cosine"}, [2, 10, 20]),
    ],
)
def test_b_for_another_method(method, title, settings, reached):
    done = executed("experiment_b", FACES, method=method, component_counts=[2, 10, 20], **settings)
    rows = done["results"]["curve"]
    expected = [(k, hits(method, k, **settings)) for k in reached]
    assert [(row["n_components"], row["correct"]) for row in rows] == expected
    assert {row["metric"] for row in rows} == {settings.get("metric", "euclidean")}
    assert f"with “{title}”" in done["finding"]
    assert f"{percent(expected[0][1] / 16)} at K = 2" in done["finding"]


def test_b_keeps_for_eigenfaces_a_k_that_the_method_cannot_reach():
    done = executed("experiment_b", FACES, method="fisherfaces", component_counts=[2, 20])
    expected = [(k, right(A, k).mean()) for k in (2, 7, 20)]
    rows = done["results"]["eigenfaces_curve"]
    np.testing.assert_allclose([(row["n_components"], row["accuracy"]) for row in rows], expected)
    assert "can reach only K = 7, so eigenfaces alone are tried at K = 20" in done["text"]

    both = curves(*done.charts("for each method"))
    np.testing.assert_allclose(both["eigenfaces (Mahalanobis)"], expected)
    fisher = {k: hits("fisherfaces", k) / 16 for k in (2, 7)}
    np.testing.assert_allclose(both["Fisherfaces"], list(fisher.items()))

    gain = fisher[7] - right(A, 7).mean()
    growth = fisher[7] - fisher[2]
    assert gain != 0 != growth
    assert done["results"]["gain"]["difference"] == pytest.approx(gain)
    assert done["results"]["growth"]["difference"] == pytest.approx(growth)
    assert f"“Fisherfaces” minus “eigenfaces (Mahalanobis)” is {points(gain)}" in done["text"]


def test_b_scales_the_usual_counts_to_what_the_method_can_reach():
    results = executed("experiment_b", FACES, method="fisherfaces")["results"]
    for curve in (results["curve"], results["eigenfaces_curve"]):
        assert [row["n_components"] for row in curve] == [1, 2, 3, 5, 6, 7]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": "fisherfaces", "metric": "mahalanobis"}, "(?i)mahalanobis"),
        ({"method": "lbp"}, "that has a K"),
        ({"method": "fischerfaces"}, "Did you mean 'fisherfaces'"),
        ({"pca_components": 5}, "needs the method fisherfaces"),
    ],
)
def test_b_refuses_a_setting_that_cannot_apply(given, message):
    with pytest.raises(InputError, match=message):
        executed("experiment_b", FACES, **given)


def test_b_by_hand_takes_a_new_method_in_its_own_section():
    with opened("experiment_b", FACES, component_counts=[2, 5]) as desk:
        desk.run_all()
        desk.edit("method = None", "method = 'fisherfaces'")
        assert "“Fisherfaces” minus" in desk.run("def method_at")
        desk.run("run.finish")
        assert "with “Fisherfaces”" in desk.banner


@pytest.fixture(scope="module")
def c():
    return executed("experiment_c", FACES, n_components=6, repeats=3)


def test_c(c):
    results = c["results"]
    first, second = right(A, 6), right(C, 6)
    assert (results["baseline"]["correct"], results["correct"]) == (first.sum(), second.sum())
    assert results["pooled"]["correct"] == right([range(1, 9), range(1, 9), C[2]], 6).sum()
    assert results["interval_for_these_people"] == wilson(second)

    difference = second.mean() - first.mean()
    assert 0 != results["difference"] == pytest.approx(difference)
    d = (second.astype(int) - first).reshape(8, 2).sum(axis=1)
    signs = np.array(list(product([-1, 1], repeat=8)))
    assert results["p_value"] == pytest.approx(np.mean(abs(signs @ d) >= abs(d.sum())))
    row = f"{sum(d > 0)} {sum(d < 0)} {sum(d == 0)} {points(difference).split()[0]}"
    assert f"Better Worse The same Difference Test {row}" in c["text"]

    assert re.search(rf"gives {second.sum()} of 16 .* against {first.sum()} of 16", c["finding"])
    assert points(difference) in c["finding"]
    assert "is not significant" in c["finding"] and "no cause to name" in c["finding"]


def test_c_pools_each_split():
    text = executed("experiment_c", FACES, n_components=4, repeats=1)["text"]
    first = right([range(3, 11), range(3, 11), A[2]], 4).sum()
    second = right([range(1, 9), range(1, 9), C[2]], 4).sum()
    assert first != second
    assert f"First, pooled (K = 4, 64 gallery images) {first} of 16" in text
    assert f"Second, pooled (K = 4, 64 gallery images) {second} of 16" in text


def test_c_marks_both_splits_and_tests_each_number(c):
    marks = curves(*c.charts("random splits"))
    assert marks["first split"][0, 0] == right(A, 6).mean()
    assert marks["second split"][0, 0] == right(C, 6).mean()
    drawn = bars(*c.charts("as the test"))
    assert len(c["results"]["by_number"]) == 10
    for number, row in enumerate(c["results"]["by_number"], 1):
        others = [n for n in range(1, 11) if n != number]
        accuracy = right([others, others, [number]], 6).mean()
        assert row["accuracy"] == drawn[f"image {number}"][0] == accuracy


def test_c_gives_each_labels_matches_and_the_accuracy_without_it(c):
    expected = []
    for split, (train, gallery, test) in {"first": A, "second": C}.items():
        nearest = plain(train, gallery, test, 6)[1].argmin(axis=0) % 4
        for place, number in enumerate(gallery):
            rest = [n for n in gallery if n != number]
            accuracy = right([train, rest, test], 6).mean()
            expected.append((split, number, np.sum(nearest == place), accuracy))
            assert (
                f"{split.title()} image {number} {expected[-1][2]} {percent(accuracy)}" in c["text"]
            )
    keys = ("split", "label", "matches", "accuracy_without")
    assert [tuple(map(row.get, keys)) for row in c["results"]["gallery_effects"]] == expected


def test_c_tests_a_label_as_every_shuffle_within_subjects_would(c):
    images = FACES[FACES.numbers <= 3].of("s1", "s2", "s3", "s4", "s5")
    counts = np.array([[3, 0, 0], [2, 1, 0], [4, 0, 1], [2, 0, 0], [0, 0, 1]])
    every = product(*(permutations(own) for own in counts))
    largest = np.array([np.sum(shuffle, axis=0).max() for shuffle in every])
    exact = [min(1, 2 * np.mean(largest >= total)) for total in counts.sum(axis=0)]
    assert 0.02 < exact[0] < 0.5

    order = np.random.default_rng(0).permutation(15)
    found = c["p_values"](images[order], counts.ravel()[order], shuffles=9999)
    assert list(found.values()) == pytest.approx(exact, abs=0.02)


def with_sitting(numbers):
    """People whose images with these numbers are all but the same."""
    faces = distinct_people(20, spread=160)
    images = faces.images.reshape(20, 10, *faces.shape)
    alike = distinct_people(20, spread=25, seed=1).images.reshape(images.shape)
    places = np.subtract(numbers, 1)
    images[:, places] = alike[:, places]
    return faces


@pytest.mark.parametrize(
    ("numbers", "split", "label"), [([8, 9, 10], "second", 8), ([1, 2, 7], "first", 7)]
)
def test_c_names_the_gallery_image_that_gives_a_split_its_lead(numbers, split, label):
    faces = with_sitting(numbers)
    done = executed("experiment_c", faces, repeats=1)
    train, gallery, test = {"first": A, "second": C}[split]
    without = right([train, [n for n in gallery if n != label], test], 50, faces=faces).mean()
    assert f"The {split} split owes its lead to image {label} in its gallery" in done["finding"]
    assert (
        f"for 40 of the 40. Without it, the accuracy falls to {percent(without)}" in done["finding"]
    )
    shown = [name for name, _ in pictures(done["page"], "Some of these matches")]
    assert {name.split(", ")[-1] for name in shown[1::2]} == {f"image {label}"}


def with_upside_down(number):
    faces = distinct_people(20, 10, (16, 16))
    chosen = faces.numbers == number
    faces.images[chosen] = faces.images[chosen][:, ::-1]
    return faces


def test_c_names_a_test_image_that_hurts():
    done = executed("experiment_c", with_upside_down(1), n_components=19, repeats=1)
    assert "The first split falls behind where it tests image 1" in done["finding"]
    assert "image 1 is hardest. Only the first split tests it" in done["text"]


def test_c_does_not_blame_a_gallery_image_on_which_both_splits_rest():
    faces = with_sitting([1, 2, 8, 10])  # image 9 alone is unlike image 8
    done = executed("experiment_c", faces, repeats=1, gallery="7-8", **SECOND)
    assert "The second split falls behind where it tests image 9" in done["finding"]


def test_c_says_when_neither_split_tests_the_hardest_image():
    done = executed("experiment_c", with_upside_down(4), n_components=19, repeats=1)
    assert "image 4 is hardest. Neither split tests it" in done["text"]
    assert "image 4" not in done["finding"]


def test_c_invents_no_cause_where_the_numbers_mean_nothing():
    # Without either image of the second gallery the gap closes, but neither stands out.
    second = SECOND | {"second_gallery": "5-6"}
    faces = distinct_people(200, 10, (8, 8), spread=60)
    done = executed("experiment_c", faces, repeats=1, gallery="7", **second)
    assert "is significant. No one kind of gallery or test image stands out" in done["finding"]
    assert "The second split does have the larger gallery" in done["finding"]


def test_c_notes_a_gallery_that_covers_more_conditions():
    # Each of three lights makes a third of the gap, so none is the cause.
    faces = distinct_people(20)
    lights = np.tile(np.array(["day", *["blue", "dim", "red"] * 3], dtype=object), 20)
    for seed, light in enumerate(["blue", "dim", "red"], 1):
        faces.images[lights == light] = distinct_people(20, seed=seed).images[lights == light]
    faces = replace(faces, conditions={"light": lights})
    first = {"train": "1-4", "gallery": "1", "test": "8-10"}
    second = {"second_train": "1-4", "second_gallery": "1-4", "second_test": "8-10"}
    done = executed("experiment_c", faces, repeats=1, **first, **second)
    assert "more conditions: it alone has light blue, light dim, light red." in done["finding"]


def test_c_says_which_numbers_it_leaves_out():
    faces = FACES[(FACES.numbers <= 5) | (FACES.subjects == "s1") & (FACES.numbers <= 7)]
    done = executed("experiment_c", faces, repeats=1)
    assert [row["number"] for row in done["results"]["by_number"]] == [1, 2, 3, 4, 5]
    assert "Too few subjects can be tested on image 6, image 7." in done["text"]


def test_c_sorts_images_by_a_condition_where_there_is_one():
    lights = np.array(["dim", "bright", None, "dim", "bright"] * 16, dtype=object)
    done = executed("experiment_c", replace(FACES, conditions={"light": lights}), repeats=1)
    rows = [row for row in done["results"]["gallery_effects"] if row["split"] == "first"]
    assert [row["label"] for row in rows] == ["bright", "dim", "unknown"]
    assert sum(row["matches"] for row in rows) == 16


def test_c_with_no_subject_tested_in_both_splits():
    done = executed("experiment_c", FACES, repeats=1, test="s1/1", second_test="s2/9")
    assert "cannot be compared" in done["finding"] and "difference" not in done["results"]


@pytest.mark.parametrize("protocol", ["assignment", "random:4"])
def test_c_fits_only_its_two_splits_from_the_start(monkeypatch, protocol):
    fitted = []
    fit = Eigenfaces.fit
    monkeypatch.setattr(Eigenfaces, "fit", lambda *given: fitted.append(1) or fit(*given))
    executed("experiment_c", FACES, protocol=protocol, repeats=3)
    assert len(fitted) == 2


@pytest.mark.parametrize("sizes", [[2, 2, 2], [1, 7, 3, 10, 1, 2]])
@pytest.mark.parametrize("name", ["experiment_a", "experiment_b", "experiment_c"])
def test_tiny_and_uneven_sets(name, sizes):
    most = np.repeat(np.pad(sizes, (0, 8 - len(sizes))), 10)
    given = {"repeats": 2} if name == "experiment_c" else {}
    done = executed(name, FACES[FACES.numbers <= most], **given)
    assert not re.search(r"\bnan\b|np\.", done["text"] + done["finding"])


def test_no_wrong_match():
    faces = distinct_people(12)
    a = executed("experiment_a", faces, n_components=11)
    b = executed("experiment_b", faces, component_counts=[9, 11])
    c = executed("experiment_c", faces, n_components=11, repeats=1)
    assert "24 of 24" in a["finding"] and "There is no wrong match" in a["text"]
    assert "is 100.0% at every K tried" in b["finding"]
    assert "is not significant" in c["finding"]
    low, high = c["results"]["difference_interval"]
    assert low < 0 < high


def test_every_row_of_a_small_set_has_the_page_s_k():
    faces = distinct_people(10, 6, spread=70)
    a = executed("experiment_a", faces)
    c = executed("experiment_c", faces, repeats=1)
    for results in (a["results"], c["results"]):
        assert results["n_components"] == results["pooled"]["n_components"] == 19
    assert "pooled (50 images, K = 19)" in a["text"]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("experiment_a", {}),
        ("experiment_c", {"repeats": 2}),
        ("evaluation", {"repeats": 2}),
        ("methods", {"methods": ["pixels"], "protocol": "random"}),
        ("robustness", {"methods": ["pixels"]}),
    ],
)
def test_an_unknown_column_is_in_no_output(name, given):
    emails = np.array([f"secret{n % 2}@example.org" for n in range(len(FACES))], dtype=object)
    origin = replace(FACES.origin, private=("email",))
    done = executed(name, replace(FACES, conditions={"email": emails}, origin=origin), **given)
    assert "secret" not in f"{done['page']}{done['record']}{done['csv']}"
