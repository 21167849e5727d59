"""A sweep of sequential reweighted message passing (Kolmogorov, 2015), which is TRW-S on pairs.

What a variable sends to a factor is added to that factor and taken from its own potential, which
changes no joint state's value. So the sum of every factor's and variable's greatest is a bound,
whatever was sent. A variable draws each factor's max-marginal into its belief, which leaves the
factor's greatest at zero, and shares the belief among the factors that the sweep will meet again.
Neither step can raise the bound, and after a sweep it is the sum of the beliefs' peaks.
"""

from math import inf
from typing import NamedTuple

from sepset.arrays import Floats, Integers
from sepset.kernels.backtracking import FORBIDDEN
from sepset.kernels.compilation import kernel, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality
from sepset.kernels.max_marginals import (
    Wiring,
    best_state,
    max_message,
    max_message_given,
    situate,
)


class DualState(NamedTuple):
    """What the sweeps change."""

    sent: Floats
    ceilings: Floats
    """For each state, a bound on the joint states that hold it: -inf once it is ruled out."""
    states: Integers
    """`FREE` before a sweep, and then each variable's best given those that went before it."""
    work: Floats
    """Three rows as long as the most states."""
    links: Integers
    """Work space: two rows as long as the most factors of a variable."""


@kernel
def sweep_dual(
    graph: LogGraph,
    wiring: Wiring,
    dual: DualState,
    variables: Integers,
    bound: float,
    first_sweep: bool,
    keep_nothing: bool,
) -> float:
    """Visit these variables, and return the sum of their peaks. `bound` is the last sweep's.

    With `keep_nothing`, whole beliefs are passed on, which from leaves to root solves a forest.
    """
    sent, ceilings, states, links = dual.sent, dual.ceilings, dual.states, dual.links
    belief, score, message, total = dual.work[0], dual.work[1], dual.work[2], 0.0
    for variable in variables:
        first, size = graph.state_starts[variable], cardinality(graph, variable)
        for i in range(size):
            belief[i] = score[i] = graph.log_potentials[unsigned(first + i)]
        start, onward = graph.membership_starts[variable], 0
        degree = graph.membership_starts[variable + 1] - start
        for link in range(degree):
            factor = graph.memberships[unsigned(start + link)]
            position, behind, ahead = situate(graph, factor, variable, states)
            slot, weight = wiring.slots[unsigned(position)], graph.factors[unsigned(factor)].weight
            links[0, link], links[1, link], onward = slot, ahead, onward + (ahead > 0)
            # Otherwise the last sweep left this factor here, with its max-marginal drawn out.
            if behind or first_sweep:
                max_message(graph, wiring, factor, position, weight, sent, message)
                for i in range(size):
                    sent[unsigned(slot + i)] = -message[i]
            for i in range(size):
                belief[i] -= sent[unsigned(slot + i)]
            if behind:
                max_message_given(graph, wiring, factor, position, weight, sent, states, message)
                for i in range(size):
                    score[i] += message[i]
            else:
                for i in range(size):
                    score[i] -= sent[unsigned(slot + i)]

        peak, zeros = -inf, False
        for i in range(size):
            # A state that was ruled out has sent -inf, so its belief may be NaN.
            # Messages the size of the least double would overflow upwards.
            if belief[i] > FORBIDDEN and ceilings[unsigned(first + i)] > -inf:
                peak = belief[i] if belief[i] > peak else peak
            else:
                belief[i], ceilings[unsigned(first + i)], zeros = -inf, -inf, True
        if peak == -inf:
            return -inf
        states[variable], total = best_state(score, belief, size), total + peak
        for i in range(size):
            belief[i] -= peak
            ceiling, old = bound + belief[i], ceilings[unsigned(first + i)]
            ceilings[unsigned(first + i)] = ceiling if ceiling < old else old

        share = 1.0 / max(onward, 1 if keep_nothing else degree - onward)
        for link in range(degree):
            if links[1, link] or zeros:
                slot, part = links[0, link], share if links[1, link] else 0.0
                for i in range(size):
                    value = sent[unsigned(slot + i)] + part * belief[i]
                    sent[unsigned(slot + i)] = value if belief[i] > -inf else -inf
    return total
