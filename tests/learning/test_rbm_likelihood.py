import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

import sepset as ss
from sepset.learning.rbm.likelihood import Likelihood
from sepset.learning.rbm.scales import Scales
from sepset.models.rbm_rows import UnitRows
from tests import rbms

ML, Structure = ss.MaximumLikelihood, ss.RestrictedBoltzmannStructure


@pytest.mark.parametrize(("hidden", "gaussian"), [(2, False), (11, False), (2, True), (10, True)])
def test_the_value_and_its_gradient(hidden, gaussian):
    generator = np.random.default_rng(0)
    like = (rbms.gaussian_machine if gaussian else rbms.random_machine)(4, hidden)
    rows, weights = rbms.visible_draws(like, 40), generator.random(40)
    if not gaussian:
        rows[generator.random(rows.shape) < 0.3] = np.nan
    units = UnitRows(ss.Dataset(rows, weights=weights), None, gaussian)
    scales = Scales.of(units, gaussian)
    likelihood, flat = (
        Likelihood(units, scales, hidden, 1e9),
        generator.normal(0, 0.5, 5 * (2 + hidden)),
    )
    model, (value, gradient) = scales.model(likelihood.natural(flat), like), likelihood(flat)
    if gaussian:
        logs = logsumexp(rbms.mixture_logs(model, rows), axis=1)
    else:
        logs = ss.log_likelihood(
            ss.to_markov_network(model), dict(zip(like.visible, rows.T, strict=True))
        )
    assert value == pytest.approx(weights @ logs)
    assert gradient == pytest.approx(approx_fprime(flat, lambda x: likelihood(x)[0]), abs=1e-4)


def test_enough_hidden_units_give_the_rows_own_shares():
    states, counts = rbms.states(3), np.array([9, 1, 2, 4, 3, 1, 5, 15])
    model = ss.fit(Structure(8), ss.Dataset(states, weights=counts), method=ML(tol=1e-9))
    assert np.exp(ss.log_likelihood(model, states)).tolist() == pytest.approx(counts / 40)
    assert (model.converged, model.moment_gap <= 1e-9) == (True, True)


@pytest.mark.parametrize("gaussian", [False, True])
def test_it_beats_the_true_machine_and_traces_the_objective(gaussian):
    true = (rbms.gaussian_machine if gaussian else rbms.random_machine)(6, 2, seed=1)
    rows = rbms.visible_draws(true, 1000)
    model = ss.fit(Structure(2, gaussian=gaussian), rows, method=ML(restarts=2))
    assert -model.trace[-1] == pytest.approx(ss.log_likelihood(model, rows).sum())
    assert -model.trace[-1] > ss.log_likelihood(true, rows).sum()
    assert len(ss.fit(model, rows, method=ML()).trace) == 1


def test_the_penalty_is_on_the_weights():
    rows = rbms.visible_draws(rbms.random_machine(5, 2, 2), 2000)
    model = ss.fit(Structure(2), rows, method=ML(), c2=0.5)
    penalty = 0.5 * np.square(model.weights).sum()
    assert penalty > 0.1
    assert model.trace[-1] == pytest.approx(penalty - ss.log_likelihood(model, rows).sum())


def test_it_warns_when_cut_short_and_refuses_wide_layers():
    with pytest.warns(ss.ConvergenceWarning, match="after 1 iteration"):
        assert not ss.fit(Structure(2), [[0, 0], [1, 1]], method=ML(max_iter=1)).converged
    with pytest.raises(ss.TooLargeError, match="ContrastiveDivergence"):
        ss.fit(Structure(30), np.eye(30), method=ML())
