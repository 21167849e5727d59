"""All the tables of a network as one flat array, and the counting of rows into it."""

from collections.abc import Sequence
from math import prod

import numpy as np

from sepset.arrays import Flags, Floats, Integers, starts
from sepset.data.encoded import Encoded
from sepset.errors import TooLargeError, counted
from sepset.graphs.dag import DAG
from sepset.kernels.tallying import tally
from sepset.resources import in_threads, readable_bytes
from sepset.variables import Variable, Variables

# The prior, the counts, the probabilities, the model's own copies and some temporaries.
_BYTES_FOR_AN_ENTRY = 8 * 8

_ROWS_IN_A_BLOCK = 1024
_ROWS_WORTH_THREADS = 20_000
_NO_WEIGHTS, _NO_FLAGS = np.empty(0), np.empty(0, bool)


class FlatTables:
    """Where each table lies among the entries. Refuses tables that would not fit."""

    def __init__(
        self, families: Sequence[Sequence[Variable]], positions: list[Integers], memory: float
    ) -> None:
        self.families, self.positions = families, positions
        """For each table, the parents and then the child; and their places in the model."""
        sizes = [prod([v.cardinality for v in family]) for family in self.families]
        if (needed := _BYTES_FOR_AN_ENTRY * sum(sizes)) > memory:
            *parents, child = self.families[sizes.index(max(sizes))]
            raise TooLargeError(
                f"Fitting these tables needs {readable_bytes(needed)}, and the memory allowed is "
                f"{readable_bytes(memory)}. The largest is that of {child.name!r}, with "
                f"{counted(len(parents), 'parent')}; give it fewer parents, or them fewer states."
            )
        self._bounds = starts(np.array(sizes, np.int64))
        self.size = int(self._bounds[-1])
        widths = np.array([family[-1].cardinality for family in families], np.int64)
        self._widths = np.repeat(widths, sizes // widths)
        self._row_starts = starts(self._widths)[:-1]
        self.support: Flags | None = None
        """The entries that may be above zero, if not all may."""

    def split(self, entries: Floats) -> list[Floats]:
        """A view of each flat table."""
        return np.split(entries, self._bounds[1:-1])

    def row_totals(self, counts: Floats) -> Floats:
        """For each entry, the sum of its row."""
        return np.repeat(np.add.reduceat(counts, self._row_starts), self._widths)

    def normalized(self, counts: Floats) -> Floats:
        """Each row divided by its sum. A row of zeros becomes uniform."""
        free = True if self.support is None else self.support
        counts = counts if self.support is None else counts * free
        totals = np.add.reduceat(counts, self._row_starts)
        if not totals.all():
            counts = counts + (np.repeat(totals == 0, self._widths) & free)
            totals = np.add.reduceat(counts, self._row_starts)
        probabilities: Floats = counts / np.repeat(totals, self._widths)
        return probabilities


class Tables(FlatTables):
    """A table for each variable of a graph."""

    def __init__(self, variables: Variables, graph: DAG, memory: float) -> None:
        self.variables = variables
        families = [[variables[each] for each in (*graph.parents(n), n)] for n in variables]
        positions = [np.array([variables.positions[v.name] for v in each]) for each in families]
        super().__init__(families, positions, memory)

    def count(self, data: Encoded, excluded: Flags | None) -> Floats:
        """The weight of the rows that show each entry, from a column for every variable.

        `excluded[variable, row]` leaves a row out of that variable's own table.
        """
        counts, cardinalities = np.zeros(self.size), self.variables.cardinalities
        weights, tables = _NO_WEIGHTS if data.weights is None else data.weights, self.split(counts)

        def count_table(child: int) -> None:
            flags = _NO_FLAGS if excluded is None else excluded[child]
            cells, family = np.empty(_ROWS_IN_A_BLOCK, np.int64), self.positions[child]
            tally(data.codes, family, cardinalities, weights, flags, cells, tables[child])

        in_threads(count_table, range(len(tables)), data.codes.shape[1] >= _ROWS_WORTH_THREADS)
        return counts
