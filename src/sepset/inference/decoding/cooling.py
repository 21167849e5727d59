"""One run of simulated annealing, at temperatures that suit the model."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, inf

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.inference.conditioned import Conditioned, best_states
from sepset.inference.decoding.repair import hardened, repaired
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget, Found
from sepset.inference.sampling.pacing import stages, sweeps_in_a_call
from sepset.inference.sampling.spins import STRONGEST, SpinChains, Spins
from sepset.inference.sampling.starts import possible_states
from sepset.inference.sampling.tables import around_variables, ranges, softened
from sepset.kernels.annealing import anneal, list_conditional_logs
from sepset.kernels.lanes import LANES
from sepset.kernels.log_graph import LogGraph, log_value
from sepset.resources import thread_count

# No one penalty suits every model, so the runs take these multiples of a factor's range in turn.
_PENALTIES = 1.0, 0.5, 2.0
_MOST_GREEDY_SWEEPS = 1000
_LEAST_STAGES = 200


class Walker:
    """A joint state, and the best that it has been, on a graph whose factors have no zeros."""

    def __init__(self, graph: LogGraph, states: Integers) -> None:
        self._graph, self._states, self.best = graph, states, states.copy()
        self.logs, self._values = np.empty(len(graph.log_potentials)), np.zeros(2)
        self._weights = np.empty(np.diff(graph.state_starts).max(initial=1))
        list_conditional_logs(graph, states, self.logs)

    def advance(self, temperature: float, sweeps: int, key: int) -> int:
        return anneal(
            self._graph, self._states, self.logs, temperature, sweeps, key, self.best,
            self._values, self._weights,
        )  # fmt: skip

    def climb(self, budget: Budget) -> Integers:
        """Make greedy sweeps until no variable gains by moving."""
        for _ in range(_MOST_GREEDY_SWEEPS):
            if not self.advance(0.0, 1, 0) or budget.expired():
                break
        return self._states


class Cooling:
    """What the runs on one model share."""

    def __init__(self, model: Conditioned, budget: Budget) -> None:
        each = 16 * len(model.log_potentials) + 96 * len(model.cardinalities)
        budget.require(2 * model.log_graph_bytes + thread_count() * each, "The runs of annealing")
        self._true_graph, self._budget = model.log_graph(), budget
        try:
            possible = possible_states(graph := hardened(self._true_graph), budget)
        except ZeroMass:
            possible = possible_states(graph := self._true_graph, budget)
        self._graph = graph._replace(
            log_potentials=np.where(possible, graph.log_potentials, -np.inf)
        )
        self._spins = Spins.of(model, STRONGEST)
        self.width = LANES if self._spins else 1
        """How many runs go together."""
        spans, hard = ranges(graph)
        own = -graph.log_potentials[possible]
        self._span = _quantile(np.append(spans, own if hard.any() else []), 0.9)
        # No gain round a variable pays for a zero at this penalty.
        barrier = 2 * around_variables(graph, spans).max(initial=0) + own[own < 1e9].max(initial=0)
        self._walled = self._graph._replace(entries=softened(graph, barrier + 1))
        self._work = 8 * len(possible) + int(np.diff(graph.membership_starts) @ model.cardinalities)
        self._hottest, self._coldest = self._temperatures(budget)

    def run(
        self, task: int, count: int, sweeps: int, budget: Budget
    ) -> list[tuple[Integers, float]]:
        """The ends of `count` runs, at most `width`."""
        generator = np.random.default_rng([budget.seed, task])
        key, cooling = int(generator.integers(2**63)), budget.part(0.9)
        if self._spins:
            chains = SpinChains(self._spins, key, count)
            for temperature, some in self._schedule(sweeps, self._spins.work, cooling):
                chains.temper(1 / temperature, 1 / temperature)
                chains.advance(some)
            return [self._finished(states, key) for states in chains.states()]
        walker = Walker(self._softened(_PENALTIES[task % len(_PENALTIES)]), self._start(key))
        for temperature, some in self._schedule(sweeps, self._work, cooling):
            walker.advance(temperature, some, int(generator.integers(2**63)))
        return [self._finished(walker.best, key)]

    def _softened(self, penalty: float) -> LogGraph:
        return self._graph._replace(entries=softened(self._graph, penalty * self._span))

    def _start(self, key: int) -> Integers:
        noise = np.random.default_rng(key).random(len(self._graph.log_potentials))
        # A state that its own potential all but forbids would swamp the running value.
        return best_states(self._graph, np.where(self._graph.log_potentials > -1e9, noise, -1.0))

    def _temperatures(self, budget: Budget) -> tuple[float, float]:
        """From what it costs to move each variable out of a local optimum."""
        walker = Walker(self._softened(1.0), self._start(budget.seed))
        states, firsts = walker.climb(budget.part(0.1)), self._graph.state_starts[:-1]
        held = walker.logs[firsts + states]
        walker.logs[firsts + states] = -inf
        gaps = held - np.maximum.reduceat(walker.logs, firsts)
        hottest = max(_quantile(gaps, 0.5) / 3, self._span / 3)
        return hottest, min(_quantile(gaps, 0.1), hottest) / 6

    def _schedule(self, sweeps: int, work: int, budget: Budget) -> Iterator[tuple[float, int]]:
        """Temperatures that fall geometrically, each with its sweeps."""
        some = min(ceil(sweeps / _LEAST_STAGES), sweeps_in_a_call(16 * work))
        for share in stages(ceil(sweeps / some), budget):
            yield self._hottest * (self._coldest / self._hottest) ** share, some

    def _finished(self, states: Integers, key: int) -> tuple[Integers, float]:
        climbed = self._climbed(states)
        best = repaired(self._true_graph, climbed, replace(self._budget, seed=key))
        if best is not climbed:
            best = max(self._climbed(best.states.copy()), best, key=lambda each: each.log_value)
        return best.states, best.log_value

    def _climbed(self, states: Integers) -> Found:
        states = Walker(self._walled, states).climb(self._budget)
        return Found(states, log_value(self._true_graph, states))


def _quantile(gaps: Floats, share: float) -> float:
    """Among those that are neither ties nor prohibitions; 1 if there is none."""
    gaps = gaps[(gaps > 1e-10) & (gaps < 1e100)]
    return float(np.quantile(gaps, share)) if len(gaps) else 1.0
