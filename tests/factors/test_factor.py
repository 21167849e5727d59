import pickle
from itertools import product
from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sepset as ss
from tests import oracle

A, B = ss.Variable("a", ["no", "yes"]), ss.Variable("b", [2, 0, 1])
PAIR = ss.Factor([A, B], [[1, 2, 3], [4, 0, 6]])


def random_factor(rng, variables):
    """A factor on some of the variables, with their states shuffled, in logs or not."""
    scope = [
        ss.Variable(v.name, [v.states[i] for i in rng.permutation(v.cardinality)])
        for v in oracle.some(rng, variables, 4)
    ]
    factor = ss.Factor(scope, oracle.random_table(rng, scope, 0.2, 0))
    return ss.Factor(scope, factor.log_values, log=True) if rng.random() < 0.3 else factor


def joint_states(variables):
    names = [v.name for v in variables]
    return [dict(zip(names, s, strict=True)) for s in product(*(v.states for v in variables))]


def value(factor, states):
    return factor.values[tuple(v.states.index(states[v.name]) for v in factor.variables)]


@pytest.mark.parametrize("seed", range(30))
def test_the_algebra_agrees_with_plain_loops(seed):
    rng = np.random.default_rng(seed)
    variables = oracle.random_variables(rng, 100)
    left, right = random_factor(rng, variables), random_factor(rng, variables)
    both = left * right
    gone = oracle.some(rng, both.variables, 2)
    names, inner = [v.name for v in gone], joint_states(gone)
    summed, greatest = both.sum_out(names), both.max_out(names)
    for outer in joint_states([v for v in both.variables if v not in gone]):
        cells = [value(left, outer | states) * value(right, outer | states) for states in inner]
        assert_allclose([both[outer | states] for states in inner], cells)
        assert_allclose([summed[outer], greatest[outer]], [sum(cells), max(cells)])
        assert_allclose(both.condition(inner[-1])[outer], cells[-1])
        if sum(cells):
            assert_allclose(both.normalize(names)[outer | inner[0]], cells[0] / sum(cells))


@pytest.mark.parametrize("states", [["no", "maybe"], ["no"], [0, 1]])
def test_tables_with_different_labels_do_not_multiply(states):
    with pytest.raises(ss.ModelError, match="same labels everywhere"):
        PAIR * ss.Factor([ss.Variable("a", states)], np.ones(len(states)))


def test_an_array_does_not_multiply_by_position():
    with pytest.raises(TypeError):
        np.ones((2, 3)) * PAIR


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_products_go_beyond_the_range_of_a_double(scale):
    factor = ss.Factor([A], [scale, 3 * scale])
    square = factor * factor
    assert_allclose(square.log_values, [2 * log(scale), 2 * log(scale) + log(9)])
    assert_allclose(square.normalize().values, [0.1, 0.9])


def test_sums_go_beyond_the_range_of_a_double():
    factor = ss.Factor([A], [1e308, 1e308])
    assert_allclose(factor.normalize().values, [0.5, 0.5])
    assert_allclose(factor.sum_out("a").log_values, log(1e308) + log(2))
    with pytest.raises(ss.ModelError, match="use log_values"):
        np.asarray(factor.sum_out("a"))


def test_an_infinite_energy_forbids_a_state():
    factor = ss.Factor.from_energies([B], [-5000, np.inf, -5000 + log(3)])
    assert_allclose(factor.normalize().values, [0.75, 0, 0.25])


def test_a_condition_without_mass_stays_at_zero():
    assert ss.Factor([A, B], [0, 0, 0, 1, 1, 2]).normalize("b").entries.tolist() == (
        [0, 0, 0, 0.25, 0.25, 0.5]
    )
    with pytest.raises(ss.ModelError, match="zero everywhere"):
        ss.Factor([A], [0, 0]).normalize()


def test_one_state_variables_pass_numpys_limit_on_axes():
    constants = [ss.Variable(f"c{i}", ["only"]) for i in range(100)]
    wide = ss.CPT(A, constants, [0.25, 0.75]) * PAIR
    reduced = wide.condition({"c0": "only", "b": 2}).sum_out(constants[1:])
    assert reduced == ss.Factor([A], [0.25, 3])
    assert wide.to_frame().shape == (6, 103)
    with pytest.raises(ss.TooLargeError, match="flat `entries`"):
        np.asarray(wide)


def test_a_product_too_large_is_refused_before_it_is_built():
    left, right = (
        ss.Factor([ss.Variable(name, range(1000)) for name in names], np.ones(10**6))
        for names in ("ab", "cd")
    )
    with pytest.raises(ss.TooLargeError, match="16 TB"):
        left * right


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones((3, 2)), r"needs \(2, 3\)"),
        ([[1, 2, 3], [4]], "rectangular"),
        (np.ones((2, 3), complex), "real numbers"),
        *(([1, 1, 1, 1, bad, 1], "at a='yes', b=0") for bad in (-1, np.nan, np.inf)),
    ],
)
def test_invalid_tables_are_refused(values, message):
    with pytest.raises(ss.ModelError, match=message):
        ss.Factor([A, B], values)


def test_cells_and_axes_go_by_name_and_label():
    assert PAIR["yes", 2] == PAIR[{"b": 2, "a": "yes"}] == 4
    assert np.asarray(PAIR.transpose(["b", "a"])).tolist() == [[1, 4], [2, 0], [3, 6]]
    assert PAIR.to_frame().iloc[3].to_dict() == {"a": "yes", "b": 2, "value": 4}
    for mistake in (lambda: PAIR["yes"], lambda: PAIR.sum_out("c"), lambda: PAIR.transpose("a")):
        with pytest.raises(ss.EvidenceError):
            mistake()


def test_a_variable_named_value_keeps_its_column():
    frame = ss.Factor([ss.Variable("value", ["x"])], [2]).to_frame()
    assert frame.to_dict("list") == {"value": ["x"], "value_": [2]}


def test_a_factor_cannot_be_changed_even_after_pickling():
    source = np.array([1.0, 2.0])
    factor = ss.Factor([A], source)
    source[0] = 9
    for each in (factor, pickle.loads(pickle.dumps(factor))):
        assert {each} == {ss.Factor([A], [1, 2])}
        with pytest.raises(ValueError, match="read-only"):
            each.values[0] = 9
        with pytest.raises(AttributeError):
            each.log = True


def test_a_long_repr_is_cut_short():
    lines = repr(ss.Factor([ss.Variable("n", range(20))], np.arange(20) / 2)).splitlines()
    assert lines[:4] == ["Factor(n)", "  n   value", "  0   0", "  1   0.5"]
    assert lines[-1] == "  ... and 4 more rows"


def test_a_factor_given_as_a_table_is_read_by_its_labels():
    x, y = oracle.binary("x", "y")
    given = ss.Factor([ss.Variable("y", [1, 0]), x], [[0.1, 0.3], [0.9, 0.7]])
    for made in (ss.Factor([x, y], given), ss.CPT(y, [x], given)):
        assert made.values.tolist() == [[0.9, 0.1], [0.7, 0.3]]


def test_a_marginal_given_as_values_is_read_by_its_labels():
    marginal = ss.infer(ss.examples.sprinkler(), {"wet": "yes"})["rain"]
    turned = ss.Variable("rain", ["yes", "no"])
    assert ss.Factor([turned], marginal)["yes"] == marginal["yes"] > 0.7
    assert ss.CPT(turned, [], marginal)["no"] == pytest.approx(marginal["no"])
    with pytest.raises(ss.ModelError, match="'rain'"):
        ss.Factor([ss.Variable("rain", [0, 1])], marginal)
