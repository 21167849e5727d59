"""A minimum cut by the augmenting paths of Boykov and Kolmogorov (2004).

One tree grows from the source and one from the sink. Where they touch, flow is pushed, and the
nodes that it cuts off look for new parents. A capacity may be infinite. Arcs come in pairs, so
that the reverse of `arc` is `arc ^ 1`, in the same cache line.
"""

from math import inf, isnan
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Integers, Records
from sepset.kernels.compilation import inlined, kernel, unsigned

NONE = -1
SOURCE, SINK = 0, 1
"""The sides; a node of neither tree has `NONE`."""
UNFINISHED, FINISHED, UNBOUNDED = range(3)
ARCS, FRONT, BACK, CLOCK = range(4)
"""The counters: the arcs in use, the ends of the queue, and the paths so far."""

_TERMINAL, _FAR = -1, 1 << 30
_ORPHAN = -2
"""An orphan's parent is this less the arc at which its search for another is to start."""

ARC = np.dtype([("head", np.int32), ("next", np.int32), ("room", np.float64)], align=True)
NODE = np.dtype(
    [
        ("excess", np.float64),  # the room from the source; if negative, that to the sink
        ("checked", np.int64),  # the clock when `depth` was last known to be right
        ("depth", np.int32),
        ("first", np.int32),  # the head of its list of arcs
        ("parent", np.int32),  # the arc to it
        ("active", np.bool_),
    ],
    align=True,
)


class Network(NamedTuple):
    nodes: Records
    arcs: Records
    sides: Codes
    queue: Codes
    """A ring of the active nodes. Its length is a power of two, and more than the nodes."""
    orphans: Codes
    """Another such ring."""
    counters: Integers


@inlined
def join(network: Network, arc: int, one: int, other: int, forward: float, back: float) -> None:
    """Make `arc`, which is even, and its reverse; and move along them what excess they can take.

    Moving excess changes every cut alike. On an image it cancels most of the noise in passing,
    and gathers the rest into fewer roots, which leaves far fewer paths to find.
    """
    tail, head = network.nodes[unsigned(one)], network.nodes[unsigned(other)]
    out, home = network.arcs[unsigned(arc)], network.arcs[unsigned(arc + 1)]
    flow = tail.excess if tail.excess < forward else forward
    flow = flow if flow > -back else -back
    flow = flow if abs(flow) < inf else 0.0
    tail.excess, head.excess = tail.excess - flow, head.excess + flow
    out.head, out.next, out.room, tail.first = other, tail.first, forward - flow, arc
    home.head, home.next, home.room, head.first = one, head.first, back + flow, arc + 1


@kernel
def plant_trees(network: Network) -> int:
    """Make a root of each node with an excess. One that is NaN must be on both sides."""
    nodes, arcs, sides, back = network.nodes, network.arcs, network.sides, 0
    for number in range(len(nodes)):
        node = nodes[number]
        if isnan(node.excess):
            return UNBOUNDED
        sides[number] = NONE + (node.excess != 0) + (node.excess < 0)
        node.parent, node.depth, node.checked, node.active = _TERMINAL, 1, 0, False
    # A node within its own tree has nowhere to grow.
    for arc in range(0, network.counters[ARCS], 2):
        out, home = arcs[unsigned(arc)], arcs[unsigned(arc + 1)]
        near, far = sides[unsigned(home.head)], sides[unsigned(out.head)]
        if near != far:
            nodes[unsigned(home.head)].active |= _can_grow(near, out.room, home.room)
            nodes[unsigned(out.head)].active |= _can_grow(far, home.room, out.room)
    for number in range(len(nodes)):
        network.queue[unsigned(back)] = number
        back += nodes[number].active
    network.counters[FRONT], network.counters[BACK], network.counters[CLOCK] = 0, back, 0
    return UNFINISHED


@inlined
def _can_grow(side: int, outward: float, inward: float) -> bool:
    return ((side == SOURCE) & (outward > 0)) | ((side == SINK) & (inward > 0))


@kernel
def push_flow(network: Network, steps: int) -> int:
    """Go on for about so many steps. When `FINISHED`, the sink's tree is one side of a best cut."""
    nodes, arcs, sides, counters = network.nodes, network.arcs, network.sides, network.counters
    while counters[FRONT] < counters[BACK]:
        if steps < 0:
            return UNFINISHED
        number = network.queue[unsigned(counters[FRONT] & (len(network.queue) - 1))]
        node, side = nodes[unsigned(number)], sides[unsigned(number)]
        # If a neighbour is freed during the scan, this node joins the queue again.
        arc, node.active, counters[FRONT] = node.first, False, counters[FRONT] + 1
        while arc != NONE and sides[unsigned(number)] != NONE:
            reached, steps = arcs[unsigned(arc)].head, steps - 1
            if arcs[unsigned(arc ^ side)].room > 0:
                other = nodes[unsigned(reached)]
                if sides[unsigned(reached)] == 1 - side:
                    counters[CLOCK] += 1
                    flow, length = _bottleneck(network, arc ^ side)
                    if flow == inf:
                        return UNBOUNDED
                    steps -= length + _adopt(network, _augment(network, arc ^ side, flow))
                    if steps < 0:
                        _activate(network, number)
                        return UNFINISHED
                    continue
                if sides[unsigned(reached)] == NONE:
                    sides[unsigned(reached)], other.checked, other.depth = side, 0, _FAR
                    _activate(network, reached)
                if other.checked <= node.checked and other.depth > node.depth:
                    other.parent, other.checked, other.depth = arc ^ 1, node.checked, node.depth + 1
            arc = arcs[unsigned(arc)].next
    return FINISHED


@inlined
def _activate(network: Network, number: int) -> None:
    if not network.nodes[unsigned(number)].active:
        network.nodes[unsigned(number)].active = True
        network.queue[unsigned(network.counters[BACK] & (len(network.queue) - 1))] = number
        network.counters[BACK] += 1


@inlined
def _bottleneck(network: Network, bridge: int) -> tuple[float, int]:
    """The least room on the path through an arc from the source's tree, and the path's length."""
    nodes, arcs = network.nodes, network.arcs
    flow, length = arcs[unsigned(bridge)].room, 0
    for side in range(2):
        node = nodes[unsigned(arcs[unsigned(bridge ^ 1 ^ side)].head)]
        while node.parent != _TERMINAL:
            room, length = arcs[unsigned(node.parent ^ 1 ^ side)].room, length + 1
            flow = room if room < flow else flow
            node = nodes[unsigned(arcs[unsigned(node.parent)].head)]
        flow = abs(node.excess) if abs(node.excess) < flow else flow
    return flow, length


@inlined
def _augment(network: Network, bridge: int, flow: float) -> int:
    """Push the flow, and return how many orphans that leaves at the end of their ring."""
    nodes, arcs, count = network.nodes, network.arcs, 0
    arcs[unsigned(bridge)].room -= flow
    arcs[unsigned(bridge ^ 1)].room += flow
    for side in range(2):
        number = arcs[unsigned(bridge ^ 1 ^ side)].head
        while number != NONE:
            node = nodes[unsigned(number)]
            if node.parent == _TERMINAL:
                node.excess += flow if side == SINK else -flow
                left, above, onward = node.excess, NONE, node.first
            else:
                along = node.parent ^ 1 ^ side
                arcs[unsigned(along)].room -= flow
                arcs[unsigned(along ^ 1)].room += flow
                left, above = arcs[unsigned(along)].room, arcs[unsigned(node.parent)].head
                onward = node.parent
            if left == 0:
                # Those nearest the root go first, since the others may then hang from them.
                node.parent, count = _ORPHAN - onward, count + 1
                network.orphans[unsigned(len(network.orphans) - count)] = number
            number = above
    return count


@inlined
def _adopt(network: Network, count: int) -> int:
    """Give each orphan a shallow parent that is rooted, or free it. Returns the steps."""
    nodes, arcs, sides, orphans = network.nodes, network.arcs, network.sides, network.orphans
    front, back, mask, clock = -count, 0, len(orphans) - 1, network.counters[CLOCK]
    steps = 0
    while front < back:
        number, front = orphans[unsigned(front & mask)], front + 1
        node, side = nodes[unsigned(number)], sides[unsigned(number)]
        # Going round from the lost parent spares a hub the arcs that it has used up.
        arc = start = _ORPHAN - node.parent
        best, least = NONE, _FAR
        while True:
            other = arcs[unsigned(arc)].head
            if arcs[unsigned(arc ^ 1 ^ side)].room > 0 and sides[unsigned(other)] == side:
                depth = _depth(network, other, clock)
                if depth < least:
                    best, least = arc, depth
                    if depth < node.depth:
                        break
            arc, steps = arcs[unsigned(arc)].next, steps + 1
            if (arc := node.first if arc == NONE else arc) == start:
                break
        if best != NONE:
            node.parent, node.checked, node.depth = best, clock, least + 1
            continue
        arc, sides[unsigned(number)] = node.first, NONE
        while arc != NONE:
            other = arcs[unsigned(arc)].head
            if sides[unsigned(other)] == side:
                if arcs[unsigned(arc ^ 1 ^ side)].room > 0:
                    _activate(network, other)
                if nodes[unsigned(other)].parent == arc ^ 1:
                    nodes[unsigned(other)].parent = _ORPHAN - (arc ^ 1)
                    orphans[unsigned(back & mask)], back = other, back + 1
            arc = arcs[unsigned(arc)].next
    return steps + 4 * (back + count)


@inlined
def _depth(network: Network, number: int, clock: int) -> int:
    """How far a node is from its terminal; `_FAR` if it hangs from an orphan."""
    nodes, arcs = network.nodes, network.arcs
    node, depth = nodes[unsigned(number)], 0
    while node.checked != clock:
        if node.parent <= _ORPHAN:
            return _FAR
        if node.parent == _TERMINAL:
            node.checked, node.depth = clock, 1
        else:
            node, depth = nodes[unsigned(arcs[unsigned(node.parent)].head)], depth + 1
    depth += node.depth
    node, left = nodes[unsigned(number)], depth
    while node.checked != clock:
        node.checked, node.depth, left = clock, left, left - 1
        node = nodes[unsigned(arcs[unsigned(node.parent)].head)]
    return depth
