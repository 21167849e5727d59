"""Huge log densities round nothing else away."""

from math import log, pi

import numpy as np
import pytest
from pytest import approx
from scipy.stats import poisson

import sepset as ss

STICKY = [[0.9, 0.1], [0.2, 0.8]]


def test_an_outlier_leaves_the_other_steps_their_paths():
    model = ss.HiddenMarkovModel(2, [0.5, 0.5], STICKY, ss.Gaussian([0, 3], [1, 1]))
    far, near = ([0, size, 3, 3, 0, 0, 1.5, 3, 3] for size in (1e9, 100))
    found, expected = ss.top_k(model, far, 3), ss.top_k(model, near, 3)
    assert [path.states for path in found] == [path.states for path in expected]
    assert [path.probability for path in found] == approx([path.probability for path in expected])
    assert found[0].log_value == approx(-5e17)
    assert ss.predict(model, [far]).tolist() == expected[0].states


@pytest.mark.parametrize("steps", [1, 2])
def test_an_outlier_that_says_nothing_leaves_a_filter_as_it_was(steps):
    model = ss.HiddenMarkovModel(2, [0.3, 0.7], np.eye(2), ss.Gaussian([0, 0], [1, 1]))
    after = ss.filter(model).extend([1e9] * steps)
    assert (after.state[0], after.state[1]) == approx((0.3, 0.7))
    assert after.log_evidence == approx(-5e17 * steps)


def test_huge_counts():
    rate = 1e15
    logs = ss.Poisson([rate]).log_density([rate, rate + 1e7])[:, 0]
    assert logs == approx(-0.5 * log(2 * pi * rate) - np.array([0, 0.05]), abs=1e-7)
    rates, counts = np.array([0, 0.5, 3, 2e5]), np.array([0, 1, 4, 199_000])
    expected = np.vstack([poisson.logpmf(counts[:, None], rates), np.zeros(4)])
    assert ss.Poisson(rates).log_density([*counts, None]) == approx(expected)
