"""A CRF given some examples, as a factor graph over their labels."""

import numpy as np

from sepset.arrays import Floats
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.models.factor_graph import FactorGraph
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_examples import Examples
from sepset.models.grid import Grid
from sepset.models.nodes import Nodes
from sepset.models.sites import Sites
from sepset.resources import one_blas_thread, require_memory


def lowered(
    model: GraphCRF, examples: Examples, memory: float, pinned: bool = False
) -> FactorGraph:
    """A `Grid` for one image whose edges all weigh one table. If `pinned`, labels become zeros."""
    states, count = model.hidden.states, len(examples.labels)
    lattice = examples.graphs[0].lattice if len(examples) == 1 else None
    require_memory(8 * count * len(states), memory, "The nodes' scores", "use smaller examples")
    with one_blas_thread():
        scores = examples.node_features @ model.weights
        edges = _edge_groups(model, examples, memory)
    if pinned:
        labels = examples.labels[:, None]
        scores[(labels >= 0) & (labels != np.arange(len(states)))] = -np.inf
    if lattice and len(edges) == 1 and isinstance(only := edges[0], WeightedGroup):
        return Grid(lattice, states, scores.reshape(*lattice.shape, -1), only.logs, only.weights)
    nodes = FactorGroup.of_checked_logs(np.arange(count)[:, None], scores)
    variables = Sites(lattice.shape, states) if lattice else Nodes(count, states)
    return FactorGraph([nodes, *edges], variables)


def _edge_groups(model: GraphCRF, examples: Examples, memory: float) -> list[FactorGroup]:
    if not len(examples.edges):
        return []
    size = model.hidden.cardinality
    tables = model.edge_weights.reshape(-1, size * size)
    if (common := _common_table(tables)) is not None:
        weights = examples.edge_features @ common[1]
        weights = weights[:1] if (weights == weights[0]).all() else weights
        return [WeightedGroup(examples.edges, common[0].reshape(size, size), weights)]
    kinds = examples.edge_kinds()
    needed = 8 * kinds.features.shape[0] * size * size
    require_memory(needed, memory, "The edges' tables", 'use pairwise="potts"')
    logs = np.split((kinds.features @ tables).reshape(-1, size, size), len(kinds.groups))
    return list(map(FactorGroup.of_checked_logs, kinds.groups, logs))


def _common_table(tables: Floats) -> tuple[Floats, Floats] | None:
    """The one of which all are multiples, if there is one; and those multiples."""
    used = np.asarray(tables.any(axis=1))
    if used.sum() <= 1:
        return tables.sum(axis=0), used.astype(np.float64)
    first = tables[used.argmax()]
    cell = np.abs(first).argmax()
    table, multiples = first / first[cell], tables[:, cell]
    return (table, multiples) if (np.outer(multiples, table) == tables).all() else None
