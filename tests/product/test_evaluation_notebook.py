"""The loops of `evaluation`, against scikit-learn and the package's own one-call forms."""

import csv
import re
from html import unescape

import numpy as np
import pytest
from helpers import distinct_people, write, write_faces
from inprocess import executed
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances, roc_auc_score, roc_curve

import facepca
from facepca import Eigenfaces, identify, studies
from facepca.methods import Recognizer
from facepca.report import words


def evaluated(data, **parameters):
    done = executed("evaluation", data=str(data), **parameters)
    data.with_name("out.csv").write_text(done["csv"], "utf-8")
    return done["results"], done["text"]


@pytest.fixture(scope="module")
def done():
    return executed("evaluation", distinct_people(14, 6, spread=130), n_components=9, repeats=2)


def mahalanobis(train, gallery, test):
    """The (test, gallery) distances with 9 eigenfaces, by scikit-learn."""

    def rows(faces):
        return faces.images.reshape(len(faces), -1).astype(float)

    pca = PCA(9, svd_solver="full").fit(rows(train))
    scale = (pca.explained_variance_ * (1 - 1 / len(train))) ** 0.5
    probes = pca.transform(rows(test)) / scale
    return pairwise_distances(probes, pca.transform(rows(gallery)) / scale, metric="sqeuclidean")


def correct(train, gallery, test):
    return gallery.subjects[mahalanobis(train, gallery, test).argmin(axis=1)] == test.subjects


def claims_of(done):
    """The (test, subject) distances, and which of them are genuine."""
    _, gallery, test = done["split"]
    distances = mahalanobis(*done["split"]).reshape(len(test), 14, -1).min(axis=2)
    return distances, test.subjects[:, None] == np.array(gallery.people)


def test_each_variant_s_gain_has_its_sign_and_a_corrected_p_value(done):
    base = correct(*done["split"])
    signs = 1 - 2 * (np.arange(2**14)[:, None] >> np.arange(14) & 1)
    rows = done["results"]["variants"]
    p_values = []
    for row, variant in zip(rows, done["variants"].values(), strict=True):
        change = (variant.correct.astype(int) - base).reshape(14, -1).sum(axis=1)
        p_values.append(np.mean(abs(signs @ change) >= abs(change.sum())))
        assert row["p_value"] == pytest.approx(min(1, len(rows) * p_values[-1]), abs=0.05)
        assert row["difference"] == pytest.approx(change.sum() / len(base), abs=1e-5)
        assert words.points(row["difference"]) in done["text"].split(row["name"])[-1][:30]
    assert min(p_values) < 0.5  # or the correction would change nothing


def test_the_cumulative_match_curve_counts_ranks(done):
    distances, own = claims_of(done)
    ranks = (distances <= distances[own][:, None]).sum(axis=1)
    drawn = done.charts("cumulative match")[0].lines[0].get_xydata()
    np.testing.assert_allclose(drawn, [(r, np.mean(ranks <= r)) for r in range(1, 15)])


def test_the_roc_curve_draws_true_accepts_and_the_det_curve_false_rejects(done):
    distances, own = claims_of(done)
    false_accepts, true_accepts, _ = roc_curve(own.ravel(), -distances.ravel())
    eer = np.interp(0, false_accepts + true_accepts - 1, false_accepts)
    roc, det = done.charts("verification ROC")
    for axes, rates, ring in [
        (roc, true_accepts, 1 - eer),
        (det, 1 - true_accepts, eer),
    ]:
        np.testing.assert_allclose(axes.lines[0].get_xydata().T, [false_accepts, rates])
        np.testing.assert_allclose(axes.lines[1].get_xydata(), [(eer, ring)])

    base = correct(*done["split"])
    assert f"is {base.sum()} of {len(base)} " in done["finding"]
    assert f"the equal error rate is {words.percent(eer)}." in done["finding"]


def test_the_other_protocols_fit_on_their_own_training_images(done):
    for key, name in {"random_splits": "Random splits", "leave_one_out": "Leave-one-out"}.items():
        splits = done["protocols"][name]
        assert not any(set(roles.test) & {*roles.train, *roles.gallery} for roles in splits)
        hits = sum(correct(*roles.of(done["used"])).sum() for roles in splits)
        assert done["results"][key]["correct"] == hits


def test_the_intruder_curves_are_those_of_a_fit_without_the_intruders(done):
    train, gallery, test = done["split"]
    train = train[~np.isin(train.subjects, done["intruders"])]
    gallery = gallery[~np.isin(gallery.subjects, done["intruders"])]
    nearest = mahalanobis(train, gallery, test).min(axis=1)
    known = np.isin(test.subjects, gallery.subjects)
    right = correct(train, gallery, test)
    accepted, named = done.charts("intruder ROC")

    expected = roc_curve(known, -nearest)[:2]
    np.testing.assert_allclose(accepted.lines[0].get_xydata().T, expected)
    assert named.lines[0].get_xydata()[-1] == pytest.approx([1, right[known].mean()])

    admitted = nearest < done["results"]["open_set"]["threshold"]
    for axes, counted in [(accepted, admitted), (named, admitted & right)]:
        ring = [admitted[~known].mean(), counted[known].mean()]
        assert axes.lines[1].get_xydata()[0] == pytest.approx(ring)


def evaluated_with_me(selfies):
    """A run on 24 people, with one called "me" in their middle."""
    others = distinct_people(24, 4, spread=10)
    images = np.concatenate([others.images[:48], selfies, others.images[48:]])
    subjects = [*others.subjects[:48], *["me"] * len(selfies), *others.subjects[48:]]
    faces = facepca.FaceSet.from_arrays(images, subjects)
    roles = {"train": "3-4", "gallery": "3-4", "test": "1-2"}
    return executed("evaluation", faces, **roles, n_components=20, repeats=2)


@pytest.mark.parametrize("recognized", [True, False])
def test_students_are_told_whether_they_were_recognized(recognized):
    selfies = distinct_people(1, 4, spread=10, seed=1).images
    if not recognized:  # one of them looks like someone else
        selfies[0] = distinct_people(1, 1, spread=25).images[0]
    done = evaluated_with_me(selfies)
    hits = 2 if recognized else 1
    assert done["results"]["person"] == {"subject": "me", "correct": hits, "total": 2}
    said = f"“me” was recognized in {hits} of 2 test images."
    assert said in done["finding"] and f"{said} We show up to four" in done["text"]
    assert ("Subjects with no errors count in" in done["text"]) != recognized


def test_a_student_with_too_few_selfies_is_told_so():
    done = evaluated_with_me(distinct_people(1, 2, seed=1).images)
    assert "“me” was not tested." in done["finding"]


def test_person_chooses_anyone_else(done):
    assert done["results"]["person"]["subject"] == "s14" and "s14" not in done["finding"]
    assert "Subjects with no errors" not in done["text"]

    faces = facepca.FaceSet.from_arrays(distinct_people(3, 3).images, np.repeat([7, 8, 9], 3))
    assert "“8” was recognized" in executed("evaluation", faces, person="8", repeats=2)["finding"]
    with pytest.raises(facepca.InputError, match="'Ada', who is not in the data"):
        executed("evaluation", faces, person="Ada")


def test_the_threshold_and_the_variants_are_those_of_separate_fits(tmp_path):
    data = write_faces(tmp_path / "set", distinct_people(30, 6, spread=90))
    results, page = evaluated(data, n_components=6, metric="cosine", false_accept_rate=0.1, seed=3)
    train, gallery, test = split = facepca.load_faces(data).split(seed=3)
    opened = studies.open_set(Recognizer(Eigenfaces(6), "cosine"), *split, 0.1, seed=3)
    found = results["open_set"]
    assert found["threshold"] == pytest.approx(opened.threshold) and results["intruders"] is None
    assert found["identified"]["correct"] == opened.identified.hits
    assert found["false_accepts"]["count"] == opened.false_accepts.hits
    assert opened.supported and "found by counting" in page and "held out at random: 8" in page
    assert words.against_chance(studies.Interval(*found["roc_area_interval"])) in page

    model, per_pixel = (Eigenfaces(6, how).fit(train) for how in (None, "pixel"))
    expected = {
        "city-block distance": identify(model, gallery, test, "cityblock"),
        "standardised per pixel": identify(per_pixel, gallery, test, "cosine"),
        "nearest class mean": studies.identify_by_class_mean(model, gallery, test, "cosine"),
    }
    variants = {row["name"]: row["accuracy"] for row in results["variants"]}
    assert len(variants) == 7
    for name, matches in expected.items():
        assert variants[name] == pytest.approx(matches.accuracy)


def test_the_feret_assignment_in_one_command(tmp_path):
    images = distinct_people(60, 2, spread=60).images
    names = [f"{s}/{n:05}_940128_{s}.pgm" for n in range(1, 61) for s in ("fa", "fb")]
    data = write(tmp_path / "feret", dict(zip(names, images, strict=True)))
    known = "fa/* except first 50 subjects"
    results, page = evaluated(data, train=known, gallery=known, test="fb/*", n_components=0.95)

    fa, fb = (images[start::2].reshape(60, -1).astype(float) for start in (0, 1))
    pca = PCA(0.95, whiten=True).fit(fa[50:])
    least = pairwise_distances(pca.transform(fa[50:]), pca.transform(fb)).min(axis=0)
    area = roc_auc_score(np.arange(60) < 50, least)
    assert results["intruders"]["images"] == 50 and results["total"] == 10
    assert results["intruders"]["roc_area"] == pytest.approx(area)
    assert f"ROC has an area of {words.rounded(area, 3)}" in page and "own: 50 subjects" in page
    assert results["leave_one_out"]["total"] == 20  # the intruders' fa images have no role
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["correct"] == "" for row in rows] == [True] * 50 + [False] * 10


def test_the_report_rests_on_leave_one_out_when_that_is_the_protocol(tmp_path):
    data = write_faces(tmp_path / "set", distinct_people(8, 6, spread=110)[5:])  # s1 has one image
    results, page = evaluated(data, protocol="leave-one-out", n_components=30)
    sizes = {"train": 42, "gallery": 42, "test": 42, "unused": 0}
    assert results["split"] == {"protocol": "leave-one-out", **sizes}
    assert results["correct"] == results["leave_one_out"]["correct"]
    assert results["cumulative_match"][0] == results["accuracy"] and results["intruders"] is None
    assert sum(row["times"] for row in results["confusions"]) == 42 - results["correct"]
    rank = len(facepca.load_faces(data).split(protocol="random").train) - 1
    assert rank < results["n_components"] == 30 and "or as many as the training" in page


def test_what_the_data_cannot_support_is_left_out(tmp_path):
    results, page = evaluated(write_faces(tmp_path / "set", distinct_people(2, 2)[1:]))
    assert results["open_set"] is None and results["leave_one_out"] is None
    assert "too few subjects for a test with intruders" in page
    assert "no difference can be significant" in page and "agree everywhere" in page
    assert not re.search(r"The intruder ROC has|At our threshold", page)


def rows_of(folder):
    return list(csv.DictReader((folder / "out.csv").read_text("utf-8-sig").splitlines()))


def test_five_folds_by_group_against_scikit_learn(tmp_path):
    faces = distinct_people(9, 5, spread=130)
    write_faces(tmp_path, faces)
    teams = np.repeat(["<b>x</b>", "张三", ""], [20, 15, 10])
    lines = map("{}.pgm,{},{},high".format, faces.names, faces.subjects, teams)
    (data := tmp_path / "set.csv").write_text(
        "\n".join(["path,subject,team,rank", *lines]), "utf-8"
    )
    options = {"protocol": "5-fold", "n_components": 8, "false_accept_rate": 0.1}
    results, page = evaluated(data, group_by="team", metric="euclidean", **options)

    flat, who, d = faces.images.reshape(45, -1).astype(float), np.arange(45) // 5, np.empty((45, 9))
    folds = studies.cross_validation(faces, "5-fold")
    for known, _, test in folds:
        z = PCA(8, svd_solver="full").fit(flat[known]).transform(flat)
        d[test] = pairwise_distances(z[test], z[known]).reshape(-1, 9, 4).min(axis=2)
    own, right = who[:, None] == np.arange(9), d.argmin(axis=1) == who
    assert 0 < results["correct"] == right.sum() < results["split"]["test"] == 45
    spread = np.std([right[fold.test].mean() for fold in folds], ddof=1)
    assert results["deviation"] == pytest.approx(spread) and "5-fold 5 45" in page
    assert words.mean_cell(right.mean(), spread).text in page

    accepted = d <= np.sort(d[~own])[35]  # a tenth of 360
    assert len(results["groups"]) == 3 and "<b>x</b> 4 " in unescape(page) and "(no label)" in page
    for group in results["groups"]:
        its = teams == (group["value"] or "")
        assert (group["correct"], group["total"]) == (right[its].sum(), its.sum())
        assert group["false_accepts"]["rate"] == pytest.approx(accepted[its][~own[its]].mean())
        assert group["false_rejects"]["errors"] == (~accepted[its][own[its]]).sum()
    for s, row in enumerate(results["subjects"]):
        assert row["recall"] == pytest.approx(right[who == s].mean())
        assert row["precision"] == pytest.approx(right[d.argmin(axis=1) == s].mean())
    rows = rows_of(tmp_path)
    assert [row["team"] for row in rows] == teams.tolist()
    assert all("high" not in row.values() and row["rank"].isdecimal() for row in rows)

    with pytest.raises(facepca.InputError, match="it has subject, team, rank"):
        evaluated(data, group_by="age")


def test_a_fraction_trains_and_the_page_is_bounded_for_many_subjects(tmp_path):
    data = write_faces(tmp_path / "set", distinct_people(130, 3, spread=90))
    results, page = evaluated(data, protocol="random:0.7", group_by="subject", repeats=2)
    assert (results["split"]["train"], results["total"]) == (260, 130)
    assert len(results["subjects"]) == len(results["groups"]) == 130
    assert "100 of 130 subjects" in page and "50 of 130 groups" in page
    named = {row["predicted"] for row in rows_of(tmp_path)}
    assert {row["subject"] for row in results["subjects"] if row["precision"] is not None} == named
