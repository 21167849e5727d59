"""From an elimination order to mini-buckets: each bucket is split until its parts are small."""

import numpy as np

from sepset.arrays import Integers, Records
from sepset.kernels.compilation import kernel, subroutine
from sepset.kernels.structures import ACTIVE, SIZES, Factors

# The nodes form a tree, inputs first. A leaf is a factor. Any other node is a mini-bucket, and
# stands for the message that it leaves. The mini-buckets of one variable are consecutive.
NODE = np.dtype(
    [
        ("variable", np.int64),  # the one that it eliminates, or -1 for a leaf
        ("first_input", np.int64),
        ("sibling", np.int64),  # the next input of the same node, or -1
        ("scope", np.int64),  # in the pool: its variables, first to go first; then their strides
        ("arity", np.int64),
        ("size", np.int64),
        ("offset", np.int64),  # of its numbers, among the entries or among the messages
        ("shift", np.int64),  # of the logs that matching has moved to it, one for each state
        ("weight", np.float64),
        ("entropy", np.float64),  # of its variable given the rest, under its belief
    ],
    align=True,
)

# Rows of the work array, each with an item for every variable and one for the root.
_POSITION, _BUCKET, _STAMP, _MEMBERS = range(4)
SPLITTING_ROWS = 4

# Items of the summary.
NODES, MESSAGE_CELLS, SHIFTS, LARGEST, CELLS, SPLITS, BUCKETS, _POOL = range(8)
SPLITTING_ITEMS = 8

_NODES_IN_A_CALL = 1 << 13

_LOOKAHEAD = 200
"""The tables of a bucket that are compared at a time, which keeps a hub linear."""


@kernel
def split_buckets(
    graph: Factors,
    query: Integers,
    states: Integers,
    order: Integers,
    limit: float,
    nodes: Records,
    pool: Integers,
    work: Integers,
    summary: Integers,
) -> bool:
    """Fill in the nodes, so that only a factor alone passes `limit` cells. False if out of room.

    `summary` starts at zero. Call again until its count of `BUCKETS` has passed the order's length.
    The last node is the root, whose variable is the one after the model's last, of one state.
    """
    sizes, root = query[SIZES], len(graph.spans)
    if not summary[BUCKETS] and not _add_leaves(
        graph, query, states, order, nodes, pool, work, summary
    ):
        return False
    pause = summary[NODES] + _NODES_IN_A_CALL
    while summary[BUCKETS] <= len(order) and summary[NODES] < pause:
        position = summary[BUCKETS]
        variable, parts = order[position] if position < len(order) else root, 0
        while work[_BUCKET, variable] >= 0 or not parts:
            inputs, arity = _gather(variable, limit, summary[NODES], sizes, nodes, pool, work)
            if not _add_node(1, arity, sizes, nodes, pool, work, summary):
                return False
            node, parts = nodes[summary[NODES] - 1], parts + 1
            node.variable, node.first_input = variable, inputs
            node.offset, node.shift = summary[MESSAGE_CELLS], summary[SHIFTS]
            summary[MESSAGE_CELLS] += node.size
            summary[SHIFTS] += sizes[variable]
            summary[CELLS] += node.size * sizes[variable]
            summary[LARGEST] = max(summary[LARGEST], node.size * sizes[variable])
            if variable == root:
                node.sibling = work[_BUCKET, root] = -1
        for index in range(summary[NODES] - parts, summary[NODES]):
            nodes[index].weight, nodes[index].entropy = 1.0 / parts, 0.0
        summary[SPLITS] += parts - 1
        summary[BUCKETS] += 1
    return True


@subroutine
def _add_leaves(
    graph: Factors,
    query: Integers,
    states: Integers,
    order: Integers,
    nodes: Records,
    pool: Integers,
    work: Integers,
    summary: Integers,
) -> bool:
    sizes, root = query[SIZES], len(graph.spans)
    for variable in range(root + 1):
        work[_POSITION, variable], work[_BUCKET, variable], work[_STAMP, variable] = root, -1, -1
    for position in range(len(order)):
        work[_POSITION, order[position]] = position

    for factor in range(len(graph.factors)):
        record, arity = graph.factors[factor], 0
        if not query[ACTIVE, factor]:
            continue
        scope = graph.scopes[record.scope : record.scope + record.arity]
        for variable in scope:
            if sizes[variable] > 1:
                arity = _insert(work, arity, variable)
        if not _add_node(0, arity, sizes, nodes, pool, work, summary):
            return False
        leaf, stride = nodes[summary[NODES] - 1], 1
        leaf.offset = record.entry
        for variable in scope[::-1]:
            span = graph.spans[variable]
            leaf.offset += states[span.state] * stride if sizes[variable] == 1 else 0
            for i in range(leaf.scope, leaf.scope + arity):
                pool[i + arity] = stride if pool[i] == variable else pool[i + arity]
            stride *= span.cardinality
    return True


@subroutine
def _insert(work: Integers, count: int, variable: int) -> int:
    """Add a variable to the members, which are kept in the order of elimination."""
    members, place = work[_MEMBERS], count
    while place and work[_POSITION, members[place - 1]] > work[_POSITION, variable]:
        members[place], place = members[place - 1], place - 1
    members[place] = variable
    return count + 1


@subroutine
def _add_node(
    first: int,
    end: int,
    sizes: Integers,
    nodes: Records,
    pool: Integers,
    work: Integers,
    summary: Integers,
) -> bool:
    """Make a table of these members, and put it in the bucket of the first of them."""
    index, start, arity = summary[NODES], summary[_POOL], end - first
    if index == len(nodes) or start + 2 * arity > len(pool):
        return False
    node, bucket = nodes[index], work[_MEMBERS, first] if arity else work.shape[1] - 1
    node.variable = node.first_input = -1
    node.scope, node.arity, node.size = start, arity, 1
    for axis in range(arity - 1, -1, -1):
        variable = work[_MEMBERS, first + axis]
        pool[start + axis], pool[start + arity + axis] = variable, node.size
        node.size *= sizes[variable]
    node.sibling, work[_BUCKET, bucket] = work[_BUCKET, bucket], index
    summary[NODES], summary[_POOL] = index + 1, start + 2 * arity
    return True


@subroutine
def _gather(
    variable: int,
    limit: float,
    stamp: int,
    sizes: Integers,
    nodes: Records,
    pool: Integers,
    work: Integers,
) -> tuple[int, int]:
    """Take one mini-bucket's inputs from a bucket; return their list and the count of members.

    It starts from the largest table, and then takes the one that shares most with it and fits.
    """
    work[_MEMBERS, 0], work[_STAMP, variable] = variable, stamp
    inputs, count, cells, chosen = -1, 1, float(sizes[variable]), -1
    while True:
        index, previous, compared, best, merit = work[_BUCKET, variable], -1, 0, -1, 0.0
        while index >= 0 and compared < _LOOKAHEAD:
            node, growth = nodes[index], 1.0
            for member in pool[node.scope : node.scope + node.arity]:
                growth *= sizes[member] if work[_STAMP, member] != stamp else 1
            following = node.sibling
            if growth == 1.0:
                if previous < 0:
                    work[_BUCKET, variable] = following
                else:
                    nodes[previous].sibling = following
                node.sibling, inputs = inputs, index
            else:
                worth = growth if chosen < 0 else node.size / growth + 1.0 / growth
                if worth > merit and (chosen < 0 or cells * growth <= limit):
                    best, merit = index, worth
                previous, compared = index, compared + 1
            index = following
        if best < 0:
            return inputs, count
        # It is taken on the next round, where it adds nothing.
        chosen = best
        for member in pool[nodes[best].scope : nodes[best].scope + nodes[best].arity]:
            if work[_STAMP, member] != stamp:
                work[_STAMP, member], cells = stamp, cells * sizes[member]
                count = _insert(work, count, member)
