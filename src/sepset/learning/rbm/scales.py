"""The rows' means and spreads, and the way to and from parameters in those units."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Records
from sepset.kernels.spins import Singles
from sepset.learning.rbm.natural import Natural
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import affine
from sepset.models.rbm_rows import UnitRows


class Scales(NamedTuple):
    """For each visible unit. Training takes Gaussian values as standard scores."""

    gaussian: bool
    counts: Floats
    means: Floats
    squares: Floats
    """Summed about the mean; for Gaussian units only."""
    least: Floats | float = 0.0
    """The deviations of a machine that is trained further, which a few rows would understate."""

    @classmethod
    def of(cls, rows: UnitRows, gaussian: bool) -> "Scales":
        total = cls(gaussian, *np.zeros((3, len(rows.names))))
        for some in rows.blocks():
            values = rows.dense(some, np.float64 if gaussian else np.float32)
            weights = np.ones(len(values)) if rows.weights is None else rows.weights[some]
            total = total.pooled(_of_block(values, weights.astype(values.dtype), rows, gaussian))
        return total

    def pooled(self, other: "Scales") -> "Scales":
        """Those of both sets of rows (Chan, Golub and LeVeque, 1979)."""
        counts, shift = self.counts + other.counts, other.means - self.means
        share = other.counts / np.where(counts > 0, counts, 1)
        squares = self.squares + other.squares + shift**2 * share * self.counts
        return Scales(self.gaussian, counts, self.means + shift * share, squares, self.least)

    @property
    def constant(self) -> Flags:
        """Whether a column has no spread but for rounding."""
        rounding = np.maximum(1e-14 * np.abs(self.means), 1e-27)
        return (np.sqrt(self.squares / self.counts) <= rounding) & (self.least == 0)

    @property
    def deviations(self) -> Floats:
        spreads = np.maximum(np.sqrt(self.squares / self.counts), self.least)
        return np.where(self.constant, 1.0, spreads)

    def scored(self, rows: UnitRows, places: Records) -> Singles:
        """A copy of these rows, as training takes them."""
        values = rows.dense(places, np.float64 if self.gaussian else np.float32)
        return np.asarray(self.standardized(values), np.float32)

    def standardized(self, visible: Floats) -> Floats:
        return (visible - self.means) / self.deviations if self.gaussian else visible

    def natural(self, model: RestrictedBoltzmannMachine) -> Natural:
        if model.variances is None:
            return Natural(model.weights, model.visible_biases, model.hidden_biases)
        deviations, shifts = self.deviations, (model.visible_biases - self.means) / model.variances
        biases = model.machine.hidden_biases - affine(shifts[None], model.weights)[0]
        weights = model.weights * (deviations / model.variances)[:, None]
        return Natural(weights, shifts * deviations, biases, model.variances / deviations**2)

    def model(self, at: Natural, like: RestrictedBoltzmannMachine) -> RestrictedBoltzmannMachine:
        """The inverse of `natural`."""
        weights, first, second, variances = at
        if variances is not None:
            second = second - affine((self.means / self.deviations)[None], weights)[0]
            units = variances * self.deviations
            weights, first = weights * units[:, None], self.means + first * units
            variances = units * self.deviations
        return RestrictedBoltzmannMachine(
            weights, first, second, variances=variances, visible=like.visible, hidden=like.hidden
        )


def _of_block(values: Records, weights: Records, rows: UnitRows, gaussian: bool) -> Scales:
    seen = ~np.isnan(values) if rows.has_gaps else None

    def total(cells: Records) -> Floats:
        known = cells if seen is None else np.where(seen, cells, 0)
        return np.asarray(np.einsum("r,ru->u", weights, known), np.float64)

    counts = np.full(values.shape[1], weights.sum(), np.float64) if seen is None else total(seen)
    divisors = np.where(counts > 0, counts, 1)
    means = total(values) / divisors
    if not gaussian:
        return Scales(gaussian, counts, means, np.zeros(len(means)))
    # A second pass leaves a constant column exactly at its mean.
    means += total(values - means) / divisors
    return Scales(gaussian, counts, means, total(np.square(values - means)))
