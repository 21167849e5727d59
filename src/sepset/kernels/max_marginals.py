"""What a factor tells one variable in max-product: its best, given what the others send it.

A `position` is an index into `graph.scopes`, and so names a factor's link to one variable. `sent`
holds, for every link, a log for each of that variable's states, and -inf at an impossible one.
A message is the maximum, over the other variables, of `power` times the table plus what they sent.
"""

from math import exp, inf
from typing import NamedTuple

from sepset.arrays import Flags, Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.log_graph import LogGraph
from sepset.kernels.vectors import set_maxima

FREE = -1
"""In `states`, a variable that has not been given one."""

_NEGLIGIBLE = -60.0


class Wiring(NamedTuple):
    """Where the messages of a `LogGraph` lie, and what makes them quick."""

    slots: Integers
    """For each position, where its states start in `sent`; then the length of that."""
    potts: Flags
    """For each factor, whether it is a pair with one value for agreeing and one for differing."""
    turned: Floats
    """The transposes of the other pair tables, placed as in `graph.entries`."""
    digits: Integers
    """Work space: three rows as long as the widest scope."""


@kernel
def inspect_pairs(graph: LogGraph, wiring: Wiring) -> None:
    """Fill in `wiring.potts` and `wiring.turned`."""
    entry, potts = -1, False
    for factor in range(len(graph.factors)):
        record = graph.factors[factor]
        if record.entry != entry:
            entry, potts = record.entry, False
            if record.arity == 2:
                rows, columns = link_size(wiring, record.scope), link_size(wiring, record.scope + 1)
                potts = rows == columns and rows > 2
                for i in range(rows):
                    for j in range(columns):
                        value = graph.entries[entry + i * columns + j]
                        wiring.turned[entry + j * rows + i] = value
                        potts = potts and value == graph.entries[entry + (i != j)]
        wiring.potts[factor] = potts


@inlined
def link_size(wiring: Wiring, position: int) -> int:
    return wiring.slots[unsigned(position + 1)] - wiring.slots[unsigned(position)]


@inlined
def leaders(logs: Floats, first: int, count: int) -> tuple[float, float]:
    """The greatest of a run, and the next, which equals it in a tie."""
    best = second = -inf
    for i in range(count):
        value = logs[unsigned(first + i)]
        lesser = value if value < best else best
        second = lesser if lesser > second else second
        best = value if value > best else best
    return best, second


@inlined
def max_message(
    graph: LogGraph,
    wiring: Wiring,
    factor: int,
    position: int,
    power: float,
    sent: Floats,
    message: Floats,
) -> None:
    """Linear in the states for a Potts table, and in the cells for any other."""
    record, size = graph.factors[unsigned(factor)], link_size(wiring, position)
    if record.arity > 2:
        span_all(graph, wiring, factor)
        visit_cells(graph, wiring, factor, position, power, sent, message, message[:0])
        return
    other = 2 * record.scope + 1 - position
    first, count = wiring.slots[unsigned(other)], link_size(wiring, other)
    if wiring.potts[unsigned(factor)]:
        alike = power * graph.entries[unsigned(record.entry)]
        apart = power * graph.entries[unsigned(record.entry + 1)]
        best, second = leaders(sent, first, count)
        for i in range(size):
            own = sent[unsigned(first + i)]
            staying, moving = alike + own, apart + (second if own == best else best)
            message[unsigned(i)] = staying if staying > moving else moving
    else:
        tables = graph.entries if other < position else wiring.turned
        set_maxima(message, tables, sent, record.entry, first, size, count, power)


@inlined
def max_message_given(
    graph: LogGraph,
    wiring: Wiring,
    factor: int,
    position: int,
    power: float,
    sent: Floats,
    states: Integers,
    message: Floats,
) -> None:
    """The same, but for a constant, where some of the other variables have their `states`."""
    record, size = graph.factors[unsigned(factor)], link_size(wiring, position)
    if record.arity == 2:
        other = 2 * record.scope + 1 - position
        tables = graph.entries if other < position else wiring.turned
        row = record.entry + size * states[unsigned(graph.scopes[unsigned(other)])]
        for i in range(size):
            message[unsigned(i)] = power * tables[unsigned(row + i)]
        return
    span_all(graph, wiring, factor)
    for axis in range(record.arity):
        state = states[graph.scopes[record.scope + axis]]
        if state != FREE:
            wiring.digits[0, axis], wiring.digits[1, axis] = state, state + 1
    visit_cells(graph, wiring, factor, position, power, sent, message, message[:0])


@inlined
def situate(graph: LogGraph, factor: int, variable: int, states: Integers) -> tuple[int, int, int]:
    """A free variable's position in a factor, and how many others there have a state and none."""
    record, position, settled = graph.factors[unsigned(factor)], 0, 0
    for i in range(record.scope, record.scope + record.arity):
        member = graph.scopes[unsigned(i)]
        position = i if member == variable else position
        settled += states[unsigned(member)] != FREE
    return position, settled, record.arity - 1 - settled


@inlined
def best_state(scores: Floats, beliefs: Floats, size: int) -> int:
    """The possible state of greatest score. Beliefs break ties, and so decide at a dead end."""
    chosen, best, belief = 0, -inf, -inf
    for i in range(size):
        if beliefs[i] > -inf and (scores[i] > best or (scores[i] == best and beliefs[i] > belief)):
            chosen, best, belief = i, scores[i], beliefs[i]
    return chosen


@inlined
def span_all(graph: LogGraph, wiring: Wiring, factor: int) -> None:
    """Let `visit_cells` run over every state."""
    record = graph.factors[unsigned(factor)]
    for axis in range(record.arity):
        wiring.digits[0, axis], wiring.digits[1, axis] = 0, link_size(wiring, record.scope + axis)


@subroutine
def visit_cells(
    graph: LogGraph,
    wiring: Wiring,
    factor: int,
    position: int,
    power: float,
    sent: Floats,
    peaks: Floats,
    sums: Floats,
) -> None:
    """Find the message `peaks`; or, if there are `sums`, add the cells to them, over their peaks.

    Each axis runs from its number in the first row of `wiring.digits` up to that in the second.
    """
    record, digits, slots = graph.factors[factor], wiring.digits, wiring.slots
    own, last = position - record.scope, record.arity - 1
    width, inner = link_size(wiring, record.scope + last), slots[record.scope + last]
    for i in range(0 if len(sums) else link_size(wiring, position)):
        peaks[i] = -inf
    for axis in range(last):
        digits[2, axis] = digits[0, axis]
    start, stop, moved = digits[0, last], digits[1, last], 0
    while moved >= 0:
        row, outer = 0, 0.0
        for axis in range(last):
            link, digit = record.scope + axis, digits[2, unsigned(axis)]
            row = row * link_size(wiring, link) + digit
            outer += 0.0 if axis == own else sent[unsigned(slots[unsigned(link)] + digit)]
        row, state = record.entry + row * width, digits[2, own]
        for j in range(start, stop if outer > -inf else start):
            value, i = outer + power * graph.entries[unsigned(row + j)], unsigned(j)
            if own != last:
                value, i = value + sent[unsigned(inner + j)], unsigned(state)
            if not len(sums):
                peaks[i] = value if value > peaks[i] else peaks[i]
            elif value > -inf and value - peaks[i] > _NEGLIGIBLE:
                sums[i] += exp(value - peaks[i]) if value < peaks[i] else 1.0
        moved = last - 1
        while moved >= 0 and digits[2, moved] + 1 == digits[1, moved]:
            digits[2, moved], moved = digits[0, moved], moved - 1
        if moved >= 0:
            digits[2, moved] += 1
