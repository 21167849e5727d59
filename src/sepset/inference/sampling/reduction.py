"""What is left for a chain to do, once barren variables and forced states are set aside."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Integers, starts
from sepset.factors.entries import logarithm
from sepset.factors.group import WeightedGroup
from sepset.inference.conditioned import best_states
from sepset.inference.exact.packing import Packed
from sepset.inference.exact.problem import Given, ZeroMass, pose
from sepset.inference.methods import Budget
from sepset.inference.sampling.starts import possible_states
from sepset.kernels.backtracking import FORBIDDEN
from sepset.kernels.log_graph import LOG_FACTOR, LogGraph
from sepset.kernels.ties import absorb_factors

_NONE = np.empty(0, np.int64)
NO_BARREN = LogGraph(
    _NONE, np.empty(0), 0.0, np.empty(0, LOG_FACTOR), _NONE, np.empty(0), _NONE, _NONE
)


def without_barren(given: Given, needed: Integers | None = None) -> tuple[Given, LogGraph]:
    """The question with each barren variable held at its first state; and their CPTs, in order.

    Those that are `needed` do not count as barren.
    """
    given = given.lowered(slice(None))
    packed = given.packed
    # Posing would expand a weighted group's tables, and no Bayesian network has one.
    weighted = any(isinstance(group, WeightedGroup) for group in packed.groups)
    if weighted or not any(group.conditional for group in packed.groups):
        return given, NO_BARREN
    stages = packed.stages(pose(given, wanted=needed).barren[::-1])
    forwards = np.concatenate([_NONE, *(factors for factors, _ in stages)])
    tables, records = packed.graph.factors[forwards], np.ones(len(forwards), LOG_FACTOR)
    for field in ("scope", "arity", "entry"):
        records[field] = tables[field]
    kept = np.ones(len(packed.graph.factors), bool)
    kept[forwards], groups, first = False, [], 0
    for group in packed.groups:
        some, first = np.flatnonzero(kept[first : first + len(group)]), first + len(group)
        if len(some):
            groups.append(
                group if len(some) == len(group) else group.subset(some, group.scopes[some])
            )
    held = given.observed | dict.fromkeys(tables["child"].tolist(), 0)
    barren = NO_BARREN._replace(
        state_starts=packed.state_starts,
        factors=records,
        scopes=packed.graph.scopes,
        entries=logarithm(packed.graph.entries),
    )
    return Given(Packed(packed.cardinalities, groups), held, given.intervened), barren


class Reduced(NamedTuple):
    """A graph whose every factor has at least two variables with a choice of states."""

    graph: LogGraph
    possible: Flags
    """The states that arc consistency leaves; the others have potential zero."""
    sizes: Integers
    """How many of those each variable has."""


def reduced(graph: LogGraph, budget: Budget) -> Reduced:
    possible = possible_states(graph, budget)
    graph = graph._replace(
        log_potentials=np.where(possible, graph.log_potentials, -np.inf),
        entries=np.where(graph.entries > FORBIDDEN, graph.entries, -np.inf),
    )
    sizes = np.add.reduceat(possible, graph.state_starts[:-1], dtype=np.int64)
    if (sizes > 1).all():
        return Reduced(graph, possible, sizes)
    kept = np.empty(len(graph.factors), bool)
    constant = absorb_factors(graph, best_states(graph, graph.log_potentials), sizes, kept)
    if constant == -np.inf:
        raise ZeroMass
    listed = kept[graph.memberships]
    graph = graph._replace(
        log_constant=graph.log_constant + constant,
        factors=graph.factors[kept],
        membership_starts=starts(listed.astype(np.int64))[graph.membership_starts],
        memberships=starts(kept.astype(np.int64))[graph.memberships[listed]],
    )
    return Reduced(graph, possible, sizes)
