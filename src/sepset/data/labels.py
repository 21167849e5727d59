"""The labels of tagged sequences."""

from collections.abc import Iterable, Mapping, Set, Sized
from itertools import chain
from typing import Any

import numpy as np

from sepset.errors import DataError
from sepset.variables import Label

_WANTED = "A sequence's labels are a list of strings, integers or None"


def labels_in(sequences: Iterable[Any]) -> list[Label]:
    """Each label once, in order of appearance. None, NaN and pandas's NA are unknown labels."""
    import pandas as pd

    for number, each in enumerate(listed := list(sequences)):
        # Going through these gives keys or headings, or uses them up.
        if type(each) is not list and (
            isinstance(each, Mapping | Set)
            or hasattr(each, "columns")
            or not isinstance(each, Sized)
        ):
            raise DataError(f"{_WANTED}; those of sequence {number:,} are a {type(each).__name__}.")
    try:
        distinct = dict.fromkeys(chain.from_iterable(listed))
    except TypeError:
        raise DataError(f"{_WANTED}.") from None
    if not (found := [each for each in distinct if not pd.isna(each)]):
        raise DataError("No step has a label, so there is nothing to learn from or to score.")
    # A gap turns a column of integers into floats.
    return [int(x) if isinstance(x, float | np.floating) and x.is_integer() else x for x in found]
