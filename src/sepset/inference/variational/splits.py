"""Which order to eliminate in, and how large the mini-buckets along it can be."""

from collections.abc import Iterator
from math import inf, log2
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sepset.arrays import Integers, Records
from sepset.inference.exact.ordering import greedy_order
from sepset.inference.exact.problem import Problem
from sepset.inference.methods import Budget
from sepset.kernels import splitting
from sepset.kernels.ordering import RANKED, SWEEP, WEIGHTED_MIN_FILL
from sepset.kernels.structures import ACTIVE, SIZES
from sepset.resources import stop_if_abandoned

_MOST_ORDERS = 24
_MOST_ORDER_CELLS = 2.0**300
_EFFORT_FOR_A_CELL = 2
_EFFORT_FOR_A_NODE = 100
_LEAST_EFFORT = 1e7


class Split(NamedTuple):
    """A way to split, and its cost. Only the one that is chosen has its nodes kept."""

    order: Integers
    limit: float
    cells: int
    splits: int
    bytes: int


def best_split(problem: Problem, cells: float, budget: Budget) -> Split:
    """Mini-buckets of about this many cells in all, along the order that splits the fewest.

    The order of fewest cells need not be that one: a sweep has every bucket near the widest.
    """
    orders = _orders(problem, _EFFORT_FOR_A_CELL * cells)
    best = first = _largest(problem, next(orders), cells, budget)
    while best.splits and not budget.expired() and (other := next(orders, None)) is not None:
        best = min(best, _split(problem, other, first.limit), key=attrgetter("splits"))
    return first if best is first else _largest(problem, best.order, cells, budget)


def _orders(problem: Problem, effort: float) -> Iterator[Integers]:
    """The exact engine's orders, however wide, for as long as they are worth their cost."""
    most = effort + _LEAST_EFFORT
    order = greedy_order(problem, WEIGHTED_MIN_FILL, limit=_MOST_ORDER_CELLS, effort=most)
    yield order.variables if order.cells < inf else _narrow_sweep(problem)
    each = order.effort + _EFFORT_FOR_A_NODE * len(problem.packed.graph.scopes)
    for trial in range(min(int(effort / each), _MOST_ORDERS) if order.cells < inf else 0):
        heuristic = WEIGHTED_MIN_FILL if trial else RANKED if problem.packed.ranked else SWEEP
        noise = 0.5 * bool(trial)
        order = greedy_order(problem, heuristic, trial, noise, _MOST_ORDER_CELLS, effort=most)
        if order.cells < inf:
            yield order.variables


def _narrow_sweep(problem: Problem) -> Integers:
    """An order in linear time, for where the planner gives up (Cuthill and McKee, 1969)."""
    from scipy.sparse import block_array, csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    graph, count = problem.packed.graph, len(problem.packed.cardinalities)
    factors = np.repeat(np.arange(len(graph.factors)), graph.factors["arity"])
    free = problem.query[SIZES, :count] > 1
    held = free[graph.scopes] & (problem.query[ACTIVE, factors] > 0)
    edges = np.ones(held.sum(), np.int8), (graph.scopes[held], factors[held])
    links = csr_array(edges, shape=(count, len(graph.factors)))
    sweep = reverse_cuthill_mckee(block_array([[None, links], [links.T, None]], format="csr"), True)
    variables: Integers = sweep[sweep < count].astype(np.int64)
    return variables[free[variables]]


def _largest(problem: Problem, order: Integers, cells: float, budget: Budget) -> Split:
    best, low, high = _split(problem, order, 1.0), 0.0, log2(min(cells, budget.memory / 8, 2.0**40))
    budget.require(best.bytes, "The smallest mini-buckets")
    # The first guess is right where every bucket reaches the limit.
    power = log2(max(cells / (2 * len(order) + 1), 2))
    while high - low > 0.5 and best.splits and not budget.expired():
        trial = _split(problem, order, 2.0**power)
        if trial.bytes <= budget.memory and trial.cells <= max(cells, best.cells):
            best, low = trial, power
        else:
            high = min(power, high)
        power = min((low + high) / 2, low + 4)
    return best


def _split(problem: Problem, order: Integers, limit: float) -> Split:
    nodes, pool, summary = laid_out(problem, order, limit)
    items = splitting.MESSAGE_CELLS, splitting.SHIFTS, splitting.LARGEST
    size = 8 * int(summary[[*items]] @ (2, 3, 1)) + nodes.nbytes + pool.nbytes
    return Split(order, limit, summary.item(splitting.CELLS), summary.item(splitting.SPLITS), size)


def laid_out(problem: Problem, order: Integers, limit: float) -> tuple[Records, Integers, Integers]:
    """The nodes, pool and summary of mini-buckets of at most `limit` cells each."""
    graph = problem.packed.graph
    work = np.empty((splitting.SPLITTING_ROWS, len(graph.spans) + 1), np.int64)
    summary = np.zeros(splitting.SPLITTING_ITEMS, np.int64)
    # A factor is passed on at most once for each of its variables. Unused room is never touched.
    nodes = np.empty(len(graph.factors) + len(graph.scopes) + len(graph.spans) + 1, splitting.NODE)
    pool = np.empty(8 * len(nodes), np.int64)
    arguments = graph, problem.query, problem.states, order, limit
    while summary[splitting.BUCKETS] <= len(order):
        if not splitting.split_buckets(*arguments, nodes, pool, work, summary):
            nodes, pool = np.empty(2 * len(nodes), nodes.dtype), np.empty(2 * len(pool), np.int64)
            summary[:] = 0
        stop_if_abandoned()
    nodes = nodes[: summary[splitting.NODES]]
    return nodes, pool[: nodes[-1]["scope"]], summary
