"""Sequences of tokens as one sparse matrix, with a row for each step."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, starts
from sepset.errors import DataError
from sepset.models.attributes import GREATEST_VALUE, Attributes, TokenError, attributes_of, in_range
from sepset.models.chain import locate
from sepset.models.trellis import blocks
from sepset.models.windows import Windows
from sepset.resources import in_threads

_ATTRIBUTES_AT_A_GUESS = 32


class Tokens(NamedTuple):
    """A stored zero counts as seen, as a false attribute does in CRFsuite."""

    bounds: Integers
    starts: Integers
    """The first entry of each step, and then the end of the last."""
    attributes: Codes
    """As 32-bit integers; -1 is one that the model does not know."""
    values: Floats
    """Empty if all are one."""

    def entries(self, block: slice) -> tuple[Integers, Codes, Floats]:
        """The starts, attributes and values of a run of the sequences, counted from its first."""
        ends = self.starts[self.bounds[block.start] : self.bounds[block.stop] + 1]
        return ends - ends[0], self.attributes[ends[0] : ends[-1]], self.values[ends[0] : ends[-1]]


def matrix_width(sequences: Sequence[Any]) -> int | None:
    """The number of columns, if the first sequence that has a step is a matrix of numbers."""
    for sequence in sequences:
        if is_sparse(sequence):
            return int(sequence.shape[-1])
        if isinstance(sequence, list | tuple | np.ndarray) and len(sequence):
            row = sequence[0]
            listed = isinstance(row, list | tuple | np.ndarray) and len(row)
            return len(row) if listed and isinstance(row[0], Real | np.bool_) else None
    return None


def named_tokens(
    sequences: Sequence[Any],
    numbers: Callable[[Attributes], Codes],
    windows: Windows | None,
    threaded: bool = True,
) -> Tokens:
    """`numbers` gives the position of each name. Few new names are held at a time."""
    listed = [listed_tokens(number, sequence) for number, sequence in enumerate(sequences)]
    bounds = starts(np.fromiter(map(len, listed), np.int64, len(listed)))

    def encoded(block: slice) -> tuple[Integers, Codes, Floats]:
        tokens: list[Any] = []
        try:
            for sequence in listed[block]:
                tokens += sequence if windows is None else windows.attributes(sequence)
        except TokenError as error:
            raise _located(bounds, bounds[block.start] + len(tokens), error) from None
        try:
            found = attributes_of(tokens)
        except TokenError as error:
            raise _located(bounds, bounds[block.start], error) from None
        attributes = numbers(found).astype(np.int32)
        values = np.ones(len(attributes) if found.places else 0)
        values[np.array(found.places, int)] = found.values
        return np.array(found.counts, np.int64), attributes, values

    parts = in_threads(encoded, blocks(bounds, _ATTRIBUTES_AT_A_GUESS) or [slice(0, 0)], threaded)
    counts, attributes, values = zip(*parts, strict=True)
    if any(map(len, values)):
        values = tuple(some if len(some) else np.ones(len(names)) for _, names, some in parts)
    ends = starts(np.concatenate(counts))
    return Tokens(bounds, ends, np.concatenate(attributes), np.concatenate(values))


def numbered_tokens(
    sequences: Sequence[Any], names: tuple[str, ...], windows: Windows | None = None
) -> tuple[Tokens, tuple[str, ...]]:
    """With all their names: these keep their positions, and the new ones follow."""
    numbers = defaultdict(count(len(names)).__next__, zip(names, count()))

    def numbered(found: Attributes) -> Codes:
        return np.fromiter(map(numbers.__getitem__, found.listed()), np.int32)

    return named_tokens(sequences, numbered, windows, threaded=False), tuple(numbers)


def matrix_tokens(sequences: Sequence[Any], width: int) -> Tokens:
    """Each sequence is a dense or sparse matrix, whose columns are the attributes.

    Zeros are left out, so that both forms of one matrix give weights to the same pairs.
    """
    counts, attributes, values = [np.empty(0, int)], [np.empty(0, np.int32)], [np.empty(0)]
    for number, sequence in enumerate(sequences):
        matrix = _matrix(number, sequence, width)
        if sparse := is_sparse(matrix):
            counts.append(np.diff(matrix.indptr))
            attributes.append(matrix.indices)
        else:
            counts.append(np.full(len(matrix), width))
            attributes.append(np.broadcast_to(np.arange(width, dtype=np.int32), matrix.shape))
        values.append(matrix.data if sparse else matrix)
    tokens = Tokens(
        starts(np.array([len(each) for each in counts[1:]], np.int64)),
        starts(np.concatenate(counts)),
        np.concatenate(attributes, axis=None, dtype=np.int32),
        np.concatenate(values, axis=None, dtype=np.float64),
    )
    _check_values(tokens)
    if tokens.values.all():
        return tokens
    kept = np.flatnonzero(tokens.values)
    ends = np.searchsorted(kept, tokens.starts)
    return Tokens(tokens.bounds, ends, tokens.attributes[kept], tokens.values[kept])


def is_sparse(sequence: object) -> bool:
    return hasattr(sequence, "tocsr")


def _matrix(number: int, sequence: Any, width: int) -> Any:
    try:
        matrix = sequence.tocsr() if is_sparse(sequence) else np.asarray(sequence)
    except ValueError:
        matrix = np.empty((), object)
    if np.ma.is_masked(sequence):
        raise DataError(
            f"Sequence {number:,} has masked cells; fill them, with 0 for no attribute."
        )
    if matrix.shape == (0,):
        return np.empty((0, width))
    numeric = matrix.dtype.kind in "biuf" and not hasattr(sequence, "columns")
    if not numeric or matrix.shape[1:] != (width,):
        raise DataError(
            f"Sequence {number:,} must be an array or sparse matrix of numbers, with a row for "
            f"each step and {width:,} columns." + f" Its shape is {matrix.shape}." * numeric
        )
    return matrix


def listed_tokens(number: int, sequence: Any) -> Any:
    if type(sequence) is list:
        return sequence
    if hasattr(sequence, "columns"):
        import narwhals

        try:
            return narwhals.from_native(sequence, eager_only=True).rows(named=True)
        except (TypeError, ValueError) as error:
            raise DataError(f"Sequence {number:,} cannot be read as a frame: {error}") from None
    wrong = isinstance(sequence, str | bytes | Mapping | Set) or is_sparse(sequence)
    if wrong or not isinstance(sequence, Iterable):
        raise DataError(
            f"Sequence {number:,} must be a list of tokens with named attributes, not a "
            f"{type(sequence).__name__}. Where a list of sequences is wanted, put one in a list."
        )
    return list(sequence)


def _located(bounds: Integers, first: int, error: TokenError) -> DataError:
    return DataError(f"{locate(bounds, first + error.step)}: {error}")


def _check_values(tokens: Tokens) -> None:
    values = tokens.values
    if not (in_range(values.min(initial=0)) and in_range(values.max(initial=0))):
        entry = np.argmin(in_range(values))
        step = int(np.searchsorted(tokens.starts, entry, "right")) - 1
        raise DataError(
            f"{locate(tokens.bounds, step)}: column {tokens.attributes[entry]:,} has the "
            f"value {values[entry]}. Give a number within ±{GREATEST_VALUE:g}."
        )
