"""Belief propagation against exact inference, and against a plain version with dense messages."""

from itertools import combinations, permutations

import numpy as np
import pytest

import sepset as ss
from sepset.inference.evidence import encode
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget
from sepset.inference.variational import messages
from tests import oracle
from tests.gates import wide_or

SCHEDULES = [{}, {"parallel": True}, {"damping": 0.4}, {"reweighted": True}]


@pytest.fixture(params=["linear", "logs"])
def numbers(request, monkeypatch):
    if request.param == "logs":
        monkeypatch.setattr(messages, "_WIDEST_RANGE", 0)


def random_tree(seed):
    """Factors of any arity without a loop; half the seeds have only positive pairs."""
    rng, plain = np.random.default_rng(seed), seed % 2
    variables = [ss.Variable(f"v{i}", range(rng.integers(1, 6))) for i in range(9)]
    factors, joined = [ss.Factor([], 3.0)], 1
    while joined < 8:
        fresh = variables[joined : joined + (1 if plain else rng.integers(1, 3))]
        scope = [variables[rng.integers(joined)], *fresh][:: rng.choice([1, -1])]
        table = rng.random([v.cardinality for v in scope])
        table.flat[1:] *= rng.random(table.size - 1) > 0.3 * (not plain)
        factors.append(ss.Factor(scope, table))
        joined += len(fresh)
    factors += [ss.Factor([v], rng.normal(size=v.cardinality), log=True) for v in variables[:5]]
    return ss.MarkovNetwork(factors, variables)


def agree(found, expected, tolerance=1e-7):
    assert found.converged
    assert not found.exact
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=tolerance)
    assert found.log_z == pytest.approx(expected.log_z, abs=10 * tolerance)
    assert found.log_evidence == pytest.approx(expected.log_evidence, abs=10 * tolerance)


@pytest.mark.parametrize("options", SCHEDULES)
@pytest.mark.parametrize("seed", range(20))
def test_exact_on_trees(seed, options):
    model = random_tree(seed)
    row = ss.sample(model, 1, seed=seed).iloc[0]
    asked = {
        "evidence": {name: int(row[name]) for name in ("v2", "v7")[: seed % 3]},
        "likelihood": {"v4": 1.0 + np.arange(model.variables["v4"].cardinality)},
    }
    found = ss.infer(model, **asked, method=ss.BeliefPropagation(**options))
    agree(found, ss.infer(model, **asked))


def plain_propagation(model):
    factors = [(factor.names, factor.values) for factor in model.factors]
    sent = {(k, n): 1.0 for k, (names, _) in enumerate(factors) for n in names}

    def belief(name, without=None):
        parts = [m for (k, n), m in sent.items() if n == name and k != without]
        product = np.prod(
            np.broadcast_arrays(np.ones(model.variables[name].cardinality), *parts), 0
        )
        return product / product.sum()

    for _ in range(60):
        for k, name in list(sent):
            names, table = factors[k]
            others = [x for i, n in enumerate(names) if n != name for x in (belief(n, k), [i])]
            sent[k, name] = np.einsum(table, range(len(names)), *others, [names.index(name)])
    return [belief(name) for name in model.variables]


@pytest.mark.parametrize("kind", ["binary", "general", "potts", "weighted potts", "weighted"])
def test_loops_reach_the_fixed_point_of_a_plain_version(kind, numbers):
    rng, size = np.random.default_rng(0), 2 if kind == "binary" else 5
    table = np.eye(size) - 0.3 if "potts" in kind else rng.normal(size=(size, size)) / 2
    weights = [rng.normal(size=(2, 2)), rng.normal(size=(1, 3))] if "weighted" in kind else 1
    model = ss.grid(rng.normal(size=(2, 3, size)), table, weights=weights)
    expected = np.reshape(plain_propagation(model), (2, 3, size))
    for options in SCHEDULES[:3]:
        found = ss.infer(model, method=ss.BeliefPropagation(**options))
        np.testing.assert_allclose(found.to_array(), expected, atol=1e-7)
        assert found.log_z_kind == "estimate"


def test_bethes_log_z_on_a_torus(numbers):
    """Above the critical temperature it is 2 cosh(J)^2 a site."""
    found = ss.infer(ss.ising((6, 7), 0.25, wrap=True), method="belief-propagation")
    assert found.log_z == pytest.approx(42 * np.log(2 * np.cosh(0.25) ** 2))


@pytest.mark.parametrize("seed", range(15))
def test_reweighting_bounds_log_z_from_above(seed):
    graph = ss.random_undirected_graph(8, 14, seed=seed)
    model = ss.random_markov_network(graph, 3, strength=0.7, pairwise=bool(seed % 2), seed=seed)
    found = ss.infer(model, method=ss.BeliefPropagation(reweighted=True, max_iter=5000))
    assert found.log_z_kind == "upper bound"
    assert 0 < found.log_z - ss.infer(model).log_z < 4


def test_interventions_and_gates():
    net = ss.examples.student()
    asked = {
        "evidence": {"letter": "weak"},
        "do": {"intelligence": net.variables["intelligence"].states[1]},
    }
    agree(ss.infer(net, **asked, method="belief-propagation"), ss.infer(net, **asked))
    for evidence in ({}, {"effect": 0}, {"effect": 1}):
        found = ss.infer(wide_or(), evidence, method="belief-propagation")
        agree(found, ss.infer(wide_or(), evidence))


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
def test_potentials_beyond_a_double(order):
    x, high, low = ss.Variable("x", [0, 1]), 1e300, 1e-300
    rows = [(high, low), (high, low), (low, high), (low, 3 * high)]
    leaves = [ss.Factor([x, ss.Variable(f"y{i}", [0, 1])], np.diag(rows[i])) for i in order]
    for factors in ([ss.Factor([x], rows[i]) for i in order], leaves):
        found = ss.infer(ss.MarkovNetwork(factors), method="belief-propagation")
        assert found["x"][1] == pytest.approx(0.75)


def test_a_class_with_1201_children():
    root = ss.Variable("class", [0, 1])
    table = [[0.8, 0.2], [0.2, 0.8]]
    children = [ss.CPT(ss.Variable(f"c{i}", [0, 1]), [root], table) for i in range(1201)]
    net = ss.BayesianNetwork([ss.CPT(root, [], [0.5, 0.5]), *children])
    found = ss.infer(net, {f"c{i}": int(i < 601) for i in range(1201)}, method="belief-propagation")
    assert (found["class"][1], found.log_evidence) == pytest.approx((0.8, -1100.242025))


@pytest.mark.parametrize("states", [3, 30])
def test_strong_repulsion_loses_nothing_to_rounding(states):
    unary = np.array([[[0, -60, -61], [0, -70, -70.5]]])
    model = ss.potts((1, 2), states, -100, np.pad(unary, [(0, 0), (0, 0), (0, states - 3)], "edge"))
    agree(ss.infer(model, method="belief-propagation"), ss.infer(model), 1e-10)


def test_a_loop_that_it_gets_wrong_is_not_called_exact():
    a, b, c, d = (ss.Variable(name, [0, 1]) for name in "abcd")
    copies = [ss.CPT(child, [a], [[0.9, 0.1], [0.1, 0.9]]) for child in (b, c)]
    xor = ss.Deterministic(d, [b, c], int.__xor__)
    net = ss.BayesianNetwork([ss.CPT(a, [], [0.5, 0.5]), *copies, xor])
    found = ss.infer(net, method="belief-propagation")
    assert (ss.infer(net)["d"][1], found["d"][1]) == pytest.approx((0.18, 0.5))
    assert not found.exact
    assert "approximate" in repr(found)
    # Given one copy there is no loop left, so the chain rule recovers how the two go together.
    np.testing.assert_allclose(found.joint(["b", "c"]), [[0.41, 0.09], [0.09, 0.41]], atol=1e-7)


def test_an_oscillation_is_reported(numbers):
    nodes = [ss.Variable(name, [0, 1]) for name in "abcd"]
    pairs = [ss.Factor(pair, [[0.01, 0.99], [0.99, 0.01]]) for pair in combinations(nodes, 2)]
    model = ss.MarkovNetwork([*pairs, ss.Factor(nodes[:1], [0.4, 0.6])])
    with pytest.warns(ss.ConvergenceWarning, match="1,000 iterations") as caught:
        found = ss.infer(model, method=ss.BeliefPropagation(parallel=True))
    assert (found.converged, caught[0].filename) == (False, __file__)
    assert ss.infer(model, method=ss.BeliefPropagation(max_iter=7, tol=0)).iterations == 7


def test_zeros():
    differ = [[-np.inf, 0], [0, -np.inf]]
    board = ss.grid(np.zeros((4, 4, 2)), differ)
    found = ss.infer(board, {"x0_0": 1}, method="belief-propagation").to_array()[..., 1]
    assert found.tolist() == ((np.indices((4, 4)).sum(axis=0) + 1) % 2).tolist()
    with pytest.raises(ss.ImpossibleEvidenceError):
        ss.infer(board, {"x0_0": 1, "x3_3": 0}, method="belief-propagation")
    # Around hard loops a slight preference grows without limit, but never becomes a zero or NaN.
    tilted = ss.grid(np.random.default_rng(0).normal(size=(4, 4, 2)), differ, wrap=True)
    found = ss.infer(tilted, method=ss.BeliefPropagation(tol=0, max_iter=2000))
    np.testing.assert_allclose(found.to_array().sum(axis=2), 1)


@pytest.mark.parametrize(
    "options", [{"damping": 1}, {"tol": -1}, {"tol": np.ones(2)}, {"max_iter": 0}, {"parallel": 1}]
)
def test_bad_options(options):
    with pytest.raises(ss.OptionError, match=next(iter(options))):
        ss.BeliefPropagation(**options)


def test_messages_beyond_the_memory_are_refused():
    with pytest.raises(ss.TooLargeError, match="The messages need"):
        ss.infer(ss.ising((100, 100)), method="belief-propagation", memory=1e5)


@pytest.mark.parametrize("parallel", [True, False])
def test_a_state_of_no_belief_that_is_still_rising_has_not_converged(parallel):
    """All copy one another. State 1 wins only once news from both far ends has met at v0."""
    fields, edges = [0.0], []

    def arm(node, length, field):
        for each in [0] * (length - 1) + [field]:
            edges.append((node, node := len(fields)))
            fields.append(each)
        return node

    arm(0, 20, 150)
    for _ in range(2):
        arm(arm(0, 12, -500), 60, 440)
    sites = np.arange(len(fields))
    copies = ss.FactorGroup(np.random.default_rng(0).permutation(edges), np.eye(2))
    own = ss.FactorGroup(sites[:, None], np.outer(fields, [0, 1]), log=True)
    model = ss.FactorGraph([copies, own], [ss.Variable(f"v{i}", [0, 1]) for i in sites])
    found = ss.infer(model, method=ss.BeliefPropagation(parallel=parallel))
    assert found.converged
    assert (found["v0"][1], found.log_z) == pytest.approx((1, 30))


def test_the_least_double_forbids_a_state_without_a_warning():
    least = np.finfo(float).min
    x, y = ss.Variable("x", [0, 1]), ss.Variable("y", [0, 1])
    own = [ss.Factor([x], [0, least], log=True), ss.Factor([y], [0, 0], log=True)]
    pair = ss.Factor([x, y], [[0, np.log(3)], [least, least]], log=True)
    model = ss.FactorGraph([*own, pair, ss.FactorGroup([[0]], [0, least], log=True)], [x, y])
    found = ss.infer(model, method="belief-propagation")
    assert (found["y"][1], found.log_z) == pytest.approx((0.75, np.log(4)))


@pytest.mark.parametrize("options", SCHEDULES)
@pytest.mark.parametrize("seed", range(25))
def test_max_product_is_exact_on_trees_with_or_without_ties(seed, options):
    for model in (oracle.tied_tree(seed), random_tree(seed)):
        best = ss.most_probable(model, method=ss.BeliefPropagation(**options))
        assert best.log_value == pytest.approx(ss.most_probable(model).log_value)
        assert (best.converged, best.optimal) == (True, True)


@pytest.mark.parametrize("seed", range(60))
def test_max_product_reports_the_value_of_its_state(seed):
    rng = np.random.default_rng(seed)
    model = oracle.random_model(rng, 2000)
    knowledge = oracle.random_knowledge(rng, model)
    logs, method = oracle.log_joint(model, **knowledge), ss.BeliefPropagation(20, tol=0)
    try:
        found = method.search(encode(model, **knowledge), Budget(np.inf))
    except (ZeroMass, ss.ImpossibleEvidenceError):
        assert logs.max() == -np.inf
    else:
        assert found.log_value == pytest.approx(logs[tuple(found.states)])


@pytest.mark.parametrize("coupling", [-np.inf, -3000, -40, 0.5, 40, 650, 3000, np.inf])
@pytest.mark.parametrize("kind", ["potts", "general", "weighted"])
def test_chains_of_any_range_in_logs(kind, coupling, monkeypatch):
    monkeypatch.setattr(messages, "_WIDEST_RANGE", 0)
    rng, size = np.random.default_rng(0), 40 if kind == "weighted" else 5
    table = np.where(np.eye(size) == (coupling > 0), 0.0, -abs(coupling))
    table += 0 if kind == "potts" else rng.normal(size=table.shape)
    unary = (rng.normal(size=(1, 9, size)) * 2).round() * min(abs(coupling), 900)
    unary[0, 4, 1:3] = -np.inf
    weights = [rng.random((1, 8)) * (np.arange(8) != 6), 1] if kind == "weighted" else 1
    model = ss.grid(unary, table, weights=weights)
    agree(ss.infer(model, method="belief-propagation"), ss.infer(model))
    best = ss.most_probable(model, method="belief-propagation")
    assert best.log_value == pytest.approx(ss.most_probable(model).log_value)


def test_weighted_tables_too_large_to_expand_run_in_logs():
    rng = np.random.default_rng(0)
    unary, table = rng.normal(size=(1, 50, 60)), rng.normal(size=(60, 60))
    model = ss.grid(unary, table, weights=[rng.random((1, 49)), 1])
    found = ss.infer(model, method="belief-propagation", memory=5e5)
    np.testing.assert_allclose(found.to_array(), ss.infer(model).to_array(), atol=1e-7)
