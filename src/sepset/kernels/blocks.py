"""Planning to draw sets of variables jointly, by elimination, given all the other variables.

The exact engine plans for one set of findings and one run. Here thousands of small sets are
each eliminated at every sweep, under new neighbours, so every cell's place is listed beforehand.
"""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, Records
from sepset.kernels.compilation import inlined, kernel, subroutine
from sepset.kernels.log_graph import LogGraph, cardinality

MOST_GATHERED = 64

STEP = np.dtype(
    [
        ("variable", np.int64),
        ("size", np.int64),  # its possible states
        ("rows", np.int64),  # the joint states of its separator, whose first variable is slowest
        ("separator", np.int64),  # where that starts in `separators`
        ("width", np.int64),
        ("first_child", np.int64),  # a step whose message it takes, or -1
        ("sibling", np.int64),
        ("table", np.int64),  # where its rows start in the arena; its message follows them
        ("first_input", np.int64),
        ("end_input", np.int64),
        ("share", np.float64),  # one over the number of blocks that hold the variable
    ],
    align=True,
)

INPUT = np.dtype(
    [
        ("factor", np.int64),  # or -1 for a message
        ("message", np.int64),  # where that starts in the arena
        ("offsets", np.int64),  # where its place for each cell starts in `offsets`; or -1 if the
        # step's variable is the only one of the block that it holds
    ],
    align=True,
)


class Blocks(NamedTuple):
    """A step eliminates one variable. Its cells hold only possible states."""

    bounds: Integers
    """A row for each block: its first step, the end of its steps, and whether it is closed,
    which is to say that no variable outside it bears on it."""
    steps: Records
    separators: Integers
    inputs: Records
    offsets: Codes
    choice_starts: Integers
    choices: Integers
    """The possible states of each variable in turn."""


@kernel
def find_separators(
    graph: LogGraph,
    steps: Records,
    turns: Integers,
    labels: Integers,
    limit: float,
    scores: Floats,
    separators: Integers,
    gathered: Integers,
) -> int:
    """Find each step's separator, rows and children, and return the separators' total length.

    `turns` gives each variable's step, and the variables of one label form a block. Where a step
    would pass `limit` cells, the variable of highest score leaves the block and takes label -1;
    the steps are right only if none does.
    """
    used = 0
    for turn in range(len(steps)):
        step, count = steps[turn], 1
        variable = gathered[0] = step.variable
        label, child = labels[variable], step.first_child
        for i in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
            record = graph.factors[graph.memberships[i]]
            for other in graph.scopes[record.scope : record.scope + record.arity]:
                if labels[other] == label and turns[other] > turn:
                    count = _gather(gathered, count, other)
        while child >= 0:
            first = steps[child].separator
            for other in separators[first : first + steps[child].width]:
                if labels[other] == label:
                    count = _gather(gathered, count, other)
            child = steps[child].sibling
        cells = 1.0
        while labels[variable] >= 0:
            cells, worst = 1.0, 0
            for i in range(count):
                cells *= steps[turns[gathered[i]]].size
                worst = i if scores[gathered[i]] > scores[gathered[worst]] else worst
            if cells <= limit:
                break
            labels[variable if count == MOST_GATHERED else gathered[worst]] = -1
            gathered[worst], count = gathered[count - 1], count - 1
        if labels[variable] >= 0:
            step.rows, step.separator, step.width = int(cells) // step.size, used, count - 1
            for i in range(1, count):
                separators[used], used = gathered[i], used + 1
            _hand_on(steps, turn, turn, turns, labels, separators)
            continue
        child = step.first_child
        while child >= 0:
            sibling = steps[child].sibling
            _hand_on(steps, child, turn, turns, labels, separators)
            child = sibling
    return used


@subroutine
def _gather(gathered: Integers, count: int, variable: int) -> int:
    for i in range(count):
        if gathered[i] == variable:
            return count
    if count < MOST_GATHERED:
        gathered[count], count = variable, count + 1
    return count


@subroutine
def _hand_on(
    steps: Records, child: int, now: int, turns: Integers, labels: Integers, separators: Integers
) -> None:
    """Give a step's message to the next variable of its separator that is still in the block."""
    parent, first = len(steps), steps[child].separator
    for variable in separators[first : first + steps[child].width]:
        if labels[variable] >= 0 and turns[variable] > now:
            parent = min(parent, turns[variable])
    if parent < len(steps):
        steps[child].sibling, steps[parent].first_child = steps[parent].first_child, child


@kernel
def list_inputs(
    graph: LogGraph,
    blocks: Blocks,
    first: int,
    end: int,
    turns: Integers,
    labels: Integers,
    strides: Integers,
    counts: Integers,
) -> None:
    """Fill in the inputs and offsets of one round's steps, or only count them if there is no room.

    `turns` and the steps' children count from `first`. `strides` has a zero for each variable.
    """
    for turn in range(end - first):
        step = blocks.steps[first + turn]
        variable, child, step.first_input = step.variable, step.first_child, counts[0]
        for i in range(graph.membership_starts[variable], graph.membership_starts[variable + 1]):
            record, inside, earliest = graph.factors[graph.memberships[i]], 0, turn
            for other in graph.scopes[record.scope : record.scope + record.arity]:
                if labels[other] == labels[variable]:
                    inside, earliest = inside + 1, min(earliest, turns[other])
            if earliest == turn:
                scope = graph.scopes[record.scope : record.scope + record.arity]
                factor = graph.memberships[i]
                _add_input(graph, blocks, first + turn, factor, inside, scope, strides, counts)
        while child >= 0:
            source = blocks.steps[first + child]
            scope = blocks.separators[source.separator : source.separator + source.width]
            if len(blocks.inputs):
                blocks.inputs[counts[0]].message = source.table + source.rows * source.size
            _add_input(graph, blocks, first + turn, -1, 2, scope, strides, counts)
            child = source.sibling
        step.end_input = counts[0]


@subroutine
def _add_input(
    graph: LogGraph,
    blocks: Blocks,
    index: int,
    factor: int,
    inside: int,
    scope: Integers,
    strides: Integers,
    counts: Integers,
) -> None:
    step, start = blocks.steps[index], counts[1]
    if len(blocks.inputs):
        blocks.inputs[counts[0]].factor = factor
        blocks.inputs[counts[0]].offsets = start if inside > 1 else -1
    counts[0] += 1
    counts[1] += step.rows * step.size if inside > 1 else 0
    if inside == 1 or not len(blocks.inputs):
        return
    stride = 1
    for axis in range(len(scope) - 1, -1, -1):
        strides[scope[axis]] = stride
        stride *= cardinality(graph, scope[axis]) if factor >= 0 else choices(blocks, scope[axis])
    blocks.offsets[start], done = 0, 1
    for axis in range(step.width, -1, -1):
        variable = step.variable if axis == step.width else blocks.separators[step.separator + axis]
        for digit in range(choices(blocks, variable) - 1, -1, -1):
            state = blocks.choices[blocks.choice_starts[variable] + digit] if factor >= 0 else digit
            for cell in range(start, start + done):
                blocks.offsets[cell + digit * done] = (
                    blocks.offsets[cell] + state * strides[variable]
                )
        done *= choices(blocks, variable)
    for variable in scope:
        strides[variable] = 0


@inlined
def choices(blocks: Blocks, variable: int) -> int:
    return blocks.choice_starts[variable + 1] - blocks.choice_starts[variable]
