"""A machine in training: its parameters in single precision, and its chains."""

from collections.abc import Callable

import numpy as np

from sepset.arrays import Floats, Integers, Records
from sepset.errors import OptionError
from sepset.inference.rbm.chains import new_chains, sweep_work, walked
from sepset.inference.sampling.pacing import sweeps_in_a_call
from sepset.kernels.lanes import LANES
from sepset.kernels.rbm_products import new_places, padded
from sepset.kernels.rbm_updates import Room, descend
from sepset.kernels.spins import Singles
from sepset.learning.log_linear.methods import ContrastiveDivergence
from sepset.learning.rbm.natural import Natural
from sepset.learning.rbm.scales import Scales
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import affine, logistic
from sepset.models.rbm_rows import UnitRows
from sepset.resources import stop_if_abandoned

_MOST_CELLS_IN_A_BLOCK = 1 << 17
_MOST_SHRINKING = 0.02
_ROWS_FOR_MEANS = 100
_SWEEPS_OVER_GAPS = 3
_GREATEST_WEIGHT = 1e6


class Trainer:
    """There are as many chains as rows in a batch."""

    def __init__(
        self,
        model: RestrictedBoltzmannMachine,
        scales: Scales,
        method: ContrastiveDivergence,
        batch_size: int,
        generator: np.random.Generator,
    ) -> None:
        self._start, self._method, self.batch_size = model, method, batch_size
        self.scales, self.layers, self.generator = scales, scales.natural(model).layers(), generator
        (n, m), rows = model.weights.shape, 2 * batch_size + LANES
        stack = new_chains(self.layers, rows, generator)
        stack = stack._replace(places=new_places(max(rows, n)))
        means = np.zeros(n) if model.gaussian else scales.means
        centers = means.astype(np.float32), np.zeros(m, np.float32)
        self._room = Room(stack, batch_size, padded(n, rows), *centers)
        self._started = False
        self._guesses: Singles | None = None

    def rescale(self, scales: Scales) -> None:
        """Go on with the same machine and chains, about other means."""
        if scales.gaussian:
            self.layers = visible, hidden = scales.natural(self.model()).layers()
            # A unit that was constant until now begins anew.
            woken = np.flatnonzero(self.scales.constant & ~scales.constant)
            hidden.weights[woken] = visible.weights[:, woken] = visible.biases[:, woken] = 0
            visible.variances[woken] = 1
        else:
            self._room.visible_means[:] = scales.means
        self.scales, self._guesses = scales, None

    def model(self) -> RestrictedBoltzmannMachine:
        return self.scales.model(Natural.of(self.layers), self._start)

    def run(
        self,
        rows: UnitRows,
        order: Integers,
        rates: Floats,
        decay: float,
        after: Callable[[float], None] = lambda share: None,
    ) -> float:
        """Take these rows in batches, each at its rate, and call `after` with the share done.

        `decay` times a weight is its penalty's slope. The result is the largest mean gap between
        the batches and the chains, over pairs of units.
        """
        method, (visible, hidden) = self._method, self.layers
        work = (method.k + 1) * sweep_work(self.layers, self.batch_size + 4)
        room = _MOST_CELLS_IN_A_BLOCK // (self.batch_size * visible.size)
        # The weights shrink between calls, which must then be short enough to shrink them little.
        gentle = int(min(_MOST_SHRINKING / (decay * rates[0]), room)) if decay else room
        steps, before = max(1, min(sweeps_in_a_call(work), gentle)), hidden.weights.copy()
        for first in range(0, len(rates), steps):
            stop_if_abandoned()
            places = order[first * self.batch_size : (first + steps) * self.batch_size]
            block, some = self.completed(rows, places), rates[first : first + steps]
            if not self._started:
                self._start_chains(block)
            descend(
                visible, hidden, self._room, block, some, int(method.k), bool(method.persistent)
            )
            if decay:
                self._shrink(-np.expm1(-decay * some.sum()))
            after((first + len(some)) / len(rates))
        weights = hidden.weights[: visible.size, : hidden.size]
        if not np.abs(weights).max() < _GREATEST_WEIGHT:
            raise OptionError("The weights grew without bound. Lower learning_rate.")
        return float(np.abs(weights - before[: visible.size, : hidden.size]).max() / rates.sum())

    def _shrink(self, share: float) -> None:
        """Take this share off the weights, and leave each unit's mean input as it was."""
        means = self._room.hidden_means, self._room.visible_means
        for layer, others in zip(self.layers, means, strict=True):
            layer.biases[0] += share * np.einsum("i,ij->j", others, layer.weights[: len(others)])
            layer.weights[:] *= np.float32(1 - share)

    def _start_chains(self, block: Singles) -> None:
        """From the first batch, with one step that moves no weight."""
        batch = np.resize(block, (self.batch_size, block.shape[1]))
        descend(*self.layers, self._room, batch, np.zeros(1), 1, False)
        self._room.hidden_means[:] = self.chances(block[:_ROWS_FOR_MEANS]).mean(axis=0)
        self._started = True

    def chances(self, visible: Records) -> Floats:
        """P(hidden unit is on) for each row of values on training's scale."""
        first, second = self.layers
        weights = second.weights[: first.size, : second.size].astype(np.float64)
        return logistic(
            affine(visible, weights, second.biases[0, : second.size].astype(np.float64))
        )

    def completed(self, rows: UnitRows, places: Integers) -> Singles:
        """These rows, with empty cells drawn by a chain that each row keeps from pass to pass."""
        block = self.scales.scored(rows, places)
        if not rows.has_gaps:
            return block
        if self._guesses is None:
            self._guesses = np.tile(self._room.visible_means, (len(rows), 1))
        starts = np.where(np.isnan(block), self._guesses[places], block)
        block = walked(self.layers, starts, _SWEEPS_OVER_GAPS, self.generator, block)
        self._guesses[places] = block
        return block
