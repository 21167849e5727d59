"""Searches that share a deadline, a best joint state and a bound."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from threading import Lock

import numpy as np

from sepset.arrays import Flags, Integers
from sepset.errors import TooLargeError
from sepset.inference.conditioned import conditioned
from sepset.inference.decoding.annealing import Annealing
from sepset.inference.decoding.cuts import GraphCut
from sepset.inference.decoding.dual import Dual, DualDecomposition
from sepset.inference.decoding.neighborhoods import NeighborhoodSearch, posed_over
from sepset.inference.decoding.pieces import Pieces
from sepset.inference.exact.problem import Given
from sepset.inference.methods import ENDLESS, Budget, Found, Search, Unsuited, closes_gap
from sepset.inference.variational.bucket_tree import BucketTree
from sepset.inference.variational.mini_buckets import MiniBuckets
from sepset.kernels.log_graph import log_value
from sepset.resources import OutOfTime, in_threads, thread_count, time_limit

Proposer = Callable[[Budget], list[Found]]

_FACTORS_FOR_A_SECOND = 10_000
"""With more, there is no time for enough rounds of the exact engine."""
_BUCKET_CELLS_FOR_A_SECOND = 5e6
_FIRST_SWEEPS = 100
_SHARE_FOR_A_SPELL, _SHARE_FOR_THE_OTHER = 0.04, 0.2
_CELLS_IN_A_PIECE, _PATIENCE = 2e5, 30
_FIRST_BUCKET_CELLS = 1e5
_SWEEPS_FOR_A_GUESS, _NOISES = 40, (0.1, 0.3, 1.0, 3.0)
_ROUNDING = 1e-9


class Portfolio:
    """Cuts and the dual come first, since either may prove the answer at once.

    Then annealing, or the dual under noise, supplies joint states, and the exact engine improves
    each and fuses it with the best. Between two such spells, bounds prune states, until what is
    left may be eliminated.
    """

    def __init__(self, given: Given, over: Integers | None, budget: Budget) -> None:
        self._given, self._over, self._budget = given, over, budget
        self._best, self._lock = Found(np.empty(0, np.int64), -inf), Lock()
        self._model, self._seconds = conditioned(given), budget.seconds
        self._packed = given.lowered(slice(None)).packed
        self._sweeps, self._seeds = _FIRST_SWEEPS, np.random.default_rng(budget.seed)
        self._records: dict[Proposer, list[float]] = {self._annealed: [], self._perturbed: []}

    def run(self) -> Found:
        if self._over is not None or self._packed.has_noisy_chains:
            stages = [self._with_sums]
        else:
            stages = [self._cut, self._from_the_dual, self._anneal]
        refusals = []
        for stage in stages:
            try:
                if self._open():
                    stage()
            except TooLargeError as refusal:
                # Its frames would keep the memory that the next stage needs.
                refusals.append(refusal.with_traceback(None))
        if refusals and self._best.log_value == -inf:
            raise refusals[0]
        return self._best._replace(converged=True)

    def _cut(self) -> None:
        with suppress(Unsuited):
            self._offer(GraphCut().search(self._given, self._budget.part(0.5)), GraphCut())

    def _from_the_dual(self) -> None:
        budget, packed = self._budget, self._packed
        small = sum(map(len, packed.groups)) < _FACTORS_FOR_A_SECOND * self._seconds
        small &= 4 * packed.graph_bytes < budget.memory
        dual, method = Dual(self._model, budget), DualDecomposition()
        self._offer(dual.run(ENDLESS, method.tol, budget.part(0.1 if small else 0.7)), method)
        if small and self._open():
            self._problem = posed_over(self._given, None, budget)
            self._graph, self._ceilings = dual.graph, dual.state_bounds()
            self._explore(budget.part(0.1))
            self._prove(budget.part(0.4))
            self._explore(budget)

    def _anneal(self) -> None:
        """For a model that is too large for the exact engine's pieces."""
        self._offer(Annealing(ENDLESS).search(self._given, self._budget), Annealing())

    def _open(self) -> bool:
        return not self._best.optimal and not (self._best.method and self._budget.expired())

    def _offer(self, found: Found, method: Search) -> None:
        with self._lock:
            best, bound = self._best, min(self._best.upper_bound, found.upper_bound)
            if not best.method or (
                found.log_value > best.log_value and not closes_gap(best.log_value, found.log_value)
            ):
                best = found._replace(method=method)
            self._best = best._replace(upper_bound=bound)

    def _with_sums(self) -> None:
        """Only neighbourhood search can sum; it starts anew for as long as there is time."""
        method = NeighborhoodSearch()

        def search() -> None:
            budget = replace(self._budget, seed=int(self._seeds.integers(2**63)))
            self._offer(method.search_over(self._given, self._over, budget), method)

        # However long the first sum takes, there is no answer without it.
        search()
        with suppress(OutOfTime), time_limit(lambda: self._budget.seconds):
            while self._open():
                search()

    def _hopeful(self) -> Flags:
        """The states that a joint state as good as the best could hold."""
        value = self._best.log_value
        floor = value - _ROUNDING * max(1.0, abs(value))
        return self._problem.possible() & (self._ceilings >= floor)

    def _explore(self, budget: Budget) -> None:
        share = replace(budget, memory=budget.memory / thread_count() / 2)
        in_threads(partial(self._search, share), self._seeds.spawn(thread_count()))

    def _search(self, budget: Budget, generator: np.random.Generator) -> None:
        method = NeighborhoodSearch(_CELLS_IN_A_PIECE, _PATIENCE)
        pieces, possible = Pieces(self._problem, method.cells, budget), self._problem.possible()
        while self._open() and not budget.expired():
            propose = self._proposer(generator)
            spell = budget.within(_SHARE_FOR_A_SPELL * self._seconds)
            runs = propose(replace(spell, seed=int(generator.integers(2**63))))
            if runs[0].log_value > -inf:
                spell = budget.within(_SHARE_FOR_A_SPELL * self._seconds)
                runs[0] = method.descend(pieces, runs[0], possible, generator, spell)
                self._offer(runs[0], method)
            self._records[propose].append(runs[0].log_value)
            before = self._best.log_value
            for run in runs if before > -inf else ():
                if self._open() and not budget.expired():
                    self._offer(pieces.fuse(self._best, run.states, generator), method)
            if self._best.log_value > before or (before > -inf and generator.random() < 0.25):
                found = method.descend(pieces, self._best, self._hopeful(), generator, budget)
                self._offer(found, method)

    def _proposer(self, generator: np.random.Generator) -> Proposer:
        """Each once, and then mostly the one whose states have lately led furthest."""
        ranked = sorted(self._records, key=lambda each: -np.median(self._records[each][-3:] or inf))
        return ranked[generator.random() < _SHARE_FOR_THE_OTHER]

    def _annealed(self, budget: Budget) -> list[Found]:
        """The ends of some runs, best first. Runs get longer while they leave time to spare."""
        method, seconds = Annealing(self._sweeps), budget.seconds
        runs = [Found(*run) for run in method.runs(self._model, budget)]
        if budget.seconds > 0.7 * seconds:
            self._sweeps = 2 * method.sweeps
        runs.sort(key=lambda run: -run.log_value)
        self._offer(runs[0], method)
        return runs

    def _perturbed(self, budget: Budget) -> list[Found]:
        """The dual's answer under noisy potentials, which finds its way among zeros."""
        generator, model = np.random.default_rng(budget.seed), self._model
        noise = generator.choice(_NOISES) * generator.gumbel(size=len(model.log_potentials))
        noisy = model._replace(log_potentials=model.log_potentials + noise)
        states = Dual(noisy, budget).run(_SWEEPS_FOR_A_GUESS, DualDecomposition.tol).states
        return [Found(states, log_value(self._graph, states))]

    def _prove(self, budget: Budget) -> None:
        """Ever larger mini-buckets, each on the states that the bounds so far have left."""
        cells, pieces = _FIRST_BUCKET_CELLS, Pieces(self._problem, _CELLS_IN_A_PIECE, budget)
        while self._open() and cells < _BUCKET_CELLS_FOR_A_SECOND * budget.seconds:
            method = MiniBuckets(cells, max_iter=10, tol=0.05)
            try:
                tree = BucketTree(self._problem.within(self._hopeful()), cells, budget, True)
            except TooLargeError:
                return
            self._offer(guess := method.best_guess(tree, budget.part(0.7)), method)
            if self._open() and guess.log_value > -inf:
                self._offer(
                    pieces.fuse(self._best, guess.states, self._seeds), NeighborhoodSearch()
                )
            if self._open():
                self._ceilings = np.minimum(self._ceilings, tree.log_beliefs())
            cells *= 4
