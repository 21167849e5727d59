"""`Approximate`, and the time limits behind it."""

import threading

import numpy as np
import pytest
from scipy.stats import binom

import sepset as ss
from sepset.inference.exact import planning
from sepset.kernels.compilation import clock, event
from sepset.resources import OutOfTime, in_threads, seconds_left, stop_if_abandoned, time_limit
from tests import oracle

pytestmark = pytest.mark.filterwarnings("ignore::sepset.ConvergenceWarning")


def glass(side):
    rng = np.random.default_rng(0)
    return ss.ising((side, side), rng.normal(size=(2, side, side)) / 2, 0.1, wrap=True)


@pytest.mark.usefixtures("counted_clock")
def test_what_fits_is_exact():
    found, exact = ss.infer(glass(5), method="approximate"), ss.infer(glass(5))
    assert (found.exact, found.method, found.log_z) == (True, None, exact.log_z)
    best = ss.most_probable(glass(5), method="approximate")
    assert (best.optimal, best.method) == (True, None)


@pytest.mark.usefixtures("counted_clock")
def test_a_refusal_points_to_it_and_it_answers_in_that_memory():
    model, method = glass(9), ss.Approximate(seconds=1)
    with pytest.raises(ss.TooLargeError, match=r"method=Approximate\(seconds=10\)"):
        ss.infer(model, memory=2e6)
    found, exact = ss.infer(model, method=method, memory=2e6), ss.infer(model)
    assert not found.exact
    assert not isinstance(found.method, ss.Approximate)
    assert np.abs(found.to_array() - exact.to_array()).mean() < 0.05
    assert found.log_z == pytest.approx(exact.log_z, abs=2)
    best = ss.most_probable(model, method=method, memory=2e6)
    assert best.log_value <= ss.most_probable(model).log_value + 1e-9 <= best.upper_bound + 2e-9


@pytest.mark.usefixtures("counted_clock")
def test_a_marginal_below_wide_gates_is_not_left_to_fail_when_read():
    *causes, last = oracle.binary(*(f"c{i}" for i in range(40)), "last")
    signs = oracle.binary(*(f"s{i}" for i in range(40)))
    priors = [ss.CPT(each, [], [0.9, 0.1]) for each in causes]
    gates = [ss.NoisyOr(each, causes, [0.05] * 40) for each in signs]
    net = ss.BayesianNetwork([*priors, *gates, ss.NoisyOr(last, signs, [0.05] * 40)])
    found, present = ss.infer(net, method=ss.Approximate(3), memory=1e7), np.arange(41)
    expected = binom.pmf(present, 40, 0.1) @ (1 - 0.05 * (1 - 0.95**present)) ** 40
    assert found["last"][0] == pytest.approx(expected, abs=0.05)


@pytest.mark.usefixtures("counted_clock")
def test_a_plan_that_would_take_too_long_is_not_begun(monkeypatch):
    monkeypatch.setattr(planning, "_MOST_CELLS_IN_A_SECOND", 1)
    assert not ss.infer(glass(8), method=ss.Approximate(0.2)).exact
    assert ss.infer(glass(8)).exact


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.usefixtures("counted_clock")
def test_no_time_at_all_still_gives_an_answer(states):
    model, method = ss.potts((60, 60), states, -0.3, neighbors=8), ss.Approximate(1e-9)
    np.testing.assert_allclose(ss.infer(model, method=method).to_array().sum(axis=2), 1)
    best = ss.most_probable(model, method=method)
    assert -np.inf < best.log_value <= best.upper_bound


def test_a_time_limit_reaches_threads_and_ends_with_its_block(monkeypatch):
    monkeypatch.setenv("SEPSET_THREADS", "2")
    with pytest.raises(OutOfTime), time_limit(lambda: -1.0):
        in_threads(lambda _: stop_if_abandoned(), range(4))
    assert in_threads(lambda _: seconds_left(), range(4)) == [np.inf] * 4


def test_tasks_within_tasks_run_on_their_own_thread(monkeypatch):
    monkeypatch.setenv("SEPSET_THREADS", "2")
    nested = in_threads(lambda _: in_threads(lambda _: threading.get_ident(), range(3)), range(4))
    assert [len(set(each)) for each in nested] == [1] * 4


def test_the_clock_stands_still_while_a_kernel_compiles():
    with event.trigger_event("numba:compile"):
        stopped = clock()
        with event.trigger_event("numba:compile"):
            assert clock() == stopped
        assert clock() == stopped
    assert stopped <= clock() < np.inf


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (ss.Approximate, {"seconds": 0}),
        (ss.Approximate, {"seconds": np.nan}),
        (ss.MiniBuckets, {"cells": -1}),
        (ss.MeanField, {"tol": "small"}),
        (ss.ImportanceSampling, {"draws": 0}),
        (ss.LikelihoodWeighting, {"draws": 1.5}),
        (ss.NeighborhoodSearch, {"patience": 0}),
    ],
)
def test_bad_options(kind, options):
    with pytest.raises(ss.OptionError, match=next(iter(options))):
        kind(**options)


def test_a_method_for_the_other_verb_is_refused():
    with pytest.raises(ss.OptionError, match="'mean-field'"):
        ss.infer(glass(3), method="graph-cut")
    with pytest.raises(ss.OptionError, match="'graph-cut'"):
        ss.most_probable(glass(3), method=ss.Gibbs())


def test_a_joint_of_too_many_runs_is_refused():
    found = ss.infer(glass(4), method="mean-field")
    with pytest.raises(ss.TooLargeError, match="32,768 runs"):
        found.joint(list(found))
