"""What the search must know of a CRF's features, so that their scale and offset do not slow it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sepset.arrays import Codes, Floats
from sepset.learning.crf_scaling import UNCERTAINTY
from sepset.learning.graph_crf_design import Parameters, Sheet, Window
from sepset.learning.log_linear.optimum import Basis, Weights
from sepset.learning.tangles import SEVERE, inflations, tangle_of
from sepset.models.graph_crf_features import Matrix
from sepset.resources import stop_if_abandoned

_MOST_WHITENED = 512
_LEAST_FILL = 0.02
"""An attribute is whitened only if this share of the rows have it."""
_CELLS_IN_A_BLOCK = 1 << 20
_LEAST_GRAM_RATIO = 1e-10
_LEAST_SINGULAR_VALUE = 1e-12
_LEAST_RANGE = 1e-100


class Scaling:
    """The sizes of one sheet's attributes. The Hessian is taken for X'X."""

    def __init__(self, sheet: Sheet, c2: float) -> None:
        self._sheet, features = sheet, sheet.features
        self._share, self._ridge = UNCERTAINTY / max(sheet.columns, 1), 2 * c2
        self.rows, width = max(features.shape[0], 1), features.shape[1]
        high = low = squares = self._filled = np.zeros(width)
        if sparse.issparse(features) and features.nnz:
            high, low = (each.toarray().ravel() for each in (features.max(0), features.min(0)))
            squares = features.power(2).sum(axis=0)
            self._filled = np.bincount(features.indices, minlength=width)
        elif features.size:
            high, low = features.max(axis=0), features.min(axis=0)
            squares = np.einsum("ij,ij->j", features, features)
            self._filled = np.count_nonzero(features, axis=0)
        # A feature is zero at every label but its own, so zero is within its range.
        used = (ranges := high.clip(min=0) - low.clip(max=0)) > _LEAST_RANGE
        self.ranges = np.where(used, ranges, 1.0)
        self.offsets = np.divide(ranges, high - low, out=np.ones(width), where=high > low)
        """How many times its own spread each attribute's values reach from zero."""
        self.curvature = np.where(used, self._share * squares, 1.0)
        self.scale = 1 / np.sqrt(self.curvature + self._ridge)
        self.nats = np.sqrt(self._share * self._filled.clip(min=1)) * self.scale

    @cached_property
    def inflation(self) -> Floats:
        return inflations(self._sheet.features)

    @cached_property
    def root(self) -> tuple[Window, Floats]:
        """The commonest attributes, and B for them, such that B' Hessian B is near the identity."""
        chosen = np.argsort(-self._filled, kind="stable")[:_MOST_WHITENED]
        chosen = np.sort(chosen[self._filled[chosen] > _LEAST_FILL * self.rows])
        features = self._sheet.features
        own = features if len(chosen) == len(self._filled) else features[:, chosen]
        scale = self.scale[chosen]
        root = _inverse_root(own, np.sqrt(self._share) * scale, np.sqrt(self._ridge) * scale)
        return self._sheet.window(chosen), scale[:, None] * root


def search_among(
    parameters: Parameters,
    labels: Codes,
    c1: float,
    c2: float,
    least_gain: float = 0.0,
    noisy: bool = False,
) -> Weights:
    """The weights to be found, for nodes with these labels; from `noisy` gradients, or not."""
    sheets = [Scaling(sheet, c2) for sheet in parameters.sheets]
    sizes = np.concatenate([sheet.sizes for sheet in parameters.sheets])

    def by_weight(of_attributes: Callable[[Scaling], Floats]) -> Floats:
        return np.concatenate(list(map(of_attributes, sheets))).repeat(sizes)

    def whitened(vector: Floats, transposed: bool) -> Floats:
        result = vector * scale
        for window, root in (sheet.root for sheet in sheets):
            window.write((root.T if transposed else root) @ window.read(vector), result)
        return result

    scale, hidden = by_weight(lambda each: each.scale), np.zeros(len(parameters.start))
    if labels.min() < 0:
        # Labels that no node shows start out alike, and only chance can tell them apart.
        unseen = np.bincount(labels + 1, minlength=parameters.size + 1)[1:] == 0
        parameters.sheets[0].whole.write(unseen / sheets[0].ranges[:, None], hidden)
    inflation = by_weight(lambda each: each.inflation) if c1 else np.zeros(0)
    tangle = None if noisy else tangle_of(inflation, scale**-2)
    stalled = tangle is None and (inflation > SEVERE).any()
    # Without whitening, an attribute far from zero can pass for a constant and leave a small gap.
    units = by_weight(lambda s: s.rows * s.ranges / (s.offsets.max(initial=1) if stalled else 1))
    return Weights(
        parameters.start,
        units,
        by_weight(lambda each: each.curvature),
        c1,
        c2,
        basis=Basis(lambda x: whitened(x, False), lambda x: whitened(x, True)),
        nats=by_weight(lambda each: each.nats),
        hidden=hidden,
        tangle=tangle,
        least_gain=0.0 if stalled else least_gain,
    )


def is_tangled(parameters: Parameters) -> bool:
    return any((inflations(sheet.features) > SEVERE).any() for sheet in parameters.sheets)


def _inverse_root(features: Matrix, scale: Floats, ridge: Floats) -> Floats:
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
