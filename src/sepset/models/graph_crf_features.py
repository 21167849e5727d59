"""The features of nodes or of edges: as users give them, and as one matrix for many examples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Integers
from sepset.errors import DataError, counted, listing
from sepset.models.attributes import GREATEST_VALUE, in_range
from sepset.models.crf import Names
from sepset.models.tokens import (
    is_sparse,
    listed_tokens,
    matrix_width,
    named_tokens,
    numbered_tokens,
)

Matrix = Any
"""An array of doubles or a `csr_array`, by node or edge and then by attribute."""

_LEAST_DENSE_FILL = 0.15
"""From here, a dense product is the quicker."""
_MOST_DENSE_NAMES = 32


class Columns(NamedTuple):
    """Numeric attributes that have names."""

    names: tuple[str, ...]
    values: Floats


Features = Matrix | Columns | tuple[Any, ...]
"""The last has a token for each row."""


def checked_features(given: Any, unit: str) -> Features:
    """A copy of those of each node, or of each edge."""
    if isinstance(given, Columns):
        given = dict(zip(given.names, given.values.T, strict=True))
    elif hasattr(given, "columns") and hasattr(given, "iloc"):
        given = _from_frame(given)
    if isinstance(given, Mapping):
        columns = [numbers(each, f"The {unit} feature {name!r}") for name, each in given.items()]
        shapes = {each.shape for each in columns}
        if {*map(type, given)} != {str} or len(shapes) > 1 or columns[0].ndim != 1:
            raise DataError(f"A dict of {unit} features maps names to a number for each {unit}.")
        return Columns(tuple(given), _locked(np.column_stack(columns)))
    numeric = isinstance(given, np.ndarray) and given.dtype.kind in "biuf"
    flat = isinstance(given, list | tuple) and given and isinstance(given[0], Real | np.bool_)
    if not (numeric or flat or matrix_width([given])):
        with suppress(DataError):
            return tuple(listed_tokens(0, given))
        raise DataError(
            f"The {unit} features are a matrix, a list of tokens with named attributes, or a dict "
            f"of columns; not a {type(given).__name__}."
        )
    matrix = numbers(given, f"The {unit} features")
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if matrix.ndim != 2:
        raise DataError(
            f"The {unit} features need a row for each {unit} and a column for each feature, not "
            f"the shape {matrix.shape}."
            + " For an image, use FeatureGraph.from_image."
            * (matrix.ndim == 3)
        )
    return matrix


def _from_frame(frame: Any) -> Any:
    """One of numbers alone is its named columns, or a matrix if they are only numbered."""
    names = list(frame.columns)
    if not names or not all(isinstance(t, np.dtype) and t.kind in "biuf" for t in frame.dtypes):
        return frame
    if names == list(range(len(names))):
        return frame.to_numpy(np.float64)
    return dict(frame.items()) if frame.columns.is_unique else frame


def numbers(given: Any, what: str) -> Matrix:
    """A locked copy in doubles, each of which may be an attribute's value."""
    try:
        array = given if is_sparse(given) else np.asarray(given)
    except ValueError:
        array = np.empty((), object)
    if array.dtype.kind not in "biuf" or np.ma.is_masked(given):
        raise DataError(f"{what} must be numbers, in rows of one length and with none masked.")
    if is_sparse(array):
        matrix = sparse.csr_array(array, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        values = _locked(matrix.data)
    else:
        matrix = values = _locked(np.array(array, np.float64, order="C"))
    if not (in_range(values.min(initial=0)) and in_range(values.max(initial=0))):
        first = int(np.argmin(in_range(values)))
        flat = values is not matrix
        at = (
            [a[first] for a in matrix.tocoo().coords]
            if flat
            else np.unravel_index(first, array.shape)
        )
        raise DataError(
            f"{what}: the value at {list(map(int, at))} is {values.flat[first]}. Give a number "
            f"within ±{GREATEST_VALUE:g}."
        )
    return matrix


def _locked(array: Floats) -> Floats:
    array.setflags(write=False)
    return array


def row_count(features: Features) -> int:
    if isinstance(features, Columns):
        return len(features.values)
    return len(features) if isinstance(features, tuple) else int(features.shape[0])


def are_equal(first: Any, second: Any) -> bool:
    """Whether two sets of features, or parts of their tokens, have one form and one content."""
    if hasattr(first, "shape") and hasattr(second, "shape"):
        return first.shape == second.shape and not np.sum(first != second)
    if type(first) is not type(second):
        return False
    if isinstance(first, Mapping):
        return first.keys() == second.keys() and all(are_equal(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(are_equal, first, second))
    return bool(first == second)


def stacked(
    every: Sequence[Features], names: Names, unit: str, find: Callable[[Any], Integers] | None
) -> tuple[Matrix, Names]:
    """Those of all the examples, with a column for each of a model's names; and the names.

    `find` gives the positions of names, and the others are ignored. Without it they are added.
    """
    filled = {number: each for number, each in enumerate(every) if row_count(each)}
    if not filled or (find and not names):
        return np.empty((sum(map(row_count, every)), len(names))), names
    if not names and not isinstance(first := next(iter(filled.values())), tuple):
        names = range(first.shape[1])
    for number, each in filled.items():
        if _width(each) != _width(names):
            raise DataError(
                f"The {unit} features of example {number:,} are {_form(each)}, but those of "
                f"the model, or of the first example, are {_form(names)}."
            )
    listed = list(filled.values())
    if isinstance(names, range):
        if any(map(is_sparse, listed)):
            return _compact(sparse.vstack(list(map(sparse.csr_array, listed)), "csr")), names
        return (np.concatenate(listed) if len(listed) > 1 else listed[0]), names
    if all(isinstance(each, Columns) for each in listed):
        return _by_column(filled, names, unit, find is None)
    rows = [_as_tokens(each) if number in filled else [] for number, each in enumerate(every)]
    with in_graph_words(unit):
        if find is None:
            tokens, names = numbered_tokens(rows, names)
        else:
            tokens = named_tokens(rows, lambda found: find(found.names), None)
    values = tokens.values if len(tokens.values) else np.ones(len(tokens.attributes))
    known = tokens.attributes >= 0
    ends = np.append(0, np.cumsum(known))[tokens.starts]
    entries = values[known], tokens.attributes[known], ends
    return _compact(sparse.csr_array(entries, (len(ends) - 1, len(names)))), names


def _width(features: Features | range) -> int | None:
    if isinstance(features, tuple):
        return None
    return len(features) if isinstance(features, range) else int(features.shape[1])


def _form(features: Features | range) -> str:
    width = _width(features)
    return "named" if width is None else f"a matrix of {counted(width, 'column')}"


def _by_column(
    every: dict[int, Any], names: tuple[str, ...], unit: str, growing: bool
) -> tuple[Matrix, Names]:
    if growing:
        names = tuple(dict.fromkeys([*names, *(n for each in every.values() for n in each.names)]))
    positions, parts = {name: at for at, name in enumerate(names)}, []
    for number, (own, values) in every.items():
        if own != names:
            # Unlike a token's words, columns are few, and a strange one is a mistake.
            used = np.flatnonzero(values.any(axis=0))
            own, values = [own[column] for column in used], values[:, used]
            if strange := [name for name in own if name not in positions]:
                raise DataError(
                    f"Example {number:,} has the {unit} feature {strange[0]!r}, and the model has "
                    f"weights for {listing(names)}. Make it as its training examples were made."
                )
            places = np.ones(len(own)), [positions[name] for name in own], np.arange(len(own) + 1)
            spread = sparse.csr_array(places, (len(own), len(names)))
            values = (
                values if len(names) <= _MOST_DENSE_NAMES else sparse.csr_array(values)
            ) @ spread
        parts.append(values)
    return stacked(parts, range(len(names)), unit, None)[0], names


def _as_tokens(features: Features) -> list[Any]:
    if isinstance(features, Columns):
        return [dict(zip(features.names, row, strict=True)) for row in features.values.tolist()]
    return list(features)


def _compact(matrix: Any) -> Matrix:
    dense = matrix.nnz >= _LEAST_DENSE_FILL * matrix.shape[0] * matrix.shape[1]
    return matrix.toarray() if dense else matrix


@contextmanager
def in_graph_words(unit: str) -> Iterator[None]:
    """The chain CRF's errors begin with a sequence and a step."""
    try:
        yield
    except DataError as error:
        place, colon, fault = str(error).partition(":")
        place = place.replace("sequence", "example").replace("step", unit)
        raise DataError(place + colon + fault) from None
