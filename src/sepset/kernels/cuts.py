"""A choice between two states at each variable, as a network (Kolmogorov and Zabih, 2004).

`choices` has, by [variable, side], the state that it takes on that side of the cut: the same one
twice if it has no choice. A cut's capacity is the log value that is lost, and a forbidden state or
pair has an infinite one.
"""

from math import inf
from typing import NamedTuple

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.flow import ARCS, NONE, SINK, Network, join
from sepset.kernels.forests import root

Corners = tuple[float, float, float, float]

_ROUNDING = 1e-14


class Pairs(NamedTuple):
    """A group of factors on two variables."""

    scopes: Integers
    tables: Floats
    """Logs by [table, row, column]: one table, or one for each factor."""
    weights: Floats
    """One, or one for each factor."""


@kernel
def list_choices(state_starts: Integers, log_potentials: Floats, choices: Codes) -> bool:
    """Offer each variable its possible states. False if one has more than two."""
    for variable in range(len(choices)):
        first, count = state_starts[variable], 0
        for state in range(state_starts[variable + 1] - first):
            if log_potentials[unsigned(first + state)] > -inf:
                if count == 2:
                    return False
                choices[variable, count], choices[variable, 1], count = state, state, count + 1
    return True


@kernel
def offer_state(
    state_starts: Integers, log_potentials: Floats, states: Integers, state: int, choices: Codes
) -> None:
    """Let each variable keep its state, or take this one if it can."""
    for variable in range(len(choices)):
        place = state_starts[variable] + state
        possible = place < state_starts[variable + 1] and log_potentials[unsigned(place)] > -inf
        choices[variable, 0] = states[variable]
        choices[variable, 1] = state if possible else states[variable]


@kernel
def add_variables(
    network: Network, state_starts: Integers, log_potentials: Floats, choices: Codes
) -> None:
    """Start a network anew."""
    network.counters[ARCS] = 0
    for variable in range(len(choices)):
        node, first = network.nodes[variable], state_starts[variable]
        node.first, node.excess = NONE, log_potentials[unsigned(first + choices[variable, 0])]
        node.excess -= log_potentials[unsigned(first + choices[variable, 1])]


@kernel
def add_pairs(network: Network, pairs: Pairs, choices: Codes) -> bool:
    """False, and unfinished, if a factor would rather have its variables on different sides."""
    arc = network.counters[ARCS]
    for factor in range(len(pairs.scopes)):
        one, other = pairs.scopes[factor, 0], pairs.scopes[factor, 1]
        tail, head = network.nodes[unsigned(one)], network.nodes[unsigned(other)]
        a, b, c, d = _offered(pairs, factor, choices)
        if a == d and b == c and a > b:
            join(network, arc, one, other, a - b, a - b)
            arc += 2
            continue
        top, bottom = _greater(a, b), _greater(c, d)
        attraction = _attraction(a, b, c, d, _ROUNDING)
        if attraction < 0:
            return False
        if attraction == 0:
            # The table is a sum of two rows, which are read where no huge entry rounds them away.
            tail.excess += top - bottom
            head.excess += a - b if top > bottom else c - d
            continue
        # Taking out each row's best and then each column's leaves zeros on the diagonal.
        a, b, c, d = _loss(top, a), _loss(top, b), _loss(bottom, c), _loss(bottom, d)
        left, right = -_greater(-a, -c), -_greater(-b, -d)
        tail.excess += top - bottom
        head.excess += right - left
        join(network, arc, one, other, _loss(b, right), _loss(c, left))
        arc += 2
    network.counters[ARCS] = arc
    return True


@kernel
def read_cut(network: Network, choices: Codes, states: Integers) -> None:
    for variable in range(len(states)):
        states[variable] = choices[variable, unsigned(network.sides[variable] == SINK)]


@kernel
def sum_potentials(state_starts: Integers, log_potentials: Floats, states: Integers) -> float:
    total = 0.0
    for variable in range(len(states)):
        total += log_potentials[unsigned(state_starts[variable] + states[variable])]
    return total


@kernel
def sum_pairs(pairs: Pairs, states: Integers) -> float:
    total = 0.0
    for factor in range(len(pairs.scopes)):
        one, other = pairs.scopes[factor, 0], pairs.scopes[factor, 1]
        row, column = unsigned(states[unsigned(one)]), unsigned(states[unsigned(other)])
        table, weight = _weighted_table(pairs, factor)
        total += weight * pairs.tables[unsigned(table), row, column] if weight else 0.0
    return total


@kernel
def tie_sides(pairs: Pairs, choices: Codes, roots: Integers) -> int:
    """Unite the choices that must be on one side. Returns a factor that cannot be met, or `NONE`.

    `roots` is a union-find over `choices.ravel()`.
    """
    for factor in range(len(pairs.scopes)):
        a, b, c, d = _offered(pairs, factor, choices)
        attraction = _attraction(a, b, c, d, _ROUNDING)
        if attraction:
            one, other = 2 * pairs.scopes[factor, 0], 2 * pairs.scopes[factor, 1] + (attraction < 0)
            # A set's opposite always has the root next to its own.
            one, other = root(roots, one), root(roots, other)
            if one == other ^ 1:
                return factor
            low, high = min(one, other), max(one, other)
            roots[high], roots[high ^ 1] = low, low ^ 1
    return NONE


@kernel
def flip_choices(choices: Codes, roots: Integers) -> None:
    """Put the choices that `tie_sides` united on one side."""
    for variable in range(len(choices)):
        if root(roots, 2 * variable) & 1:
            choices[variable, 0], choices[variable, 1] = choices[variable, 1], choices[variable, 0]


@kernel
def find_nonmetric(pairs: Pairs, state_starts: Integers, log_potentials: Floats) -> int:
    """The first factor at which some expansion would not be a cut, or `NONE`."""
    # A shared table that passes at the extreme weights, with no findings, passes between them.
    least = most = 0.0
    for weight in pairs.weights:
        least, most = min(least, weight), max(most, weight)
    shared, everything = len(pairs.tables) == 1, log_potentials[:0]
    negative = shared and _is_metric(pairs, 0, least, everything, everything)
    positive = shared and _is_metric(pairs, 0, most, everything, everything)
    for factor in range(len(pairs.scopes)):
        table, weight = _weighted_table(pairs, factor)
        if weight and not (positive if weight > 0 else negative):
            rows = log_potentials[state_starts[pairs.scopes[factor, 0]] :]
            columns = log_potentials[state_starts[pairs.scopes[factor, 1]] :]
            if not _is_metric(pairs, table, weight, rows, columns):
                return factor
    return NONE


@subroutine
def _is_metric(pairs: Pairs, table: int, weight: float, rows: Floats, columns: Floats) -> bool:
    """The triangle inequality, among the states that any potentials given leave possible."""
    logs = pairs.tables[table]
    for i in range(logs.shape[0] if weight else 0):
        for j in range(logs.shape[1]):
            # An expansion never starts from a forbidden pair.
            if logs[i, j] == -inf or (len(rows) and min(rows[i], columns[j]) == -inf):
                continue
            for k in range(min(logs.shape)):
                if not len(rows) or min(rows[k], columns[k]) > -inf:
                    a, b, c, d = _corners(pairs, table, weight, i, k, j, k)
                    # Stricter than a cut, which rounding must never stop halfway.
                    if _attraction(a, b, c, d, _ROUNDING / 2) < 0:
                        return False
    return True


@inlined
def _weighted_table(pairs: Pairs, factor: int) -> tuple[int, float]:
    weight = pairs.weights[unsigned(factor * (len(pairs.weights) > 1))]
    return factor * (len(pairs.tables) > 1), weight


@inlined
def _corners(
    pairs: Pairs, table: int, weight: float, top: int, bottom: int, left: int, right: int
) -> Corners:
    if weight == 0:
        return 0.0, 0.0, 0.0, 0.0
    logs, i, k = pairs.tables[unsigned(table)], unsigned(top), unsigned(bottom)
    j, m = unsigned(left), unsigned(right)
    return weight * logs[i, j], weight * logs[i, m], weight * logs[k, j], weight * logs[k, m]


@inlined
def _offered(pairs: Pairs, factor: int, choices: Codes) -> Corners:
    """A factor's logs at its variables' choices."""
    table, weight = _weighted_table(pairs, factor)
    i, j = unsigned(pairs.scopes[factor, 0]), unsigned(pairs.scopes[factor, 1])
    return _corners(
        pairs, table, weight, choices[i, 0], choices[i, 1], choices[j, 0], choices[j, 1]
    )


@inlined
def _attraction(a: float, b: float, c: float, d: float, rounding: float) -> int:
    """The sign of how far [[a, b], [c, d]] favours its diagonal; zero within rounding."""
    along, across = a + d, b + c
    size = _greater(_greater(abs(a), abs(b)), _greater(abs(c), abs(d)))
    if along == across or abs(along - across) < rounding * (1.0 + size):
        return 0
    return 1 if along > across else -1


@inlined
def _greater(one: float, other: float) -> float:
    return one if one > other else other


@inlined
def _loss(best: float, value: float) -> float:
    """A difference that is exactly zero for equals, even infinite ones."""
    return best - value if best > value else 0.0
