"""The means of a machine's features, in rows or under the machine itself.

They make a table with a row for 1 and for each visible unit: that times itself, times 1, and times
each hidden unit.
"""

import numpy as np

from sepset.arrays import Floats, Records
from sepset.inference.rbm.enumeration import Enumeration
from sepset.learning.rbm.natural import Natural
from sepset.models.rbm_machine import affine


def moment_sums(visible: Records, hidden: Floats, weights: Floats) -> Floats:
    """Over weighted rows. Either layer may hold its means given the other."""
    ones = np.ones((len(visible), 1))
    left = np.hstack([ones, visible])
    weighted = left * weights[:, None]
    squares = np.einsum("ru,ru->u", weighted, left)
    return np.column_stack([squares, affine(weighted.T, np.hstack([ones, hidden]))])


def exact_moments(at: Natural) -> tuple[float, Floats]:
    """The log mass of `at.machine`, and the moments, by enumerating its smaller binary layer."""
    enumeration, deviations = Enumeration(at.machine), at.deviations
    moments = enumeration.total(lambda v, h, shares: moment_sums(v * deviations, h, shares))
    if at.variances is None:
        moments[:, 0] = moments[:, 1]
    else:
        moments[1:, 0] += at.variances
    return enumeration.log_mass, moments
