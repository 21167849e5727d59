"""Tables as sums of effects: a constant, main effects and interactions.

A change of basis along each axis leaves one effect in each cell. It is that of the cell's variables
that are not at their first state, and other tables on those variables hold it too.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Flags, Integers, starts
from sepset.learning.log_linear.parameters import Parameters


class Axis(NamedTuple):
    """The lines of cells that run along one axis of their tables."""

    lines: Any
    """A sparse matrix of ones, by line and weight."""
    states: Integers
    """For each of its entries, the position of its state among those of all variables."""
    first: Flags
    """For each of its entries, whether it begins a line."""

    def with_entries(self, entries: Any) -> Any:
        return sparse.csr_array((entries, self.lines.indices, self.lines.indptr), self.lines.shape)


class Effects:
    """Those of the free tables that are not shared. Vectors have an item for each weight."""

    def __init__(self, parameters: Parameters) -> None:
        tables, count = parameters.tables, len(parameters.start)
        weight_of = np.full(tables.cells, -1)
        weight_of[parameters.cells[parameters.cells >= 0]] = np.flatnonzero(parameters.cells >= 0)
        firsts = starts(tables.cardinalities)
        found: dict[int, list[tuple[Integers, Integers]]] = {}
        for layout, own in zip(tables.layouts, tables.split(weight_of), strict=True):
            for axis, size in enumerate(layout.shape):
                if own.flat[0] >= 0 and len(own) == len(layout.scopes):
                    lines = np.moveaxis(own, axis + 1, -1).reshape(-1, size)
                    states = firsts[layout.scopes[:, axis]].repeat(len(lines) // len(own))
                    found.setdefault(axis, []).append((lines, states[:, None] + np.arange(size)))
        self.axes = [_axis(each, count) for each in found.values()]
        # An effect is known by the sum of its states' random marks.
        marks = np.random.default_rng(0).integers(1, 2**63, firsts[-1])
        sums = np.zeros(count, np.int64)
        for lines, states, first in self.axes:
            sums[lines.indices] += np.where(first, 0, marks[states])
        self.numbers: Integers = np.unique(sums, return_inverse=True)[1]
        """The same for the weights that stand for the same effect."""
        self.constant: Flags = sums == 0
        """Whether a weight stands for a table's constant, or is in no such table."""


def _axis(groups: list[tuple[Integers, Integers]], count: int) -> Axis:
    weights, states = (np.concatenate(each, axis=None) for each in zip(*groups, strict=True))
    bounds = starts(np.concatenate([np.full(*lines.shape) for lines, _ in groups]))
    first = np.zeros(len(weights), bool)
    first[bounds[:-1]] = True
    lines = sparse.csr_array((np.ones(len(weights)), weights, bounds), (len(bounds) - 1, count))
    return Axis(lines, states, first)
