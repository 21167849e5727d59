"""The mean of a machine's late parameters (Polyak and Juditsky, 1992).

Each step lowers the mode that the chains are in, so the modes' masses swing about the right ones
however small the rate. The mean of the parameters does not swing.
"""

import numpy as np

from sepset.arrays import Records
from sepset.inference.rbm.chains import Layers


class Average:
    def __init__(self, layers: Layers) -> None:
        self._visible, self._hidden = layers
        self._totals, self._count = [np.zeros(each.shape) for each in self._natural()], 0

    def _natural(self) -> list[Records]:
        visible, hidden = self._visible, self._hidden
        return [hidden.weights, visible.biases, hidden.biases, 1 / visible.variances]

    def add(self) -> None:
        """Count the layers' present parameters."""
        for total, each in zip(self._totals, self._natural(), strict=True):
            total += each
        self._count += 1

    def adopt(self) -> None:
        """Set the layers' parameters to the mean."""
        visible, hidden = self._visible, self._hidden
        weights, first, second, precisions = (total / self._count for total in self._totals)
        hidden.weights[:], visible.biases[:], hidden.biases[:] = weights, first, second
        visible.weights[: hidden.size, : visible.size] = weights[: visible.size, : hidden.size].T
        visible.variances[:] = 1 / precisions
