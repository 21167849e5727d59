"""The likelihood and its gradient from the elimination engine."""

import numpy as np

from sepset.arrays import Codes, Floats
from sepset.errors import TooLargeError
from sepset.inference.exact.expectations import FactorCounts
from sepset.learning.log_linear.tables import Tables


class ExactCounts:
    """From the logs of the cells, some rows' expected counts and the sum of their log masses.

    The plans are made once, and refused here if they do not fit.
    """

    def __init__(self, tables: Tables, codes: Codes, weights: Floats, memory: float) -> None:
        self._tables, self._rows = tables, float(weights.sum())
        packed = tables.packed(np.zeros(tables.cells))
        try:
            self._counts = FactorCounts(packed, tables.factors, codes, weights, memory)
        except TooLargeError as error:
            raise TooLargeError(
                f"{str(error).partition('. ')[0]}. A model so wide can be fitted with "
                "method=PseudoLikelihood(), ContrastiveDivergence() or "
                "MaximumLikelihood(engine=BeliefPropagation())."
            ) from None

    def __call__(self, logs: Floats) -> tuple[Floats, float]:
        peaks = self._tables.peaks(logs)
        counts, log_mass = self._counts.from_logs(logs - np.repeat(peaks, self._tables.sizes))
        return counts, log_mass + self._rows * float(peaks @ self._tables.uses)
