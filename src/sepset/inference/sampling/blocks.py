"""Rounds of blocks, laid end to end for the sweeps."""

import numpy as np

from sepset.arrays import Integers, starts
from sepset.inference.methods import Budget
from sepset.inference.sampling.reduction import Reduced
from sepset.inference.sampling.rounds import Round
from sepset.inference.sampling.ties import free_members, inner_factors
from sepset.kernels.blocks import INPUT, STEP, Blocks, list_inputs

_NONE = np.empty(0, np.int64)
NO_BLOCKS = Blocks(
    np.empty((0, 3), np.int64), np.empty(0, STEP), _NONE, np.empty(0, INPUT),
    np.empty(0, np.int32), _NONE, _NONE,
)  # fmt: skip


def lay_out(model: Reduced, rounds: list[Round], budget: Budget) -> Blocks:
    if not rounds:
        return NO_BLOCKS
    graph, steps = model.graph, np.concatenate([each.steps for each in rounds], dtype=STEP)
    firsts = starts(np.array([len(each.steps) for each in rounds]))
    separators = starts(np.array([len(each.separators) for each in rounds]))
    steps["separator"] += np.repeat(separators[:-1], np.diff(firsts))
    steps["table"] = starts(steps["rows"] * (steps["size"] + 1))[:-1]
    steps["share"] = 1 / np.bincount(steps["variable"])[steps["variable"]]
    blocks = NO_BLOCKS._replace(
        bounds=np.concatenate(
            [_bounds(model, *each) for each in zip(rounds, firsts, strict=False)]
        ),
        steps=steps,
        separators=np.concatenate([each.separators for each in rounds]),
        choice_starts=starts(model.sizes),
        choices=np.flatnonzero(model.possible) - np.repeat(graph.state_starts[:-1], model.sizes),
    )

    def listed(blocks: Blocks) -> list[int]:
        counts, strides = np.zeros(2, np.int64), np.zeros(len(model.sizes), np.int64)
        for each, first, end in zip(rounds, firsts, firsts[1:], strict=False):
            list_inputs(graph, blocks, first, end, each.turns(), each.labels, strides, counts)
        return [*map(int, counts)]

    inputs, offsets = listed(blocks)
    budget.require(inputs * INPUT.itemsize + 4 * offsets, "The blocks' lists", "lower block_cells")
    blocks = blocks._replace(inputs=np.zeros(inputs, INPUT), offsets=np.empty(offsets, np.int32))
    listed(blocks)
    return blocks


def arena_cells(blocks: Blocks) -> int:
    return int(blocks.steps["rows"] @ (blocks.steps["size"] + 1))


def _bounds(model: Reduced, some: Round, first: int) -> Integers:
    labels, (factors, variables) = some.labels[some.steps["variable"]], free_members(model)
    edges = np.append(np.flatnonzero(np.diff(labels, prepend=-1)), len(labels))
    exposed = some.labels[variables[~inner_factors(model, some.labels)[factors]]]
    closed = ~np.isin(labels[edges[:-1]], exposed)
    return np.stack([first + edges[:-1], first + edges[1:], closed], 1)
