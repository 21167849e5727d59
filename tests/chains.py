"""What the tests of the samplers share."""

import numpy as np

import sepset as ss


def scores(posterior, exact):
    """Each probability's error, in its own standard errors."""
    return np.array(
        [
            (posterior[name][state] - p) / (posterior.standard_errors[name][state] + 1e-9)
            for name in exact
            for state, p in exact[name].items()
        ]
    )


def assert_within_errors(model, method, **knowledge):
    posterior = ss.infer(model, **knowledge, method=method)
    assert posterior.converged
    assert np.abs(scores(posterior, ss.infer(model, **knowledge))).max() < 5
    return posterior


def spin_glass(shape, spread, seed=0):
    rng = np.random.default_rng(seed)
    return ss.ising(shape, rng.normal(0, spread, (2, *shape)), rng.normal(0, 0.4, shape), wrap=True)


def coloring(shape, colors, seed=0):
    """Neighbours must differ."""
    fields = np.random.default_rng(seed).normal(0, 0.5, (*shape, colors))
    return ss.grid(fields, np.where(np.eye(colors), -np.inf, 0))


def kaufman_log_z(side, coupling):
    """The Ising model without a field on a square torus (Kaufman, 1949)."""
    double, turns = 2 * coupling, np.arange(2 * side)
    angles = np.arccosh(np.cosh(double) / np.tanh(double) - np.cos(np.pi * turns / side))
    angles[0] = double + np.log(np.tanh(coupling))
    halves = side * angles / 2
    terms = [np.prod(2 * f(halves[odd::2])) for f in (np.cosh, np.sinh) for odd in (0, 1)]
    return np.log(sum(terms) / 2) + side**2 / 2 * np.log(2 * np.sinh(double))
