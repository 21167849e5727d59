"""A network's gates as chains of small factors, made for each question.

Only the gates that bear on the question are lowered. A noisy gate seen at its lowest level is a
product of one factor for each cause, and needs no chain. The other chains take their parents in one
shared order, so that an elimination can sweep along it holding one running value for each gate.
A softmax node has no chain; see `softmaxes`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from sepset.arrays import Flags, Floats, Integers, starts
from sepset.factors.deterministic import Deterministic
from sepset.factors.entries import logarithm
from sepset.factors.gate import Chain, Gate
from sepset.factors.group import FactorGroup
from sepset.factors.noisy import NoisyMax
from sepset.factors.softmax import Softmax
from sepset.inference.exact.softmaxes import Softmaxes
from sepset.models.bayesian import BayesianNetwork
from sepset.models.factor_graph import FactorGraph

_SMALL_TABLE, _SMALL_SOFTMAX = 64, 256


@dataclass
class Lowered:
    """Factors over a model's variables and, after them, the running values of its gates."""

    groups: list[FactorGroup]
    cardinalities: Integers
    """Those of the running values."""
    ranks: Integers
    """For every variable, its turn in the sweep, or zero."""
    determined: list[tuple[list[int], range]]
    """The family of each deterministic gate, and its running values."""
    meetings: Integers
    """For each running value, the parent that it meets next, and the child of its gate."""


class Gates:
    """What all the questions on one network share."""

    def __init__(self, network: BayesianNetwork, gates: list[Gate]) -> None:
        variables, positions = network.variables, network.variables.positions
        self._cardinalities = variables.cardinalities
        self._state_starts = starts(self._cardinalities)
        self._gates = {positions[gate.child.name]: gate for gate in gates}
        self._parents = [[positions[p] for p in network.graph.parents(name)] for name in variables]
        self.order = [positions[name] for name in network.graph.topological_order]
        """The variables, parents first."""
        self._lowest = {
            child: gate.child.index(gate.levels[0])
            for child, gate in self._gates.items()
            if isinstance(gate, NoisyMax)
        }
        self._chained = {c: gate for c, gate in self._gates.items() if isinstance(gate, Chain)}
        self._children = np.array(list(self._chained), np.int64)
        self._resting = np.array([self._lowest.get(child, 0) for child in self._chained], np.int64)
        self._absences: dict[int, tuple[Integers, Floats]] = {}
        plain = [
            each if not isinstance(each, Gate) else each.to_cpt()
            for child, each in enumerate(network.conditionals)
            if child not in self._gates
        ]
        self.tables = list(FactorGraph(plain, variables).groups)
        self.placeholders = self._placeholders([])
        self.softmaxes: Softmaxes | None = None
        if nodes := {c: gate for c, gate in self._gates.items() if isinstance(gate, Softmax)}:
            self.softmaxes = Softmaxes(nodes, self._parents, self.order, self._cardinalities)
            self.placeholders += self.softmaxes.tables([], {}, 0)

    @classmethod
    def of(cls, network: BayesianNetwork) -> "Gates | None":
        """None if the network has no gate, or each is best made a table once and for all."""
        gates = [gate for gate in network.gates if not _suits_a_table(gate)]
        return cls(network, gates) if gates else None

    def ancestors(self, variables: Iterable[int], cut: Iterable[int]) -> Flags:
        """Flags for these variables and all above them, where those `cut` have no parents."""
        found, ends = {v for v in variables if v < len(self._parents)}, set(cut)
        waiting = found - ends
        while waiting:
            waiting = set().union(*[self._parents[v] for v in waiting]) - found
            found |= waiting
            waiting -= ends
        flags = np.zeros(len(self._parents), bool)
        flags[list(found)] = True
        return flags

    def below_gates(self, settled: Flags) -> Flags:
        """The variables at or below a gate that is not among the `settled` variables."""
        found: set[int] = set()
        for v in self.order:
            if not settled[v] and (v in self._gates or not found.isdisjoint(self._parents[v])):
                found.add(v)
        return np.isin(np.arange(len(settled)), list(found))

    def within(self, variables: Flags) -> list[tuple[Gate, list[int]]]:
        """The gates that hold only these variables, each with its parents and then its child."""
        families = ([*self._parents[child], child] for child in self._gates if variables[child])
        return [(self._gates[each[-1]], each) for each in families if variables[each].all()]

    def link_count(self, variables: Flags) -> int:
        """The steps in the chains of these variables."""
        return sum(len(self._parents[child]) for child in self._chained if variables[child])

    def lowered(
        self,
        observed: Mapping[int, int],
        cut: Iterable[int],
        seen: Flags,
        needed: Flags,
        first: int,
    ) -> Lowered:
        """The gates of the `needed` variables, of which the evidence alone needs those `seen`.

        Running values are numbered from `first`.
        """
        active = set(self._children[needed[self._children]].tolist()) - set(cut)
        absent = [c for c in sorted(active) if observed.get(c, -1) == self._lowest.get(c, -2)]
        # A short chain that ends early halves the tables for the rest of the sweep.
        chained = sorted(
            active.difference(absent), key=lambda c: (not seen[c], len(self._parents[c]), c)
        )
        result = self._chains(chained, first)
        result.groups += self._placeholders(chained)
        if absent:
            result.groups += self._absent(absent)
        return result

    def _placeholders(self, chained: list[int]) -> list[FactorGroup]:
        """Tables that hold gates without a chain at their lowest level, and so weigh one."""
        left = ~np.isin(self._children, chained)
        children, states = self._children[left], self._resting[left]
        sizes = self._cardinalities[children]
        return [
            FactorGroup(
                children[(sizes == size) & (states == state), None],
                np.arange(size) == state,
                conditional=True,
            )
            for size, state in sorted(set(zip(sizes.tolist(), states.tolist(), strict=True)))
        ]

    def _chains(self, children: list[int], first: int) -> Lowered:
        turns: dict[int, int] = {}
        for child in children:
            for parent in self._parents[child]:
                turns.setdefault(parent, 2 * len(turns) + 2)
        # By shape: the scopes and the tables.
        parts: dict[tuple[int, ...], tuple[list[Integers], list[Floats]]] = {}
        sizes, ranks, determined = list[int](), list[int](), []
        meetings: list[tuple[int, int]] = []
        for child in children:
            parents, gate = self._parents[child], self._chained[child]
            hidden = range(first + len(sizes), first + len(sizes) + len(parents) - 1)
            values, done = np.array([-1, *hidden, child]), 0
            order = sorted(range(len(parents)), key=lambda place: turns[parents[place]])
            for places, tables in gate.links(order):
                taken, end = [parents[place] for place in places], done + len(places)
                scopes = np.array([values[done:end], taken, values[done + 1 : end + 1]]).T
                if done:
                    # A running value goes just before the parent that it meets next.
                    sizes += [tables.shape[1]] * len(taken)
                    ranks += [turns[parent] - 1 for parent in taken]
                    meetings += [(parent, child) for parent in taken]
                else:
                    scopes, tables = scopes[:, 1:], tables[:, 0]
                lists, done = parts.setdefault(tables.shape[1:], ([], [])), end
                lists[0].append(scopes)
                lists[1].append(tables)
            if isinstance(gate, Deterministic):
                determined.append(([*parents, child], hidden))
        groups = [
            FactorGroup(np.concatenate(scopes), np.concatenate(tables), conditional=True)
            for scopes, tables in parts.values()
        ]
        all_ranks = np.array([0] * first + ranks, np.int64)
        all_ranks[list(turns)] = list(turns.values())
        met = np.array(meetings, np.int64).reshape(-1, 2)
        return Lowered(groups, np.array(sizes, np.int64), all_ranks, determined, met)

    def _absent(self, children: list[int]) -> list[FactorGroup]:
        """P(all these effects are at their lowest level | causes), as one factor for each cause."""
        states, logs = map(np.concatenate, zip(*map(self._absence, children), strict=True))
        totals = np.bincount(states, logs, self._state_starts[-1])
        causes = np.flatnonzero(np.minimum.reduceat(totals, self._state_starts[:-1]) < 0)
        groups = []
        for size in np.unique(self._cardinalities[causes]).tolist():
            some = causes[self._cardinalities[causes] == size, None]
            tables = totals[self._state_starts[some] + np.arange(size)]
            groups.append(FactorGroup(some, tables, log=True))
        return groups

    def _absence(self, child: int) -> tuple[Integers, Floats]:
        """The states of a gate's causes, and the log of the chance that each brings nothing about.

        The leak's goes to the child's own states.
        """
        if child not in self._absences:
            gate, family = self._gates[child], [*self._parents[child], child]
            assert isinstance(gate, NoisyMax)
            shifts = np.repeat(self._state_starts[family] - gate.first_rows, gate.shape)
            rows = np.arange(len(shifts))
            logs = logarithm(gate.rows[np.minimum(rows, len(gate.rows) - 1), self._lowest[child]])
            self._absences[child] = shifts + rows, logs
        return self._absences[child]


def _suits_a_table(gate: Gate) -> bool:
    if isinstance(gate, Softmax):
        return prod(gate.shape) <= max(gate.size, _SMALL_SOFTMAX) and gate.fits_doubles
    assert isinstance(gate, Chain)
    return prod(gate.shape) <= _cells_as_a_chain(gate)


def _cells_as_a_chain(gate: Chain) -> int:
    # Each table of a chain has a cost of its own, beside its cells.
    return max(gate.link_cells, _SMALL_TABLE, gate.child.cardinality)
