"""Seeded graphs and CRFs, and their answers by enumeration."""

from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp

import sepset as ss

LABELS = [2, 0, 1]


def random_graph(rng, nodes=5, density=0.6, few_kinds=False):
    edges = [
        p[:: rng.choice([1, -1])] for p in combinations(range(nodes), 2) if rng.random() < density
    ]
    shape = len(edges), 2
    links = rng.integers(0, 2, shape) if few_kinds else rng.normal(size=shape)
    return ss.FeatureGraph(rng.normal(size=(nodes, 3)), edges, links)


def random_crf(rng):
    return ss.GraphCRF(LABELS, rng.normal(size=(3, 3)), rng.normal(size=(2, 3, 3)))


def random_rows(rng, count=12, hidden=0.0, **options):
    rows = []
    for _ in range(count):
        graph = random_graph(rng, int(rng.integers(1, 6)), **options)
        guesses = (graph.node_features + rng.normal(size=(len(graph), 3))).argmax(axis=1)
        rows.append(
            ss.Labeled(graph, [None if rng.random() < hidden else LABELS[g] for g in guesses])
        )
    return rows


def scores(crf, graph, labels=None):
    """Every labelling that agrees, as positions, and its score."""
    states = crf.hidden.states
    labels = [None] * len(graph) if labels is None else labels
    every = np.array(
        list(product(*(range(len(states)) if x is None else [states.index(x)] for x in labels)))
    )
    total = (graph.node_features @ crf.weights)[np.arange(len(graph)), every].sum(axis=1)
    links = getattr(graph.edge_features, "values", graph.edge_features)
    for (first, second), features in zip(graph.edges, links, strict=True):
        total += features @ crf.edge_weights[:, every[:, first], every[:, second]]
    return every, total


def marginals(crf, graph, labels=None):
    every, total = scores(crf, graph, labels)
    shares = np.exp(total - logsumexp(total))
    return np.array([np.bincount(node, shares, crf.hidden.cardinality) for node in every.T])


def best(crf, graph, labels=None):
    every, total = scores(crf, graph, labels)
    return [crf.hidden.states[state] for state in every[total.argmax()]]


def log_likelihood(crf, row):
    held, free = scores(crf, row.sequence, row.labels), scores(crf, row.sequence)
    return logsumexp(held[1]) - logsumexp(free[1])
