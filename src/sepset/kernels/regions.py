"""Random regions of a model that share no factor, for a search to solve exactly."""

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import kernel
from sepset.kernels.randomness import uniform
from sepset.kernels.structures import Factors

UNSEEN, BORDER, INSIDE = range(3)


@kernel
def grow_regions(
    graph: Factors,
    bits: Floats,
    seeds: Integers,
    size: float,
    key: int,
    marks: Integers,
    queue: Integers,
) -> None:
    """Grow a region of up to `size` bits round each seed that no earlier region holds or borders.

    `marks` starts as UNSEEN, or as BORDER for a variable that has no choice.
    """
    for seed in seeds:
        if marks[seed] != UNSEEN:
            continue
        queue[0], marks[seed], head, end, taken = seed, BORDER, 0, 1, 0.0
        while head < end and taken < size:
            # Mostly the oldest, which keeps a region round, but never the same region twice.
            pick = head + int(uniform(np.uint64(key), seed * len(marks) + head) ** 3 * (end - head))
            variable, queue[pick] = queue[pick], queue[head]
            marks[variable], head, taken = INSIDE, head + 1, taken + bits[variable]
            span = graph.spans[variable]
            for factor in graph.memberships[span.membership : span.membership + span.degree]:
                record = graph.factors[factor]
                for other in graph.scopes[record.scope : record.scope + record.arity]:
                    if marks[other] == UNSEEN:
                        queue[end], marks[other], end = other, BORDER, end + 1
