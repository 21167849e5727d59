"""Users' rows as the values of a Boltzmann machine's units."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from sepset.arrays import Flags, Floats, Integers, Records
from sepset.errors import DataError, counted, listing
from sepset.resources import in_threads, stop_if_abandoned

_MOST_ROWS_IN_A_BLOCK, _MOST_CELLS_IN_A_BLOCK = 256, 1 << 20
GREATEST_VALUE = 1e30
_ROUNDING = 1e-6
"""Scaling a column to end at 1 may leave it a little beyond."""


class UnitRows:
    """A column for each unit, with NaN for an empty cell.

    The columns of an array or a sparse matrix are the units in order, and those of any other table
    are found by name, unless they are merely numbered. Without `names`, all columns are units.
    `others` names binary units that a table may have too; if it has, they follow in `names`.
    """

    def __init__(
        self,
        rows: Any,
        names: Sequence[str] | None,
        gaussian: bool = False,
        others: Sequence[str] = (),
    ) -> None:
        self.frame: Any = None
        self.weights: Floats | None = None
        self.names, self._single = tuple(names or ()), False
        self.values: Any = _matrix(rows)
        """As they came, if they were numbers: of any type, and perhaps sparse."""
        if self.values is None:
            self._read_table(rows, names, others)
        elif self.values.ndim == 1 and names:
            self.values, self._single = self.values.reshape(1, -1), True
        shape = self.values.shape
        if names is None and len(shape) == 2 and not self.names:
            self.names = tuple(f"v{unit}" for unit in range(shape[1]))
        if shape[1:] != (len(self.names),) or not self.names:
            wanted = f"each of {counted(len(names), 'unit')}" if names else "each unit"
            raise DataError(f"The rows need a column for {wanted}, not the shape {shape}.")
        self._real = len(names or self.names) * gaussian
        self._clipped: Flags | None = None
        self.has_gaps = self._check_range()

    def _read_table(self, rows: Any, names: Sequence[str] | None, others: Sequence[str]) -> None:
        # Opening a file of a model should not wait for pandas.
        from sepset.data.columns import as_numbers
        from sepset.data.dataset import Dataset
        from sepset.data.headings import headings_of, selected_names
        from sepset.variables import Variable, Variables

        self._single = isinstance(rows, Mapping) and all(np.ndim(v) == 0 for v in rows.values())
        if hasattr(rows, "iloc") and rows.ndim == 1:
            rows, self._single = rows.to_frame().T, True
        elif self._single:
            rows = [rows]
        table = rows if isinstance(rows, Dataset) else Dataset(rows)
        if table.intervened(table.columns) is not None:
            raise DataError("An undirected model names no causes; leave out interventions=.")
        present, headings = table.columns, headings_of(table.frame)
        if present == [*map(str, range(len(names or present)))] and not {*present} & {*self.names}:
            self.names = self.names or tuple(f"v{unit}" for unit in present)
            headings = dict(zip(self.names, map(headings.__getitem__, present), strict=True))
            present = list(self.names)
        known = names and Variables(Variable(name, (0, 1)) for name in (*names, *others))
        found = selected_names(present, known or None, None)
        self.names = (self.names or tuple(found)) + tuple(others) * bool({*found} & {*others})
        self.frame, self.weights = table.frame, table.weights
        self.headings = {name: headings[name] for name in found}
        columns = np.full((len(self.names), len(table)), np.nan)
        for column, name in zip(columns, self.names, strict=True):
            if name in self.headings:
                column[:] = as_numbers(table.frame[self.headings[name]], table.marks)
        self.values = np.ascontiguousarray(columns.T)

    def _check_range(self) -> bool:
        """Whether any cell is empty."""
        cells = self.values if isinstance(self.values, np.ndarray) else self.values.data
        least, most = float(cells.min(initial=0)), float(cells.max(initial=0))
        if not (least >= 0 and most <= 1):
            real = np.arange(len(self.names)) < self._real
            self.refuse(
                lambda v: np.where(
                    real, np.abs(v) > GREATEST_VALUE, np.abs(v - 0.5) > 0.5 + _ROUNDING
                ),
                "A Gaussian unit takes finite numbers within 1e30, and a binary one 0 to 1."
                if self._real
                else "A binary unit takes 0 to 1; scale the values, as MinMaxScaler(clip=True) "
                "does, or use Gaussian units.",
            )
            self._clipped = ~real
        return least != least

    def refuse(self, faults: Callable[[Floats], Any], advice: str) -> None:
        """Raise for the first cell that is flagged."""
        for rows in self.blocks():
            block = self.dense(rows)
            if (flags := faults(block)).any():
                row, unit = np.argwhere(flags)[0].tolist()
                value = "empty" if np.isnan(block[row, unit]) else block[row, unit]
                where = self.label(rows.start + row)
                raise DataError(f"{self.names[unit]!r} is {value} in row {where!r}. {advice}")

    def complete(self) -> Self:
        """These rows, unless a cell is empty."""
        if self.frame is not None and (absent := [n for n in self.names if n not in self.headings]):
            raise DataError(f"The table has no column for {listing(absent)}.")
        if self.has_gaps:
            self.refuse(np.isnan, "This needs every unit; impute fills in empty cells.")
        return self

    def label(self, row: int) -> object:
        return row if self.frame is None else self.frame.index[[row]].tolist()[0]

    def blocks(self, count: int | None = None) -> list[slice]:
        """Runs of the rows, or of so many, which are small even when dense."""
        step = min(_MOST_ROWS_IN_A_BLOCK, 1 + _MOST_CELLS_IN_A_BLOCK // len(self.names))
        total = len(self) if count is None else count
        return [slice(first, min(first + step, total)) for first in range(0, total, step)]

    def dense(self, rows: slice | Integers = slice(None), kind: Any = np.float64) -> Records:
        """Some of the rows. They may be a view of the user's array."""
        block = self.values[rows]
        block = block if isinstance(block, np.ndarray) else block.toarray()
        if self._clipped is not None and self._clipped.any():
            block = np.where(self._clipped, block.clip(0, 1), block)
        return np.ascontiguousarray(block, kind)

    def map(self, work: Callable[[Floats], Floats], columns: Sequence[str] | None = None) -> Any:
        """A number for each row, or these columns, computed by blocks and in the rows' own form."""
        return self.like(self.in_blocks(work, columns), columns)

    def in_blocks(
        self, work: Callable[[Floats], Floats], columns: Sequence[str] | None = None
    ) -> Floats:
        result = np.empty(len(self) if columns is None else (len(self), len(columns)))

        def fill(rows: slice) -> None:
            stop_if_abandoned()
            result[rows] = work(self.dense(rows))

        in_threads(fill, self.blocks())
        return result

    def like(self, result: Records, columns: Sequence[str] | None = None) -> Any:
        """A result by row, labelled if the rows were, and without that axis for a single row."""
        if self._single and columns is None:
            return result.item()
        if self.frame is None:
            return result[0] if self._single else result
        import pandas as pd

        if columns is None:
            return pd.Series(result, self.frame.index)
        frame = pd.DataFrame(result, self.frame.index, list(columns), copy=False)
        return frame.iloc[0] if self._single else frame

    def __len__(self) -> int:
        return int(self.values.shape[0])


def _matrix(rows: Any) -> Any:
    """The rows as numbers whose columns have no names, or None for a table."""
    if hasattr(rows, "tocsr"):
        matrix = rows.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix
    listed = isinstance(rows, list | tuple) and not (rows and isinstance(rows[0], Mapping))
    if not listed and not (isinstance(rows, np.ndarray) and rows.dtype.names is None):
        return None
    if isinstance(rows, np.ma.MaskedArray):
        return np.ma.filled(rows.astype(np.float64), np.nan)
    try:
        array = np.asarray(rows)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"they are of the type {array.dtype}")
        return array.astype(np.float64) if array.dtype.kind == "O" else array
    except (TypeError, ValueError) as error:
        raise DataError(f"The rows must be real numbers, as many in each: {error}") from None
