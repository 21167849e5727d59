"""Tables whose rows are the steps of one sequence or of several."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from sepset.arrays import Integers, starts
from sepset.data.dataset import Dataset
from sepset.data.encoded import Encoded, encode
from sepset.data.frames import Rows
from sepset.data.headings import headings_of, require_columns
from sepset.errors import DataError
from sepset.variables import Variables

SEQUENCE = "sequence"


class Series(NamedTuple):
    """The rows as they were given, and how they fall into sequences."""

    rows: Encoded
    order: Integers
    """The rows of each sequence in turn."""
    bounds: Integers
    keys: pd.Index
    """What each sequence is called."""

    def codes_for(self, variables: Variables) -> Integers:
        """By [step, variable], sequence after sequence; -1 where nothing was seen."""
        codes = np.full((len(self.order), len(variables)), -1)
        codes[:, variables.indices(self.rows.variables)] = self.rows.codes[:, self.order].T
        return codes

    def in_given_order(self, by_step: np.ndarray) -> np.ndarray:
        restored = np.empty_like(by_step)
        restored[self.order] = by_step
        return restored


def encode_series(
    rows: Rows, variables: Variables | None, columns: Iterable[str] | None, by: str | None
) -> Series:
    """Encode a table of steps in order, or a list of such tables.

    A table holds several sequences if it has a column or an index level named `by`, which by
    default is "sequence". `variables` and `columns` are as for `encode`.
    """
    lengths = None
    if isinstance(rows, list | tuple) and not all(map(_is_step, rows)):
        if by is not None:
            raise DataError("by= is for one table; each item of a list is a sequence already.")
        rows, lengths = _joined(list(rows))
    dataset = rows if isinstance(rows, Dataset) else Dataset(_with_a_column(rows, variables))
    data = encode(dataset, variables, columns)
    if data.weights is not None or data.intervened is not None:
        raise DataError("The steps of a sequence take neither weights nor interventions.")
    if lengths is not None:
        numbers = np.repeat(np.arange(len(lengths)), lengths)
        keys: pd.Index = pd.RangeIndex(len(lengths))
        steps = np.arange(len(numbers)) - starts(lengths)[numbers]
        index = pd.MultiIndex.from_arrays([numbers, steps], names=[SEQUENCE, "step"])
        data = replace(data, index=index, source=dataset.frame.set_axis(index))
    else:
        numbers, keys = _numbered(dataset.frame, by)
    bounds = starts(np.bincount(numbers, minlength=len(keys)))
    return Series(data, np.argsort(numbers, kind="stable"), bounds, keys.rename(by or SEQUENCE))


def _is_step(item: object) -> bool:
    return isinstance(item, Mapping) and not any(map(np.ndim, item.values()))


def _with_a_column(rows: Rows, variables: Variables | None) -> Rows:
    """Steps at which nothing was seen are steps all the same."""
    if isinstance(rows, list | tuple) and variables and not any(rows):
        return {next(iter(variables)): [None] * len(rows)}
    return list(rows) if isinstance(rows, tuple) else rows


def _joined(tables: list[Rows]) -> tuple[Rows, Integers]:
    """One table, since each costs far more to encode than its few rows do."""
    if all(isinstance(each, list) and all(map(_is_step, each)) for each in tables):
        return list(chain.from_iterable(tables)), np.array([*map(len, tables)])
    if any(isinstance(each, Dataset) for each in tables):
        raise DataError("Put all the sequences in one Dataset, and name their column with by=.")
    frames = [each if isinstance(each, pd.DataFrame) else Dataset(each).frame for each in tables]
    return pd.concat(frames, ignore_index=True), np.array([*map(len, frames)])


def _numbered(frame: pd.DataFrame, by: str | None) -> tuple[Integers, pd.Index]:
    level = by or SEQUENCE
    if level in frame.index.names:
        cells: pd.Index = frame.index.get_level_values(level)
    elif by is None and SEQUENCE not in headings_of(frame):
        return np.zeros(len(frame), np.int64), pd.RangeIndex(1)
    else:
        require_columns([level], headings_of(frame), " for by=")
        cells = pd.Index(frame[headings_of(frame)[level]])
    numbers, keys = cells.factorize()
    if (numbers < 0).any():
        raise DataError(f"Row {np.argmin(numbers):,} has no {level!r}, so it is in no sequence.")
    return numbers.astype(np.int64), pd.Index(keys)
