import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import sepset as ss
from benchmarks.crf import letters
from sepset.estimators import ChainCRF

X = [[{"w": "dogs"}, {"w": "bark"}], [{"w": "run"}], [], [{"w": "cats"}, {"w": "run"}]] * 3
Y = [["N", "V"], ["V"], [], ["N", "V"]] * 3


def test_it_answers_as_its_model_does():
    crf = pickle.loads(pickle.dumps(ChainCRF().fit(X, Y)))
    assert (crf.classes_, crf.predict(X), crf.predict_single(X[1])) == (["N", "V"], Y, ["V"])
    assert crf.predict([]) == []
    marginal = crf.predict_marginals(X)[3][1]
    assert marginal == pytest.approx(dict(ss.infer(crf.model_, X[3])[1]))
    weights = np.array([*crf.state_features_.values(), *crf.transition_features_.values()])
    logs = ss.log_likelihood(crf.model_, map(ss.Labeled, X, Y))
    assert crf.objective_ == pytest.approx(weights @ weights - logs.sum())
    assert crf.score(X[:2], [["V", None], ["V"]]) == 0.5


def test_it_can_be_searched_and_started_warm():
    search = GridSearchCV(ChainCRF(c2=None), {"c1": [100, 0.01]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"c1": 0.01}
    crf = search.best_estimator_.set_params(warm_start=True)
    before = crf.objective_
    assert crf.fit(X, Y).model_.trace[0] == pytest.approx(before)


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        ChainCRF().predict(X)
    with pytest.raises(ss.DataError, match="12 sequences, and y has 11"):
        ChainCRF().fit(X, Y[1:])
    with pytest.raises(ss.OptionError, match="only algorithm"):
        ChainCRF("arow").fit(X, Y)


def test_the_letters_reach_crfsuites_figures(corpus):
    train, test = letters(corpus)
    crf = ChainCRF(all_possible_states=True, all_possible_transitions=True).fit(*train)
    assert crf.objective_ == pytest.approx(17636.79, rel=3e-4)
    assert crf.score(*test) == pytest.approx(0.8794, abs=1e-3)
