"""Every search on huge logs, and with too little memory or time, against elimination."""

from itertools import combinations
from math import inf

import numpy as np
import pytest

import sepset as ss
from sepset.inference import searching
from sepset.inference.decoding.pieces import Pieces
from sepset.resources import OutOfTime, seconds_left

pytestmark = pytest.mark.usefixtures("counted_clock")

pytestmark = pytest.mark.filterwarnings("ignore::sepset.ConvergenceWarning")

LEAST = np.finfo(float).min
SEARCHES = [
    ss.DualDecomposition(),
    ss.BeliefPropagation(max_iter=30),
    ss.Annealing(50, 2),
    ss.NeighborhoodSearch(cells=30, patience=5),
    ss.MiniBuckets(cells=30),
    ss.Approximate(0.5),
]
each_search = pytest.mark.parametrize("method", SEARCHES, ids=lambda each: type(each).__name__)


@pytest.fixture(autouse=True)
def no_elimination(monkeypatch):
    monkeypatch.setattr(searching, "if_in_time", lambda *_: None)


def dense(seed, offset=0.0, forbidden=None):
    rng, variables = np.random.default_rng(seed), [ss.Variable(v, range(3)) for v in "abcdef"]
    factors = []
    for scope in [*combinations(variables, 1), *combinations(variables, 2)]:
        logs = rng.normal(size=(3,) * len(scope)) + offset
        if forbidden is not None:
            logs[rng.random(logs.shape) < 0.15] = forbidden
        factors.append(ss.Factor(scope, logs, log=True))
    return ss.MarkovNetwork(factors, variables)


@each_search
def test_a_large_constant_hides_no_gap(method):
    for seed in range(10):
        plain, found = dense(seed), ss.most_probable(dense(seed, 1e9), method=method)
        best, reached = ss.most_probable(plain), ss.most_probable(plain, found.states)
        assert found.log_value - 21e9 == pytest.approx(reached.log_value, abs=1e-3)
        assert found.upper_bound - 21e9 >= best.log_value - 1e-3


@each_search
@pytest.mark.parametrize("forbidden", [-1e30, LEAST])
def test_a_huge_penalty_is_avoided_as_a_zero_is(method, forbidden):
    for seed in range(20):
        strict = dense(seed, forbidden=-inf)
        try:
            best = ss.most_probable(strict).log_value
        except ss.ModelError:
            continue
        found = ss.most_probable(dense(seed, forbidden=forbidden), method=method)
        assert found.upper_bound >= best - 1e-9
        if forbidden == LEAST or not isinstance(method, ss.MiniBuckets | ss.NeighborhoodSearch):
            reached = ss.most_probable(strict, found.states).log_value
            assert found.log_value == pytest.approx(reached)


@each_search
def test_the_least_double_proves_nothing_impossible(method):
    model = ss.grid(np.zeros((1, 2, 2)), np.where(np.eye(2), 0, LEAST))
    try:
        found = ss.most_probable(model, {"x0_0": 0, "x0_1": 1}, method=method)
    except ss.ApproximationError:
        return
    assert found.upper_bound >= found.log_value == LEAST


def test_an_answer_stands_when_the_next_step_needs_too_much_memory():
    rng = np.random.default_rng(0)
    model = ss.ising((100, 100), rng.normal(size=(2, 100, 100)), 0.1, wrap=True)
    with pytest.raises(ss.TooLargeError):
        ss.most_probable(model, method="annealing", memory=4.2e6)
    found = ss.most_probable(model, method=ss.Approximate(0.3), memory=4.2e6)
    assert found.log_value == pytest.approx(ss.most_probable(model, found.states).log_value)

    model = ss.grid(rng.normal(size=(30, 30, 20)), np.eye(20))
    for method in (ss.GraphCut(), ss.Approximate(0.3)):
        found = ss.most_probable(model, method=method, memory=5e5)
        assert (found.upper_bound, found.optimal) == (inf, False)


def test_a_round_of_sums_is_given_up_at_the_deadline(monkeypatch):
    def endless(*_):
        assert seconds_left() < 1
        raise OutOfTime

    monkeypatch.setattr(Pieces, "improve", endless)
    found = ss.most_probable(dense(0), over=["a", "b"], method=ss.Approximate(0.5))
    assert found.log_value == pytest.approx(ss.infer(dense(0), found.states).log_z)


def test_sums_beyond_elimination_are_refused_with_advice_that_helps():
    with pytest.raises(ss.TooLargeError, match="Name more in over="):
        ss.most_probable(ss.ising((50, 50), 0.3), over="x0_0", method="neighborhood-search")
