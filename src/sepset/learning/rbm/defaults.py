"""Where training starts, and the settings that the user left open."""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np

from sepset.arrays import Integers
from sepset.kernels.rbm_updates import LEAST_VARIANCE
from sepset.learning.rbm.scales import Scales
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import affine, logistic
from sepset.models.rbm_rows import UnitRows

BATCH_SIZE = 50
TOLERANCE = 0.05
AVERAGED_SHARE = 0.3

_STEPS, _LEAST_STEPS, _LEAST_EPOCHS, _USUAL_MOST_EPOCHS = 20_000, 4000, 5, 300
_MOST_REPEATED_ROWS = 100_000
_PROBES = 256
# Hidden units that start mostly off learn local features, and their zeros cost nothing.
_HIDDEN_BIAS = -2.0


def initial(
    visible: Sequence[str], hidden: Sequence[str], scales: Scales, generator: np.random.Generator
) -> RestrictedBoltzmannMachine:
    """Small random weights, with biases that give each visible unit its mean in the rows."""
    spread = min(0.1, 1 / sqrt(max(len(visible), len(hidden))))
    weights = generator.normal(0, spread, (len(visible), len(hidden)))
    if scales.gaussian:
        variances = scales.deviations**2 * np.where(scales.constant, LEAST_VARIANCE, 1)
        weights *= np.sqrt(variances)[:, None]
        biases, inputs = scales.means, scales.means / variances
    else:
        inputs = (scales.means * scales.counts + 0.5) / (scales.counts + 1)
        biases, variances = np.log(inputs / (1 - inputs)), None
    return RestrictedBoltzmannMachine(
        weights,
        biases - weights.sum(axis=1) * logistic(np.array([_HIDDEN_BIAS])),
        _HIDDEN_BIAS - affine(inputs[None], weights)[0],
        variances=variances,
        visible=visible,
        hidden=hidden,
    )


def epoch_length(rows: UnitRows) -> int:
    """Weights that count rows lengthen it, up to a point. A few rows are repeated, for chains."""
    total = 0 if rows.weights is None else min(rows.weights.sum(), _MOST_REPEATED_ROWS)
    return max(len(rows) * ceil(BATCH_SIZE / len(rows)), round(total))


def visits(rows: UnitRows, count: int, generator: np.random.Generator) -> Integers:
    """So many rows in random order, each about as often as its weight asks."""
    if rows.weights is None:
        return generator.permutation(count) % len(rows)
    ends = np.cumsum(rows.weights)
    marks = (np.arange(count) + generator.random()) * (ends[-1] / count)
    return generator.permutation(np.searchsorted(ends[:-1], marks, "right"))


def epochs(steps: int) -> int:
    """For epochs of so many steps. Few rows get fewer steps, with which they overfit less."""
    usual = min(ceil(_STEPS / steps), _USUAL_MOST_EPOCHS)
    return max(usual, ceil(_LEAST_STEPS / steps), _LEAST_EPOCHS)


def learning_rate(rows: UnitRows, scales: Scales, hidden: int, batch_size: int) -> float:
    """That of the first step: less for more weights, smaller batches and related columns."""
    size = min(1.5, 160 / sqrt(len(rows.names) * hidden))
    rate = (0.08 if scales.gaussian else 0.25) * size * min((batch_size / BATCH_SIZE) ** 0.75, 2.0)
    # The biases' curvature is the rows' covariance, and longer steps than its inverse overshoot.
    return float(min(rate, 1 / max(_greatest_variance(rows, scales), 1.0)))


def _greatest_variance(rows: UnitRows, scales: Scales) -> float:
    """In any direction, by power iteration on some of the rows."""
    generator = np.random.default_rng(0)
    sample = scales.scored(rows, generator.integers(len(rows), size=_PROBES))
    centered = np.nan_to_num(sample - scales.standardized(scales.means))
    direction, length = generator.normal(size=len(rows.names)), 0.0
    for _ in range(10):
        direction = np.einsum("r,ru->u", np.einsum("ru,u->r", centered, direction), centered)
        length = sqrt(np.square(direction).sum())
        direction /= length or 1.0
    return length / _PROBES
