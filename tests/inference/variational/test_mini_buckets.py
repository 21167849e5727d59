import tracemalloc

import numpy as np
import pytest

import sepset as ss
from sepset.inference.evidence import encode
from sepset.inference.exact.problem import pose
from sepset.inference.methods import Budget
from sepset.inference.variational import splits
from sepset.inference.variational.bucket_tree import BucketTree
from tests import oracle


def glass(side, seed=0):
    rng = np.random.default_rng(seed)
    return ss.ising((side, side), rng.normal(size=(2, side, side)), 0.1, wrap=True)


def test_more_cells_and_more_rounds_tighten_the_bound():
    model = glass(7)
    exact = ss.infer(model).log_z
    options = [(1, 1), (1, 30), (3e3, 30), (5e4, 30), (1e7, 1)]
    gaps = [ss.infer(model, method=ss.MiniBuckets(*each, tol=0)).log_z - exact for each in options]
    assert (np.diff(gaps) < 0).all()
    assert gaps[-1] == pytest.approx(0, abs=1e-9)


def test_one_split_is_holders_inequality():
    """With even weights, a symmetric triangle gives 2 (a^2 + b^2)(a + b) for 2 (a^3 + 3 a b^2)."""
    triangle = ss.ising(ss.parse_graph("a - b - c - a"), 0.7)
    a, b = np.exp([0.7, -0.7])
    bound = ss.infer(triangle, method=ss.MiniBuckets(cells=1)).log_z
    assert bound == pytest.approx(np.log(2 * (a**2 + b**2) * (a + b)))


@pytest.mark.parametrize("seed", range(20))
def test_each_states_ceiling_is_above_its_best_joint_state(seed):
    rng = np.random.default_rng(seed)
    model = oracle.random_markov(rng, 5000)
    if (logs := oracle.log_joint(model)).max() > -np.inf:
        tree = BucketTree(pose(encode(model), maximized=slice(None)), 1, Budget(1e9), True)
        tree.tighten(5, 0, Budget(1e9))
        bests = [np.moveaxis(logs, v, 0).reshape(n, -1).max(1) for v, n in enumerate(logs.shape)]
        assert (tree.log_beliefs() + 1e-6 >= np.concatenate(bests)).all()


def test_where_the_planner_gives_up_a_sweep_serves(monkeypatch):
    monkeypatch.setattr(splits, "_MOST_ORDER_CELLS", 1.0)
    model, seen = glass(5), {"x1_1": 1}
    found = ss.infer(model, seen, method="mini-buckets")
    np.testing.assert_allclose(found.to_array(), ss.infer(model, seen).to_array(), atol=1e-9)


def test_variables_of_more_states_than_a_block_and_a_hub():
    rng, wide = np.random.default_rng(0), [ss.Variable(name, range(700)) for name in "ab"]
    leaves = oracle.binary(*(f"leaf{i}" for i in range(500)))
    spokes = [ss.Factor([wide[0], leaf], rng.random((700, 2))) for leaf in leaves]
    model = ss.MarkovNetwork([ss.Factor(wide, rng.random((700, 700))), *spokes])
    found, exact = ss.infer(model, method="mini-buckets"), ss.infer(model)
    assert found.log_z == pytest.approx(exact.log_z)
    np.testing.assert_allclose(found["b"], exact["b"], atol=1e-12)


def test_the_memory_allowed_makes_the_mini_buckets_smaller():
    model, method = glass(30), ss.MiniBuckets(1e9, max_iter=2, tol=0)
    ss.infer(glass(3), method=method)
    tracemalloc.start()
    ss.infer(model, method=method, memory=2e7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 5e6 < peak < 3e7
    with pytest.raises(ss.TooLargeError, match="Raise memory="):
        ss.infer(model, method=method, memory=1e4)


def test_variables_below_the_evidence_do_not_loosen_the_bound():
    asia = ss.examples.asia()
    found = ss.infer(asia, {"smoke": "yes"}, method=ss.MiniBuckets(cells=1))
    assert found.log_z == pytest.approx(np.log(0.5))


def test_a_layout_that_pauses_is_still_exact():
    chain = ss.ising((1, 20_000), 0.5)
    found = ss.infer(chain, method=ss.MiniBuckets())
    assert found.log_z == pytest.approx(np.log(2) + 19_999 * np.log(2 * np.cosh(0.5)))
