"""The Ising and Potts models, on a grid or on any graph."""

from collections.abc import Iterable, Mapping
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Floats
from sepset.errors import ModelError, TooLargeError, counted, listing
from sepset.factors.entries import as_floats
from sepset.factors.group import FactorGroup, WeightedGroup, check_weights
from sepset.graphs.graph import Edge
from sepset.graphs.undirected import UndirectedGraph
from sepset.models.factor_graph import FactorGraph
from sepset.models.grid import Grid, Weights, edge_weights
from sepset.models.lattice import Lattice
from sepset.resources import memory_budget, readable_bytes
from sepset.variables import Label, Variable, Variables

Layout = tuple[int, int] | UndirectedGraph
Coupling = Weights | Mapping[Edge, float]
Field = ArrayLike | Mapping[str, Any]

_SPINS = np.array([-1.0, 1.0])


def ising(
    sites: Layout,
    coupling: Coupling = 1.0,
    field: Field = 0.0,
    *,
    neighbors: int = 4,
    wrap: bool = False,
) -> FactorGraph:
    """P(s) proportional to exp(sum of coupling * s s' + sum of field * s), for spins -1 and 1.

    `sites` is a grid's (height, width), or an `UndirectedGraph`. On a grid, `coupling` is given as
    `grid` takes its weights, and `field` is a number or an array of the grid's shape. On a graph,
    each is a number, or a mapping by edge or by name; a node that is left out has no field.

    >>> ising((64, 64), 0.44, wrap=True)
    <Grid: 64 x 64 sites with the states -1, 1, 4 neighbours, wrapped>
    """
    layout = _layout(sites, neighbors, wrap)
    _require_room(layout, 2)
    log_unary = _for_each_site(layout, field, ())[..., None] * _SPINS
    return _model(layout, [-1, 1], log_unary, np.outer(_SPINS, _SPINS), coupling)


def potts(
    sites: Layout,
    states: int | Iterable[Label],
    coupling: Coupling = 1.0,
    field: Field = 0.0,
    *,
    neighbors: int = 4,
    wrap: bool = False,
) -> FactorGraph:
    """P(x) proportional to exp(sum of coupling over the edges that agree + sum of field[x]).

    `states` is their number, or their labels. The rest is as for `ising`, except that the field has
    a number for each state, in order: the same at every site, or with a last axis for the states.

    >>> potts(UndirectedGraph([("a", "b"), ("b", "c")]), ["red", "green", "blue"], -2.0)
    <FactorGraph: 3 variables ('a', 'b', 'c'), 5 factors in 2 groups>
    """
    layout = _layout(sites, neighbors, wrap)
    if isinstance(states, Integral):
        _require_room(layout, max(int(states), 0))
    labels = Variable("site", range(states) if isinstance(states, Integral) else states).states  # type: ignore[arg-type]
    _require_room(layout, len(labels))
    log_unary = _for_each_site(layout, field, (len(labels),))
    return _model(layout, labels, log_unary, np.eye(len(labels)), coupling)


def _layout(sites: Layout, neighbors: int, wrap: bool) -> Lattice | UndirectedGraph:
    if isinstance(sites, tuple | list):
        return Lattice(sites, neighbors, wrap)
    if not isinstance(sites, UndirectedGraph):
        raise ModelError(
            f"The sites are a (height, width) or an UndirectedGraph, not a {type(sites).__name__}."
        )
    if neighbors != 4 or wrap:
        raise ModelError("neighbors= and wrap= are for a grid; a graph has its own edges.")
    return sites


def _require_room(layout: Lattice | UndirectedGraph, states: int) -> None:
    sites = prod(layout.shape) if isinstance(layout, Lattice) else len(layout.nodes)
    if (needed := 2 * 8 * states * (sites + states)) > memory_budget():
        raise TooLargeError(
            f"A model of {counted(sites, 'site')} with {counted(states, 'state')} needs "
            f"{readable_bytes(needed)}. Use fewer sites or states."
        )


def _for_each_site(layout: Lattice | UndirectedGraph, field: Field, own: tuple[int, ...]) -> Floats:
    """The field with the axes of the sites, and then its `own`."""

    def checked(values: Any, *shapes: tuple[int, ...]) -> Floats:
        array = as_floats(values, lambda: "The field")
        if array.shape not in ((), *shapes):
            wanted = "".join(f" or an array of shape {shape}" for shape in shapes if shape)
            raise ModelError(
                f"The field is a number{wanted}, not of shape {array.shape}. On a graph, a mapping "
                "by name gives each node its own."
            )
        return np.broadcast_to(array, shapes[-1])

    if isinstance(layout, Lattice):
        if isinstance(field, Mapping):
            raise ModelError("On a grid the field is a number or an array, not a mapping.")
        return checked(field, own, (*layout.shape, *own))
    if not isinstance(field, Mapping):
        return np.broadcast_to(checked(field, own), (len(layout.nodes), *own))
    for name in field:
        layout.neighbors(name)
    fields = [checked(field.get(name, 0.0), own) for name in layout.nodes]
    return np.reshape(fields, (len(layout.nodes), *own))


def _model(
    layout: Lattice | UndirectedGraph,
    states: Iterable[Label],
    log_unary: Floats,
    log_pairwise: Floats,
    coupling: Any,
) -> FactorGraph:
    if isinstance(layout, Lattice):
        weights = edge_weights(layout, coupling, "coupling")
        return Grid(layout, states, log_unary, log_pairwise, weights)
    variables = Variables(Variable(name, states) for name in layout.nodes)
    ends = np.array([variables.positions[name] for edge in layout.edges for name in edge], np.int64)
    # One field for all is one table, which a fit keeps shared.
    alike = len(log_unary) and (log_unary == log_unary[0]).all()
    nodes = FactorGroup(
        np.arange(len(variables))[:, None], log_unary[: 1 if alike else None], log=True
    )
    check_weights(log_pairwise, weights := _for_each_edge(layout, coupling))
    edges = WeightedGroup(ends.reshape(-1, 2), log_pairwise, weights)
    return FactorGraph([nodes, edges], variables)


def _for_each_edge(graph: UndirectedGraph, coupling: Any) -> Floats:
    values = [coupling]
    if isinstance(coupling, Mapping):
        keys = [edge if edge in coupling else edge[::-1] for edge in graph.edges]
        if missing := [key[::-1] for key in keys if key not in coupling]:
            raise ModelError(f"The coupling has no number for the edges {listing(missing)}.")
        if extra := sorted(coupling.keys() - keys, key=repr):
            raise ModelError(f"The coupling names {listing(extra)}: no edge, or one named twice.")
        values = [coupling[key] for key in keys]
    weights = as_floats(values, lambda: "The coupling")
    if weights.ndim != 1:
        raise ModelError("On a graph the coupling is a number, or a mapping from edges to numbers.")
    return weights
