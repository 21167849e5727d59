"""Coordinate ascent on a product of single distributions, and the lower bound that it raises."""

from math import exp, inf, log

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality

CHANGE, BOUND = range(2)

_CELLS_IN_A_CALL = 1 << 24


@kernel
def ascend(
    graph: LogGraph,
    beliefs: Floats,
    variable: int,
    measuring: bool,
    logs: Floats,
    digits: Integers,
    report: Floats,
) -> int:
    """Renew the beliefs from `variable` on, for a while; return the next variable.

    `report[CHANGE]` receives the greatest change. If `measuring`, nothing changes, and the terms of
    the bound are added to `report[BOUND]`: each factor's with the first variable that it holds.
    """
    effort = 0
    while variable < len(graph.state_starts) - 1 and effort < _CELLS_IN_A_CALL:
        first, size = graph.state_starts[variable], cardinality(graph, variable)
        for state in range(size):
            logs[state] = graph.log_potentials[unsigned(first + state)]
        for i in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
            factor = unsigned(graph.memberships[unsigned(i)])
            if measuring and graph.scopes[graph.factors[factor].scope] != variable:
                continue
            if graph.factors[factor].arity == 2:
                effort += _expect_pair(graph, factor, variable, beliefs, logs)
            else:
                effort += _expect(graph, factor, variable, beliefs, logs, digits)
        own, variable, effort = beliefs[first:], variable + 1, effort + 16 * size

        if measuring:
            for state in range(size):
                report[BOUND] += own[state] * (logs[state] - log(own[state])) if own[state] else 0.0
            continue
        peak, total, change = -inf, 0.0, report[CHANGE]
        for state in range(size):
            peak = max(peak, logs[state])
        for state in range(size):
            logs[state] = exp(logs[state] - peak) if logs[state] < peak else 1.0
            total += logs[state]
        for state in range(size):
            belief = logs[state] / total
            change, own[state] = max(change, abs(belief - own[state])), belief
        report[CHANGE] = change
    return variable


@inlined
def _expect_pair(graph: LogGraph, factor: int, variable: int, beliefs: Floats, logs: Floats) -> int:
    record = graph.factors[factor]
    left, right = graph.scopes[unsigned(record.scope)], graph.scopes[unsigned(record.scope + 1)]
    other, columns = left + right - variable, cardinality(graph, right)
    stride = columns if variable == left else 1
    across = columns // stride
    size, first = cardinality(graph, variable), graph.state_starts[unsigned(other)]
    for theirs in range(cardinality(graph, other)):
        # A state of no belief must not bring in its -inf.
        belief = beliefs[unsigned(first + theirs)]
        if belief > 0.0:
            row, weight = record.entry + theirs * across, belief * record.weight
            for state in range(size):
                entry = graph.entries[unsigned(row + state * stride)]
                logs[state] += weight * entry if entry > -inf else entry
    return size * cardinality(graph, other)


@subroutine
def _expect(
    graph: LogGraph, factor: int, variable: int, beliefs: Floats, logs: Floats, digits: Integers
) -> int:
    """Add a factor's mean log at each state of one variable, under the others' beliefs."""
    record, cells = graph.factors[factor], 1
    scope = graph.scopes[record.scope : record.scope + record.arity]
    for axis in range(len(scope)):
        digits[axis], cells = 0, cells * cardinality(graph, scope[axis])
    for entry in graph.entries[record.entry : record.entry + cells]:
        weight, state, possible = record.weight, 0, True
        for axis in range(len(scope)):
            if scope[axis] == variable:
                state = digits[axis]
            else:
                belief = beliefs[unsigned(graph.state_starts[scope[axis]] + digits[axis])]
                weight, possible = weight * belief, possible and belief > 0.0
        if possible:
            # The product of the beliefs may underflow, and a zero entry still forbids the state.
            logs[state] += weight * entry if entry > -inf else entry
        for axis in range(len(scope) - 1, -1, -1):
            digits[axis] += 1
            if digits[axis] < cardinality(graph, scope[axis]):
                break
            digits[axis] = 0
    return cells * len(scope)
