"""Whether tables from different hands say the same."""

from collections.abc import Sequence
from math import prod

import numpy as np

from sepset.arrays import Floats
from sepset.factors.factor import Factor
from sepset.factors.gate import Gate
from sepset.factors.noisy import NoisyMax
from sepset.factors.softmax import Softmax
from sepset.models.bayesian import Conditional

TOLERANCE = 1e-6
"""The relative difference that rounding may leave, as in a file that held single precision."""

_MOST_EXPANDED = 1 << 22


def same_conditional(first: Conditional, second: Conditional) -> bool:
    """Whether two tables or gates of one child agree, in any order of parents and states."""
    if set(first.names) != set(second.names):
        return False
    second = second.aligned({variable.name: variable for variable in first.variables})
    if first == second:
        return True
    if isinstance(first, NoisyMax) and isinstance(second, NoisyMax) and _same_rows(first, second):
        return True
    if isinstance(first, Softmax) and isinstance(second, Softmax):
        ours, theirs = (_log_odds(each, first.names[:-1]) for each in (first, second))
        return np.allclose(ours, theirs, 0, TOLERANCE)
    gates = isinstance(first, Gate) or isinstance(second, Gate)
    if gates and prod(first.shape) > _MOST_EXPANDED:
        return False
    ours, theirs = _logs(*(c.to_cpt() if isinstance(c, Gate) else c for c in (first, second)))
    return np.allclose(ours, theirs, 0, TOLERANCE)


def same_potential(first: Factor, second: Factor) -> bool:
    """Whether two factors on the same variables agree but for their scale."""
    ours, theirs = _logs(first, second)
    if -np.inf in (ours.max(), theirs.max()):
        return bool(ours.max() == theirs.max())
    return np.allclose(ours - ours.max(), theirs - theirs.max(), 0, TOLERANCE)


def contrast(factor: Factor) -> float:
    """The log of the largest entry over the least that is not zero; 0 if all are zero."""
    logs = factor.log_values
    return float(np.ptp(finite)) if (finite := logs[logs > -np.inf]).size else 0.0


def is_uniform(prior: Conditional) -> bool:
    values = (prior.to_cpt() if isinstance(prior, Gate) else prior).values
    return bool(np.ptp(values) <= TOLERANCE * values.max())


def _logs(first: Factor, second: Factor) -> tuple[Floats, Floats]:
    """The logs of both, with the first's order of axes and states."""
    second = second.aligned({variable.name: variable for variable in first.variables})
    return first.log_values, second.transpose(first.names).log_values


def _log_odds(node: Softmax, parents: Sequence[str]) -> Floats:
    """The weights against the first state of each variable, which the distribution determines."""
    *tables, bias = np.split(node.rows - node.rows[:, :1], node.first_rows[1:])
    by_name = dict(zip(node.names, tables, strict=False))
    contrasts = [by_name[name] - by_name[name][0] for name in parents]
    return np.vstack([*contrasts, bias + sum(table[0] for table in tables)])


def _same_rows(first: NoisyMax, second: NoisyMax) -> bool:
    # The child's name comes last, and so keys the leak.
    rows = dict(zip(second.names, np.split(second.rows, second.first_rows[1:]), strict=True))
    ordered = np.concatenate([rows[name] for name in first.names])
    return first.levels == second.levels and np.allclose(first.rows, ordered, TOLERANCE, 0)
