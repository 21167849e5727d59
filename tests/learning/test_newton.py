"""L1 penalties on features that nearly repeat each other, against an interior-point method."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import sepset as ss
from sepset.learning import tangles

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=(100, 1)) * (RNG.random((100, 2)) < 0.8)
NOISY = RNG.normal(size=(100, 2, 4)) + np.eye(3, 4)[LABELS]
WORDS = np.eye(36)[(LABELS * 12 + RNG.integers(20, size=LABELS.shape)) % 36]
BIAS = np.ones((100, 2, 1))
FEATURES = {
    "offset": np.dstack([NOISY + 1e5, BIAS]),
    "narrow": np.dstack([NOISY / 10 + 30, BIAS]),
    "correlated": np.dstack([NOISY + 30 * RNG.normal(size=BIAS.shape), BIAS]),
    "beside words": np.dstack([NOISY / 10 + 30, WORDS]),
}
EVERY = {"all_possible_states": True, "all_possible_transitions": True}


@cache
def least(name, c1, c2):
    """Newton's method on the enumerated likelihood, with ever less smoothing of |w|."""
    hot = np.eye(3)[list(product(range(3), repeat=2))]
    nodes = np.einsum("ntd,stk->nsdk", FEATURES[name], hot).reshape(100, 9, -1)
    table = np.dstack([nodes, np.tile(np.eye(9), (100, 1, 1))])
    table -= table[np.arange(100), LABELS @ [3, 1]][:, None]
    w = np.zeros(table.shape[2])

    def objective(w, barrier):
        top = barrier + np.hypot(barrier, c1 * w)
        smoothed = top - barrier * np.log(top) if barrier else top
        return logsumexp(table @ w, axis=1).sum() + c2 * w @ w + smoothed.sum()

    for barrier in 10.0 ** -np.arange(9):
        for _ in range(30):
            shares, radius = softmax(table @ w, axis=1)[..., None], np.hypot(barrier, c1 * w)
            means, bend = (shares * table).sum(axis=1), c1 * c1 / (barrier + radius)
            gradient = means.sum(axis=0) + (2 * c2 + bend) * w
            spread = ((table - means[:, None]) * shares**0.5).reshape(-1, len(w))
            ridge = np.diag(np.sqrt(2 * c2 + bend * barrier / radius))
            root = np.linalg.qr(np.vstack([spread, ridge]), "r")
            step = np.linalg.solve(root, np.linalg.solve(root.T, gradient))
            if gradient @ step < 1e-5:
                break
            while objective(w - step, barrier) > objective(w, barrier):
                step /= 2
            w -= step
    return objective(w, 0)


@pytest.mark.parametrize("name", FEATURES)
def test_both_kinds_of_crf_reach_the_least_objective(name):
    rows, c2 = list(map(ss.Labeled, FEATURES[name], LABELS)), 0.1 * (name != "narrow")
    graphs = [ss.Labeled(ss.FeatureGraph.from_sequence(row.sequence), row.labels) for row in rows]
    chain = ss.fit(ss.LinearChainCRF(range(3)), rows, c1=1, c2=c2, **EVERY)
    crf = ss.fit(ss.GraphCRF(range(3)), graphs, c1=1, c2=c2)
    assert (chain.converged, crf.converged) == (True, True)
    assert [chain.trace[-1], crf.trace[-1]] == pytest.approx([least(name, 1, c2)] * 2, rel=1e-4)
    assert (crf.weights == 0).any()
    assert not ((crf.weights != 0) & (np.abs(crf.weights) < 1e-12)).any()


def test_a_limit_on_the_iterations_holds_and_is_reported():
    rows = list(map(ss.Labeled, FEATURES["narrow"], LABELS))
    with pytest.warns(ss.ConvergenceWarning, match="after 2 iterations"):
        assert not ss.fit(ss.LinearChainCRF(range(3)), rows, c1=1, method=ss.LBFGS(2)).converged


def test_a_chain_with_too_many_tangled_weights_does_not_pass_for_converged(monkeypatch):
    monkeypatch.setattr(tangles, "_MOST_WEIGHTS", 3)
    rows = list(map(ss.Labeled, FEATURES["narrow"], LABELS))
    with pytest.warns(ss.ConvergenceWarning, match="subtract means"):
        crf = ss.fit(ss.LinearChainCRF(range(3)), rows, c1=1, c2=0, method=ss.LBFGS(200))
    assert not crf.converged
