"""Marginals below gates that the evidence does not need, found when they are first read.

Each such gate can double a sweep, so all at once may be hopeless, as for thousands of findings.
One at a time is quadratic along a chain. So they come in batches that double while that is cheap.
"""

from functools import cached_property
from itertools import islice

import numpy as np

from sepset.arrays import Floats
from sepset.inference.exact import sums
from sepset.inference.exact.division import overhead_cells
from sepset.inference.exact.ordering import greedy_order
from sepset.inference.exact.problem import Given, pose
from sepset.inference.exact.softmaxes import Softmaxes
from sepset.kernels.ordering import RANKED, WEIGHTED_MIN_FILL

_FEW_LINKS, _CHEAP_CELLS = 20_000, 1 << 26
_BYTES_FOR_A_CELL = 64
_FEW_SOFTMAX_CELLS = 1 << 20


class Postponed:
    """Divides the wanted marginals of a network with gates into those for `now` and `later`."""

    def __init__(self, given: Given, wanted: list[int] | None, memory: float) -> None:
        gates, count = given.packed.gates, len(given.packed.cardinalities)
        assert gates
        self._given, self._memory, self._batch_size = given, memory, 1
        asked = list(range(count)) if wanted is None else wanted
        seen = given.packed.behind_evidence(given.observed, given.intervened)
        later = gates.below_gates(seen) & np.isin(np.arange(count), asked)
        self._most_cells = min(
            2 * given.softmax_cells() + _FEW_SOFTMAX_CELLS, Softmaxes.most_cells(memory)
        )
        if given.softmax_cells(asked) <= self._most_cells and (
            later.sum() < 2
            or (
                gates.link_count(gates.ancestors(asked, given.intervened) & ~seen) < _FEW_LINKS
                and self._is_cheap(given, asked, _CHEAP_CELLS)
            )
        ):
            later[:] = False
        self.now = [variable for variable in asked if not later[variable]]
        self.later = [variable for variable in gates.order if later[variable]]
        self._waiting = dict.fromkeys(self.later)
        self._found: dict[int, Floats] = {}

    def marginal(self, variable: int) -> Floats:
        """P(variable | evidence), for one of those left for later."""
        if variable not in self._found:
            given, batch = self._take(variable)
            probabilities = sums.marginals(given, batch, self._memory)[0]
            firsts = given.packed.state_starts
            for each in batch:
                own = probabilities[firsts[each] : firsts[each + 1]].copy()
                own.setflags(write=False)
                self._found.setdefault(each, own)
        return self._found[variable]

    def batches(self) -> list[list[int]]:
        """The batches that reading all of `later` in turn would compute."""
        return [self._take(each)[1] for each in self.later if each in self._waiting]

    def _take(self, variable: int) -> tuple[Given, list[int]]:
        """A batch that holds this variable, and the model lowered for it."""
        self._waiting.pop(variable, None)
        batch = [variable, *islice(self._waiting, self._batch_size - 1)]
        growth = 2
        while len(batch) > 1 and self._given.softmax_cells(batch) > self._most_cells:
            batch, growth = batch[: len(batch) // 2], 1
        given = self._given.lowered(batch, memory=self._memory)
        while len(batch) > 1 and not self._is_cheap(given, batch, self._worth(len(batch))):
            batch, growth = batch[: len(batch) // 2], 1
            given = self._given.lowered(batch)
        for each in batch:
            self._waiting.pop(each, None)
        self._batch_size = growth * len(batch)
        return given, batch

    def _worth(self, count: int) -> float:
        """The cells below which so many marginals are clearly quicker together than apart."""
        return count * overhead_cells(self._given) / 4 + 2 * self._cells_of_evidence

    @cached_property
    def _cells_of_evidence(self) -> float:
        return min(greedy_order(pose(self._given)).cells, _CHEAP_CELLS)

    def _is_cheap(self, given: Given, wanted: list[int], cells: float) -> bool:
        problem, limit = pose(given, wanted=wanted), min(cells, self._memory / _BYTES_FOR_A_CELL)
        orders = (greedy_order(problem, each, limit=limit) for each in (RANKED, WEIGHTED_MIN_FILL))
        return any(order.cells < limit for order in orders)
