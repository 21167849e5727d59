"""Steps that change an interaction without changing the marginals, to first order.

A cell's log also acts as a bias on each of its variables. On a dense graph those biases add up, and
steps that are small enough for them hardly move the interactions (Montavon and Müller, 2012).
"""

from dataclasses import replace

import numpy as np

from sepset.arrays import Floats, starts
from sepset.learning.log_linear.cell_counts import state_counts
from sepset.learning.log_linear.effects import Effects
from sepset.learning.log_linear.optimum import Basis, Weights
from sepset.learning.log_linear.parameters import Parameters
from sepset.learning.log_linear.task import Part

_IMAGINED_SHARE = 1e-4


def centered(weights: Weights, part: Part) -> Weights:
    """The same search among products of centred indicators, if the weights are whole tables."""
    if not (isinstance(design := part.design, Parameters) and design.separate):
        return weights
    effects, frequencies = Effects(design), _frequencies(part)
    axes, (odds, order) = [], np.zeros((2, len(weights.start)))
    for axis in effects.axes:
        means = axis.with_entries(np.where(axis.first, 1.0, -frequencies[axis.states]))
        kept = 1 - axis.with_entries(1.0 * axis.first).sum(axis=0)
        own = np.log(frequencies[axis.states])
        odds[axis.lines.indices] += own - np.repeat(own[axis.first], np.diff(axis.lines.indptr))
        order[axis.lines.indices] += ~axis.first
        axes.append((kept, means, axis.lines, means.T, axis.lines.T))
    # Tables that hold the same effect each take their share of a step.
    shares = ~effects.constant / np.bincount(effects.numbers)[effects.numbers]

    def to_weights(vector: Floats) -> Floats:
        vector = shares * vector
        for kept, means, _, _, spread in axes:
            vector = kept * vector + spread @ (means @ vector)
        return weights.least_norm(vector)

    def transposed(vector: Floats) -> Floats:
        for kept, _, sums, spread, _ in axes:
            vector = kept * vector + spread @ (sums @ vector)
        return shares * vector

    # Main effects have far to go, unless they begin at those of independent variables.
    start = weights.start if weights.start.any() else to_weights(odds * (order == 1))
    return replace(weights, start=start, basis=Basis(to_weights, transposed), nats=weights.scale)


def _frequencies(part: Part) -> Floats:
    """For each state; even ones for a hidden variable."""
    sizes = part.tables.cardinalities
    counts = state_counts(sizes, part.codes, part.weights)
    counts += _IMAGINED_SHARE * part.weights.sum()
    counts /= np.add.reduceat(counts, starts(sizes)[:-1]).repeat(sizes)
    return counts
