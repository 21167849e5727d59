"""A factor graph in the flat arrays that the kernels read."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from math import prod
from typing import Any, TypeVar
from weakref import finalize

import numpy as np

from sepset.arrays import Flags, Floats, Integers, starts
from sepset.factors.entries import linear_entries, logarithm
from sepset.factors.group import FactorGroup
from sepset.inference.exact.gates import Gates
from sepset.inference.exact.softmaxes import Softmaxes
from sepset.kernels.restriction import RESTRICTION_ROWS, restrict
from sepset.kernels.structures import (
    ACTIVE,
    COLUMNS,
    FACTOR,
    OBSERVED,
    QUERY_ROWS,
    SIZES,
    SPAN,
    WANTED,
    Factors,
)
from sepset.models.bayesian import BayesianNetwork
from sepset.models.grid import Grid
from sepset.models.model import Model

Derived = TypeVar("Derived")

_NO_MEETINGS = np.empty((0, 2), np.int64)


class Packed:
    """Groups of factors laid end to end, with what every query on them can share."""

    def __init__(
        self, cardinalities: Integers, groups: Sequence[FactorGroup], base: "Packed | None" = None
    ) -> None:
        self._base = base
        self.gates: Gates | None = base.gates if base else None
        """The gates that `lowered` has yet to put in place of their placeholders."""
        self.softmaxes: Softmaxes | None = None
        """Those whose placeholders a sampler must draw or weigh for itself."""
        self.determined: list[tuple[list[int], range]] = []
        self.meetings = _NO_MEETINGS
        """As in `Lowered`. The running values are the last variables."""
        self.ranked = False
        """Whether the graph's spans offer an elimination order."""
        self.grid_shape: tuple[int, int] | None = None
        """The height and the width, if the model is a grid."""
        self._derived: dict[object, Any] = {}
        self.cardinalities = cardinalities
        self.groups = groups
        self.state_starts = starts(cardinalities)
        self.log_shift = 0.0
        """The part of `log_constant` that the model itself does not have."""

    @classmethod
    def covering(cls, cardinalities: Integers, groups: Sequence[FactorGroup]) -> "Packed":
        """These groups, and after them a table of ones for each variable that needs one."""
        return cls(cardinalities, [*groups, *_uniform_factors(cardinalities, groups)])

    @property
    def original(self) -> "Packed":
        """The model before anything extended it."""
        # As an attribute it would be a cycle, which keeps a dead model's arrays until a collection.
        return self._base or self

    @cached_property
    def graph(self) -> Factors:
        """Made on first use, since an approximate method may read only the groups."""
        return _flattened(self.cardinalities, self.groups)

    @property
    def has_noisy_chains(self) -> bool:
        """Whether some running value is not determined by the model's own variables."""
        return len(self.meetings) > sum(len(hidden) for _, hidden in self.determined)

    @property
    def graph_bytes(self) -> int:
        """About what `graph` and `log_graph` take, known without making them."""
        cells = sum((1 if g.shared else len(g)) * prod(g.shape) for g in self.groups)
        return 16 * cells + sum(len(g) * (FACTOR.itemsize + 16 * len(g.shape)) for g in self.groups)

    @cached_property
    def log_constant(self) -> float:
        """The log of what was divided out of tables given in logs."""
        return sum(float(_peaks(g).mean()) * len(g) for g in self.groups if g.log and len(g))

    @cached_property
    def work_shape(self) -> tuple[int, int]:
        return RESTRICTION_ROWS, max(len(self.graph.factors), self.state_starts[-1], 1)

    def extended(
        self, groups: Sequence[FactorGroup], cardinalities: Integers | tuple[()] = ()
    ) -> "Packed":
        """The same with more factors, and perhaps more variables."""
        more = np.concatenate([self.cardinalities, np.array(cardinalities, np.int64)])
        return Packed(more, [*self.groups, *groups], self.original)

    def lowered(
        self,
        observed: dict[int, int],
        cut: Sequence[int],
        asked: list[int],
        memory: float,
        tabled: list[int] | None = None,
    ) -> "Packed":
        """The same with the gates that bear on the evidence or on the variables asked about.

        If `tabled` lists the softmax nodes that get a table, the others are left to a sampler.
        """
        assert self.gates
        seen = self.behind_evidence(observed, cut)
        needed = seen | self.gates.ancestors(asked, cut)
        parts = self.gates.lowered(observed, cut, seen, needed, len(self.cardinalities))
        more = np.concatenate([self.cardinalities, parts.cardinalities])
        groups = [*self.gates.tables, *self.groups[len(self.original.groups) :], *parts.groups]
        if softmaxes := self.gates.softmaxes:
            children = softmaxes.among(needed, cut) if tabled is None else tabled
            groups += softmaxes.tables(children, observed, memory)
        result = Packed(more, groups, self.original)
        result.softmaxes = None if tabled is None else softmaxes
        result.gates, result.ranked = None, len(parts.cardinalities) > 0
        result.determined, result.meetings = parts.determined, parts.meetings
        result.log_shift = result.log_constant - self.log_constant
        result.graph.spans["rank"] = parts.ranks
        return result

    def behind_evidence(self, observed: Iterable[int], cut: Sequence[int]) -> Flags:
        """The ancestors of these variables, and of those that further factors hold."""
        assert self.gates
        extra = [
            group.scopes.ravel().tolist() for group in self.groups[len(self.original.groups) :]
        ]
        return self.gates.ancestors(chain(observed, *extra), cut)

    def stages(self, forward: Integers) -> list[tuple[Integers, bool]]:
        """These CPTs, parents first, in runs to draw in turn; and whether each is `softmaxes`."""
        if not self.softmaxes:
            return [(forward, False)]
        runs = self.softmaxes.stages(self.graph.factors["child"][forward], self.meetings)
        return [(forward[places], softmax) for places, softmax in runs]

    def refill(self, entries: Floats, logs: Floats) -> None:
        """Overwrite the first entries, and their logs, so that plans outlive the numbers.

        Only for a packing that no model shares, and that was made from tables without zeros.
        """
        self.graph.entries[: len(entries)], self.log_graph.entries[: len(logs)] = entries, logs

    def derived(self, make: Callable[["Packed"], Derived]) -> Derived:
        """`make(self)`, computed once."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]  # type: ignore[no-any-return]

    @cached_property
    def log_graph(self) -> Factors:
        """The graph with the logs of its entries."""
        logs = [g.tables - _peaks(g) if g.log else logarithm(g.tables) for g in self.groups]
        return self.graph._replace(entries=np.concatenate([np.empty(0), *logs], axis=None))

    @cached_property
    def thresholds(self) -> Floats:
        """The running sums of each CPT's rows, where the graph's entries hold the rows."""
        parts = [np.empty(0)]
        for group in self.groups:
            if group.conditional:
                sums = _linear_tables(group).reshape(-1, group.shape[-1]).cumsum(axis=1)
                # Ending at exactly one, so that a last state of probability zero is never drawn.
                parts.append(sums / sums[:, -1:])
            else:
                parts.append(group.tables)
        return np.concatenate(parts, axis=None)

    @cached_property
    def unrestricted(self) -> tuple[Integers, Integers]:
        """A query that asks nothing, and the lists of all states."""
        count = len(self.cardinalities)
        query = np.zeros((QUERY_ROWS, max(count + 1, len(self.graph.factors))), np.int64)
        query[SIZES, :count], query[SIZES, count] = self.cardinalities, 1
        query[OBSERVED] = query[COLUMNS] = -1
        query[ACTIVE] = True
        firsts = np.repeat(self.state_starts[:-1], self.cardinalities)
        return query, np.arange(len(firsts)) - firsts

    @cached_property
    def consistent(self) -> tuple[Integers, Integers] | None:
        """The same without the states that the tables alone rule out; None if they rule out all."""
        query, states = (array.copy() for array in self.unrestricted)
        query[WANTED] = True
        if restrict(self.graph, query, states, np.empty(self.work_shape, np.int64), True) < 0:
            return None
        query[WANTED] = False
        return query, states

    @cached_property
    def directed(self) -> bool:
        """Whether the factors are the CPTs of a Bayesian network, and so sum to one."""
        if not all(group.conditional for group in self.groups):
            return False
        query, states = (array.copy() for array in self.unrestricted)
        barren = restrict(self.graph, query, states, np.empty(self.work_shape, np.int64), False)
        return barren == len(self.graph.factors)


_packed: dict[int, Packed] = {}


def pack(model: Model) -> Packed:
    """The packed form of a model, kept for as long as the model lives."""
    packed = _packed.get(id(model))
    if packed is None:
        cardinalities = model.variables.cardinalities
        if gates := Gates.of(model) if isinstance(model, BayesianNetwork) else None:
            packed = Packed(cardinalities, gates.tables + gates.placeholders)
            packed.gates = gates
        else:
            groups = [group for group in model.factor_graph.groups if len(group)]
            shape = model.shape if isinstance(model, Grid) else None
            # Every site of a grid has a factor.
            packed = (Packed if shape else Packed.covering)(cardinalities, groups)
            packed.grid_shape = shape
        _packed[id(model)] = packed
        finalize(model, _packed.pop, id(model), None)
    return packed


def _flattened(cardinalities: Integers, groups: Sequence[FactorGroup]) -> Factors:
    # One row a group, so that the work for each factor is all in NumPy.
    shapes = [(len(g), len(g.shape), *g.tables.shape, g.conditional) for g in groups]
    counts, arities, stacked, cells, conditional = np.array(shapes, np.int64).reshape(-1, 5).T
    scopes = np.concatenate([counts[:0], *(group.scopes for group in groups)], axis=None)
    entries = np.concatenate([np.empty(0), *map(_linear_tables, groups)], axis=None)
    table_starts = starts(np.repeat(cells, stacked))
    positives = np.add.reduceat(entries > 0, table_starts[:-1], dtype=np.int64)

    owner = np.repeat(np.arange(len(groups)), counts)
    table = (
        starts(stacked)[owner] + (np.arange(len(owner)) - starts(counts)[owner]) % stacked[owner]
    )
    scope_starts, directed = starts(arities[owner]), conditional[owner] > 0
    factors = np.empty(len(owner), FACTOR)
    factors["scope"], factors["arity"] = scope_starts[:-1], arities[owner]
    factors["entry"], factors["density"] = table_starts[table], positives[table] / cells[owner]
    factors["child"] = -1
    factors["child"][directed] = scopes[scope_starts[1:][directed] - 1]

    spans = np.zeros(len(cardinalities), SPAN)
    spans["cardinality"], spans["state"] = cardinalities, starts(cardinalities)[:-1]
    spans["degree"] = np.bincount(scopes, minlength=len(spans))
    spans["membership"] = starts(spans["degree"])[:-1]
    holders = np.repeat(np.arange(len(factors)), factors["arity"])
    return Factors(factors, scopes, entries, spans, holders[np.argsort(scopes, kind="stable")])


def _linear_tables(group: FactorGroup) -> Floats:
    if not group.log:
        return group.tables
    return linear_entries(group.tables - _peaks(group))


def _peaks(group: FactorGroup) -> Floats:
    if group.conditional:
        # Its rows must go on summing to one.
        return np.zeros((1, 1))
    peaks: Floats = group.tables.max(axis=1, keepdims=True)
    return np.where(peaks > -np.inf, peaks, 0.0)


def _uniform_factors(cardinalities: Integers, groups: Sequence[FactorGroup]) -> list[FactorGroup]:
    """A table of ones for each variable that is at most a parent, since its states count too."""
    lone = np.ones(len(cardinalities), bool)
    for group in groups:
        lone[group.scopes[:, -1] if group.conditional else group.scopes] = False
        if not lone.any():
            return []
    return [
        FactorGroup(np.argwhere(lone & (cardinalities == size)), np.ones(size))
        for size in set(cardinalities[lone].tolist())
    ]
