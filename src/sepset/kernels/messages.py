"""Sweeps of belief propagation over one group of factors.

A variable's belief is its own potential times all its messages, so what it sends to a factor is
that belief over the factor's message. A message is zero only at a state that is impossible, where
0 / 0 can be taken as 0. Each sweep reads `beliefs` and changes `updated`, which are one array in a
sequential schedule. It visits the factors `first`, `first + step`, ... up to `end`, and writes the
greatest change of a message to `report[CHANGE]`. With a damping of one, nothing changes, and the
factors' terms of the Bethe log Z are added to `report[LOG_Z]`.
"""

from math import exp, inf, log, log1p
from typing import NamedTuple

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.vectors import set_combination, set_product, sum_product

CHANGE, LOG_Z = range(2)

# Hard loops can square a message in every sweep, which must not overflow into a false zero.
_LEAST_LOG = -1e250
_ROUNDING = 1e-13


class Bundle(NamedTuple):
    """A group of factors with its messages."""

    places: Integers
    """By [factor, axis]: where the variable's states start among the beliefs."""
    shape: Integers
    tables: Floats
    """One flat table, or one for each factor."""
    shares: Floats
    """The power of each factor's messages in a belief: one number, or one for each factor."""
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
            set_combination(work, both, rows, turned, rows, columns)
            set_combination(work, both + rows, columns, upright, 0, rows)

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


@kernel
def sweep_logs(
    bundle: Bundle,
    beliefs: Floats,
    updated: Floats,
    first: int,
    end: int,
    step: int,
    damping: float,
    work: Floats,
    digits: Integers,
    report: Floats,
) -> bool:
    """Any factors, in logs. False if some factor turns out to have no mass.

    `work` has three rows as long as a factor's messages, and `digits` two as long as its scope.
    """
    shape, sent, peaks, sums, offsets = bundle.shape, work[0], work[1], work[2], digits[1]
    for factor in range(first, end, step):
        table, messages = bundle.tables[factor % len(bundle.tables)], bundle.messages[factor]
        share, at = bundle.shares[factor % len(bundle.shares)], 0
        for axis in range(len(shape)):
            offsets[axis] = digits[0, axis] = at
            for place in range(
                bundle.places[factor, axis], bundle.places[factor, axis] + shape[axis]
            ):
                sent[at] = beliefs[place] - messages[at] if beliefs[place] > -inf else -inf
                peaks[at], sums[at], at = -inf, 0.0, at + 1
        _marginalize(table, share, shape, digits, sent, peaks, sums)

        for axis in range(len(shape)):
            start, stop, top = offsets[axis], offsets[axis] + shape[axis], -inf
            for i in range(start, stop):
                peaks[i] += log(sums[i]) if sums[i] else 0.0
                top = max(top, peaks[i])
            if top == -inf:
                return False
            if damping < 1.0:
                belief = updated[bundle.places[factor, axis] :]
                change = _deliver_logs(
                    peaks[start:stop], sent[start:], messages[start:], belief, share, damping
                )
                report[CHANGE] = max(report[CHANGE], change)
            elif axis == 0:
                mass = 0.0
                for i in range(start, stop):
                    mass += exp(peaks[i] - top)
                report[LOG_Z] += share * (top + log(mass))
    return True


@subroutine
def _marginalize(
    table: Floats,
    share: float,
    shape: Integers,
    digits: Integers,
    sent: Floats,
    peaks: Floats,
    sums: Floats,
) -> None:
    """The marginals of a factor's belief, each as a peak and a sum relative to it."""
    states, offsets = digits[0], digits[1]
    for cell in range(len(table)):
        if table[cell] > -inf:
            value = table[cell] / share
            for axis in range(len(shape)):
                value += sent[unsigned(states[axis])]
            for axis in range(len(shape) if value > -inf else 0):
                i = unsigned(states[axis])
                ratio = exp(-abs(value - peaks[i]))
                sums[i] = sums[i] * ratio + 1.0 if value > peaks[i] else sums[i] + ratio
                peaks[i] = max(peaks[i], value)
        for axis in range(len(shape) - 1, -1, -1):
            states[axis] += 1
            if states[axis] < offsets[axis] + shape[axis]:
                break
            states[axis] = offsets[axis]


@subroutine
def _deliver_logs(
    marginal: Floats, sent: Floats, message: Floats, belief: Floats, share: float, damping: float
) -> float:
    """Replace a message, and return its greatest change.

    A fall counts in proportion to the state's belief, since round a hard loop it may never end.
    A rise counts in full, since a state of no belief may yet overtake the others.
    """
    top = best = before = -inf
    for i in range(len(marginal)):
        best, before = max(best, marginal[i]), max(before, sent[i] + message[i])
        top = max(top, marginal[i] - sent[i]) if marginal[i] > -inf else top
    change = 0.0
    for i in range(len(marginal)):
        old = new = message[i]
        if sent[i] > -inf:
            new = max(marginal[i] - sent[i] - top, _LEAST_LOG) if marginal[i] > -inf else -inf
            if damping and new > -inf:
                a, b = new + log1p(-damping), old + log(damping)
                new = max(a, b) + log1p(exp(-abs(a - b)))
            weight = exp(max(marginal[i] - best, sent[i] + old - before))
            change = max(change, weight * min(abs(new - old), 1.0))
            if new > old:
                change = max(change, min(new - old - _ROUNDING * abs(marginal[i]), 1.0))
            message[i], belief[i] = new, belief[i] + share * (new - old)
    return change
