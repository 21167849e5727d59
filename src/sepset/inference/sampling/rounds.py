"""Fitting tied sets into blocks narrow enough to eliminate at every sweep."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Integers, Records
from sepset.factors.group import FactorGroup
from sepset.inference.exact.ordering import greedy_order
from sepset.inference.exact.packing import Packed
from sepset.inference.exact.problem import Given, pose
from sepset.inference.methods import Budget
from sepset.inference.sampling.reduction import Reduced
from sepset.inference.sampling.ties import Ties, free_members
from sepset.kernels.blocks import MOST_GATHERED, STEP, find_separators
from sepset.kernels.structures import SIZES

# Where sets are too wide, rounds with other boundaries overlap them.
_LEAST_ROUNDS, _MOST_ROUNDS = 3, 6
# The pieces of a larger set would be too small to repay their cost.
_MOST_SPLIT = 20_000
_MOST_FOR_MIN_FILL = 50_000
# Blocks may always take so many cells for each tied state, so that a long thin set stays whole.
_CELLS_FOR_A_STATE = 8


class Round(NamedTuple):
    """Blocks that share no variable."""

    labels: Integers
    """Each variable's block, or -1."""
    steps: Records
    """Block by block."""
    separators: Integers
    limit: float

    @property
    def cells(self) -> int:
        return int(self.steps["rows"] @ self.steps["size"])

    def turns(self) -> Integers:
        return _turns(self.steps["variable"], len(self.labels))


def plan_rounds(
    model: Reduced, ties: Ties, block_cells: int, most_cells: float, budget: Budget
) -> list[Round]:
    """The rounds of a sweep. Whatever sets are kept whole, the first round keeps whole."""
    if not block_cells or (ties.wanted < 0).all():
        return []
    tied = int(model.sizes[ties.wanted >= 0].sum())
    cells = min(block_cells + _CELLS_FOR_A_STATE * tied, most_cells)
    generator, order = np.random.default_rng(0), _order(model, ties.wanted)
    rounds = [first := _fitted(model, ties.wanted, order, cells)]
    split = split_sets(ties.wanted, first.labels)
    if split_sets(ties.needed, first.labels).any() and (ties.needed != ties.wanted).any():
        apart = np.where(ties.needed < 0, -1, ties.needed + len(split))
        labels = np.where(split, apart, ties.wanted)
        whole = _fitted(model, labels, _order(model, labels), cells)
        if (
            split_sets(ties.needed, whole.labels).sum()
            < split_sets(ties.needed, first.labels).sum()
        ):
            rounds = [whole]
    split &= np.isin(ties.wanted, first.labels)
    covered, order = (rounds[0].labels >= 0).astype(np.int64), order[split[order]]
    while len(order) and len(rounds) < _MOST_ROUNDS and not budget.expired():
        if len(rounds) >= _LEAST_ROUNDS and covered[split].all():
            break
        scores = covered + generator.random(len(covered))
        rounds.append(_cut(model, np.where(split, ties.wanted, -1), order, first.limit, scores))
        covered += rounds[-1].labels >= 0
    return [each for each in rounds if len(each.steps)]


def split_sets(sets: Integers, blocks: Integers) -> Flags:
    """The variables of the sets that are not all in one block. Both are given by labels."""
    one = np.full(sets.max(initial=0) + 2, -1)
    one[sets] = blocks
    return np.isin(sets, sets[(sets >= 0) & ((blocks < 0) | (blocks != one[sets]))])


def _fitted(model: Reduced, labels: Integers, order: Integers, cells: float) -> Round:
    """The round with the highest limit on a step that leaves room for the rounds that follow."""
    limit = min(cells, 256 * cells / max(len(order), 1))
    # The variable that goes last would widen the most steps.
    scores = _turns(order, len(labels)).astype(np.float64)
    large = np.bincount(labels + 1)[labels + 1] > _MOST_SPLIT
    while True:
        result = _cut(model, labels, order, limit, scores)
        if (dropped := large & split_sets(labels, result.labels)).any():
            labels, order = np.where(dropped, -1, labels), order[~dropped[order]]
        elif result.cells * (1 if len(result.steps) == len(order) else _LEAST_ROUNDS) <= cells:
            return result
        else:
            limit /= 3


def _cut(model: Reduced, labels: Integers, order: Integers, limit: float, scores: Floats) -> Round:
    """Take variables out of the blocks until no step has more than `limit` cells."""
    labels, gathered = labels.copy(), np.empty(MOST_GATHERED, np.int64)
    separators = np.empty(len(order) * int(limit).bit_length(), np.int64)
    while True:
        steps = np.zeros(len(order), STEP)
        steps["variable"], steps["size"] = order, model.sizes[order]
        steps["first_child"] = steps["sibling"] = -1
        turns = _turns(order, len(labels))
        used = find_separators(
            model.graph, steps, turns, labels, float(limit), scores, separators, gathered
        )
        if len(order := order[labels[order] >= 0]) == len(steps):
            return Round(labels, steps, separators[:used].copy(), limit)


def _turns(order: Integers, count: int) -> Integers:
    turns = np.full(count, -1)
    turns[order] = np.arange(len(order))
    return turns


def _order(model: Reduced, labels: Integers) -> Integers:
    """The labelled variables set by set, each set in an order of elimination."""
    from scipy.sparse import csr_array, triu
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    (factors, variables), tied = free_members(model), np.flatnonzero(labels >= 0)
    if not len(tied):
        return tied
    inside = labels[variables] >= 0
    places = _turns(tied, len(labels))[variables[inside]], factors[inside]
    holds = csr_array((np.ones(inside.sum(), bool), places), (len(tied), len(model.graph.factors)))
    edges = np.stack(triu(holds @ holds.T, 1).nonzero(), 1)
    edges = edges[labels[tied[edges[:, 0]]] == labels[tied[edges[:, 1]]]]
    links = csr_array((np.ones(len(edges), bool), edges.T), (len(tied), len(tied)))
    turns = _turns(reverse_cuthill_mckee(links), len(tied))
    if len(tied) <= _MOST_FOR_MIN_FILL and len(edges):
        outline = Packed(np.full(len(tied), 2), [FactorGroup(edges, np.ones((2, 2)))])
        problem = pose(Given(outline, {}))
        problem.query[SIZES, : len(tied)] = model.sizes[tied]
        if (order := greedy_order(problem)).cells < np.inf:
            turns = _turns(order.variables, len(tied))
    return tied[np.lexsort((turns, labels[tied]))]
