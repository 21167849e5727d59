"""The logits of a softmax node in many rows."""

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import kernel, unsigned

_BLOCK = 2048


@kernel
def fill_logits(
    rows: Floats, firsts: Integers, parents: Integers, codes: Codes, logits: Floats
) -> None:
    """Set `logits[state, column]` to the last of `rows` plus each parent's row at its code."""
    for first in range(0, codes.shape[1], _BLOCK):
        count = min(_BLOCK, codes.shape[1] - first)
        for state in range(len(logits)):
            sums = logits[state, first:]
            for i in range(count):
                sums[unsigned(i)] = rows[len(rows) - 1, state]
            for place in range(len(parents)):
                row, seen = firsts[place], codes[parents[place], first:]
                if firsts[place + 1] - row != 2:
                    for i in range(count):
                        sums[unsigned(i)] += rows[unsigned(row + seen[unsigned(i)]), state]
                elif rows[row, state] != 0 or rows[row + 1, state] != 0:
                    # A choice between two numbers runs on vectors, and a look-up does not.
                    off, on = rows[row, state], rows[row + 1, state]
                    for i in range(count):
                        sums[unsigned(i)] += on if seen[unsigned(i)] else off
