"""A way out for the searches that choose states in turn, which zeros can lead to a dead end."""

from math import inf

from sepset.inference.methods import Budget, Found
from sepset.inference.sampling.starts import possible_state
from sepset.kernels.log_graph import LogGraph, log_value


def repaired(graph: LogGraph, found: Found, budget: Budget) -> Found:
    """In place of an impossible joint state, a possible one near it, if backtracking finds one."""
    if found.log_value > -inf:
        return found
    states = possible_state(graph, budget.keys(1)[0], budget, near=found.states)
    if states is None:
        return found
    return found._replace(states=states, log_value=log_value(graph, states))
