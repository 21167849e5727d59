"""The tables of a factor graph laid end to end, so that all their cells are one vector."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, Records, code_type, frozen, starts
from sepset.factors.group import FactorGroup
from sepset.inference.exact.packing import Packed
from sepset.kernels.factor_counts import count_cells
from sepset.resources import one_blas_thread

_ROWS_IN_A_BLOCK = 1024
_VISITS_IN_A_CALL = 1 << 25
_PRODUCTS_IN_A_VISIT = 100


class Layout(NamedTuple):
    """A group of factors without its numbers."""

    scopes: Integers
    shape: tuple[int, ...]
    shared: bool
    """Whether one table serves them all, whose counts then add up over the factors."""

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

    @cached_property
    def uses(self) -> Integers:
        """For each table, how many factors it serves."""
        each = [len(layout.scopes) // layout.tables for layout in self.layouts]
        return np.repeat(np.array(each, np.int64), self.stacked)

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
        return Packed.covering(self.cardinalities, self.groups(logs))

    def counts(self, codes: Codes, weights: Floats) -> Floats:
        """The weight of the rows in each cell; a factor skips those with a gap in its scope."""
        counts, rows = np.zeros(self.cells), codes.shape[1]
        work, weights = np.empty(_ROWS_IN_A_BLOCK, np.int64), frozen(weights)
        codes = frozen(codes if codes.dtype == np.int8 else codes.astype(np.int32, copy=False))
        step = _VISITS_IN_A_CALL // max(rows, 1) + 1
        for layout, start in zip(self.layouts, self.group_starts.tolist(), strict=False):
            if _dense_pairs(layout, len(codes), rows):
                pairs = _pair_counts(layout, codes, weights)
                counts[start : start + pairs.size] = pairs.ravel()
                continue
            shape, stride = np.array(layout.shape), 0 if layout.shared else prod(layout.shape)
            for first in range(0, len(layout.scopes), step):
                scopes, own = layout.scopes[first : first + step], counts[start + first * stride :]
                count_cells(frozen(scopes), shape, stride, codes, weights, work, own)
        return counts


def _dense_pairs(layout: Layout, variables: int, rows: int) -> bool:
    """Whether it is quicker to count every pair of states, as a product of matrices."""
    products = (variables * max(layout.shape)) ** 2
    dense = len(layout.shape) == 2 and products < _PRODUCTS_IN_A_VISIT * len(layout.scopes)
    return dense and not layout.shared and rows >= _PRODUCTS_IN_A_VISIT


def _pair_counts(layout: Layout, codes: Codes, weights: Floats) -> Floats:
    states = np.arange(max(layout.shape), dtype=code_type(max(layout.shape)))[:, None, None]
    both, once = np.zeros((len(states) * len(codes),) * 2), (weights == 1).all()
    with one_blas_thread():
        for first in range(0, len(weights), _ROWS_IN_A_BLOCK):
            block = slice(first, first + _ROWS_IN_A_BLOCK)
            # Single precision holds a block's whole numbers exactly.
            held = (codes[:, block] == states).reshape(len(both), -1).astype(np.float32)
            both += held @ held.T if once else (held * weights[block]) @ held.T
    by_variables = both.reshape(len(states), len(codes), len(states), len(codes))
    (one, other), (height, width) = layout.scopes.T, layout.shape
    return by_variables[:height, one, :width, other]
