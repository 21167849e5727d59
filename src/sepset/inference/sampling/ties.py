"""The sets of variables that single moves would change slowly, or never."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Integers
from sepset.inference.sampling.reduction import Reduced
from sepset.inference.sampling.tables import ranges
from sepset.kernels.ties import measure_ties

STRONG = 6.0
"""The log odds ratio from which a factor ties its variables."""
_FEW_VARIABLES = 256
_SMALL_SET = 32


class Ties(NamedTuple):
    """For each variable, the label of its set, or -1."""

    needed: Integers
    """Sets tied by zeros, outside which single moves are proved to reach every state."""
    wanted: Integers
    """Those, joined and added to by ties that are merely strong."""


def strong_tie(variables: int) -> float:
    """The ratio from which a binary model gets blocks, which cost a large one its fast path."""
    return STRONG if variables <= _FEW_VARIABLES else 16.0


def find_ties(model: Reduced) -> Ties:
    graph, count = model.graph, len(model.sizes)
    spans, hard = ranges(graph)
    threshold = strong_tie(count if (model.sizes <= 2).all() and not hard.any() else 0)
    suspects = np.flatnonzero(hard | (2 * spans > threshold))
    if not len(suspects):
        return Ties(np.full(count, -1), np.full(count, -1))
    strengths, unsafe = np.zeros(len(spans)), np.zeros(len(model.possible), bool)
    digits = np.empty((2, graph.factors["arity"].max()), np.int64)
    measure_ties(graph, suspects, model.possible, model.sizes, strengths, unsafe, digits)
    zeros = strengths == np.inf
    labels = _components(model, zeros)
    # If each variable of a set has a state that it can always move to, all meet at those states.
    trapped = ~np.logical_or.reduceat(model.possible & ~unsafe, graph.state_starts[:-1])
    needed = np.where(np.isin(labels, labels[trapped]), labels, -1)
    tied = (needed >= 0) | (np.bincount(labels + 1)[labels + 1] <= _SMALL_SET) & (labels >= 0)
    factors, variables = free_members(model)
    zeros &= np.bincount(factors, tied[variables], len(zeros)) > 0
    return Ties(needed, _components(model, zeros | (strengths > threshold) & (strengths < np.inf)))


def free_members(model: Reduced) -> tuple[Integers, Integers]:
    """Pairs of a factor and one of its variables that has a choice of states."""
    graph = model.graph
    variables = np.repeat(np.arange(len(model.sizes)), np.diff(graph.membership_starts))
    free = model.sizes[variables] > 1
    return graph.memberships[free], variables[free]


def inner_factors(model: Reduced, labels: Integers) -> Flags:
    """Whether all of a factor's variables with a choice are in one set."""
    factors, variables = free_members(model)
    one = np.full(len(model.graph.factors), -1)
    one[factors] = labels[variables]
    inner: Flags = one >= 0
    inner[factors[labels[variables] != one[factors]]] = False
    return inner


def with_neighbors(model: Reduced, some: Flags) -> Flags:
    """These variables, and those that share a factor with any."""
    (factors, variables), result = free_members(model), some.copy()
    result[variables[np.isin(factors, factors[some[variables]])]] = True
    return result


def _components(model: Reduced, joining: Flags) -> Integers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (factors, variables), count = free_members(model), len(model.sizes)
    factors, variables = factors[joining[factors]], variables[joining[factors]]
    leaders = np.empty(len(joining), np.int64)
    leaders[factors] = variables
    links = coo_array((np.ones(len(factors), bool), (variables, leaders[factors])), (count, count))
    labels = np.full(count, -1)
    labels[variables] = connected_components(links, directed=False)[1][variables]
    return labels
