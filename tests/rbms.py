"""Seeded restricted Boltzmann machines, and their answers from the definition."""

from itertools import product

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

import sepset as ss


def states(units):
    return np.array(list(product([0.0, 1.0], repeat=units)))


def random_machine(visible, hidden, scale=1.0, seed=0):
    generator = np.random.default_rng(seed)
    shapes = (visible, hidden), visible, hidden
    return ss.RestrictedBoltzmannMachine(*(generator.normal(0, scale, shape) for shape in shapes))


def gaussian_machine(visible, hidden, mean=0.0, seed=0):
    """Its units have very different scales."""
    generator = np.random.default_rng(seed)
    deviations = np.geomspace(0.1, 100, visible)
    scores = generator.normal(0, 0.8, (visible, hidden))
    means = mean + generator.normal(size=visible)
    biases = generator.normal(size=hidden) - (means / deviations + scores.sum(axis=1) / 2) @ scores
    weights = scores * deviations[:, None]
    return ss.RestrictedBoltzmannMachine(weights, means, biases, variances=deviations**2)


def mixture(model):
    """A Gaussian machine's log Z, and the log share and the mean of each hidden state."""
    hidden = states(len(model.hidden))
    means = model.visible_biases + hidden @ model.weights.T
    squares = (means**2 - model.visible_biases**2) / (2 * model.variances)
    logs = hidden @ model.hidden_biases + (squares + np.log(2 * np.pi * model.variances) / 2).sum(1)
    return logsumexp(logs), logs - logsumexp(logs), means


def mixture_logs(model, rows):
    """log P(row, hidden state), with NaN summed out."""
    _, shares, means = mixture(model)
    return shares + np.nansum(norm.logpdf(rows[:, None], means, np.sqrt(model.variances)), axis=2)


def visible_draws(model, count, seed=0):
    return ss.sample(model, count, seed=seed)[list(model.visible)].to_numpy(float)
