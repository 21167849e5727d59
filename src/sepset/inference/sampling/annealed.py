"""Annealed importance sampling (Neal, 2001)."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import ceil, expm1, hypot, log1p

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.errors import TooLargeError
from sepset.inference.exact.problem import Given
from sepset.inference.exact.sums import marginals
from sepset.inference.methods import Budget, Estimate, Method
from sepset.inference.sampling.moves import bytes_for_one_block, gibbs_moves
from sepset.inference.sampling.pacing import stages, waves
from sepset.inference.sampling.paths import SpinPath, SweepPath
from sepset.inference.sampling.spins import Spins
from sepset.inference.sampling.weights import WeightedTally
from sepset.options import checked_count
from sepset.resources import in_threads, thread_count

_RUNS_UNDER_A_DEADLINE = 256


@dataclass(frozen=True)
class AnnealedImportanceSampling(Method, word="annealed-importance-sampling"):
    """log Z and marginals from `runs` weighted runs, each of `temperatures` Gibbs sweeps.

    A run starts with the variables, or the blocks that `Gibbs` would use, independent, and brings
    in the factors that join them by degrees. The mean weight is an unbiased estimate of Z.

    >>> import sepset as ss
    >>> posterior = ss.infer(ss.ising((10, 10), 0.3), method=AnnealedImportanceSampling())
    >>> round(posterior.log_z, 1), posterior.log_z_error < 0.02
    (78.0, True)
    """

    advice = "Raise temperatures, or runs."

    runs: int = 256
    temperatures: int = 1000
    block_cells: int = 2000

    def __post_init__(self) -> None:
        checked_count(self.runs, "runs", 2)
        checked_count(self.temperatures, "temperatures", 1)
        checked_count(self.block_cells, "block_cells", 0)

    def estimate(self, given: Given, budget: Budget) -> Estimate:
        # The blocks must not depend on the threads, so room is kept for a usual number of them.
        model, moves = gibbs_moves(given, self.block_cells, 8, budget)
        if memory := bytes_for_one_block(moves, self.block_cells, budget):
            with suppress(TooLargeError):
                return self._of_one_block(given, memory)
        path = SpinPath(model, moves) if isinstance(moves, Spins) else SweepPath(moves)
        each = (
            moves.team_bytes + moves.shared_bytes // 2 + 12 * path.width * len(model.cardinalities)
        )
        needed = moves.shared_bytes + thread_count() * each + 8 * model.log_potentials.nbytes
        budget.require(needed, "The annealing runs")
        # Powers rise evenly until the joining factors begin to tell, and geometrically from there.
        bend, tally = log1p(path.scale) + 1e-6, WeightedTally(model.state_starts)

        def run(share: Budget, task: int) -> tuple[Integers, Floats]:
            key = int(np.random.default_rng([budget.seed, task]).integers(2**63))
            shares = stages(self.temperatures if path.scale else 1, share)
            powers = (expm1(bend * each) / expm1(bend) for each in shares)
            return path.run(key, min(path.width, self.runs - task * path.width), powers)

        tasks, wanted = (ceil(runs / path.width) for runs in (self.runs, _RUNS_UNDER_A_DEADLINE))
        for wave, share in waves(tasks, wanted, budget):
            for states, log_weights in in_threads(partial(run, share), wave):
                tally.add(states.T, log_weights)
        result = tally.estimate(path.possible, "Raise temperatures, runs or block_cells.")
        # Weights that all happen to be equal do not show that the next one would be.
        unseen = bool(path.scale) / tally.draws
        return result._replace(log_z_error=hypot(result.log_z_error or 0.0, unseen))

    def _of_one_block(self, given: Given, memory: float) -> Estimate:
        """With nothing to bring in, every run would have the weight Z."""
        probabilities, log_mass = marginals(given, None, memory)
        return Estimate(
            probabilities.copy(), log_mass + given.packed.log_constant, "estimate", True, 1,
            np.zeros(len(probabilities)), 0.0, float(self.runs),
        )  # fmt: skip
