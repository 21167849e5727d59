"""A joint state of positive probability, for a chain or a search to start from."""

from itertools import count

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.inference.conditioned import best_states
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget
from sepset.inference.sampling.tables import around_variables, ranges
from sepset.kernels.backtracking import (
    COUNTERS,
    FAILURES_LEFT,
    FORBIDDEN,
    IMPOSSIBLE,
    PAUSED,
    SOLVED,
    WAITING,
    WORK,
    Tree,
    backtrack,
)
from sepset.kernels.log_graph import LogGraph
from sepset.resources import stop_if_abandoned

# Work is counted in cells, of which a second visits about 10^8.
_WORK_IN_A_CALL = 1 << 22
_MOST_WORK = 1 << 28
_PASSES = 20
_FIRST_FAILURES = 30


def possible_state(
    graph: LogGraph, key: int, budget: Budget, near: Integers | None = None
) -> Integers | None:
    """A state for each variable such that no factor is zero, or None if the search gives up.

    Each variable tries its states in a random order, so that different keys give dispersed
    results; but first its state in `near`, if that is given. The search backtracks with arc
    consistency and restarts, for a few seconds' work at most, or until the deadline. It raises
    `ZeroMass` if it proves that there is no such state.
    """
    generator, possible = np.random.default_rng(int(key)), graph.log_potentials > -np.inf

    def priorities() -> Floats:
        drawn = generator.random(len(possible))
        if near is not None:
            drawn[graph.state_starts[:-1] + near] = 1.0
        # Two such states would make the value of a start -inf.
        drawn[graph.log_potentials <= FORBIDDEN] = 0.0
        return drawn

    if graph.entries.min(initial=0.0) > FORBIDDEN:
        return best_states(graph, np.where(possible, priorities(), -1.0))
    tree, sizes = _root(graph, budget), np.diff(graph.state_starts)
    degrees = around_variables(graph, tree.hard.astype(np.float64))
    order = np.flatnonzero(degrees)
    tree.conflicts[:] = 1 + generator.random(len(sizes)) / 2
    # A large model is searched nearly in its own order, which keeps each choice cheap.
    window = max(1, min(len(order), (1 << 25) // max(len(order), 1)))
    most = _MOST_WORK + _PASSES * int(degrees @ sizes**2)
    for restart in count(1):
        tree.counters[FAILURES_LEFT], ranks = _FIRST_FAILURES * _luby(restart), priorities()
        while (status := _resume(graph, tree, order, window, ranks)) == PAUSED:
            if tree.counters[WORK] > most or budget.expired():
                return None
        if status == SOLVED:
            return best_states(graph, np.where(tree.possible, ranks, -1.0))
        if status == IMPOSSIBLE or tree.counters[WORK] > most or budget.expired():
            break
        tree.conflicts[:] = 1 + 0.95 * (tree.conflicts - 1)
        order = order[np.argsort(-np.floor(tree.conflicts[order]), kind="stable")]
    return None


def possible_states(graph: LogGraph, budget: Budget) -> Flags:
    """For each state, whether arc consistency leaves it. Raises `ZeroMass` if it leaves none."""
    if graph.entries.min(initial=0.0) > FORBIDDEN:
        return graph.log_potentials > -np.inf
    tree = _root(graph, budget)
    while _resume(graph, tree, np.empty(0, np.int64), 1, np.empty(0)) == PAUSED:
        stop_if_abandoned()
    return tree.possible


def _root(graph: LogGraph, budget: Budget) -> Tree:
    variables, states = len(graph.state_starts) - 1, len(graph.log_potentials)
    budget.require(64 * variables + 40 * states + 32 * len(graph.factors), "The search's lists")
    hard, possible = ranges(graph).hard, graph.log_potentials > -np.inf
    counters = np.zeros(COUNTERS, np.int64)
    counters[WAITING] = hard.sum()
    return Tree(
        hard, possible, np.add.reduceat(possible, graph.state_starts[:-1], dtype=np.int64),
        np.flatnonzero(hard), hard.copy(), np.empty(states, bool),
        np.empty(graph.factors["arity"].max(initial=0), np.int64), np.empty((states, 2), np.int64),
        np.empty((variables, 4), np.int64), np.ones(variables), counters,
    )  # fmt: skip


def _resume(graph: LogGraph, tree: Tree, order: Integers, window: int, ranks: Floats) -> int:
    status = backtrack(graph, tree, order, window, ranks, tree.counters[WORK] + _WORK_IN_A_CALL)
    # It is no proof if it took a finite log for a zero.
    if status == IMPOSSIBLE and np.isinf(graph.entries[graph.entries <= FORBIDDEN]).all():
        raise ZeroMass
    return status


def _luby(number: int) -> int:
    """Term `number` of 1, 1, 2, 1, 1, 2, 4, ... (Luby, Sinclair and Zuckerman, 1993)."""
    while number & (number + 1):
        number -= (1 << number.bit_length() - 1) - 1
    return (number + 1) // 2
