from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sepset as ss
from sepset.learning.rbm import contrastive, gap
from tests import rbms

CD, Structure = ss.ContrastiveDivergence, ss.RestrictedBoltzmannStructure
WEIGHTS = np.random.default_rng(1).normal(0, 2, (8, 2))
TRUE = ss.RestrictedBoltzmannMachine(WEIGHTS, -WEIGHTS.sum(axis=1) / 2, -WEIGHTS.sum(axis=0) / 2)
BRIEF = CD(max_iter=2, tol=0)


@pytest.fixture(scope="module")
def rows():
    return rbms.visible_draws(TRUE, 5000)


def divergence(model):
    logs = [ss.log_likelihood(each, rbms.states(8)) for each in (TRUE, model)]
    return np.exp(logs[0]) @ (logs[0] - logs[1])


def gradient(model, rows):
    """Of the mean log-likelihood, for the pairs of a visible and a hidden unit, each or 1."""
    states = rbms.states(len(model.visible))
    shares = np.concatenate(
        [np.full(len(rows), 1 / len(rows)), -np.exp(ss.log_likelihood(model, states))]
    )
    both, ones = np.vstack([rows, states]), np.ones((len(shares), 1))
    return np.hstack([ones, both]).T * shares @ np.hstack([ones, model.hidden_probabilities(both)])


@pytest.mark.parametrize(
    "method",
    [None, CD(), CD(k=10, max_iter=50), CD(persistent=True, batch_size=7, max_iter=20)],
    ids=repr,
)
def test_it_recovers_the_distribution(rows, method):
    model = ss.fit(Structure(3), rows, method=method)
    assert divergence(model) < 0.01
    assert model.converged
    assert model.trace[-1] == model.moment_gap < 0.03


@pytest.mark.parametrize("states_for_a_draw", [512, 0], ids=["exact draws", "chains"])
def test_a_poor_fit_reports_its_gap_and_warns(rows, states_for_a_draw, monkeypatch):
    monkeypatch.setattr(gap, "_STATES_FOR_A_DRAW", states_for_a_draw)
    monkeypatch.setattr(gap, "_STATES_LISTED_FOR_A_DRAW", 0)
    with pytest.warns(ss.ConvergenceWarning, match="moment gap"):
        model = ss.fit(rbms.random_machine(8, 2), rows, method=CD(max_iter=1, learning_rate=1e-3))
    assert model.converged is False
    assert model.moment_gap == pytest.approx(np.abs(gradient(model, rows)).max(), abs=0.03)


def test_a_small_machines_gap_has_no_noise(rows):
    model = ss.fit(Structure(3), rows[:200], method=BRIEF)
    assert model.moment_gap == pytest.approx(np.abs(gradient(model, rows[:200])).max())


@pytest.mark.parametrize("hidden", [3, 40])
def test_small_gaps_near_zero_weights_are_not_convergence(hidden):
    rare = np.repeat([[0] * 30, [1] * 30], [970, 30], axis=0)
    with pytest.warns(ss.ConvergenceWarning, match="still need to grow"):
        model = ss.fit(Structure(hidden), rare, method=CD(max_iter=1, learning_rate=1e-6))
    assert (model.converged, model.moment_gap < 0.05) == (False, True)


def test_weights_that_a_penalty_holds_at_zero_have_converged(rows):
    assert ss.fit(Structure(3), rows, c2=1e4, method=CD(persistent=True, max_iter=10)).converged


def test_a_penalty_balances_the_gradient(rows):
    model = ss.fit(Structure(3), rows, c2=25)
    expected = np.pad(2 * 25 / len(rows) * model.weights, ((1, 0), (1, 0)))
    assert np.abs(expected).max() > 0.01
    assert np.allclose(gradient(model, rows), expected, atol=0.004)


def test_weights_count_rows(rows):
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    assert divergence(ss.fit(Structure(3), ss.Dataset(distinct, weights=counts))) < 0.01


def test_empty_cells_are_summed_out(rows):
    holes = np.where(np.random.default_rng(0).random(rows.shape) < 0.3, np.nan, rows)
    assert divergence(ss.fit(Structure(3), holes, method=CD(persistent=True, max_iter=40))) < 0.02


@pytest.mark.parametrize("mean", [0, 1e8])
def test_unscaled_gaussian_rows(mean):
    true = rbms.gaussian_machine(6, 2, mean, seed=1)
    data = rbms.visible_draws(true, 4000)
    model = ss.fit(Structure(3, gaussian=True), data)
    assert ss.log_likelihood(model, data).mean() > ss.log_likelihood(true, data).mean() - 0.02
    assert model.variances == pytest.approx(true.variances, rel=0.2)
    again = ss.fit(model, data, method=CD(max_iter=1, learning_rate=1e-9))
    assert np.allclose(ss.log_likelihood(again, data), ss.log_likelihood(model, data), atol=1e-3)


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("data", [[[0, 1, 1]], [[0, 1, 0.1], [0, 1, 0.1], [0, 0, 0.1]]])
def test_constant_columns_stay_finite(data, gaussian):
    model = ss.fit(
        Structure(2, gaussian=gaussian), data, method=CD(persistent=True, max_iter=200, tol=0)
    )
    assert np.isfinite(model.free_energy(data)).all()
    assert rbms.visible_draws(model, 200)[:, 0].mean() == pytest.approx(0, abs=0.05)


def test_the_seed_alone_decides(rows, monkeypatch):
    model = ss.fit(Structure(30), rows, method=BRIEF)
    monkeypatch.setenv("SEPSET_THREADS", "1")
    for same in sparse.csc_array(rows), rows.astype(bool), pd.DataFrame(rows):
        again = ss.fit(Structure(30), same, method=BRIEF)
        assert (again, again.trace) == (model, model.trace)
    assert ss.fit(Structure(30), rows, method=BRIEF, seed=1) != model


def test_names_come_from_the_columns_or_the_machine(rows):
    frame = pd.DataFrame(rows, columns=list("abcdefgh"))
    model = ss.fit(Structure(["x", "y"]), frame, method=BRIEF)
    assert (model.visible, model.hidden) == (tuple("abcdefgh"), ("x", "y"))
    assert ss.fit(model, frame.iloc[:, ::-1], method=BRIEF) == ss.fit(model, rows, method=BRIEF)
    assert divergence(ss.fit(ss.RestrictedBoltzmannMachine(np.zeros((8, 3))), rows)) < 0.01


def test_it_shows_progress(rows, monkeypatch):
    lines = []
    monkeypatch.setattr(contrastive, "progress", lambda: nullcontext(lines.append))
    ss.fit(Structure(2), rows, method=BRIEF)
    assert "epoch 2 of 2, 100% done" in lines[-2]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[0, 16]], {}, "scale the values"),
        (np.empty((0, 2)), {}, "no rows"),
        ([0, 1], {}, "a column for each unit"),
        ([[0, np.nan]], {}, "No row has a value for 'v1'"),
        ({"h0": [0, 1]}, {}, "names of hidden units"),
        ([[0, 1]], {"method": "em"}, "fitted by ContrastiveDivergence"),
        ([[0, 1], [1, 0]], {"method": CD(learning_rate=1e30)}, "Lower learning_rate"),
        ([[0, 1]], {"method": ss.MaximumLikelihood(engine="gibbs")}, "no engine="),
        ([[0] * 13, [None] * 13], {"method": "maximum-likelihood"}, "row 1 has 13"),
        ([[0, 1]], {"memory": 10}, "memory"),
    ],
)
def test_mistakes_are_named(data, options, message):
    with pytest.raises(ss.SepsetError, match=message):
        ss.fit(Structure(2), data, **options)
