"""Paths of distributions, from one whose mass is known to the model's own.

Along a path the factors that join the moves are raised to a power that goes from 0 to 1. At 0 the
variables and the first round's blocks are independent, so one sweep draws from it exactly.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from math import log

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.inference.conditioned import Conditioned
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.sampling.chains import Chains, Sweeps
from sepset.inference.sampling.spins import SpinChains, Spins
from sepset.inference.sampling.starts import best_states
from sepset.inference.sampling.tables import around_variables, ranges, softened
from sepset.inference.sampling.ties import inner_factors
from sepset.kernels.lanes import LANES

_MOST_RUNS_TOGETHER = 16
_WORK_IN_A_STAGE = 1 << 20


class Path(ABC):
    width: int
    """How many runs go together."""
    scale: float
    """About the range of the joining logs round a variable; 0 if nothing joins."""
    possible: Flags

    @abstractmethod
    def run(self, key: int, count: int, powers: Iterable[float]) -> tuple[Integers, Floats]:
        """The final states, by run and variable, and log weights whose mean estimates Z."""


class SpinPath(Path):
    width = LANES

    def __init__(self, model: Conditioned, spins: Spins) -> None:
        self._spins, logs = spins, model.log_potentials
        self._log_mass = model.log_constant + np.logaddexp(logs[::2], logs[1::2]).sum()
        self.possible = logs > -np.inf
        squares = np.bincount(
            spins.ends.ravel(), np.repeat(spins.couplings / 2, 2) ** 2, len(logs) // 2
        )
        pulls = np.bincount(spins.ends.ravel(), np.repeat(spins.couplings / 2, 2), len(logs) // 2)
        self.scale = _typical(squares + (spins.leanings + pulls) ** 2) or abs(spins.constant)

    def run(self, key: int, count: int, powers: Iterable[float]) -> tuple[Integers, Floats]:
        chains, weights = SpinChains(self._spins, key, count), np.full(count, self._log_mass)
        chains.temper(last := 0.0)
        chains.advance(1)
        for power in powers:
            weights += (power - last) * chains.joining_logs()
            chains.temper(last := power)
            chains.advance(1)
        return chains.states(), weights


class SweepPath(Path):
    """A zero that joins two blocks is a penalty on the way, and a weight of zero at the end."""

    def __init__(self, plan: Sweeps) -> None:
        self._plan, graph = plan, plan.graph
        self.width = max(1, min(_MOST_RUNS_TOGETHER, _WORK_IN_A_STAGE // max(plan.work, 1)))
        sizes = np.diff(graph.state_starts)
        self.possible = plan.model.possible | np.repeat(plan.forward, sizes)
        labels = plan.rounds[0].labels if plan.rounds else np.full(len(sizes), -1)
        joins, (spans, hard) = ~inner_factors(plan.model, labels), ranges(graph)
        self._joining, self._soft, self._blocked = np.flatnonzero(joins), graph, labels >= 0
        if (hard := hard & joins).any():
            own = np.where(plan.model.possible, graph.log_potentials, np.nan)
            firsts = graph.state_starts[:-1]
            gains = np.fmax.reduceat(own, firsts) - np.fmin.reduceat(own, firsts)
            gains = np.where(gains < 1e9, gains, 0) + around_variables(graph, spans)
            penalty = gains.max() + log(hard.sum()) + 5
            factors, entries = graph.factors.copy(), softened(graph, penalty)
            factors["entry"][hard] += len(entries)
            self._soft = graph._replace(factors=factors, entries=np.append(graph.entries, entries))
            spans = spans + hard * penalty
        self.scale = _typical(around_variables(graph, (spans * joins) ** 2)) or float(joins.any())

    def run(self, key: int, count: int, powers: Iterable[float]) -> tuple[Integers, Floats]:
        plan, soft, joining = self._plan, self._soft, self._joining
        start = best_states(soft, soft.log_potentials)
        chains = Chains(plan, np.tile(start, (count, 1)), key)
        chains.graph = soft._replace(factors=soft.factors.copy())
        tempered, full = chains.graph.factors["weight"], soft.factors["weight"][joining]
        tempered[joining] = last = 0.0
        chains.advance(1)
        weights = np.full(count, self._log_mass(chains.scratch.arena))
        for power in powers:
            weights += (power - last) * chains.factor_logs(soft, joining)
            tempered[joining], last = power * full, power
            chains.advance(1)
        weights[chains.factor_logs(plan.graph, joining) == -np.inf] = -np.inf
        return chains.states(), weights

    def _log_mass(self, arena: Floats) -> float:
        """At power 0, from the messages that a sweep has left at the roots of the blocks."""
        graph, steps = self._plan.graph, self._plan.blocks.steps[: self._blocked.sum()]
        roots = steps[steps["width"] == 0]
        alone = np.logaddexp.reduceat(graph.log_potentials, graph.state_starts[:-1])
        mass = alone[~self._blocked].sum() + arena[roots["table"] + roots["size"]].sum()
        if mass == -np.inf:
            raise ZeroMass
        return float(mass + graph.log_constant)


def _typical(squares: Floats) -> float:
    return float(np.sqrt(squares[squares > 0].mean())) if squares.any() else 0.0
