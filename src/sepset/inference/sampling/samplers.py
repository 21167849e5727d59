"""What the drivers ask of a Markov chain's moves, whatever those are."""

from abc import ABC, abstractmethod

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.inference.methods import Budget


class Team(ABC):
    """Chains that one thread advances together."""

    count: int

    @abstractmethod
    def advance(self, sweeps: int, tally: bool = False) -> None:
        """With `tally`, each sweep adds each state's conditional probability to the sums."""

    @abstractmethod
    def take_sums(self) -> Floats:
        """By tallied state and chain. The caller sets them back to zero."""

    @abstractmethod
    def states(self) -> Integers:
        """By chain and variable."""

    @abstractmethod
    def joining_logs(self) -> Floats:
        """For each chain, the log of the product of the factors on several variables."""


class Sampler(ABC):
    """The moves on one model."""

    width = 1
    """The most chains in a team that tallies."""
    rounding = 1e-7
    """The least error that can be told: a difference of squares loses half the digits."""
    work: int
    """That of one sweep of such a team, in the units of `pacing`."""
    shared_bytes: int
    team_bytes: int
    tallied: int
    """How many states have sums."""
    fixed: Floats
    """For each of those, its probability if it is known and gets no sum; otherwise NaN."""
    settled: Flags
    """For each of those, whether its estimate has no error."""
    doubtful: Flags = np.zeros(1, bool)
    """For each of those, whether nothing proves that a chain can reach it."""
    sticky: Flags = np.zeros(1, bool)
    """For each of those, whether it is at or beside a strong tie that no block holds whole."""

    @abstractmethod
    def teams(self, chains: int, budget: Budget) -> tuple[list[Team], bool]:
        """Chains at possible states, and whether each has a start of its own."""

    def for_all_states(self, probabilities: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """From those of the tallied states."""
        return probabilities, errors
