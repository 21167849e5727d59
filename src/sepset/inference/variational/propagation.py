"""Loopy belief propagation (Pearl, 1988), and its tree-reweighted form."""

from dataclasses import dataclass

import numpy as np

from sepset.inference.conditioned import conditioned
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget, Estimate, LogZKind, Method
from sepset.inference.variational.forests import forest_shares
from sepset.inference.variational.messages import Messages
from sepset.options import checked_count, checked_flag, checked_from_zero


@dataclass(frozen=True)
class BeliefPropagation(Method, word="belief-propagation"):
    """Each factor tells each of its variables the sum of itself times what the others tell it.

    Sweeps stop once no message would change by more than the share `tol`, or after `max_iter`;
    `tol=0` runs them all. Factors go in turn, forwards and then backwards, or all at once if
    `parallel`. `damping` is the share of a message that is kept, which can calm an oscillation.
    Without loops the answer is exact. With them, log Z is Bethe's estimate; or, if `reweighted`, an
    upper bound (Wainwright, Jaakkola and Willsky, 2005).

    >>> import sepset as ss
    >>> posterior = ss.infer(ss.ising((100, 100), 0.2, 0.1), method=BeliefPropagation())
    >>> posterior.exact, posterior.converged, round(posterior["x50_50"].mean, 2)
    (False, True, 0.28)
    """

    advice = "Raise max_iter, or add damping."

    max_iter: int = 1000
    tol: float = 1e-8
    damping: float = 0.0
    parallel: bool = False
    reweighted: bool = False

    def __post_init__(self) -> None:
        checked_count(self.max_iter, "max_iter", 1)
        checked_from_zero(self.tol, "tol")
        checked_from_zero(self.damping, "damping", below=1)
        checked_flag(self.parallel, "parallel")
        checked_flag(self.reweighted, "reweighted")

    # Users forbid states with the least double, and a sum of two of those is rightly -inf.
    @np.errstate(over="ignore")
    def estimate(self, given: Given, budget: Budget) -> Estimate:
        model = conditioned(given)
        messages = Messages(model, forest_shares(model) if self.reweighted else None, budget)
        for iterations in range(1, self.max_iter + 1):
            change = messages.sweep(float(self.damping), self.parallel, iterations % 2 == 0)
            if (converged := change <= self.tol * (1 - self.damping)) and self.tol:
                break
            if budget.expired():
                break
        # The bound holds only at a fixed point.
        bounds = self.reweighted and converged and self.tol <= 1e-6
        kind: LogZKind = "upper bound" if bounds else "estimate"
        return Estimate(*messages.result(), kind, converged, iterations)
