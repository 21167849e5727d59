import itertools

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

import sepset as ss
from tests import oracle

DIE = ss.Variable("die", range(1, 7))
A, B, C = oracle.binary("a", "b", "c")
WEATHER = ss.Variable("weather", ["sun", "rain", "snow"])


def joint(model):
    return np.asarray(ss.infer(model).joint(list(model.variables)))


@pytest.mark.parametrize(
    "constraints",
    [{"die": 4.5}, [(DIE, 4.5)], {ss.Feature("pips", DIE, lambda pips: 1e9 + pips): 1e9 + 4.5}],
)
def test_a_die_of_mean_four_and_a_half(constraints):
    pips = np.arange(1, 7)
    multiplier = brentq(lambda w: np.exp(w * pips) @ (pips - 4.5), 0, 1, xtol=1e-14)
    model = ss.maximum_entropy([DIE], constraints)
    assert joint(model) == pytest.approx(
        [0.05435, 0.07877, 0.11416, 0.16545, 0.23977, 0.34749], abs=1e-5
    )
    assert model.weight_vector == pytest.approx([multiplier], abs=1e-8)
    assert model.converged
    assert model.moment_gap < 1e-9


def test_no_constraint_leaves_it_uniform():
    assert joint(ss.maximum_entropy([DIE, A], [])) == pytest.approx(np.full((6, 2), 1 / 12))


def test_marginals_leave_variables_as_independent_as_they_can_be():
    ab, bc = np.array([[0.3, 0.0], [0.2, 0.5]]), np.array([[0.1, 0.4], [0.25, 0.25]])
    turned = ss.Variable("b", [1, 0])
    model = ss.maximum_entropy([A, B, C], [ss.Factor([A, turned], ab[:, ::-1]), (("b", "c"), bc)])
    assert joint(model) == pytest.approx(ab[:, :, None] * bc / 0.5, abs=1e-8)
    assert joint(model)[0, 1].sum() == 0


def test_some_states_of_a_variable():
    model = ss.maximum_entropy([WEATHER, A], {"weather": {"snow": 0.1}, "a": [0.25, 0.75]})
    assert joint(model) == pytest.approx(np.outer([0.45, 0.45, 0.1], [0.25, 0.75]), abs=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_the_entropy_is_that_of_the_primal_problem(seed):
    rng = np.random.default_rng(seed)
    some, values = rng.dirichlet(np.ones(12)).reshape(3, 2, 2), rng.normal(size=(3, 3, 2, 2))
    features = {
        ss.Feature(f"f{i}", [WEATHER, A, B], v): (v * some).sum() for i, v in enumerate(values)
    }
    model = ss.maximum_entropy([WEATHER, A, B], {**features, ("a", "b"): some.sum(axis=0)})
    rows = np.concatenate([values.reshape(3, 12), np.tile(np.eye(4), 3)])
    primal = minimize(
        lambda p: p @ np.log(p), some.ravel(), method="SLSQP", bounds=[(1e-12, 1)] * 12,
        constraints={"type": "eq", "fun": lambda p: rows @ (p - some.ravel())},
        options={"ftol": 1e-14, "maxiter": 500},
    )  # fmt: skip
    assert joint(model).ravel() == pytest.approx(primal.x, abs=1e-5)
    assert model.trace[-1] == pytest.approx(-primal.fun, abs=1e-7)


def test_means_on_the_edge_of_what_is_possible():
    assert joint(ss.maximum_entropy(DIE, {"die": 6})).tolist() == [0, 0, 0, 0, 0, 1]
    assert joint(ss.maximum_entropy(WEATHER, {"weather": {"sun": 0}})).tolist() == [0, 0.5, 0.5]
    square = ss.Feature("square", DIE, lambda pips: pips**2)
    narrow = ss.maximum_entropy(DIE, {"die": 3.5, square: 12.5})
    assert joint(narrow) == pytest.approx([0, 0, 0.5, 0.5, 0, 0], abs=1e-7)


def test_a_tied_feature_on_a_long_chain_and_by_an_engine():
    spins = [ss.Variable(f"s{i}", [-1, 1]) for i in range(201)]
    agreement = ss.Feature("agreement", list(itertools.pairwise(spins)), lambda s, t: s * t)
    for method in ("maximum-likelihood", ss.MaximumLikelihood("belief-propagation")):
        model = ss.maximum_entropy(spins, {agreement: 120}, method=method)
        assert model.weights["agreement"] == pytest.approx(np.arctanh(0.6), abs=1e-4)


DIFFER = [[0, 0.5], [0.5, 0]]
MOSTLY = [[0.1, 0.4], [0.4, 0.1]]


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ({"die": 6.5}, "lies from 1 to 6"),
        ({"die": 5, ss.Feature("square", DIE, lambda n: n * n): 20}, "'die', 'square'"),
        (
            {"weather": {"sun": 0.6, "rain": 0.5}, "die": 3},
            r"Look at 'weather=sun', 'weather=rain'\.",
        ),
        ({"weather": {"sun": 0.6, "rain": 0.40001}}, "weather=sun"),
        ({"weather": {"sun": 1, "rain": 1}}, "weather"),
        ({"a": [0.5, 0.5], ("a", "b"): [[0.1, 0.2], [0.3, 0.4]]}, "marginal of 'a'"),
        ({"a": [1, 0], ("a", "b"): [[0.1, 0.2], [0.3, 0.4]]}, "marginal of 'a'"),
        ({("a", "b"): DIFFER, ("b", "c"): DIFFER, ("a", "c"): DIFFER}, "marginal"),
        ({("a", "b"): MOSTLY, ("b", "c"): MOSTLY, ("a", "c"): MOSTLY}, "marginal"),
    ],
)
def test_constraints_that_cannot_be_met(constraints, words):
    with pytest.raises(ss.ModelError, match=f"cannot be met.*{words}"):
        ss.maximum_entropy([DIE, WEATHER, A, B, C], constraints)


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ({"dye": 3}, "Did you mean 'die'"),
        ({"weather": 1}, "no mean"),
        ({"weather": {"hail": 0.1}}, "'hail'"),
        ({"weather": [0.2, 0.2, 0.2]}, "sums to"),
        ({"die": float("nan")}, "finite"),
        ([4.5], "A constraint is"),
        ({ss.Feature("other", A, float): 0.5}, "'a'"),
    ],
)
def test_mistakes_are_named(constraints, words):
    with pytest.raises(ss.SepsetError, match=words):
        ss.maximum_entropy([DIE, WEATHER], constraints)


def test_a_factor_as_a_marginal_is_read_by_its_labels():
    a, b = ss.Variable("a", [0, 1]), ss.Variable("b", [0, 1])
    table = ss.Factor([ss.Variable("b", [1, 0]), a], [[0.1, 0.2], [0.3, 0.4]])
    joint = ss.infer(ss.maximum_entropy([a, b], {("a", "b"): table})).joint(["a", "b"])
    assert joint.entries == pytest.approx([0.3, 0.1, 0.4, 0.2])
    with pytest.raises(ss.ModelError, match="is on 'a', but was given a factor on 'b', 'a'"):
        ss.maximum_entropy([a, b], {"a": table})


def test_marginals_without_a_loop_keep_tiny_probabilities():
    a = ss.Variable("a", range(3))
    found = ss.infer(ss.maximum_entropy([a], {"a": [1e-15, 0.3, 0.7]}))["a"]
    assert found[0] == pytest.approx(1e-15, rel=1e-6, abs=0)


@pytest.mark.parametrize("engine", [None, "belief-propagation", "gibbs"])
def test_zeros_that_leave_no_state_are_an_error_by_any_engine(engine):
    a, method = ss.Variable("a", range(3)), ss.MaximumLikelihood(engine)
    with pytest.raises(ss.ModelError, match="cannot be met"):
        ss.maximum_entropy([a], [("a", [1, 0, 0]), ("a", [0, 1, 0])], method=method)
