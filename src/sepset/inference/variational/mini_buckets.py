"""Weighted mini-buckets: elimination made affordable, at the price of an upper bound."""

from dataclasses import dataclass
from math import inf

import numpy as np

from sepset.inference.conditioned import conditioned
from sepset.inference.decoding.repair import repaired
from sepset.inference.exact.problem import Given, Problem, pose
from sepset.inference.methods import Budget, Estimate, Found, Method, Search
from sepset.inference.variational.bucket_tree import BucketTree, lowered_within
from sepset.options import checked_count, checked_from_zero, checked_number

_MOST_GUESSES = 256


@dataclass(frozen=True)
class MiniBuckets(Method, Search, word="mini-buckets"):
    """Eliminate as the exact engine does, but split any bucket that is too large.

    The mini-buckets have about `cells` cells in all, and where nothing needs splitting the answer
    is exact. Each of up to `max_iter` rounds brings the parts of a bucket closer to agreeing, and
    they stop once one gains less than the share `tol` of what all have gained. `log_z`, or an
    explanation's `upper_bound`, holds after any number of rounds (Liu and Ihler, 2011).

    >>> import sepset as ss
    >>> model = ss.ising((12, 12), 0.4, 0.05)
    >>> bound = ss.infer(model, method=MiniBuckets(cells=10_000))
    >>> bound.log_z_kind, 0 < bound.log_z - ss.infer(model).log_z < 3
    ('upper bound', True)
    """

    cells: float = 2e6
    max_iter: int = 50
    tol: float = 0.01

    def __post_init__(self) -> None:
        checked_number(self.cells, "cells")
        checked_count(self.max_iter, "max_iter", 1)
        checked_from_zero(self.tol, "tol")

    @np.errstate(under="ignore")
    def estimate(self, given: Given, budget: Budget) -> Estimate:
        given, bound = lowered_within(given, budget), inf
        # Variables with no evidence at or below them sum to one, and can only loosen the bound.
        if len((pruned := pose(given)).barren):
            bound = self._tightened(pruned, budget.part(0.5)).bound
        tree = self._tightened(pose(given, wanted=slice(None)), budget)
        beliefs, bound = np.exp(tree.log_beliefs()), min(bound, tree.bound)
        return Estimate(beliefs, bound, "upper bound", tree.converged, tree.iterations)

    def _tightened(self, problem: Problem, budget: Budget) -> BucketTree:
        tree = BucketTree(problem, self.cells, budget)
        tree.tighten(self.max_iter, self.tol, budget.part(0.8))
        return tree

    def search(self, given: Given, budget: Budget) -> Found:
        problem = pose(lowered_within(given, budget), maximized=slice(None))
        found = self.best_guess(BucketTree(problem, self.cells, budget, maximize=True), budget)
        if found.log_value == -inf:
            return repaired(conditioned(given).log_graph(), found, budget)
        return found

    def best_guess(self, tree: BucketTree, budget: Budget) -> Found:
        """Tighten a maximising tree, and keep the best of the states that it suggests."""
        best, keys = Found(np.empty(0, np.int64), -inf), budget.keys(len(tree.problem.sizes) + 1)
        count = 1 if tree.whole else min(tree.draws_in_a_block, _MOST_GUESSES)
        for _ in tree.tightening(self.max_iter, self.tol, budget):
            # The greedy choice can meet a dead end that a random one avoids.
            for states, values, _ in (
                tree.choose(),
                tree.choose(count, keys, count * tree.iterations),
            ):
                if values.max() > best.log_value or not len(best.states):
                    best = Found(states[:, values.argmax()].copy(), float(values.max()))
            if best._replace(upper_bound=tree.bound).optimal:
                tree.converged = True
        return Found(best.states, best.log_value, tree.bound, tree.converged, tree.iterations)
