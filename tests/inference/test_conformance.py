"""Every approximate method against enumeration, on the same random models and questions."""

import warnings
from functools import cache

import numpy as np
import pytest

import sepset as ss
from sepset.inference import automatic, catalog  # noqa: F401
from sepset.inference.methods import Method, Search
from sepset.options import WORDS
from tests import oracle

SEEDS = range(60)
HURRIED = ss.Approximate(seconds=0.7)
VARIATIONAL = [
    ss.BeliefPropagation(max_iter=100),
    ss.BeliefPropagation(max_iter=300, reweighted=True),
    ss.MeanField(),
    ss.MiniBuckets(cells=1),
    ss.MiniBuckets(cells=300),
]
SAMPLERS = [
    ss.Gibbs(sweeps=400),
    ss.Gibbs(sweeps=400, block_cells=30),
    ss.SwendsenWang(sweeps=400),
    ss.LikelihoodWeighting(4000),
    ss.ImportanceSampling(4000),
    ss.ImportanceSampling(4000, cells=1),
    ss.AnnealedImportanceSampling(runs=200, temperatures=20, block_cells=30),
    HURRIED,
]
PARTICULAR = ss.GraphCut | ss.SwendsenWang | ss.LikelihoodWeighting
"""These may refuse a model."""
SEARCHES = [
    ss.BeliefPropagation(max_iter=30),
    ss.DualDecomposition(),
    ss.GraphCut(),
    ss.Annealing(sweeps=50, restarts=2),
    ss.MiniBuckets(cells=1),
    ss.NeighborhoodSearch(cells=1, patience=5),
    HURRIED,
]


@pytest.fixture(autouse=True)
def no_exact_attempt(monkeypatch, counted_clock):
    """These models are small, so `Approximate` would never get to its approximations."""
    monkeypatch.setattr(automatic, "_SHARE_FOR_ELIMINATION", -1)


def potts_model(rng):
    """One that cuts and clusters take."""
    states = int(rng.integers(2, 4))
    couplings = [rng.random((3, 2)), rng.random((2, 3))]
    return ss.potts((3, 3), states, couplings, rng.normal(size=(3, 3, states)))


@cache
def case(seed):
    rng = np.random.default_rng(seed)
    model = potts_model(rng) if seed % 6 == 0 else oracle.random_model(rng, 5000)
    knowledge = oracle.random_knowledge(rng, model)
    return model, knowledge, oracle.log_joint(model, **knowledge)


def answers(verb, method):
    """Each possible question that the method answers, with its enumerated log joint."""
    answered = 0
    for seed in SEEDS:
        model, knowledge, logs = case(seed)
        possible = logs.max() > -np.inf
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                found = verb(model, **knowledge, method=method, seed=seed)
        except ss.ApproximationError:
            continue
        except ss.ImpossibleEvidenceError:
            assert not possible, seed
            continue
        except ss.ModelError:
            assert not possible or isinstance(method, PARTICULAR), seed
            continue
        assert [each.category for each in caught] == [ss.ConvergenceWarning] * (not found.converged)
        if possible:
            answered += 1
            yield model, knowledge, logs, found
        else:
            # A joint state is checked against the model, so only marginals can miss a zero.
            assert method in VARIATIONAL, seed
    assert answered >= 9


def slack(value):
    return 1e-6 + 1e-9 * abs(value)


def test_every_method_is_here():
    known = {kind for kind in WORDS.values() if issubclass(kind, Method)}
    assert known == set(map(type, VARIATIONAL + SAMPLERS))
    assert {kind for kind in WORDS.values() if issubclass(kind, Search)} == set(map(type, SEARCHES))


@pytest.mark.parametrize("method", VARIATIONAL, ids=repr)
def test_bounds_bound(method):
    for model, _, logs, found in answers(ss.infer, method):
        log_z = oracle.log_sum(logs)
        assert not found.exact
        assert np.isfinite(found.log_z)
        assert found.log_z_kind != "lower bound" or found.log_z <= log_z + slack(log_z)
        assert found.log_z_kind != "upper bound" or found.log_z >= log_z - slack(log_z)
        for name in model.variables:
            assert np.sum(np.asarray(found[name])) == pytest.approx(1)


def test_mini_buckets_that_need_no_split_are_exact():
    for model, _, logs, found in answers(ss.infer, ss.MiniBuckets()):
        assert found.log_z == pytest.approx(oracle.log_sum(logs), rel=1e-9, abs=1e-8)
        for name in model.variables:
            expected = oracle.probabilities(model, logs, [name])
            np.testing.assert_allclose(found[name], expected, atol=1e-8)
    for _, _, logs, best in answers(ss.most_probable, ss.MiniBuckets()):
        assert (best.optimal, best.log_value) == (True, pytest.approx(logs.max()))


@pytest.mark.parametrize("method", SAMPLERS, ids=repr)
def test_samplers_land_within_their_standard_errors(method):
    scores, runs = [], []
    for model, _, logs, found in answers(ss.infer, method):
        runs.append(found.converged)
        if not found.converged or found.standard_errors is None:
            continue
        for name in model.variables:
            missed = np.asarray(found[name]) - oracle.probabilities(model, logs, [name])
            scores += list(missed / (np.array([*found.standard_errors[name].values()]) + 1e-6))
        if found.r_hat is None:
            log_z = oracle.log_sum(logs)
            scores.append((found.log_z - log_z) / (found.log_z_error + slack(log_z)))
    assert method is HURRIED or np.mean(runs) > 0.6
    assert np.abs(scores).max(initial=0) < 6
    assert np.mean(np.square([0, *scores])) < 1.5


@pytest.mark.parametrize("method", SEARCHES, ids=repr)
def test_searches_give_true_values_and_bounds(method):
    reached = []
    for model, knowledge, logs, best in answers(ss.most_probable, method):
        states = best.states | knowledge["evidence"] | knowledge.get("do", {})
        value = logs[tuple(variable.index(states[n]) for n, variable in model.variables.items())]
        reached.append(value >= logs.max() - slack(value))
        assert best.log_value == pytest.approx(value, rel=1e-9, abs=1e-8)
        assert best.log_probability == pytest.approx(value - oracle.log_sum(logs), abs=slack(value))
        assert best.upper_bound >= logs.max() - slack(value)
        assert best.gap == best.upper_bound - best.log_value >= 0
        assert reached[-1] or not best.optimal
    assert np.mean(reached) > 0.7


@pytest.mark.parametrize("method", [ss.NeighborhoodSearch(), HURRIED], ids=repr)
def test_searches_that_sum_find_the_marginal_map(method):
    for seed in SEEDS[:30]:
        model, knowledge, logs = case(seed)
        if logs.max() > -np.inf:
            over = list(model.variables)[::2]
            best = ss.most_probable(model, over=over, **knowledge, method=method)
            table = oracle.summed_to(model, logs, over)
            value = table[tuple(model.variables[name].index(best.states[name]) for name in over)]
            assert best.log_value == pytest.approx(value, rel=1e-9, abs=1e-8)
            assert best.upper_bound >= table.max() - slack(value)
            assert method is HURRIED or (best.optimal and value == pytest.approx(table.max()))


@pytest.mark.parametrize("seed", range(8))
def test_belief_propagation_is_exact_on_trees(seed):
    rng = np.random.default_rng(seed)
    tree = ss.UndirectedGraph([(f"v{rng.integers(i)}", f"v{i}") for i in range(1, 9)])
    model = ss.random_markov_network(tree, 3, seed=seed)
    logs, found = oracle.log_joint(model), ss.infer(model, method="belief-propagation")
    assert found.log_z == pytest.approx(oracle.log_sum(logs))
    names = ["v7", "v2", "v5"]
    expected = oracle.probabilities(model, logs, names)
    np.testing.assert_allclose(found.joint(names), expected, atol=1e-7)
    best = ss.most_probable(model, method="belief-propagation")
    assert (best.optimal, best.log_value) == (True, pytest.approx(logs.max()))
