"""The messages of a run of belief propagation: in linear numbers where that is safe, or in logs."""

from math import prod

import numpy as np

from sepset.arrays import Floats
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.inference.conditioned import Conditioned
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget
from sepset.kernels.messages import CHANGE, LOG_Z, Bundle, sweep_logs, sweep_pairs

_WIDEST_RANGE = 200.0
"""While the logs of a variable's factors span less than this in all, no product of their messages
underflows, and a state whose own potential does could never come to matter."""

_MOST_DENSE_STATES = 24
"""Up to here, a shared Potts table is quicker as a plain table, whose products are vectorised."""

_CELLS_IN_A_CALL = 1 << 22


class Messages:
    """`shares` has the power of each factor's messages, by group, if they are not all one."""

    def __init__(self, model: Conditioned, shares: list[Floats] | None, budget: Budget) -> None:
        cells = sum(len(group) * (sum(group.shape) + len(group.shape)) for group in model.groups)
        budget.require(8 * (cells + 4 * len(model.log_potentials)), "The messages")
        self._model, self._log_constant = model, model.log_constant
        compact = [_compact_logs(group) for group in model.groups]
        self._logs = shares is not None or not _is_modest(model, [logs for logs, _ in compact])
        self._own = model.log_potentials if self._logs else _exp(model.log_potentials)
        self._beliefs, self._bundles = self._own.copy(), list[tuple[Bundle, bool]]()
        for number, (group, (logs, potts)) in enumerate(zip(model.groups, compact, strict=True)):
            logs = group.log_tables if self._logs else logs
            if (peaks := logs.max(axis=1, keepdims=True)).min() == -np.inf:
                raise ZeroMass
            self._log_constant += float(peaks.mean()) * len(group)
            bundle = Bundle(
                model.state_starts[group.scopes],
                np.array(group.shape),
                logs - peaks if self._logs else _exp(logs - peaks),
                np.ones(1) if shares is None else shares[number],
                np.full((len(group), sum(group.shape)), 0.0 if self._logs else 1.0),
            )
            self._bundles.append((bundle, potts))

    def sweep(self, damping: float, parallel: bool, backwards: bool) -> float:
        """Renew every message, and return the greatest change."""
        updated = self._beliefs.copy() if parallel else self._beliefs
        change, self._beliefs = self._pass(updated, damping, backwards).item(CHANGE), updated
        return change

    def _pass(self, updated: Floats, damping: float, backwards: bool) -> Floats:
        report, step = np.zeros(2), -1 if backwards else 1
        for bundle, potts in self._bundles[::step]:
            length, cells = bundle.messages.shape[1], prod(bundle.shape.tolist())
            factors, most = range(len(bundle.places))[::step], _CELLS_IN_A_CALL // cells + 1
            for some in (factors[first : first + most] for first in range(0, len(factors), most)):
                arguments = self._beliefs, updated, some.start, some.stop, step, damping
                if not self._logs:
                    work = np.empty(3 * length + 2 * cells)
                    sweep_pairs(bundle, potts, *arguments, work, report)
                    continue
                digits = np.empty((2, len(bundle.shape)), np.int64)
                if not sweep_logs(bundle, *arguments, np.empty((3, length)), digits, report):
                    raise ZeroMass
        return report

    def result(self) -> tuple[Floats, float]:
        """The beliefs, each summing to one, and the Bethe log Z."""
        sizes, firsts = self._model.cardinalities, self._model.state_starts[:-1]
        beliefs, peaks, counting = self._beliefs, np.zeros(len(sizes)), np.ones(len(sizes))
        if self._logs:
            if (peaks := np.maximum.reduceat(beliefs, firsts)).min(initial=0) == -np.inf:
                raise ZeroMass
            beliefs = _exp(beliefs - np.repeat(peaks, sizes))
        for group, (bundle, _) in zip(self._model.groups, self._bundles, strict=True):
            shares = np.broadcast_to(bundle.shares[:, None], group.scopes.shape)
            counting -= np.bincount(group.scopes.ravel(), shares.ravel(), len(sizes))
        totals = np.add.reduceat(beliefs, firsts)
        log_z = self._pass(self._beliefs, 1.0, False)[LOG_Z] + counting @ (peaks + np.log(totals))
        return beliefs / np.repeat(totals, sizes), float(log_z) + self._log_constant


def _compact_logs(group: FactorGroup) -> tuple[Floats, bool]:
    """The logs of the tables; or, for a Potts table, just those of differing and of agreeing."""
    weighted, size = group if isinstance(group, WeightedGroup) else None, group.shape[0]
    logs = weighted.logs.reshape(1, -1) if weighted else group.log_tables
    if group.shape == (size, size) and size > (_MOST_DENSE_STATES if group.shared else 2):
        pairs = logs[:, [1, 0]]
        if (logs == pairs[:, np.eye(size, dtype=int).ravel()]).all():
            return weighted.weighted(pairs[0]) if weighted else np.ascontiguousarray(pairs), True
    return group.log_tables, False


def _is_modest(model: Conditioned, tables: list[Floats]) -> bool:
    spans = np.zeros(len(model.cardinalities))
    for group, logs in zip(model.groups, tables, strict=True):
        if len(group.shape) > 2 or logs.min() == -np.inf:
            return False
        # A message sums to one, so even a flat one scales a belief down.
        each = np.ptp(logs, axis=1, keepdims=True) + np.log(group.shape)
        weights = np.broadcast_to(each, group.scopes.shape).ravel()
        spans += np.bincount(group.scopes.ravel(), weights, len(spans))
    return bool(spans.max(initial=0) < _WIDEST_RANGE)


def _exp(logs: Floats) -> Floats:
    with np.errstate(under="ignore"):
        return np.exp(logs)
