"""Restricted Boltzmann machines beside scikit-learn's BernoulliRBM, both in single precision."""

import gzip
from math import hypot

import numpy as np
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

import sepset as ss
from benchmarks import harness
from sepset.estimators import RBM

_HIDDEN = 200
_ANNEALING = ss.AnnealedImportanceSampling(runs=256, temperatures=10_000)
# Rows, visible units, the share of them that is on, and hidden units.
_SIZES = (
    (10_000, 784, 0.15, 500),
    (10_000, 300, 0.5, 100),
    (50_000, 64, 0.3, 32),
    (50_000, 16, 0.3, 8),
)


def run(corpus, names):
    train, test = letters(corpus)
    RBM(30, max_iter=1, tol=0).fit(train[:500])
    met = []
    if not names or "speed" in names:
        for batch_size in 10, 100:
            ratio = _ratio("OCR letters", train, _HIDDEN, batch_size, 5)
            met.append(
                harness.verdict(f"An epoch in batches of {batch_size}, times faster", ratio, 2)
            )
    if not names or "likelihood" in names:
        met.append(_compare_likelihoods(train, test))
    if not names or "sizes" in names:
        for count, visible, share, hidden in _SIZES:
            rows = (np.random.default_rng().random((count, visible)) < share).astype(np.float32)
            for batch_size in 10, 100:
                _ratio(f"{count:,} random rows", rows, hidden, batch_size, 2)
    return all(met)


def letters(corpus):
    """The OCR letters' pixels, with fold 0 for testing."""
    with gzip.open(corpus / "sequences" / "letter.data.gz", "rt") as file:
        table = np.array([line.split()[5:] for line in file], np.float32)
    return table[table[:, 0] != 0, 1:], table[table[:, 0] == 0, 1:]


def _ratio(name, rows, hidden, batch_size, repeats):
    """Of whole calls of `fit` for one epoch. Ours also measures its moment gap."""

    def ours(seed):
        RBM(hidden, batch_size=batch_size, max_iter=1, tol=0, random_state=seed).fit(rows)

    def theirs(threads):
        peer = BernoulliRBM(hidden, batch_size=batch_size, n_iter=1)
        with threadpool_limits(threads):
            return harness.fastest(lambda _: peer.fit(rows), repeats)[0]

    seconds, peers = harness.fastest(ours, repeats)[0], min(theirs(1), theirs(2))
    print(
        f"{name}, {rows.shape[1]} x {hidden}, batches of {batch_size}: sepset {seconds:.3f} s, "
        f"scikit-learn {peers:.3f} s, {peers / seconds:.1f}x"
    )
    return peers / seconds


def _compare_likelihoods(train, test):
    # The estimate is first held against enumeration, on each side's machine of 20 hidden units.
    for side, (_, model) in _fitted(train, 20).items():
        (found, error), exact = _score(model, test, 0), ss.log_likelihood(model, test).mean()
        print(f"{side}, 20 hidden units: exactly {exact:.3f}, annealed {found:.3f} +- {error:.3f}")
        harness.require_agreement(abs(found - exact), 4 * error, side)
    scores = {}
    for side, (seconds, model) in _fitted(train, _HIDDEN).items():
        scores[side] = [_score(model, test, seed) for seed in (0, 1)]
        shown = " and ".join(f"{mean:.2f} +- {error:.2f}" for mean, error in scores[side])
        print(f"{side}, {_HIDDEN} hidden units, fitted in {seconds:.1f} s: with two seeds, {shown}")
    # Runs that miss a mode flatter a machine, while an estimate is d nats too harsh with a chance
    # below exp(-d). So our two must agree, and the peer gets the better of its own.
    (first, error), (second, other) = scores["sepset"]
    harness.require_agreement(abs(first - second), 4 * hypot(error, other), "Our two estimates")
    gain = min(first, second) - max(scores["scikit-learn"])[0]
    return harness.verdict("Test log-likelihood, nats gained on a letter", gain, 0)


def _fitted(rows, hidden):
    """Each side's seconds and machine, with its defaults."""
    seconds, ours = harness.timed(RBM(hidden).fit, rows)
    with threadpool_limits(1):
        peers, peer = harness.timed(BernoulliRBM(hidden, random_state=0).fit, rows)
    theirs = ss.RestrictedBoltzmannMachine(
        peer.components_.T, peer.intercept_visible_, peer.intercept_hidden_
    )
    difference = np.abs(theirs.hidden_probabilities(rows[:100]) - peer.transform(rows[:100])).max()
    harness.require_agreement(difference, 1e-4, "The peer's features")
    return {"sepset": (seconds, ours.model_), "scikit-learn": (peers, theirs)}


def _score(model, rows, seed):
    logs = ss.log_likelihood(model, rows, method=_ANNEALING, seed=seed)
    return logs.mean(), logs.attrs["standard_error"]
