"""Exact maximum likelihood, for a machine with one small layer."""

import numpy as np

from sepset.arrays import Floats
from sepset.errors import DataError
from sepset.inference.rbm.completions import Completions, alike
from sepset.kernels.rbm_updates import LEAST_VARIANCE
from sepset.learning.log_linear.optimum import Basis, Weights
from sepset.learning.rbm.moments import exact_moments, moment_sums
from sepset.learning.rbm.natural import Natural
from sepset.learning.rbm.scales import Scales
from sepset.models.rbm_machine import logistic
from sepset.models.rbm_rows import UnitRows
from sepset.resources import require_memory, stop_if_abandoned

_MOST_GAPS = 12
_MOST_LOG_VARIANCE = 30.0


class Likelihood:
    """A function of flat weights, which lie as the table of moments does.

    Its column for the squares holds the log of each Gaussian unit's variance above the least.
    """

    def __init__(self, rows: UnitRows, scales: Scales, hidden: int, memory: float) -> None:
        self._scales, self._shape = scales, (1 + len(rows.names), 2 + hidden)
        require_memory(32 * len(rows) * len(rows.names), memory, "The rows", "use fewer")
        gaps = np.isnan(values := scales.standardized(rows.dense())).sum(axis=1)
        if gaps.max() > _MOST_GAPS * (not scales.gaussian):
            raise DataError(
                f"MaximumLikelihood sums over up to {_MOST_GAPS} empty cells in a binary row, and "
                f"none in a Gaussian one; row {rows.label(int(gaps.argmax()))!r} has {gaps.max()}. "
                "The default method takes any number."
            )
        keys = values.view(f"V{values[0].nbytes}").ravel()
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        values, counts = values[firsts], np.bincount(places, rows.weights).astype(np.float64)
        self._blocks = [(values[at], counts[at]) for at in alike(gaps[firsts], sum(self._shape))]
        self._count = float(counts.sum())

    def natural(self, flat: Floats) -> Natural:
        table = flat.reshape(self._shape)
        variances = LEAST_VARIANCE + np.exp(table[1:, 0].clip(max=_MOST_LOG_VARIANCE))
        own = variances if self._scales.gaussian else None
        return Natural(table[1:, 2:], table[1:, 1], table[0, 2:], own)

    @np.errstate(under="ignore")
    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        """The log-likelihood and its gradient."""
        log_mass, expected = exact_moments(at := self.natural(flat))
        total, gaps = -self._count * log_mass, -self._count * expected
        machine, deviations = at.machine, at.deviations
        for values, counts in self._blocks:
            stop_if_abandoned()
            ways = Completions(machine, values / deviations)
            hidden = logistic(machine.hidden_inputs(ways.visible))
            shares = np.ravel(ways.shares * counts[:, None])
            gaps += moment_sums(ways.visible * deviations, hidden, shares)
            total += (counts * ways.log_masses).sum()
        if at.variances is None:
            gaps[:, 0] = 0
        else:
            gaps[1:, 0] *= (at.variances - LEAST_VARIANCE) / (2 * at.variances**2)
            total -= self._count * np.log(deviations * self._scales.deviations).sum()
        gaps[0, :2] = 0
        return float(total), gaps.ravel()

    def search_from(self, start: Natural, c2: float) -> Weights:
        """It moves the weights of centred units, which leaves the mean inputs as they were."""
        scales, (table, penalties) = self._scales, np.zeros((2, *self._shape))
        table[1:, 2:], table[1:, 1], table[0, 2:] = start[:3]
        if start.variances is not None:
            table[1:, 0] = np.log(np.maximum(start.variances - LEAST_VARIANCE, 1e-9))
        penalties[1:, 2:] = c2
        means = scales.standardized(scales.means)
        spreads = np.ones(len(means)) if scales.gaussian else means * (1 - means) + 0.01
        curvature = self._count * np.outer([1, *spreads], [1, 1, *[0.25] * (self._shape[1] - 2)])
        scale = (curvature + 2 * penalties) ** -0.5

        def to_weights(step: Floats) -> Floats:
            moved = step.reshape(self._shape) * scale
            moved[0, 2:] -= np.einsum("v,vh->h", means, moved[1:, 2:])
            moved[1:, 1] -= moved[1:, 2:].sum(axis=1) / 2
            return moved.ravel()

        def transposed(gradient: Floats) -> Floats:
            slope = gradient.reshape(self._shape).copy()
            slope[1:, 2:] -= np.outer(means, slope[0, 2:]) + slope[1:, 1:2] / 2
            return np.ravel(slope * scale)

        units, basis = np.full(table.size, self._count), Basis(to_weights, transposed)
        return Weights(table.ravel(), units, curvature.ravel(), 0.0, penalties.ravel(), basis)
