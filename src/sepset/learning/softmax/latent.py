"""The E-step of a hidden layer, as two matrix products.

A layer's units all meet in one clique, so elimination can save nothing on listing their joint
states. A row's log probability at each of those is a sum of one line from each table.
"""

from math import prod

import numpy as np

from sepset.arrays import Flags, Floats, starts
from sepset.data.encoded import Encoded
from sepset.inference.exact.row_groups import distinct_rows
from sepset.learning.tables import Tables
from sepset.resources import in_threads, stop_if_abandoned

_MOST_TIMES_A_CLIQUE = 8
_MOST_LINES_FOR_A_TABLE = 8
_CELLS_IN_A_BLOCK, _MOST_TASKS = 1 << 16, 4
_RULED_OUT = -1e290
"""In place of -inf, which a product with zero would turn to NaN."""


class LatentStates:
    """`barren` flags the empty cells that need no sum; all others must be in empty columns."""

    @staticmethod
    def suits(tables: Tables, data: Encoded, barren: Flags, memory: float) -> bool:
        latent, sizes = data.codes.max(axis=1) < 0, data.variables.cardinalities
        if not latent.any() or ((data.codes < 0) & ~barren)[~latent].any():
            return False
        states = prod(sizes[latent].tolist())
        clique = max(prod(sizes[f[latent[f]]].tolist()) for f in tables.positions)
        lines = sum(prod(sizes[f[~latent[f]]].tolist()) for f in tables.positions)
        return bool(
            states <= _MOST_TIMES_A_CLIQUE * clique
            and lines <= _MOST_LINES_FOR_A_TABLE * len(sizes)
            and 8 * lines * (data.codes.shape[1] + (3 + 2 * _MOST_TASKS) * states) <= memory / 2
        )

    def __init__(self, tables: Tables, data: Encoded, barren: Flags) -> None:
        latent, sizes = data.codes.max(axis=1) < 0, data.variables.cardinalities
        idle = barren if data.intervened is None else barren | data.intervened
        weights = np.ones(idle.shape[1]) if data.weights is None else data.weights
        # Without its table, a latent variable counts once for each of its states.
        self._excess = float(np.log(sizes[latent]) @ idle[latent] @ weights)
        grid = np.zeros((len(sizes), prod(sizes[latent].tolist())), np.int64)
        grid[latent] = np.indices(sizes[latent].tolist()).reshape(latent.sum(), -1)
        chosen, parts = np.zeros(idle.shape, np.int32), []
        places = tables.split(np.arange(float(tables.size)))
        for line, family, own in zip(chosen, tables.positions, places, strict=True):
            cube = own.reshape(sizes[family])
            offsets = np.ravel_multi_index(tuple(grid[family]), cube.shape)
            firsts = cube[tuple(0 if hidden else slice(None) for hidden in latent[family])]
            parts.append(np.reshape(firsts, (-1, 1)) + offsets)
            for variable in family[~latent[family]].tolist():
                line[:] = line * sizes[variable] + data.codes[variable]
        self._entries = np.concatenate(parts).astype(np.int64)
        chosen += starts(np.array([len(part) for part in parts]))[:-1, None]
        chosen, self._weights = distinct_rows(np.where(idle, -1, chosen), weights)
        marks = np.zeros((len(self._weights), len(self._entries) + 1))
        marks[np.arange(len(marks)), chosen] = 1
        self._marks = marks[:, :-1]
        length = max(16, _CELLS_IN_A_BLOCK // grid.shape[1])
        blocks = [slice(first, first + length) for first in range(0, len(marks), length)]
        self._tasks = [blocks[task::_MOST_TASKS] for task in range(min(len(blocks), _MOST_TASKS))]

    def expect(self, logs: Floats) -> tuple[Floats, float]:
        """From the logs of the tables' entries, their expected counts and the log-likelihood."""
        lines = np.maximum(logs, _RULED_OUT)[self._entries]

        @np.errstate(under="ignore")
        def of_blocks(blocks: list[slice]) -> tuple[Floats, float]:
            counts, total = np.zeros(lines.shape), 0.0
            for rows in blocks:
                stop_if_abandoned()
                joint = self._marks[rows] @ lines
                if (peaks := joint.max(axis=1)).min() <= _RULED_OUT:
                    return counts, -np.inf
                joint -= peaks[:, None]
                masses = np.exp(joint, out=joint).sum(axis=1)
                counts += (self._marks[rows].T * (self._weights[rows] / masses)) @ joint
                total += self._weights[rows] @ (peaks + np.log(masses))
            return counts, total

        counts, totals = zip(*in_threads(of_blocks, self._tasks), strict=True)
        flat = np.bincount(self._entries.ravel(), np.ravel(sum(counts)), len(logs))
        return flat.astype(float), sum(totals) - self._excess
