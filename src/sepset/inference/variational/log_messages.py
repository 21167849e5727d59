"""The messages of belief propagation in logs, which take any model."""

from collections.abc import Iterator

import numpy as np

from sepset.arrays import Floats, Integers, starts
from sepset.inference.conditioned import Conditioned
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget, Found
from sepset.inference.variational.forests import forest_shares
from sepset.inference.wiring import connected_order, message_length, pieces, wire, wired_bytes
from sepset.kernels.log_graph import log_value
from sepset.kernels.log_messages import Traffic, decode, sweep_logs
from sepset.kernels.log_sums import UNTABULATED, tabulate
from sepset.kernels.max_marginals import FREE
from sepset.kernels.messages import CHANGE, LOG_Z


class LogMessages:
    """Those of sum-product."""

    _maximize = False

    def __init__(self, model: Conditioned, reweighted: bool, budget: Budget) -> None:
        needed = wired_bytes(model) + 8 * (message_length(model) + 3 * len(model.log_potentials))
        budget.require(needed, "The messages")
        self._model, self.graph = model, model.log_graph()
        self._wiring, self._beliefs = wire(self.graph), model.log_potentials.copy()
        factors, most = np.arange(len(self.graph.factors)), model.cardinalities.max(initial=0)
        self._routes = pieces(model, factors), pieces(model, factors[::-1])
        shares = forest_shares(self.graph) if reweighted else np.ones(len(factors))
        tables, arena = np.full(len(factors), UNTABULATED), np.empty(2 * most)
        if not self._maximize:
            # About as much again as the messages, so that a weight for each edge expands nothing.
            room = min(budget.memory - needed, needed) / 8
            arena = self._tabulated(shares, len(arena), room, tables)
        messages, sent = np.zeros((2, self._wiring.slots[-1]))
        self._traffic = Traffic(messages, sent, shares, tables, arena, np.empty((2, most)))

    def _tabulated(self, shares: Floats, first: int, room: float, tables: Integers) -> Floats:
        """The distinct pair tables that fit, in linear numbers. Their places go to `tables`."""
        records, sizes = self.graph.factors, np.diff(self._wiring.slots)
        pairs = np.flatnonzero((records["arity"] == 2) & ~self._wiring.potts)
        powers = records["weight"][pairs] / shares[pairs]
        _, kept, same = np.unique(
            records["entry"][pairs] + 1j * powers, return_index=True, return_inverse=True
        )
        scopes = records["scope"][pairs[kept]]
        places = first + starts(1 + 2 * sizes[scopes] * sizes[scopes + 1])
        count = int(np.searchsorted(places[1:], first + room, "right"))
        arena, kept = np.empty(places[count]), kept[:count]
        tabulate(self.graph, self._wiring, pairs[kept], powers[kept], places, arena)
        tables[pairs] = np.where(same < count, places[same], UNTABULATED)
        return arena

    def sweep(self, damping: float, parallel: bool, backwards: bool) -> float:
        """Renew every message, and return the greatest change."""
        updated = self._beliefs.copy() if parallel else self._beliefs
        change, self._beliefs = self._pass(updated, damping, backwards).item(CHANGE), updated
        return change

    def _pass(self, updated: Floats, damping: float, backwards: bool) -> Floats:
        report, fixed = np.zeros(2), (self.graph, self._wiring, self._traffic, self._maximize)
        for factors in self._routes[backwards]:
            if not sweep_logs(*fixed, self._beliefs, updated, factors, damping, report):
                raise ZeroMass
        return report

    def incoming(self) -> Iterator[tuple[Floats, Floats]]:
        """As that of `Messages`, after `result`, for groups that are not weighted."""
        sent, shares = self._traffic.sent, self._traffic.shares
        for group in self._model.groups:
            own, sent = np.split(sent, [len(group) * sum(group.shape)])
            yield np.ascontiguousarray(own.reshape(len(group), -1).T), shares[: len(group)]
            shares = shares[len(group) :]

    @np.errstate(under="ignore")
    def result(self) -> tuple[Floats, float]:
        """The beliefs, each summing to one, and the Bethe log Z."""
        graph, sizes, firsts = self.graph, self._model.cardinalities, self.graph.state_starts[:-1]
        if (peaks := np.maximum.reduceat(self._beliefs, firsts)).min(initial=0) == -np.inf:
            raise ZeroMass
        beliefs = np.exp(self._beliefs - np.repeat(peaks, sizes))
        shares = np.repeat(self._traffic.shares, graph.factors["arity"])
        counting = 1 - np.bincount(graph.scopes, shares, len(sizes))
        totals = np.add.reduceat(beliefs, firsts)
        log_z = self._pass(self._beliefs, 1.0, False)[LOG_Z] + counting @ (peaks + np.log(totals))
        return beliefs / np.repeat(totals, sizes), float(log_z) + graph.log_constant


class MaxMessages(LogMessages):
    """Those of max-product."""

    _maximize = True

    def __init__(self, model: Conditioned, reweighted: bool, budget: Budget) -> None:
        super().__init__(model, reweighted, budget)
        self._order = pieces(model, connected_order(self.graph)[0])

    def decode(self) -> Found:
        """A joint state; on a tree whose messages have settled, a best one."""
        states = np.full(len(self._model.cardinalities), FREE)
        for variables in self._order:
            decode(self.graph, self._wiring, self._traffic, self._beliefs, variables, states)
        return Found(states, log_value(self.graph, states))
