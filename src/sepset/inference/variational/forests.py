"""How often each factor occurs among a few spanning forests."""

import numpy as np

from sepset.arrays import Floats
from sepset.kernels.forests import add_to_forest
from sepset.kernels.log_graph import LogGraph

_LEAST_FORESTS = 8


def forest_shares(graph: LogGraph) -> Floats:
    """Each factor's share of forests that between them hold every factor."""
    taken, forests = np.zeros(len(graph.factors)), 0
    while forests < _LEAST_FORESTS or not taken.all():
        # The least used go first, so that the shares come out even.
        roots, order = np.arange(len(graph.state_starts) - 1), np.argsort(taken, kind="stable")
        add_to_forest(graph, roots, order, taken)
        forests += 1
    return taken / forests
