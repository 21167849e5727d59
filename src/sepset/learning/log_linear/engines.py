"""Expected counts from an approximate engine."""

from collections import deque
from contextlib import suppress
from dataclasses import replace
from math import ceil

import numpy as np

from sepset.arrays import Codes, Floats
from sepset.errors import TooLargeError
from sepset.inference.exact.problem import Given
from sepset.inference.factor_marginals import factor_marginals
from sepset.inference.methods import Budget, Estimate, Method
from sepset.inference.sampling.driver import ChainMethod
from sepset.learning.log_linear.exact import ExactCounts
from sepset.learning.log_linear.likelihood import Counts
from sepset.learning.log_linear.tables import Tables

_MOST_BYTES_FOR_EXACT_ROWS = 1 << 26
_RUNS_JUDGED = 9


class Engine:
    """A `Counter`. What rows leave empty is seldom wide, so that is summed exactly if it can be."""

    def __init__(self, method: Method, budget: Budget, has_objective: bool) -> None:
        self._method, self._budget = method, budget
        self._judged = 1 if has_objective else _RUNS_JUDGED
        self._verdicts: list[deque[bool]] = []

    @property
    def converged(self) -> bool:
        """Whether the engine itself did in its last run; or, where chance has a part, in most."""
        return all(2 * sum(each) > len(each) for each in self._verdicts if each)

    def __call__(self, tables: Tables, codes: Codes, weights: Floats) -> Counts:
        if codes.max() >= 0:
            with suppress(TooLargeError):
                memory = min(self._budget.memory, _MOST_BYTES_FOR_EXACT_ROWS)
                return ExactCounts(tables, codes, weights, memory)
        random = np.random.default_rng(self._budget.seed)
        self._verdicts.append(verdicts := deque[bool](maxlen=self._judged))

        def counts(logs: Floats) -> tuple[Floats, float]:
            packed, total, log_mass, settled = tables.packed(logs), np.zeros(len(logs)), 0.0, True
            for row, weight in zip(codes.T, weights, strict=True):
                seen = np.flatnonzero(row >= 0)
                given = Given(packed, dict(zip(seen.tolist(), row[seen].tolist(), strict=True)))
                budget = replace(self._budget, seed=int(random.integers(2**63)))
                own, found = self._run(tables, given, budget)
                total += weight * own
                log_mass += weight * (found.log_z or 0.0)
                settled = settled and found.converged
            verdicts.append(settled or getattr(self._method, "tol", None) == 0)
            return total, log_mass

        return counts

    def _run(self, tables: Tables, given: Given, budget: Budget) -> tuple[Floats, Estimate]:
        if isinstance(method := self._method, ChainMethod):
            number = method.chains * ceil(method.sweeps / method.thin)
            draws, found = method.draws(given, number, len(tables.cardinalities), budget)
            return tables.counts(draws, np.full(number, 1 / number)), found
        marginals, found = factor_marginals(method, given, budget)
        pairs = zip(tables.layouts, marginals, strict=False)
        counts = [each.sum(axis=1) if layout.shared else each.T for layout, each in pairs]
        return np.concatenate(counts, axis=None), found
