"""The passes of weighted mini-buckets (Liu and Ihler, 2011), in logs, and draws from their result.

A mini-bucket of weight w leaves w log sum exp(clique / w), or the maximum. The weights of one
variable sum to one and its shifts to zero, so whatever they are, the root holds an upper bound.
A clique is laid out as [state of its variable, cell of its message].
"""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, Record, Records
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.randomness import uniform

BLOCK = 512
"""The cells whose places in an input are listed once and used for the whole clique."""

_CELLS_IN_A_CALL = 1 << 21
# Matching is only a choice of shifts, so this may stand in for a belief that is smaller.
_LEAST_BELIEF = 1e-100
_LEAST_WEIGHT = 1e-3


class Tree(NamedTuple):
    """Mini-buckets with their numbers; `kernels.splitting` describes the nodes."""

    nodes: Records
    pool: Integers
    sizes: Integers
    state_starts: Integers
    states: Integers
    """The possible states of each variable, from its start. A table's axis runs over these."""
    entries: Floats
    upward: Floats
    downward: Floats
    """Added to a clique, this gives its belief, to the power of its weight."""
    shifts: Floats
    beliefs: Floats
    """Laid out as the shifts: the log of each mini-bucket's belief in its variable."""
    clique: Floats
    places: Integers
    maximize: bool


@kernel
def pass_upward(tree: Tree, first: int, step: float, reweighing: float) -> int:
    """Match and eliminate buckets from node `first` on, for a while; return the next node."""
    nodes, effort = tree.nodes, 0
    while first < len(nodes) and effort < _CELLS_IN_A_CALL:
        end, size = first + 1, tree.sizes[nodes[first].variable]
        while end < len(nodes) and nodes[end].variable == nodes[first].variable:
            end += 1
        if end - first > 1 and step:
            for index in range(first, end):
                _believe(tree, index, True)
            _match(tree, first, end, step, reweighing)
        for index in range(first, end):
            _fill(tree, index)
            _eliminate(tree, nodes[index], size)
            effort += nodes[index].size * size + 20
        first = end
    return first


@kernel
def pass_downward(tree: Tree, index: int) -> int:
    """Send beliefs down from node `index`, for a while; return the next node."""
    effort = 0
    while index >= 0 and tree.nodes[index].variable >= 0 and effort < _CELLS_IN_A_CALL:
        _believe(tree, index, False)
        source = tree.nodes[index].first_input
        while source >= 0:
            below = tree.nodes[source]
            if below.variable >= 0:
                message, sent = tree.downward[below.offset :], tree.upward[below.offset :]
                for cell in range(below.size):
                    message[cell] = -inf if tree.maximize else 0.0
                _exchange(tree, index, source, True)
                for cell in range(below.size):
                    belief = message[cell] if tree.maximize else below.weight * log(message[cell])
                    message[cell] = belief - sent[cell] if belief > -inf else -inf
            source = below.sibling
        effort += tree.nodes[index].size * tree.sizes[tree.nodes[index].variable] + 20
        index -= 1
    return index


@subroutine
def _fill(tree: Tree, index: int) -> None:
    node = tree.nodes[index]
    for state in range(tree.sizes[node.variable]):
        row, shift = tree.clique[state * node.size :], tree.shifts[node.shift + state]
        for cell in range(node.size):
            row[cell] = shift
    source = node.first_input
    while source >= 0:
        _exchange(tree, index, source, False)
        source = tree.nodes[source].sibling


@inlined
def _place(tree: Tree, table: Record, axis: int, digit: int) -> int:
    """How far along a table one of an axis's possible states lies."""
    if table.variable < 0:
        digit = tree.states[tree.state_starts[tree.pool[table.scope + axis]] + digit]
    return digit * tree.pool[table.scope + table.arity + axis]


@subroutine
def _exchange(tree: Tree, index: int, source: int, downward: bool) -> None:
    """Add an input to the clique; or marginalise the clique onto the input's downward message."""
    node, table, pool, places = tree.nodes[index], tree.nodes[source], tree.pool, tree.places
    # Both scopes are in one order, so their axes pair up from the last.
    axis, held, block, places[0] = node.arity - 1, table.arity - 1, 1, 0
    while axis >= 0 and block * tree.sizes[pool[node.scope + axis]] <= BLOCK:
        size = tree.sizes[pool[node.scope + axis]]
        holds = pool[table.scope + held] == pool[node.scope + axis]
        for digit in range(size - 1, -1, -1):
            place = _place(tree, table, held, digit) if holds else 0
            for cell in range(block):
                places[unsigned(digit * block + cell)] = places[cell] + place
        axis, held, block = axis - 1, held - holds, block * size

    turns, numbers = node.size // block, tree.entries if table.variable < 0 else tree.upward
    for turn in range(turns * tree.sizes[node.variable]):
        base, digits, inner = table.offset, turn, held
        for outer in range(axis, -1, -1):
            digits, digit = divmod(digits, tree.sizes[pool[node.scope + outer]])
            if pool[table.scope + inner] == pool[node.scope + outer]:
                base, inner = base + _place(tree, table, inner, digit), inner - 1
        base += _place(tree, table, 0, digits) if table.arity else 0
        run = tree.clique[turn * block :]
        if not downward:
            for cell in range(block):
                run[cell] += numbers[unsigned(base + places[cell])]
        elif tree.maximize:
            for cell in range(block):
                at = unsigned(base + places[cell])
                tree.downward[at] = max(tree.downward[at], run[cell])
        else:
            for cell in range(block):
                tree.downward[unsigned(base + places[cell])] += run[cell]


@subroutine
def _eliminate(tree: Tree, node: Record, size: int) -> None:
    message, clique, power = tree.upward[node.offset :], tree.clique, 1.0 / node.weight
    for cell in range(node.size):
        message[cell] = clique[cell]
    for state in range(1, size):
        row = clique[state * node.size :]
        for cell in range(node.size):
            message[cell] = row[cell] if row[cell] > message[cell] else message[cell]
    for cell in range(0 if tree.maximize else node.size):
        peak, total = message[cell], 0.0
        for state in range(size if peak > -inf else 0):
            below = clique[unsigned(state * node.size + cell)] - peak
            total += 1.0 if below == 0.0 else exp(below * power) if below > -40.0 else 0.0
        message[cell] += node.weight * log(total) if total > 1.0 else 0.0


@subroutine
def _believe(tree: Tree, index: int, early: bool) -> None:
    """Leave a mini-bucket's belief in the clique, and that of its variable in `beliefs`.

    Sums leave probabilities, up to a constant. Unless it is `early`, the mini-bucket's message is
    up to date, and gives its entropy.
    """
    node, peak = tree.nodes[index], -inf
    size, power = tree.sizes[node.variable], 1.0 / node.weight
    above, message = tree.downward[node.offset :], tree.upward[node.offset :]
    beliefs = tree.beliefs[node.shift :]
    _fill(tree, index)
    for state in range(size):
        row, best = tree.clique[state * node.size :], -inf
        for cell in range(node.size):
            row[cell] += above[cell]
            best = row[cell] if row[cell] > best else best
        beliefs[state], peak = best, max(peak, best)
    if tree.maximize:
        return
    total = surprise = 0.0
    for state in range(size):
        row, mass = tree.clique[state * node.size :], 0.0
        for cell in range(node.size):
            value = row[cell]
            row[cell] = belief = exp((value - peak) * power) if value > -inf else 0.0
            mass += belief
            if belief and not early:
                surprise += belief * (message[cell] + above[cell] - value)
        beliefs[state], total = mass, total + mass
    for state in range(size):
        beliefs[state] = log(beliefs[state] / total) if total else 0.0
    if total and not early:
        node.entropy = surprise * power / total


@subroutine
def _match(tree: Tree, first: int, end: int, step: float, reweighing: float) -> None:
    """Move the beliefs of one variable towards their mean, and weight towards low entropy."""
    nodes, least = tree.nodes, -inf if tree.maximize else log(_LEAST_BELIEF)
    for state in range(tree.sizes[nodes[first].variable]):
        mean = 0.0
        for index in range(first, end):
            mean += nodes[index].weight * max(tree.beliefs[nodes[index].shift + state], least)
        for index in range(first, end):
            at, scale = nodes[index].shift + state, 1.0 if tree.maximize else nodes[index].weight
            # A maximum does not underflow, so there -inf proves that the state is impossible.
            moved = step * scale * (mean - max(tree.beliefs[at], least)) if mean > -inf else -inf
            tree.shifts[at] += moved
    if tree.maximize or not reweighing:
        return
    mean = total = 0.0
    for index in range(first, end):
        mean += nodes[index].weight * nodes[index].entropy
    for index in range(first, end):
        node = nodes[index]
        node.weight *= exp(reweighing * node.weight * (mean - node.entropy))
        node.weight = max(node.weight, _LEAST_WEIGHT / (end - first))
        total += node.weight
    for index in range(first, end):
        nodes[index].weight /= total


@kernel
def draw_backwards(
    tree: Tree,
    keys: Integers,
    first_draw: int,
    chosen: Codes,
    log_values: Floats,
    log_chances: Floats,
    places: Integers,
    work: Floats,
) -> None:
    """Choose `chosen[variable, draw]` among the possible states, from the root down.

    With `keys`, a variable is drawn from its mini-buckets' conditionals, mixed by their weights,
    which keeps each draw's weight below the bound (Liu, Fisher and Ihler, 2015). Without, it takes
    the state that they favour together. The logs of the model and of the proposal are added
    to `log_values` and `log_chances`. `work` is by [4, state, draw].
    """
    nodes, draws, end = tree.nodes, len(log_values), len(tree.nodes)
    own, part, mixture, together = work[0], work[1], work[2], work[3]
    while end and nodes[end - 1].variable >= 0:
        variable = nodes[end - 1].variable
        size = tree.sizes[variable]
        for state in range(size):
            for draw in range(draws):
                own[state, draw] = mixture[state, draw] = together[state, draw] = 0.0
        while end and nodes[end - 1].variable == variable:
            end -= 1
            _weigh_states(tree, nodes[end], chosen, places, own, part)
            power = 1.0 / nodes[end].weight
            for draw in range(draws):
                peak, total = -inf, 0.0
                for state in range(size):
                    together[state, draw] += part[state, draw]
                    peak = max(peak, part[state, draw])
                if peak > -inf and len(keys):
                    for state in range(size):
                        below = part[state, draw] - peak
                        part[state, draw] = exp(below * power) if below else 1.0
                        total += part[state, draw]
                    for state in range(size):
                        mixture[state, draw] += part[state, draw] / (total * power)

        for draw in range(draws):
            best, total = 0, 0.0
            for state in range(size):
                best = state if together[state, draw] > together[best, draw] else best
                # What one mini-bucket rules out need not be drawn for the sake of another.
                mixture[state, draw] *= together[state, draw] > -inf
                total += mixture[state, draw]
            if total:
                point = total * uniform(np.uint64(keys[variable]), first_draw + draw)
                for state in range(size):
                    best = state if point >= 0.0 and mixture[state, draw] else best
                    point -= mixture[state, draw]
                share = mixture[best, draw] / total
                log_chances[draw] += log(share) if share < 1.0 else 0.0
            elif len(keys):
                log_values[draw] = -inf
            chosen[variable, draw] = best
            log_values[draw] += own[best, draw]


@subroutine
def _weigh_states(
    tree: Tree, node: Record, chosen: Codes, places: Integers, own: Floats, part: Floats
) -> None:
    """Put a clique's logs at the chosen states in `part`, and add those of its factors to `own`."""
    size, draws, source = tree.sizes[node.variable], len(places), node.first_input
    for state in range(size):
        for draw in range(draws):
            part[state, draw] = tree.shifts[node.shift + state]
    while source >= 0:
        table = tree.nodes[source]
        leaf = table.variable < 0
        for draw in range(draws):
            places[draw] = table.offset
        for axis in range(1, table.arity):
            variable = tree.pool[table.scope + axis]
            digits, stride = chosen[variable], tree.pool[table.scope + table.arity + axis]
            if leaf:
                states = tree.states[tree.state_starts[variable] :]
                for draw in range(draws):
                    places[draw] += states[unsigned(digits[draw])] * stride
            else:
                for draw in range(draws):
                    places[draw] += digits[draw] * stride
        numbers = tree.entries if leaf else tree.upward
        for state in range(size):
            place = _place(tree, table, 0, state) if table.arity else 0
            for draw in range(draws):
                value = numbers[unsigned(places[draw] + place)]
                part[state, draw] += value
                own[state, draw] += value if leaf else 0.0
        source = table.sibling
