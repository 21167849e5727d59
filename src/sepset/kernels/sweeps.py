"""Gibbs sweeps on any model: blocks, then single variables, then the barren ones forwards."""

from math import exp, inf, log
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.kernels.blocks import Blocks, choices
from sepset.kernels.compilation import inlined, kernel, subroutine, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality, conditional_logs, locate, log_value
from sepset.kernels.randomness import uniform


class Scratch(NamedTuple):
    stream: Integers
    """A key, and how many random numbers it has given."""
    weights: Floats
    """For each state of the widest variable."""
    arena: Floats
    digits: Integers
    """For each variable of a block, its state's place among the possible ones."""


@kernel
def sweep(
    graph: LogGraph,
    blocks: Blocks,
    singles: Integers,
    barren: LogGraph,
    chains: Integers,
    sweeps: int,
    scratch: Scratch,
    sums: Floats,
) -> None:
    """Advance each row of `chains`. The factors of `barren` are CPTs, parents first.

    Unless `sums` is empty there is one chain, and each state gains its probability given the
    variables outside its block.
    """
    for turn in range(sweeps * len(chains)):
        states = chains[turn % len(chains)]
        for block in range(len(blocks.bounds)):
            first, end = blocks.bounds[block, 0], blocks.bounds[block, 1]
            closed = blocks.bounds[block, 2]
            if turn == 0 or not closed:
                _eliminate(graph, blocks, first, end, states, scratch)
                if len(sums):
                    times = sweeps if closed else 1
                    _add_marginals(graph, blocks, first, end, scratch.arena, times, sums)
            _draw_block(blocks, first, end, states, scratch)
        draw_singles(graph, singles, states, scratch, sums)
        for factor in range(len(barren.factors)):
            record = barren.factors[factor]
            child = barren.scopes[record.scope + record.arity - 1]
            entry, size = locate(barren, factor, states, child)[0], cardinality(graph, child)
            for state in range(size):
                scratch.weights[state] = barren.entries[entry + state]
            states[child] = draw_tallied(graph, child, scratch, sums)


@subroutine
def draw_singles(
    graph: LogGraph, singles: Integers, states: Integers, scratch: Scratch, sums: Floats
) -> None:
    for variable in singles:
        conditional_logs(graph, states, variable, scratch.weights)
        states[variable] = draw_tallied(graph, variable, scratch, sums)


@inlined
def draw_tallied(graph: LogGraph, variable: int, scratch: Scratch, sums: Floats) -> int:
    first, size = graph.state_starts[unsigned(variable)], cardinality(graph, variable)
    normalize(scratch.weights, 0, size)
    for state in range(size if len(sums) else 0):
        sums[unsigned(first + state)] += scratch.weights[state]
    return draw(scratch.weights, 0, size, scratch.stream)


@inlined
def normalize(logs: Floats, first: int, size: int) -> tuple[float, float]:
    """Turn a run of logs into probabilities; their sum was exp(the first result) * the second."""
    peak, total = -inf, 0.0
    for i in range(first, first + size):
        peak = max(peak, logs[unsigned(i)])
    for i in range(first, first + size):
        value = logs[unsigned(i)]
        logs[unsigned(i)] = 0.0 if value == -inf else 1.0 if value == peak else exp(value - peak)
        total += logs[unsigned(i)]
    scale = 1 / max(total, 1.0)
    for i in range(first, first + size):
        logs[unsigned(i)] *= scale
    return peak, total


@inlined
def next_uniform(stream: Integers) -> float:
    stream[1] += 1
    return uniform(np.uint64(stream[0]), stream[1])


@inlined
def draw(probabilities: Floats, first: int, size: int, stream: Integers) -> int:
    """Never a state of probability zero, however the sum is rounded."""
    point, chosen = next_uniform(stream), 0
    for state in range(size):
        probability = probabilities[unsigned(first + state)]
        chosen = state if (point >= 0) & (probability > 0) else chosen
        point -= probability
    return chosen


@inlined
def _eliminate(
    graph: LogGraph, blocks: Blocks, first: int, end: int, states: Integers, scratch: Scratch
) -> None:
    """Leave each step with P(its variable | its separator), and with its message in logs."""
    arena, own = scratch.arena, scratch.weights
    # With the block at its first states, a factor's entry is the one that the offsets count from.
    for index in range(first, end):
        states[blocks.steps[index].variable] = 0
    for index in range(first, end):
        step = blocks.steps[index]
        variable, size, table, cells = step.variable, step.size, step.table, step.rows * step.size
        possible = blocks.choices[blocks.choice_starts[variable] :]
        for digit in range(size):
            own[digit] = graph.log_potentials[graph.state_starts[variable] + possible[digit]]
        for i in range(step.first_input, step.end_input):
            if blocks.inputs[i].offsets < 0:
                entry, stride = locate(graph, blocks.inputs[i].factor, states, variable)
                weight = graph.factors[blocks.inputs[i].factor].weight
                for digit in range(size):
                    own[digit] += weight * graph.entries[entry + possible[digit] * stride]
        for row in range(step.rows):
            for digit in range(size):
                arena[unsigned(table + row * size + digit)] = own[digit]
        for i in range(step.first_input, step.end_input):
            factor, offsets = blocks.inputs[i].factor, blocks.inputs[i].offsets
            source, start, weight = arena, blocks.inputs[i].message, 1.0
            if factor >= 0 and offsets >= 0:
                source, start = graph.entries, locate(graph, factor, states, -1)[0]
                weight = graph.factors[factor].weight
            for cell in range(cells if offsets >= 0 else 0):
                place = unsigned(start + blocks.offsets[unsigned(offsets + cell)])
                arena[unsigned(table + cell)] += weight * source[place]
        for row in range(step.rows):
            peak, total = normalize(arena, table + row * size, size)
            arena[unsigned(table + cells + row)] = peak + log(total) if total > 1 else peak


@inlined
def _add_marginals(
    graph: LogGraph, blocks: Blocks, first: int, end: int, arena: Floats, times: int, sums: Floats
) -> None:
    """Going down, each message gives way to the probabilities of its separator's states."""
    for index in range(first, end):
        step = blocks.steps[index]
        for row in range(step.rows):
            arena[unsigned(step.table + step.rows * step.size + row)] = step.width == 0
    for index in range(end - 1, first - 1, -1):
        step = blocks.steps[index]
        size, table, message = step.size, step.table, step.table + step.rows * step.size
        for digit in range(size):
            total = 0.0
            for row in range(step.rows):
                total += (
                    arena[unsigned(message + row)] * arena[unsigned(table + row * size + digit)]
                )
            state = blocks.choices[blocks.choice_starts[step.variable] + digit]
            sums[graph.state_starts[step.variable] + state] += times * step.share * total
        for i in range(step.first_input, step.end_input):
            target, offsets = blocks.inputs[i].message, blocks.inputs[i].offsets
            for row in range(step.rows if blocks.inputs[i].factor < 0 else 0):
                belief = arena[unsigned(message + row)]
                for cell in range(row * size, (row + 1) * size if belief else 0):
                    place = unsigned(target + blocks.offsets[unsigned(offsets + cell)])
                    arena[place] += belief * arena[unsigned(table + cell)]


@inlined
def _draw_block(blocks: Blocks, first: int, end: int, states: Integers, scratch: Scratch) -> None:
    for index in range(end - 1, first - 1, -1):
        step, row = blocks.steps[index], 0
        for i in range(step.separator, step.separator + step.width):
            row = row * choices(blocks, blocks.separators[i]) + scratch.digits[blocks.separators[i]]
        digit = draw(scratch.arena, step.table + row * step.size, step.size, scratch.stream)
        scratch.digits[step.variable] = digit
        states[step.variable] = blocks.choices[blocks.choice_starts[step.variable] + digit]


@kernel
def list_log_values(graph: LogGraph, chains: Integers, logs: Floats) -> None:
    for chain in range(len(chains)):
        logs[chain] = log_value(graph, chains[chain])
