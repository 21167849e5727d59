"""Which sites of a rectangle are neighbours."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from numbers import Integral

import numpy as np

from sepset.arrays import Integers
from sepset.errors import ModelError

DIRECTIONS = {"right": (0, 1), "down": (1, 0), "down and right": (1, 1), "down and left": (1, -1)}


@dataclass(frozen=True)
class Lattice:
    """Sites in row order. With `wrap`, opposite sides meet, along any axis longer than one."""

    shape: tuple[int, int]
    neighbors: int = 4
    wrap: bool = False

    def __post_init__(self) -> None:
        lengths = self.shape if isinstance(self.shape, tuple | list) else ()
        if len(lengths) != 2 or not all(isinstance(n, Integral) and n > 0 for n in lengths):
            raise ModelError(f"A grid's shape is (height, width), both from 1, not {self.shape!r}.")
        if not isinstance(self.neighbors, Integral) or self.neighbors not in (4, 8):
            raise ModelError(f"neighbors= is 4 or 8, not {self.neighbors!r}.")
        if not isinstance(self.wrap, bool | np.bool_):
            raise ModelError(f"wrap= is True or False, not {self.wrap!r}.")
        self.__dict__.update(
            shape=tuple(map(int, lengths)), neighbors=int(self.neighbors), wrap=bool(self.wrap)
        )

    @cached_property
    def edge_shapes(self) -> dict[str, tuple[int, ...]]:
        """For each direction, the rows and columns of the sites that such an edge leaves."""
        return {
            name: tuple(len(self._origins(*axis)) for axis in zip(self.shape, steps, strict=True))
            for name, steps in list(DIRECTIONS.items())[: self.neighbors // 2]
        }

    def _origins(self, length: int, step: int) -> range:
        if self.wrap and length > 1:
            return range(length)
        return range(max(-step, 0), length - max(step, 0))

    def edges(self) -> Integers:
        """Shape (edges, 2): the sites of each edge, by direction and then in row order."""
        (height, width), shapes, first = self.shape, self.edge_shapes, 0
        edges = np.empty((sum(map(prod, shapes.values())), 2), np.int64)
        for name, shape in shapes.items():
            down, right = DIRECTIONS[name]
            rows, columns = self._origins(height, down), self._origins(width, right)
            x = np.arange(columns.start, columns.stop).repeat(2)
            x[1::2] = (x[1::2] + right) % width + down * width
            part = edges[first : first + prod(shape)].reshape(len(rows), len(x))
            # Whole rows at a time, which is several times as quick as each end apart.
            np.add(np.arange(0, len(rows) * width, width)[:, None], x, out=part)
            if down and len(rows) == height:
                part[-1, 1::2] -= height * width
            first += prod(shape)
        return edges
