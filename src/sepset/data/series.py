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
from sepset.data.sequences import SEQUENCE, Grouping, alone
from sepset.errors import DataError, EvidenceError
from sepset.variables import Variables


class Series(NamedTuple):
    """The rows as they were given, and how they fall into sequences."""

    rows: Encoded
    grouping: Grouping

    def codes_for(self, variables: Variables) -> Integers:
        """By [step, variable], sequence after sequence; -1 where nothing was seen."""
        order = self.grouping.order
        codes = np.full((len(order), len(variables)), -1)
        codes[:, variables.indices(self.rows.variables)] = self.rows.codes[:, order].T
        return codes


def encode_series(
    rows: Rows, variables: Variables | None, columns: Iterable[str] | None, by: str | None
) -> Series:
    """Encode a table of steps in order, or a list of such tables.

    A table holds several sequences if it has a column or an index level named `by`, which by
    default is "sequence" or the outer of two levels. `variables` and `columns` are as for `encode`.
    """
    columns = None if columns is None else list(columns)
    lengths, modelled = None, SEQUENCE in (variables or columns or ())
    if isinstance(rows, list | tuple) and not all(map(_is_step, rows)):
        if by is not None:
            raise DataError("by= is for one table; each item of a list is a sequence already.")
        rows, lengths = _joined(list(rows), modelled)
    dataset = rows if isinstance(rows, Dataset) else Dataset(_with_a_column(rows, variables))
    data = encode(dataset, variables, columns)
    if data.weights is not None or data.intervened is not None:
        raise DataError("The steps of a sequence take neither weights nor interventions.")
    if lengths is not None:
        numbers, bounds = np.repeat(np.arange(len(lengths)), lengths), starts(lengths)
        steps = np.arange(len(numbers)) - bounds[numbers]
        index = pd.MultiIndex.from_arrays([numbers, steps], names=[SEQUENCE, "step"])
        data = replace(data, index=index, source=dataset.frame.set_axis(index))
        keys = pd.RangeIndex(len(lengths), name=SEQUENCE)
        return Series(data, Grouping(np.arange(len(numbers)), bounds, keys))
    return Series(data, _grouping(dataset.frame, by, modelled))


def encode_one(rows: Rows, variables: Variables) -> Series:
    """The same where a single sequence is wanted."""
    series = encode_series(rows, variables, None, None)
    if (count := len(series.grouping.keys)) != 1:
        raise EvidenceError(
            f"This takes one sequence, not {count:,}. For many, use predict_proba, predict, "
            "impute or log_likelihood."
        )
    return series


def _is_step(item: object) -> bool:
    return isinstance(item, Mapping) and not any(map(np.ndim, item.values()))


def _with_a_column(rows: Rows, variables: Variables | None) -> Rows:
    """Steps at which nothing was seen are steps all the same."""
    if isinstance(rows, list | tuple) and variables and not any(rows):
        return {next(iter(variables)): [None] * len(rows)}
    return list(rows) if isinstance(rows, tuple) else rows


def _joined(tables: list[Rows], modelled: bool) -> tuple[Rows, Integers]:
    """One table, since each costs far more to encode than its few rows do."""
    if all(isinstance(each, list) and all(map(_is_step, each)) for each in tables):
        return list(chain.from_iterable(tables)), np.array([*map(len, tables)])
    if any(isinstance(each, Dataset) for each in tables):
        raise DataError("Put all the sequences in one Dataset, and name their column with by=.")
    frames = [each if isinstance(each, pd.DataFrame) else Dataset(each).frame for each in tables]
    frames = frames if modelled else [*map(alone, frames)]
    return pd.concat(frames, ignore_index=True), np.array([*map(len, frames)])


def _grouping(frame: pd.DataFrame, by: str | None, modelled: bool) -> Grouping:
    """`modelled` says that a column named "sequence" is a variable, and so no key by default."""
    level = by or SEQUENCE
    if level in frame.index.names:
        return Grouping.by(frame.index.get_level_values(level))
    if by is not None or (SEQUENCE in headings_of(frame) and not modelled):
        require_columns([level], headings_of(frame), " for by=")
        return Grouping.by(pd.Index(frame[headings_of(frame)[level]], name=level))
    if frame.index.nlevels == 2:
        return Grouping.by(frame.index.get_level_values(0))
    whole = np.array([0, len(frame)])
    return Grouping(np.arange(len(frame)), whole, pd.RangeIndex(1, name=SEQUENCE))
