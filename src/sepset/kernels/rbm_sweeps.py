"""Block Gibbs sweeps on a restricted Boltzmann machine, in single precision.

Arrays are `rbm_products.padded`, and each chain is a row. What the padding holds is never used.
"""

from math import cos, log, pi, sin, sqrt
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.kernels.compilation import kernel, subroutine, unsigned
from sepset.kernels.lanes import LANES, fused, indicator, load, logistic, repeated, store, uniforms
from sepset.kernels.rbm_products import Places, multiply
from sepset.kernels.spins import Singles, Words

_BITS_IN_A_NAT = 1 / log(2)


class Layer(NamedTuple):
    """A unit's input is its bias plus the weighted sum of the other layer."""

    size: int
    weights: Singles
    """By unit of the other layer, and unit of this one."""
    biases: Singles
    """One row."""
    variances: Singles
    """Empty if the input is log odds. Otherwise it is a Gaussian's mean over its variance."""


class Chains(NamedTuple):
    visible: Singles
    hidden: Singles
    chances: Singles
    """P(hidden unit is on | visible)."""
    generator: Words
    places: Places


@subroutine
def draw(layer: Layer, inputs: Singles, states: Singles, generator: Words) -> None:
    """Draw units given their inputs. Unless `states` is `inputs`, those become binary chances."""
    scale, zero, step = repeated(_BITS_IN_A_NAT), repeated(0.0), inputs.shape[1]
    for row in range(len(inputs)):
        if len(layer.variances):
            _draw_gaussians(layer, inputs[row], states[row], generator)
            continue
        for at in range(row * step, row * step + layer.size, LANES):
            chances = logistic(fused(scale, load(inputs, at), zero))
            store(inputs, at, chances)
            store(states, at, indicator(uniforms(generator), chances))


@subroutine
def _draw_gaussians(layer: Layer, inputs: Singles, values: Singles, generator: Words) -> None:
    """By Box and Muller's method. The row's last padding holds the uniform numbers."""
    spare = len(values) - LANES
    for first in range(0, layer.size, LANES):
        store(values, spare, uniforms(generator))
        for pair in range(0, LANES, 2):
            radius = sqrt(np.float32(-2) * log(values[spare + pair]))
            angle = np.float32(2 * pi) * values[spare + pair + 1]
            values[spare + pair], values[spare + pair + 1] = (
                radius * cos(angle),
                radius * sin(angle),
            )
        for unit in range(first, min(first + LANES, layer.size)):
            variance = layer.variances[unit]
            values[unit] = variance * inputs[unit] + sqrt(variance) * values[spare + unit - first]


@subroutine
def draw_visible(visible: Layer, hidden: Layer, chains: Chains) -> None:
    values = chains.visible
    multiply(chains.hidden, hidden.size, visible.weights, visible.biases, values, chains.places)
    draw(visible, values, values, chains.generator)


@subroutine
def draw_hidden(visible: Layer, hidden: Layer, chains: Chains) -> None:
    inputs = chains.chances
    multiply(chains.visible, visible.size, hidden.weights, hidden.biases, inputs, chains.places)
    draw(hidden, inputs, chains.hidden, chains.generator)


@kernel
def sweep(visible: Layer, hidden: Layer, chains: Chains, sweeps: int, clamps: Singles) -> None:
    """Draw the hidden units given the visible; then, `sweeps` times, each layer in turn.

    `clamps` is empty, or holds the visible values that stay, with NaN for the others.
    """
    draw_hidden(visible, hidden, chains)
    for _ in range(sweeps):
        draw_visible(visible, hidden, chains)
        for row in range(len(clamps)):
            for unit in range(visible.size):
                if clamps[row, unit] == clamps[row, unit]:
                    chains.visible[row, unit] = clamps[row, unit]
        draw_hidden(visible, hidden, chains)


@kernel
def tally_sweeps(
    visible: Layer, hidden: Layer, chains: Chains, sweeps: int, means: Singles, sums: Floats
) -> None:
    """Sweep from the hidden states. `means` is work space like the visible states.

    Each binary unit's chance of being on is added to `sums`, by chain and unit, the hidden first.
    """
    for _ in range(sweeps):
        multiply(chains.hidden, hidden.size, visible.weights, visible.biases, means, chains.places)
        draw(visible, means, chains.visible, chains.generator)
        draw_hidden(visible, hidden, chains)
        for row in range(len(sums)):
            first, second = sums[row, : hidden.size], sums[row, hidden.size :]
            for unit in range(len(first)):
                first[unsigned(unit)] += chains.chances[row, unsigned(unit)]
            for unit in range(len(second)):
                second[unsigned(unit)] += means[row, unsigned(unit)]


@kernel
def anneal(
    visible: Layer,
    hidden: Layer,
    chains: Chains,
    bases: tuple[Singles, Singles],
    powers: Floats,
    log_weights: Floats,
) -> None:
    """Sweep at each power but the last, and weigh the step to the next.

    At the power 0 the units are independent, with `bases` as their inputs; at 1 it is the machine.
    """
    values, inputs = chains.visible, chains.chances
    for stage in range(len(powers) - 1):
        power, rise = powers[stage], powers[stage + 1] - powers[stage]
        multiply(chains.hidden, hidden.size, visible.weights, visible.biases, values, chains.places)
        _temper(values, visible.size, bases[0], power, values)
        draw(visible, values, values, chains.generator)
        multiply(values, visible.size, hidden.weights, hidden.biases, inputs, chains.places)
        _temper(inputs, hidden.size, bases[1], power, chains.hidden)
        draw(hidden, chains.hidden, chains.hidden, chains.generator)
        for row in range(len(values)):
            gain = _excess(values[row], visible.biases[0], bases[0], visible.size)
            gain += _excess(chains.hidden[row], inputs[row], bases[1], hidden.size)
            log_weights[row] += rise * gain


@subroutine
def _temper(inputs: Singles, size: int, base: Singles, power: float, out: Singles) -> None:
    share, rest, zero = repeated(power), repeated(1 - power), repeated(0.0)
    for row in range(len(inputs)):
        for unit in range(0, size, LANES):
            at = row * inputs.shape[1] + unit
            store(out, at, fused(share, load(inputs, at), fused(rest, load(base, unit), zero)))


@subroutine
def _excess(states: Singles, inputs: Singles, base: Singles, size: int) -> float:
    total = 0.0
    for unit in range(size):
        total += states[unsigned(unit)] * (inputs[unsigned(unit)] - base[unsigned(unit)])
    return total
