"""The tables of a factor graph laid end to end, so that all their cells are one vector."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, Records, frozen, starts
from sepset.factors.group import FactorGroup
from sepset.inference.exact.packing import Packed
from sepset.learning.log_linear.cell_counts import cell_counts


class Layout(NamedTuple):
    """A group of factors without its numbers."""

    scopes: Integers
    shape: tuple[int, ...]
    shared: bool
    """Whether one table serves them all, whose counts then add up over the factors."""

    def squeezed(self) -> "Layout":
        """The same cells, without the variables that have one state."""
        axes = [axis for axis, size in enumerate(self.shape) if size > 1] or [0]
        return Layout(self.scopes[:, axes], tuple([self.shape[a] for a in axes]), self.shared)

    @property
    def tables(self) -> int:
        return 1 if self.shared else len(self.scopes)


class Tables:
    """Logs, counts and gradients are vectors with an item for each cell, group by group."""

    def __init__(self, cardinalities: Integers, layouts: Sequence[Layout]) -> None:
        """Each layout has at least one factor, on at least one variable."""
        self.cardinalities, self.layouts = cardinalities, tuple(layouts)
        self.stacked = np.array([layout.tables for layout in layouts], np.int64)
        cells = np.array([prod(layout.shape) for layout in layouts], np.int64)
        self.group_starts = starts(self.stacked * cells)
        self.sizes = np.repeat(cells, self.stacked)
        """The cells of each table."""
        self.starts = starts(self.sizes)
        """Where each table starts, followed by the end."""
        self.cells = int(self.starts[-1])
        self.factors = sum(len(layout.scopes) for layout in layouts)
        self.grid_shape: tuple[int, int] | None = None
        """That of a grid, by which one that is too wide is refused at once."""

    @cached_property
    def uses(self) -> Integers:
        """For each table, how many factors it serves."""
        each = [len(layout.scopes) // layout.tables for layout in self.layouts]
        return np.repeat(np.array(each, np.int64), self.stacked)

    @property
    def even_counts(self) -> Floats:
        """Those of one row that is spread evenly over each factor's cells."""
        return np.repeat(self.uses / self.sizes, self.sizes)

    def split(self, cells: Records) -> list[Records]:
        """A view for each group, by table and then by the axes of its shape."""
        ends = self.group_starts.tolist()
        return [
            cells[first:end].reshape(-1, *layout.shape)
            for layout, first, end in zip(self.layouts, ends, ends[1:], strict=False)
        ]

    def peaks(self, logs: Floats) -> Floats:
        """The greatest of each table."""
        return np.maximum.reduceat(logs, self.starts[:-1]) if self.cells else logs

    def groups(self, logs: Floats) -> list[FactorGroup]:
        """The factors with these logs, which are not copied."""
        return [
            FactorGroup.of_checked_logs(layout.scopes, tables)
            for layout, tables in zip(self.layouts, self.split(logs), strict=True)
        ]

    def packed(self, logs: Floats) -> Packed:
        """The same for the engines. Its first entries are the cells, in order."""
        packed = Packed.covering(self.cardinalities, self.groups(logs))
        packed.grid_shape = self.grid_shape
        return packed

    def counts(self, codes: Codes, weights: Floats) -> Floats:
        """The weight of the rows in each cell; a factor skips those with a gap in its scope."""
        codes = frozen(codes if codes.dtype == np.int8 else codes.astype(np.int32, copy=False))
        counts = [cell_counts(*layout, codes, weights) for layout in self.layouts]
        return np.concatenate([np.empty(0), *counts], axis=None)
