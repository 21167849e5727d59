"""A model with its evidence, as a potential for each variable and the factors that join them."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers, frozen, starts
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.inference.exact.problem import Given, ZeroMass
from sepset.kernels.log_graph import LOG_FACTOR, LogGraph, list_memberships
from sepset.kernels.potentials import add_potentials, subtract_peaks


class Conditioned(NamedTuple):
    """Findings are zeros in the variables' own potentials."""

    cardinalities: Integers
    state_starts: Integers
    log_potentials: Floats
    """For each state. A variable's greatest is zero."""
    log_constant: float
    groups: list[FactorGroup]
    """The factors on two variables or more."""

    def best_alone(self) -> Integers:
        """Each variable's first state of greatest potential."""
        return best_states(self, self.log_potentials)

    def observing(self, variables: Integers, states: Integers) -> "Conditioned":
        """The same with these findings too."""
        firsts, sizes, logs = self.state_starts, self.cardinalities, self.log_potentials.copy()
        ruled_out = np.repeat(np.isin(np.arange(len(sizes)), variables), sizes)
        ruled_out[firsts[variables] + states] = False
        logs[ruled_out] = -np.inf
        return self._replace(log_potentials=logs)._peaked()

    def _peaked(self) -> "Conditioned":
        """Each variable's greatest log goes to the constant, in place."""
        constant = self.log_constant + subtract_peaks(self.state_starts, self.log_potentials)
        if constant == -np.inf:
            raise ZeroMass
        return self._replace(log_constant=constant)

    @property
    def log_graph_bytes(self) -> int:
        """About what `log_graph` takes, known without making it."""
        cells = sum(
            g.logs.size if isinstance(g, WeightedGroup) else g.tables.size for g in self.groups
        )
        members = sum(group.scopes.size for group in self.groups)
        return 8 * cells + 16 * members + LOG_FACTOR.itemsize * sum(map(len, self.groups))

    def log_graph(self) -> LogGraph:
        """The same in flat arrays. No shared or weighted table is repeated."""
        records, scopes, entries = [np.empty(0, LOG_FACTOR)], [np.empty(0, np.int64)], [np.empty(0)]
        scope = entry = 0
        for group in self.groups:
            members, weights = group.scopes, np.ones(1)
            if isinstance(group, WeightedGroup):
                tables, weights = group.logs.reshape(1, -1), group.weights
                if not weights.all():
                    kept = np.broadcast_to(weights != 0, len(group))
                    members, weights = members[kept], weights[weights != 0]
            else:
                tables = group.log_tables
            part, numbers = np.empty(len(members), LOG_FACTOR), np.arange(len(members))
            part["scope"], part["arity"] = scope + numbers * len(group.shape), len(group.shape)
            part["entry"] = entry + numbers * (tables.shape[1] if len(tables) > 1 else 0)
            part["weight"] = weights
            records.append(part)
            scopes.append(members.ravel())
            entries.append(tables.ravel())
            scope, entry = scope + members.size, entry + tables.size
        held = np.concatenate(scopes)
        firsts = starts(np.bincount(held, minlength=len(self.cardinalities)))
        graph = LogGraph(
            self.state_starts, self.log_potentials, self.log_constant, np.concatenate(records),
            held, np.concatenate(entries), firsts, np.empty_like(held),
        )  # fmt: skip
        list_memberships(graph, firsts.copy())
        return graph


def best_states(model: Conditioned | LogGraph, scores: Floats) -> Integers:
    """Each variable's first state of highest score."""
    firsts, sizes = model.state_starts[:-1], np.diff(model.state_starts)
    if len(sizes) and (sizes == sizes[0]).all():
        return np.asarray(scores.reshape(len(sizes), -1).argmax(axis=1))
    best = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, firsts), sizes))
    return best[np.searchsorted(best, firsts)] - firsts


# Users forbid states with the least double, and a sum of two of those is rightly -inf.
@np.errstate(over="ignore")
def conditioned(given: Given) -> Conditioned:
    """Gates become chains, whose running values follow the model's variables."""
    packed = given.lowered(slice(None)).packed
    sizes, firsts = packed.cardinalities, packed.state_starts
    logs, constant, joining = np.zeros(firsts[-1]), 0.0, []
    for group in packed.groups:
        if group.conditional and given.intervened:
            kept = np.flatnonzero(~np.isin(group.scopes[:, -1], given.intervened))
            group = group.subset(kept, group.scopes[kept])
        if len(group) and len(group.shape) > 1:
            joining.append(group)
        elif len(group) and group.shape:
            add_potentials(firsts, logs, frozen(group.scopes), frozen(group.log_tables))
        elif len(group):
            constant += float(group.log_tables.mean()) * len(group)
    model = Conditioned(sizes, firsts, logs, constant, joining)
    if not given.observed:
        return model._peaked()
    return model.observing(*np.array(list(given.observed.items())).T)
