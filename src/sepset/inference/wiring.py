"""Laying out the messages of a model in logs, for the dual and for belief propagation."""

import numpy as np

from sepset.arrays import Integers, starts
from sepset.factors.group import WeightedGroup
from sepset.inference.conditioned import Conditioned
from sepset.kernels.forests import order_connected
from sepset.kernels.log_graph import LogGraph
from sepset.kernels.max_marginals import Wiring, inspect_pairs

_CELLS_IN_A_CALL = 1 << 24
_CELLS_IN_A_VISIT = 30


def message_length(model: Conditioned) -> int:
    """The states of every factor's variables, in all."""
    return sum(len(group) * sum(group.shape) for group in model.groups)


def wired_bytes(model: Conditioned) -> int:
    """The size of a model's `LogGraph` and `Wiring`, with one number for each message's state."""
    numbers = message_length(model) + 4 * len(model.cardinalities)
    for group in model.groups:
        tables = group.logs if isinstance(group, WeightedGroup) else group.tables
        numbers += 2 * tables.size + len(group) * (8 + 4 * len(group.shape))
    return 8 * numbers


def wire(graph: LogGraph) -> Wiring:
    arities = graph.factors["arity"]
    wiring = Wiring(
        starts(np.diff(graph.state_starts)[graph.scopes]),
        np.empty(len(arities), bool),
        np.empty_like(graph.entries),
        np.zeros((3, arities.max(initial=0)), np.int64),
    )
    inspect_pairs(graph, wiring)
    return wiring


def connected_order(graph: LogGraph) -> tuple[Integers, bool]:
    """An order in which ties on a tree are broken consistently, and whether there is no loop."""
    order = np.empty(len(graph.state_starts) - 1, np.int64)
    return order, order_connected(graph, order, np.arange(len(order)))


def pieces(model: Conditioned, items: Integers) -> list[Integers]:
    """The variables or the factors of a sweep, in runs that take a fraction of a second."""
    cells = sum(
        len(group) * len(group.shape) * (_CELLS_IN_A_VISIT + int(np.prod(group.shape)))
        for group in model.groups
    )
    count = min(cells // _CELLS_IN_A_CALL, len(items)) + 1
    return np.array_split(np.ascontiguousarray(items), count)
