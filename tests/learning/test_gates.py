"""Fitting gates, against a general optimiser on their full tables."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

import sepset as ss
from sepset.learning.noisy import free_entries
from tests.gates import wide_or

EXACT = ss.MaximumLikelihood(max_iter=5000, tol=1e-13)


def fever_network():
    causes = [ss.Variable("a", [0, 1]), ss.Variable("b", [0, 1, 2]), ss.Variable("c", [0, 1])]
    fever, ache = ss.Variable("fever", ["high", "none", "low"]), ss.Variable("ache", [0, 1])
    tables = [
        {1: [0.5, 0.2, 0.3]},
        {0: [0.2, 0.5, 0.3], 2: [0.1, 0.3, 0.6]},
        {1: [0.3, 0.4, 0.3]},
    ]
    return ss.BayesianNetwork(
        [
            *(ss.CPT(v, [], np.full(v.cardinality, 1 / v.cardinality)) for v in causes),
            ss.NoisyMax(fever, causes, tables, [0.05, 0.8, 0.15], levels=["none", "low", "high"]),
            ss.NoisyOr(ache, causes[::2], [0.7, 0.4], 0.1),
            ss.Deterministic(ss.Variable("both", [0, 1]), [causes[0], ache], min),
        ]
    )


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("name", ["fever", "ache"])
def test_no_optimiser_improves_on_the_fit(name, gaps):
    net = fever_network()
    rows = ss.sample(net, 1500, seed=0)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < gaps)
    fitted = ss.fit(net, rows, method=EXACT)
    assert [type(each) for each in fitted.conditionals] == [type(e) for e in net.conditionals]
    assert fitted.cpts["both"] == net.cpts["both"]
    assert fitted.converged
    assert np.diff(fitted.trace).min() > -1e-9
    gate = net.cpts[name]
    free = free_entries(gate)
    assert not fitted.cpts[name].rows[~free].any()

    def loss(logits):
        table = np.full(free.shape, -np.inf)
        table[free] = logits
        tables = fitted.replace(gate.with_rows(softmax(table, axis=1))).factors
        return -ss.log_likelihood(ss.BayesianNetwork(tables), rows).sum()

    start = np.log(fitted.cpts[name].rows[free])
    assert minimize(loss, start, method="L-BFGS-B", options={"maxiter": 3}).fun > loss(start) - 1e-4
    assert loss(start) < loss(np.log(gate.rows[free]))


def test_both_ways_of_fitting_agree_under_a_prior():
    net = fever_network()
    rows, em = ss.sample(net, 300, seed=1), ss.EM(tol=1e-14, max_iter=5000)
    with_an_empty_row = rows.reindex(range(301))
    direct, inferred = (ss.fit(net, r, prior="k2", method=em) for r in (rows, with_an_empty_row))
    for one, other in zip(direct.factors, inferred.factors, strict=True):
        np.testing.assert_allclose(one.entries, other.entries, atol=1e-5)


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_forty_strengths_and_a_leak_are_recovered_from_zeros(gaps):
    rows = ss.sample(wide_or(40, 0.05, 0.4, 0.1), 4000 if gaps else 40_000, seed=0)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < gaps)
    gate = ss.fit(wide_or(40, 0.5, 0.0, 0.0), rows, method=ss.EM(tol=1e-7)).cpts["effect"]
    assert np.mean(list(gate.strengths.values())) == pytest.approx(0.4, abs=0.02)
    assert gate.leak == pytest.approx(0.1, abs=0.03)


def test_weights_and_interventions():
    net = wide_or(1)
    rows = {"c0": [0, 0, 1, 1, 1], "effect": [0, 1, 0, 1, 1]}
    forced = {"effect": np.arange(5) == 4}
    data = ss.Dataset(rows, weights=[8, 2, 4, 6, 50], interventions=forced)
    gate = ss.fit(net, data, method=EXACT).cpts["effect"]
    assert (gate.leak, gate.strengths["c0"]) == pytest.approx((0.2, 0.5), abs=1e-5)


@pytest.mark.parametrize("ache", [1, None])
def test_rows_that_contradict_a_function_are_named(ache):
    rows = {"a": [1, 0], "b": [0, 0], "c": [0, 0], "ache": [1, ache], "both": [1, 1]}
    with pytest.raises(ss.ImpossibleEvidenceError, match="index 1 contradict"):
        ss.fit(fever_network(), rows)


def test_what_gates_have_no_posterior_for():
    net = fever_network()
    fitted = ss.fit(net, rows := ss.sample(net, 100, seed=0))
    assert len(ss.credible_intervals(fitted, "a")) == 2
    with pytest.raises(ss.ModelError, match="'ache' has a gate"):
        ss.credible_intervals(fitted, "ache")
    with pytest.raises(ss.ModelError, match="noisy gates of 'fever', 'ache'"):
        ss.update(fitted, rows)


def test_gates_and_annotations_are_saved_and_survive_fitting(tmp_path):
    notes = {"ache": ss.Annotation("Größe <b>", "two\nlines", (1.5, -2))}
    net = fever_network().annotated(notes, ss.Annotation("Fevers"))
    fitted = ss.fit(net, ss.sample(net, 100, seed=0))
    for model in (net, fitted, fitted.replace(net.cpts["a"])):
        ss.write(model, tmp_path / "net.sepset")
        opened = ss.read(tmp_path / "net.sepset")
        assert opened == model
        assert (opened.annotations, opened.about.label) == (notes, "Fevers")


def test_an_effect_that_is_often_or_always_empty():
    net = wide_or(3, 0.5)
    rows = ss.sample(net, 2000, seed=0)
    gapped = rows.assign(effect=rows["effect"].mask(rows.index >= 500))
    expected = ss.fit(net, rows[:500]).cpts["effect"].rows
    np.testing.assert_allclose(ss.fit(net, gapped).cpts["effect"].rows, expected)
    assert ss.fit(net, rows.drop(columns="effect")).cpts["effect"].leak == 0.5
    with pytest.raises(ss.TooLargeError, match="among their causes"):
        ss.fit(net, rows.drop(columns="c0"), memory=1e5)
