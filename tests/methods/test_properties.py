"""For each method, the property that defines it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import distinct_people
from scipy import linalg
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import roc_auc_score

import facepca
from facepca import Eigenfaces, make_recognizer, studies
from facepca.methods.detector import FaceDetector
from facepca.methods.probabilistic import ProbabilisticPCA
from facepca.methods.regions import FEATURES
from facepca.methods.views import estimate_views
from facepca.photos import samples


@pytest.fixture(scope="module")
def small():
    return facepca.load_faces(size="23x28")[:100]


def space(name, faces, **settings):
    return make_recognizer(name, **settings).fit(faces.images, faces.subjects).space_


def rows(faces):
    return faces.images.reshape(len(faces), -1).astype(float)


def scatters(points, subjects):
    means = np.array([points[subjects == subject].mean(axis=0) for subject in subjects])
    return np.cov(means.T, bias=True), np.cov((points - means).T, bias=True)


def test_pixels_keep_distances_and_random_projection_nearly(small):
    exact = pdist(rows(small))
    np.testing.assert_allclose(pdist(space("pixels", small).transform(small.images)), exact)
    ratios = pdist(space("random_projection", small).transform(small.images)) ** 2 / exact**2
    assert ratios.mean() == pytest.approx(1, abs=0.1) and ratios.std() == pytest.approx(
        0.02**0.5, rel=0.3
    )


def test_without_the_first_three_is_blind_to_them(small):
    later, first = space("without_first_three", small), Eigenfaces(4).fit(small.images).components_
    moved = later.transform(rows(small)[:1] + 100 * first) - later.transform(rows(small)[:1])
    np.testing.assert_allclose(np.linalg.norm(moved, axis=1), [0, 0, 0, 100], atol=1e-8)


@pytest.mark.parametrize(
    ("name", "shrinkage"), [("fisherfaces", 0), ("regularised_fisherfaces", 0.5)]
)
def test_fisherfaces_solve_the_generalised_eigenproblem(small, name, shrinkage):
    fisher = space(name, small)
    between, within = scatters(fisher.eigenfaces_.transform(small.images), small.subjects)

    def shrunk(matrix):
        return (1 - shrinkage) * matrix + shrinkage * np.trace(matrix) / len(matrix) * np.eye(
            len(matrix)
        )

    expected = linalg.eigh(between, shrunk(within))[1].T[::-1][:9]
    np.testing.assert_allclose(
        abs(1 - cdist(fisher.weights_, expected, "cosine").diagonal()), 1, atol=1e-6
    )
    if not shrinkage:
        np.testing.assert_allclose(np.linalg.norm(fisher.components_, axis=1), 1)


def test_correlation_is_one_minus_pearsons_r(small):
    found = studies.match(make_recognizer("correlation"), small, small[:20], small[10:50])
    np.testing.assert_allclose(
        found.distances, 1 - np.corrcoef(rows(small))[:20, 10:50], atol=1e-12
    )


def test_a_linear_subspace_holds_a_matt_face_under_any_light():
    rng = np.random.default_rng(0)
    normals, lamps = rng.uniform(0, 1, (4, 1, 30, 3)), rng.uniform(0, 80, (4, 8, 1, 3))
    images = (normals * lamps).sum(axis=3).reshape(4, 8, 6, 5)
    known, probes = images[:, :4].reshape(16, 6, 5), images[:, 4:].reshape(16, 6, 5)
    found = make_recognizer("linear_subspace").fit(known, np.repeat([*"dcba"], 4)).distances(probes)
    for subject in range(4):
        expected = np.linalg.lstsq(normals[subject, 0], probes.reshape(16, 30).T)[1] ** 0.5
        np.testing.assert_allclose(found[4 * subject], expected, atol=1e-4)
    assert found[:4, :4].max() < 1e-4 < found[4:, :4].min()


@pytest.mark.slow
def test_classic_fisherfaces_are_within_two_points_of_opencvs(orl):
    splits, theirs = studies.random_splits(orl, 5, 5, seed=1000), []
    labels = np.unique(orl.subjects, return_inverse=True)[1]
    for train, _, test in splits:
        model = cv2.face.FisherFaceRecognizer_create()
        model.train(list(orl.images[train]), labels[train])
        theirs += [model.predict(orl.images[index])[0] == labels[index] for index in test]
    assert studies.evaluate(make_recognizer("fisherfaces"), orl, splits).accuracy == pytest.approx(
        np.mean(theirs), abs=0.02
    )


@pytest.mark.parametrize("kernel", ["gaussian", "polynomial"])
def test_kernel_eigenfaces_keep_the_kernels_distances(small, kernel):
    faces = small[::4]
    x = rows(faces) - rows(faces).mean(axis=0)
    squared = cdist(x, x, "sqeuclidean")
    k = (
        np.exp(-squared / (2 * squared.mean()))
        if kernel == "gaussian"
        else (x @ x.T / squared.mean() + 1) ** 2
    )
    points = space(f"kernel_{kernel}", faces).transform(faces.images)
    np.testing.assert_allclose(
        cdist(points, points, "sqeuclidean"),
        k.diagonal() + k.diagonal()[:, None] - 2 * k,
        atol=1e-9,
    )


def test_probabilistic_pca_is_the_maximum_likelihood_gaussian():
    x = rows(distinct_people(20, 3, (4, 3)))
    values, vectors = np.linalg.eigh(np.cov(x.T, bias=True))
    values[:-3] = values[:-3].mean()
    expected = cdist(x, x, "mahalanobis", VI=(vectors / values) @ vectors.T)
    whitened = ProbabilisticPCA(3).fit(x).transform(x)
    np.testing.assert_allclose(cdist(whitened, whitened), expected, atol=1e-9)


def test_probabilistic_pca_forgives_what_varies_within_subjects():
    faces, rng = distinct_people(8, 10, spread=2), np.random.default_rng(0)
    lit = replace(
        faces, images=faces.images / 10 + rng.normal(0, 60, (80, 1, 1)) * np.linspace(-1, 1, 10)
    )
    split = lit.split("1-8", "9", "10")
    ours, plain = (
        studies.match(make_recognizer(n), *split).accuracy for n in ("probabilistic_pca", "pixels")
    )
    assert ours == 1 and plain < 0.7


def test_ica_unmixes_sources_and_only_turns_the_whitened_space():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(1500, 3))
    images = (sources @ rng.normal(size=(3, 12))).reshape(-1, 4, 3)
    found = make_recognizer("ica").space.fit_transform(images)
    assert (abs(np.corrcoef(found.T, sources.T)[:3, 3:]).max(axis=0) > 0.99).all()
    np.testing.assert_allclose(np.cov(found.T, bias=True), np.eye(3), atol=1e-8)


def test_local_features_are_rows_of_the_topographic_kernel_and_peak_at_their_points(small):
    lfa = space("local_features", small, n_components=60)
    u, eigenvalues = lfa.eigenfaces_.components_.T, lfa.eigenfaces_.eigenvalues_
    np.testing.assert_allclose(
        lfa.components_, ((u / np.sqrt(eigenvalues)) @ u.T)[lfa.points_], atol=1e-12
    )
    assert (
        len(set(lfa.points_)) == 60 and np.mean(lfa.components_.argmax(axis=1) == lfa.points_) > 0.9
    )


def test_regions_combine_by_the_sum_rule_and_keep_damage_local(small):
    train, _, test = small.split("1-8", "1-8", "9-10")

    def distances(regions, faces):
        return studies.match(
            make_recognizer("eigenfeatures", regions=regions), train, train, faces
        ).distances

    each = [distances([region], test) for region in FEATURES.values()]
    np.testing.assert_allclose(
        distances(list(FEATURES.values()), test), np.mean(each, axis=0), atol=1e-12
    )
    np.testing.assert_array_equal(
        distances([FEATURES["eyes"]], studies.cover(test, FEATURES["mouth"])), each[0]
    )


def test_patches_resist_occlusion(split_a):
    train, gallery, test = split_a
    hidden = studies.disturb(test, "occlusion", 0.2)
    patches, whole = (
        studies.match(make_recognizer(n), train, gallery, hidden) for n in ("patches", "eigenfaces")
    )
    assert studies.compare(patches, whole).interval.low > 0.1


def test_the_nearest_eigenspace_picks_the_view(small):
    images = np.concatenate([small.images, small.images[:, ::-1]])
    views, known = np.repeat(["upright", "inverted"], 100), np.arange(200) % 2 == 0
    recognizer = make_recognizer("view_based").fit(
        images[known], np.tile(small.subjects, 2)[known], views[known]
    )
    assert recognizer.predict_views(images[~known]).tolist() == views[~known].tolist()


def test_a_turn_is_a_view_and_a_shift_or_a_side_light_is_not(orl):
    head = np.pad(
        np.hstack([orl.images[0, :, :46], orl.images[0, :, 45::-1]]), [(0, 0), (20, 20)], "edge"
    )
    moved = [np.roll(head, shift, axis=1) for shift in (-12, 12)]
    turned = [np.vstack([head[:38], one[38:]]) for one in moved]
    lit = turned[0] * np.linspace(0.05, 1, 132) ** 2
    assert estimate_views([*turned, *moved, lit]).tolist() == ["left", "right", *["frontal"] * 3]


@pytest.mark.parametrize(("size", "target"), [(1, 0.8), (2, 0.92), (5, 0.99)])
@pytest.mark.slow
def test_recommended_meets_its_targets_on_fresh_splits(orl, size, target):
    splits = studies.random_splits(orl, size, 20, seed=1000)
    assert studies.evaluate(make_recognizer("recommended"), orl, splits).accuracy >= target


@pytest.mark.slow
def test_the_detector_on_pictures_that_it_never_saw(orl):
    detector = FaceDetector().fit(orl.images, samples.scenes())
    patches, is_face = samples.faces_and_others()
    assert roc_auc_score(is_face, detector.likeness(patches)) >= 0.95
    noses = {"Grace Hopper": (265, 225), "Eileen Collins": (224, 122)}
    for name, image in samples.portraits().items():
        left, top, side, _ = detector.scan(image).detections[0]
        assert (
            np.hypot(left + side / 2 - noses[name][0], top + side / 2 - noses[name][1]) < side / 4
        )
