import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import sepset as ss
from sepset.estimators import HMM
from tests import hmms

TRUTH = hmms.random_hmm("diagonal", 2)
LENGTHS = [50, 70, 30, 50]
SEQUENCES = [hmms.drawn(TRUTH, steps, seed)[0] for seed, steps in enumerate(LENGTHS)]
X = np.concatenate(SEQUENCES)


def test_both_forms_of_input_give_the_verbs_answers():
    apart, stacked = HMM(2).fit(SEQUENCES), HMM(2).fit(pd.DataFrame(X), LENGTHS)
    model = apart.model_
    assert model == stacked.model_ == ss.fit(ss.HiddenMarkovStructure(2, "gaussian"), SEQUENCES)
    assert apart.score(X, LENGTHS) == approx(model.log_likelihood)
    assert (apart.aic(SEQUENCES), apart.bic(X, LENGTHS)) == approx((model.aic, model.bic))
    value, paths = apart.decode(SEQUENCES)
    best = [ss.most_probable(model, each) for each in SEQUENCES]
    assert [path.tolist() for path in paths] == [each.states for each in best]
    assert value == approx(sum(each.log_value for each in best))
    assert np.array_equal(apart.predict(X, LENGTHS), np.concatenate(paths))
    assert apart.predict_proba(SEQUENCES)[1] == approx(ss.infer(model, SEQUENCES[1]).smoothed)
    assert apart.predict_proba(X).shape == (200, 2)
    assert [each.shape for each in apart.sample(7)] == [(7, 3), (7,)]


@pytest.mark.parametrize("X", [[0, 1, 1], np.array([0, 1, 1]), np.array([[0], [1], [1]]), "011"])
def test_one_sequence(X):
    hmm = HMM(2, init=hmms.COINS, max_iter=1, tol=0).fit(X)
    assert hmm.model_.trace == approx([np.log(0.08775)])
    assert hmm.predict(X).shape == (3,)


def test_conventions():
    hmm = HMM(2, ss.Gaussian(diagonal=True), n_init=2, tol=1e-4, random_state=3)
    assert clone(hmm).get_params() == hmm.get_params()
    with pytest.raises(NotFittedError):
        hmm.aic(X)
    search = GridSearchCV(hmm, {"n_states": [1, 2]}, cv=2).fit(SEQUENCES)
    assert search.best_params_ == {"n_states": 2}
    assert pickle.loads(pickle.dumps(search.best_estimator_)).score(X) == search.score(X)
    with pytest.raises(ss.DataError, match="add up to 3"):
        hmm.fit(X, [1, 2])
    with pytest.raises(ss.OptionError, match="init="):
        HMM(3, init=TRUTH).fit(X)
