"""Sweeps at a temperature that keep every variable's conditional logs up to date.

A variable that stays as it is then costs only its own states, and most do when it is cold.
"""

from math import exp, inf

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality, conditional_logs, locate
from sepset.kernels.randomness import uniform

# A state this many temperatures below the best is not worth an exponential.
_NEGLIGIBLE = 16.0


@kernel
def list_conditional_logs(graph: LogGraph, states: Integers, logs: Floats) -> None:
    """Fill in `logs`, which has an item for each state."""
    for variable in range(len(states)):
        conditional_logs(graph, states, variable, logs[graph.state_starts[variable] :])


@kernel
def anneal(
    graph: LogGraph,
    states: Integers,
    logs: Floats,
    temperature: float,
    sweeps: int,
    key: int,
    best: Integers,
    values: Floats,
    weights: Floats,
) -> int:
    """Make Gibbs sweeps, or greedy ones at temperature zero; return the moves of the last.

    The factors must have no zeros. `values` holds the log value of `states` and that of `best`,
    the best state at the end of any sweep, both less any constant.
    """
    moves, coldness = 0, 1 / temperature
    for sweep in range(sweeps):
        moves = 0
        for variable in range(len(states)):
            first, size = graph.state_starts[variable], cardinality(graph, variable)
            old = new = states[variable]
            peak, second = -inf, -inf
            for state in range(size):
                value = logs[unsigned(first + state)]
                new = state if value > peak else new
                peak, second = max(peak, value), max(second, min(peak, value))
            if peak - second < _NEGLIGIBLE * temperature:
                total = 0.0
                for state in range(size):
                    gap = (peak - logs[unsigned(first + state)]) * coldness
                    total += 1.0 if gap == 0 else exp(-gap) if gap < _NEGLIGIBLE else 0.0
                    weights[state] = total
                point, new = total * uniform(np.uint64(key), sweep * len(states) + variable), 0
                for state in range(size - 1):
                    new += weights[state] <= point
            elif peak - logs[first + old] <= 1e-12 * abs(peak):
                continue
            if new != old:
                values[0] += logs[first + new] - logs[first + old]
                _move(graph, states, logs, variable, new)
                moves += 1
        if values[0] > values[1]:
            values[1] = values[0]
            for variable in range(len(states)):
                best[variable] = states[variable]
    return moves


@inlined
def _move(graph: LogGraph, states: Integers, logs: Floats, variable: int, new: int) -> None:
    old = states[variable]
    for i in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
        factor = graph.memberships[unsigned(i)]
        record, stride = graph.factors[unsigned(factor)], 1
        entry, own = locate(graph, factor, states, variable)
        for j in range(record.scope + record.arity - 1, record.scope - 1, -1):
            other = graph.scopes[unsigned(j)]
            first, size = graph.state_starts[unsigned(other)], cardinality(graph, other)
            cell = entry - states[unsigned(other)] * stride
            for state in range(size if other != variable else 0):
                after = graph.entries[unsigned(cell + new * own)]
                change = after - graph.entries[unsigned(cell + old * own)]
                logs[unsigned(first + state)] += record.weight * change
                cell += stride
            stride *= size
    states[variable] = new
