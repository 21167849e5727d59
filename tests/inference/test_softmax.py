import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit, logsumexp

import sepset as ss
from sepset.inference.exact import gates, row_groups
from sepset.inference.exact.packing import pack
from sepset.inference.sampling import softmax_sweeps
from sepset.inference.sampling.softmax_bound import greatest_log_chance
from tests.oracle import binary, log_joint, probabilities
from tests.softmaxes import belief_network, mixed_networks


@pytest.fixture
def untabled(monkeypatch):
    """Small nodes go the way of wide ones."""
    monkeypatch.setattr(gates, "_suits_a_table", lambda gate: not gate.parents)
    monkeypatch.setattr(softmax_sweeps, "_MOST_TABLED_CELLS", -1)


def question(twin, seed):
    """Possible evidence, an intervention and a likelihood."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(list(twin.variables)).tolist()
    do = {names[0]: 0} if seed % 2 else {}
    row = ss.sample(twin, 1, do=do, seed=seed).iloc[0]
    soft = {names[1]: rng.random(twin.variables[names[1]].cardinality) + 0.1} if seed % 3 else None
    evidence = {name: row[name] for name in names[2 : 2 + seed % 4]}
    return {"evidence": evidence, "do": do, "likelihood": soft}


@pytest.mark.parametrize("seed", range(16))
def test_exact_answers_are_those_of_enumeration(seed, untabled):
    net, twin = mixed_networks(seed)
    asked = question(twin, seed)
    logs, found = log_joint(twin, **asked), ss.infer(net, **asked)
    for name in net.variables:
        assert np.allclose(found[name], probabilities(twin, logs, [name]))
    assert np.allclose(found.joint(["v6", "v1"]), probabilities(twin, logs, ["v6", "v1"]))
    assert found.log_z == pytest.approx(logsumexp(logs))
    assert ss.most_probable(net, **asked).log_value == pytest.approx(logs.max())
    rows = ss.sample(net, 4000, seed=0, **asked)
    for name in net.variables:
        assert np.allclose(rows[name].value_counts(True, False), found[name], atol=0.04)


@pytest.mark.parametrize("seed", range(8))
def test_rows_with_gaps_agree_with_tables(seed, untabled, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(row_groups, "_SOFTMAX_CELLS_FOR_A_ROW", 0)
    net, twin = mixed_networks(seed)
    rows = ss.sample(twin, 16, seed=0)
    rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.1)
    assert np.allclose(ss.log_likelihood(net, rows), ss.log_likelihood(twin, rows))
    assert np.allclose(ss.predict_proba(net, rows, "v3"), ss.predict_proba(twin, rows, "v3"))
    assert np.allclose(*(ss.log_likelihood(twin, ss.impute(each, rows)) for each in (net, twin)))


@pytest.mark.parametrize("method", [ss.Gibbs(), ss.LikelihoodWeighting(20_000)], ids=["g", "w"])
@pytest.mark.parametrize("seed", range(8))
def test_samplers_without_tables_are_within_their_errors(seed, method, untabled):
    net, twin = mixed_networks(seed)
    asked = question(twin, seed)
    exact, found = ss.infer(twin, **asked), ss.infer(net, method=method, **asked)
    assert found.converged
    for name in net.variables:
        errors = np.array(list(found.standard_errors[name].values()))
        assert (np.abs(np.asarray(found[name]) - exact[name]) <= 5 * errors + 1e-9).all()
    if seed < 4:
        assert abs(found.log_z - exact.log_z) <= 5 * found.log_z_error + 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_methods_that_eliminate_take_tables_in_logs(seed, untabled):
    net, twin = mixed_networks(seed)
    asked = question(twin, seed)
    exact, bounded = ss.infer(twin, **asked), ss.infer(net, method=ss.MiniBuckets(), **asked)
    drawn = ss.infer(net, method=ss.ImportanceSampling(20_000), **asked)
    assert [bounded.log_z, drawn.log_z] == pytest.approx([exact.log_z] * 2, abs=1e-6)
    for name in net.variables:
        assert np.allclose(drawn[name], exact[name], atol=0.02)


def test_belief_propagation_is_exact_on_one_family():
    net = belief_network(9, 1)
    found, exact = (ss.infer(net, {"b0": 1}, method=m) for m in (ss.BeliefPropagation(), None))
    assert [found["a0"][1], found.log_z] == pytest.approx([exact["a0"][1], exact.log_z], abs=1e-5)


def test_gibbs_takes_weights_too_large_for_their_exps(untabled):
    a, b, c, d = binary("a", "b", "c", "d")
    roots = [ss.Logistic(each, []) for each in (a, b, c)]
    net = ss.BayesianNetwork([*roots, ss.Logistic(d, [a, b, c], [-5000, 1, -2], -5000)])
    found = ss.infer(net, {"d": 1}, method=ss.Gibbs())
    assert [found[name][1] for name in "abc"] == pytest.approx([0, expit(1), expit(-2)])


def test_a_wide_network_is_sampled_and_its_samplers_agree():
    net = belief_network(40, 40, 40, scale=0.3)
    evidence = {"c0": 1, "c1": 0, "b3": 1}
    chains = ss.infer(net, evidence, method=ss.Gibbs(400))
    weighted = ss.infer(net, evidence, method=ss.LikelihoodWeighting(20_000))
    assert chains.converged
    assert weighted.converged
    for name in net.variables:
        error = np.hypot(chains.standard_errors[name][1], weighted.standard_errors[name][1])
        assert abs(chains[name][1] - weighted[name][1]) <= 5 * error
    rows = ss.sample(net, 50, evidence=evidence, method=ss.Gibbs(400), seed=0)
    assert (rows["c0"] == 1).all()
    assert rows["c9"].nunique() == 2
    with pytest.raises(ss.TooLargeError, match=r"40 unobserved parents .*method=Gibbs\(\)"):
        ss.infer(net, evidence)
    assert not ss.infer(net, evidence, method=ss.Approximate(0.3)).exact


def test_weighted_draws_do_not_vouch_for_unlikely_evidence():
    net = belief_network(30, 100, scale=1.0)
    row = ss.sample(net, 1, seed=0).iloc[0]
    with pytest.warns(ss.ConvergenceWarning):
        found = ss.infer(net, dict(row[30:]), method=ss.LikelihoodWeighting(2000))
    assert not found.converged


def test_the_bound_on_a_weight_holds_and_is_of_use():
    net = belief_network(10, 30)
    row = ss.sample(net, 1, seed=0).iloc[0].astype(int).tolist()
    observed = {0: row[0]} | dict(list(enumerate(row))[10:])
    states = np.indices([2] * 9).reshape(9, -1)
    codes = np.vstack([np.full(512, row[0]), states, np.zeros(512, int)])
    total = 0
    for child in range(10, 40):
        codes[-1] = row[child]
        total += net.conditionals[child].log_chances(codes)
    bound = greatest_log_chance(pack(net).gates.softmaxes, list(range(10, 40)), observed)
    assert total.max() <= bound < total.max() + 3


def test_hundreds_of_parents_need_no_table():
    net = belief_network(300, 1, scale=0.2)
    node, names = net.cpts["b0"], list(net.variables)[:-1]
    weights = np.array(list(node.weights.values()))
    rows = ss.sample(net, 3000, seed=0, do={"a0": 1})
    inputs = rows[names].to_numpy(float)
    logits = inputs @ weights + node.bias
    assert (rows["a0"] == 1).all()
    assert np.mean((rows["b0"] == 1) == (logits > 0)) == pytest.approx(
        expit(abs(logits)).mean(), abs=0.03
    )
    assert np.allclose(ss.predict_proba(net, rows, "b0")[1], expit(logits))
    biases = np.array([net.cpts[name].bias for name in names])
    priors = log_expit((2 * inputs - 1) * biases).sum(axis=1)
    own = log_expit(np.where(rows["b0"] == 1, logits, -logits))
    assert np.allclose(ss.log_likelihood(net, rows), priors + own)

    # One parent is left open, in a query and in a row among complete ones.
    others, on = logits[0] - inputs[0, 5] * weights[5], expit(biases[5])
    expected = on * expit(others + weights[5]) + (1 - on) * expit(others)
    evidence = dict(rows.iloc[0].drop(["a5", "b0"]))
    assert ss.infer(net, evidence)["b0"][1] == pytest.approx(expected)
    rows.loc[0, "a5"] = None
    assert np.allclose(ss.predict_proba(net, rows, "b0")[1], [expected, *expit(logits[1:])])


def test_a_barren_node_costs_nothing_until_it_is_read():
    net = belief_network(200, 1)
    found = ss.infer(net, {"a0": 1})
    assert found["a1"][1] == pytest.approx(expit(net.cpts["a1"].bias))
    assert ss.plan(net).fits
    assert ss.infer(net, method=ss.ImportanceSampling(1000)).converged
    with pytest.raises(ss.TooLargeError, match="199 unobserved parents of the Logistic of 'b0'"):
        found["b0"]
    assert "too large" in repr(ss.infer(ss.BayesianNetwork(net.conditionals[::-1])))


def test_the_memory_allowed_bounds_the_tables():
    net = belief_network(16, 1)
    for verb in ss.infer, ss.most_probable:
        with pytest.raises(ss.TooLargeError, match="16 unobserved parents"):
            verb(net, {"b0": 1}, memory=1e6)


@pytest.mark.parametrize("size", [800.0, 1e6, 1e150])
def test_huge_logits_give_no_false_zero(size):
    a, b = binary("a", "b")
    net = ss.BayesianNetwork(
        [ss.Logistic(a, [], bias=-size), ss.Logistic(b, [a], [size], -2 * size)]
    )
    found = ss.infer(net, {"b": 1})
    assert found.log_evidence == pytest.approx(np.log(2) - 2 * size)
    if size < 1e100:
        assert found["a"][1] == pytest.approx(0.5)
    rows = pd.DataFrame({"a": [1, None, 0], "b": [1, 0, 1]})
    assert ss.log_likelihood(net, rows).tolist() == pytest.approx([-2 * size, 0, -2 * size])
    assert ss.infer(ss.to_markov_network(net), {"b": 1}).log_z == pytest.approx(found.log_z)
    assert ss.sample(net, 10, seed=0).to_numpy().sum() == 0
    assert net.cpts["b"].to_cpt().values.min() > 0
