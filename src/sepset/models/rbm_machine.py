"""A restricted Boltzmann machine as bare arrays, which is what its engines read."""

from math import log, pi
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Records
from sepset.resources import one_blas_thread

_FEW_TERMS = 1 << 16
"""So many take less time than setting BLAS's threads."""


class Machine(NamedTuple):
    """A mass of exp(constant + b.v + v.W.h + c.h), times a standard normal density if v is real."""

    weights: Floats
    visible_biases: Floats
    hidden_biases: Floats
    gaussian: bool = False
    constant: float = 0.0

    def flipped(self) -> "Machine":
        """A binary machine with its layers exchanged."""
        weights, visible_biases, hidden_biases = self[:3]
        return Machine(weights.T, hidden_biases, visible_biases, False, self.constant)

    def complemented(self) -> "Machine":
        """With on and off exchanged in each binary unit, but for a constant."""
        weights, visible_biases, hidden_biases = self[:3]
        inputs = visible_biases + weights.sum(axis=1)
        if self.gaussian:
            return Machine(-weights, inputs, -hidden_biases, True)
        return Machine(weights, -inputs, -hidden_biases - weights.sum(axis=0))

    def hidden_inputs(self, visible: Floats) -> Floats:
        return affine(visible, self.weights, self.hidden_biases)

    def visible_inputs(self, hidden: Floats) -> Floats:
        return affine(hidden, self.weights.T, self.visible_biases)

    def visible_means(self, hidden: Floats) -> Floats:
        inputs = self.visible_inputs(hidden)
        return inputs if self.gaussian else logistic(inputs)

    def log_masses(self, visible: Floats, hidden: Floats | None = None) -> Floats:
        """Of each row, with the hidden units summed out unless they are given."""
        inputs = self.hidden_inputs(visible)
        terms = softplus(inputs) if hidden is None else inputs * hidden
        masses: Floats = self._own_logs(visible, self.visible_biases) + terms.sum(axis=1)
        return masses

    def given(self, values: Floats) -> "Machine":
        """The machine on the units that are NaN among these values, the visible first."""
        visible, hidden = np.split(values, [len(self.weights)])
        free, open_ = np.isnan(visible), np.isnan(hidden)
        shown, on = visible[~free], np.nan_to_num(hidden)
        inputs = self.hidden_inputs(np.nan_to_num(visible)[None])[0]
        constant = self._own_logs(shown, self.visible_biases[~free]) + (inputs * on).sum()
        weights = self.weights[free]
        biases = self.visible_biases[free] + (weights * on).sum(axis=1)
        gaussian = self.gaussian and bool(free.any())
        return Machine(weights[:, open_], biases, inputs[open_], gaussian, float(constant))

    def _own_logs(self, visible: Floats, biases: Floats) -> Floats:
        logs: Floats = self.constant + np.einsum("...i,i->...", visible, biases)
        if self.gaussian:
            logs -= (np.einsum("...i,...i->...", visible, visible) + len(biases) * log(2 * pi)) / 2
        return logs


def affine(rows: Records, weights: Floats, biases: Floats | float = 0.0) -> Floats:
    """rows @ weights + biases, in double precision, with digits that no thread count changes."""
    left = np.ascontiguousarray(rows, np.float64)
    if len(left) * weights.size <= _FEW_TERMS:
        result: Floats = np.einsum("ri,ij->rj", left, weights)
    else:
        with one_blas_thread():
            result = left @ weights
    result += biases
    return result


@np.errstate(over="ignore", under="ignore")
def logistic(log_odds: Floats) -> Floats:
    """In place, since fresh memory would cost more than the arithmetic."""
    odds = np.exp(np.negative(log_odds, out=log_odds), out=log_odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


@np.errstate(under="ignore")
def softplus(log_odds: Floats) -> Floats:
    """log(1 + exp(x))."""
    result: Floats = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
    return result
