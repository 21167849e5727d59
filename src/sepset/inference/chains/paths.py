"""Whole paths through a trellis: the best, the next best, and random ones."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, frozen
from sepset.kernels import paths
from sepset.kernels.chains import SEQUENCE, Chain
from sepset.kernels.paths import Scores
from sepset.kernels.quads import padded_width
from sepset.models.trellis import Trellis, blocks
from sepset.resources import in_threads, stop_if_abandoned

_CELLS_IN_A_CALL = 1 << 22


class Paths(NamedTuple):
    """The best path of each sequence. An impossible one has a log value of -inf, and no path."""

    states: Codes
    log_values: Floats
    failures: Integers
    """For each impossible sequence, the first step that no path reaches."""
    scores: Scores


def best_paths(trellis: Trellis) -> Paths:
    """The cost is steps x states squared, and the memory a row of states for each step."""
    size, sequences = len(trellis.log_start), len(trellis.bounds) - 1
    width, states = padded_width(size), np.zeros(trellis.steps, np.int32)
    table = np.full((2, width, width), -np.inf)
    table[0, :size, :size] = trellis.log_transitions
    table[1] = table[0].T
    scores = Scores(
        frozen(trellis.log_start), table, frozen(trellis.log_emissions), frozen(trellis.rows),
        frozen(trellis.bounds), np.empty((trellis.steps, width)), np.zeros(sequences),
        np.full(sequences, -1),
    )  # fmt: skip

    def decode(block: slice) -> None:
        cursor = np.array([block.start, trellis.bounds[block.start]])
        while cursor[SEQUENCE] < block.stop:
            paths.maximize(scores, cursor, block.stop, states)
            stop_if_abandoned()

    in_threads(decode, blocks(trellis.bounds, size))
    return Paths(states, scores.log_values, scores.failures, scores)


def ranked_paths(best: Paths, most: int) -> Iterator[tuple[Codes, float]]:
    """The paths of one possible sequence with their log values, best first.

    Each further path follows an earlier one back to some step, differs there, and is then the best
    way from the start (Lawler, 1972). So each costs steps x states, and no more Viterbi.
    """
    scores, size, tickets = best.scores, len(best.scores.log_start), count()
    path, value, open_steps = best.states, best.log_values.item(), len(best.states)
    waiting: list[tuple[float, int, Codes, int, int]] = []
    for left in range(most - 1, -1, -1):
        yield path, value
        regrets = scores.best[: open_steps if left else 0, :size].copy()
        following, steps = path[1 : len(regrets) + 1], np.arange(len(regrets))
        regrets[: len(following)] += scores.log_transitions[1, following, :size]
        regrets -= regrets[steps, path[steps], None]
        regrets[steps, path[steps]] = -np.inf
        options = np.flatnonzero(regrets > -np.inf)
        if len(options) > left:
            options = np.sort(options[np.argpartition(-regrets.flat[options], left)[:left]])
        for option in options.tolist():
            cost = -(value + regrets.item(option))
            heappush(waiting, (cost, next(tickets), path, *divmod(option, size)))
        if not waiting or not left:
            return
        cost, _, parent, open_steps, state = heappop(waiting)
        path, value = parent.copy(), -cost
        path[open_steps] = state
        paths.trace_back(scores, 0, open_steps, state, path)


def draw_paths(chain: Chain, keys: Integers) -> Codes:
    """By [draw, step]: a path for each key, from the forward pass over one possible sequence."""
    steps, size = len(chain.beliefs), len(chain.log_start)
    states, length = np.empty((len(keys), steps), np.int32), 1 + _CELLS_IN_A_CALL // size

    def draw(some: range) -> None:
        weights = np.empty(size)
        for number in some:
            for last in range(steps, 0, -length):
                first = max(last - length, 0)
                paths.draw_path(chain, keys[number], first, last, states[number], weights)
                stop_if_abandoned()

    together = 1 + length // max(steps, 1000)
    in_threads(draw, (range(len(keys))[at : at + together] for at in range(0, len(keys), together)))
    return states
