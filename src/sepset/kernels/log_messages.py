"""Sweeps of belief propagation in logs, by sums or by maxima, on any factors.

The schedules and the report are those of `kernels.messages`. A message is -inf only at a state that
is impossible, so a variable sends -inf there, whatever it was told.
"""

from math import exp, inf, log, log1p
from typing import NamedTuple

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality
from sepset.kernels.log_sums import log_add, sum_message
from sepset.kernels.max_marginals import (
    Wiring,
    best_state,
    link_size,
    max_message,
    max_message_given,
    situate,
)
from sepset.kernels.messages import CHANGE, LOG_Z

# Hard loops can square a message in every sweep, which must not overflow into a false zero.
_LEAST_LOG = -1e250
_ROUNDING = 1e-13


class Traffic(NamedTuple):
    """What passes along the links of a `Wiring`."""

    messages: Floats
    sent: Floats
    shares: Floats
    """For each factor, the power of its messages in a belief."""
    tables: Integers
    arena: Floats
    """These two are for `sum_message`."""
    work: Floats
    """Two rows as long as the most states."""


@kernel
def sweep_logs(
    graph: LogGraph,
    wiring: Wiring,
    traffic: Traffic,
    maximize: bool,
    beliefs: Floats,
    updated: Floats,
    factors: Integers,
    damping: float,
    report: Floats,
) -> bool:
    """False if some factor turns out to have no mass."""
    messages, sent, fresh, change = traffic.messages, traffic.sent, traffic.work[0], report[CHANGE]
    for factor in factors:
        record, share = graph.factors[unsigned(factor)], traffic.shares[unsigned(factor)]
        power = record.weight / share
        for position in range(record.scope, record.scope + record.arity):
            slot, first = wiring.slots[unsigned(position)], _first_state(graph, position)
            for i in range(link_size(wiring, position)):
                belief, at = beliefs[unsigned(first + i)], unsigned(slot + i)
                sent[at] = belief - messages[at] if belief > -inf else -inf

        for position in range(record.scope, record.scope + record.arity):
            if maximize:
                max_message(graph, wiring, factor, position, power, sent, fresh)
            else:
                table, arena = traffic.tables[unsigned(factor)], traffic.arena
                sum_message(graph, wiring, factor, position, power, sent, table, arena, fresh)
            slot, size = wiring.slots[unsigned(position)], link_size(wiring, position)
            top = best = before = -inf
            for i in range(size):
                at = unsigned(slot + i)
                marginal, earlier = fresh[i] + sent[at], messages[at] + sent[at]
                best = marginal if marginal > best else best
                before = earlier if earlier > before else before
                top = fresh[i] if marginal > -inf and fresh[i] > top else top
            if best == -inf:
                return False
            if damping == 1.0:
                mass = 0.0
                for i in range(size):
                    mass += exp(fresh[i] + sent[unsigned(slot + i)] - best)
                report[LOG_Z] += share * (best + log(mass))
                break

            first = _first_state(graph, position)
            for i in range(size):
                at = unsigned(slot + i)
                if sent[at] == -inf:
                    continue
                marginal, old, new = fresh[i] + sent[at], messages[at], fresh[i] - top
                new = -inf if marginal == -inf else new if new > _LEAST_LOG else _LEAST_LOG
                if damping and new > -inf:
                    new = _damped(new, old, damping, maximize)
                # A rise counts in full, since a state of no belief may yet overtake the others.
                # A fall counts in proportion to the belief, since round a hard loop it never ends.
                if change < 1.0 and abs(new - old) > change:
                    rise = new - old - _ROUNDING * abs(marginal) if new > old else 0.0
                    weight = exp(max(marginal - best, sent[at] + old - before))
                    change = max(change, min(rise, 1.0), weight * min(abs(new - old), 1.0))
                messages[at] = new
                updated[unsigned(first + i)] += share * (new - old)
    report[CHANGE] = change
    return True


@inlined
def _first_state(graph: LogGraph, position: int) -> int:
    return graph.state_starts[unsigned(graph.scopes[unsigned(position)])]


@inlined
def _damped(new: float, old: float, damping: float, maximize: bool) -> float:
    if maximize:
        return (1.0 - damping) * new + damping * old
    return log_add(new + log1p(-damping), old + log(damping))


@kernel
def decode(
    graph: LogGraph,
    wiring: Wiring,
    traffic: Traffic,
    beliefs: Floats,
    variables: Integers,
    states: Integers,
) -> None:
    """Give each of these `FREE` variables its best state, given those that have one."""
    score, message, sent = traffic.work[0], traffic.work[1], traffic.sent
    for variable in variables:
        first, size = graph.state_starts[variable], cardinality(graph, variable)
        for i in range(size):
            score[i] = graph.log_potentials[unsigned(first + i)]
        for link in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
            factor = graph.memberships[unsigned(link)]
            position, settled, _ = situate(graph, factor, variable, states)
            share, told = traffic.shares[factor], traffic.messages[wiring.slots[position] :]
            if settled:
                power, told = graph.factors[factor].weight / share, message
                max_message_given(graph, wiring, factor, position, power, sent, states, message)
            for i in range(size):
                score[i] += share * told[i]
        states[variable] = best_state(score, beliefs[first:], size)
