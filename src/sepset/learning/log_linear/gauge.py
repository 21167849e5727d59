"""The smallest logs that give the same distribution.

Tables that share variables can pass any function of those between them. Only an L2 penalty bends
the objective that way, so gently that a search would spend nearly all its time there.
"""

import numpy as np

from sepset.arrays import Floats
from sepset.learning.log_linear.effects import Effects
from sepset.learning.log_linear.parameters import Parameters


class LeastNorm:
    """An orthogonal projection of the weights, which moves only those of unshared, free tables.

    A reflection along each axis turns a table into effects: its mean, main effects, interactions.
    Tables that hold the same effect then share its sum.
    """

    def __init__(self, parameters: Parameters) -> None:
        effects, shares = Effects(parameters), np.ones(len(parameters.start))
        self._kept, self._mirrors = np.ones(len(shares)), []
        for axis in effects.axes:
            sizes = np.diff(axis.lines.indptr)
            mean = np.repeat(sizes**-0.5, sizes)
            # Householder's normal that swaps a line's first cell with its mean.
            normals = axis.with_entries(
                (axis.first - mean) / np.sqrt(np.where(mean < 1, 1 - mean, 1))
            )
            self._mirrors.append((normals, normals.T))
            shares[axis.lines.indices] *= np.where(axis.first, mean, 1.0)
            self._kept[axis.lines.indices] = 0.0
        self._effects = effects.numbers
        norms = np.sqrt(np.bincount(self._effects, shares**2))
        self._shares = np.where(effects.constant, 0.0, shares / norms[self._effects])

    def __call__(self, weights: Floats) -> Floats:
        effects = self._reflected(weights)
        sums = np.bincount(self._effects, self._shares * effects)
        return self._reflected(self._shares * sums[self._effects] + self._kept * effects)

    def _reflected(self, vector: Floats) -> Floats:
        for normals, transposed in self._mirrors:
            vector = vector - transposed @ (normals @ vector)
        return vector
