"""Adding weighted draws up, state by state."""

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import kernel, unsigned


@kernel
def add_weights(states: Codes, weights: Floats, state_starts: Integers, sums: Floats) -> None:
    """Add each draw's weight to `sums[state, 0]`, and its square to `sums[state, 1]`."""
    for variable in range(len(states)):
        first, drawn = state_starts[variable], states[variable]
        for draw in range(len(weights)):
            state, weight = unsigned(first + drawn[draw]), weights[draw]
            sums[state, 0] += weight
            sums[state, 1] += weight * weight
