"""The weights of a CRF on graphs, and the products that turn them into the logs of tables."""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Codes, Flags, Floats, Integers
from sepset.learning.log_linear.tables import Layout, Tables
from sepset.learning.log_linear.task import Part
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_examples import Examples
from sepset.models.graph_crf_features import Matrix
from sepset.models.graph_crf_pairs import by_form, free_weights, pattern


class Sheet(NamedTuple):
    """Weights by [attribute, column]: the nodes' labels, or the free cells of one form of table."""

    features: Matrix
    columns: int
    free: Flags | None = None
    """Which of those are weights, unless all are."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.features.shape[1], self.columns

    def table(self, weights: Floats) -> Floats:
        if self.free is None:
            return weights.reshape(self.shape)
        table = np.zeros(self.shape)
        table[self.free] = weights
        return table

    def vector(self, table: Floats) -> Floats:
        """The transpose of `table`. One column stands for all."""
        table = np.broadcast_to(table, self.shape)
        return table.ravel() if self.free is None else table[self.free]


class Parameters:
    """All the weights as one vector: the nodes' sheet, and then one for each form."""

    def __init__(self, model: GraphCRF, examples: Examples, all_possible_states: bool) -> None:
        self._model, self._names = model, (examples.attributes, examples.edge_attributes)
        self.size = size = model.hidden.cardinality
        nodes, edges = (
            np.concatenate([old, np.zeros((len(names) - len(old), *old.shape[1:]))])
            for old, names in zip((model.weights, model.edge_weights), self._names, strict=True)
        )
        features = examples.node_features
        free = (
            None if all_possible_states else _seen(features, examples.labels, size) | (nodes != 0)
        )
        self.sheets, start = [Sheet(features, size, free)], [nodes if free is None else nodes[free]]
        self._forms: list[tuple[Integers, Any, Any]] = []
        for form, positions in by_form(model.pairwise, examples.edge_attributes).items():
            cells = pattern(form, size)
            self._forms.append((positions, cells, cells.T.tocsr()))
            self.sheets.append(Sheet(examples.edge_features[:, positions], cells.shape[0]))
            start.append(free_weights(form, edges[positions]))
        self.start: Floats = np.concatenate(start, axis=None)
        self._ends = np.cumsum([each.size for each in start])[:-1]

    def split(self, weights: Floats) -> list[Floats]:
        """The table of each sheet."""
        own = np.split(weights, self._ends)
        return [sheet.table(each) for sheet, each in zip(self.sheets, own, strict=True)]

    def joined(self, tables: list[Floats]) -> Floats:
        """The transpose of `split`."""
        return np.concatenate([s.vector(t) for s, t in zip(self.sheets, tables, strict=True)])

    def tables(self, weights: Floats) -> tuple[Floats, Floats]:
        """By [attribute, label], and by [edge attribute, cell]."""
        nodes, *others = self.split(weights)
        edges = np.empty((len(self._names[1]), self.size**2))
        for (positions, _, transposed), own in zip(self._forms, others, strict=True):
            edges[positions] = (transposed @ own.T).T
        return nodes, edges

    def totals(self, nodes: Floats, edges: Floats) -> Floats:
        """The transpose of `tables`."""
        return self.joined([nodes, *((cells @ edges[at].T).T for at, cells, _ in self._forms)])

    def model(self, weights: Floats) -> GraphCRF:
        (nodes, edges), (names, links), old = self.tables(weights), self._names, self._model
        return GraphCRF.from_arrays(old.hidden, names, nodes, links, edges, old.pairwise)

    def part(self, examples: Examples, conditional: bool = False) -> Part:
        """These examples as a graph with a single row.

        If `conditional`, the row is complete, and a node that is not `surrounded` by labels has no
        choice of its own. Its probability given the rest is then one, whatever the weights.
        """
        labels, ruled_out = examples.labels, np.empty(0, np.int64)
        if conditional and labels.min() < 0:
            labels = labels.clip(min=0)
            others = labels[:, None] != np.arange(self.size)
            ruled_out = np.flatnonzero(others & ~surrounded(examples)[:, None])
        count, size, kinds = len(examples.labels), self.size, examples.edge_kinds()
        layouts = [Layout(np.arange(count)[:, None], (size,), count == 1)]
        layouts += [Layout(edges, (size, size), kinds.shared) for edges in kinds.groups]
        design = Products(self, examples.node_features, kinds.features, ruled_out)
        tables = Tables(np.full(count, size), layouts)
        return Part(tables, design, labels[:, None], np.ones(1))


class Products(NamedTuple):
    """The `Design` of some examples: the features of their tables, times the weights."""

    parameters: Parameters
    nodes: Matrix
    edges: Matrix
    ruled_out: Integers

    def logs(self, weights: Floats) -> Floats:
        nodes, edges = self.parameters.tables(weights)
        logs: Floats = np.concatenate([self.nodes @ nodes, self.edges @ edges], axis=None)
        logs[self.ruled_out] = -np.inf
        return logs

    def totals(self, counts: Floats) -> Floats:
        size = self.parameters.size
        first = self.nodes.shape[0] * size
        nodes, edges = counts[:first].reshape(-1, size), counts[first:].reshape(-1, size * size)
        return self.parameters.totals(self.nodes.T @ nodes, self.edges.T @ edges)


def surrounded(examples: Examples) -> Flags:
    """Whether each node has a label, and so have all its neighbours."""
    known = examples.labels >= 0
    known[examples.edges[~known[examples.edges].all(axis=1)]] = False
    return known


def _seen(features: Matrix, labels: Codes, size: int) -> Flags:
    """By [attribute, label]: whether some node has both."""
    return np.asarray(abs(features).T @ (labels[:, None] == np.arange(size)).astype(float) > 0)
