"""Forward sampling: each variable from its own table, given its parents' states."""

import numpy as np

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import kernel
from sepset.kernels.randomness import uniform
from sepset.kernels.structures import Factors


@kernel
def sample_forward(
    graph: Factors,
    thresholds: Floats,
    factors: Integers,
    keys: Integers,
    codes: Codes,
    first_draw: int,
    positions: Integers,
    points: Floats,
) -> None:
    """Draw `codes[child]` for each of these CPTs, which come parents first.

    `thresholds` holds each row's running sums where `graph.entries` holds the row. Draws are
    made in blocks as long as the two work arrays.
    """
    for first in range(0, codes.shape[1], len(points)):
        count = min(len(points), codes.shape[1] - first)
        for factor in factors:
            record = graph.factors[factor]
            key, cardinality = np.uint64(keys[record.child]), graph.spans[record.child].cardinality
            for i in range(count):
                positions[i], points[i] = record.entry, uniform(key, first_draw + first + i)
            stride = cardinality
            for j in range(record.scope + record.arity - 2, record.scope - 1, -1):
                parent = codes[graph.scopes[j], first:]
                for i in range(count):
                    positions[i] += parent[i] * stride
                stride *= graph.spans[graph.scopes[j]].cardinality

            # A binary search without branches, for how many thresholds the point has passed.
            child, remaining = codes[record.child, first:], cardinality
            for i in range(count):
                child[i] = 0
            while remaining > 1:
                half = remaining >> 1
                for i in range(count):
                    threshold = thresholds[np.uint64(positions[i] + child[i] + half - 1)]
                    child[i] += half * (threshold <= points[i])
                remaining -= half


@kernel
def draw_columns(probabilities: Floats, key: int, first_draw: int, codes: Codes) -> None:
    """Draw each of `codes` from its column of `probabilities`, and never a state that has none."""
    for i in range(len(codes)):
        point, chosen = uniform(np.uint64(key), first_draw + i), 0
        for state in range(len(probabilities)):
            chosen = state if (point >= 0) & (probabilities[state, i] > 0) else chosen
            point -= probabilities[state, i]
        codes[i] = chosen
