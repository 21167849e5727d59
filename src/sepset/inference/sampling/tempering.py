"""The path of annealed importance sampling, for spins and for sweeps with blocks."""

from copy import copy
from math import log

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.inference.conditioned import Conditioned, best_states
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.sampling.chains import Chains, Sweeps
from sepset.inference.sampling.paths import Path
from sepset.inference.sampling.spins import SpinChains, Spins
from sepset.inference.sampling.tables import around_variables, ranges, softened
from sepset.inference.sampling.ties import free_members, inner_factors
from sepset.kernels.lanes import LANES
from sepset.kernels.log_graph import LogGraph

_MOST_RUNS_TOGETHER = 16
_WORK_IN_A_STAGE = 1 << 20
_GENTLE_PULL = 6.0


class SpinPath(Path[SpinChains]):
    width = LANES

    def __init__(self, model: Conditioned, spins: Spins) -> None:
        self.possible, self.work = model.log_potentials > -np.inf, spins.work
        ends, halves = spins.ends.ravel(), np.repeat(spins.couplings / 2, 2)
        means, reaches, squares = (
            np.bincount(ends, each, len(spins.fields)) for each in (halves, abs(halves), halves**2)
        )
        leans = abs(spins.leanings + means)
        self.scale = _typical(squares + leans**2)
        start, change = _flattened(model.log_potentials, np.repeat(_own_powers(reaches + leans), 2))
        self._mass = model.log_constant + np.logaddexp(start[::2], start[1::2]).sum()
        self._spins = copy(spins)
        self._spins.fields = start[1::2] - start[::2]
        self._spins.leanings = spins.leanings + change[1::2] - change[::2]
        self._spins.constant += change[::2].sum()

    def _chains(self, key: int, count: int) -> SpinChains:
        return SpinChains(self._spins, key, count, extremes=True)

    def _sweep(self, chains: SpinChains, power: float) -> None:
        chains.temper(power)
        chains.advance(1)

    def _slopes(self, chains: SpinChains) -> Floats:
        return chains.joining_logs()

    def _log_mass(self, chains: SpinChains) -> float:
        return float(self._mass)


class SweepPath(Path[Chains]):
    """A zero that joins two blocks is a penalty on the way, and a weight of zero at the end."""

    def __init__(self, plan: Sweeps) -> None:
        self._plan, sizes = plan, np.diff(plan.graph.state_starts)
        self.width = max(1, min(_MOST_RUNS_TOGETHER, _WORK_IN_A_STAGE // max(plan.work, 1)))
        self.work = 2 * self.width * plan.work
        self.possible = plan.model.possible | np.repeat(plan.forward, sizes)
        labels = plan.labels
        joins, self._blocked = ~inner_factors(plan.model, labels), labels >= 0
        graph, spans = _with_penalties(plan.graph, joins)
        self.scale = _typical(around_variables(graph, spans**2))
        pulls, of_blocks = around_variables(graph, spans), np.zeros(labels.max(initial=0) + 2)
        np.maximum.at(of_blocks, labels, pulls)
        powers = _own_powers(np.where(self._blocked, of_blocks[labels], pulls))
        (factors, variables), start = free_members(plan.model), graph.factors.copy()
        start["weight"][factors] *= powers[variables] * ~joins[factors]
        change = graph.factors.copy()
        change["weight"] -= start["weight"]
        own = _flattened(graph.log_potentials, np.repeat(powers, sizes))
        self._start = graph._replace(factors=start, log_potentials=own[0])
        self._change = graph._replace(factors=change, log_potentials=own[1], log_constant=0.0)
        self._hard = plan.graph._replace(log_potentials=np.zeros_like(own[0]))

    def _chains(self, key: int, count: int) -> Chains:
        start, possible = self._start, self._plan.model.possible
        generator = np.random.default_rng(key)
        others = (1 + generator.random(len(possible)) for _ in range(count - 2))
        states = [*self._plan.corners, *(best_states(start, possible * each) for each in others)]
        chains = Chains(self._plan, np.array(states[:count]), key)
        own, factors = start.log_potentials.copy(), start.factors.copy()
        chains.graph = start._replace(factors=factors, log_potentials=own)
        return chains

    def _sweep(self, chains: Chains, power: float) -> None:
        start, change = self._start, self._change
        chains.graph.factors["weight"] = start.factors["weight"] + power * change.factors["weight"]
        chains.graph.log_potentials[:] = start.log_potentials + power * change.log_potentials
        chains.advance(1)

    def _slopes(self, chains: Chains) -> Floats:
        return chains.log_values(self._change)

    def _allowed(self, chains: Chains) -> Flags:
        return chains.log_values(self._hard) > -np.inf

    def _log_mass(self, chains: Chains) -> float:
        """From the messages at the roots of the blocks."""
        arena = chains.scratch.arena
        graph, steps = self._start, self._plan.blocks.steps[: self._blocked.sum()]
        roots = steps[steps["width"] == 0]
        alone = np.logaddexp.reduceat(graph.log_potentials, graph.state_starts[:-1])
        mass = alone[~self._blocked].sum() + arena[roots["table"] + roots["size"]].sum()
        if mass == -np.inf:
            raise ZeroMass
        return float(mass + graph.log_constant)


def _with_penalties(graph: LogGraph, joins: Flags) -> tuple[LogGraph, Floats]:
    """The graph with no zero in a joining factor, and the range of each such factor's logs."""
    spans, hard = ranges(graph)
    if not (hard := hard & joins).any():
        return graph, spans * joins
    own = np.where(graph.log_potentials > -1e9, graph.log_potentials, np.nan)
    greatest, least = (each.reduceat(own, graph.state_starts[:-1]) for each in (np.fmax, np.fmin))
    gains = np.nan_to_num(greatest - least) + around_variables(graph, spans)
    penalty = gains.max() + log(hard.sum()) + 5
    factors, entries = graph.factors.copy(), np.append(graph.entries, softened(graph, penalty))
    factors["entry"][hard] += len(graph.entries)
    return graph._replace(factors=factors, entries=entries), spans * joins + hard * penalty


def _own_powers(pulls: Floats) -> Floats:
    """The power at which a variable's or a block's own factors start.

    Where the joining factors can overrule them they start flatter, since otherwise every run would
    begin in their favourite states and might never leave.
    """
    powers: Floats = _GENTLE_PULL / np.maximum(pulls, _GENTLE_PULL)
    return powers


def _flattened(logs: Floats, powers: Floats) -> tuple[Floats, Floats]:
    """The logs at these powers, and what they must then gain."""
    return logs * powers, np.where(logs > -np.inf, logs, 0.0) * (1 - powers)


def _typical(squares: Floats) -> float:
    return float(np.sqrt(squares[squares > 0].mean())) if squares.any() else 0.0
