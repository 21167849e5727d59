"""What the search must know of a CRF's features, so that their scale and offset do not slow it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from sepset.arrays import Codes, Floats
from sepset.learning.graph_crf_design import Parameters, Sheet
from sepset.learning.log_linear.optimum import Basis, Weights
from sepset.models.graph_crf_features import Matrix
from sepset.resources import stop_if_abandoned

_UNCERTAINTY = 0.3
"""A guess at 1 - p for the right label, near the optimum."""
_MOST_WHITENED = 512
_LEAST_FILL = 0.02
"""A sparse attribute is whitened only if so many rows have it."""
_CELLS_IN_A_BLOCK = 1 << 20
_LEAST_GRAM_RATIO = 1e-10
_LEAST_SINGULAR_VALUE = 1e-12


def search_among(parameters: Parameters, labels: Codes, c1: float, c2: float) -> Weights:
    """The weights to be found, for nodes with these labels."""
    units, curvatures, roots, ranges = [], [], [], []
    for sheet in parameters.sheets:
        ranges.append(spread := _ranges(sheet.features)[:, None])
        units.append(spread * max(sheet.features.shape[0], 1))
        curvature, root = _inverse_root(sheet, spread[:, 0], 2 * c2)
        curvatures.append(curvature[:, None])
        roots.append(root)

    def changed(vector: Floats, transposed: bool) -> Floats:
        tables = zip(roots, parameters.split(vector), strict=True)
        return parameters.joined([root(table, transposed) for root, table in tables])

    # Labels that no node shows start out alike, and only chance can tell them apart.
    unseen = (np.bincount(labels + 1, minlength=parameters.size + 1)[1:] == 0) & (labels.min() < 0)
    hidden = [unseen / ranges[0], *(0 * each for each in ranges[1:])]
    basis = Basis(lambda x: changed(x, False), lambda x: changed(x, True))
    return Weights(
        parameters.start, parameters.joined(units), parameters.joined(curvatures), c1, c2, basis,
        parameters.joined(hidden),
    )  # fmt: skip


def _ranges(features: Matrix) -> Floats:
    """A feature is zero at every label but its own, so zero is within its range."""
    if not features.shape[0] * features.shape[1]:
        return np.ones(features.shape[1])
    high, low = features.max(axis=0), features.min(axis=0)
    if sparse.issparse(features):
        high, low = high.toarray().ravel(), low.toarray().ravel()
    spread = high.clip(min=0) - low.clip(max=0)
    return np.where(spread > 1e-100, spread, 1.0)


def _inverse_root(
    sheet: Sheet, ranges: Floats, ridge: float
) -> tuple[Floats, Callable[[Floats, bool], Floats]]:
    """Each attribute's curvature; and the product with B or B', where B' Hessian B is near one."""
    features, share = sheet.features, _UNCERTAINTY / max(sheet.columns, 1)
    if sparse.issparse(features):
        squares = features.power(2).sum(axis=0)
        filled = np.bincount(features.indices, minlength=len(ranges))
    else:
        squares, filled = np.einsum("ij,ij->j", features, features), np.count_nonzero(features, 0)
    curvature = np.where(squares > 1e-200, share * squares, 1.0)
    chosen = np.argsort(-filled, kind="stable")[:_MOST_WHITENED]
    chosen = np.sort(chosen[filled[chosen] > _LEAST_FILL * features.shape[0]])
    scale = 1 / np.sqrt(curvature + ridge)
    own = features if len(chosen) == len(ranges) else features[:, chosen]
    inverse = _whitening(own, np.sqrt(share) * scale[chosen], np.sqrt(ridge) * scale[chosen])
    inverse *= scale[chosen, None]

    def product(table: Floats, transposed: bool) -> Floats:
        result = table * scale[:, None]
        result[chosen] = (inverse.T if transposed else inverse) @ table[chosen]
        return result

    return curvature, product


def _whitening(features: Matrix, scale: Floats, ridge: Floats) -> Floats:
    """The inverse square root of X'X + diag(ridge)^2, where X is the features times `scale`."""
    if not len(scale):
        return np.empty((0, 0))
    step = _CELLS_IN_A_BLOCK // len(scale)

    def rows(first: int) -> Floats:
        stop_if_abandoned()
        some = features[first : first + step]
        return np.asarray((some.toarray() if sparse.issparse(some) else some) * scale)

    firsts = range(0, features.shape[0], step)
    squares, axes = np.linalg.eigh(sum((x.T @ x for x in map(rows, firsts)), np.diag(ridge**2)))
    if squares[0] > _LEAST_GRAM_RATIO * squares[-1]:
        return np.asarray(axes / np.sqrt(squares) @ axes.T)
    # Squaring has lost what tells a large offset from a constant; a triangular factor keeps it.
    triangle: Any = np.diag(ridge)
    for first in firsts:
        triangle = np.linalg.qr(np.vstack([triangle, rows(first)]), "r")
    _, values, axes = np.linalg.svd(triangle)
    # Along a column that repeats others nothing changes, and only rounding would be magnified.
    return np.asarray(axes.T / np.where(values > _LEAST_SINGULAR_VALUE, values, 1.0) @ axes)
