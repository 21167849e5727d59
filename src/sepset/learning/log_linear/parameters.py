"""What is free in each kind of undirected model, as weights on features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Integers, starts
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.learning.log_linear.tables import Layout, Tables


class Piece(NamedTuple):
    """A group of factors, whose logs are `base + matrix @ weights` but for a constant each."""

    layout: Layout
    matrix: Any
    """By cell and weight."""
    base: Floats
    start: Floats
    rebuild: Callable[[Floats, Floats], FactorGroup]
    """From the weights and the logs."""
    plain: bool = False
    """Whether each weight is the log of one cell."""


def free_tables(group: FactorGroup, tied: bool = True) -> Piece:
    """A weight for each cell. A zero stays, unless it is lifted from the base."""
    logs = group.log_tables
    if not tied:
        logs = np.broadcast_to(logs, (len(group), logs.shape[1]))
    layout, allowed = Layout(group.scopes, group.shape, len(logs) == 1), logs.ravel() > -np.inf

    def rebuild(_: Floats, logs: Floats) -> FactorGroup:
        return FactorGroup(group.scopes, logs, shape=group.shape, log=True)

    base, start = np.where(allowed, 0.0, -np.inf), np.where(allowed, logs.ravel(), 0.0)
    return Piece(layout, sparse.eye_array(logs.size, format="csr"), base, start, rebuild, True)


def fixed_tables(group: FactorGroup, weights: int = 0) -> Piece:
    """Tables that none of so many weights changes."""
    layout, logs = Layout(group.scopes, group.shape, group.shared), group.log_tables.ravel()
    return Piece(
        layout, sparse.csr_array((len(logs), weights)), logs, np.empty(0), lambda *_: group
    )


def group_piece(group: FactorGroup, tied: bool) -> Piece:
    """The couplings of an Ising or Potts model; otherwise the tables, under any weights."""
    if not isinstance(group, WeightedGroup):
        return free_tables(group, tied)
    logs, scopes = group.logs, group.scopes
    weights = group.weights if tied else np.broadcast_to(group.weights, len(group))
    layout = Layout(scopes, group.shape, len(weights) == 1)
    pattern = np.where(np.eye(len(logs)), logs[0, 0], logs[0, -1])
    if np.isfinite(logs).all() and (logs == pattern).all() and np.ptp(logs):
        matrix = sparse.kron(sparse.eye_array(len(weights)), (logs - logs.min()).reshape(-1, 1))
        base = np.zeros(matrix.shape[0])
        return Piece(layout, matrix, base, weights, lambda new, _: WeightedGroup(scopes, logs, new))
    if not tied:
        return free_tables(group, tied)
    forbidden = logs.ravel() == -np.inf
    return Piece(
        layout,
        sparse.kron(weights[:, None], sparse.diags_array(1.0 - forbidden)),
        group.weighted(np.where(forbidden, -np.inf, 0.0)).ravel(),
        np.where(forbidden, 0.0, logs.ravel()),
        lambda new, _: WeightedGroup(
            scopes, np.where(forbidden, -np.inf, new).reshape(logs.shape), weights
        ),
    )


@dataclass(frozen=True, eq=False)
class Parameters:
    """A `Design` that is a sparse matrix."""

    tables: Tables
    matrix: Any
    base: Floats
    start: Floats
    cells: Integers
    """For each weight, the one cell whose log it is, or -1."""

    @classmethod
    def of(cls, cardinalities: Integers, pieces: Sequence[Piece]) -> "Parameters":
        """Each piece has weights of its own."""
        first, *others = (
            cls(Tables(cardinalities, [layout]), matrix, base, start, cells)
            for layout, matrix, base, start, _, plain in pieces
            for cells in [np.arange(len(start)) if plain else np.full(len(start), -1)]
        )
        return first.joined(*others)

    def joined(self, *others: "Parameters") -> "Parameters":
        """With the tables and the weights of others, on the same variables, after its own."""
        every = self, *others
        layouts = [layout for each in every for layout in each.tables.layouts]
        firsts = starts(np.array([each.tables.cells for each in every]))
        cells = [
            np.where(e.cells < 0, -1, e.cells + first)
            for e, first in zip(every, firsts, strict=False)
        ]
        return Parameters(
            Tables(self.tables.cardinalities, layouts),
            sparse.block_diag([sparse.coo_array(each.matrix) for each in every], "csr"),
            np.concatenate([each.base for each in every]),
            np.concatenate([each.start for each in every]),
            np.concatenate(cells),
        )

    @property
    def separate(self) -> bool:
        """Whether each factor has a table of its own, and each cell a weight."""
        own = self.tables.factors == len(self.tables.sizes)
        return own and np.array_equal(self.cells, np.arange(self.tables.cells))

    def logs(self, weights: Floats) -> Floats:
        return self.base + self.matrix @ weights  # type: ignore[no-any-return]

    def totals(self, counts: Floats) -> Floats:
        return self._transposed @ counts  # type: ignore[no-any-return]

    @cached_property
    def _transposed(self) -> Any:
        return self.matrix.T.tocsr()

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """For each feature, its range in one factor at most, and summed over all the factors."""
        entries, tables = self._transposed, self.tables
        table = np.searchsorted(tables.starts, entries.indices, "right") - 1
        feature = np.repeat(np.arange(len(self.start)), np.diff(entries.indptr))
        firsts = np.flatnonzero(np.diff(table, prepend=-1) | np.diff(feature, prepend=-1))
        widest, total = np.zeros((2, len(self.start)))
        if len(firsts):
            high, low = (each.reduceat(entries.data, firsts) for each in (np.maximum, np.minimum))
            spans = high.clip(min=0) - low.clip(max=0)
            np.maximum.at(widest, feature[firsts], spans)
            np.add.at(total, feature[firsts], spans * tables.uses[table[firsts]])
        return np.where(widest > 0, widest, 1.0), np.where(total > 0, total, 1.0)

    def rebuilt(self, pieces: Sequence[Piece], weights: Floats) -> list[FactorGroup]:
        """The groups of the pieces that `of` was given."""
        own = np.split(weights, starts(np.array([len(piece.start) for piece in pieces]))[1:-1])
        logs = np.split(self.logs(weights), self.tables.group_starts[1:-1])
        return [piece.rebuild(*parts) for piece, *parts in zip(pieces, own, logs, strict=True)]
