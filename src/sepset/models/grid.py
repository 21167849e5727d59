"""Models of images and lattices, held as a few arrays."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Floats
from sepset.errors import ModelError, counted, listing
from sepset.factors.entries import as_floats, check_entries, has_index
from sepset.factors.group import FactorGroup, WeightedGroup, check_weights
from sepset.models.factor_graph import FactorGraph
from sepset.models.lattice import Lattice
from sepset.models.sites import Sites
from sepset.variables import Label

Weights = float | Sequence[ArrayLike] | Floats


class Grid(FactorGraph):
    """A factor graph on the sites of a lattice, as `grid`, `ising` and `potts` make it."""

    variables: Sites
    lattice: Lattice
    log_unary: Floats
    """Shape (height, width, states)."""
    log_pairwise: Floats
    """By [the state of an edge's first site, that of its second]."""
    weights: Floats
    """One for all the edges, or one for each of `lattice.edges()`."""

    def __init__(
        self,
        lattice: Lattice,
        states: Iterable[Label],
        log_unary: ArrayLike,
        log_pairwise: ArrayLike,
        weights: ArrayLike,
    ) -> None:
        sites, edges = Sites(lattice.shape, states), sum(map(prod, lattice.edge_shapes.values()))
        size = len(sites.states)
        unary = _checked(log_unary, "log_unary", (*lattice.shape, size))
        pairwise = _checked(log_pairwise, "log_pairwise", (size, size))
        factors = as_floats(weights, lambda: "weights")
        if factors.shape not in ((1,), (edges,)):
            raise ModelError(f"The grid has {edges:,} edges, but weights of shape {factors.shape}.")
        check_weights(pairwise, factors)
        self._set(
            variables=sites,
            lattice=lattice,
            log_unary=unary,
            log_pairwise=pairwise,
            weights=factors,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width."""
        return self.lattice.shape

    @cached_property
    def groups(self) -> tuple[FactorGroup, ...]:  # type: ignore[override]
        logs = self.log_unary.reshape(len(self.variables), -1)
        sites = FactorGroup.of_checked_logs(np.arange(len(logs))[:, None], logs)
        return sites, WeightedGroup(self.lattice.edges(), self.log_pairwise, self.weights)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Grid):
            return NotImplemented
        arrays = "log_unary", "log_pairwise", "weights"
        return (self.lattice, self.variables) == (other.lattice, other.variables) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in arrays
        )

    def __hash__(self) -> int:
        return hash(self.lattice)

    def __repr__(self) -> str:
        return (
            f"<Grid: {self.shape[0]:,} x {self.shape[1]:,} sites with the states "
            f"{listing(self.variables.states, 6)}, {self.lattice.neighbors} neighbours"
            f"{', wrapped' * self.lattice.wrap}>"
        )


def grid(
    log_unary: ArrayLike,
    log_pairwise: ArrayLike,
    *,
    weights: Weights = 1.0,
    neighbors: int = 4,
    wrap: bool = False,
    states: Iterable[Label] | None = None,
) -> Grid:
    """P(x) proportional to exp(sum of log_unary[site, x] + sum of weight * log_pairwise[x, x']).

    `log_unary` is height x width x states, and `log_pairwise` states x states, with the left or
    upper site first. `weights` is one number, or has an item for each direction: right, down, and
    with 8 `neighbors` down-right and down-left. An item is a number, or an array with one for each
    site that such an edge leaves. The states are 0, 1, ... unless `states` labels them.

    >>> image = grid(np.zeros((480, 640, 2)), np.eye(2))
    >>> image, image.variables["x7_3"]
    (<Grid: 480 x 640 sites with the states 0, 1, 4 neighbours>, Variable('x7_3', [0, 1]))
    """
    # An array is copied once, by the model.
    is_array = isinstance(log_unary, np.ndarray)
    unary = np.asarray(log_unary) if is_array else as_floats(log_unary, lambda: "log_unary")
    if unary.ndim != 3 or not unary.size:
        raise ModelError(f"log_unary is height x width x states, not of shape {unary.shape}.")
    lattice = Lattice((unary.shape[0], unary.shape[1]), neighbors, wrap)
    labels = range(unary.shape[2]) if states is None else states
    return Grid(lattice, labels, unary, log_pairwise, edge_weights(lattice, weights, "weights"))


def edge_weights(lattice: Lattice, weights: Weights, argument: str) -> Floats:
    """One weight for all the edges, or one for each, from an item for each direction."""
    shapes = lattice.edge_shapes
    if isinstance(weights, Mapping | Set | str | bytes) or has_index(weights):
        raise ModelError(
            f"On a grid, {argument}= takes one number, or a list with an item for each direction "
            f"({', '.join(shapes)}), not a {type(weights).__name__}."
        )
    if not np.iterable(weights):
        return as_floats([weights], lambda: argument)
    items = [as_floats(item, lambda: f"An item of {argument}") for item in weights]
    if len(items) != len(shapes) or any(
        item.shape not in ((), shape) for item, shape in zip(items, shapes.values(), strict=True)
    ):
        wanted = ", ".join(f"{shape} for {name}" for name, shape in shapes.items())
        raise ModelError(
            f"{argument}= takes one number, or a number or an array for each direction, of shape "
            f"{wanted}; not shapes {listing([item.shape for item in items], 4)}."
        )
    parts = map(np.broadcast_to, items, shapes.values())
    return np.concatenate(list(parts), axis=None)


def _checked(logs: ArrayLike, argument: str, shape: tuple[int, ...]) -> Floats:
    array = as_floats(logs, lambda: argument)
    if array.shape != shape:
        states = counted(shape[-1], "state")
        raise ModelError(f"With {states}, {argument} needs shape {shape}, not {array.shape}.")

    def place(cell: int) -> str:
        return f"{argument}{[int(index) for index in np.unravel_index(cell, shape)]}"

    check_entries(array, True, place)
    return array
