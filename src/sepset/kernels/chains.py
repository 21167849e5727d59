"""Forward-backward over sequences that lie end to end.

Rows of states are padded to fours. A sequence runs in linear numbers, scaled at each step, for as
long as that is proved to lose nothing: either no state is predicted a mass so small that what has
underflowed could matter to it, or a bound on that loss, filtered along with the beliefs, stays
negligible. Otherwise the sequence starts again in logs, where each prediction is still a linear sum
unless that is too small.
"""

from math import exp, inf, log
from typing import NamedTuple

from sepset.arrays import Codes, Flags, Floats, Integers
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.quads import (
    LEAST_EXPONENT,
    exponential,
    greater,
    greatest,
    load,
    quad,
    store,
    total,
    where_below,
)
from sepset.kernels.vectors import set_sums

LEAST_MASS = 1e-60
LEAST_LOG = -200.0
"""If no table has a finite log further below its peak, no product of three underflows."""

HELD_STEPS = 32
"""The steps whose pairs are added up together, in registers."""

_LEAST_PREDICTION = 1e-200
"""From normalised logs, a linear prediction this large has lost nothing to underflow."""

_MOST_LOSS = 1e200
"""Losses are in units of 1e-300, which is more than one step can lose to underflow."""

_WORK_IN_A_CALL = 1 << 27

# Items of the cursor.
SEQUENCE, STEP = range(2)


class Chain(NamedTuple):
    """A trellis, with the arrays of a pass over it."""

    log_start: Floats
    log_transitions: Floats
    log_emissions: Floats
    rows: Codes
    """The row of the emissions at each step; or empty, if each step has its own."""
    bounds: Integers
    start: Floats
    log_start_scale: float
    plain_start: bool
    """Whether no start but a zero is below LEAST_MASS."""
    transitions: Floats
    """Linear and padded, with a peak of one: by [from, to], and then by [to, from]."""
    log_transition_scale: float
    emissions: Floats
    log_emission_scales: Floats
    mixing: bool
    """Whether no transition is below LEAST_MASS, so that every prediction is safe."""
    exact_zeros: bool
    """Whether nothing can underflow, so that a prediction of zero is safe."""
    beliefs: Floats
    """By [step, state]. Forwards: proportional to the filtered ones, or their logs."""
    scales: Floats
    """What each step's linear beliefs must be multiplied by."""
    in_logs: Flags
    log_masses: Floats
    failures: Integers
    """For an impossible sequence, the first step that nothing reaches."""


@kernel
def exponentiate(logs: Floats, linear: Floats, log_scales: Floats) -> float:
    """Each row over its greatest entry, into a padded row. Returns the least finite log of that."""
    count, width, depth = logs.shape[1], linear.shape[1], quad(0.0)
    whole = count - count % 4
    for row in range(len(logs)):
        store(linear, (row + 1) * width - 4, quad(-inf))
        for state in range(whole, count):
            linear[unsigned(row), unsigned(state)] = logs[unsigned(row), unsigned(state)]
        for j in range(0, whole, 4):
            store(linear, row * width + j, load(logs, row * count + j))
    for row in range(len(logs)):
        peaks = quad(-inf)
        for at in range(row * width, (row + 1) * width, 4):
            peaks = greater(load(linear, at), peaks)
        log_scales[unsigned(row)] = peak = greatest(peaks)
        for at in range(row * width, (row + 1) * width, 4):
            below = load(linear, at) - peak
            depth = greater(where_below(-inf, below, 0.0 - below, 0.0), depth)
            store(linear, at, exponential(below))
    return -greatest(depth)


@inlined
def emission_row(rows: Codes, step: int) -> int:
    return int(rows[unsigned(step)]) if len(rows) else step


@inlined
def steps_in_a_call(width: int, logs: bool) -> int:
    return 1 + _WORK_IN_A_CALL // ((width + 8) * width * (32 if logs else 1))


@kernel
def forward(chain: Chain, cursor: Integers, end: int, work: Floats) -> None:
    """Filter from the cursor, for a while or until sequence `end`. `work` has 3 padded rows."""
    bounds, width, done = chain.bounds, chain.beliefs.shape[1], 0.0
    while cursor[SEQUENCE] < end and done < 1.0:
        sequence, first = cursor[SEQUENCE], cursor[STEP]
        most = steps_in_a_call(width, chain.in_logs[sequence])
        cursor[STEP] = last = min(bounds[sequence + 1], first + most)
        done += (last - first) / most
        if first == bounds[sequence]:
            chain.log_masses[sequence] = 0.0
        if chain.in_logs[sequence]:
            if not _forward_in_logs(chain, sequence, first, last, work):
                cursor[STEP] = bounds[sequence + 1]
        elif not _forward(chain, sequence, first, last, work):
            chain.in_logs[sequence], cursor[STEP] = True, bounds[sequence]
        cursor[SEQUENCE] += cursor[STEP] == bounds[sequence + 1]


@subroutine
def _forward(chain: Chain, sequence: int, first: int, last: int, work: Floats) -> bool:
    """`work` holds the bound on each belief's loss, its prediction, and whether it is in use."""
    beliefs, emissions, start = chain.beliefs, chain.emissions, chain.bounds[sequence]
    count, width, product, logs = len(chain.log_start), beliefs.shape[1], 1.0, 0.0
    scale = chain.scales[first - 1] if first > start else 1.0
    bounding = first > start and work[2, 0] > 0.0
    for step in range(first, last):
        at, row = step * width, emission_row(chain.rows, step)
        if step > start:
            set_sums(beliefs, at, chain.transitions, 0, beliefs, at - width, 1, count, width)
            logs += chain.log_transition_scale
        elif chain.plain_start:
            for j in range(0, width, 4):
                store(beliefs, at + j, load(chain.start, j))
            logs += chain.log_start_scale
        else:
            # EM on one sequence leaves starts far too small for linear numbers.
            logs += _open_in_logs(chain, step)
            if logs == -inf:
                return False
            scale = chain.scales[unsigned(step)]
            continue
        if step > start and not chain.mixing and not bounding:
            for state in range(count):
                predicted = beliefs[unsigned(step), unsigned(state)] * scale
                bounding |= predicted < LEAST_MASS and (predicted > 0.0 or not chain.exact_zeros)
            for j in range(0, width if bounding else 0, 4):
                store(work, j, quad(1.0 + (chain.scales[step - 2] if step > start + 1 else 1.0)))
        loss = _bound_losses(chain, row, scale, work) if bounding else 0.0
        # Scaling by the last step's total keeps this one's division off the critical path.
        sums = quad(0.0)
        for j in range(0, width, 4):
            joint = load(beliefs, at + j) * (load(emissions, row * width + j) * scale)
            store(beliefs, at + j, joint)
            sums = sums + joint
        mass = total(sums)
        if not mass >= LEAST_MASS or loss > _MOST_LOSS * mass:
            return False
        chain.scales[unsigned(step)] = scale = 1.0 / mass
        product, logs = product * mass, logs + chain.log_emission_scales[unsigned(row)]
        if not 1e-200 < product < 1e200:
            product, logs = 1.0, logs + log(product)
    chain.log_masses[sequence] += logs + log(product)
    work[2, 0] = bounding
    return True


@inlined
def _bound_losses(chain: Chain, row: int, scale: float, work: Floats) -> float:
    """Carry the losses through a step as beliefs are, and add its own. Gives their total."""
    count, width, sums = len(chain.log_start), chain.beliefs.shape[1], quad(0.0)
    set_sums(work, width, chain.transitions, 0, work, 0, 1, count, width)
    for j in range(0, width, 4):
        carried = load(work, width + j) * (load(chain.emissions, row * width + j) * scale)
        store(work, j, carried + (1.0 + scale))
        sums = sums + load(work, j)
    return total(sums)


@subroutine
def _open_in_logs(chain: Chain, step: int) -> float:
    """Weigh the start by the emission before leaving logs. Gives the log mass; -inf if none."""
    count, emitted = len(chain.log_start), chain.log_emissions[emission_row(chain.rows, step)]
    peak, mass = -inf, 0.0
    for state in range(count):
        peak = max(peak, chain.log_start[state] + emitted[state])
    for state in range(chain.beliefs.shape[1]):
        below = chain.log_start[state] + emitted[state] - peak if state < count else -inf
        chain.beliefs[step, state] = exp(below)
        mass += exp(below)
    chain.scales[step] = 1.0 / mass
    return peak + log(mass) if peak > -inf else -inf


@inlined
def _log_prediction(chain: Chain, step: int, state: int) -> float:
    """The log mass that the step before sends to a state."""
    before, peak, mass = chain.beliefs[step - 1], -inf, 0.0
    for source in range(len(chain.log_start)):
        peak = max(peak, before[source] + chain.log_transitions[source, state])
    for source in range(len(chain.log_start) if peak > -inf else 0):
        below = before[source] + chain.log_transitions[source, state] - peak
        mass += exp(below) if below > -40.0 else 0.0
    return peak + log(mass)


@inlined
def _predict_linearly(chain: Chain, step: int, work: Floats) -> None:
    """Fill two rows of `work`: a step's log beliefs as linear ones, and what they predict."""
    count, width = len(chain.log_start), chain.beliefs.shape[1]
    for j in range(0, width, 4):
        store(work, j, exponential(load(chain.beliefs, step * width + j)))
    set_sums(work, width, chain.transitions, 0, work, 0, 1, count, width)


@subroutine
def _forward_in_logs(chain: Chain, sequence: int, first: int, last: int, work: Floats) -> bool:
    beliefs, count, width, logs = chain.beliefs, len(chain.log_start), chain.beliefs.shape[1], 0.0
    for step in range(first, last):
        emitted, at = chain.log_emissions[emission_row(chain.rows, step)], step * width
        peak, masses, opening = -inf, quad(0.0), step == chain.bounds[sequence]
        if not opening:
            _predict_linearly(chain, step - 1, work)
        store(beliefs, at + width - 4, quad(-inf))
        for state in range(count):
            if opening:
                predicted = chain.log_start[state]
            elif work[1, state] >= _LEAST_PREDICTION:
                predicted = log(work[1, state]) + chain.log_transition_scale
            else:
                predicted = _log_prediction(chain, step, state)
            beliefs[step, state] = predicted + emitted[state]
            peak = max(peak, beliefs[step, state])
        if peak == -inf:
            chain.log_masses[sequence], chain.failures[sequence] = -inf, step
            return False
        for j in range(at, at + width, 4):
            store(beliefs, j, load(beliefs, j) - peak)
            masses = masses + exponential(load(beliefs, j))
        log_mass = log(total(masses))
        for j in range(at, at + width, 4):
            store(beliefs, j, load(beliefs, j) - log_mass)
        logs += peak + log_mass
    chain.log_masses[sequence] += logs
    return True


@kernel
def backward(
    chain: Chain, cursor: Integers, end: int, weights: Floats, pairs: Floats, work: Floats
) -> None:
    """Turn filtered beliefs into smoothed ones times each sequence's weight, down to `end`.

    The cursor holds a sequence, and the step after the next to do. Unless `pairs` is empty, the
    expected transitions are added to it: to the first matrix, still to be multiplied by
    `transitions`, or whole to the second. `work` has 2 * HELD_STEPS + 2 padded rows.
    """
    bounds, width, done = chain.bounds, chain.beliefs.shape[1], 0.0
    while cursor[SEQUENCE] >= end and done < 1.0:
        sequence, last = cursor[SEQUENCE], cursor[STEP]
        most = steps_in_a_call(width, chain.in_logs[sequence])
        cursor[STEP] = first = max(bounds[sequence], last - most)
        done += (last - first) / most
        if chain.log_masses[sequence] == -inf:
            for at in range(first * width, last * width, 4):
                store(chain.beliefs, at, quad(0.0))
        elif chain.in_logs[sequence]:
            _backward_in_logs(chain, sequence, first, last, weights[sequence], pairs, work)
        else:
            _backward(chain, sequence, first, last, weights[sequence], pairs, work)
        cursor[SEQUENCE] -= first == bounds[sequence]


@subroutine
def _backward(
    chain: Chain, sequence: int, first: int, last: int, weight: float, pairs: Floats, work: Floats
) -> None:
    """`work` holds filtered rows; then the ratios of smoothed to predicted for the steps after."""
    beliefs, count, width = chain.beliefs, len(chain.log_start), chain.beliefs.shape[1]
    ratios, ahead, held = HELD_STEPS * width, (2 * HELD_STEPS + 1) * width, 0
    for step in range(last - 1, first - 1, -1):
        at, row, slot = step * width, emission_row(chain.rows, step), held * width
        scale, closing = chain.scales[unsigned(step)], step == chain.bounds[sequence + 1] - 1
        if not closing:
            set_sums(
                work, ahead, chain.transitions, width * width, work, ratios + slot, 1, count, width
            )
            held += 1
        for j in range(0, width, 4):
            filtered = load(beliefs, at + j) * scale
            future = quad(weight) if closing else load(work, ahead + j)
            store(beliefs, at + j, filtered * future)
            store(work, slot + j, filtered)
            # The future of a state that nothing reaches could overflow.
            emitted = where_below(
                0.0, filtered, load(chain.emissions, row * width + j) * scale, 0.0
            )
            store(work, ratios + held * width + j, future * emitted)
        if held == HELD_STEPS or step == first:
            for source in range(count if len(pairs) else 0):
                set_sums(work, ahead, work, ratios, work, source, width, held, width)
                for j in range(0, width, 4):
                    place = source * width + j
                    store(pairs, place, load(pairs, place) + load(work, ahead + j))
            for j in range(0, width, 4):
                store(work, ratios + j, load(work, ratios + held * width + j))
            held = 0


@subroutine
def _backward_in_logs(
    chain: Chain, sequence: int, first: int, last: int, weight: float, pairs: Floats, work: Floats
) -> None:
    """`work` holds filtered and predicted rows, the ratios, the future, and sums done in logs."""
    beliefs, count, width = chain.beliefs, len(chain.log_start), chain.beliefs.shape[1]
    for step in range(last - 1, first - 1, -1):
        at = step * width
        _predict_linearly(chain, step, work)
        if step == chain.bounds[sequence + 1] - 1:
            for j in range(0, width, 4):
                store(beliefs, at + j, load(work, j) * weight)
            continue
        for j in range(0, width, 4):
            store(work, 2 * width + j, quad(0.0))
            store(work, 4 * width + j, quad(0.0))
        for state in range(count):
            smoothed = beliefs[step + 1, state]
            if work[1, state] >= _LEAST_PREDICTION:
                work[2, state] = smoothed / work[1, state]
            elif smoothed:
                predicted = _log_prediction(chain, step + 1, state)
                for source in range(count):
                    share = beliefs[step, source] + chain.log_transitions[source, state] - predicted
                    pair = smoothed * exp(share) if share > LEAST_EXPONENT else 0.0
                    work[4, source] += pair
                    if len(pairs):
                        pairs[1, source, state] += pair
        set_sums(work, 3 * width, chain.transitions, width**2, work, 2 * width, 1, count, width)
        for source in range(count if len(pairs) else 0):
            for j in range(0, width if work[0, source] else 0, 4):
                place = source * width + j
                store(
                    pairs, place, load(pairs, place) + load(work, 2 * width + j) * work[0, source]
                )
        for j in range(0, width, 4):
            linear = load(work, j) * load(work, 3 * width + j)
            store(beliefs, at + j, linear + load(work, 4 * width + j))
