"""Dividing a request for many marginals among several smaller eliminations.

In a Bayesian network a marginal depends only on the ancestors of its variable and of the
evidence. Unobserved leaves tie their parents together only if they are eliminated in one go, so
a few of them at a time can be far cheaper than all at once, or possible where that is not.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from sepset.arrays import Integers
from sepset.inference.exact.ordering import Order, greedy_order
from sepset.inference.exact.problem import Given, Problem, pose
from sepset.kernels.structures import ACTIVE, SIZES, WANTED

Part = tuple[Problem, Order]

_PART_CELLS = 100_000
_PART_CELLS_FOR_A_VARIABLE = 600

# A posed part has arrays as long as the model, so thousands of them would fill the memory.
_MOST_KEPT_ITEMS = 1 << 20


class _Share(NamedTuple):
    """Some of the leaves, the cells of their elimination, and that part if it was kept."""

    leaves: Integers
    cells: float
    part: Part | None


def pose_marginals(
    given: Given, wanted: list[int] | None, memory: float | None = None
) -> tuple[Given, Problem]:
    """The problem of finding these variables' marginals, or all; and what `divide` is given."""
    asked = slice(len(given.packed.cardinalities)) if wanted is None else wanted
    if given.packed.gates:
        given = given.lowered(asked, memory=memory)
    return given, pose(given, wanted=asked)


def overhead_cells(given: Given) -> int:
    """What one more elimination costs beside its arithmetic."""
    return _PART_CELLS + _PART_CELLS_FOR_A_VARIABLE * len(given.packed.cardinalities)


def divide(given: Given, problem: Problem, memory: float) -> Iterator[Part]:
    """Problems that between them give each wanted marginal once, each with a first order.

    Any that may not fit in memory come first, the largest leading.
    """
    order = greedy_order(problem)
    whole = problem, order
    overhead = overhead_cells(given)
    fitting = memory / 16
    if order.cells < min(4 * overhead, fitting):
        yield whole
        return
    shared = pose(given)
    leaves = _leaves(problem, shared)
    if len(leaves) < 2:
        yield whole
        return
    # Every part repeats the work on the evidence's ancestors.
    least = overhead + greedy_order(shared).cells
    items = count(step=problem.query.size)

    def share(leaves: Integers) -> _Share:
        part = _part(given, leaves)
        return _Share(leaves, part[1].cells, part if next(items) < _MOST_KEPT_ITEMS else None)

    def cost(shares: list[_Share]) -> float:
        return sum(overhead + each.cells * (1 if each.cells < fitting else 100) for each in shares)

    def cheapest(one: _Share) -> list[_Share]:
        if len(one.leaves) < 2 or not cost([one]) > 3 * least:
            return [one]
        pair = [share(half) for half in np.array_split(one.leaves, 2)]
        if one.cells < fitting and cost(pair) > 1.5 * cost([one]):
            return [one]
        shares = cheapest(pair[0])
        if cost(shares) < cost([one]):
            shares += cheapest(pair[1])
            if cost(shares) < cost([one]):
                return shares
        return [one]

    shares = cheapest(_Share(leaves, order.cells, whole))
    if len(shares) == 1:
        yield whole
        return
    remaining = problem.query[WANTED].copy()
    for each in sorted(shares, key=lambda each: -max(each.cells, fitting)):
        part = each.part or _part(given, each.leaves)
        query = part[0].query
        query[WANTED] = remaining * (query[SIZES] > 0)
        remaining -= query[WANTED]
        yield part


def _part(given: Given, leaves: Integers) -> Part:
    problem = pose(given, wanted=leaves)
    return problem, greedy_order(problem)


def _leaves(problem: Problem, shared: Problem) -> Integers:
    """The variables with no child in the problem, which are in it only for being wanted."""
    graph = problem.packed.graph
    active = np.repeat(problem.query[ACTIVE, : len(graph.factors)], graph.factors["arity"])
    uses = np.bincount(graph.scopes, active, len(graph.spans))
    return np.flatnonzero((uses == 1) & (shared.query[SIZES, : len(uses)] == 0))
