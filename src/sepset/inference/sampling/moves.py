"""Choosing how to move on a model: as spins, by sweeps with blocks, or all at once."""

from sepset.inference.conditioned import Conditioned, conditioned
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget
from sepset.inference.sampling.chains import Sweeps
from sepset.inference.sampling.reduction import without_barren
from sepset.inference.sampling.samplers import Sampler
from sepset.inference.sampling.spins import STRONGEST, Spins
from sepset.inference.sampling.ties import strong_tie

# The exact engine takes a second or two over this much.
_MOST_EXACT_BYTES = 1 << 28


def gibbs_moves(
    given: Given, block_cells: int, teams: int, budget: Budget
) -> tuple[Conditioned, Spins | Sweeps]:
    """The model without its barren variables, and the quickest sweeps that suit it."""
    core, barren = without_barren(given)
    model = conditioned(core)
    strongest = strong_tie(len(model.cardinalities)) if block_cells else STRONGEST
    spins = None if len(barren.factors) else Spins.of(model, strongest)
    return model, spins or Sweeps(model, budget, barren, block_cells, teams)


def bytes_for_one_block(sampler: Sampler, block_cells: int, budget: Budget) -> float:
    """What the exact engine may take to treat the whole model as one block; often nothing.

    It is asked only where variables tied by zeros are too many to eliminate at every sweep.
    """
    if not block_cells or not sampler.doubtful.any():
        return 0.0
    return max(0.0, min(budget.memory, _MOST_EXACT_BYTES * min(1.0, budget.seconds / 10)))
