"""Many factors of one shape, held as arrays."""

from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Floats, Integers
from sepset.errors import ModelError, TooLargeError, counted
from sepset.factors.entries import as_floats, check_entries, logarithm, normalize_rows
from sepset.immutable import Immutable
from sepset.resources import memory_budget, readable_bytes


class FactorGroup(Immutable):
    """Factors of one shape: a row of variable positions for each, and their tables.

    `tables` is one table that all the factors share, or a stack with one for each. It may be
    flat if `shape` gives the shape of one table. With `log=True` it holds natural logs. With
    `conditional=True` each factor is the CPT of the last variable in its scope.

    >>> FactorGroup([[0, 1], [1, 2], [2, 3]], [[3, 1], [1, 3]])
    <FactorGroup: 3 factors of shape (2, 2), one shared table>
    """

    scopes: Integers
    """Shape (factors, variables in each)."""
    shape: tuple[int, ...]
    tables: Floats
    """Shape (1 or factors, cells in each)."""
    log: bool
    conditional: bool

    def __init__(
        self,
        scopes: ArrayLike,
        tables: ArrayLike,
        *,
        shape: Sequence[int] | None = None,
        log: bool = False,
        conditional: bool = False,
    ) -> None:
        positions = _checked_scopes(scopes)
        count, arity = positions.shape
        values = as_floats(tables, lambda: "A group's table")
        if shape is None and values.ndim in (arity, arity + 1):
            shape = values.shape[values.ndim - arity :]
        if (
            shape is None
            or len(shape) != arity
            or min(shape, default=1) < 1
            or values.size not in (prod(shape), count * prod(shape))
        ):
            raise ModelError(
                f"A group of {count} factors on {arity} variables each needs one table with "
                f"{arity} axes or a stack of {count}, not an array of shape {values.shape}."
            )
        cells = prod(shape)
        values = values.reshape(-1, cells)
        check_entries(values, log, lambda cell: f"Table {cell // cells} of the group")
        if conditional:
            if log or not arity:
                raise ModelError("A conditional group needs a child, and probabilities, not logs.")
            rows = cells // shape[-1]
            normalize_rows(
                values.reshape(-1, shape[-1]),
                lambda row: f"Row {row % rows} in table {row // rows} of the group",
            )
        self._set(
            scopes=positions,
            shape=tuple(map(int, shape)),
            tables=values,
            log=bool(log),
            conditional=bool(conditional),
        )

    @staticmethod
    def of_checked_logs(scopes: Integers, logs: Floats) -> "FactorGroup":
        """From a stack of tables that a model has checked already; nothing is copied."""
        group, tables = object.__new__(FactorGroup), logs.reshape(len(logs), -1)
        group._set(scopes=scopes, shape=logs.shape[1:], tables=tables, log=True, conditional=False)
        return group

    @property
    def shared(self) -> bool:
        """Whether one table serves every factor."""
        return len(self.tables) == 1

    @property
    def log_tables(self) -> Floats:
        """The natural log of `tables`."""
        return self.tables if self.log else logarithm(self.tables)

    def subset(self, factors: Integers, scopes: Integers) -> "FactorGroup":
        """These factors, each on its row of `scopes`, which may number the variables anew."""
        tables = self.tables if self.shared else self.tables[factors]
        return FactorGroup(
            scopes, tables, shape=self.shape, log=self.log, conditional=self.conditional
        )

    def __len__(self) -> int:
        return len(self.scopes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FactorGroup):
            return NotImplemented
        return (
            (self.shape, self.log, self.conditional) == (other.shape, other.log, other.conditional)
            and np.array_equal(self.scopes, other.scopes)
            and np.array_equal(self.tables, other.tables)
        )

    def __hash__(self) -> int:
        return hash((self.shape, len(self)))

    def __repr__(self) -> str:
        tables = "one shared table" if self.shared else "a table each"
        return f"<FactorGroup: {counted(len(self), 'factor')} of shape {self.shape}, {tables}>"


class LogConditionals(FactorGroup):
    """CPTs in logs, so that they can hold probabilities too small for a double."""

    def __init__(self, scopes: Integers, logs: Floats, shape: tuple[int, ...]) -> None:
        """The caller has normalised `logs`, which has a row for each factor."""
        self._set(scopes=scopes, shape=shape, tables=logs, log=True, conditional=True)

    def subset(self, factors: Integers, scopes: Integers) -> "LogConditionals":
        return LogConditionals(scopes, self.tables[factors], self.shape)


class WeightedGroup(FactorGroup):
    """Factors whose logs are one table times a weight: one for all, or one for each.

    A weight of zero leaves a factor of ones, even where the table forbids a state. The `tables`
    are made only for an engine that needs them.
    """

    logs: Floats
    weights: Floats

    def __init__(self, scopes: Integers, logs: Floats, weights: Floats) -> None:
        """The caller has passed them through `check_weights`."""
        self._set(scopes=scopes, shape=logs.shape, logs=logs, weights=weights)
        self._set(log=True, conditional=False)

    @property
    def shared(self) -> bool:
        return len(self.weights) == 1

    @cached_property
    def tables(self) -> Floats:  # type: ignore[override]
        if (needed := 3 * 8 * self.logs.size * len(self.weights)) > memory_budget():
            raise TooLargeError(
                f"{len(self.weights):,} weighted tables of {self.logs.size:,} cells need "
                f"{readable_bytes(needed)}. Use one weight for all the edges, or fewer states."
            )
        tables = self.weighted(self.logs.ravel())
        tables.setflags(write=False)
        return tables

    def weighted(self, logs: Floats) -> Floats:
        """A row of these logs for each weight."""
        weights, rows = self.weights[:, None], np.zeros((len(self.weights), len(logs)))
        return np.multiply(weights, logs, out=rows, where=weights != 0)


def check_weights(logs: Floats, weights: Floats) -> None:
    """Refuse weights that would turn a table of logs into no potentials."""
    for weight in (weights.min(initial=0.0), weights.max(initial=0.0)):
        if not np.isfinite(weight):
            raise ModelError(f"An edge's weight must be finite, not {weight}.")
        if weight:
            with np.errstate(over="ignore"):
                check_entries(weight * logs, True, lambda _, w=weight: f"At weight {w}, the table")  # type: ignore[misc]


def _checked_scopes(scopes: ArrayLike) -> Integers:
    problem = "A group's scopes are an integer array with a row of variable positions a factor."
    try:
        positions = np.asarray(scopes)
    except ValueError:
        raise ModelError(problem) from None
    if positions.ndim != 2 or (positions.size and positions.dtype.kind not in "iu"):
        raise ModelError(problem)
    ordered = np.sort(positions, axis=1)
    repeats = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    if repeats.any():
        scope = positions[repeats.argmax()].tolist()
        raise ModelError(f"The scope {scope} holds a variable twice.")
    return np.array(positions, np.int64, order="C")
