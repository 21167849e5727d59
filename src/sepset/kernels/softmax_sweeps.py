"""Gibbs moves among softmax nodes, at a cost that is linear in their parents.

Each node keeps P(child | parents as they stand). A parent's move multiplies those by the exps of
its weights, which are worked out beforehand, so an edge costs no exp and no log.
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers, Records
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality, conditional_logs, locate
from sepset.kernels.sweeps import Scratch, draw_tallied, normalize

MILD = 30.0
"""The most that a move may change a logit, for its exp to be used."""
_TINY, _HUGE = 1e-200, 1e200

NODE = np.dtype(
    [
        ("first", np.int64),  # its parents are `parents[first:end]`
        ("end", np.int64),
        ("bias", np.int64),  # where that starts in `rows`; -1 if the variable is no softmax node
        ("active", np.int64),  # whether it bears on the evidence
    ]
)
EDGE = np.dtype([("child", np.int32), ("mild", np.int32), ("gains", np.int64)])


class Nodes(NamedTuple):
    records: Records
    """One for each variable."""
    parents: Integers
    entries: Integers
    """For each of `parents`, where its weights start in `rows`."""
    rows: Floats
    edge_starts: Integers
    edges: Records
    """For each variable in turn, those to its active children."""
    gains: Floats
    """For each edge, by [parent's state, child's state]: the exp of a weight, and its inverse."""


@kernel
def sweep_nodes(
    graph: LogGraph,
    nodes: Nodes,
    singles: Integers,
    barren: LogGraph,
    states: Integers,
    sweeps: int,
    scratch: Scratch,
    chances: Floats,
    spare: Floats,
    sums: Floats,
) -> None:
    """As `sweep`, for one chain and no blocks. `chances` is room for a number for each state."""
    logs = scratch.weights
    for variable in range(len(states)):
        if nodes.records[variable].active:
            _refresh(graph, nodes, variable, states, chances)
    for _ in range(sweeps):
        for variable in singles:
            conditional_logs(graph, states, variable, logs)
            size, old = cardinality(graph, variable), states[variable]
            if nodes.records[variable].active:
                _logs(nodes, variable, size, states, spare)
                for state in range(size):
                    logs[state] += spare[state]
            for state in range(size):
                if logs[state] > -inf:
                    logs[state] += _of_children(
                        graph, nodes, variable, state, states, chances, spare
                    )
            states[variable] = draw_tallied(graph, variable, scratch, sums)
            if states[variable] != old:
                _update(graph, nodes, variable, old, states, chances)
        for factor in range(len(barren.factors)):
            record = barren.factors[factor]
            child = barren.scopes[record.scope + record.arity - 1]
            entry, size = locate(barren, factor, states, child)[0], cardinality(graph, child)
            for state in range(size):
                logs[state] = barren.entries[entry + state]
            if nodes.records[child].bias >= 0:
                _logits(nodes, child, size, states, logs)
            states[child] = draw_tallied(graph, child, scratch, sums)


@kernel
def log_of_nodes(graph: LogGraph, nodes: Nodes, states: Integers, spare: Floats) -> float:
    """The log of the product of the active nodes."""
    total = 0.0
    for variable in range(len(states)):
        if nodes.records[variable].active:
            _logs(nodes, variable, cardinality(graph, variable), states, spare)
            total += spare[states[variable]]
    return total


@subroutine
def _logits(nodes: Nodes, child: int, size: int, states: Integers, logits: Floats) -> None:
    record = nodes.records[child]
    for state in range(size):
        total = nodes.rows[record.bias + state]
        for i in range(record.first, record.end):
            row = nodes.entries[unsigned(i)] + states[unsigned(nodes.parents[unsigned(i)])] * size
            total += nodes.rows[unsigned(row + state)]
        logits[state] = total


@subroutine
def _logs(nodes: Nodes, child: int, size: int, states: Integers, logs: Floats) -> None:
    _logits(nodes, child, size, states, logs)
    peak, total = -inf, 0.0
    for state in range(size):
        peak = max(peak, logs[state])
    for state in range(size):
        logs[state] -= peak
        total += exp(logs[state])
    for state in range(size):
        logs[state] -= log(total)


@subroutine
def _refresh(graph: LogGraph, nodes: Nodes, child: int, states: Integers, chances: Floats) -> None:
    own, size = chances[graph.state_starts[child] :], cardinality(graph, child)
    _logits(nodes, child, size, states, own)
    normalize(own, 0, size)


@inlined
def _of_children(
    graph: LogGraph,
    nodes: Nodes,
    variable: int,
    state: int,
    states: Integers,
    chances: Floats,
    spare: Floats,
) -> float:
    """The log of the children's chances at this state, less a term that all states share."""
    old, total, gained, lost = states[variable], 0.0, 1.0, 1.0
    for i in range(nodes.edge_starts[variable], nodes.edge_starts[variable + 1]):
        edge = nodes.edges[unsigned(i)]
        if edge.mild and state == old:
            continue
        child = unsigned(edge.child)
        first, size = graph.state_starts[child], cardinality(graph, edge.child)
        if not edge.mild:
            states[variable] = state
            _logs(nodes, edge.child, size, states, spare)
            states[variable] = old
            total += spare[states[child]]
            continue
        up, down, mass = edge.gains + 2 * state * size, edge.gains + 2 * old * size + 1, 0.0
        for k in range(size):
            mass += chances[unsigned(first + k)] * _gain(nodes, up, down, k)
        gained, lost = gained * _gain(nodes, up, down, states[child]), lost * mass
        if min(gained, lost) < _TINY or max(gained, lost) > _HUGE:
            total, gained, lost = total + log(gained) - log(lost), 1.0, 1.0
    return total if state == old else total + log(gained) - log(lost)


@inlined
def _gain(nodes: Nodes, up: int, down: int, state: int) -> float:
    gain: float = nodes.gains[unsigned(up + 2 * state)] * nodes.gains[unsigned(down + 2 * state)]
    return gain


@inlined
def _update(
    graph: LogGraph, nodes: Nodes, variable: int, old: int, states: Integers, chances: Floats
) -> None:
    """Bring the children's chances up to date, after a move from `old`."""
    for i in range(nodes.edge_starts[variable], nodes.edge_starts[variable + 1]):
        edge = nodes.edges[unsigned(i)]
        first, size = graph.state_starts[unsigned(edge.child)], cardinality(graph, edge.child)
        up, down = edge.gains + 2 * states[variable] * size, edge.gains + 2 * old * size + 1
        mass, least = 0.0, 1.0
        for k in range(size):
            chances[unsigned(first + k)] *= _gain(nodes, up, down, k)
            mass += chances[unsigned(first + k)]
            least = min(least, chances[unsigned(first + k)])
        for k in range(size):
            chances[unsigned(first + k)] *= 1 / mass
        # A chance that underflowed would never come back.
        if not edge.mild or least < _TINY:
            _refresh(graph, nodes, edge.child, states, chances)
