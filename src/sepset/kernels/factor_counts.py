"""Counting the cells that rows fall in, for a whole group of factors."""

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import kernel, unsigned


@kernel
def count_cells(
    scopes: Integers,
    shape: Integers,
    stride: int,
    codes: Codes,
    weights: Floats,
    cells: Integers,
    counts: Floats,
) -> None:
    """Add each row's weight to its cell of each factor's table, the tables being `stride` apart.

    `codes` is by variable and row. A row counts only in the factors whose variables it all fills.
    `cells` has room for a block of rows.
    """
    rows = codes.shape[1]
    for first in range(0, rows, len(cells)):
        length = min(len(cells), rows - first)
        for factor in range(len(scopes)):
            for row in range(length):
                cells[row] = 0
            for axis in range(len(shape)):
                states, size = codes[unsigned(scopes[factor, axis]), first:], shape[axis]
                for row in range(length):
                    cell, state = cells[row], states[row]
                    cells[row] = -1 if (cell | state) < 0 else cell * size + state
            table, shares = counts[factor * stride :], weights[first:]
            for row in range(length):
                if cells[row] >= 0:
                    table[unsigned(cells[row])] += shares[row]
