"""Importance sampling from a mini-bucket proposal."""

from dataclasses import dataclass

import numpy as np

from sepset.arrays import Codes, Floats
from sepset.inference.exact.choices import draw_forwards
from sepset.inference.exact.problem import Given, pose
from sepset.inference.methods import Budget, Estimate, Method
from sepset.inference.sampling.weights import WeightedTally
from sepset.inference.variational.bucket_tree import BucketTree, lowered_within
from sepset.options import checked_count, checked_number

_ROUNDS, _TOLERANCE = 10, 0.05
_SHARE_FOR_THE_PROPOSAL = 0.35
_SLACK_OF_A_SPLIT = 1 / 3
"""In nats, what a sound split adds to the bound. A larger gap may be a mode that no draw meets."""


@dataclass(frozen=True)
class ImportanceSampling(Method, word="importance-sampling"):
    """Independent `draws` from mini-buckets of about `cells` cells in all, each with a weight.

    The proposal has already seen the evidence, however unlikely that is, and is the posterior
    itself where no bucket needs splitting. No weight can pass the mini-buckets' bound on Z (Liu,
    Fisher and Ihler, 2015). Variables with no evidence below them are drawn forwards.

    >>> import sepset as ss
    >>> found = ss.infer(ss.examples.asia(), {"xray": "yes"}, method=ImportanceSampling())
    >>> round(found["lung"]["yes"], 2), round(found.standard_errors["lung"]["yes"], 4)
    (0.49, 0.0016)
    """

    advice = "Raise cells for a better proposal, or raise draws."

    draws: int = 100_000
    cells: float = 2e6

    def __post_init__(self) -> None:
        checked_count(self.draws, "draws", 1)
        checked_number(self.cells, "cells")

    def estimate(self, given: Given, budget: Budget) -> Estimate:
        sampler = Proposal(given, self.cells, budget.part(_SHARE_FOR_THE_PROPOSAL))
        return sampler.estimate(self.draws, budget)


class Proposal:
    """The mini-buckets, and the tally of the draws from them so far."""

    def __init__(self, given: Given, cells: float, budget: Budget) -> None:
        given = given.lowered_for_draws(budget.memory)
        self._problem = problem = pose(lowered_within(given, budget))
        self._tree = BucketTree(problem, cells, budget)
        self._tree.tighten(_ROUNDS, _TOLERANCE, budget)
        self._keys = budget.keys(len(problem.sizes) + 1)
        self._tally = WeightedTally(problem.packed.state_starts)

    def estimate(self, draws: int, budget: Budget) -> Estimate:
        """Go on until there are this many draws in all."""
        self._tally.fill(self._draw, draws, self._tree.draws_in_a_block, budget)
        barren = np.repeat(self._problem.sizes == 0, self._problem.packed.cardinalities)
        possible = self._problem.possible() | barren
        greatest = self._tree.bound - _SLACK_OF_A_SPLIT * self._tree.splits
        return self._tally.estimate(possible, ImportanceSampling.advice, greatest)

    def _draw(self, first: int, count: int) -> tuple[Codes, Floats]:
        drawn, values, chances = self._tree.choose(count, self._keys, first)
        states = drawn.astype(np.int32)
        draw_forwards(self._problem.packed, self._problem.barren, self._keys, states, first)
        return states, values - chances
