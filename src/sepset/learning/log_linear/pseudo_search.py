"""The greatest pseudo-likelihood, by whichever kernel is quicker."""

import numpy as np

from sepset.learning.log_linear.optimum import quasi_newton
from sepset.learning.log_linear.parameters import Parameters
from sepset.learning.log_linear.pseudo import PseudoMoments, require_complete
from sepset.learning.log_linear.pseudo_basis import preconditioned
from sepset.learning.log_linear.pseudo_pairs import PairMoments, suits_dense
from sepset.learning.log_linear.pseudo_ties import check_ties
from sepset.learning.log_linear.task import Part, Task
from sepset.learning.penalized import Moments, Optimum
from sepset.resources import one_blas_thread

_ROWS_OF_SLACK, _TOLERANCES = 0.1, (1e-7, 1e-5)
_LEAST_PENALTY = 1e-4
_MOST_WHITENED_STATES = 7
"""With more, most pairs of states are rare, and their own counts guess the Hessian better."""


def greatest_pseudo_likelihood(task: Task, max_iter: int, tol: float | None) -> Optimum:
    """Closer than a fraction of a row, the moments would only follow the sample's noise."""
    weights = task.weights
    if tol is None:
        rows = sum(part.weights.sum() for part in task.parts)
        tol = float(np.clip(np.inf if np.any(weights.c1) else _ROWS_OF_SLACK / rows, *_TOLERANCES))

    def of_cells(part: Part) -> Moments:
        nonlocal weights
        require_complete(part.codes)
        if not suits_dense(part, task.budget.memory):
            return PseudoMoments(part)
        pairs = PairMoments(part)
        if _has_free_tables(task) and part.tables.cardinalities.mean() <= _MOST_WHITENED_STATES:
            weights = preconditioned(weights, part.tables, pairs)
        return pairs

    with one_blas_thread():
        moments = task.moments(of_cells)
        best = quasi_newton(moments, weights, max_iter, tol)
    if task.variables is not None and best.converged:
        part, penalized = task.parts[0], np.max(weights.c1 + weights.c2) >= _LEAST_PENALTY
        check_ties(part, part.design.logs(best.weights), task.variables, bool(penalized))
    return best


def _has_free_tables(task: Task) -> bool:
    """Whether each weight is the log of a cell of one factor, and no penalty but one L2 holds."""
    design = task.parts[0].design
    return (
        len(task.parts) == 1
        and isinstance(design, Parameters)
        and design.separate
        and not np.any(task.weights.c1)
        and not np.ndim(task.weights.c2)
    )
