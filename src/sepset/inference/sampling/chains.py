"""Gibbs sweeps on any model, with blocks for the variables that are tied together."""

from functools import cached_property

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.inference.conditioned import Conditioned, best_states
from sepset.inference.methods import Budget, nothing_possible
from sepset.inference.sampling.blocks import arena_cells, lay_out
from sepset.inference.sampling.reduction import NO_BARREN, reduced
from sepset.inference.sampling.rounds import plan_rounds, split_sets
from sepset.inference.sampling.samplers import Sampler, Team
from sepset.inference.sampling.starts import possible_state
from sepset.inference.sampling.ties import Ties, find_ties, with_neighbors
from sepset.kernels.log_graph import LOG_FACTOR, LogGraph, log_value
from sepset.kernels.sweeps import Scratch, list_log_values, sweep

NO_SUMS = np.empty(0)


class Sweeps(Sampler):
    """The plan of a sweep: blocks, single variables, and barren ones."""

    def __init__(
        self,
        model: Conditioned,
        budget: Budget,
        barren: LogGraph = NO_BARREN,
        block_cells: int = 0,
        teams: int = 1,
        joined: Flags | None = None,
    ) -> None:
        """`teams` is how many will be in memory at once. The `joined` variables have factors
        beside the model's, which a subclass accounts for, and so are kept out of blocks."""
        listed = sum((LOG_FACTOR.itemsize + 16 * len(g.shape)) * len(g) for g in model.groups)
        budget.require(2 * listed + 4 * model.log_potentials.nbytes, "The lists of a sweep")
        self.model = left = reduced(model.log_graph(), budget)
        self.graph, self.barren, sizes = left.graph, barren, left.sizes
        room = budget.memory / 4 / (64 + 12 * teams)
        ties = self._ties()
        joined = np.zeros(len(sizes), bool) if joined is None else joined
        free = Ties(*(np.where(joined, -1, sets) for sets in ties))
        self.rounds = plan_rounds(left, free, block_cells, room, budget)
        self.labels = self.rounds[0].labels if self.rounds else np.full(len(sizes), -1)
        """Each variable's block in the first round, or -1."""
        self.blocks = blocks = lay_out(left, self.rounds, budget)
        alone = sizes > 1
        alone[blocks.steps["variable"]] = False
        self.singles = np.flatnonzero(alone)

        held, closed = sizes == 1, (np.diff(self.graph.membership_starts) == 0) & ~joined
        first, end, is_closed = blocks.bounds.T
        closed[blocks.steps["variable"][np.repeat(is_closed > 0, end - first)]] = True
        children = barren.scopes[barren.factors["scope"] + barren.factors["arity"] - 1]
        self.forward = np.isin(np.arange(len(sizes)), children)
        split, sticky = (split_sets(sets, self.labels) for sets in ties)
        if sticky.any():
            sticky = with_neighbors(left, sticky) | self.forward
        held, closed, forward, split, self.sticky = (
            np.repeat(flags, model.cardinalities)
            for flags in (held, closed, self.forward, split, sticky)
        )
        self.fixed = np.where(held & ~forward, left.possible, np.nan)
        self.settled = (held | closed | ~left.possible) & ~forward
        self.doubtful, self.tallied = split & left.possible, len(held)
        degrees = np.diff(self.graph.membership_starts)
        self.work = int((degrees + 2) @ (model.cardinalities + 4)) + 8 * arena_cells(blocks)
        self.shared_bytes = listed + self.graph.entries.nbytes + blocks.offsets.nbytes
        self.team_bytes = 8 * (arena_cells(blocks) + self.tallied + 3 * len(sizes))

    def _ties(self) -> Ties:
        return find_ties(self.model)

    @cached_property
    def corners(self) -> list[Integers]:
        """All at their first possible states, and all at their last.

        Random starts all fall into the widest basin, which need not be the heaviest.
        """
        places = np.arange(1.0, self.tallied + 1)
        return [
            best_states(self.graph, self.model.possible * each) for each in (1 / places, places)
        ]

    def teams(self, chains: int, budget: Budget) -> tuple[list[Team], bool]:
        graph, found = self.graph, list[Integers]()
        keys = budget.keys(2 * chains).tolist()
        for key, near in zip(keys, [*self.corners, *[None] * (chains - 2)], strict=False):
            start = possible_state(graph, key, budget, near)
            if start is not None and log_value(graph, start) > -np.inf:
                found.append(start)
            elif near is None:
                break
        if not found:
            raise nothing_possible("Try method=Approximate().")
        teams = [self.team(found[i % len(found)][None].copy(), keys[~i]) for i in range(chains)]
        return teams, len(found) == chains

    def team(self, states: Integers, key: int) -> Team:
        return Chains(self, states, key)


class Chains(Team):
    """Advances `states`, by chain and variable, in place. Only a team of one can tally."""

    def __init__(self, plan: Sweeps, states: Integers, key: int) -> None:
        self.plan, self._states, self.count = plan, states, len(states)
        self.graph = plan.graph
        """It may be replaced by one with other numbers, and no more zeros."""
        self.scratch = Scratch(
            np.array([key, 0], np.int64), np.empty(np.diff(plan.graph.state_starts).max(initial=1)),
            np.empty(arena_cells(plan.blocks)), np.empty(states.shape[1], np.int64),
        )  # fmt: skip
        self._sums = np.zeros(plan.tallied if self.count == 1 else 0)

    def advance(self, sweeps: int, tally: bool = False) -> None:
        plan, sums = self.plan, self._sums if tally else NO_SUMS
        sweep(
            self.graph, plan.blocks, plan.singles, plan.barren, self._states, sweeps,
            self.scratch, sums,
        )  # fmt: skip

    def take_sums(self) -> Floats:
        return self._sums[:, None]

    def states(self) -> Integers:
        return self._states

    def joining_logs(self) -> Floats:
        return self.log_values(self.graph._replace(log_potentials=np.zeros(self.plan.tallied)))

    def log_values(self, graph: LogGraph) -> Floats:
        """Those of the chains' states, in any graph on the same variables."""
        logs = np.empty(self.count)
        list_log_values(graph, self._states, logs)
        return logs
