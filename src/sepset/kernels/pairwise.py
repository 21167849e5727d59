"""The pseudo-likelihood of a pairwise model whose couplings are one dense matrix.

A row is the list of its slots (`learning/log_linear/slots`). So its fields are a sum of rows of the
matrix, and a slot's expected counts are a sum over the rows that list it.
"""

from math import log

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.quads import exponential, greater, greatest, load, product, quad, store, total

ROWS_IN_A_BLOCK = 128
WIDTH_STEP = 16
"""The width of the matrix is a multiple of this."""
GREATEST_FIELD, LEAST_FIELD = 100.0, -600.0
"""Where no row's fields can leave this range, odds may be multiplied in place of adding logs."""

_GREATEST_PRODUCT = 1e25


@kernel
def add_blocks(
    row_starts: Integers,
    slots: Codes,
    slot_starts: Integers,
    members: Codes,
    weights: Floats,
    quartets: Integers,
    couplings: Floats,
    as_odds: bool,
    fields: Floats,
    expected: Floats,
) -> float:
    """The weighted sum of the logs of the normalisers of all the rows' conditionals.

    `expected[a, b]` gains weight * P(b | the rest) for each row that holds a; with no `quartets`,
    the weight of each row that holds both. `members` lists, for each block and slot, the rows of
    the block that hold it.
    """
    width, value = len(couplings), 0.0
    for first in range(0, len(weights), ROWS_IN_A_BLOCK):
        count = min(ROWS_IN_A_BLOCK, len(weights) - first)
        if len(quartets) == 0:
            for row in range(count):
                for slot in range(width):
                    fields[row, slot] = 0.0
                for slot in slots[row_starts[first + row] : row_starts[first + row + 1]]:
                    fields[row, slot] = weights[first + row]
        else:
            for at in range(0, count * width, 4):
                store(fields, at, quad(1.0 if as_odds else 0.0))
            if as_odds:
                _fold_rows(row_starts[first:], slots, count, couplings, fields, True)
            else:
                _add_rows(row_starts[first:], slots, count, couplings, fields)
            for row in range(count):
                weight = weights[first + row]
                value += weight * _to_probabilities(fields[row], quartets, as_odds, weight)
        _add_rows(slot_starts[first // ROWS_IN_A_BLOCK * width :], members, width, fields, expected)
    return value


@subroutine
def _add_rows(starts: Integers, items: Codes, count: int, source: Floats, target: Floats) -> None:
    _fold_rows(starts, items, count, source, target, False)


@inlined
def _fold_rows(
    starts: Integers, items: Codes, count: int, source: Floats, target: Floats, times: bool
) -> None:
    """Add to each of so many rows of `target`, or multiply it by, those of `source` in its list."""
    width = source.shape[1]
    # A strip of the source stays in the nearest cache, and its sums in registers.
    for strip in range(0, width, 2 * WIDTH_STEP):
        for row in range(count):
            listed, to = items[starts[row] : starts[row + 1]], row * width + strip
            left = _loaded(target, to)
            if strip + WIDTH_STEP < width:
                right = _loaded(target, to + WIDTH_STEP)
                for item in listed:
                    left = _folded(left, source, item * width + strip, times)
                    right = _folded(right, source, item * width + strip + WIDTH_STEP, times)
                _put(target, to + WIDTH_STEP, right)
            else:
                for item in listed:
                    left = _folded(left, source, item * width + strip, times)
            _put(target, to, left)


@inlined
def _loaded(array: Floats, at: int) -> tuple[float, ...]:
    return load(array, at), load(array, at + 4), load(array, at + 8), load(array, at + 12)


@inlined
def _folded(held: tuple[float, ...], array: Floats, at: int, times: bool) -> tuple[float, ...]:
    (a, b, c, d), (e, f, g, h) = held, _loaded(array, at)
    return (a * e, b * f, c * g, d * h) if times else (a + e, b + f, c + g, d + h)


@inlined
def _put(array: Floats, at: int, held: tuple[float, ...]) -> None:
    for i in range(4):
        store(array, at + 4 * i, held[i])


@inlined
def _to_probabilities(fields: Floats, quartets: Integers, as_odds: bool, scale: float) -> float:
    """Turn fields into `scale` times their probabilities, and return the logs of the normalisers.

    The state without a slot has the field zero. Many normalisers share one logarithm.
    """
    logs, peaks, masses = 0.0, quad(0.0), quad(1.0)
    for quartet in range(len(quartets) - 1):
        first, end = quartets[unsigned(quartet)], quartets[unsigned(quartet + 1)]
        if as_odds and end == first + 4:
            mass = load(fields, first) + 1.0
            store(fields, first, load(fields, first) * scale / mass)
        else:
            mass = quad(1.0)
            if not as_odds:
                peak = quad(0.0)
                for at in range(first, end, 4):
                    peak = greater(load(fields, at), peak)
                for at in range(first, end, 4):
                    store(fields, at, exponential(load(fields, at) - peak))
                peaks, mass = peaks + peak, exponential(0.0 - peak)
            for at in range(first, end, 4):
                mass = mass + load(fields, at)
            for at in range(first, end, 4):
                store(fields, at, load(fields, at) * (scale / mass))
        masses = masses * mass
        if greatest(masses) > _GREATEST_PRODUCT:
            logs, masses = logs + log(product(masses)), quad(1.0)
    return logs + log(product(masses)) + total(peaks)
