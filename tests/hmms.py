"""What the tests of families and hidden Markov models share."""

from itertools import product

import numpy as np
from scipy import stats

import sepset as ss

KINDS = ["categorical", "bernoulli", "poisson", "scalar", "diagonal", "full", "product"]

COINS = ss.HiddenMarkovModel(
    2, [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], ss.Categorical([[0.7, 0.3], [0.1, 0.9]])
)


def random_family(kind, size, seed=0):
    rng = np.random.default_rng(seed)
    roots = rng.normal(size=(size, 3, 3))
    if kind == "product":
        return ss.Independent(
            random_family(k, size, seed) for k in ("categorical", "full", "poisson")
        )
    return {
        "categorical": ss.Categorical(rng.dirichlet(np.ones(4), size), "abcd"),
        "bernoulli": ss.Bernoulli(rng.uniform(0.05, 0.95, (size, 3))),
        "poisson": ss.Poisson(rng.uniform(1, 20, size)),
        "scalar": ss.Gaussian(rng.normal(0, 3, size), rng.uniform(0.5, 2, size)),
        "diagonal": ss.Gaussian(rng.normal(0, 3, (size, 3)), rng.uniform(0.5, 2, (size, 3))),
        "full": ss.Gaussian(rng.normal(0, 3, (size, 3)), roots @ roots.mT + np.eye(3) / 2),
    }[kind]


def random_hmm(kind, size=3, seed=0):
    rows = np.random.default_rng(seed).dirichlet(np.full(size, 2.0), size + 1)
    transitions = (rows[1:] + np.eye(size)) / 2
    return ss.HiddenMarkovModel(size, rows[0], transitions, random_family(kind, size, seed))


def drawn(model, steps, seed=0, gaps=0.0):
    """A sequence as a list, with this share of its cells left out, and its states."""
    frame = ss.sample(model, 1, steps=steps, seed=seed)
    states, cells = frame.pop("state").tolist(), frame.to_numpy(object, copy=True)
    cells[np.random.default_rng(seed).random(cells.shape) < gaps] = None
    return (cells if model.emission.shape else cells[:, 0]).tolist(), states


def log_density(family, k, value):
    """By SciPy."""
    if value is None:
        return 0.0
    if isinstance(family, ss.Independent):
        cells = value[0], value[1:4], value[4]
        return sum(
            log_density(part, k, cell) for part, cell in zip(family.parts, cells, strict=True)
        )
    if isinstance(family, ss.Categorical):
        return np.log(family.probabilities[k, family.symbols.index(value)])
    x = np.array(value, float).reshape(-1)
    seen, means = ~np.isnan(x), family.means[k].reshape(-1)
    if not seen.any():
        return 0.0
    if isinstance(family, ss.Gaussian):
        spread = family.covariances[k]
        matrix = spread if spread.ndim == 2 else np.diag(spread.reshape(-1))
        return stats.multivariate_normal.logpdf(x[seen], means[seen], matrix[np.ix_(seen, seen)])
    law = stats.poisson if isinstance(family, ss.Poisson) else stats.bernoulli
    return law.logpmf(x[seen], means[seen]).sum()


def enumerated(model, sequence):
    """Every path, with its joint probability."""
    size = len(model.states)
    emitted = np.exp([[log_density(model.emission, k, x) for k in range(size)] for x in sequence])
    paths = np.array(list(product(range(size), repeat=len(sequence))))
    moves = model.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return paths, model.start[paths[:, 0]] * moves * emitted[range(len(sequence)), paths].prod(
        axis=1
    )
