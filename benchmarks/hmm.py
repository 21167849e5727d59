"""Baum-Welch and Viterbi from Python lists, through the estimator, beside hmmlearn."""

import logging
from itertools import product

import numpy as np
from hmmlearn import hmm
from threadpoolctl import threadpool_limits

import sepset as ss
from benchmarks import harness

_STEPS, _SYMBOLS, _DIMENSIONS, _ITERATIONS = 100_000, 32, 3, 10
_LENGTHS = {"short": 50, "long": _STEPS}
_EMISSIONS = "categorical", "scalar", "diagonal", "full"
_USUAL = _EMISSIONS[:-1]
"""hmmlearn takes many minutes over full covariances, which would also flatter the mean."""


def run(corpus, names):
    """`names` may choose among the emissions, the lengths and the numbers of states."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print(f"{_STEPS:,} steps; ms for one of {_ITERATIONS} iterations, and for Viterbi")
    print(f"{'':21} {'EM':>7} hmmlearn  ratio {'Viterbi':>9} hmmlearn  ratio")
    choices = [
        [each for each in options if str(each) in names]
        or (_USUAL if options is _EMISSIONS else options)
        for options in (_EMISSIONS, _LENGTHS, (4, 16, 64))
    ]
    ratios = []
    for emission, length, size in product(*choices):
        # BLAS's threads only slow hmmlearn's many small products.
        with threadpool_limits(1):
            times = 1e3 * np.array(_times(emission, _LENGTHS[length], size))
        ratios.append(times[:, 1] / times[:, 0])
        cells = (f"{ours:7.1f} {theirs:8.1f} {theirs / ours:6.1f}" for ours, theirs in times)
        print(f"{emission:12} {length:5} {size:2}", "   ".join(cells), flush=True)
    em, viterbi = np.exp(np.log(ratios).mean(axis=0))
    return all(
        [
            harness.verdict("EM, geometric mean", em, 5),
            harness.verdict("EM, least ratio", np.min(ratios, axis=0)[0], 2),
            harness.verdict("Viterbi, geometric mean", viterbi, 3),
        ]
    )


def _times(emission, length, size):
    truth, start = (_model(emission, size, seed) for seed in (0, 1))
    drawn = ss.sample(truth, _STEPS // length, steps=length, seed=0).drop(columns="state")
    sequences = [part.tolist() for part in np.split(drawn.to_numpy().squeeze(), _STEPS // length)]
    ours = ss.estimators.HMM(size, init=start, max_iter=_ITERATIONS, tol=0)
    theirs, what = _peer(start), f"{emission}, {size} states"

    fits = [
        harness.fastest(lambda _: ours.fit(sequences), 3)[0] / _ITERATIONS,
        harness.timed(lambda: theirs.fit(*_stacked(sequences)))[0] / _ITERATIONS,
    ]
    gap = np.abs(np.array(theirs.monitor_.history) / ours.model_.trace - 1).max()
    harness.require_agreement(gap, 1e-8, what)
    harness.require_agreement(np.abs(theirs.transmat_ - ours.model_.transitions).max(), 1e-6, what)

    our_time, (our_value, _) = harness.fastest(lambda _: ours.decode(sequences), 5)
    their_time, (their_value, _) = harness.fastest(lambda _: theirs.decode(*_stacked(sequences)), 2)
    harness.require_agreement(abs(our_value / their_value - 1), 1e-8, what)
    return fits, (our_time, their_time)


def _stacked(sequences):
    steps = np.concatenate(sequences)
    return steps.reshape(len(steps), -1), [len(each) for each in sequences]


def _model(emission, size, seed):
    rng = np.random.default_rng(seed)
    transitions = (np.eye(size) + rng.dirichlet(np.ones(size), size)) / 2
    means = rng.normal(0, 2, (size, _DIMENSIONS))
    family = {
        "categorical": ss.Categorical(rng.dirichlet(np.ones(_SYMBOLS), size)),
        "scalar": ss.Gaussian(means[:, 0], np.ones(size)),
        "diagonal": ss.Gaussian(means, np.ones_like(means)),
        "full": ss.Gaussian(means, [np.eye(_DIMENSIONS) + 0.3] * size),
    }[emission]
    return ss.HiddenMarkovModel(size, np.full(size, 1 / size), transitions, family)


def _peer(start):
    """hmmlearn at the same start, with its priors off."""
    family, size = start.emission, len(start.states)
    options = {
        "n_iter": _ITERATIONS,
        "tol": -np.inf,
        "init_params": "",
        "implementation": "scaling",
    }
    if isinstance(family, ss.Categorical):
        peer = hmm.CategoricalHMM(size, n_features=_SYMBOLS, **options)
        peer.emissionprob_ = family.probabilities.copy()
    else:
        full = family.covariances.ndim == 3
        peer = hmm.GaussianHMM(size, "full" if full else "diag", covars_prior=0, **options)
        peer.means_ = family.means.reshape(size, -1).copy()
        peer.covars_ = (
            family.covariances.copy() if full else family.variances.reshape(size, -1).copy()
        )
    peer.startprob_, peer.transmat_ = start.start.copy(), start.transitions.copy()
    return peer
