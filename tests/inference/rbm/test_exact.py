import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import chisquare

import sepset as ss
from sepset.inference.rbm import enumeration, gaps
from tests import rbms

EVIDENCE = {"v1": 1, "v2": 0, "h0": 1}


def with_gaps(model, count=30):
    rows = ss.sample(model, count, seed=1).astype(float)
    return rows.mask(np.random.default_rng(0).random(rows.shape) < 0.4)


def test_two_visible_units_and_one_hidden():
    model = ss.RestrictedBoltzmannMachine([[1], [-1]])
    logs = ss.log_likelihood(model, [[1, 0]])
    assert ss.infer(model).log_z == pytest.approx(2.206753, abs=1e-6)
    assert logs[0] == pytest.approx(-0.893491, abs=1e-6)
    assert (logs.attrs["exact"], logs.attrs["standard_error"]) == (True, 0)


@pytest.mark.parametrize("evidence", [None, EVIDENCE, {f"h{j}": 1 for j in range(3)}])
@pytest.mark.parametrize(
    ("n", "m", "scale"), [(6, 3, 1), (3, 7, 1), (14, 12, 1), (30, 11, 40), (5, 4, 900)]
)
def test_posteriors_are_those_of_the_markov_network(n, m, scale, evidence, monkeypatch):
    monkeypatch.setattr(enumeration, "_MOST_STATES_IN_A_TASK", 1024)
    model = rbms.random_machine(n, m, scale)
    found, expected = ss.infer(model, evidence), ss.infer(ss.to_markov_network(model), evidence)
    assert found.exact
    assert (found.log_z, found.log_evidence) == pytest.approx(
        (expected.log_z, expected.log_evidence)
    )
    assert list(found) == list(expected)
    assert np.allclose(
        [np.asarray(m) for m in found.values()], [*map(np.asarray, expected.values())]
    )
    assert np.allclose(found.joint(["h1", "v0", "v1"]), expected.joint(["h1", "v0", "v1"]))


def test_row_verbs_are_those_of_the_markov_network():
    model = rbms.random_machine(6, 3)
    network, everything = ss.to_markov_network(model), with_gaps(model)
    rows = everything[list(model.visible)]
    for table in rows, everything, rows.iloc[:, 1:], ss.sample(model, 5, seed=0):
        assert np.allclose(ss.log_likelihood(model, table), ss.log_likelihood(network, table))
        for target in "v2", "h1":
            expected = ss.predict_proba(network, table, target)
            pd.testing.assert_frame_equal(ss.predict_proba(model, table, target), expected)
    assert ss.predict(model, rows, "v2").equals(ss.predict(network, rows, "v2"))
    for table in rows, rows.astype("Int8").assign(id="x"):
        pd.testing.assert_frame_equal(ss.impute(model, table), ss.impute(network, table))
    assert np.array_equal(ss.impute(model, rows.to_numpy()), ss.impute(network, rows))
    chances = rows["v2"].fillna(ss.predict_proba(network, rows, "v2")[1])
    assert np.allclose(ss.impute(model, rows, mean=True)["v2"], chances)


def test_rows_get_the_same_answers_together_as_singly(monkeypatch):
    model = rbms.random_machine(12, 3, 3)
    rows = with_gaps(model, 60)[list(model.visible)]

    def answers():
        chances = [ss.predict_proba(model, rows, target) for target in ("v5", "h1")]
        filled = [ss.impute(model, rows, mean=mean) for mean in (False, True)]
        return np.column_stack([ss.log_likelihood(model, rows), *chances, *filled])

    together = answers()
    monkeypatch.setattr(gaps, "_MOST_CELLS_LISTED", 0)
    assert np.allclose(together, answers(), rtol=1e-9, atol=0)


def test_a_tiny_chance_of_being_off_keeps_its_digits():
    model = ss.RestrictedBoltzmannMachine([[50], [1], [1], [1]], [0, 45, 0, 0], 60)
    network = ss.to_markov_network(model)
    for name in "v0", "v1", "h0":
        assert np.log(ss.infer(model)[name][0]) == pytest.approx(np.log(ss.infer(network)[name][0]))
        for rows in (
            {"v2": [1]},
            {"v0": [1], "v1": [0], "v2": [1], "v3": [0]},
            {"h0": [1], "v2": [0]},
        ):
            found, expected = (ss.predict_proba(each, rows, name) for each in (model, network))
            assert np.allclose(found, expected, atol=0)
    gaussian = ss.RestrictedBoltzmannMachine([[2]], 1, 50, variances=4)
    assert np.log(ss.infer(gaussian)["h0"][0]) == pytest.approx(rbms.mixture(gaussian)[1][0])


@pytest.mark.parametrize("kind", ["boolean", object])
def test_flags_are_filled_in_as_flags(kind):
    rows = pd.DataFrame({"v0": [False, None], "v1": [None, True]}, dtype=kind)
    filled = ss.impute(ss.RestrictedBoltzmannMachine([[1], [-1]]), rows)
    assert repr(filled.to_numpy().tolist()) == "[[False, False], [True, True]]"


def test_its_graph_joins_the_layers():
    pytest.importorskip("networkx")
    graph = ss.to_networkx(rbms.random_machine(2, 1))
    assert {*map(frozenset, graph.edges)} == {frozenset([v, "h0"]) for v in ("v0", "v1")}


def test_other_verbs_and_methods_take_the_factor_graph():
    model = rbms.random_machine(4, 3, 0.3)
    network, soft = ss.to_markov_network(model), {"v0": [1, 3]}
    assert ss.most_probable(model, EVIDENCE).states == ss.most_probable(network, EVIDENCE).states
    for options in {"likelihood": soft}, {"method": "belief-propagation"}:
        assert ss.infer(model, **options).log_z == pytest.approx(ss.infer(network, **options).log_z)


@pytest.mark.parametrize("shape", [(4, 3), (3, 4)])
def test_draws_follow_the_joint(shape):
    model = rbms.random_machine(*shape, 0.5)
    rows = ss.sample(model, 20_000, evidence={"v0": 1}, seed=0)
    joint = np.asarray(ss.infer(model.factor_graph, {"v0": 1}).joint(list(rows)[1:])).ravel()
    counts = np.bincount(rows.to_numpy(int)[:, 1:] @ 2 ** np.arange(6)[::-1], minlength=64)
    assert (rows["v0"] == 1).all()
    assert chisquare(counts, 20_000 * joint).pvalue > 1e-3
    assert ss.sample(model, 0).shape == (0, 7)


def test_draws_from_many_tasks_have_the_right_means():
    model = rbms.random_machine(25, 18, 0.4)
    means = [marginal[1] for marginal in ss.infer(model).values()]
    assert ss.sample(model, 10_000, seed=0).to_numpy(float).mean(0) == pytest.approx(
        means, abs=0.02
    )


@pytest.mark.parametrize("hidden", [3, 11])
def test_a_gaussian_machine_is_its_mixture(hidden):
    model = rbms.gaussian_machine(4, hidden)
    log_z, shares, means = rbms.mixture(model)
    rows = with_gaps(model, 8)[list(model.visible)].to_numpy()
    logs = rbms.mixture_logs(model, rows)
    assert ss.infer(model).log_z == pytest.approx(log_z)
    assert np.allclose(ss.log_likelihood(model, rows), logsumexp(logs, axis=1))
    filled = np.where(np.isnan(rows), softmax(logs, axis=1) @ means, rows)
    assert np.allclose(ss.impute(model, rows), filled)
    posterior = ss.infer(model, {"v3": 20.5})
    logs = rbms.mixture_logs(model, np.array([[np.nan] * 3 + [20.5]]))[0]
    assert posterior.log_evidence == pytest.approx(logsumexp(logs))
    assert [m[1] for m in posterior.values()] == pytest.approx(softmax(logs) @ rbms.states(hidden))
    draws, mean = rbms.visible_draws(model, 20_000), np.exp(shares) @ means
    spread = np.sqrt(np.exp(shares) @ (means - mean) ** 2 + model.variances)
    assert (draws.mean(axis=0) - mean) / spread == pytest.approx(np.zeros(4), abs=0.03)
    assert draws.std(axis=0) == pytest.approx(spread, rel=0.03)


def test_a_large_mean_costs_few_digits():
    near, far = rbms.gaussian_machine(4, 3), rbms.gaussian_machine(4, 3, mean=1e8)
    rows = rbms.visible_draws(near, 20)
    assert np.allclose(ss.log_likelihood(far, rows + 1e8), ss.log_likelihood(near, rows), atol=1e-4)


def test_a_wide_machine_is_refused_unless_the_evidence_narrows_it():
    model, rows = rbms.random_machine(40, 30, 0.1), np.zeros((2, 40))
    with pytest.raises(ss.TooLargeError, match="AnnealedImportanceSampling"):
        ss.log_likelihood(model, rows)
    with pytest.raises(ss.TooLargeError, match="Gibbs"):
        ss.sample(model, 1)
    assert ss.infer(model, dict.fromkeys(model.visible[3:], 0)).exact
    rows[0, :5] = np.nan
    assert ss.impute(model, rows).attrs["exact"]
    rows[1] = np.nan
    with pytest.raises(ss.TooLargeError, match=r"row 1 .*Gibbs"):
        ss.impute(model, rows)


def test_mistakes_are_named(tmp_path):
    binary, gaussian = rbms.random_machine(2, 2), rbms.gaussian_machine(2, 2)
    for call, message in [
        (lambda: ss.log_likelihood(binary, [[0.5, 1]]), "round it"),
        (lambda: ss.log_likelihood(binary, [[0, 1]], method="gibbs"), "takes Annealed"),
        (lambda: ss.log_likelihood(gaussian, [[np.inf, 1]]), "finite"),
        (lambda: ss.infer(binary, {"v9": 1}), "no variable 'v9'"),
        (lambda: ss.infer(binary, {"v0": 2}), "no state 2"),
        (lambda: ss.infer(binary, do={"v0": 1}), "no causes"),
        (lambda: ss.infer(gaussian, {"v0": "high"}), "finite number"),
        (lambda: ss.infer(gaussian, targets="v0"), "impute"),
        (lambda: ss.infer(gaussian, method="mean-field"), "takes Gibbs"),
        (lambda: ss.most_probable(gaussian), "are Gaussian"),
        (lambda: ss.to_markov_network(gaussian), "are Gaussian"),
        (lambda: ss.write(gaussian, tmp_path / "model.uai"), "are Gaussian"),
        (lambda: ss.block_gibbs(ss.examples.asia(), [[0]]), "takes a Restricted"),
        (lambda: ss.sample(binary, 10**6, memory=1e6), "draw fewer"),
    ]:
        with pytest.raises(ss.SepsetError, match=message):
            call()
