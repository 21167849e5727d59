"""A smooth function plus the lengths of groups of weights, minimised by L-BFGS.

This is the orthant-wise method (Andrew and Gao, 2007) for groups: one at zero may leave only down
its least slope, and one that would turn round stops at zero. SciPy's bounds cannot express that.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.learning.penalized import History, Moments, Point, inner, searched

_HISTORY = 10


def group_sums(groups: Integers, values: Floats) -> Floats:
    sums: Any = np.bincount(groups, values)
    return sums  # type: ignore[no-any-return]


def lengths(groups: Integers, weights: Floats) -> Floats:
    return np.sqrt(group_sums(groups, weights * weights))


def group_lasso(
    moments: Moments,
    start: Floats,
    groups: Integers,
    prices: Floats,
    slope_left: float,
    max_iter: int,
    tick: Callable[[], None],
) -> tuple[Floats, bool]:
    """The least point of sum(price * length) - log-likelihood, and whether it was reached.

    `groups` numbers each weight's group. The curvature should be about 1 in each weight.
    """

    def at(origin: Floats, weights: Floats) -> Point:
        weights = weights * (group_sums(groups, weights * origin) >= 0)[groups]
        (log_likelihood, gaps), sizes = moments(weights), lengths(groups, weights)
        # At zero, the penalty takes up as much of the pull as it can.
        reach = np.where(sizes > 0, sizes, np.maximum(lengths(groups, gaps), prices))
        rates = np.divide(prices, reach, np.zeros(len(reach)), where=reach > 0)
        slope = rates[groups] * np.where((sizes > 0)[groups], weights, gaps) - gaps
        return Point(weights, inner(prices, sizes) - log_likelihood, slope)

    point, history = at(start, start), History(lambda vector: vector, _HISTORY)
    for _ in range(max_iter):
        tick()
        slope = point.gradient
        if (steepness := lengths(groups, slope)).max() <= slope_left:
            return point.weights, True
        direction = history.direction(slope)
        along = group_sums(groups, direction * slope).clip(max=0) / np.maximum(steepness**2, 1e-300)
        resting = (lengths(groups, point.weights) == 0)[groups]
        direction = np.where(resting, along[groups] * slope, direction)
        found = searched(
            partial(at, point.weights), point, -inner(slope, direction), direction, 1.0
        )
        if found is not None:
            history.add(point, found, True)
            point = found
        elif not history.forget():
            # Rounding hides any further gain.
            return point.weights, True
    return point.weights, False
