"""The most likely tables of a decomposable model, which are a good start for any other."""

from heapq import heappop, heappush

import numpy as np

from sepset.arrays import Floats
from sepset.learning.log_linear.tables import Tables


def chain_rule_logs(tables: Tables, counts: Floats) -> Floats:
    """Each table as the frequencies of its new variables given those of the tables before it.

    The next table is the one with most variables met, and of those the largest, which finds a
    running intersection if there is one (Tarjan and Yannakakis, 1984). Empty cells get zero.
    """
    logs = np.zeros(tables.cells)
    scopes = [scope for layout in tables.layouts for scope in layout.scopes.tolist()]
    holders: list[list[int]] = [[] for _ in tables.cardinalities]
    for factor, scope in enumerate(scopes):
        for variable in scope:
            holders[variable].append(factor)
    met, known = [0] * len(scopes), set[int]()
    waiting = sorted((0, -len(scope), factor) for factor, scope in enumerate(scopes))
    while waiting:
        factor = heappop(waiting)[2]
        if not (new := [axis for axis, v in enumerate(scopes[factor]) if v not in known]):
            continue
        cells = slice(*tables.starts[factor : factor + 2])
        table = counts[cells].reshape(tables.cardinalities[scopes[factor]])
        given = table.sum(axis=tuple(new), keepdims=True)
        logs[cells] = np.log(np.divide(table, given, np.ones(table.shape), where=table > 0)).ravel()
        for variable in [scopes[factor][axis] for axis in new]:
            known.add(variable)
            for other in holders[variable]:
                met[other] += 1
                heappush(waiting, (-met[other], -len(scopes[other]), other))
    return logs
