import numpy as np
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
    assert crf.set_params(warm_start=True).fit(X, y).n_iter_ == 0
    with pytest.raises(ss.DataError, match="X has 8 examples, and y has 2"):
        crf.fit(X, y[:2])
