"""The two steps of EM for a hidden Markov model (Baum and others, 1970)."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Integers
from sepset.families.family import Statistics
from sepset.families.parameters import ratio, weighted_logs
from sepset.inference.chains.batches import Sequences
from sepset.inference.chains.passes import smoothed
from sepset.models.hmm import HiddenMarkovModel
from sepset.resources import in_threads

_MOST_TASKS = 32
"""Each holds its statistics until all have ended."""


class Counts(NamedTuple):
    """What some sequences are expected to hold."""

    chain: Floats
    """A row of transitions from each state, and then a row of starts."""
    emission: Statistics
    log_likelihood: float

    def __add__(self, other: "Counts") -> "Counts":  # type: ignore[override]
        return Counts(*map(add, self, other))


def chain_rows(model: HiddenMarkovModel) -> Floats:
    """The transitions and the start, laid out as their counts are."""
    return np.vstack([model.transitions, model.start])


@dataclass(frozen=True)
class BaumWelch:
    """An iteration costs steps x states squared, in memory for one block on each thread."""

    sequences: Sequences
    allowed: Flags
    pseudo_counts: Floats
    """Zero where nothing is allowed."""

    def expect(self, model: HiddenMarkovModel) -> tuple[tuple[HiddenMarkovModel, Counts], float]:
        sequences, blocks = self.sequences.under(model), self.sequences.blocks
        failures = np.full(len(sequences.bounds) - 1, -1)
        size = -(-len(blocks) // _MOST_TASKS)

        def count(first: int) -> Counts:
            some = blocks[first : first + size]
            return reduce(add, (_counts(model, sequences, block, failures) for block in some))

        counts: Counts = reduce(add, in_threads(count, range(0, len(blocks), size)))
        sequences.require_possible(failures)
        log_prior = weighted_logs(self.pseudo_counts, chain_rows(model)) + model.emission.log_prior
        return (model, counts), counts.log_likelihood + log_prior

    def maximize(self, statistics: tuple[HiddenMarkovModel, Counts]) -> HiddenMarkovModel:
        """A state that is never left keeps its row."""
        model, counts = statistics
        totals = counts.chain + self.pseudo_counts
        rows = ratio(totals, totals.sum(axis=1, keepdims=True), chain_rows(model))
        emission = model.emission.updated(counts.emission)
        return HiddenMarkovModel(model.hidden, rows[-1], rows[:-1], emission)


def _counts(
    model: HiddenMarkovModel, sequences: Sequences, block: slice, failures: Integers
) -> Counts:
    trellis, steps = sequences.trellis(block), sequences.steps(block)
    found, bounds = smoothed(trellis, pairs=True), trellis.bounds
    failures[block] = np.where(found.failures < 0, -1, found.failures + steps.start)
    starts = found.states[bounds[:-1][bounds[:-1] < bounds[1:]]].sum(axis=0)
    emission = model.emission.seen_statistics(sequences.observations.data[steps], found.states)
    return Counts(np.vstack([found.transitions, starts]), emission, float(found.log_masses.sum()))
