"""Training on rows that arrive a few at a time."""

from math import ceil

import numpy as np

from sepset.data.frames import Rows
from sepset.learning.log_linear.methods import ContrastiveDivergence
from sepset.learning.rbm import defaults
from sepset.learning.rbm.contrastive import first_rate, new_trainer
from sepset.learning.rbm.scales import Scales
from sepset.learning.rbm.starts import Structure, is_blank, training_rows
from sepset.learning.rbm.trainer import Trainer
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.options import Seed, checked_from_zero, checked_generator

_STEADY_STEPS, _ROWS_FOR_SCALES = 200, 20


class Stream:
    """It keeps the chains from one call to the next.

    With no end in sight, the rate falls as the inverse root of the rows seen. The penalty `c2` is
    set against all the rows so far.
    """

    def __init__(
        self, structure: Structure, method: ContrastiveDivergence, c2: float, seed: Seed
    ) -> None:
        self._start, self._method, self._c2 = structure, method, checked_from_zero(c2, "c2")
        self._model, self._generator, self._steps = structure, checked_generator(seed), 0.0
        self._trainer: Trainer | None = None

    @property
    def settings(self) -> tuple[ContrastiveDivergence, float]:
        return self._method, self._c2

    def update(self, rows: Rows) -> RestrictedBoltzmannMachine:
        """The machine after one pass over these rows."""
        units, trainer = training_rows(self._model, rows), self._trainer
        scales = Scales.of(units, self._model.gaussian)
        scales = scales if trainer is None else trainer.scales.pooled(scales)
        # A new machine starts again until enough rows have shown their means and scales.
        if trainer is None or (
            is_blank(self._start) and trainer.scales.counts.min() < _ROWS_FOR_SCALES
        ):
            size = int(self._method.batch_size or defaults.BATCH_SIZE)
            trainer = new_trainer(self._start, units, self._method, size, self._generator, scales)
            self._trainer, self._rate = trainer, first_rate(trainer, units, self._method)
        else:
            trainer.rescale(scales)
        order = defaults.visits(units, len(units), self._generator)
        steps = self._steps + np.arange(ceil(len(order) / trainer.batch_size))
        rates = self._rate / np.sqrt(1 + steps / _STEADY_STEPS)
        trainer.run(units, order, rates, 2 * self._c2 / float(scales.counts.max()))
        self._steps, self._model = self._steps + len(order) / trainer.batch_size, trainer.model()
        return self._model
