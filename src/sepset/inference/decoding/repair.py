"""A way out for the searches that choose states in turn, which zeros can lead to a dead end."""

from contextlib import suppress
from math import inf

import numpy as np

from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget, Found
from sepset.inference.sampling.starts import possible_state
from sepset.kernels.log_graph import LogGraph, log_value

SWAMPING = -1e14
"""A log below this, such as -1e30, is meant as a zero: a sum keeps nothing of the others."""


def repaired(graph: LogGraph, found: Found, budget: Budget) -> Found:
    """In place of an impossible or swamped joint state, a possible one near it, if one is found."""

    def nearby(allowed: LogGraph) -> Found:
        states = possible_state(allowed, budget.keys(1)[0], budget, near=found.states)
        if states is None or (value := log_value(graph, states)) <= found.log_value:
            return found
        return found._replace(states=states, log_value=value)

    if found.log_value < SWAMPING and (strict := hardened(graph)) is not graph:
        with suppress(ZeroMass):
            found = nearby(strict)
    return nearby(graph) if found.log_value == -inf else found


def hardened(graph: LogGraph) -> LogGraph:
    """The same with swamping logs as zeros. `ZeroMass` on the result proves nothing."""
    own, entries = graph.log_potentials, graph.entries
    least = min(logs.min(initial=0, where=logs > -inf) for logs in (own, entries))
    if least >= SWAMPING or graph.factors["weight"].min(initial=0) < 0:
        return graph
    return graph._replace(
        log_potentials=np.where(own < SWAMPING, -inf, own),
        entries=np.where(entries < SWAMPING, -inf, entries),
    )
