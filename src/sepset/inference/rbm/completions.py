"""Rows with few empty cells, worked out together by listing every way to fill them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.inference.rbm.answers import Mass, Means
from sepset.inference.rbm.enumeration import bits
from sepset.models.rbm_machine import Machine, logistic

_CELLS_IN_A_BLOCK = 1 << 17


def alike(gaps: Integers, units: int) -> Iterator[Integers]:
    """Places among the rows' numbers of gaps, in small blocks that each have one such number."""
    for count in np.unique(gaps).tolist():
        places, step = np.flatnonzero(gaps == count), 1 + (_CELLS_IN_A_BLOCK >> count) // units
        yield from (places[first : first + step] for first in range(0, len(places), step))


class Completions:
    """Each row of `visible` has as many NaN, all of binary units. No hidden unit is observed."""

    @np.errstate(under="ignore")
    def __init__(self, machine: Machine, visible: Floats) -> None:
        rows, units = np.nonzero(np.isnan(visible))
        gaps = len(rows) // len(visible)
        self._machine, self._states = machine, bits(np.arange(1 << gaps), gaps)
        filled = visible[:, None].repeat(1 << gaps, axis=1)
        filled[rows, :, units] = np.tile(self._states.T, (len(visible), 1))
        self.visible: Floats = filled.reshape(-1, visible.shape[1])
        """Each row in turn, filled in every way."""
        logs = machine.log_masses(self.visible).reshape(len(visible), -1)
        shares = np.exp(logs - (peaks := logs.max(axis=1, keepdims=True)))
        self.log_masses: Floats = peaks[:, 0] + np.log(shares.sum(axis=1))
        self.shares: Floats = shares / shares.sum(axis=1, keepdims=True)
        """By row and way."""

    @cached_property
    def _inputs(self) -> Floats:
        return self._machine.hidden_inputs(self.visible).reshape(*self.shares.shape, -1)

    def masses(self) -> list[Mass]:
        return list(map(Mass, self.log_masses.tolist()))

    def best(self) -> list[Means]:
        """The most probable state of each row's empty cells."""
        return [Means(state, np.empty(0)) for state in self._states[self.shares.argmax(axis=1)]]

    def means(self) -> list[Means]:
        offs = np.hstack(self._averages(1 - self._states, -self._inputs))
        parts = zip(*self._averages(self._states, self._inputs.copy()), offs, strict=True)
        return [Means(visible, hidden, off=off) for visible, hidden, off in parts]

    def _averages(self, states: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        visible = np.einsum("rw,wu->ru", self.shares, states)
        return visible.clip(0, 1), np.einsum("rw,rwu->ru", self.shares, logistic(inputs)).clip(0, 1)
