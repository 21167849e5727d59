"""The best joint state among those that differ from one in hand within a piece of the model."""

from collections import defaultdict
from enum import Enum, auto
from math import inf

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.errors import TooLargeError
from sepset.inference.exact.choices import choose, chosen_states, undecided
from sepset.inference.exact.execution import execute
from sepset.inference.exact.ordering import greedy_order
from sepset.inference.exact.planning import plan_within
from sepset.inference.exact.problem import Problem, ZeroMass
from sepset.inference.exact.schedule import Schedule, schedule
from sepset.inference.methods import Budget, Found
from sepset.kernels.regions import BORDER, INSIDE, UNSEEN, grow_regions
from sepset.kernels.structures import ROLES, SUM

_CELLS_FOR_A_FACTOR = 100
"""A piece may always have so many, since passing over the model costs as much."""

_ROUNDS_OF_FUSION = 3
_FIRST_BITS, _GROWTH, _SHRINKAGE = 12.0, 1.15, 0.8


class Move(Enum):
    """The kinds of piece. Each finds its own size."""

    REGIONS = auto()
    CUTSET = auto()
    EXPANSION = auto()
    """Regions in which each variable may keep its state or take one that is offered to all."""
    SOME_STATES = auto()
    FUSION = auto()


class Pieces:
    """Solves pieces with the exact engine, and learns how large each kind of piece can be."""

    def __init__(self, problem: Problem, cells: float, budget: Budget) -> None:
        self.problem, self._memory = problem, budget.memory
        self._firsts, self._sizes = problem.packed.state_starts[:-1], problem.packed.cardinalities
        self.summed = (problem.query[ROLES, : len(self._sizes)] == SUM) & (problem.sizes > 1)
        self._always = np.repeat(self.summed, self._sizes)
        self._cells = max(cells, _CELLS_FOR_A_FACTOR * len(problem.packed.graph.factors))
        self._bits = defaultdict[Move, float](lambda: _FIRST_BITS)

    def held(self, states: Integers) -> Flags:
        """A flag for each of these states."""
        flags = np.zeros(len(self._always), bool)
        flags[self._firsts + states] = True
        return flags

    def evaluate(self, states: Integers) -> Found:
        """The exact value of these states, with the summed variables summed."""
        try:
            plan = plan_within(self.problem.within(self.held(states) | self._always), self._memory)
            # Every piece repeats these sums.
            self._cells = max(self._cells, 8 * plan.order.cells)
            return self._best(plan)
        except ZeroMass:
            return Found(states, -inf)
        except TooLargeError:
            raise TooLargeError(
                "The variables that are summed out are too many to eliminate in the memory "
                "allowed, even for one joint state of the others. Name more in over=, or raise "
                "memory=."
            ) from None

    def improve(
        self, states: Integers, choices: Flags, kind: Move, generator: np.random.Generator
    ) -> tuple[Found, bool] | None:
        """The best joint state where a random piece may take any of the `choices`, and whether it
        was all that had a choice. None if it was too large; the next of this `kind` is smaller.

        The `states` must be possible.
        """
        held = self.held(states)
        counts = np.add.reduceat(choices | held, self._firsts, dtype=np.int64)
        movable = (counts > 1) & ~self.summed & (self.problem.sizes > 1)
        bits = np.log2(counts) * movable
        choose_free = self._all_but_hubs if kind is Move.CUTSET else self._regions
        free = choose_free(movable, bits, self._bits[kind], generator)
        if (plan := self._plan(held | choices & np.repeat(free, self._sizes))) is None:
            self._bits[kind] = _scaled(self._bits[kind], _SHRINKAGE, bits.sum())
            return None
        if not (whole := bool(free[movable].all())) and plan.order.cells < self._cells / 2:
            growth = _GROWTH if plan.order.cells > self._cells / 20 else _GROWTH**3
            self._bits[kind] = _scaled(self._bits[kind], growth, bits.sum())
        return self._best(plan), whole

    def fuse(self, best: Found, other: Integers, generator: np.random.Generator) -> Found:
        """The best way to take each variable's state from one of two joint states.

        Where they differ too widely for that, the best within a few random regions.
        """
        if plan := self._plan(self.held(best.states) | self.held(other)):
            return self._best(plan)
        for _ in range(_ROUNDS_OF_FUSION):
            if solved := self.improve(best.states, self.held(other), Move.FUSION, generator):
                best = solved[0]
        return best

    def _plan(self, allowed: Flags) -> Schedule | None:
        piece = self.problem.within(allowed | self._always)
        order = greedy_order(piece, limit=self._cells)
        if order.cells == inf or (plan := schedule(piece, order)).bytes > self._memory:
            return None
        return plan

    def _all_but_hubs(
        self, movable: Flags, bits: Floats, size: float, generator: np.random.Generator
    ) -> Flags:
        """Holding mostly the variables of many factors leaves whole chains between them free."""
        degrees = self.problem.packed.graph.spans["degree"]
        order = np.argsort(degrees**3.0 * generator.exponential(size=len(bits)))
        free = np.zeros_like(movable)
        free[order[np.cumsum(bits[order]) <= max(size, bits.max(initial=0))]] = True
        return free

    def _regions(
        self, movable: Flags, bits: Floats, size: float, generator: np.random.Generator
    ) -> Flags:
        if size >= bits.sum():
            return movable
        marks = np.where(movable | self.summed, UNSEEN, BORDER)
        seeds, key = generator.permutation(np.flatnonzero(movable)), int(generator.integers(2**63))
        # Sums would tie separate regions together.
        seeds = seeds[:1] if self.summed.any() else seeds
        graph = self.problem.packed.graph
        grow_regions(graph, bits, seeds, size, key, marks, np.empty_like(marks))
        return np.equal(marks, INSIDE)

    def _best(self, plan: Schedule) -> Found:
        run, chosen, packed = execute(plan), undecided(plan.problem, 1), plan.problem.packed
        choose(run, chosen)
        states = chosen_states(plan.problem, chosen, np.arange(len(self._sizes)))[:, 0]
        return Found(states, float(run.log_scale - packed.log_shift + packed.log_constant))


def _scaled(size: float, ratio: float, total: float) -> float:
    """Scale the odds of being free, since what is held matters most once little is."""
    if size >= total:
        return size if ratio > 1 else ratio * total
    size = total / (1 + (total - size) / (size * ratio))
    return total if ratio > 1 and total - size < 2 else max(size, 1.0)
