"""Running a chain model on many sequences, a block at a time."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from sepset.arrays import Codes, Floats, Integers
from sepset.errors import ImpossibleEvidenceError, listing
from sepset.inference.chains.passes import run_forward, smoothed
from sepset.inference.chains.paths import Paths, best_paths
from sepset.models.chain import ChainModel, label_codes, locate, split_labels
from sepset.models.trellis import Trellis, blocks
from sepset.resources import in_threads, require_memory
from sepset.variables import Label

Result = TypeVar("Result")

_ROWS_FOR_A_STEP = 4
"""Emissions in logs and in linear numbers, beliefs, and a copy for the caller."""


@cache
def _reuse_freed_memory() -> None:
    """Free one large, untouched array, after which glibc keeps smaller ones for reuse.

    Otherwise each pass over a long sequence gets new pages, whose faults cost as much as the pass.
    """
    np.empty(30 << 20, np.uint8)


class Sequences:
    """A model's sequences, encoded, with any labels that pin their steps."""

    def __init__(self, model: ChainModel[Any], sequences: Iterable[Any], memory: float) -> None:
        bare, labels = split_labels(sequences)
        self._hold(model, model.encode(bare), labels, memory)

    @classmethod
    def encoded(
        cls, model: ChainModel[Any], observations: Any, labels: dict[int, Any], memory: float
    ) -> "Sequences":
        """The same from what `encode` and `split_labels` give."""
        sequences = object.__new__(cls)
        sequences._hold(model, observations, labels, memory)
        return sequences

    def under(self, model: ChainModel[Any]) -> "Sequences":
        """The same for a model that differs only in its numbers."""
        sequences = copy(self)
        sequences.model = model
        return sequences

    def _hold(
        self, model: ChainModel[Any], observations: Any, labels: dict[int, Any], memory: float
    ) -> None:
        _reuse_freed_memory()
        self.model, self.observations = model, observations
        self.bounds: Integers = self.observations.bounds
        self.labels: Codes | None = (
            label_codes(model.hidden, labels, self.bounds) if labels else None
        )
        self.blocks = blocks(self.bounds, size := model.hidden.cardinality)
        longest, self._memory = int(np.diff(self.bounds).max(initial=0)), memory
        needed = 8 * _ROWS_FOR_A_STEP * (size + 3) * (longest + size)
        require_memory(needed, memory, f"{longest:,} steps of {size:,} states", "cut the sequence")

    def trellis(self, block: slice, pinned: bool = True) -> Trellis:
        trellis = self.model.trellis(self.observations, block)
        if self.labels is None or not pinned:
            return trellis
        return trellis.pinned(self.labels[self.steps(block)])

    def steps(self, block: slice) -> slice:
        return slice(self.bounds[block.start], self.bounds[block.stop])

    def log_masses(self, pinned: bool = True) -> Floats:
        """For each sequence, the log of the sum over its paths."""
        parts = in_threads(lambda b: run_forward(self.trellis(b, pinned)).log_masses, self.blocks)
        return np.concatenate([np.empty(0), *parts])

    @property
    def log_mass(self) -> float:
        """That of all the sequences together."""
        return float(self.log_masses().sum())

    def marginals(self) -> Floats:
        """By [step, state]: P(state | its whole sequence)."""
        shape = int(self.bounds[-1]), self.model.hidden.cardinality
        require_memory(
            8 * shape[0] * shape[1], self._memory, "The marginals", "pass fewer sequences"
        )
        return self._gathered(lambda block: smoothed(self.trellis(block)), np.empty(shape))

    def best_states(self) -> Codes:
        """The position of each step's state on its sequence's best path."""
        return self.best_paths()[0]

    def best_paths(self) -> tuple[Codes, Floats]:
        """Those positions, and the log value of each path."""
        log_values = np.empty(len(self.bounds) - 1)

        def decode(block: slice) -> Paths:
            found = best_paths(self.trellis(block))
            log_values[block] = found.log_values
            return found

        return self._gathered(decode, np.empty(self.bounds[-1], np.int32)), log_values

    def best_labels(self) -> list[list[Label]]:
        """The best path of each sequence."""
        return self.cut(self.model.hidden.labels(self.best_states()).tolist())

    def cut(self, items: list[Result]) -> list[list[Result]]:
        """An item for each step, as a list for each sequence."""
        return [items[first:last] for first, last in pairwise(self.bounds.tolist())]

    def _gathered(self, run: Callable[[slice], Any], states: Result) -> Result:
        def fill(block: slice) -> Integers:
            found, steps = run(block), self.steps(block)
            states[steps] = found.states  # type: ignore[index]
            return np.where(found.failures < 0, -1, found.failures + steps.start)

        self.require_possible(np.concatenate([np.empty(0, int), *in_threads(fill, self.blocks)]))
        return states

    def require_possible(self, failures: Integers) -> None:
        """`failures` has, for each sequence, the step among all that no path reaches, or -1."""
        if numbers := np.flatnonzero(failures >= 0).tolist():
            others = f" So are the sequences {listing(numbers[1:])}." * (len(numbers) > 1)
            raise ImpossibleEvidenceError(
                f"{locate(self.bounds, failures[numbers[0]])}: no state can both follow the steps "
                f"before and fit this one, so the sequence is impossible.{others}",
                numbers,
            )
