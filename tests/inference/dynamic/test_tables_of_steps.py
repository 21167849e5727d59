from math import exp

import pytest
from pytest import approx

import sepset as ss

RAIN = ss.Variable("rain", ["no", "yes"])
WORLD = ss.DynamicNetwork(
    [ss.CPT(RAIN, [], [0.5, 0.5])], [ss.CPT(RAIN, [ss.previous(RAIN)], [[0.9, 0.1], [0.2, 0.8]])]
)


def test_a_variable_named_sequence_cuts_nothing():
    graph = ss.DynamicDAG([("sequence", "u")], lagged=[("sequence", "sequence")])
    rows = {"sequence": [0, 1, 0, 1], "u": [0, 1, 0, 1]}
    model = ss.fit(graph, rows, method=ss.MaximumLikelihood())
    assert model.transition["sequence"].values.tolist() == [[0, 1], [1, 0]]
    assert ss.log_likelihood(model, [rows, rows]).tolist() == approx([0, 0])
    assert len(ss.infer(model, rows)) == 4


def test_the_outer_of_two_levels_cuts_a_table():
    rows = ss.sample(WORLD, 3, steps=4, seed=0)
    found = ss.log_likelihood(WORLD, rows.rename_axis(["town", "day"]))
    assert (found.index.name, found.tolist()) == ("town", ss.log_likelihood(WORLD, rows).tolist())
    with pytest.raises(ss.DataError, match="holds 3 sequences"):
        ss.log_likelihood(WORLD, [rows])


def test_a_filter_has_the_methods_of_a_hidden_markov_model():
    after = ss.filter(WORLD).update({"rain": "no"}).extend({"rain": [None, "yes"]})
    assert (after.steps, after.forecast()[0]["rain"]["yes"]) == (3, approx(0.8))
    assert exp(after.log_evidence) == approx(0.5 * (0.9 * 0.1 + 0.1 * 0.8))
    assert "rain" in after.forecast()
