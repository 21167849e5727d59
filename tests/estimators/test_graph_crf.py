import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import sepset as ss


def halves(seed):
    labels = np.where(np.indices((4 + seed % 2, 6))[1] < 3, "sea", "land")
    image = (labels == "land") + np.random.default_rng(seed).normal(0, 0.5, labels.shape)
    return ss.FeatureGraph.from_image(image, contrast=False), labels


def test_it_segments_images_in_their_shapes():
    X, y = zip(*map(halves, range(8)), strict=True)
    search = GridSearchCV(ss.estimators.GraphCRF(pairwise="potts"), {"c2": [0.1, 1e6]}, cv=2)
    crf = search.fit(X, y).best_estimator_
    assert (crf.c2, crf.classes_, crf.converged_) == (0.1, ["land", "sea"], True)
    assert crf.score(X, y) > 0.93
    exact = crf.predict(X[:2])
    assert [each.shape for each in exact] == [(4, 6), (5, 6)]
    assert (crf.set_params(search="graph-cut").predict(X[:2])[1] == exact[1]).all()
    assert crf.predict_proba(X[:1])[0] == pytest.approx(ss.infer(crf.model_, X[0]).to_array())
    assert crf.set_params(warm_start=True).fit(X, y).n_iter_ <= 10
    assert crf.set_params(pairwise="symmetric").fit(X, y).model_.pairwise == "symmetric"
    with pytest.raises(ss.DataError, match="X has 8 examples, and y has 2"):
        crf.fit(X, y[:2])


RNG = np.random.default_rng(0)
NODES, EDGES = RNG.normal(size=(6, 4, 2)), np.array([[0, 1], [1, 2], [2, 3]])
LABELS = NODES[..., 0] > 0


def test_lists_and_frames_give_the_model_of_tuples_of_arrays():
    def fitted(form):
        return ss.estimators.GraphCRF().fit(list(map(form, NODES)), LABELS)

    expected = fitted(lambda x: (x, EDGES)).model_
    assert fitted(lambda x: [x, EDGES]).model_ == expected
    assert fitted(lambda x: (pd.DataFrame(x), EDGES)).model_ == expected
    named = fitted(lambda x: (pd.DataFrame(x, columns=["a", "b"]), EDGES))
    assert named.model_.weights == pytest.approx(expected.weights)
    with pytest.raises(ss.DataError, match="node feature 'B'"):
        named.predict([(pd.DataFrame(NODES[0], columns=["a", "B"]), EDGES)])
    with pytest.raises(ss.DataError, match="no order"):
        ss.FeatureGraph(NODES[0], {(0, 1), (3, 2)}, [1.0, 2.0])


def test_missing_keys_make_no_skips_and_skips_need_not_occur_in_training():
    keys = ["a", np.nan, "a", np.nan, pd.NA, pd.NA]
    assert ss.FeatureGraph.from_sequence(np.eye(6), keys=keys).edges[5:].tolist() == [[0, 2]]
    X = [ss.FeatureGraph.from_sequence(x, keys="abcd") for x in NODES]
    crf = ss.estimators.GraphCRF(pairwise={"skip": "potts"}).fit(X, LABELS)
    plain = ss.estimators.GraphCRF().fit(map(ss.FeatureGraph.from_sequence, NODES), LABELS)
    found = crf.predict_proba([ss.FeatureGraph.from_sequence(NODES[0], keys="abab")])
    assert found[0] == pytest.approx(plain.predict_proba(X)[0], abs=1e-3)


def test_a_refusal_names_the_estimators_own_parameters():
    crf = ss.estimators.GraphCRF().fit(*zip(halves(0), strict=True))
    wide = [ss.FeatureGraph.from_image(np.zeros((60, 60)), contrast=False)]
    with pytest.raises(ss.TooLargeError, match=r"set search=ss\.DualDecomposition"):
        crf.predict(wide)
    with pytest.raises(ss.TooLargeError, match=r"set engine=ss\.BeliefPropagation"):
        crf.predict_proba(wide)
