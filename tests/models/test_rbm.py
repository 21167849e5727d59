import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import logsumexp

import sepset as ss
from tests import oracle, rbms

RBM = ss.RestrictedBoltzmannMachine
MODEL = rbms.random_machine(4, 3)
VISIBLE, HIDDEN = rbms.states(4), rbms.states(3)


def test_energies_and_conditionals_are_those_of_the_markov_network():
    network = ss.to_markov_network(MODEL)
    logs = oracle.log_joint(network).reshape(16, 8)
    energies = MODEL.energy(VISIBLE.repeat(8, axis=0), np.tile(HIDDEN, (16, 1)))
    assert len(network.graph.edges) == 12
    assert energies == pytest.approx(-logs.ravel())
    assert MODEL.free_energy(VISIBLE) == pytest.approx(-logsumexp(logs, axis=1))
    mass = np.exp(logs)
    assert MODEL.hidden_probabilities(VISIBLE) == pytest.approx(
        mass @ HIDDEN / mass.sum(1)[:, None]
    )
    assert MODEL.visible_means(HIDDEN) == pytest.approx(mass.T @ VISIBLE / mass.sum(0)[:, None])


def test_the_gaussian_energy_is_the_documented_one():
    model = rbms.gaussian_machine(4, 3)
    v, h, s = np.array([0.3, -2, 10, 150]), np.array([1, 0, 1]), model.variances
    own = ((v - model.visible_biases) ** 2 / (2 * s)).sum()
    assert model.energy(v, h) == pytest.approx(
        own - (v / s @ model.weights + model.hidden_biases) @ h
    )
    assert model.free_energy(v) == pytest.approx(-logsumexp([-model.energy(v, h) for h in HIDDEN]))
    assert model.visible_means(h) == pytest.approx(model.visible_biases + model.weights @ h)


def test_rows_come_in_any_form_and_columns_are_found_by_name():
    expected = MODEL.hidden_probabilities(VISIBLE)
    frame = pd.DataFrame(VISIBLE, range(10, 26), MODEL.visible).iloc[:, ::-1].assign(id="x")
    forms = [
        VISIBLE.astype(bool), VISIBLE.tolist(), np.asfortranarray(VISIBLE, np.float32),
        sparse.coo_array(VISIBLE), pd.DataFrame(VISIBLE), frame, pl.from_pandas(frame),
    ]  # fmt: skip
    for rows in forms:
        assert np.array_equal(MODEL.hidden_probabilities(rows), expected)
    labeled = MODEL.hidden_probabilities(frame)
    assert (list(labeled), labeled.index[0]) == (["h0", "h1", "h2"], 10)
    for row in VISIBLE[5], frame.iloc[5], frame.iloc[5].to_dict():
        assert np.array_equal(MODEL.hidden_probabilities(row), expected[5])
    assert MODEL.free_energy(np.empty((0, 4))).shape == (0,)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0, 1, 0]], "each of 4 units"),
        ([[0, 1, 0, 0], [0, 255, 0, 0]], "'v1' is 255.0 in row 1"),
        ([[0, None, 0, 0]], "'v1' is empty.*impute"),
        ([["a", "b", "c", "d"]], "real numbers"),
        ([[0, 1, 0, 0], [1]], "as many in each"),
        ({"v0": [0], "v1": [1]}, "no column for 'v2', 'v3'"),
        ({"a": [0]}, "None of the columns"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(ss.DataError, match=message):
        MODEL.free_energy(rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": [1, 2]}, "a row for each visible unit"),
        ({"weights": [[np.nan]]}, "finite"),
        ({"visible_biases": [1, 2, 3]}, "each of 2 units"),
        ({"variances": [1, 0]}, "positive"),
        ({"visible": "ab"}, "list of 2 names"),
        ({"visible": ["a", "h0"]}, "Two units are named 'h0'"),
    ],
)
def test_bad_parameters_are_refused(arguments, message):
    with pytest.raises(ss.ModelError, match=message):
        RBM(**{"weights": [[1], [2]]} | arguments)


@pytest.mark.parametrize("hidden", [0, 2.5, True, "abc", [], [1]])
def test_a_structure_needs_hidden_units(hidden):
    with pytest.raises(ss.ModelError, match="hidden"):
        ss.RestrictedBoltzmannStructure(hidden)


@pytest.mark.parametrize("model", [MODEL, rbms.gaussian_machine(4, 3)], ids=repr)
def test_it_is_an_immutable_value(model):
    copy = pickle.loads(pickle.dumps(model))
    assert (copy, hash(copy)) == (model, hash(model))
    assert model != RBM(model.weights)
    assert not copy.weights.flags.writeable


def test_huge_weights_stay_finite():
    model = RBM([[1e5], [-1e5]])
    assert model.hidden_probabilities([[1, 0], [0, 1]]).tolist() == [[1], [0]]
    assert model.free_energy([[1, 0], [0, 1]]).tolist() == [-1e5, 0]
