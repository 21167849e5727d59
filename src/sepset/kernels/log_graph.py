"""A model in logs, arranged for the kernels that visit one variable at a time."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers, Records
from sepset.kernels.compilation import inlined, kernel, unsigned


class LogGraph(NamedTuple):
    """A factor's logs are its weight, which is never zero, times a table that others may share."""

    state_starts: Integers
    log_potentials: Floats
    """For each state: the factors on that variable alone, and -inf where a finding rules it out."""
    log_constant: float
    factors: Records
    """Those on two variables or more, group by group."""
    scopes: Integers
    entries: Floats
    membership_starts: Integers
    memberships: Integers
    """The factors of each variable in turn."""


LOG_FACTOR = np.dtype(
    [
        ("scope", np.int64),  # where its variables start in `scopes`
        ("arity", np.int64),
        ("entry", np.int64),  # where its table starts in `entries`; the last axis runs fastest
        ("weight", np.float64),
    ],
    align=True,
)


@kernel
def list_memberships(graph: LogGraph, places: Integers) -> None:
    """Fill in `graph.memberships`. `places` starts as a copy of `membership_starts`."""
    for factor in range(len(graph.factors)):
        record = graph.factors[factor]
        for variable in graph.scopes[record.scope : record.scope + record.arity]:
            graph.memberships[places[variable]] = factor
            places[variable] += 1


@inlined
def cardinality(graph: LogGraph, variable: int) -> int:
    return graph.state_starts[unsigned(variable + 1)] - graph.state_starts[unsigned(variable)]


@inlined
def locate(graph: LogGraph, factor: int, states: Integers, variable: int) -> tuple[int, int]:
    """A factor's entry at these states, but with `variable` at its first; and that one's stride."""
    record = graph.factors[unsigned(factor)]
    entry, stride, own = record.entry, 1, 0
    for i in range(record.scope + record.arity - 1, record.scope - 1, -1):
        member = graph.scopes[unsigned(i)]
        if member == variable:
            own = stride
        else:
            entry += states[unsigned(member)] * stride
        stride *= cardinality(graph, member)
    return entry, own


@inlined
def conditional_logs(graph: LogGraph, states: Integers, variable: int, logs: Floats) -> None:
    """The log of the product of a variable's factors at each of its states, given the others'."""
    first, size = graph.state_starts[variable], cardinality(graph, variable)
    for state in range(size):
        logs[state] = graph.log_potentials[unsigned(first + state)]
    for i in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
        factor = graph.memberships[unsigned(i)]
        entry, stride = locate(graph, factor, states, variable)
        weight = graph.factors[unsigned(factor)].weight
        for state in range(size):
            logs[state] += weight * graph.entries[unsigned(entry + state * stride)]


@kernel
def log_value(graph: LogGraph, states: Integers) -> float:
    """The log of the product of all factors at one joint state."""
    total = 0.0
    for variable in range(len(states)):
        total += graph.log_potentials[graph.state_starts[variable] + states[variable]]
    for factor in range(len(graph.factors)):
        total += graph.factors[factor].weight * graph.entries[locate(graph, factor, states, -1)[0]]
    return total + graph.log_constant
