"""What a factor tells one variable in sum-product, in logs. `max_marginals` has the terms.

A pair leaves logs for the sum itself, so it takes an exponential and a logarithm for each state,
and not for each cell. Wherever that could have lost a term, the sum is done again in logs.
"""

from math import exp, inf, log, log1p

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.log_graph import LogGraph
from sepset.kernels.max_marginals import Wiring, leaders, link_size, span_all, visit_cells
from sepset.kernels.vectors import set_sums

UNTABULATED = -1

_LEAST_SAFE = 1e-280
_WIDEST_POTTS = 600.0


@kernel
def tabulate(
    graph: LogGraph, wiring: Wiring, factors: Integers, powers: Floats, at: Integers, arena: Floats
) -> None:
    """Write for each pair its greatest log, then its table over that, and then the transpose."""
    for i in range(len(factors)):
        record, place, peak = graph.factors[factors[i]], at[i], -inf
        cells = link_size(wiring, record.scope) * link_size(wiring, record.scope + 1)
        for cell in range(cells):
            peak = max(peak, powers[i] * graph.entries[record.entry + cell])
        arena[place] = peak
        for cell in range(cells):
            upright, turned = graph.entries[record.entry + cell], wiring.turned[record.entry + cell]
            arena[place + 1 + cell] = _ratio(powers[i] * upright, peak)
            arena[place + 1 + cells + cell] = _ratio(powers[i] * turned, peak)


@inlined
def sum_message(
    graph: LogGraph,
    wiring: Wiring,
    factor: int,
    position: int,
    power: float,
    sent: Floats,
    table: int,
    arena: Floats,
    message: Floats,
) -> None:
    """`table` is where `tabulate` put this factor. `arena` starts with room for two messages."""
    record, size = graph.factors[unsigned(factor)], link_size(wiring, position)
    if wiring.potts[unsigned(factor)] or table != UNTABULATED:
        other = 2 * record.scope + 1 - position
        first, count = wiring.slots[unsigned(other)], link_size(wiring, other)
        if table == UNTABULATED:
            alike = power * graph.entries[unsigned(record.entry)]
            apart = power * graph.entries[unsigned(record.entry + 1)]
            _potts_message(sent[first:], size, alike, apart, message)
            return
        top, own, safe = leaders(sent, first, count)[0], wiring.slots[unsigned(position)], True
        for i in range(count):
            arena[unsigned(size + i)] = _ratio(sent[unsigned(first + i)], top)
        set_sums(
            arena,
            0,
            arena,
            table + 1 + (other > position) * size * count,
            arena,
            size,
            1,
            count,
            size,
        )
        for i in range(size):
            message[i] = log(arena[i]) + (top + arena[unsigned(table)])
            safe &= arena[i] > _LEAST_SAFE or sent[unsigned(own + i)] == -inf
        if safe:
            return
    span_all(graph, wiring, factor)
    visit_cells(graph, wiring, factor, position, power, sent, message, arena[:0])
    for i in range(size):
        arena[i] = 0.0
    visit_cells(graph, wiring, factor, position, power, sent, message, arena)
    for i in range(size):
        message[i] += log(arena[i])


@subroutine
def _potts_message(sent: Floats, size: int, alike: float, apart: float, message: Floats) -> None:
    # The leader is kept out of the total, since taking it out again would lose the others.
    (best, second), leader, rest = leaders(sent, 0, size), -1, 0.0
    for i in range(size):
        leader = i if leader < 0 and sent[i] == best else leader
        message[i] = 0.0 if i == leader else _ratio(sent[i], second)
        rest += message[i]
    scale, narrow = _ratio(second, best), alike - apart < _WIDEST_POTTS
    bonus = exp(alike - apart) if narrow else 0.0
    for i in range(size):
        moving = log(1.0 + scale * (rest - message[i] + bonus * message[i])) + (apart + best)
        message[i] = moving if narrow else log_add(moving, alike + sent[i])
    message[leader] = log_add(alike + best, apart + second + log(rest))


@inlined
def _ratio(value: float, peak: float) -> float:
    """The exponential of a difference, which is zero even for a `peak` of -inf."""
    return 0.0 if value == -inf else 1.0 if value >= peak else exp(value - peak)


@inlined
def log_add(one: float, other: float) -> float:
    return max(one, other) + log1p(_ratio(min(one, other), max(one, other)))
