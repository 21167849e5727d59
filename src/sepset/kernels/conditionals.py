"""Each variable's distribution given the rest of its row, for a block of rows.

`codes` is by row and variable. `fields` is by row and state, the states of all variables laid end
to end from `firsts`. Factors are visited group by group, so no list of neighbours is needed.
"""

from math import exp, inf, log1p

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import inlined, kernel, unsigned


@kernel
def exchange(
    scopes: Integers,
    shape: Integers,
    stride: int,
    firsts: Integers,
    codes: Codes,
    cells: Floats,
    fields: Floats,
    backward: bool,
) -> None:
    """Add to each state's field the cells that it would select, in tables `stride` apart.

    `backward` is the transpose, which adds the fields to those cells.
    """
    arity, size = len(shape), shape[len(shape) - 1]
    for row in range(len(codes)):
        states, own = codes[row], fields[row]
        if arity == 2 and shape[0] == 2 and size == 2:
            _exchange_pairs(scopes, 2, 2, stride, firsts, states, cells, own, backward)
        elif arity == 2:
            _exchange_pairs(scopes, shape[0], size, stride, firsts, states, cells, own, backward)
        else:
            for factor in range(len(scopes)):
                cell, step = 0, 1
                for axis in range(arity):
                    cell = cell * shape[axis] + states[unsigned(scopes[factor, axis])]
                for axis in range(arity - 1, -1, -1):
                    variable = unsigned(scopes[factor, axis])
                    line = factor * stride + cell - states[variable] * step
                    _exchange_line(cells, line, step, own, firsts[variable], shape[axis], backward)
                    step *= shape[axis]


@inlined
def _exchange_pairs(
    scopes: Integers,
    height: int,
    width: int,
    stride: int,
    firsts: Integers,
    states: Codes,
    cells: Floats,
    fields: Floats,
    backward: bool,
) -> None:
    for factor in range(len(scopes)):
        one, other = unsigned(scopes[factor, 0]), unsigned(scopes[factor, 1])
        column, row = factor * stride + states[other], factor * stride + states[one] * width
        _exchange_line(cells, column, width, fields, firsts[one], height, backward)
        _exchange_line(cells, row, 1, fields, firsts[other], width, backward)


@inlined
def _exchange_line(
    cells: Floats, line: int, step: int, fields: Floats, first: int, size: int, backward: bool
) -> None:
    # The early exit keeps the compiler from vectorising, whose checks cost more than the loop.
    for state in range(size):
        cell, place = unsigned(line + state * step), unsigned(first + state)
        if place >= unsigned(len(fields)):
            break
        if backward:
            cells[cell] += fields[place]
        else:
            fields[place] += cells[cell]


@kernel
def to_residuals(
    firsts: Integers, codes: Codes, weights: Floats, fields: Floats, logs: Floats
) -> None:
    """Turn each field into its row's weight times (whether the state is seen - its probability).

    `logs` gets each row's sum of log P(state | the rest), which is -inf for an impossible row.
    """
    for row in range(len(codes)):
        own, total = fields[row], 0.0
        for variable in range(codes.shape[1]):
            first, end = unsigned(firsts[variable]), unsigned(firsts[variable + 1])
            seen, leader, rest, others = first + unsigned(codes[row, variable]), first, 0.0, 0.0
            for state in range(first, end):
                leader = state if own[state] > own[leader] else leader
            peak = own[leader]
            if peak == -inf:
                total = -inf
                continue
            lag = own[seen] - peak
            # The leader is kept out of the sum, so that a probability near 1 keeps its digits.
            for state in range(first, end):
                own[state] = 0.0 if state == leader else exp(own[state] - peak)
                rest += own[state]
            own[leader], share = 1.0, weights[row] / (1.0 + rest)
            own[seen] = 0.0
            for state in range(first, end):
                others += own[state]
                own[state] *= -share
            own[seen] = others * share
            total += lag - log1p(rest)
        logs[row] = total
