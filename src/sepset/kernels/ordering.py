"""Greedy elimination orders, in time near linear in the edges of the triangulated graph.

The graph is adjacency lists plus a hash set of edges, so a hub costs no more than a leaf. Each
vertex's fill (the weight of the edges that eliminating it would add) is kept up to date as edges
come and go, and a tournament tree yields the vertex of least score.
"""

from math import inf, log2

import numpy as np

from sepset.arrays import Integers, Records
from sepset.kernels.compilation import kernel, subroutine
from sepset.kernels.randomness import uniform
from sepset.kernels.structures import ACTIVE, KEEP, ROLES, SIZES, Factors

MIN_FILL, WEIGHTED_MIN_FILL, MIN_SIZE, SWEEP, RANKED = range(5)

OUT_OF_ROOM = -1.0

VERTEX = np.dtype(
    [
        ("degree", np.int64),
        ("weight", np.int64),
        ("around", np.int64),  # the weight of its neighbours
        ("fill", np.int64),
        ("bits", np.float64),  # log2 of its size
        ("bits_around", np.float64),
        ("score", np.float64),
        ("stale", np.int64),
        ("reached", np.int64),  # when a neighbour first went, or its given rank
    ],
    align=True,
)

# Rows of the work array. Slot v of the links heads vertex v's circular list of neighbours; an edge
# takes two later slots that differ in their last bit.
_END, _NEXT, _PREVIOUS, _EDGES, _TREE, _STALE = 0, 1, 2, 3, 4, 5
ORDERING_ROWS = 6

# Rows of an order: the variables in turn, and the neighbours that each has when it goes.
VARIABLES, SEPARATOR_ENDS, SEPARATORS = 0, 1, 2
ORDER_ROWS = 3

# The last items of the stale row count things for `_connect`.
_LINKS_USED, _STALE_COUNT, _LOOKUPS = -1, -2, -3


@kernel
def find_order(
    graph: Factors,
    query: Integers,
    heuristic: int,
    seed: int,
    noise: float,
    limit: float,
    most_lookups: float,
    vertices: Records,
    work: Integers,
    order: Integers,
) -> float:
    """Eliminate greedily, and return the cells of all the buckets.

    Returns infinity as soon as they pass `limit`, or the search `most_lookups`; and OUT_OF_ROOM if
    `work` is too small. Its rows must be a power of two long, and longer than twice the variables.
    The last two items of `order[VARIABLES]` receive the effort spent and the length of the order.
    """
    sizes, roles, count = query[SIZES], query[ROLES], len(graph.spans)
    tree, stale, members = work[_TREE], work[_STALE], order[SEPARATORS]
    for slot in range(work.shape[1]):
        work[_EDGES, slot] = 0
    stale[_LINKS_USED], stale[_STALE_COUNT], stale[_LOOKUPS] = count + count % 2, 0, 0
    kept_cells = 1.0
    for variable in range(count):
        vertex = vertices[variable]
        vertex.degree = vertex.around = vertex.fill = 0
        vertex.reached = graph.spans[variable].rank if heuristic == RANKED else 0
        vertex.weight = min(sizes[variable], 1 << 15) if heuristic == WEIGHTED_MIN_FILL else 1
        vertex.bits = log2(sizes[variable]) if sizes[variable] > 2 else 1.0
        vertex.bits_around, vertex.score, vertex.stale = 0.0, inf, True
        work[_NEXT, variable] = work[_PREVIOUS, variable] = tree[count + variable] = variable
        tree[variable] = variable
        if sizes[variable] > 1 and roles[variable] == KEEP:
            kept_cells *= sizes[variable]

    for factor in range(len(graph.factors)):
        record, arity = graph.factors[factor], 0
        for i in range(record.scope, record.scope + record.arity * query[ACTIVE, factor]):
            members[arity] = graph.scopes[i]
            arity += sizes[graph.scopes[i]] > 1
        if not _connect(vertices, work, members[:arity]):
            return OUT_OF_ROOM

    cells, length, used = kept_cells, 0, 0
    order[VARIABLES, -2] = 0
    for role in range(KEEP):
        remaining = 0
        for variable in range(count):
            if sizes[variable] > 1 and roles[variable] == role:
                vertices[variable].stale = False
                vertices[variable].score = _score(vertices, variable, heuristic, seed, noise)
                remaining += 1
        for node in range(count - 1 if remaining else 0, 0, -1):
            _play(vertices, tree, node)

        for _ in range(remaining):
            variable = tree[1]
            vertex, first, bucket = vertices[variable], used, float(sizes[variable])
            link = work[_NEXT, variable]
            while link != variable:
                members[used] = work[_END, link]
                bucket *= sizes[members[used]]
                used, link = used + 1, work[_NEXT, link]
            order[VARIABLES, length], order[SEPARATOR_ENDS, length] = variable, used
            length += 1
            cells += bucket
            order[VARIABLES, -2] = stale[_LOOKUPS] + 8 * (used + count)
            if cells > limit or stale[_LOOKUPS] > most_lookups:
                return inf

            # The vertex stays stale for good, so that nothing scores it again.
            vertex.stale, stale[0], stale[_STALE_COUNT] = True, variable, 1
            if vertex.fill and not _connect(vertices, work, members[first:used]):
                return OUT_OF_ROOM
            _remove(vertices, work, variable, length if heuristic == SWEEP else 0)
            for i in range(stale[_STALE_COUNT]):
                other = stale[i]
                vertices[other].stale = i == 0
                vertices[other].score = (
                    _score(vertices, other, heuristic, seed, noise) if i else inf
                )
                node = (count + other) >> 1
                while node:
                    winner = tree[node]
                    _play(vertices, tree, node)
                    node = node >> 1 if tree[node] != winner or winner == other else 0
    order[VARIABLES, -1] = length
    return cells


@subroutine
def _score(vertices: Records, variable: int, heuristic: int, seed: int, noise: float) -> float:
    vertex = vertices[variable]
    bits = vertex.bits + vertex.bits_around
    if vertex.fill == 0:
        # Its neighbours are a clique already, so eliminating it is never a mistake.
        return bits * 1e-6
    jitter = 1.0 + noise * uniform(np.uint64(seed), variable)
    if heuristic == MIN_SIZE:
        return vertex.bits_around * jitter + vertex.fill * 1e-3
    if heuristic >= SWEEP:
        # Going on where the front is oldest keeps one front, which is what suits a lattice.
        return vertex.reached + jitter if vertex.reached else 1e12 + vertex.fill * jitter
    return (vertex.fill + 1e-2 * bits) * jitter


@subroutine
def _play(vertices: Records, tree: Integers, node: int) -> None:
    left, right = tree[2 * node], tree[2 * node + 1]
    tree[node] = left if vertices[left].score <= vertices[right].score else right


@subroutine
def _slot(edges: Integers, a: int, b: int) -> int:
    """Where the edge is in the hash set, or the empty slot where it would go."""
    key, mask = min(a, b) << 32 | max(a, b), len(edges) - 1
    slot = (key * 0x2545F4914F6CDD1D >> 32) & mask
    while edges[slot] != 0 and edges[slot] != key:
        slot = (slot + 1) & mask
    return slot


@subroutine
def _touch(vertices: Records, stale: Integers, variable: int) -> None:
    if not vertices[variable].stale:
        vertices[variable].stale = True
        stale[stale[_STALE_COUNT]] = variable
        stale[_STALE_COUNT] += 1


@subroutine
def _connect(vertices: Records, work: Integers, members: Integers) -> bool:
    """Make the members a clique. False if there is no room."""
    edges, stale = work[_EDGES], work[_STALE]
    stale[_LOOKUPS] += len(members) ** 2 // 2
    for i in range(len(members)):
        for j in range(i):
            a, b = members[i], members[j]
            slot = _slot(edges, a, b)
            if edges[slot]:
                continue
            if stale[_LINKS_USED] + 2 > len(edges):
                return False
            edges[slot] = min(a, b) << 32 | max(a, b)
            if vertices[a].degree > vertices[b].degree:
                a, b = b, a
            stale[_LOOKUPS] += vertices[a].degree + 4
            common, link = 0, work[_NEXT, a]
            while link != a:
                other, link = work[_END, link], work[_NEXT, link]
                if edges[_slot(edges, other, b)]:
                    common += vertices[other].weight
                    vertices[other].fill -= vertices[a].weight * vertices[b].weight
                    _touch(vertices, stale, other)
            for _ in range(2):
                vertex, link = vertices[a], stale[_LINKS_USED]
                vertex.fill += vertices[b].weight * (vertex.around - common)
                vertex.around += vertices[b].weight
                vertex.bits_around += vertices[b].bits
                vertex.degree += 1
                work[_END, link], work[_NEXT, link], work[_PREVIOUS, link] = b, work[_NEXT, a], a
                work[_PREVIOUS, work[_NEXT, a]] = link
                work[_NEXT, a], stale[_LINKS_USED] = link, link + 1
                a, b = b, a
    return True


@subroutine
def _remove(vertices: Records, work: Integers, variable: int, time: int) -> None:
    """Take out a vertex whose neighbours are a clique."""
    vertex, link = vertices[variable], work[_NEXT, variable]
    while link != variable:
        neighbor, twin = vertices[work[_END, link]], link ^ 1
        _touch(vertices, work[_STALE], work[_END, link])
        neighbor.around -= vertex.weight
        neighbor.fill -= vertex.weight * (neighbor.around - vertex.around + neighbor.weight)
        neighbor.bits_around -= vertex.bits
        neighbor.degree -= 1
        neighbor.reached = neighbor.reached or time
        work[_NEXT, work[_PREVIOUS, twin]] = work[_NEXT, twin]
        work[_PREVIOUS, work[_NEXT, twin]] = work[_PREVIOUS, twin]
        link = work[_NEXT, link]
