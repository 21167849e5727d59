"""Ising and Potts models, recognised from their tables."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.factors.group import WeightedGroup
from sepset.inference.conditioned import Conditioned

_ROUNDING = 1e-12
# Past this, taking a table apart would round its smaller entries away.
_LARGEST_LOG = 1e6


class Potts(NamedTuple):
    """The logs of the joining factors: a coupling for each edge whose ends agree, and the rest."""

    ends: Integers
    """Shape (edges, 2)."""
    couplings: Floats
    leanings: Floats
    """For each state, what the tables add whatever the neighbours' states."""


def as_potts(model: Conditioned) -> Potts | None:
    """None unless each table is a row's term, plus a column's, plus one number on the diagonal.

    Every positive table on two binary variables is.
    """
    ends, couplings = [np.empty((0, 2), np.int64)], [np.empty(0)]
    leanings = np.zeros(len(model.log_potentials))
    for group in model.groups:
        if group.shape != (size := group.shape[0], size):
            return None
        weighted = isinstance(group, WeightedGroup)
        weights = group.weights if isinstance(group, WeightedGroup) else np.ones(1)
        logs = group.logs if isinstance(group, WeightedGroup) else group.log_tables
        if weighted and not weights.any():
            continue
        if (parts := _taken_apart(logs.reshape(-1, size, size))) is None:
            return None
        ends.append(group.scopes)
        couplings.append(np.broadcast_to(weights * parts[0], len(group)))
        for side, terms in enumerate(parts[1:]):
            firsts = model.state_starts[group.scopes[:, side]] if terms.any() else 0
            for state in np.flatnonzero(terms.any(axis=0)):
                amounts = np.broadcast_to(weights * terms[:, state], len(group))
                leanings += np.bincount(firsts + state, amounts, len(leanings))
    return Potts(np.concatenate(ends), np.concatenate(couplings), leanings)


def _taken_apart(logs: Floats) -> tuple[Floats, Floats, Floats] | None:
    """For each table: the coupling, the rows' terms and the columns'."""
    largest, size = np.abs(logs).max(), logs.shape[1]
    if largest > _LARGEST_LOG:
        return None
    if size == 1:
        couplings = np.zeros(len(logs))
    else:
        other = min(size - 1, 2)
        crossed = logs[:, 0, 0] - logs[:, 0, 1] - logs[:, other, 0] + logs[:, other, 1]
        couplings = crossed / 2 if size == 2 else crossed
    rest = logs - couplings[:, None, None] * np.eye(size)
    rows, columns = rest[:, :, 0], rest[:, 0] - rest[:, 0, :1]
    error = np.abs(rest - rows[:, :, None] - columns[:, None]).max()
    return (couplings, rows, columns) if error <= _ROUNDING * max(largest, 1.0) else None
