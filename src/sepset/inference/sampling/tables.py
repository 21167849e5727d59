"""The range of each factor's logs, and tables whose zeros are only penalties."""

from typing import NamedTuple, TypeVar

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.kernels.backtracking import FORBIDDEN
from sepset.kernels.log_graph import LogGraph

Array = TypeVar("Array", Flags, Floats)


class Ranges(NamedTuple):
    """With an item for each factor."""

    spans: Floats
    """Its greatest log less its least, zeros apart."""
    hard: Flags
    """Whether it has a zero."""


def ranges(graph: LogGraph) -> Ranges:
    """A shared table is read once."""
    tables, bounds = _tables(graph)
    least, greatest = _extremes(graph, bounds)
    hard = _over_tables(np.logical_or, graph.entries <= FORBIDDEN, bounds)
    return Ranges((greatest - least)[tables] * np.abs(graph.factors["weight"]), hard[tables])


def softened(graph: LogGraph, penalty: float) -> Floats:
    """The entries, with each zero about `penalty` below the least other log of its factor."""
    zeros = np.flatnonzero(graph.entries <= FORBIDDEN)
    if not len(zeros) or not len(graph.factors):
        return graph.entries
    tables, bounds = _tables(graph)
    weights = np.bincount(tables, np.abs(graph.factors["weight"])) / np.bincount(tables)
    floors, entries = _extremes(graph, bounds)[0] - penalty / weights, graph.entries.copy()
    entries[zeros] = floors[np.searchsorted(bounds[::2], zeros, "right") - 1]
    return entries


def around_variables(graph: LogGraph, values: Floats) -> Floats:
    """For each variable, the sum of a number over its factors."""
    count = len(graph.state_starts) - 1
    holders = np.repeat(np.arange(count), np.diff(graph.membership_starts))
    return np.bincount(holders, values[graph.memberships], count).astype(np.float64)


def _tables(graph: LogGraph) -> tuple[Integers, Integers]:
    """The number of each factor's table; and where each table starts and ends, in turn."""
    new = np.diff(graph.factors["entry"], prepend=-1) != 0
    firsts, sizes = graph.factors[new], np.diff(graph.state_starts)
    cells = np.ones(len(firsts), np.int64)
    for axis in range(firsts["arity"].max(initial=0)):
        wide = firsts["arity"] > axis
        cells[wide] *= sizes[graph.scopes[firsts["scope"][wide] + axis]]
    return np.cumsum(new) - 1, np.stack([firsts["entry"], firsts["entry"] + cells], 1).ravel()


def _extremes(graph: LogGraph, bounds: Integers) -> tuple[Floats, Floats]:
    logs = np.where(graph.entries > FORBIDDEN, graph.entries, np.nan)
    least, greatest = (_over_tables(extreme, logs, bounds) for extreme in (np.fmin, np.fmax))
    return np.nan_to_num(least), np.nan_to_num(greatest)


def _over_tables(reduce: np.ufunc, cells: Array, bounds: Integers) -> Array:
    result: Array = reduce.reduceat(np.append(cells, cells[:1]), bounds)[::2]
    return result
