"""The weights of draws, and their sums state by state."""

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import kernel, unsigned
from sepset.kernels.structures import Factors


@kernel
def add_weights(states: Codes, weights: Floats, state_starts: Integers, sums: Floats) -> None:
    """Add each draw's weight to `sums[state, 0]`, and its square to `sums[state, 1]`."""
    for variable in range(len(states)):
        first, drawn = state_starts[variable], states[variable]
        for draw in range(len(weights)):
            state, weight = unsigned(first + drawn[draw]), weights[draw]
            sums[state, 0] += weight
            sums[state, 1] += weight * weight


@kernel
def weigh_draws(
    graph: Factors, factors: Integers, states: Codes, places: Integers, logs: Floats
) -> None:
    """Add these factors' entries, which are logs, at each draw of `states[variable, draw]`."""
    for factor in factors:
        record, stride = graph.factors[factor], 1
        for draw in range(len(logs)):
            places[draw] = record.entry
        for variable in graph.scopes[record.scope : record.scope + record.arity][::-1]:
            for draw in range(len(logs)):
                places[draw] += states[variable, draw] * stride
            stride *= graph.spans[variable].cardinality
        for draw in range(len(logs)):
            logs[draw] += graph.entries[unsigned(places[draw])]
