"""The weights of a CRF on graphs, and the products that turn them into the logs of tables."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Codes, Flags, Floats, Integers, starts
from sepset.learning.log_linear.tables import Layout, Tables
from sepset.learning.log_linear.task import Part
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_examples import Examples
from sepset.models.graph_crf_features import Matrix
from sepset.models.graph_crf_pairs import by_form, free_weights, pattern


class Window(NamedTuple):
    """Some rows of a sheet as a table: `cells` of it hold the weights of these `numbers`."""

    shape: tuple[int, int]
    cells: Integers | slice
    numbers: Integers | slice

    def read(self, weights: Floats) -> Floats:
        table = np.zeros(self.shape)
        table.ravel()[self.cells] = weights[self.numbers]
        return table

    def write(self, table: Floats, weights: Floats) -> None:
        weights[self.numbers] = table.ravel()[self.cells]


class Sheet:
    """Weights by [attribute, column]: the nodes' labels, or the free cells of one form of table."""

    def __init__(self, features: Matrix, free: Flags, first: int) -> None:
        """`free` marks the cells that are weights, whose numbers count from `first`."""
        self.features, self.free, self.columns = features, free, free.shape[1]
        self.sizes: Integers = free.sum(axis=1)
        self._firsts = first + starts(self.sizes)
        self.end = int(self._firsts[-1])
        cells = slice(None) if free.all() else np.flatnonzero(free)
        self.whole = Window((len(free), self.columns), cells, slice(first, self.end))

    def window(self, attributes: Integers) -> Window:
        """The rows of these attributes, which are in order."""
        if len(attributes) == len(self.free):
            return self.whole
        sizes = self.sizes[attributes]
        numbers = np.repeat(self._firsts[attributes] - starts(sizes)[:-1], sizes)
        cells = np.flatnonzero(self.free[attributes])
        return Window((len(attributes), self.columns), cells, numbers + np.arange(len(cells)))


class Parameters:
    """All the weights as one vector: the nodes' sheet, and then one for each form."""

    def __init__(self, model: GraphCRF, examples: Examples, all_possible_states: bool) -> None:
        self._model, self._names = model, (examples.attributes, examples.edge_attributes)
        self.size = size = model.hidden.cardinality
        nodes, edges = (
            np.concatenate([old, np.zeros((len(names) - len(old), *old.shape[1:]))])
            for old, names in zip((model.weights, model.edge_weights), self._names, strict=True)
        )
        features, free = examples.node_features, np.ones(nodes.shape, bool)
        if not all_possible_states:
            free = _seen(features, examples.labels, size) | (nodes != 0)
        self.sheets, start = [Sheet(features, free, 0)], [nodes[free]]
        self._forms: list[tuple[Window, Integers, Any, Any]] = []
        for form, positions in by_form(model.pairwise, examples.edge_attributes).items():
            start.append(own := free_weights(form, edges[positions]))
            features, cells = examples.edge_features[:, positions], pattern(form, size)
            self.sheets.append(Sheet(features, np.ones(own.shape, bool), self.sheets[-1].end))
            self._forms.append((self.sheets[-1].whole, positions, cells, cells.T.tocsr()))
        self.start: Floats = np.concatenate(start, axis=None)

    def edge_tables(self, weights: Floats) -> Floats:
        """By [edge attribute, cell]."""
        tables = np.empty((len(self._names[1]), self.size**2))
        for window, positions, _, transposed in self._forms:
            tables[positions] = (transposed @ window.read(weights).T).T
        return tables

    def edge_totals(self, tables: Floats) -> Floats:
        """The transpose of `edge_tables`."""
        totals = np.zeros(len(self.start))
        for window, positions, cells, _ in self._forms:
            window.write((cells @ tables[positions].T).T, totals)
        return totals

    def model(self, weights: Floats) -> GraphCRF:
        nodes, edges = self.sheets[0].whole.read(weights), self.edge_tables(weights)
        (names, links), old = self._names, self._model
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
        nodes, window = examples.node_features, self.sheets[0].whole
        if sparse.issparse(nodes):
            # A part has few of the rare attributes, and need not pay for the others.
            used, columns = np.unique(nodes.indices, return_inverse=True)
            nodes = sparse.csr_array((nodes.data, columns, nodes.indptr), (count, len(used)))
            window = self.sheets[0].window(used)
        design = Products(self, window, nodes, kinds.features, ruled_out)
        tables = Tables(np.full(count, size), layouts)
        return Part(tables, design, labels[:, None], np.ones(1))


class Products(NamedTuple):
    """The `Design` of some examples: the features of their tables, times the weights."""

    parameters: Parameters
    window: Window
    nodes: Matrix
    edges: Matrix
    ruled_out: Integers

    def logs(self, weights: Floats) -> Floats:
        nodes, edges = self.window.read(weights), self.parameters.edge_tables(weights)
        logs: Floats = np.concatenate([self.nodes @ nodes, self.edges @ edges], axis=None)
        logs[self.ruled_out] = -np.inf
        return logs

    def totals(self, counts: Floats) -> Floats:
        size = self.parameters.size
        first = self.nodes.shape[0] * size
        nodes, edges = counts[:first].reshape(-1, size), counts[first:].reshape(-1, size * size)
        totals = self.parameters.edge_totals(self.edges.T @ edges)
        self.window.write(self.nodes.T @ nodes, totals)
        return totals


def surrounded(examples: Examples) -> Flags:
    """Whether each node has a label, and so have all its neighbours."""
    known = examples.labels >= 0
    known[examples.edges[~known[examples.edges].all(axis=1)]] = False
    return known


def _seen(features: Matrix, labels: Codes, size: int) -> Flags:
    """By [attribute, label]: whether some node has both."""
    return np.asarray(abs(features).T @ (labels[:, None] == np.arange(size)).astype(float) > 0)
