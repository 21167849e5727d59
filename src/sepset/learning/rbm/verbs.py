"""Fitting a restricted Boltzmann machine by contrastive divergence."""

from functools import partial
from math import ceil
from typing import Any

import numpy as np

from sepset.convergence import warn_unconverged
from sepset.data.encoded import Encoded
from sepset.data.frames import Rows
from sepset.errors import DataError, OptionError, counted, listing
from sepset.inference.exact.planning import allowed_bytes
from sepset.learning.em import FitMethod
from sepset.learning.log_linear.methods import ContrastiveDivergence
from sepset.learning.progress import progress
from sepset.learning.rbm import defaults
from sepset.learning.rbm.average import Average
from sepset.learning.rbm.gap import moment_gap
from sepset.learning.rbm.scales import Scales
from sepset.learning.rbm.trainer import Trainer
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_rows import UnitRows
from sepset.models.rbm_structure import RestrictedBoltzmannStructure
from sepset.options import Seed, checked_from_zero, checked_generator, chosen
from sepset.resources import require_memory

__all__ = ["fit"]

Structure = RestrictedBoltzmannMachine | RestrictedBoltzmannStructure


def fit(
    structure: Structure,
    rows: Rows,
    *,
    method: ContrastiveDivergence | str | None = None,
    c2: float = 0.0,
    seed: Seed = 0,
    memory: float | None = None,
) -> RestrictedBoltzmannMachine:
    """A machine that approaches the least of -log P(rows) + c2 |weights|^2.

    The default method is `ContrastiveDivergence(persistent=True)`. The rate falls evenly to zero,
    so every epoch is run, and `tol` only judges the moment gap that is left. A machine is trained
    on from its own parameters, unless its weights are all zero. Empty cells are summed out. A step
    costs 2k + 3 products of the batch with the weights, less the units that are off.

    >>> import sepset as ss
    >>> rows = [[0, 0], [1, 1]] * 40 + [[0, 1], [1, 0]] * 10
    >>> rbm = fit(RestrictedBoltzmannStructure(3), rows)
    >>> np.exp(ss.log_likelihood(rbm, [[1, 1], [1, 0]])).round(1).tolist(), rbm.converged
    ([0.4, 0.1], True)
    """
    way, c2 = _checked_method(method), checked_from_zero(c2, "c2")
    units, generator = training_rows(structure, rows), checked_generator(seed)
    length, scales = defaults.epoch_length(units), Scales.of(units, structure.gaussian)
    batch_size = min(int(way.batch_size or defaults.BATCH_SIZE), length)
    trainer = new_trainer(structure, units, way, batch_size, generator, scales, memory)
    steps = ceil(length / trainer.batch_size)
    epochs = int(way.max_iter or defaults.epochs(steps))
    rate, trace = first_rate(trainer, units, way), []
    decay = 2 * c2 / (len(units) if units.weights is None else float(units.weights.sum()))
    average = Average(trainer.layers)
    with progress() as report:

        def after(epoch: int, share: float) -> None:
            if (done := (epoch + share) / epochs) > 1 - defaults.AVERAGED_SHARE:
                average.add()
            report(f"Contrastive divergence: epoch {epoch + 1:,} of {epochs:,}, {done:.0%} done")

        for epoch in range(epochs):
            rates = rate * (1 - (epoch + np.arange(steps) / steps) / epochs)
            order = defaults.visits(units, length, generator)
            trace.append(trainer.run(units, order, rates, decay, partial(after, epoch)))
        average.adopt()
        report("Contrastive divergence: measuring the moment gap")
        gap = moment_gap(trainer, units, epochs * length, decay)
    tolerance = defaults.TOLERANCE if way.tol is None else way.tol
    if gap > tolerance > 0:
        warn_unconverged(
            f"ContrastiveDivergence had not converged after {counted(epochs, 'epoch')}: the moment "
            f"gap is {gap:.3g}. Raise max_iter or k"
            + (", or lower learning_rate." if way.persistent else ", or pass persistent=True.")
        )
    return trainer.model().trained([*trace, gap], gap <= tolerance, gap)


def training_rows(structure: Structure, rows: Rows) -> UnitRows:
    """The rows, with a column for each visible unit."""
    names = structure.visible if isinstance(structure, RestrictedBoltzmannMachine) else None
    units = UnitRows(
        rows.to_frame() if isinstance(rows, Encoded) else rows, names, structure.gaussian
    )
    if not len(units) or (units.weights is not None and not units.weights.any()):
        raise DataError("There are no rows to fit.")
    if shared := sorted({*structure.hidden} & {*units.names}):
        raise DataError(
            f"The columns {listing(shared)} have the names of hidden units. Drop them, or name the "
            "hidden units otherwise."
        )
    return units


def new_trainer(
    structure: Structure,
    rows: UnitRows,
    method: ContrastiveDivergence,
    batch_size: int,
    generator: np.random.Generator,
    scales: Scales,
    memory: float | None = None,
) -> Trainer:
    """At the start of training."""
    n, m = len(rows.names), len(structure.hidden)
    needed = 64 * n * m + 32 * batch_size * (n + m + 200) + 4 * rows.has_gaps * n * len(rows)
    require_memory(needed, allowed_bytes(memory), "The weights and chains", "use fewer units")
    if not scales.counts.all():
        empty = [name for name, count in zip(rows.names, scales.counts, strict=True) if not count]
        raise DataError(
            f"No row has a value for {listing(empty)}, so nothing can be learned of it."
        )
    # Hidden units with equal weights would stay equal for ever.
    if not (isinstance(structure, RestrictedBoltzmannMachine) and structure.weights.any()):
        structure = defaults.initial(rows.names, structure.hidden, scales, generator)
    elif structure.variances is not None:
        scales = scales._replace(least=np.sqrt(structure.variances))
    return Trainer(structure, scales, method, batch_size, generator)


def first_rate(trainer: Trainer, rows: UnitRows, method: ContrastiveDivergence) -> float:
    """The method's learning rate, or one that suits the machine and the rows."""
    scales, hidden = trainer.scales, trainer.layers[1].size
    return method.learning_rate or defaults.learning_rate(rows, scales, hidden, trainer.batch_size)


def _checked_method(method: Any) -> ContrastiveDivergence:
    if method is None:
        return ContrastiveDivergence(persistent=True)
    if not isinstance(way := chosen(method, FitMethod, "method"), ContrastiveDivergence):
        raise OptionError(
            f"A Boltzmann machine is fitted by ContrastiveDivergence, not {type(way).__name__}. "
            "The other methods take to_markov_network(machine), if it is binary and small."
        )
    return way
