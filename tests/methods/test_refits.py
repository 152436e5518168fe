"""Repeated training images, refused refits, and scikit-learn's checks on a recognizer."""

import numpy as np
import pytest
from sklearn.utils import estimator_checks

import facepca
from facepca import Eigenfaces, FaceSet, InputError, make_recognizer
from facepca.methods import RECOGNIZERS

FACES = facepca.load_faces(size="23x28")[:80]
NEW = FACES[FACES.numbers > 7].images


@pytest.mark.parametrize(
    ("name", "each"),
    [(name, 4) for name in RECOGNIZERS if "fisher" in name]
    + [(name, each) for name in ("probabilistic_pca", "recommended") for each in (1, 4)],
)
def test_a_repeated_training_image_teaches_nothing(name, each):
    train = FACES[FACES.numbers <= each]
    again = np.r_[: len(train), 0 : len(train) : 2]
    plain = make_recognizer(name).fit(train).distances(NEW)
    repeated = make_recognizer(name).fit(train[again]).distances(NEW)
    np.testing.assert_allclose(repeated[: len(train)], plain, rtol=1e-4)


def test_the_pca_of_fisherfaces_has_the_rank_of_the_within_class_scatter():
    train = FACES[[0, 1, 2, 2, 10, 11, 11, 20, 21]]
    rows = train.images.reshape(9, -1).astype(float)
    rank = np.linalg.matrix_rank(rows - facepca.subject_means(rows, train.subjects))
    assert make_recognizer("fisherfaces").fit(train).space_.eigenfaces_.n_components_ == rank == 4


@pytest.mark.parametrize("name", RECOGNIZERS)
def test_a_refused_refit_changes_nothing(name):
    recognizer = make_recognizer(name).fit(FACES[:30])
    before = recognizer.distances(NEW)
    flat = FaceSet.from_arrays(np.full((4, 9, 9), 7), list("aabb"))
    space = getattr(recognizer, "space_", None)
    for estimator in (one for one in (recognizer, space) if one is not None):
        state = dict(vars(estimator))
        try:
            estimator.fit(flat.images, flat.subjects)
        except InputError:
            np.testing.assert_array_equal(recognizer.distances(NEW), before)
        estimator.__dict__ = state
    with pytest.raises(InputError):
        recognizer.fit(flat.images, [1])
    np.testing.assert_array_equal(recognizer.distances(NEW), before)


def test_eigenfaces_keep_their_own_mean_after_a_refusal():
    model = Eigenfaces(10).fit(FACES[:30])
    before = model.transform(NEW)
    for fit in (model.fit, model.fit_spectrum):
        with pytest.raises(InputError, match="above the rank"):
            fit(FACES[40:45].images)
        np.testing.assert_array_equal(model.transform(NEW), before)


@pytest.mark.parametrize("more", [0.99, 11, None])
def test_a_model_cannot_be_truncated_to_more_than_it_holds(more):
    with pytest.raises(InputError, match="more than this model holds"):
        Eigenfaces(10, clip_to_rank=True).fit(FACES).truncated(more)
    assert Eigenfaces(10, clip_to_rank=True).fit(FACES[:4]).truncated(more).n_components_ == 3


@pytest.mark.parametrize(
    "check",
    """n_features_in n_features_in_after_fitting supervised_y_2d supervised_y_no_nan requires_y_none
    classifiers_regression_target classifiers_classes fit2d_predict1d""".split(),  # noqa: SIM905
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_s_checks(check):
    getattr(estimator_checks, f"check_{check}")("Recognizer", make_recognizer("eigenfaces"))
