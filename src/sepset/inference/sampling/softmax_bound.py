"""A bound on the chance that observed softmax nodes can have, at any states of their parents."""

from collections.abc import Mapping

import numpy as np

from sepset.arrays import starts
from sepset.inference.exact.softmaxes import Softmaxes

_STEPS = 40


@np.errstate(under="ignore")
def greatest_log_chance(
    softmaxes: Softmaxes, children: list[int], observed: Mapping[int, int]
) -> float:
    """The log is concave in the indicators of the parents' states, so it lies below any tangent.

    Steps of Frank and Wolfe's method look for a low one.
    """
    if not children:
        return 0.0
    from scipy.sparse import csr_array

    sizes, firsts = softmaxes.cardinalities, starts(softmaxes.cardinalities)
    bounds, parts = starts(sizes[children]), []
    for child, first in zip(children, bounds.tolist(), strict=False):
        node, parents = softmaxes.nodes[child], softmaxes.parents[child]
        # Against the observed state, whose logit is then zero.
        rows = node.rows - node.rows[:, [observed[child]]]
        states = np.append(firsts[parents], firsts[-1]) - node.first_rows
        states = states.repeat([*node.shape[:-1], 1]) + np.arange(len(rows))
        row, column = rows.nonzero()
        parts.append((rows[row, column], first + column, states[row]))
    values, *places = map(np.concatenate, zip(*parts, strict=True))
    # The biases belong to one more variable, of one state.
    logits_of = csr_array((values, places), (bounds[-1], firsts[-1] + 1))
    sizes, allowed = np.append(sizes, 1), np.ones(firsts[-1] + 1, bool)
    for variable, state in observed.items():
        allowed[firsts[variable] : firsts[variable + 1]] = np.arange(sizes[variable]) == state

    def shared_evenly(flags: np.ndarray) -> np.ndarray:
        return np.asarray(flags / np.add.reduceat(flags, firsts, dtype=float).repeat(sizes))

    point, least = shared_evenly(allowed), 0.0
    for step in range(_STEPS):
        logits = logits_of @ point
        totals = np.logaddexp.reduceat(logits, bounds[:-1])
        slopes = -(np.exp(logits - totals.repeat(np.diff(bounds))) @ logits_of)
        peaks = np.maximum.reduceat(np.where(allowed, slopes, -np.inf), firsts)
        least = min(least, peaks.sum() - (slopes * point).sum() - totals.sum())
        corner = shared_evenly(allowed & (slopes == peaks.repeat(sizes)))
        point += (corner - point) * 2 / (step + 3)
    return float(least)
