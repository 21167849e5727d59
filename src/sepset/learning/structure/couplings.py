"""The couplings that a search for a Markov network may use, and their pseudo-likelihood."""

import numpy as np
from scipy.sparse.linalg import spsolve

from sepset.arrays import Codes, Flags, Floats, Integers
from sepset.inference.exact.row_groups import distinct_rows
from sepset.learning.log_linear.pseudo_dense import DenseRows
from sepset.learning.log_linear.slots import Slots, congruent
from sepset.learning.penalized import Moments


class Couplings:
    """A vector of couplings between standardised states, with the fields, in penalised groups.

    Group 0 holds the fields. The others are whole edges, or without `group` single couplings.
    """

    def __init__(self, slots: Slots, allowed: Flags, group: bool) -> None:
        """`allowed` is by two variables. Each state must occur in the rows."""
        self.slots, owners, count = slots, slots.owners, len(allowed)
        self._standard = slots.standardization(whiten=group)
        self._transposed = self._standard.T.tocsr()
        one, other = np.nonzero(np.pad(np.triu(allowed, 1), (0, 1))[owners][:, owners])
        pairs = owners[one] * count + owners[other]
        keys = pairs if group else np.arange(len(pairs))
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        self.groups = np.append(groups + 1, np.zeros(len(slots.used), np.int64))
        self.sizes = np.bincount(self.groups)
        self.pairs = np.append(0, pairs[firsts])
        """For each group, its place in a flattened matrix over two variables."""
        fields = (slots.width - 1) * slots.width + slots.used
        self._entries = np.append(one * slots.width + other, fields)

    def independent(self) -> Floats:
        """The weights under which each variable has its own frequencies."""
        slots, weights = self.slots, np.zeros(len(self.groups))
        commonest = slots.commonest[slots.variable_of[slots.states]]
        logs = np.log(slots.counts[slots.states] / slots.counts[commonest])
        weights[self.groups == 0] = spsolve(self._standard[slots.used][:, slots.used], logs)
        return weights

    def matrix(self, weights: Floats) -> Floats:
        """The same model over the plain slots."""
        half = np.zeros((self.slots.width, self.slots.width))
        half.put(self._entries, weights)
        return congruent(self._transposed, half + half.T)

    def moments(self, codes: Codes, weights: Floats) -> Moments:
        """Half the mean pseudo-log-likelihood, since each coupling is in two conditionals.

        Its slope in a coupling, at `independent`, is the correlation of the two states.
        """
        rows, scale = DenseRows(self.slots, *distinct_rows(codes, weights)), 0.5 / weights.sum()

        def moments(couplings: Floats) -> tuple[float, Floats]:
            value, slopes = rows(self.matrix(couplings))
            return scale * value, scale * congruent(self._standard, slopes).take(self._entries)

        return moments

    def redraw(
        self, codes: Codes, gaps: Flags, weights: Floats, random: np.random.Generator
    ) -> None:
        """A Gibbs sweep over the cells that were empty, in place."""
        slots = self.slots
        by_states = congruent(slots.selection().T, self.matrix(weights))
        for variable in np.flatnonzero(gaps.any(axis=1)):
            rows, own = (
                np.flatnonzero(gaps[variable]),
                slice(*slots.firsts[variable : variable + 2]),
            )
            logs: Floats = by_states[-1, own] + random.gumbel(
                size=(len(rows), own.stop - own.start)
            )
            others: Integers = np.unique(slots.variable_of[by_states[:-1, own].any(axis=1)])
            for other in others:
                logs += by_states[slots.firsts[other] + codes[other, rows], own]
            codes[variable, rows] = logs.argmax(axis=1)
