"""Coordinates in which the pseudo-likelihood of free pairwise tables is nearly round.

Full tables have more cells than the model has parameters. Of all the tables of one distribution,
an L2 penalty prefers those of least norm, so the search keeps to them and loses nothing.
"""

from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Integers
from sepset.learning.log_linear.optimum import Basis, Weights
from sepset.learning.log_linear.pseudo_pairs import PairMoments
from sepset.learning.log_linear.slots import congruent
from sepset.learning.log_linear.tables import Tables

_FLOPS_IN_AN_ADDITION = 50
_WIDEST_ALWAYS_TURNED = 128
_LEAST_SPREAD = 0.5
"""Added to each eigenvalue, since the small ones say least about the Hessian at the optimum."""
_STRESS = 1.2
"""The large ones count for more there, as rows with many rare states are the least predictable."""


def preconditioned(weights: Weights, tables: Tables, pairs: PairMoments) -> Weights:
    """The same search in a better basis. Each weight is the log of a cell, with one L2 penalty."""
    slots, side = pairs.rows.slots, pairs.side
    rows = float(pairs.rows.gram[-1, -1])
    centring, least_norm = _centring(slots.variable_of), _least_norm(tables, pairs)
    if not weights.start.any():
        independent = np.zeros((side, side))
        independent[-1, :-1] = centring.T.dot(
            np.append(np.log(slots.counts + rows / (rows + 1)), 0)
        )[:-1]
        weights = replace(weights, start=least_norm @ independent.ravel())

    # Between rare states the penalty bends the objective more than the rows do.
    standard = slots.standardization(sqrt((float(weights.c2) + 1) / max(rows, 1)))
    forward = (standard @ slots.selection() @ centring).tocsr()
    backward, gathering, free = forward.T.tocsr(), least_norm.T, _free_entries(pairs)
    turn = _Turn(congruent(standard, pairs.rows.gram) / rows, free, rows, pairs.rows.work)

    def to_weights(x: Floats) -> Floats:
        return least_norm @ congruent(backward, turn.symmetric(turn(x))).ravel()  # type: ignore[no-any-return]

    def transposed(gradient: Floats) -> Floats:
        slopes = congruent(forward, (gathering @ gradient).reshape(side, side))
        return turn((slopes + slopes.T).take(free))

    return replace(weights, basis=Basis(to_weights, transposed))


def _centring(variable_of: Integers) -> Any:
    """From indicators of states less their mean over each variable, and a 1, to the plain ones."""
    count, shares = len(variable_of), 1 / np.bincount(variable_of)
    members = sparse.csr_array((np.ones(count), (variable_of, np.arange(count))))
    less_means = sparse.eye_array(count) - members.T @ sparse.diags_array(shares) @ members
    return sparse.block_array([[less_means, shares[variable_of, None]], [None, [[1.0]]]])


def _free_entries(pairs: PairMoments) -> Integers:
    """Those above the diagonal of the matrix of couplings that some table can change."""
    slots = pairs.rows.slots
    # The last slot stands for one more variable, and the padding for another.
    constant = len(slots.firsts) - 1
    one, other = (np.append(slots.variable_of, constant)[states] for states in pairs.states)
    linked = np.zeros((constant + 2, constant + 2), bool)
    linked[one, other] = linked[other, one] = linked[one, constant] = linked[other, constant] = True
    owners = np.append(slots.owners[:-1], constant)
    return np.flatnonzero(np.triu(linked[owners][:, owners], 1))


class _Turn:
    """Multiplies by the inverse square root of the Hessian where all couplings are zero.

    With C for the slots' correlations, that Hessian takes the couplings A to rows (AC + CA), which
    the eigenvectors of C make diagonal.
    """

    def __init__(self, correlations: Floats, free: Integers, rows: float, work: int) -> None:
        self._free, self._width, self._scale = free, len(correlations), 1 / sqrt(rows)
        self._axes = None
        if (
            self._width <= _WIDEST_ALWAYS_TURNED
            or 16 * self._width**3 < _FLOPS_IN_AN_ADDITION * work
        ):
            inner = correlations[:-1, :-1]
            np.fill_diagonal(inner, 1.0)
            spreads, self._axes = np.linalg.eigh(inner)
            spreads = (spreads.clip(0) + _LEAST_SPREAD) ** _STRESS
            self._gains = 1 / np.sqrt(spreads + spreads[:, None])

    def symmetric(self, x: Floats) -> Floats:
        matrix = np.zeros((self._width, self._width))
        matrix.put(self._free, x)
        return matrix + matrix.T

    def __call__(self, x: Floats) -> Floats:
        if (axes := self._axes) is None:
            return self._scale * x
        matrix = self.symmetric(x)
        matrix[:-1, :-1] = axes @ (axes.T @ matrix[:-1, :-1] @ axes * self._gains) @ axes.T
        return self._scale * matrix.take(self._free)


def _least_norm(tables: Tables, pairs: PairMoments) -> Any:
    """From a matrix over the states, whose blocks and last row are centred, to the cells."""
    (one, other), side = pairs.states, pairs.side
    paired = np.flatnonzero(other < side - 1)
    entries = np.minimum(one, other)[paired] * side + np.maximum(one, other)[paired]
    # Tables on one pair share its couplings, and all cells of a state share its field.
    cells, states = np.concatenate([pairs.cells, paired]), np.concatenate([one, other[paired]])
    sizes = tables.cardinalities[pairs.rows.slots.variable_of[states]]
    # A table takes the less of a field, the more of its cells would have to hold it.
    shares = sizes / np.repeat(tables.sizes, tables.sizes)[cells]
    shares /= np.bincount(states, shares**2)[states]
    values = np.concatenate([1 / np.bincount(entries)[entries], shares])
    places = np.append(paired, cells), np.append(entries, (side - 1) * side + states)
    return sparse.csr_array((values, places), (tables.cells, side**2))
