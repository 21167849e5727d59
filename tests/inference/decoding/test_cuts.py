"""Cuts against enumeration, elimination and SciPy's maximum flow."""

import gc
import re
import weakref
from itertools import combinations, product
from math import inf

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import maximum_flow

import sepset as ss
from sepset.inference.decoding import network
from sepset.inference.evidence import encode
from sepset.inference.methods import Budget
from tests import oracle


def cut(model, evidence=None, **options):
    return ss.most_probable(model, evidence, method="graph-cut", **options)


def flipped_submodular(rng, forbidden):
    """Any graph, with ties, forbidden cells, rows and columns, and states in either order."""
    variables, factors = oracle.binary(*"abcdefghi"), []
    steps, share = rng.choice([1, -1], 9), rng.choice([0, 0.03, 0.15])
    for _ in range(rng.integers(25)):
        i, j = rng.choice(9, 2, replace=False)
        table = rng.normal(size=(2, 2)).round(rng.choice([0, 9]))
        table = table if np.trace(table) >= np.trace(table[::-1]) else table[::-1]
        for cells in [(0, 1), (1, 0)] * 2 + [rng.integers(2), (slice(None), rng.integers(2))]:
            table[cells] += forbidden if rng.random() < share else 0
        table = table[:: steps[i], :: steps[j]]
        factors.append(ss.Factor([variables[i], variables[j]], table, log=True))
    factors += [ss.Factor([v], rng.normal(size=2).round(), log=True) for v in variables]
    return ss.MarkovNetwork(factors, variables)


def test_a_dead_image_frees_its_arrays_without_a_collection():
    model = ss.ising((4, 4), 0.5)
    packed = weakref.ref(encode(model).packed)
    gc.disable()
    try:
        cut(model)
        del model
        assert packed() is None
    finally:
        gc.enable()


def test_a_hub_costs_steps_in_proportion_to_its_arcs(monkeypatch):
    rng, leaves, calls = np.random.default_rng(0), 20_000, []
    tables, push = rng.normal(size=(leaves, 2, 2)), network.push_flow
    scopes = np.stack([np.zeros(leaves, int), 1 + np.arange(leaves)], 1)
    variables = oracle.binary(*(f"v{i}" for i in range(leaves + 1)))
    monkeypatch.setattr(network, "push_flow", lambda *given: calls.append(1) or push(*given))
    best = cut(ss.FactorGraph([ss.FactorGroup(scopes, tables, log=True)], variables))
    assert best.log_value == pytest.approx(tables.max(axis=2).sum(axis=0).max())
    assert len(calls) == 1


def test_a_table_that_fails_only_through_its_last_state_is_no_metric():
    distances = np.array([[0, 5, 1], [5, 0, 1], [1, 1, 0]])
    with pytest.raises(ss.ModelError, match="no metric"):
        cut(ss.grid(np.zeros((3, 3, 3)), -distances))


@pytest.mark.parametrize("forbidden", [-inf, -1e30, -1e6])
def test_two_states_are_solved_exactly(forbidden):
    for seed in range(200):
        rng = np.random.default_rng(seed)
        model = flipped_submodular(rng, forbidden)
        evidence = oracle.random_findings(rng, model, 2)
        expected = oracle.log_joint(model, evidence).max()
        if expected == -inf:
            with pytest.raises((ss.ImpossibleEvidenceError, ss.ModelError), match="zero"):
                cut(model, evidence)
            continue
        best = cut(model, evidence)
        assert best.optimal
        assert best.log_value == pytest.approx(expected, rel=1e-12)
        assert oracle.log_joint(model, evidence | best.states).max() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(100))
def test_any_model_is_solved_or_refused(seed):
    rng = np.random.default_rng(seed)
    model = oracle.random_model(rng, 200)
    evidence = oracle.random_findings(rng, model, 4)
    logs = oracle.log_joint(model, evidence)
    if logs.max() == -inf:
        with pytest.raises(ss.SepsetError):
            cut(model, evidence)
        return
    try:
        best = cut(model, evidence)
    except ss.ModelError as error:
        refusal = str(error)
    else:
        reached = oracle.log_joint(model, evidence | best.states).max()
        assert best.log_value == pytest.approx(reached)
        assert best.upper_bound >= logs.max() - 1e-8
        return
    assert re.match(r"The factor on 'v.*dual-decomposition", refusal)


@pytest.mark.parametrize(("neighbors", "strength"), [(4, 4), (4, 30), (8, 3), (8, 12)])
def test_an_image_against_scipy(neighbors, strength, monkeypatch):
    monkeypatch.setattr(network, "_STEPS_IN_A_CALL", 500)
    rng, shapes = np.random.default_rng(0), [(60, 69), (59, 70), (59, 69), (59, 69)]
    costs = rng.integers(20, size=(60, 70, 2))
    weights = [rng.integers(strength, size=shape) for shape in shapes[: neighbors // 2]]
    model = ss.grid(-costs, np.eye(2) - 1, weights=weights, neighbors=neighbors)
    (one, other), sites = model.lattice.edges().T, np.arange(4200)
    tails = np.concatenate([one, other, np.full(4200, 4200), sites])
    heads = np.concatenate([other, one, sites, np.full(4200, 4201)])
    room = np.concatenate([*weights, *weights, costs[..., 0], costs[..., 1]], axis=None)
    flow = maximum_flow(coo_array((room, (tails, heads)), (4202, 4202)).tocsr(), 4200, 4201)
    assert cut(model).log_value == -flow.flow_value


@pytest.mark.parametrize("kind", ["potts", "truncated", "linear", "bounded", "ordered"])
@pytest.mark.parametrize("seed", range(8))
def test_no_expansion_improves_the_answer(kind, seed):
    rng, steps = np.random.default_rng(seed), np.subtract.outer(range(4), range(4))
    table = {
        "potts": np.eye(4),
        "truncated": -np.minimum(abs(steps), 2),
        "linear": -0.7 * abs(steps),
        "bounded": np.where(np.not_equal.outer(*[np.arange(4) // 2] * 2), -inf, np.eye(4)),
        "ordered": np.where(steps > 0, -inf, 0.3 * steps),
    }[kind]
    unary = np.where(rng.random((2, 3, 4)) < [0.2, 0, 0.2, 0.2], -inf, rng.normal(size=(2, 3, 4)))
    model = ss.grid(unary, table, weights=[rng.random((2, 2)) * 2, rng.random((1, 3)).round()])
    evidence = {"x1_1": 1} if seed % 2 else {}
    best, logs = cut(model, evidence), oracle.log_joint(model, evidence)
    states = best.to_array().ravel()
    assert best.converged
    assert best.log_value == pytest.approx(logs[tuple(states)])
    for state in range(4):
        moves = product(*[(own, state) for own in states])
        assert max(logs[move] for move in moves) <= best.log_value + 1e-12
    assert best.upper_bound >= logs.max() - 1e-12


def test_refusals_name_the_factor_and_findings_lift_them():
    a, b, c = oracle.binary(*"abc")
    triangle = ss.MarkovNetwork([ss.Factor(p, 2 - np.eye(2)) for p in combinations([a, b, c], 2)])
    triple = ss.MarkovNetwork([ss.Factor([a, b, c], np.arange(8.0).reshape(2, 2, 2) ** 2 % 7)])
    squares = ss.grid(np.zeros((1, 2, 4)), -(np.subtract.outer(range(4), range(4)) ** 2))
    for model, fault, evidence in [
        (triangle, "'b', 'c' closes a frustrated loop", {"a": 0}),
        (triple, "'a', 'b', 'c' joins more than two", {"b": 1}),
        (squares, "'x0_0', 'x0_1' is no metric", {"x0_0": 2}),
    ]:
        with pytest.raises(ss.ModelError, match=fault):
            cut(model)
        expected = oracle.log_joint(model, evidence).max()
        assert cut(model, evidence).log_value == pytest.approx(expected)
    with pytest.raises(ss.ModelError, match="no metric"):
        cut(ss.potts((2, 2), 3, [1.0, -1.0]))
    with pytest.raises(ss.ModelError, match="'x0_1', 'x0_2' is no metric"):
        cut(ss.grid(np.zeros((1, 3, 4)), squares.log_pairwise, weights=[[[1e-30, 1]], 1]))
    with pytest.raises(ss.TooLargeError, match="The arcs"):
        cut(ss.ising((100, 100)), memory=1e5)
    with pytest.raises(ss.OptionError, match="max_iter"):
        ss.GraphCut(0)


def test_a_search_that_is_cut_short_claims_nothing(monkeypatch):
    monkeypatch.setattr(network, "_STEPS_IN_A_CALL", 10)
    for size in (2, 4):
        model = ss.potts((20, 20), size, 1.5, np.random.default_rng(0).normal(size=(20, 20, size)))
        found = ss.GraphCut().search(encode(model), Budget(inf, deadline=0))
        assert (found.converged, found.optimal) == (False, False)
        assert -inf < found.log_value < cut(model).log_value
    with pytest.warns(ss.ConvergenceWarning):
        ss.most_probable(model, method=ss.GraphCut(max_iter=1))
