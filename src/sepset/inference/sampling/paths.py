"""Paths of distributions, from one whose mass is known to the model's own.

Along a path the factors that join the moves are raised to a power that goes from 0 to 1. At 0 the
variables and the first round's blocks are independent, so one sweep draws from it exactly.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.inference.sampling.samplers import Team
from sepset.kernels.lanes import LANES

Runs = TypeVar("Runs", bound=Team)


class Path(ABC, Generic[Runs]):
    width: int
    """How many runs go together."""
    work: int
    """That of their sweep."""
    scale: float
    """About the range of the joining logs round a variable; 0 if nothing joins."""
    possible: Flags

    def run(self, key: int, count: int, powers: Iterable[float]) -> tuple[Integers, Floats]:
        """The final states, by run and variable, and log weights whose mean estimates Z."""
        chains = self._chains(key, count)
        self._sweep(chains, 0.0)
        weights = self._log_mass(chains) + self._follow(chains, 0.0, powers)
        return chains.states(), np.where(self._allowed(chains), weights, -np.inf)

    def run_back(self, key: int, settling: Iterable[object], powers: Iterable[float]) -> Floats:
        """The log weights of runs that would have ended where chains from dispersed starts settle.

        They are found by following the path from there down to power 0.
        """
        chains = self._chains(key, max(2, min(self.width, LANES)))
        for _ in settling:
            self._sweep(chains, 1.0)
        allowed, lost = self._allowed(chains), self._follow(chains, 1.0, powers)
        return np.where(allowed, self._log_mass(chains) - lost, -np.inf)

    def _follow(self, chains: Runs, last: float, powers: Iterable[float]) -> Floats:
        gains = np.zeros(chains.count)
        for power in powers:
            gains += (power - last) * self._slopes(chains)
            self._sweep(chains, last := power)
        return gains

    def _allowed(self, chains: Runs) -> Flags:
        return np.ones(chains.count, bool)

    @abstractmethod
    def _chains(self, key: int, count: int) -> Runs: ...

    @abstractmethod
    def _sweep(self, chains: Runs, power: float) -> None: ...

    @abstractmethod
    def _slopes(self, chains: Runs) -> Floats:
        """What each chain's log value gains from power 0 to power 1."""

    @abstractmethod
    def _log_mass(self, chains: Runs) -> float:
        """That at power 0, where the chains have just made a sweep."""
