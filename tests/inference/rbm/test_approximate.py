import numpy as np
import pytest
from scipy.stats import chisquare, kstest
from sklearn.datasets import load_digits

import sepset as ss
from tests import rbms

ANNEALING = ss.AnnealedImportanceSampling()


def trained():
    method = ss.ContrastiveDivergence(persistent=True, max_iter=100, tol=0)
    return ss.fit(ss.RestrictedBoltzmannStructure(20), load_digits().data > 8, method=method)


@pytest.mark.parametrize(
    "build",
    [lambda: rbms.random_machine(50, 20, 0.5), trained, lambda: rbms.gaussian_machine(6, 20)],
)
def test_annealed_log_z_agrees_for_twenty_hidden_units(build):
    model = build()
    rows = rbms.visible_draws(model, 3)
    exact, found = ss.log_likelihood(model, rows), ss.log_likelihood(model, rows, method=ANNEALING)
    assert (found.attrs["exact"], found.attrs["converged"]) == (False, True)
    assert abs(found - exact).max() < 3 * found.attrs["standard_error"] < 0.15


def test_the_error_bar_is_the_spread_over_seeds():
    model, method = rbms.random_machine(12, 8), ss.AnnealedImportanceSampling(temperatures=100)
    found = [ss.infer(model, method=method, seed=seed) for seed in range(12)]
    scores = [(each.log_z - ss.infer(model).log_z) / each.log_z_error for each in found]
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.7


@pytest.mark.parametrize("method", [ss.Gibbs(), ANNEALING], ids=repr)
@pytest.mark.parametrize(
    "model", [rbms.random_machine(9, 5), rbms.gaussian_machine(4, 5)], ids=repr
)
def test_marginals_lie_within_their_errors(model, method):
    evidence = {"v1": 1, "h0": 0}
    found, exact = ss.infer(model, evidence, method=method), ss.infer(model, evidence)
    assert (found.exact, found.converged, found.log_z_kind) == (False, True, "estimate")
    for name in exact:
        assert abs(found[name][1] - exact[name][1]) <= 4 * found.standard_errors[name][1]
    assert found.standard_errors["h0"][1] == 0 < found.standard_errors.largest < 0.05
    assert found.log_evidence == pytest.approx(exact.log_evidence, abs=0.05)
    assert "approximate" in repr(found)


def test_chains_that_cannot_mix_say_so():
    model = ss.RestrictedBoltzmannMachine(np.full((10, 10), 4), -20, -20)
    with pytest.warns(ss.ConvergenceWarning):
        assert not ss.infer(model, method="gibbs").converged
    with pytest.warns(ss.ConvergenceWarning):
        ss.sample(model, 10, method="gibbs", seed=0)
    with pytest.warns(ss.ConvergenceWarning):
        logs = ss.log_likelihood(model, [[0] * 10], method=ss.AnnealedImportanceSampling(20, 5))
    assert not logs.attrs["converged"]


def test_draws_from_chains_have_the_right_means():
    model = rbms.random_machine(9, 5, 0.7)
    means = [marginal[1] for marginal in ss.infer(model, {"v0": 1}).values()]
    rows = ss.sample(model, 10_000, evidence={"v0": 1}, method="gibbs", seed=0)
    assert rows.to_numpy(float).mean(axis=0) == pytest.approx(means, abs=0.02)


def test_one_sweep_is_the_two_conditionals():
    model, start = rbms.random_machine(3, 2), [1, 0, 1]

    def chances(means, states):
        return np.where(states, means[..., None, :], 1 - means[..., None, :]).prod(axis=-1)

    expected = chances(model.hidden_probabilities(start), rbms.states(2))
    expected = expected @ chances(model.visible_means(rbms.states(2)), rbms.states(3))
    ends = ss.block_gibbs(model, [start] * 10_000)
    assert chisquare(np.bincount(ends.astype(int) @ [4, 2, 1]), 10_000 * expected).pvalue > 1e-3


def test_gaussian_units_are_drawn_from_their_normals():
    model = ss.RestrictedBoltzmannMachine(np.zeros((11, 1)), 1e9, variances=4)
    scores = (ss.block_gibbs(model, np.full((3000, 11), 1e9)) - 1e9) / 2
    assert kstest(scores.ravel(), "norm").pvalue > 1e-3
    assert np.allclose(np.corrcoef(scores.T), np.eye(11), atol=0.07)


def test_filling_in_by_chains_is_labeled_and_near():
    model = rbms.random_machine(8, 4)
    rows = np.array([[np.nan] * 5 + [1, 0, 1], [0] * 8, [1] + [np.nan] * 7])
    exact, found = (ss.impute(model, rows, mean=True, method=way) for way in (None, "gibbs"))
    assert not found.attrs["exact"]
    assert np.abs(found - exact).to_numpy().max() < 4 * found.attrs["standard_error"] < 0.05
    assert ss.impute(model, rows, method="gibbs").equals(found.round())


def test_wide_gaps_are_summed_out_by_annealing():
    # Its weights are zero, so that each cell has the chance 3/4.
    model, rows = ss.RestrictedBoltzmannMachine(np.zeros((30, 30)), np.log(3)), np.ones((3, 30))
    rows[0], rows[1, 2:] = np.nan, np.nan
    logs = ss.log_likelihood(model, rows, method=ANNEALING)
    assert logs.tolist() == pytest.approx(np.log(0.75) * np.array([0, 2, 30]), abs=0.02)


def test_threads_change_nothing(monkeypatch):
    model, answers = rbms.random_machine(70, 17, 0.2), []
    for threads in "1", "3":
        monkeypatch.setenv("SEPSET_THREADS", threads)
        rows = ss.block_gibbs(model, np.zeros((1100, 70)), 2)
        logs = [ss.log_likelihood(model, rows, method=way).tolist() for way in (None, ANNEALING)]
        answers.append((logs, ss.sample(model, 9, method="gibbs", seed=0).to_dict()))
    assert answers[0] == answers[1]
