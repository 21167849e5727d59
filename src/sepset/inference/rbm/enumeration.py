"""Exact answers, from every joint state of one layer with the other summed out."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from sepset.arrays import Floats, Integers, frozen
from sepset.errors import TooLargeError
from sepset.factors.entries import log_sum
from sepset.kernels.rbm_sums import add_chances, add_log_masses
from sepset.models.rbm_machine import Machine, affine
from sepset.resources import in_threads, stop_if_abandoned

Result = TypeVar("Result")

MOST_UNITS = 25
_MOST_VARYING = 9
_MOST_EXPONENT = 600.0
_TERMS_IN_A_TASK = 1 << 24
_MOST_STATES_IN_A_TASK = 1 << 16


def enumerated_units(machine: Machine) -> int:
    """The size of the smaller binary layer."""
    visible, hidden = machine.weights.shape
    return int(hidden if machine.gaussian else min(visible, hidden))


def require_enumerable(units: int, advice: str, subject: str = "An exact answer") -> None:
    if units > MOST_UNITS:
        raise TooLargeError(
            f"{subject} takes all 2^{units} joint states of {units:,} units, and the limit is "
            f"{MOST_UNITS} units. {advice}"
        )


class Enumeration:
    """It costs 2^k times the other layer's size, for k units, and little memory.

    The smaller binary layer is the one listed, unless the `visible` one is asked for.
    """

    def __init__(self, machine: Machine, visible: bool = False) -> None:
        self._flipped = visible or enumerated_units(machine) < machine.weights.shape[1]
        self._machine = machine = machine.flipped() if self._flipped else machine
        summed, self._listed = machine.weights.shape
        # The first units vary within a block, and are so few that no gain leaves a double's range.
        reaches = np.abs(machine.weights[:, :_MOST_VARYING]).cumsum(axis=1)
        varying = int((reaches.max(axis=0, initial=0) <= _MOST_EXPONENT).sum())
        self._varying, self._states = varying, bits(np.arange(1 << varying), varying)
        shifts = affine(self._states, machine.weights[:, :varying].T)
        self._own = (self._states * machine.hidden_biases[:varying]).sum(axis=1) + machine.constant
        if machine.gaussian:
            self._own += np.square(shifts).sum(axis=1) / 2
        else:
            self._gains = frozen(np.exp(shifts.T))
            self._runs = _runs(reaches[:, varying - 1] if varying else np.zeros(summed))
        states = min(_TERMS_IN_A_TASK // max(summed, 1), _MOST_STATES_IN_A_TASK)
        self._step = max(1, states >> max(varying, 4))
        self._tasks = range(0, 1 << (self._listed - varying), self._step)

    def _task(self, first: int) -> tuple[Floats, Floats, Floats]:
        """By block: the other listed units, the summed ones' inputs, and each state's log mass."""
        stop_if_abandoned()
        machine, varying = self._machine, self._varying
        blocks = np.arange(first, min(first + self._step, self._tasks.stop))
        fixed = bits(blocks, self._listed - varying)
        inputs = affine(fixed, self._fixed_weights, machine.visible_biases)
        logs = (fixed * machine.hidden_biases[varying:]).sum(axis=1)[:, None] + self._own
        if machine.gaussian:
            logs += np.square(inputs).sum(axis=1)[:, None] / 2
            logs += affine(affine(inputs, machine.weights[:, :varying]), self._states.T)
        else:
            add_log_masses(inputs, self._gains, self._runs, np.empty(len(self._own)), logs)
        return fixed, inputs, logs

    @cached_property
    def _fixed_weights(self) -> Floats:
        return frozen(self._machine.weights[:, self._varying :].T)

    def _each(self, reduce: Callable[[Floats, Floats, Floats], Result]) -> list[Result]:
        return in_threads(lambda first: reduce(*self._task(first)), self._tasks)

    @cached_property
    def _task_masses(self) -> Floats:
        return np.array(self._each(lambda fixed, inputs, logs: log_sum(logs).item()))

    @property
    def log_mass(self) -> float:
        return log_sum(self._task_masses).item()

    def means(self) -> tuple[Floats, Floats]:
        """Those of the visible units and of the hidden ones. It takes a second pass."""
        machine, total = self._machine, self.log_mass

        @np.errstate(under="ignore")
        def add(fixed: Floats, inputs: Floats, logs: Floats) -> Floats:
            masses, sums = np.exp(logs - total), np.zeros(len(machine.weights))
            if not machine.gaussian:
                add_chances(inputs, self._gains, masses, sums)
            varying = np.einsum("s,su->u", masses.sum(axis=0), self._states)
            return np.concatenate([sums, varying, np.einsum("b,bu->u", masses.sum(axis=1), fixed)])

        summed, listed = np.split(np.minimum(np.sum(self._each(add), 0), 1), [len(machine.weights)])
        if machine.gaussian:
            summed = machine.visible_means(listed[None])[0]
        return (listed, summed) if self._flipped else (summed, listed)

    def total(self, of_rows: Callable[[Floats, Floats, Floats], Floats]) -> Floats:
        """The sum of `of_rows(visible, hidden, probabilities)` over runs of the listed states.

        The other layer has its means given each state.
        """
        total = self.log_mass

        @np.errstate(under="ignore")
        def add(fixed: Floats, inputs: Floats, logs: Floats) -> Floats:
            sums: Any = 0.0
            for shared, own in zip(fixed, logs, strict=True):
                stop_if_abandoned()
                listed = np.hstack([self._states, np.tile(shared, (len(own), 1))])
                summed = self._machine.visible_means(listed)
                visible, hidden = (listed, summed) if self._flipped else (summed, listed)
                sums = sums + of_rows(visible, hidden, np.exp(own - total))
            return np.asarray(sums)

        return np.asarray(sum(self._each(add)))

    def best(self) -> Floats:
        """The most probable state of the listed layer."""
        peaks, places = np.array(self._each(lambda _, __, logs: (logs.max(), logs.argmax()))).T
        task = int(peaks.argmax())
        number = (self._tasks[task] << self._varying) + int(places[task])
        return bits(np.array([number]), self._listed).ravel()

    @np.errstate(under="ignore")
    def draws(self, count: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """Independent states of the visible units and of the hidden ones."""
        shares = np.exp(self._task_masses - self._task_masses.max())
        counts, numbers = generator.multinomial(count, shares / shares.sum()), [np.empty(0, int)]
        for task in np.flatnonzero(counts).tolist():
            logs = self._task(self._tasks[task])[2].ravel()
            masses = np.exp(logs - logs.max())
            chosen = generator.choice(len(logs), counts[task], p=masses / masses.sum())
            numbers.append((self._tasks[task] << self._varying) + chosen)
        listed = bits(generator.permutation(np.concatenate(numbers)), self._listed)
        summed = drawn_visible(self._machine, listed, generator)
        return (listed, summed) if self._flipped else (summed, listed)


def drawn_visible(machine: Machine, hidden: Floats, generator: np.random.Generator) -> Floats:
    """A draw of the visible units for each row of hidden ones."""
    means = machine.visible_means(hidden)
    if machine.gaussian:
        return generator.normal(means)
    return np.less(generator.random(means.shape), means, out=means)


def bits(numbers: Integers, width: int) -> Floats:
    """The joint states of so many units that have these numbers."""
    return (numbers[:, None] >> np.arange(width) & 1).astype(np.float64)


def _runs(reaches: Floats) -> Integers:
    """Bounds of runs of units whose gains together stay in range."""
    totals, bounds = np.concatenate([[0], reaches.cumsum()]), [0]
    while (first := bounds[-1]) < len(reaches):
        last = int(np.searchsorted(totals, totals[first] + _MOST_EXPONENT, "right")) - 1
        bounds.append(max(last, first + 1))
    return np.array(bounds)
