"""Gibbs sampling (Geman and Geman, 1984), with blocks."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sepset.arrays import Codes, Floats
from sepset.errors import TooLargeError
from sepset.inference.exact.choices import draws
from sepset.inference.exact.problem import Given
from sepset.inference.exact.sums import marginals
from sepset.inference.methods import Budget, Estimate
from sepset.inference.sampling.driver import ChainMethod
from sepset.inference.sampling.likelihood_weighting import LikelihoodWeighting
from sepset.inference.sampling.moves import bytes_for_one_block, gibbs_moves
from sepset.inference.sampling.samplers import Sampler
from sepset.inference.sampling.softmax_sweeps import SoftmaxSweeps, has_wide_softmaxes
from sepset.options import checked_count


@dataclass(frozen=True)
class Gibbs(ChainMethod, word="gibbs"):
    """Each variable in turn is drawn given the others, in `chains` chains from dispersed starts.

    A marginal is the mean of those conditional probabilities over `sweeps` sweeps, after `burn_in`
    more (a quarter as many, unless given). Variables tied by zeros or by very strong factors are
    drawn jointly, in blocks whose tables may add about `block_cells` cells to a sweep; 0 leaves
    only single moves. The draws of `sample` are at least `thin` sweeps apart. A sweep costs one
    visit to each factor for each state of its variables.

    >>> import sepset as ss
    >>> posterior = ss.infer(ss.ising((30, 30), 0.2, 0.1), method=Gibbs())
    >>> posterior.converged, round(posterior["x15_15"][1], 1)
    (True, 0.6)
    >>> posterior.standard_errors["x15_15"][1] < 0.005
    True
    """

    advice = (
        "Raise sweeps and burn_in; or block_cells, if the model has zeros or strong ties. "
        "SwendsenWang() mixes faster on an Ising or Potts model."
    )

    block_cells: int = 20_000

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_count(self.block_cells, "block_cells", 0)

    def sampler(self, given: Given, budget: Budget) -> Sampler:
        if has_wide_softmaxes(given):
            return SoftmaxSweeps(given, budget, self.block_cells, self.chains)
        return gibbs_moves(given, self.block_cells, self.chains, budget)[1]

    def weigh(self, given: Given, budget: Budget) -> Estimate:
        if not has_wide_softmaxes(given):
            return super().weigh(given, budget)
        # Annealing needs tables.
        weigher = LikelihoodWeighting()
        return weigher.estimate(given, budget)._replace(method=weigher)

    def estimate(self, given: Given, budget: Budget) -> Estimate:
        sampler = self.sampler(given, budget)
        if memory := bytes_for_one_block(sampler, self.block_cells, budget):
            with suppress(TooLargeError):
                return self._of_one_block(marginals(given, None, memory)[0].copy())
        return self.estimate_with(sampler, budget)

    def draws(
        self, given: Given, number: int, variables: int, budget: Budget
    ) -> tuple[Codes, Estimate]:
        sampler = self.sampler(given, budget)
        if memory := bytes_for_one_block(sampler, self.block_cells, budget):
            with suppress(TooLargeError):
                codes = draws(given, number, budget.keys(variables), memory)
                return codes, self._of_one_block(np.empty(0))
        widest = given.packed.cardinalities.max(initial=1)
        return self.draws_with(sampler, widest, number, variables, budget)

    def _of_one_block(self, probabilities: Floats) -> Estimate:
        """With nothing outside the block, every sweep would give these same probabilities."""
        return Estimate(
            probabilities, None, "estimate", True, 1, np.zeros(len(probabilities)), None,
            float(self.sweeps * self.chains), 1.0,
        )  # fmt: skip
