"""The structure of a dynamic Bayesian network."""

from collections.abc import Iterable

from sepset.errors import counted
from sepset.graphs.dag import DAG
from sepset.graphs.graph import Edge, checked_edges
from sepset.immutable import Immutable


class DynamicDAG(Immutable):
    """Edges within each step, and `lagged` edges from each step to the next.

    >>> DynamicDAG([("rain", "umbrella")], lagged=[("rain", "rain")])
    <DynamicDAG: 2 nodes, 1 edge within a step and 1 lagged>
    """

    within: DAG
    lagged: tuple[Edge, ...]

    def __init__(
        self, edges: Iterable[Edge] = (), *, lagged: Iterable[Edge], nodes: Iterable[str] = ()
    ) -> None:
        within, pairs = DAG(edges, nodes), tuple(dict.fromkeys(checked_edges(lagged)))
        names = dict.fromkeys([*within.nodes, *(name for pair in pairs for name in pair)])
        self._set(within=DAG(within.edges, names), lagged=pairs)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DynamicDAG):
            return NotImplemented
        return self.within == other.within and set(self.lagged) == set(other.lagged)

    def __hash__(self) -> int:
        return hash((self.within, frozenset(self.lagged)))

    def __repr__(self) -> str:
        nodes, edges = (
            counted(len(self.within.nodes), "node"),
            counted(len(self.within.edges), "edge"),
        )
        return f"<DynamicDAG: {nodes}, {edges} within a step and {len(self.lagged):,} lagged>"
