"""Sums over the joint states of one binary layer, with the other layer summed out.

The states come in blocks that differ only in their first units. Within a block an opposite unit
multiplies the mass by P(off) + P(on) * exp(what those units add to its input). The exponentials are
the same in every block, so a state costs one product for each opposite unit, and hardly any logs.
"""

from math import exp, log, log1p

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, unsigned


@kernel
def add_log_masses(
    inputs: Floats, gains: Floats, runs: Integers, work: Floats, logs: Floats
) -> None:
    """logs[block, state] += the sum over units of log(1 + exp(input) * gain).

    `inputs` is by block and unit, and `gains` by unit and state. No product over the units from
    one of `runs` to the next may leave the range of doubles.
    """
    for block in range(len(inputs)):
        out = logs[block]
        for run in range(len(runs) - 1):
            shared = 0.0
            for state in range(len(work)):
                work[unsigned(state)] = 1.0
            for unit in range(runs[run], runs[run + 1]):
                value, factors = inputs[block, unit], gains[unit]
                off, on, ratio = _chances(value)
                shared += max(value, 0.0) + log1p(ratio)
                for state in range(len(work)):
                    work[unsigned(state)] *= off + on * factors[unsigned(state)]
            for state in range(len(work)):
                out[unsigned(state)] += shared + log(work[unsigned(state)])


@kernel
def add_chances(inputs: Floats, gains: Floats, masses: Floats, sums: Floats) -> None:
    """sums[unit] += the sum over blocks and states of mass * P(unit is on | state)."""
    for block in range(len(inputs)):
        weights = masses[block]
        for unit in range(len(sums)):
            off, on, _ = _chances(inputs[block, unit])
            total, factors = 0.0, gains[unit]
            for state in range(len(weights)):
                raised = on * factors[unsigned(state)]
                total += weights[unsigned(state)] * (raised / (off + raised))
            sums[unit] += total


@inlined
def _chances(log_odds: float) -> tuple[float, float, float]:
    """Of off and of on; and the lesser over the greater."""
    ratio = exp(-abs(log_odds))
    greater = 1 / (1 + ratio)
    return (ratio * greater, greater, ratio) if log_odds > 0 else (greater, ratio * greater, ratio)
