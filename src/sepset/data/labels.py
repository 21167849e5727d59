"""The labels of tagged sequences."""

from collections.abc import Iterable, Mapping, Set, Sized
from itertools import chain
from typing import Any

import numpy as np

from sepset.arrays import Integers
from sepset.errors import DataError
from sepset.variables import Label

_WANTED = "A sequence's labels are a list of strings, integers or None"


def listed_labels(labels: Any, number: int) -> Any:
    """Those of the sequence of this number, as a list. A masked one is None."""
    if type(labels) is list:
        return labels
    # Going through these gives keys or headings, or uses them up.
    if (
        isinstance(labels, Mapping | Set)
        or hasattr(labels, "columns")
        or not isinstance(labels, Sized)
    ):
        raise DataError(f"{_WANTED}; those of sequence {number:,} are a {type(labels).__name__}.")
    return np.atleast_1d(labels).tolist() if isinstance(labels, np.ndarray) else list(labels)  # type: ignore[call-overload]


def distinct_labels(sequences: Iterable[Any]) -> tuple[Integers, list[Any]]:
    """End to end, the number of each label among the distinct ones, or -1 for none; and those."""
    import pandas as pd

    try:
        numbers, distinct = pd.factorize(np.fromiter(chain.from_iterable(sequences), object))
    except TypeError:
        raise DataError(f"{_WANTED}.") from None
    return numbers, distinct.tolist()


def labels_in(sequences: Iterable[Any]) -> list[Label]:
    """Each label once, in order of appearance. None, NaN and pandas's NA are unknown labels."""
    listed = [listed_labels(each, number) for number, each in enumerate(sequences)]
    if not (found := distinct_labels(listed)[1]):
        raise DataError("No step has a label, so there is nothing to learn from or to score.")
    # A gap turns a column of integers into floats.
    return [int(x) if isinstance(x, float | np.floating) and x.is_integer() else x for x in found]
