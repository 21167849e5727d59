"""Sums of squares over batches, half chains and chains, for an analysis of variance."""

from sepset.arrays import Floats
from sepset.kernels.compilation import kernel

# Rows of `moments`. A square is that of a sum, over the number of sweeps in it.
TOTAL, BATCH_SQUARES, HALF_SQUARES, CHAIN_SQUARES, LEAST = range(5)
MOMENTS = 5


@kernel
def close_batch(sums: Floats, sweeps: int, half: Floats, squares: Floats) -> None:
    """Move `sums`, by quantity and chain, into `half`, which may have fewer chains."""
    chains, scale = half.shape[1], 1 / sweeps
    for quantity in range(len(half)):
        square = 0.0
        for chain in range(chains):
            value = sums[quantity, chain] * 1.0
            half[quantity, chain] += value
            square += value * value
        for chain in range(sums.shape[1]):
            sums[quantity, chain] = 0
        squares[quantity] += square * scale


@kernel
def add_chains(halves: Floats, first_sweeps: int, second_sweeps: int, moments: Floats) -> None:
    """`halves` is by half, quantity and chain. LEAST becomes the least sum of any chain."""
    for quantity in range(halves.shape[1]):
        total, firsts, seconds, wholes, least = 0.0, 0.0, 0.0, 0.0, moments[LEAST, quantity]
        for chain in range(halves.shape[2]):
            first, second = halves[0, quantity, chain], halves[1, quantity, chain]
            total, least = total + first + second, min(least, first + second)
            firsts, seconds = firsts + first * first, seconds + second * second
            wholes += (first + second) ** 2
        moments[TOTAL, quantity] += total
        moments[HALF_SQUARES, quantity] += firsts / first_sweeps + seconds / max(second_sweeps, 1)
        moments[CHAIN_SQUARES, quantity] += wholes / (first_sweeps + second_sweeps)
        moments[LEAST, quantity] = least
