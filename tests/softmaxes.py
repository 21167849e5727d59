"""Seeded networks with softmax nodes, and the same with tables worked out the slow way."""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

import sepset as ss
from tests.gates import random_gate


def slow_table(child, parents, weights, bias):
    table = np.empty([v.cardinality for v in (*parents, child)])
    for states in np.ndindex(table.shape[:-1]):
        table[states] = softmax(bias + sum(w[s] for w, s in zip(weights, states, strict=True)))
    return ss.CPT(child, parents, table)


def random_softmax(rng, child, parents, scale=1.0):
    """A node and its table."""
    weights = [rng.normal(0, scale, (p.cardinality, child.cardinality)) for p in parents]
    bias = rng.normal(size=child.cardinality)
    return ss.Softmax(child, parents, weights, bias), slow_table(child, parents, weights, bias)


def mixed_networks(seed, count=8, gates=True):
    """Softmax nodes among tables and other gates; and the twin with plain tables."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 3], count, p=[0.05, 0.7, 0.25])
    variables, pairs = [ss.Variable(f"v{i}", range(k)) for i, k in enumerate(sizes)], []
    for place, child in enumerate(variables):
        parents = [variables[i] for i in rng.permutation(place)[: rng.integers(6)]]
        if (kind := rng.random()) < 0.55 or place == count - 2:
            pairs.append(random_softmax(rng, child, parents))
        elif kind < 0.8 and gates:
            pairs.append(random_gate(rng, child, parents))
        else:
            rows = rng.dirichlet(np.ones(child.cardinality), [p.cardinality for p in parents])
            pairs.append((ss.CPT(child, parents, rows),) * 2)
    order = rng.permutation(count)
    return [ss.BayesianNetwork(pairs[i][side] for i in order) for side in (0, 1)]


def belief_network(*widths, scale=1.0, seed=0):
    """Full layers of logistic nodes, named a0, a1, ..., b0, ...; no scale gives zero weights."""
    rng = np.random.default_rng(seed)
    layers = [
        [ss.Variable(f"{letter}{i}", [0, 1]) for i in range(width)]
        for letter, width in zip("abcdef", widths, strict=False)
    ]
    return ss.BayesianNetwork(
        ss.Logistic(child, above, weights, scale * rng.normal(0, 0.3) - weights.sum() / 2)
        for above, layer in pairwise([[], *layers])
        for child in layer
        for weights in [scale * rng.normal(size=len(above))]
    )
