"""The least coordinates of a pairwise model: a slot for every state but each variable's commonest.

With x for a row's indicators of its slots, the log mass is x'Ax/2 for a symmetric matrix A. The
last slot is in every row, so that the last row of A holds the fields.
"""

from typing import Any

import numpy as np
from scipy import sparse

from sepset.arrays import Codes, Floats, Integers, starts
from sepset.kernels.pairwise import WIDTH_STEP
from sepset.learning.log_linear.cell_counts import state_counts


class Slots:
    """Variables go in quartets, whose slots are interleaved so that a vector serves all four."""

    def __init__(self, cardinalities: Integers, counts: Floats) -> None:
        """`counts` has the weight of each state, those of all variables being laid end to end."""
        self.firsts, self.counts = starts(cardinalities), counts
        self.variable_of = variable = np.repeat(np.arange(len(cardinalities)), cardinalities)
        """For each state."""
        ranks = np.argsort(np.lexsort((-counts, variable))) - self.firsts[variable]
        self.commonest, self.states = np.flatnonzero(ranks == 0), np.flatnonzero(ranks)
        order = np.argsort(-cardinalities, kind="stable")[: np.count_nonzero(cardinalities > 1)]
        self.quartets = starts(4 * (cardinalities[order[::4]] - 1))
        """Where the slots of each start, followed by the end."""
        self.width = int(self.quartets[-1] // WIDTH_STEP + 1) * WIDTH_STEP
        origins = np.zeros(len(cardinalities), np.int64)
        origins[order] = self.quartets[np.arange(len(order)) // 4] + np.arange(len(order)) % 4
        self.used = origins[variable[self.states]] + 4 * (ranks[self.states] - 1)
        """The slots of `states`. The others are padding, but for the last."""
        self.slot_of = np.full(len(counts), -1, np.int32)
        self.slot_of[self.states] = self.used
        self.owners = np.full(self.width, -1)
        """For each slot its variable, or -1."""
        self.owners[self.used] = variable[self.states]

    @classmethod
    def of_rows(cls, cardinalities: Integers, codes: Codes, weights: Floats) -> "Slots":
        return cls(cardinalities, state_counts(cardinalities, codes, weights))

    def selection(self) -> Any:
        """The matrix from the indicators of all states, followed by a 1, to those of the slots."""
        return self._by_slot_and_state(self.used, self.states, 1.0, [self.width - 1], [-1])

    def contrasts(self) -> Any:
        """The transpose of the matrix that goes the other way."""
        commonest, last = self.commonest[self.variable_of[self.states]], self.width - 1
        return self.selection() + self._by_slot_and_state(
            self.used, commonest, -1.0, [last] * len(self.commonest), self.commonest
        )

    def _by_slot_and_state(
        self, slots: Integers, states: Integers, value: float, *ones: Any
    ) -> Any:
        size = len(self.counts) + 1
        places = np.append(slots, ones[0]), np.append(states, ones[1]) % size
        values = np.append(np.full(len(slots), value), np.ones(len(ones[0])))
        return sparse.csr_array((values, places), (self.width, size))

    def standardization(self, shrinkage: float = 0.0, whiten: bool = True) -> Any:
        """The matrix that gives each slot the mean 0 and the variance 1, and keeps the last.

        With `whiten`, those of one variable are also uncorrelated. Variances are taken to be
        greater by `shrinkage`, and a state that no row holds needs some.
        """
        totals = np.add.reduceat(self.counts, self.firsts[:-1])
        shares, sizes = self.counts / totals[self.variable_of], np.diff(self.firsts) - 1
        entries, last = [([1.0], [self.width - 1], [self.width - 1])], self.width - 1
        for size in np.unique(sizes[sizes > 0]).tolist():
            states = self.states[sizes[self.variable_of[self.states]] == size].reshape(-1, size)
            means, slots, eye = shares[states][:, :, None], self.slot_of[states], np.eye(size)
            covariances = (means + shrinkage) * eye - means * means.transpose(0, 2, 1)
            spreads, axes = np.linalg.eigh(covariances if whiten else covariances * eye)
            roots = axes / np.sqrt(spreads[:, None]) @ axes.transpose(0, 2, 1)
            columns = np.append(slots, np.full((len(slots), 1), last), axis=1)
            block = np.append(roots, -roots @ means, axis=2)
            entries.append(np.broadcast_arrays(block, slots[:, :, None], columns[:, None]))  # type: ignore[arg-type]
        values, *places = (np.concatenate(each, None) for each in zip(*entries, strict=True))
        return sparse.csr_array((values, tuple(places)), (self.width, self.width))


def congruent(change: Any, matrix: Floats) -> Floats:
    """`change @ matrix @ change.T`, transposed, which is quicker when `change` is sparse."""
    return change @ (change @ matrix).T  # type: ignore[no-any-return]
