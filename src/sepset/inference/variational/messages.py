"""The messages of sum-product in linear numbers, for the models where that is safe."""

from collections.abc import Iterator
from copy import copy
from math import prod

import numpy as np

from sepset.arrays import Floats
from sepset.factors.entries import logarithm
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.inference.conditioned import Conditioned
from sepset.inference.methods import Budget
from sepset.kernels.messages import CHANGE, LOG_Z, Bundle, sweep_pairs

_WIDEST_RANGE = 200.0
"""While the logs of a variable's factors span less than this in all, no product of their messages
underflows, and a state whose own potential does could never come to matter."""

_MOST_DENSE_STATES = 24
"""Up to here, a shared Potts table is quicker as a plain table, whose products are vectorised."""

_CELLS_IN_A_CALL = 1 << 22

_LEAST_VARIABLES_TO_FOCUS = 2000
_RESTLESS_SHARE, _CALM_RATIO, _FOCUSED_SWEEPS = 0.1, 0.01, 12


class Messages:
    """For a model that passes `is_modest`."""

    def __init__(self, model: Conditioned, budget: Budget) -> None:
        budget.require(_bytes(model), "The messages")
        self._model, self._log_constant = model, model.log_constant
        self._beliefs, self._bundles = _exp(model.log_potentials), list[tuple[Bundle, bool]]()
        for group in model.groups:
            logs, potts = _compact_logs(group)
            logs = group.weighted(logs[0]) if isinstance(group, WeightedGroup) else logs
            peaks = logs.max(axis=1, keepdims=True)
            self._log_constant += float(peaks.mean()) * len(group)
            bundle = Bundle(
                model.state_starts[group.scopes],
                np.array(group.shape),
                np.ascontiguousarray(_exp(logs - peaks)),
                np.ones((len(group), sum(group.shape))),
            )
            self._bundles.append((bundle, potts))

    def sweep(self, damping: float, parallel: bool, backwards: bool) -> float:
        """Renew every message, and return the greatest change."""
        updated = self._beliefs.copy() if parallel else self._beliefs
        change, self._beliefs = self._pass(updated, damping, backwards).item(CHANGE), updated
        return change

    def focused_sweep(self, damping: float, backwards: bool) -> float:
        """A sweep; and before the next, several over the few places that are still moving.

        In an image those are the borders of regions, which settle long after the rest.
        """
        sizes, before = self._model.cardinalities, self._beliefs.copy()
        change = self.sweep(damping, False, backwards)
        if len(sizes) < _LEAST_VARIABLES_TO_FOCUS:
            return change
        ratios = np.divide(self._beliefs, before, out=np.ones(len(before)), where=before > 0)
        moves = np.maximum.reduceat(np.abs(ratios - 1), self._model.state_starts[:-1])
        rank = int(len(moves) * (1 - _RESTLESS_SHARE))
        if (calm := np.partition(moves, rank)[rank]) >= _CALM_RATIO * moves.max():
            return change
        restless, focus, chosen = np.repeat(moves > calm, sizes), copy(self), []
        focus._bundles = []
        for (places, shape, tables, messages), potts in self._bundles:
            chosen.append(some := np.flatnonzero(restless[places[:, 0]] | restless[places[:, 1]]))
            own = tables[some] if len(tables) > 1 else tables
            focus._bundles.append((Bundle(places[some], shape, own, messages[some]), potts))
        for number in range(_FOCUSED_SWEEPS):
            focus.sweep(damping, False, number % 2 == 0)
        for (whole, _), (part, _), some in zip(self._bundles, focus._bundles, chosen, strict=True):
            whole.messages[some] = part.messages
        return change

    def _pass(self, updated: Floats, damping: float, backwards: bool) -> Floats:
        report, step = np.zeros(2), -1 if backwards else 1
        for bundle, potts in self._bundles[::step]:
            length, cells = bundle.messages.shape[1], prod(bundle.shape.tolist())
            factors, most = range(len(bundle.places))[::step], _CELLS_IN_A_CALL // cells + 1
            for some in (factors[first : first + most] for first in range(0, len(factors), most)):
                span, work = (some.start, some.stop, step), np.empty(3 * length + 2 * cells)
                sweep_pairs(bundle, potts, self._beliefs, updated, *span, damping, work, report)
        return report

    def incoming(self) -> Iterator[tuple[Floats, Floats]]:
        """For each group, the logs that its factors are told, by state and factor; and shares."""
        for bundle, _ in self._bundles:
            axes = zip(bundle.places.T, bundle.shape, strict=True)
            states = np.concatenate([np.arange(size)[:, None] + firsts for firsts, size in axes])
            yield logarithm(self._beliefs[states] / bundle.messages.T), np.ones(1)

    def result(self) -> tuple[Floats, float]:
        """The beliefs, each summing to one, and the Bethe log Z."""
        sizes, firsts = self._model.cardinalities, self._model.state_starts[:-1]
        counting, totals = np.ones(len(sizes)), np.add.reduceat(self._beliefs, firsts)
        for group in self._model.groups:
            counting -= np.bincount(group.scopes.ravel(), minlength=len(sizes))
        log_z = self._pass(self._beliefs, 1.0, False)[LOG_Z] + counting @ np.log(totals)
        return self._beliefs / np.repeat(totals, sizes), float(log_z) + self._log_constant


def is_modest(model: Conditioned, budget: Budget) -> bool:
    """Whether the factors are positive pairs of a narrow range, whose tables fit the memory."""
    spans = np.zeros(len(model.cardinalities))
    for group in model.groups:
        if len(group.shape) > 2 or (logs := _compact_logs(group)[0]).min() == -np.inf:
            return False
        each = np.ptp(logs, axis=1) * (
            abs(group.weights) if isinstance(group, WeightedGroup) else 1
        )
        # A message sums to one, so even a flat one scales a belief down.
        weights = np.broadcast_to(each[:, None] + np.log(group.shape), group.scopes.shape).ravel()
        spans += np.bincount(group.scopes.ravel(), weights, len(spans))
    return bool(spans.max(initial=0) < _WIDEST_RANGE) and _bytes(model) <= budget.memory


def _bytes(model: Conditioned) -> int:
    numbers = 4 * len(model.log_potentials)
    for group in model.groups:
        numbers += len(group) * (sum(group.shape) + 2)
        if isinstance(group, WeightedGroup):
            numbers += 3 * len(group.weights) * _compact_logs(group)[0].size
    return 8 * numbers


def _compact_logs(group: FactorGroup) -> tuple[Floats, bool]:
    """The logs before any weights; for a Potts table, just those of differing and of agreeing."""
    logs = group.logs.reshape(1, -1) if isinstance(group, WeightedGroup) else group.log_tables
    size = group.shape[0]
    if group.shape == (size, size) and size > (_MOST_DENSE_STATES if group.shared else 2):
        pairs = logs[:, [1, 0]]
        if (logs == pairs[:, np.eye(size, dtype=int).ravel()]).all():
            return pairs, True
    return logs, False


def _exp(logs: Floats) -> Floats:
    with np.errstate(under="ignore"):
        return np.exp(logs)
