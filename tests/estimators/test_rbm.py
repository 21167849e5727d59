import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import sepset as ss
from sepset.estimators import RBM
from tests import rbms

GREY, DIGITS = load_digits().data / 16, load_digits().target
BINARY = GREY > 0.5


def test_scikit_learns_checks():
    results = check_estimator(RBM(2, gaussian=True, max_iter=2, tol=0), on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_features_of_grey_pixels_classify_digits():
    pipeline = make_pipeline(RBM(64, max_iter=30, tol=0), KNeighborsClassifier())
    assert pipeline.fit(GREY[::2], DIGITS[::2]).score(GREY[1::2], DIGITS[1::2]) > 0.85


def test_grid_search_goes_by_likelihood():
    search = GridSearchCV(RBM(max_iter=30, tol=0), {"n_hidden": [1, 12]}, cv=2)
    assert search.fit(sparse.csr_matrix(BINARY)).best_params_ == {"n_hidden": 12}


def test_exact_scores_sum_to_one():
    rbm = RBM(40, max_iter=3, tol=0).fit(BINARY[:, 18:26])
    assert (rbm.exact_, rbm.log_z_error_, rbm.components_.shape) == (True, 0, (40, 8))
    assert np.exp(rbm.score_samples(rbms.states(8))).sum() == pytest.approx(1)
    assert rbm.sample(5).shape == (5, 8)


def test_annealed_scores_are_labeled_and_follow_the_latest_fit():
    rbm = RBM(30, max_iter=10, tol=0).fit(BINARY)
    before = rbm.score_samples(BINARY[:5])
    assert not rbm.exact_
    assert 0 < rbm.log_z_error_ < 0.05
    assert before == pytest.approx(-rbm.model_.free_energy(BINARY[:5]) - rbm.log_z_)
    assert set(rbm.sample(50).ravel()) == {0, 1}
    assert not np.array_equal(rbm.gibbs(BINARY), rbm.gibbs(BINARY))
    log_z = rbm.log_z_
    assert rbm.partial_fit(BINARY).log_z_ != log_z


@pytest.mark.parametrize(("X", "gaussian"), [(BINARY, False), (load_iris().data + 1e6, True)])
def test_partial_fits_approach_a_whole_one(X, gaussian):
    rbm, generator = RBM(8, gaussian=gaussian).partial_fit(X[:1]), np.random.default_rng(0)
    for _ in range(150):
        rbm.partial_fit(X[generator.integers(len(X), size=520)])
    whole = RBM(8, gaussian=gaussian, max_iter=1500 * 50 // len(X), tol=0).fit(X)
    assert rbm.score(X) > whole.score(X) - 0.7
    assert rbm.converged_ is None
    assert pickle.loads(pickle.dumps(rbm)).partial_fit(X).model_ == rbm.partial_fit(X).model_


def test_the_model_keeps_the_columns_names():
    frame = pd.DataFrame(BINARY[:, 20:23], columns=["a", "b", "c"])
    rbm = RBM(2, max_iter=2, tol=0).set_output(transform="pandas").fit(frame)
    assert list(rbm.transform(frame)) == ["rbm0", "rbm1"]
    assert np.array_equal(ss.log_likelihood(rbm.model_, frame), rbm.score_samples(frame))


def test_single_precision_gives_the_same_features():
    rbm, X = RBM(70, max_iter=3, tol=0).fit(GREY), np.tile(GREY, (3, 1))
    features = rbm.transform(sparse.csr_array(X.astype(np.float32)))
    assert features.dtype == np.float32
    assert np.allclose(features, rbm.transform(X), atol=1e-5)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_scaled_columns_may_end_a_rounding_error_beyond_one(kind):
    X = GREY.astype(kind)
    beyond = np.where(X == 1, np.nextafter(kind(1), kind(2)), X)
    rbm = RBM(3, max_iter=2, tol=0).fit(beyond)
    assert rbm.model_ == RBM(3, max_iter=2, tol=0).fit(X).model_
    assert np.array_equal(rbm.score_samples(beyond), rbm.score_samples(X))
    with pytest.raises(ss.DataError, match="clip=True"):
        rbm.transform(X * 1.01)


def test_rows_that_arrive_singly_are_learned_from():
    rbm, rare = RBM(4), np.random.default_rng(0).random((300, 30)) < 0.03
    for row in rare:
        rbm.partial_fit([row])
    assert rbm.score(rare) > 30 * (0.03 * np.log(0.03) + 0.97 * np.log(0.97)) - 0.7
