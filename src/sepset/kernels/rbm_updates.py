"""Steps of contrastive divergence on a restricted Boltzmann machine.

The gradient is centred (Montavon and Mueller, 2012): it is that of the same machine written in
terms of each unit less its mean. So the weights do not have to do the work of the biases.
"""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.kernels.compilation import kernel, subroutine, unsigned
from sepset.kernels.lanes import LANES
from sepset.kernels.rbm_products import multiply, transpose
from sepset.kernels.rbm_sweeps import Chains, Layer, draw_hidden, draw_visible
from sepset.kernels.spins import Singles

_SLIDE = np.float32(0.001)
"""How far a row moves the hidden units' running means."""
LEAST_VARIANCE, _MOST_VARIANCE = 1e-3, 1e3
"""In units of the rows' own. A Gaussian unit of a few distinct values would shrink without end."""


class Room(NamedTuple):
    """What a step works in. The rows of `stack` are the chains, the batch, and LANES to spare."""

    stack: Chains
    chains: int
    columns: Singles
    """The transpose of the stack's visible states."""
    visible_means: Singles
    hidden_means: Singles


@kernel
def descend(
    visible: Layer,
    hidden: Layer,
    room: Room,
    rows: Singles,
    rates: Floats,
    k: int,
    persistent: bool,
) -> None:
    """Take a step at each rate, on the next batch of rows. The last batch may be short."""
    stack, middle = room.stack, room.chains
    for step in range(len(rates)):
        batch = rows[step * middle : (step + 1) * middle]
        first, last = middle - len(batch), middle + len(batch)
        data, fantasy = _part(stack, middle, last), _part(stack, first, middle)
        _copy(batch, visible.size, data.visible)
        draw_hidden(visible, hidden, data)
        for row in range(len(batch)):
            for unit in range(hidden.size):
                j = unsigned(unit)
                room.hidden_means[j] += _SLIDE * (data.chances[row, j] - room.hidden_means[j])
        if not persistent:
            _copy(data.hidden, hidden.size, fantasy.hidden)
        for _ in range(k):
            draw_visible(visible, hidden, fantasy)
            draw_hidden(visible, hidden, fantasy)
        # A short batch takes a short step, so that every row counts alike.
        both, rate = _part(stack, first, last + LANES), np.float32(rates[step] / middle)
        _step(visible, hidden, room, both, rate)


@subroutine
def _part(chains: Chains, first: int, last: int) -> Chains:
    visible, hidden, chances, generator, places = chains
    return Chains(visible[first:last], hidden[first:last], chances[first:last], generator, places)


@subroutine
def _copy(rows: Singles, size: int, out: Singles) -> None:
    for row in range(len(rows)):
        for unit in range(size):
            out[row, unsigned(unit)] = rows[row, unsigned(unit)]


@subroutine
def _step(visible: Layer, hidden: Layer, room: Room, both: Chains, rate: np.float32) -> None:
    """weights += the sum over rows of +-rate (v - means)(h - means)', and the biases to match.

    The visible means go in as a last row, so that the zeros of the others stay zeros.
    """
    count = len(both.visible) - LANES
    offsets, totals = both.visible[count], both.chances[count]
    for unit in range(visible.size):
        offsets[unsigned(unit)] = -room.visible_means[unsigned(unit)]
    for unit in range(hidden.size):
        totals[unsigned(unit)] = 0
    if len(visible.variances):
        _step_variances(visible, both.visible[:count], rate)
    for row in range(count):
        signed = rate if 2 * row >= count else -rate
        _step_biases(visible, hidden, room, both.visible[row], both.chances[row], totals, signed)
    transpose(both.visible, count + 1, visible.size, room.columns)
    weights = hidden.weights
    multiply(room.columns[: visible.size], count + 1, both.chances, weights, weights, both.places)
    transpose(weights, visible.size, hidden.size, visible.weights)


@subroutine
def _step_biases(
    visible: Layer,
    hidden: Layer,
    room: Room,
    values: Singles,
    chances: Singles,
    totals: Singles,
    rate: np.float32,
) -> None:
    """One row's part. Its chances are centred and scaled in place, and added to `totals`."""
    means, visible_share, hidden_share = room.visible_means, rate, np.float32(1)
    for unit in range(visible.size):
        i = unsigned(unit)
        hidden_share -= (values[i] - means[i]) * means[i]
    for unit in range(hidden.size):
        j = unsigned(unit)
        chances[j] = rate * (chances[j] - room.hidden_means[j])
        visible_share -= chances[j] * room.hidden_means[j]
    for unit in range(hidden.size):
        j = unsigned(unit)
        hidden.biases[0, j] += hidden_share * chances[j]
        totals[j] += chances[j]
    for unit in range(visible.size):
        i = unsigned(unit)
        visible.biases[0, i] += visible_share * (values[i] - means[i])


@subroutine
def _step_variances(visible: Layer, values: Singles, rate: np.float32) -> None:
    """Step each precision, by at most a tenth. The first half of the rows are the chains."""
    half = len(values) // 2
    for unit in range(visible.size):
        gap, precision = 0.0, 1 / visible.variances[unit]
        for row in range(half):
            gap += values[row, unit] ** 2 - values[half + row, unit] ** 2
        change = min(max(rate * gap / 2, -0.1 * precision), 0.1 * precision)
        if change < 0 or precision * LEAST_VARIANCE < 1:
            visible.variances[unit] = min(1 / (precision + change), _MOST_VARIANCE)
