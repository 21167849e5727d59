"""Examples side by side, as one graph whose features are two matrices."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Codes, Integers, starts
from sepset.errors import DataError
from sepset.models.chain import Labeled, label_codes
from sepset.models.crf import Names
from sepset.models.feature_graph import FeatureGraph
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_features import Matrix, in_graph_words, stacked
from sepset.models.trellis import runs

_MOST_KINDS = 32
_EDGES_AT_A_GLANCE = 512


class EdgeKinds(NamedTuple):
    """The edges in groups. Those of equal features share a table, if there are few such kinds."""

    groups: list[Integers]
    features: Matrix
    """By table: a row for each group; or, with one group that shares none, for each edge."""

    @property
    def shared(self) -> bool:
        return bool(self.features.shape[0] == len(self.groups))


@dataclass(frozen=True, eq=False)
class Examples:
    graphs: list[FeatureGraph]
    bounds: Integers
    """The first node of each example, and then the end of the last."""
    edge_bounds: Integers
    edges: Integers
    node_features: Matrix
    edge_features: Matrix
    labels: Codes
    """The position of each node's label, or -1."""
    attributes: Names
    edge_attributes: Names

    @classmethod
    def of(cls, model: GraphCRF, rows: Iterable[Any], growing: bool = False) -> "Examples":
        """If `growing`, new attributes follow the model's. Otherwise they are ignored."""
        graphs, labels = split_examples(rows)
        bounds = starts(np.array([len(graph) for graph in graphs], np.int64))
        counts = np.array([len(graph.edges) for graph in graphs], np.int64)
        edges = np.concatenate([np.empty((0, 2), np.int64), *(graph.edges for graph in graphs)])
        edges += np.repeat(bounds[:-1], counts)[:, None]
        find = None if growing else model.positions
        nodes, names = stacked([g.node_features for g in graphs], model.attributes, "node", find)
        links, link_names = stacked(
            [graph.edge_features for graph in graphs],
            model.edge_attributes,
            "edge",
            None if growing else partial(model.positions, of_edges=True),
        )
        if not isinstance(link_names, range) and "contrast" in link_names:
            _require_contrast(graphs)
        with in_graph_words("node"):
            codes = label_codes(model.hidden, labels, bounds)
        return cls(graphs, bounds, starts(counts), edges, nodes, links, codes, names, link_names)

    def __len__(self) -> int:
        return len(self.graphs)

    def __getitem__(self, block: slice) -> "Examples":
        """A run of them, with nodes counted from its first."""
        if block.stop - block.start == len(self):
            return self
        ends = slice(block.start, block.stop + 1)
        bounds, edge_bounds = self.bounds[ends], self.edge_bounds[ends]
        nodes, edges = slice(bounds[0], bounds[-1]), slice(edge_bounds[0], edge_bounds[-1])
        return replace(
            self,
            graphs=self.graphs[block],
            bounds=bounds - bounds[0],
            edge_bounds=edge_bounds - edge_bounds[0],
            edges=self.edges[edges] - bounds[0],
            node_features=self.node_features[nodes],
            edge_features=self.edge_features[edges],
            labels=self.labels[nodes],
        )

    def blocks(self, size: int, cells: int) -> list[slice]:
        """Runs whose tables, for so many labels, have about this many cells. None is empty."""
        found = runs(self.bounds * size + self.edge_bounds * size**2, cells) if len(self) else []
        return [block for block in found if self.bounds[block.stop] > self.bounds[block.start]]

    def shaped(self, by_node: np.ndarray) -> list[np.ndarray]:
        """Each example's part, in its shape."""
        parts = zip(self.graphs, np.split(by_node, self.bounds[1:-1]), strict=False)
        return [part.reshape(*graph.shape, *by_node.shape[1:]) for graph, part in parts]

    def edge_kinds(self) -> EdgeKinds:
        features, edges = self.edge_features, self.edges
        mixture = np.sin(np.arange(1.0, features.shape[1] + 1))
        if len(np.unique(features[:_EDGES_AT_A_GLANCE] @ mixture)) <= _MOST_KINDS:
            _, firsts, kinds = np.unique(features @ mixture, return_index=True, return_inverse=True)
            few = len(firsts) <= min(_MOST_KINDS, len(edges) // 2 + 1)
            if few and not (features[firsts[kinds]] != features).sum():
                order = np.argsort(firsts)
                return EdgeKinds([edges[kinds == kind] for kind in order], features[firsts[order]])
        return EdgeKinds([edges], features)


def split_examples(rows: Iterable[Any]) -> tuple[list[FeatureGraph], dict[int, Any]]:
    """The bare graphs; and by number, the labels of those that have any, as flat lists."""
    if isinstance(rows, str | Mapping | Set) or hasattr(rows, "columns") or not np.iterable(rows):
        raise DataError(
            f"This takes a list of examples, not a {type(rows).__name__}; put a single one in a "
            "list."
        )
    graphs, labels = [], {}
    for number, each in enumerate(rows):
        graph = each.sequence if isinstance(each, Labeled) else each
        if _are_arguments(graph):
            try:
                graph = FeatureGraph(*graph)
            except DataError as error:
                raise DataError(f"In example {number:,}: {error}") from None
        if not isinstance(graph, FeatureGraph):
            raise DataError(
                f"Example {number:,} is a {type(graph).__name__}. Make it with FeatureGraph("
                "node_features, edges), FeatureGraph.from_image or FeatureGraph.from_sequence."
            )
        graphs.append(graph)
        if isinstance(each, Labeled):
            labels[number] = _flat_labels(each.labels, graph, number)
    return graphs, labels


def _are_arguments(given: Any) -> bool:
    """A tuple; or the list or row of objects that became of one, which begins with a matrix."""
    listed = isinstance(given, list) or (isinstance(given, np.ndarray) and given.ndim == 1)
    if not (listed or isinstance(given, tuple)) or len(given) not in (2, 3):
        return False
    return not listed or getattr(given[0], "ndim", 0) == 2


def _require_contrast(graphs: list[FeatureGraph]) -> None:
    """Without it an image would pass for one that is all borders."""
    for number, graph in enumerate(graphs):
        if graph.lattice and "contrast" not in getattr(graph.edge_features, "names", ()):
            raise DataError(
                f"Example {number:,} was made with contrast=False, but the model has a weight for "
                "the contrast. Make it as its training examples were made."
            )


def _flat_labels(labels: Any, graph: FeatureGraph, number: int) -> list[Any]:
    array = labels if isinstance(labels, np.ndarray) else np.array(labels, object)
    if array.shape not in (graph.shape, (len(graph),)):
        found = f"have the shape {array.shape}" if array.ndim else f"are a {type(labels).__name__}"
        raise DataError(
            f"Example {number:,} needs a label or None for each node, in the shape {graph.shape}, "
            f"but its labels {found}."
        )
    return list(array.ravel().tolist())
