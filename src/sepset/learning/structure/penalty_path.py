"""Which couplings to keep: under a given penalty, or the best of a path of penalties."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.convergence import warn_unconverged
from sepset.learning.penalized import Moments, inner
from sepset.learning.structure.couplings import Couplings
from sepset.learning.structure.group_lasso import group_lasso, lengths

_RATIO = 0.8
_PATIENCE, _REWEIGHTINGS = 2, 2
_MOST_ITERATIONS, _MOST_ITERATIONS_ON_A_PATH = 5000, 200
# Shares of the penalty, and of the standard error of a correlation.
_SLOPE_LEFT, _SLOPE_LEFT_ON_A_PATH, _LEAST_PENALTY = 1e-3, 0.1, 0.1


@dataclass(frozen=True)
class Selection:
    """Each method goes from some weights to others, in which the groups left out are zero."""

    couplings: Couplings
    moments: Moments
    rows: float
    required: Flags
    """For each group."""
    report: Callable[[str], None]

    def penalized(self, start: Floats, penalty: float) -> Floats:
        """The least point of the convex objective."""
        shares, slope_left = np.where(self.required, 0.0, 1.0), _SLOPE_LEFT * penalty
        weights, converged = self._solved(start, penalty, shares, slope_left, _MOST_ITERATIONS)
        if not converged:
            warn_unconverged(
                f"L1PseudoLikelihood had not converged after {_MOST_ITERATIONS:,} iterations, so "
                "the weakest edges are in doubt. Raise the penalty."
            )
        return weights

    def best(self, prices: Floats) -> Floats:
        """The point of a falling path with the best pseudo-log-likelihood less its groups' prices.

        L1 shrinks strong edges, and false ones come in to make up for that however many rows there
        are. So each group's penalty fades as it grows (Candes, Wakin and Boyd, 2008).
        """
        groups, roots = self.couplings.groups, np.sqrt(self.couplings.sizes)
        weights = self.refitted(self.couplings.independent())
        pulls = lengths(groups, self.moments(weights)[1]) / roots
        penalty = pulls[~self.required].max(initial=0)
        best, top, most, worse = weights, -inf, 0.0, 0
        while True:
            price = inner(prices, lengths(groups, weights) > 0)
            if (score := 2 * self.rows * self.moments(weights)[0] - price) > top:
                best, top, most, worse = weights, score, price, 0
            worse += price > most
            penalty *= _RATIO
            if worse >= _PATIENCE or penalty < _LEAST_PENALTY / sqrt(self.rows):
                return best
            for _ in range(_REWEIGHTINGS):
                shares = np.exp(-lengths(groups, weights) / (penalty * roots)) * ~self.required
                weights = self._roughly(weights, penalty, shares)

    def refitted(self, weights: Floats) -> Floats:
        """With no new groups but the required ones, and no L1 penalty."""
        kept = self.required | (lengths(self.couplings.groups, weights) > 0)
        return self._roughly(weights, 1e6, np.where(kept, 0.0, 1.0))

    def _roughly(self, start: Floats, penalty: float, shares: Floats) -> Floats:
        slope_left = _SLOPE_LEFT_ON_A_PATH * min(penalty, 1 / sqrt(self.rows))
        return self._solved(start, penalty, shares, slope_left, _MOST_ITERATIONS_ON_A_PATH)[0]

    def _solved(
        self, start: Floats, penalty: float, shares: Floats, slope_left: float, max_iter: int
    ) -> tuple[Floats, bool]:
        groups = self.couplings.groups
        # A coupling that escapes the penalty has a standard normal prior, to stay finite in a tie.
        ridge = (1 - shares)[groups] * (groups > 0) / (2 * self.rows)

        def moments(weights: Floats) -> tuple[float, Floats]:
            (value, slopes), pull = self.moments(weights), ridge * weights
            return value - inner(pull, weights) / 2, slopes - pull

        edges = len(np.unique(self.couplings.pairs[lengths(groups, start) > 0])) - 1
        text = f"Pseudo-likelihood: {max(edges, 0):,} edges" + f", penalty {penalty:.3g}" * bool(
            penalty < 1
        )
        prices = penalty * shares * np.sqrt(self.couplings.sizes)
        return group_lasso(
            moments, start, groups, prices, slope_left, max_iter, lambda: self.report(text)
        )
