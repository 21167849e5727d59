"""Sending a task to its method, and saying so if that did not converge."""

from functools import partial, singledispatch

from sepset.convergence import warn_unconverged
from sepset.errors import counted
from sepset.learning.log_linear.exact import ExactCounts
from sepset.learning.log_linear.likelihood import Likelihood
from sepset.learning.log_linear.methods import MaximumLikelihood, MomentMethod, PseudoLikelihood
from sepset.learning.log_linear.optimum import quasi_newton
from sepset.learning.log_linear.pseudo import PseudoMoments
from sepset.learning.log_linear.task import Task
from sepset.learning.penalized import Optimum

MAX_ITER, TOLERANCE = 1000, 1e-7


def solve(task: Task, method: MomentMethod) -> Optimum:
    """The best weights that this method finds."""
    best = _solve(method, task)
    warn_if_unconverged(method, best)
    return best


def warn_if_unconverged(method: MomentMethod, best: Optimum) -> None:
    if not best.converged and method.tol != 0:
        warn_unconverged(
            f"{type(method).__name__} had not converged after "
            f"{counted(len(best.trace) - 1, 'iteration')}: the moment gap is {best.moment_gap:.3g}."
            " Raise max_iter or tol, add a penalty with c2=, or fit the result again to go on."
        )


@singledispatch
def _solve(method: MomentMethod, task: Task) -> Optimum:
    raise NotImplementedError(type(method))


@_solve.register
def _by_likelihood(method: MaximumLikelihood, task: Task) -> Optimum:
    counter = partial(ExactCounts, memory=task.budget.memory)
    moments = task.moments(partial(Likelihood, counter=counter))
    tol = TOLERANCE if method.tol is None else method.tol
    return quasi_newton(moments, task.weights, method.max_iter or MAX_ITER, tol)


@_solve.register
def _by_pseudo_likelihood(method: PseudoLikelihood, task: Task) -> Optimum:
    tol = TOLERANCE if method.tol is None else method.tol
    return quasi_newton(task.moments(PseudoMoments), task.weights, method.max_iter or MAX_ITER, tol)
