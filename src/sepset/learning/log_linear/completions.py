"""Rows with few gaps, summed over a list of the ways to fill them.

In a wide model, scattered gaps give nearly every row a plan of its own, whose overhead is far more
than its sums.
"""

from math import prod

import numpy as np
from scipy import sparse

from sepset.arrays import Codes, Flags, Floats, Integers, starts
from sepset.inference.exact.row_groups import Findings, Group, Question, distinct_columns
from sepset.learning.log_linear.tables import Tables

_MOST_WAYS, _LEAST_ROWS = 128, 16
_MOST_BYTES, _SHARE_OF_MEMORY = 1 << 28, 0.25
_COST_OF_A_CELL = 1.0
"""Against that of one factor in one completion."""


def few_gaps(tables: Tables, codes: Codes, memory: float) -> Flags:
    """The rows that are worth listing, as far as there is room."""
    bits = np.zeros(codes.shape[1])
    if len(bits) < _LEAST_ROWS:
        return bits > 0
    for column, size in zip(codes, tables.cardinalities.tolist(), strict=True):
        bits[column < 0] += np.log2(size)
    ways = np.exp2(bits.clip(max=30)).round()
    if ways.min() > _MOST_WAYS:
        return np.zeros(len(ways), bool)
    order, each = np.argsort(ways, kind="stable"), 12 * tables.factors + 16 * len(codes) + 64
    room = np.empty(len(ways), bool)
    room[order] = each * np.cumsum(ways[order]) <= min(_MOST_BYTES, _SHARE_OF_MEMORY * memory)
    room[ways > min(_MOST_WAYS, _shared_cost(tables, codes, memory) / tables.factors)] = False
    return room


def _shared_cost(tables: Tables, codes: Codes, memory: float) -> float:
    """That of a row in one plan for them all, which on a narrow model is the least."""
    findings = Findings(tables.packed(np.zeros(tables.cells)), np.arange(len(codes)), codes, memory)
    return _COST_OF_A_CELL * Group(findings, np.arange(codes.shape[1]), Question()).order.cells


class Completions:
    """From the logs of the cells, these rows' expected counts and the sum of their log masses.

    A call costs the distinct completions times the factors.
    """

    def __init__(self, tables: Tables, codes: Codes, weights: Floats) -> None:
        full, self._rows = completed(tables.cardinalities, codes)
        self._weights, self._firsts = weights, starts(np.bincount(self._rows))[:-1]
        distinct, self._distinct = distinct_columns(full)
        self._cells = _incidence(tables, distinct)

    @np.errstate(under="ignore")
    def __call__(self, logs: Floats) -> tuple[Floats, float]:
        masses = (self._cells @ logs)[self._distinct]
        if (peaks := np.maximum.reduceat(masses, self._firsts)).min() == -np.inf:
            return np.zeros(len(logs)), -np.inf
        masses = np.exp(masses - peaks[self._rows])
        sums = np.add.reduceat(masses, self._firsts)
        shares = np.bincount(self._distinct, masses * (self._weights / sums)[self._rows])
        return self._cells.T @ shares, float(np.sum(self._weights * (peaks + np.log(sums))))


def completed(cardinalities: Integers, codes: Codes) -> tuple[Codes, Integers]:
    """Every way to fill each row in turn, and the row of each."""
    choices = np.where(codes < 0, cardinalities[:, None], 1)
    ways = choices.prod(axis=0)
    rows = np.repeat(np.arange(len(ways)), ways)
    left = np.arange(len(rows)) - starts(ways)[rows]
    full = codes.take(rows, axis=1).astype(np.result_type(codes, np.int16))
    for column, sizes in zip(full, choices, strict=True):
        left, states = np.divmod(left, sizes[rows])
        np.copyto(column, states, "unsafe", column < 0)
    return full, rows


def _incidence(tables: Tables, codes: Codes) -> sparse.csr_array:
    """By complete row and cell, how many factors put the row there."""
    kind = np.int32 if tables.cells < 2**31 else np.int64
    cells, place = np.empty((codes.shape[1], tables.factors), kind), 0
    for (scopes, shape, shared), start in zip(tables.layouts, tables.group_starts, strict=False):
        own = cells[:, place : (place := place + len(scopes))]
        own[:] = 0
        for variables, size in zip(scopes.T, shape, strict=True):
            own *= size
            own += codes[variables].T
        own += start + np.arange(len(scopes)) * (0 if shared else prod(shape))
    bounds = np.arange(0, cells.size + 1, tables.factors).astype(kind)
    return sparse.csr_array(
        (np.ones(cells.size), cells.ravel(), bounds), (len(cells), tables.cells)
    )
