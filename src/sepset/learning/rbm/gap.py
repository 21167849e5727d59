"""How far a trained machine's moments are from the rows'.

The chains that training pushed about would understate that. So the finished machine is sampled
afresh, and the gap includes the noise of those draws. With no small layer they come from chains
that start at rows, and a mode that none of those reaches is not counted.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sepset.arrays import Floats, Integers, Records
from sepset.inference.rbm.chains import sweep_work, walked
from sepset.inference.rbm.enumeration import Enumeration, enumerated_units
from sepset.learning.rbm.defaults import epoch_length, visits
from sepset.learning.rbm.trainer import Trainer
from sepset.models.rbm_machine import affine
from sepset.models.rbm_rows import UnitRows

_SHARE_OF_THE_ROWS_SEEN = 0.01
_LEAST_DRAWS, _MOST_DRAWS, _LEAST_WORK = 256, 16_384, 1_000_000
_MOST_CHAINS, _DRAWS_FROM_A_CHAIN, _THIN = 1024, 4, 3
_LEAST_BURN_IN, _STATES_FOR_A_DRAW, _BLOCKS_IN_A_CALL = 16, 512, 32


def moment_gap(trainer: Trainer, rows: UnitRows, seen: int, decay: float) -> float:
    """Over v, h and v h, and v^2 if Gaussian. The effort follows the rows `seen` in training."""
    wanted = max(_SHARE_OF_THE_ROWS_SEEN * seen, _LEAST_WORK / sweep_work(trainer.layers, 1))
    count = int(np.clip(wanted, _LEAST_DRAWS, _MOST_DRAWS))
    order = visits(rows, epoch_length(rows), trainer.generator)[: 2 * count]
    parts = [order[some] for some in rows.blocks(len(order))]
    gaps = _moments(trainer, (trainer.completed(rows, part) for part in parts))
    gaps -= _moments(trainer, _draws(trainer, rows, order, count))
    visible, hidden = trainer.layers
    gaps[1:, 2:] -= decay * hidden.weights[: visible.size, : hidden.size]
    if trainer.scales.gaussian:
        ranges = np.maximum(np.ptp(trainer.completed(rows, order[:_LEAST_DRAWS]), axis=0), 1)
        gaps[1:] /= ranges[:, None]
        gaps[1:, 0] /= ranges
    else:
        gaps[:, 0] = 0
    return float(np.abs(gaps).max())


def _moments(trainer: Trainer, blocks: Iterable[Records]) -> Floats:
    """A row for 1 and for each visible unit: its mean times itself, 1, and each hidden unit."""
    sums = np.zeros((1 + trainer.layers[0].size, 2 + trainer.layers[1].size))
    for block in blocks:
        ones = np.ones((len(block), 1))
        visible = np.hstack([ones, block])
        sums[:, 0] += np.square(visible).sum(axis=0)
        sums[:, 1:] += affine(visible.T, np.hstack([ones, trainer.chances(block)]))
    return np.asarray(sums / sums[0, 0])


def _draws(trainer: Trainer, rows: UnitRows, order: Integers, count: int) -> Iterator[Records]:
    """Visible states on training's scale. They are exact where that costs no more than chains."""
    model, generator = trainer.model(), trainer.generator
    if 2 ** enumerated_units(model.machine) <= _STATES_FOR_A_DRAW * count:
        enumeration = Enumeration(model.machine)
        # Each call goes through the states again, so it takes several blocks.
        for some in rows.blocks(-(-count // _BLOCKS_IN_A_CALL)):
            drawn = enumeration.draws(_BLOCKS_IN_A_CALL * (some.stop - some.start), generator)[0]
            yield trainer.scales.standardized(model.restored(drawn))
        return
    chains = min(count // _DRAWS_FROM_A_CHAIN, _MOST_CHAINS)
    starts = trainer.completed(rows, np.resize(order, chains))
    states = walked(trainer.layers, starts, max(_LEAST_BURN_IN, count // 48), generator)
    for _ in range(count // chains):
        yield (states := walked(trainer.layers, states, _THIN, generator))
