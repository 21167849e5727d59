"""How tightly each factor ties its variables together."""

from math import inf

from sepset.arrays import Flags, Floats, Integers
from sepset.kernels.cells import first_cell, next_cell
from sepset.kernels.compilation import inlined, kernel
from sepset.kernels.log_graph import LogGraph, cardinality, locate


@kernel
def absorb_factors(graph: LogGraph, states: Integers, sizes: Integers, kept: Flags) -> float:
    """Add to its variable's potential each factor that has one variable left with a choice.

    `sizes` counts the possible states, and `states` holds one of them. `kept` receives whether a
    factor has more such variables. The result is the sum of the logs of those with none.
    """
    constant = 0.0
    for factor in range(len(graph.factors)):
        record, free, variable = graph.factors[factor], 0, -1
        for i in range(record.scope, record.scope + record.arity):
            if sizes[graph.scopes[i]] > 1:
                free, variable = free + 1, graph.scopes[i]
        kept[factor] = free > 1
        entry, stride = locate(graph, factor, states, variable)
        if free == 0:
            constant += record.weight * graph.entries[entry]
        for state in range(cardinality(graph, variable) if free == 1 else 0):
            log = record.weight * graph.entries[entry + state * stride]
            graph.log_potentials[graph.state_starts[variable] + state] += log
    return constant


@kernel
def measure_ties(
    graph: LogGraph,
    factors: Integers,
    possible: Flags,
    sizes: Integers,
    strengths: Floats,
    unsafe: Flags,
    digits: Integers,
) -> None:
    """Give each of these factors the range of its logs once each variable's own effect is out.

    For two binary variables that is the log odds ratio; with a zero it is infinite. A state is
    marked `unsafe` if moving its variable there can make a factor zero. `digits` has two rows.
    """
    known_entry, known_range = -1, 0.0
    for factor in factors:
        record, whole = graph.factors[factor], True
        for i in range(record.scope, record.scope + record.arity):
            whole &= sizes[graph.scopes[i]] == cardinality(graph, graph.scopes[i])
        if whole and record.entry == known_entry:
            strengths[factor] = known_range * abs(record.weight)
            continue
        best, zeros = -1, False
        cell = first_cell(graph, factor, possible, digits[0])
        while cell >= 0:
            if graph.entries[cell] == -inf:
                zeros = True
                _mark_unsafe(graph, factor, cell, possible, digits[0], unsafe)
            elif best < 0 or graph.entries[cell] > graph.entries[best]:
                best = cell
                for axis in range(record.arity):
                    digits[1, axis] = digits[0, axis]
            cell = next_cell(graph, factor, possible, digits[0], cell)
        span = inf if zeros else _interaction(graph, factor, best, possible, digits)
        strengths[factor] = span * abs(record.weight)
        if whole and not zeros:
            known_entry, known_range = record.entry, span


@inlined
def _mark_unsafe(
    graph: LogGraph, factor: int, zero: int, possible: Flags, digits: Integers, unsafe: Flags
) -> None:
    record, stride = graph.factors[factor], 1
    for axis in range(record.arity - 1, -1, -1):
        variable = graph.scopes[record.scope + axis]
        for state in range(graph.state_starts[variable], graph.state_starts[variable + 1]):
            if unsafe[digits[axis]]:
                break
            if possible[state] and graph.entries[zero + (state - digits[axis]) * stride] > -inf:
                unsafe[digits[axis]] = True
        stride *= cardinality(graph, variable)


@inlined
def _interaction(
    graph: LogGraph, factor: int, best: int, possible: Flags, digits: Integers
) -> float:
    """The effects are those of moving one variable from the cell `best`, at `digits[1]`."""
    record, least, greatest = graph.factors[factor], 0.0, 0.0
    cell = first_cell(graph, factor, possible, digits[0])
    while cell >= 0:
        rest, stride = graph.entries[cell] - graph.entries[best], 1
        for axis in range(record.arity - 1, -1, -1):
            moved = best + (digits[0, axis] - digits[1, axis]) * stride
            rest -= graph.entries[moved] - graph.entries[best]
            stride *= cardinality(graph, graph.scopes[record.scope + axis])
        least, greatest = min(least, rest), max(greatest, rest)
        cell = next_cell(graph, factor, possible, digits[0], cell)
    return greatest - least
