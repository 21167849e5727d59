"""The rows that a fit takes, and the machine that it starts from."""

import numpy as np

from sepset.data.encoded import Encoded
from sepset.data.frames import Rows
from sepset.errors import DataError, listing
from sepset.learning.rbm import defaults
from sepset.learning.rbm.scales import Scales
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_rows import UnitRows
from sepset.models.rbm_structure import RestrictedBoltzmannStructure

Structure = RestrictedBoltzmannMachine | RestrictedBoltzmannStructure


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


def is_blank(structure: Structure) -> bool:
    """Whether it gives only a shape. Hidden units with equal weights would stay equal for ever."""
    return not (isinstance(structure, RestrictedBoltzmannMachine) and structure.weights.any())


def starting(
    structure: Structure, rows: UnitRows, scales: Scales, generator: np.random.Generator
) -> tuple[RestrictedBoltzmannMachine, Scales]:
    """The machine that was given, or a random one; and the scales on which to train it."""
    if not scales.counts.all():
        empty = [name for name, count in zip(rows.names, scales.counts, strict=True) if not count]
        raise DataError(
            f"No row has a value for {listing(empty)}, so nothing can be learned of it."
        )
    if is_blank(structure):
        return defaults.initial(rows.names, structure.hidden, scales, generator), scales
    assert isinstance(structure, RestrictedBoltzmannMachine)
    if structure.variances is not None:
        scales = scales._replace(least=np.sqrt(structure.variances))
    return structure, scales
