"""How often each factor occurs among a few spanning forests."""

import numpy as np

from sepset.arrays import Floats, starts
from sepset.inference.conditioned import Conditioned
from sepset.kernels.forests import add_to_forest

_LEAST_FORESTS = 8


def forest_shares(model: Conditioned) -> list[Floats]:
    """For each group, each factor's share of forests that between them hold every factor."""
    bounds = starts(np.array([len(group) for group in model.groups], np.int64))
    scopes = np.full((bounds[-1], max((len(g.shape) for g in model.groups), default=1)), -1)
    for first, group in zip(bounds, model.groups, strict=False):
        scopes[first : first + len(group), : len(group.shape)] = group.scopes
    taken, forests = np.zeros(len(scopes)), 0
    while forests < _LEAST_FORESTS or not taken.all():
        # The least used go first, so that the shares come out even.
        roots, order = np.arange(len(model.cardinalities)), np.argsort(taken, kind="stable")
        add_to_forest(scopes, roots, order, taken)
        forests += 1
    return np.split(taken / forests, bounds[1:])[:-1]
