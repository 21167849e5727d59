"""How far a trained machine's moments are from the rows'.

The chains that training pushed about would understate that. So the finished machine is enumerated,
or else sampled afresh, and the gap then includes the noise of those draws. With no small layer they
come from chains that start at rows, and a mode that none of those reaches is not counted.
"""

from collections.abc import Iterable, Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers, Records
from sepset.inference.rbm.chains import sweep_work, walked
from sepset.inference.rbm.enumeration import Enumeration, enumerated_units
from sepset.learning.rbm.defaults import epoch_length, visits
from sepset.learning.rbm.moments import exact_moments, moment_sums
from sepset.learning.rbm.natural import Natural
from sepset.learning.rbm.trainer import Trainer
from sepset.models.rbm_rows import UnitRows

_SHARE_OF_THE_ROWS_SEEN = 0.01
_LEAST_DRAWS, _MOST_DRAWS, _LEAST_WORK = 256, 16_384, 1_000_000
_DRAWS_FROM_A_CHAIN, _THIN = 4, 3
_LEAST_BURN_IN, _STATES_FOR_A_DRAW, _BLOCKS_IN_A_CALL = 16, 512, 32
_STATES_LISTED_FOR_A_DRAW = 8
_MOST_GROWTH, _ROUNDING = 1.1, 1e-9


class Gap(NamedTuple):
    largest: float
    growing: bool
    """Whether the layers vary together clearly more in the rows than in the machine.

    Zero weights are a saddle point, near which every gap is small though nothing has been learned.
    This ratio does not shrink with the weights.
    """


def moment_gap(trainer: Trainer, rows: UnitRows, seen: int, decay: float, tol: float) -> Gap:
    """Over v, h and v h, and v^2 if Gaussian. The effort follows the rows `seen` in training."""
    wanted = max(_SHARE_OF_THE_ROWS_SEEN * seen, _LEAST_WORK / sweep_work(trainer.layers, 1))
    count = int(np.clip(wanted, _LEAST_DRAWS, _MOST_DRAWS))
    burn_in = max(_LEAST_BURN_IN, count // 48)
    gap = _measured(trainer, rows, decay, count, burn_in)
    # The draws' noise alone may have crossed the tolerance, and four times as many halve it.
    if tol < gap.largest < 2 * tol:
        return _measured(trainer, rows, decay, 4 * count, burn_in)
    return gap


def _measured(trainer: Trainer, rows: UnitRows, decay: float, count: int, burn_in: int) -> Gap:
    at = Natural.of(trainer.layers)
    order = visits(rows, epoch_length(rows), trainer.generator)[: 2 * count]
    parts = [order[some] for some in rows.blocks(len(order))]
    observed = _moments(trainer, (trainer.completed(rows, part) for part in parts))
    if 2 ** enumerated_units(at.machine) <= _STATES_LISTED_FOR_A_DRAW * count:
        expected = exact_moments(at)[1]
    else:
        expected = _moments(trainer, _draws(trainer, rows, order, count, burn_in))
    expected[1:, 2:] += decay * at.weights
    gaps = observed - expected
    if trainer.scales.gaussian:
        ranges = np.maximum(np.ptp(trainer.completed(rows, order[:_LEAST_DRAWS]), axis=0), 1)
        gaps[1:] /= ranges[:, None]
        gaps[1:, 0] /= ranges
    else:
        gaps[:, 0] = 0
    growing = _covariance(observed) > _MOST_GROWTH * _covariance(expected) + _ROUNDING
    return Gap(float(np.abs(gaps).max()), growing)


def _covariance(moments: Floats) -> float:
    """The norm of that between the layers."""
    return sqrt(np.square(moments[1:, 2:] - np.outer(moments[1:, 1], moments[0, 2:])).sum())


def _moments(trainer: Trainer, blocks: Iterable[Records]) -> Floats:
    sums = np.asarray(sum(moment_sums(v, trainer.chances(v), np.ones(len(v))) for v in blocks))
    return np.asarray(sums / sums[0, 0])


def _draws(
    trainer: Trainer, rows: UnitRows, order: Integers, count: int, burn_in: int
) -> Iterator[Records]:
    """Visible states on training's scale. They are exact where that costs no more than chains."""
    model, generator = trainer.model(), trainer.generator
    if 2 ** enumerated_units(model.machine) <= _STATES_FOR_A_DRAW * count:
        enumeration = Enumeration(model.machine)
        # Each call goes through the states again, so it takes several blocks.
        for some in rows.blocks(-(-count // _BLOCKS_IN_A_CALL)):
            drawn = enumeration.draws(_BLOCKS_IN_A_CALL * (some.stop - some.start), generator)[0]
            yield trainer.scales.standardized(model.restored(drawn))
        return
    chains = count // _DRAWS_FROM_A_CHAIN
    starts = trainer.completed(rows, np.resize(order, chains))
    states = walked(trainer.layers, starts, burn_in, generator)
    for _ in range(_DRAWS_FROM_A_CHAIN):
        yield (states := walked(trainer.layers, states, _THIN, generator))
