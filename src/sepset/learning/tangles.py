"""Attributes that others nearly repeat, as a bias does one that lies far from zero.

Their weights share a narrow valley, along which a search creeps with gains too small to notice.
Whitening undoes that, but it would also turn the corners of an L1 penalty off the axes.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Integers
from sepset.resources import one_blas_thread

MOST_ROWS = 1 << 12
"""So many, evenly spread, are enough to look at."""
_MOST_ATTRIBUTES = 2048
_LEAST_FILL = 0.02
_ROWS_FOR_AN_ATTRIBUTE = 4
"""Among fewer, chance alone makes attributes repeat each other."""
_MILD = 5
SEVERE = 30
"""An inflation from which no search may go without help."""
_JITTER = 1e-9
_MOST_WEIGHTS, _MOST_COMPANY = 400, 100


class Tangle(NamedTuple):
    """Some weights that are few enough for Newton's method."""

    numbers: Integers
    scale: Floats
    """For each, about one over the root of its second derivative."""


def inflations(features: Any) -> Floats:
    """Each common column's variance inflation factor, or zero where it does no harm.

    Indicators that only repeat each other do none: their valleys are flat, and not narrow.
    """
    features = features[:: max(features.shape[0] // MOST_ROWS, 1)]
    (rows, width), filled = features.shape, (features != 0).sum(axis=0)
    common, factors = np.argsort(-filled, kind="stable"), np.zeros(width)
    common = common[filled[common] > _LEAST_FILL * rows][:_MOST_ATTRIBUTES]
    table = features[:, common].toarray() if sparse.issparse(features) else features[:, common]
    table = table / np.abs(table).max(axis=0, initial=0)
    if (graded := ((table != 0) & (table != 1)).any(axis=0)).any():
        with one_blas_thread(), np.errstate(under="ignore"):
            own = _inflations(table)
        factors[common] = own.clip(max=own[graded].max())
    return factors


def _inflations(table: Floats) -> Floats:
    """Against the other columns and a constant, which rare attributes such as words add up to."""
    rows, constant = len(table), (table == 1).all(axis=0)
    table /= np.linalg.norm(table, axis=0)
    factors, step = np.zeros(len(constant)), max(rows // _ROWS_FOR_AN_ATTRIBUTE, 2)
    for group in np.array_split(varied := np.flatnonzero(~constant), len(varied) // step + 1):
        columns = np.column_stack([table[:, group], np.full(rows, rows**-0.5)])
        inverse = np.linalg.inv(columns.T @ columns + _JITTER * np.eye(len(group) + 1))
        factors[group] = inverse.diagonal()[:-1]
        factors[constant] = factors[constant].clip(min=inverse[-1, -1])
    return factors


def tangle_of(inflation: Floats, curvatures: Floats) -> Tangle | None:
    """The inflated weights, and the stiffest of the others. None if not needed, or too many."""
    count = int((inflation > SEVERE).sum()) or int((inflation > _MILD).sum())
    if not 0 < count <= (_MOST_WEIGHTS if inflation.max(initial=0) > SEVERE else _MOST_COMPANY):
        return None
    order = np.lexsort((-curvatures, inflation <= _MILD, inflation <= SEVERE))
    numbers = order[: count + _MOST_COMPANY]
    return Tangle(numbers, 1 / np.sqrt(curvatures[numbers]))
