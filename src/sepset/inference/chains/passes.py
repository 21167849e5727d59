"""Filtering and smoothing: the one forward-backward.

Each function takes blocks of sequences on threads. Called from a task of `in_threads`, it takes
them in turn, so a learner can compute a block's emissions and use its beliefs while they are in
the cache.
"""

from math import log
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers, frozen
from sepset.kernels import chains
from sepset.kernels.chains import SEQUENCE, Chain
from sepset.kernels.quads import padded_width
from sepset.models.trellis import Trellis, blocks
from sepset.resources import in_threads, stop_if_abandoned

_CELLS_IN_A_TASK = 1 << 19
_NO_PAIRS = np.empty((0, 0, 0))


class Beliefs(NamedTuple):
    """The result of a pass. An impossible sequence has a log mass of -inf, and no beliefs."""

    states: Floats
    """By [step, state]; a view of rows that are padded to fours, which `base` has whole."""
    log_masses: Floats
    """For each sequence, the log of the sum over its paths."""
    failures: Integers
    """For each impossible sequence, the first step that no path reaches."""
    transitions: Floats
    """By [from, to]: how often each is expected, over all the sequences. Empty unless asked for."""


def run_forward(trellis: Trellis, logs: bool = False) -> Chain:
    """The forward pass as the kernels leave it. With `logs`, no sequence tries linear numbers."""
    chain = _prepared(trellis, logs)
    in_threads(lambda block: _forward(chain, block), blocks(trellis.bounds, len(chain.log_start)))
    return chain


def filtered(trellis: Trellis) -> Beliefs:
    """P(state | emissions so far) at each step."""
    chain = run_forward(trellis)
    states = chain.beliefs[:, : len(trellis.log_start)]
    lengths = np.diff(trellis.bounds)
    impossible, in_logs = (
        np.repeat(each, lengths) for each in (chain.log_masses == -np.inf, chain.in_logs)
    )
    states[impossible] = -np.inf
    chain.scales[in_logs] = 1.0
    with np.errstate(under="ignore"):
        states[in_logs] = np.exp(states[in_logs])
        states *= chain.scales[:, None]
    return Beliefs(states, chain.log_masses, chain.failures, np.empty((0, 0)))


def smoothed(trellis: Trellis, weights: Floats | None = None, pairs: bool = False) -> Beliefs:
    """P(state | all emissions) at each step, times its sequence's weight.

    With `pairs`, also the expected transitions. The cost is steps x states squared, and the memory
    two rows of states for each step.
    """
    chain, count = _prepared(trellis, False), len(trellis.log_start)
    width, weights = (
        chain.beliefs.shape[1],
        np.ones(len(chain.in_logs)) if weights is None else weights,
    )

    def both(block: slice) -> Floats:
        _forward(chain, block)
        cursor = np.array([block.stop - 1, trellis.bounds[block.stop]])
        sums = np.zeros((2, width, width)) if pairs else _NO_PAIRS
        work = np.empty((2 * chains.HELD_STEPS + 2, width))
        while cursor[SEQUENCE] >= block.start:
            chains.backward(chain, cursor, block.start, weights, sums, work)
            stop_if_abandoned()
        return sums

    sums, transitions = in_threads(both, blocks(trellis.bounds, count)), np.empty((0, 0))
    if pairs:
        linear, whole = sum(sums, np.zeros((2, width, width)))
        with np.errstate(under="ignore"):
            transitions = (linear * chain.transitions[0] + whole)[:count, :count]
    return Beliefs(chain.beliefs[:, :count], chain.log_masses, chain.failures, transitions)


def _forward(chain: Chain, block: slice) -> None:
    cursor = np.array([block.start, chain.bounds[block.start]])
    work = np.empty((3, chain.beliefs.shape[1]))
    while cursor[SEQUENCE] < block.stop:
        chains.forward(chain, cursor, block.stop, work)
        stop_if_abandoned()


def _prepared(trellis: Trellis, logs: bool) -> Chain:
    count, sequences = len(trellis.log_start), len(trellis.bounds) - 1
    width = padded_width(count)
    flat, scale, depth = _exponentiated(trellis.log_transitions.reshape(1, -1))
    transitions = np.zeros((2, width, width))
    transitions[0, :count, :count] = table = flat[0, : count * count].reshape(count, count)
    transitions[1] = transitions[0].T
    emissions, scales, emission_depth = _exponentiated(trellis.log_emissions)
    start, start_scale, start_depth = _exponentiated(trellis.log_start[None])
    exact_zeros = min(depth, emission_depth, start_depth) >= chains.LEAST_LOG
    return Chain(
        frozen(trellis.log_start), frozen(trellis.log_transitions), frozen(trellis.log_emissions),
        frozen(trellis.rows), frozen(trellis.bounds), start, start_scale.item(),
        start_depth >= log(chains.LEAST_MASS), transitions, scale.item(), emissions, scales,
        bool(table.min() >= chains.LEAST_MASS), exact_zeros,
        np.empty((trellis.steps, width)), np.empty(trellis.steps), np.full(sequences, logs),
        np.zeros(sequences), np.full(sequences, -1),
    )  # fmt: skip


def _exponentiated(logs: Floats) -> tuple[Floats, Floats, float]:
    """Padded rows with a peak of one, the logs of their scales, and the least finite log left."""
    logs = frozen(logs)
    linear, scales = np.empty((len(logs), padded_width(logs.shape[1]))), np.empty(len(logs))
    length = 1 + _CELLS_IN_A_TASK // logs.shape[1]
    parts = [slice(first, first + length) for first in range(0, len(logs), length)]
    depths = in_threads(lambda p: chains.exponentiate(logs[p], linear[p], scales[p]), parts)
    return linear, scales, min(depths, default=0.0)
