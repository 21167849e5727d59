"""The smallest logs that give the same distribution.

Tables that share variables can pass any function of those between them. Only an L2 penalty bends
the objective that way, so gently that a search would spend nearly all its time there.
"""

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Integers, starts
from sepset.learning.log_linear.parameters import Parameters


class LeastNorm:
    """An orthogonal projection of the weights, which moves only those of unshared, free tables.

    A reflection along each axis turns a table into effects: its mean, main effects, interactions.
    Tables that hold the same effect then share its sum.
    """

    def __init__(self, parameters: Parameters) -> None:
        tables, count = parameters.tables, len(parameters.start)
        weight_of = np.full(tables.cells, -1)
        weight_of[parameters.cells[parameters.cells >= 0]] = np.flatnonzero(parameters.cells >= 0)
        firsts = starts(tables.cardinalities)
        # An effect is known by the sum of its states' marks. A first state stands for the mean.
        marks = np.random.default_rng(0).integers(-(2**63), 2**63, firsts[-1])
        marks[firsts[:-1]] = 0
        effects, shares = np.zeros(count, np.int64), np.ones(count)
        self._kept = np.ones(count)
        mirrors: dict[int, list[sparse.csr_array]] = {}
        for layout, own in zip(tables.layouts, tables.split(weight_of), strict=True):
            if own.flat[0] < 0 or len(own) < len(layout.scopes):
                continue
            self._kept[own] = 0.0
            for axis, size in enumerate(layout.shape):
                lines = np.moveaxis(own, axis + 1, -1).reshape(len(own), -1, size)
                effects[lines] += marks[firsts[layout.scopes[:, axis], None] + np.arange(size)][
                    :, None
                ]
                shares[lines[..., 0]] *= size**-0.5
                if size > 1:
                    mirrors.setdefault(axis, []).append(_mirrors(lines.reshape(-1, size), count))
        self._mirrors = [
            (m := sparse.vstack(each, "csr"), m.T.tocsr()) for each in mirrors.values()
        ]
        self._effects = np.unique(effects, return_inverse=True)[1]
        norms = np.sqrt(np.bincount(self._effects, shares**2))
        self._shares = np.where(effects != 0, shares / norms[self._effects], 0.0)

    def __call__(self, weights: Floats) -> Floats:
        effects = self._reflected(weights)
        sums = np.bincount(self._effects, self._shares * effects)
        return self._reflected(self._shares * sums[self._effects] + self._kept * effects)

    def _reflected(self, vector: Floats) -> Floats:
        for normals, transposed in self._mirrors:
            vector = vector - transposed @ (normals @ vector)
        return vector


def _mirrors(lines: Integers, count: int) -> sparse.csr_array:
    """For each line of cells, Householder's normal that swaps its first cell with its mean."""
    normal = np.full(size := lines.shape[1], -(size**-0.5))
    normal[0] += 1
    normal *= np.sqrt(2 / (normal @ normal))
    entries = np.tile(normal, len(lines)), lines.ravel(), np.arange(0, lines.size + 1, size)
    return sparse.csr_array(entries, (len(lines), count))
