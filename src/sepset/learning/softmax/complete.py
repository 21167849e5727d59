"""Softmax nodes whose families are seen wherever they count: logistic regressions."""

from collections.abc import Callable, Iterable
from math import prod

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.data.encoded import Encoded
from sepset.factors.softmax import Softmax
from sepset.inference.exact.row_groups import distinct_columns
from sepset.learning.fitter import TableFitter
from sepset.learning.log_linear.optimum import quasi_newton
from sepset.learning.penalized import Optimum
from sepset.learning.softmax.layers import Layer, in_layers
from sepset.resources import one_blas_thread

_CELLS_IN_A_LAYER = 1 << 20
_FIRST_ITERATIONS = 12


def regressions(
    nodes: Iterable[Softmax],
    data: Encoded,
    counting: Flags,
    fitter: TableFitter,
    report: Callable[[str], None],
) -> list[tuple[list[Softmax], Optimum]]:
    """The fitted nodes, some at a time. `counting` flags the cells that count for their node."""
    found = []
    for layer in in_layers(nodes):
        size = max(1, _CELLS_IN_A_LAYER // max(data.codes.shape[1] * layer[0].shape[-1], 1))
        for first in range(0, len(layer), size):
            report(f"The weights of {layer[first].child.name!r}")
            with one_blas_thread():
                some, counts = _counted(layer[first : first + size], data, counting, fitter)
                best = _optimum(some, counts, fitter)
            found.append((some.with_weights(best.weights), best))
    return found


def _counted(
    nodes: list[Softmax], data: Encoded, counting: Flags, fitter: TableFitter
) -> tuple[Layer, Floats]:
    children = data.variables.indices([node.child.name for node in nodes])
    rows = np.flatnonzero(counting[children].any(axis=0))
    cases, places = data.codes[data.variables.indices(nodes[0].names[:-1])], np.arange(len(rows))
    if len(rows) < cases.shape[1]:
        cases = cases.take(rows, axis=1)
    # Finding equal rows costs more than it saves, unless many must be.
    if prod(nodes[0].shape[:-1]) < 4 * len(rows):
        cases, places = distinct_columns(cases)
    layer = Layer(nodes, cases, fitter)
    counts, weights = layer.imagined.copy(), 1.0 if data.weights is None else data.weights[rows]
    for own, child in zip(counts.swapaxes(0, 1), children, strict=True):
        cells = data.codes[child, rows].clip(0).astype(np.int64) * own.shape[1] + places
        own += np.bincount(cells, counting[child, rows] * weights, own.size).reshape(own.shape)
    return layer, counts


def _optimum(layer: Layer, counts: Floats, fitter: TableFitter) -> Optimum:
    def moments(weights: Floats) -> tuple[float, Floats]:
        logs = layer.logs(weights)
        return float(np.vdot(counts, logs)), layer.gaps(logs, counts)

    # The objective is convex, so the present weights only save time, and wild ones would cost it.
    start = layer.present()
    if start.any() and moments(start)[0] <= -counts.sum() * np.log(len(counts)):
        start = np.zeros(layer.size)
    trace, left, length = list[float](), fitter.em.max_iter, _FIRST_ITERATIONS
    while True:
        # The curvature is found again now and then, since saturated rows lose theirs.
        search = layer.search_from(start, counts)
        length = min(length, left) if search.basis else left
        best = quasi_newton(moments, search, length, fitter.em.tol)
        trace[-1:], left = best.trace, left - length
        if best.converged or not left or len(best.trace) <= length:
            return best._replace(trace=trace)
        start, length = best.weights, 2 * length
