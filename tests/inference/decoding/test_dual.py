"""The dual's bounds and states against enumeration and elimination."""

from itertools import combinations
from math import inf

import numpy as np
import pytest

import sepset as ss
from sepset.inference import wiring
from sepset.inference.conditioned import conditioned
from sepset.inference.decoding.dual import Dual
from sepset.inference.evidence import encode
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget
from tests import oracle
from tests.gates import wide_or


def dual_of(model, **knowledge):
    return Dual(conditioned(encode(model, **knowledge)), Budget(inf))


@pytest.mark.parametrize("seed", range(150))
def test_every_bound_bounds_and_never_rises(seed):
    rng = np.random.default_rng(seed)
    model = oracle.random_model(rng, 5000)
    knowledge = oracle.random_knowledge(rng, model)
    logs = oracle.log_joint(model, **knowledge)
    marginals = [np.moveaxis(logs, i, 0).reshape(n, -1).max(1) for i, n in enumerate(logs.shape)]
    try:
        dual = dual_of(model, **knowledge)
        runs = [(dual.run(1), dual.state_bounds()) for _ in range(12)]
    except (ZeroMass, ss.ImpossibleEvidenceError):
        assert logs.max() == -inf
        return
    last = inf
    for found, ceilings in runs:
        assert found.log_value == pytest.approx(logs[tuple(found.states)])
        assert logs.max() - 1e-8 <= found.upper_bound <= last + 1e-8
        assert (ceilings >= np.concatenate(marginals)).all()
        last = found.upper_bound


@pytest.mark.parametrize("seed", range(40))
def test_a_tree_with_ties_takes_two_sweeps(seed):
    model = oracle.tied_tree(seed)
    best = ss.most_probable(model, method="dual-decomposition")
    assert best.log_value == pytest.approx(ss.most_probable(model).log_value)
    assert (best.optimal, best.converged, best.iterations <= 2) == (True, True, True)


@pytest.mark.parametrize("size", [2, 3, 5, 21])
@pytest.mark.parametrize("kind", ["potts", "general", "colouring"])
def test_pair_tables_on_a_strip(kind, size):
    rng = np.random.default_rng(size)
    weights = [rng.normal(size=(2, 5)).round(), rng.normal(size=(1, 6))]
    table = np.eye(size) if kind == "potts" else rng.normal(size=(size, size))
    if kind == "colouring":
        table, weights = np.where(np.eye(size), -inf, 0), 1
    model = ss.grid(rng.normal(size=(2, 6, size)), table, weights=weights)
    best = ss.most_probable(model, {"x1_2": 1}, method="dual-decomposition")
    exact = ss.most_probable(model, {"x1_2": 1}).log_value
    assert best.log_value - 1e-9 <= exact <= best.upper_bound + 1e-9
    assert best.upper_bound - exact < 0.5


def test_a_submodular_grid_is_proved_and_most_states_are_ruled_out():
    model = ss.ising((12, 12), 0.6, np.random.default_rng(0).normal(size=(12, 12)))
    dual = dual_of(model)
    assert dual.run(1000).optimal
    assert dual.log_value == pytest.approx(ss.most_probable(model).log_value)
    assert (dual.state_bounds() < dual.log_value).mean() > 0.4


def test_a_stall_has_converged_and_an_early_stop_warns():
    nodes = oracle.binary(*"abc")
    model = ss.MarkovNetwork(
        [ss.Factor(p, 1 - np.eye(2), log=True) for p in combinations(nodes, 2)]
    )
    best = ss.most_probable(model, method="dual-decomposition")
    assert (best.log_value, best.upper_bound) == pytest.approx((2, 3))
    assert (best.converged, best.optimal) == (True, False)
    assert ss.most_probable(model, method=ss.DualDecomposition(50, tol=0)).iterations == 50
    with pytest.warns(ss.ConvergenceWarning):
        ss.most_probable(model, method=ss.DualDecomposition(max_iter=2))


def test_a_sweep_that_is_cut_short_is_taken_up_again(monkeypatch):
    class Flickering(Budget):
        def expired(self):
            return rng.random() < 0.2

    rng = np.random.default_rng(0)
    model = ss.grid(rng.normal(size=(8, 8, 4)), rng.normal(size=(4, 4)) * 3)
    expected = dual_of(model).run(6)
    monkeypatch.setattr(wiring, "_CELLS_IN_A_CALL", 1000)
    dual = dual_of(model)
    while dual.sweeps < expected.iterations:
        found = dual.run(1, budget=Flickering(inf))
    assert found[1:3] == pytest.approx(expected[1:3])


def test_zeros_gates_and_the_least_double():
    board = ss.grid(np.zeros((4, 4, 2)), np.where(np.eye(2), -inf, 0))
    with pytest.raises(ss.ImpossibleEvidenceError):
        ss.most_probable(board, {"x0_0": 1, "x3_3": 0}, method="dual-decomposition")
    unary = np.random.default_rng(0).normal(size=(4, 4, 2))
    for forbidden in (np.finfo(float).min, -1e100, -1e18):
        board = ss.grid(unary, np.where(np.eye(2), forbidden, 0))
        best = ss.most_probable(board, {"x1_1": 0}, method="dual-decomposition")
        assert best.log_value == pytest.approx(ss.most_probable(board, {"x1_1": 0}).log_value)
        assert best.optimal
    # One cause, and the effect through it or the leak. The bound on such a sum is loose.
    best = ss.most_probable(wide_or(), {"effect": 1}, method="dual-decomposition")
    assert best.log_value == pytest.approx(np.log(0.1 * 0.9**59 * (1 - 0.7 * 0.99)))
    assert best.upper_bound >= best.log_value


def test_refusals():
    with pytest.raises(ss.TooLargeError, match="The messages need"):
        ss.most_probable(ss.ising((100, 100)), method="dual-decomposition", memory=1e5)
    for options in ({"tol": -1}, {"max_iter": 0}):
        with pytest.raises(ss.OptionError, match=next(iter(options))):
            ss.DualDecomposition(**options)
