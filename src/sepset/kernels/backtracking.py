"""Depth-first search for a joint state at which no factor is zero.

Arc consistency is kept at every node (Sabin and Freuder, 1994), and the next variable is the one
with the fewest states for the conflicts that it has met (Boussemart and others, 2004).
"""

from typing import NamedTuple

from sepset.arrays import Flags, Floats, Integers
from sepset.kernels.cells import first_cell, next_cell
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.log_graph import LogGraph

FORBIDDEN = -1e300
"""Logs below this count as zeros, since a sum of a few of them is -inf."""

PAUSED, SOLVED, IMPOSSIBLE, RESTARTED = range(4)
# Items of `counters`.
WAITING, REMOVED, DEPTH, CURSOR, WORK, FAILURES_LEFT = range(6)
COUNTERS = 6


class Tree(NamedTuple):
    """Where a search stands, so that it can pause."""

    hard: Flags
    """Whether a factor has a zero."""
    possible: Flags
    sizes: Integers
    """How many states of each variable are possible."""
    queue: Integers
    queued: Flags
    supported: Flags
    digits: Integers
    trail: Integers
    """A row for each removal: the variable and the state."""
    path: Integers
    """A row for each decision: the variable, the state, and REMOVED and CURSOR before it."""
    conflicts: Floats
    counters: Integers


@kernel
def backtrack(
    graph: LogGraph, tree: Tree, order: Integers, window: int, priorities: Floats, work: int
) -> int:
    """Search until `counters[WORK]` reaches `work`, or no failure is left before a restart.

    Each variable is chosen among the next `window` of `order`, and tries first the state of
    highest priority. With no variable in `order` this only makes the domains consistent.
    """
    counters = tree.counters
    while counters[WORK] < work:
        if counters[WAITING]:
            counters[WAITING] -= 1
            factor = tree.queue[counters[WAITING]]
            supported = _revise(graph, tree, factor)
            tree.queued[factor] = False
            if supported:
                continue
            if counters[DEPTH] == 0:
                return IMPOSSIBLE
            record = graph.factors[factor]
            for i in range(record.scope, record.scope + record.arity):
                tree.conflicts[graph.scopes[i]] += 1.0
            counters[FAILURES_LEFT] -= 1
            if counters[FAILURES_LEFT] < 0:
                _undo(tree, 0)
                return RESTARTED
            depth = counters[DEPTH] - 1
            _undo(tree, depth)
            _remove(graph, tree, tree.path[depth, 0], tree.path[depth, 1])
            continue
        while counters[CURSOR] < len(order) and tree.sizes[order[counters[CURSOR]]] == 1:
            counters[CURSOR] += 1
        if counters[CURSOR] == len(order):
            return SOLVED
        variable, best = -1, 0.0
        for i in range(counters[CURSOR], min(counters[CURSOR] + window, len(order))):
            other = unsigned(order[unsigned(i)])
            if tree.sizes[other] > 1 and tree.conflicts[other] > best * tree.sizes[other]:
                variable, best = order[i], tree.conflicts[other] / tree.sizes[other]
        counters[WORK] += 1 + window // 8
        _decide(graph, tree, variable, priorities)
    return PAUSED


@inlined
def _decide(graph: LogGraph, tree: Tree, variable: int, priorities: Floats) -> None:
    first, end, chosen = graph.state_starts[variable], graph.state_starts[variable + 1], -1
    for state in range(first, end):
        if tree.possible[state] and (chosen < 0 or priorities[state] > priorities[chosen]):
            chosen = state
    depth = tree.counters[DEPTH]
    tree.path[depth, 0], tree.path[depth, 1] = variable, chosen
    tree.path[depth, 2], tree.path[depth, 3] = tree.counters[REMOVED], tree.counters[CURSOR]
    tree.counters[DEPTH] += 1
    for state in range(first, end):
        if tree.possible[state] and state != chosen:
            _remove(graph, tree, variable, state)


@subroutine
def _undo(tree: Tree, depth: int) -> None:
    """Go back to just before the decision at this depth."""
    counters = tree.counters
    for i in range(counters[WAITING]):
        tree.queued[tree.queue[i]] = False
    for i in range(tree.path[depth, 2], counters[REMOVED]):
        tree.sizes[tree.trail[i, 0]] += 1
        tree.possible[tree.trail[i, 1]] = True
    counters[WAITING], counters[DEPTH] = 0, depth
    counters[REMOVED], counters[CURSOR] = tree.path[depth, 2], tree.path[depth, 3]


@subroutine
def _remove(graph: LogGraph, tree: Tree, variable: int, state: int) -> None:
    counters = tree.counters
    tree.possible[state] = False
    tree.sizes[variable] -= 1
    tree.trail[counters[REMOVED], 0], tree.trail[counters[REMOVED], 1] = variable, state
    counters[REMOVED] += 1
    for i in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
        factor = graph.memberships[unsigned(i)]
        if tree.hard[factor] and not tree.queued[factor]:
            tree.queue[counters[WAITING]], tree.queued[factor] = factor, True
            counters[WAITING] += 1


@inlined
def _revise(graph: LogGraph, tree: Tree, factor: int) -> bool:
    """Remove the states at which a factor is always zero; false if that would be all of them."""
    record, doubted, work = graph.factors[factor], 0, 0
    for i in range(record.scope, record.scope + record.arity):
        variable = graph.scopes[unsigned(i)]
        doubted += tree.sizes[variable]
        for state in range(graph.state_starts[variable], graph.state_starts[variable + 1]):
            tree.supported[unsigned(state)] = False
    cell, everything = first_cell(graph, factor, tree.possible, tree.digits), doubted
    while cell >= 0 and doubted:
        if record.weight * graph.entries[unsigned(cell)] > FORBIDDEN:
            for axis in range(record.arity):
                doubted -= not tree.supported[unsigned(tree.digits[axis])]
                tree.supported[unsigned(tree.digits[axis])] = True
        cell, work = next_cell(graph, factor, tree.possible, tree.digits, cell), work + 1
    tree.counters[WORK] += work + everything
    if doubted == everything:
        return False
    for i in range(record.scope, record.scope + (record.arity if doubted else 0)):
        variable = graph.scopes[i]
        for state in range(graph.state_starts[variable], graph.state_starts[variable + 1]):
            if tree.possible[state] and not tree.supported[state]:
                _remove(graph, tree, variable, state)
    return True
