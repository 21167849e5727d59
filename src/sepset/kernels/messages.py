"""Sweeps of belief propagation over one group of pairs, in linear numbers.

A variable's belief is its own potential times all its messages, so what it sends to a factor is
that belief over the factor's message. Each sweep reads `beliefs` and changes `updated`, which are
one array in a sequential schedule. It visits the factors `first`, `first + step`, ... up to `end`,
and writes the greatest change of a message to `report[CHANGE]`. With a damping of one, nothing
changes, and the factors' terms of the Bethe log Z are added to `report[LOG_Z]`.
"""

from math import log
from typing import NamedTuple

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.vectors import set_product, set_sums, sum_product

CHANGE, LOG_Z = range(2)


class Bundle(NamedTuple):
    """A group of factors with its messages."""

    places: Integers
    """By [factor, axis]: where the variable's states start among the beliefs."""
    shape: Integers
    tables: Floats
    """One flat table, or one for each factor."""
    messages: Floats
    """For each factor, its messages to each of its variables in turn."""


@kernel
def sweep_pairs(
    bundle: Bundle,
    potts: bool,
    beliefs: Floats,
    updated: Floats,
    first: int,
    end: int,
    step: int,
    damping: float,
    work: Floats,
    report: Floats,
) -> None:
    """Factors on two variables, in linear numbers, which must be positive and of a modest range.

    A `potts` table is its value where the states differ, and then where they agree. `work` has
    room for three pairs of messages and two tables.
    """
    rows, columns = bundle.shape[0], bundle.shape[1]
    if rows == 2 and columns == 2 and damping < 1.0:
        change = _sweep_binary(bundle, beliefs, updated, first, end, step, damping)
        report[CHANGE] = max(report[CHANGE], change)
        return
    # `work` holds what the variables send, what they will receive, the reciprocals of the present
    # messages, the table and its transpose.
    both, stacked, change = rows + columns, len(bundle.tables) > 1, 0.0
    upright, turned = 3 * both, 3 * both + rows * columns
    for number in range(first, end, step):
        factor = unsigned(number)
        table, messages = bundle.tables[unsigned(number * stacked)], bundle.messages[factor]
        one, other = bundle.places[factor, 0], bundle.places[factor, 1]
        for i in range(both):
            work[unsigned(2 * both + i)] = 1.0 / messages[i]
        for i in range(rows):
            work[i] = beliefs[unsigned(one + i)] * work[unsigned(2 * both + i)]
        for j in range(columns):
            inverse = work[unsigned(2 * both + rows + j)]
            work[unsigned(rows + j)] = beliefs[unsigned(other + j)] * inverse

        if potts:
            _potts_message(work, rows, both, rows, table[0], table[1])
            _potts_message(work, 0, both + rows, rows, table[0], table[1])
        else:
            if stacked or number == first:
                for i in range(rows):
                    for j in range(columns):
                        value = table[unsigned(i * columns + j)]
                        work[unsigned(upright + i * columns + j)] = value
                        work[unsigned(turned + j * rows + i)] = value
            set_sums(work, both, work, turned, work, rows, 1, columns, rows)
            set_sums(work, both + rows, work, upright, work, 0, 1, rows, columns)

        if damping == 1.0:
            report[LOG_Z] += log(sum_product(work, 0, rows, 1.0, (0, both)))
            continue
        # What was sent has served, and makes room for the ratios of new messages to old.
        for start, count in ((0, rows), (rows, columns)):
            fresh = both + start
            scale = (1.0 - damping) / sum_product(work, 0, count, 1.0, (fresh,))
            set_product(work, start, count, scale, (fresh, fresh + both))
        moved = 0.0
        for i in range(both):
            work[i] = ratio = work[i] + damping
            messages[i] *= ratio
            moved += abs(ratio - 1.0)
        change = max(change, moved)
        for i in range(rows):
            updated[unsigned(one + i)] *= work[i]
        for j in range(columns):
            updated[unsigned(other + j)] *= work[unsigned(rows + j)]
    report[CHANGE] = max(report[CHANGE], change)


@subroutine
def _sweep_binary(
    bundle: Bundle,
    beliefs: Floats,
    updated: Floats,
    first: int,
    end: int,
    step: int,
    damping: float,
) -> float:
    """The same for two states each, where everything fits in registers."""
    tables, messages, stacked, change = bundle.tables, bundle.messages, len(bundle.tables) > 1, 0.0
    for number in range(first, end, step):
        factor, own = unsigned(number), unsigned(number * stacked)
        one, other = bundle.places[factor, 0], bundle.places[factor, 1]
        # The scale of what is sent does not matter, so a product serves for each division.
        a = beliefs[unsigned(one)] * messages[factor, 1]
        b = beliefs[unsigned(one + 1)] * messages[factor, 0]
        c = beliefs[unsigned(other)] * messages[factor, 3]
        d = beliefs[unsigned(other + 1)] * messages[factor, 2]
        p, q, r, s = tables[own, 0], tables[own, 1], tables[own, 2], tables[own, 3]
        moved = _renew(messages[factor], 0, p * c + q * d, r * c + s * d, updated, one, damping)
        moved += _renew(messages[factor], 2, p * a + r * b, q * a + s * b, updated, other, damping)
        change = max(change, moved)
    return change


@inlined
def _renew(
    messages: Floats, at: int, low: float, high: float, beliefs: Floats, place: int, damping: float
) -> float:
    x, y, scale = messages[at], messages[at + 1], (1.0 - damping) / (low + high)
    low, high = low * scale + damping * x, high * scale + damping * y
    messages[at], messages[at + 1], x, y = low, high, low / x, high / y
    beliefs[unsigned(place)] *= x
    beliefs[unsigned(place + 1)] *= y
    return abs(x - 1.0) + abs(y - 1.0)


@inlined
def _potts_message(
    work: Floats, source: int, target: int, count: int, apart: float, alike: float
) -> None:
    sent, received, leader, rest = work[source:], work[target:], 0, 0.0
    # Taking the largest term from the total would lose the others to rounding.
    for i in range(1, count):
        rest += min(sent[i], sent[unsigned(leader)])
        leader = i if sent[i] > sent[unsigned(leader)] else leader
    total = rest + sent[leader]
    for i in range(count):
        received[i] = apart * (total - sent[i]) + alike * sent[i]
    received[leader] = apart * rest + alike * sent[leader]
