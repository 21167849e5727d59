"""Building many tables at once, as a file's reader does.

Checking a small table costs more than parsing it, nearly all of that in the overhead of NumPy
calls. So the constructors' own rules are applied here to many tables end to end.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.factors.cpt import CPT
from sepset.factors.entries import check_entries, normalize_rows
from sepset.factors.factor import Factor
from sepset.variables import Variable

Table = TypeVar("Table", bound=Factor)
Scopes = Sequence[Sequence[Variable]]


class TableError(ModelError):
    """The table in position `number` is not valid."""

    number: int


def build_cpts(families: Scopes, tables: Sequence[Floats]) -> list[CPT]:
    """A CPT for the last variable of each family, from flat tables of the right sizes."""
    try:
        numbers_by_width = defaultdict(list)
        for number, family in enumerate(families):
            if not family:
                raise ModelError
            numbers_by_width[family[-1].cardinality].append(number)
        built: dict[int, CPT] = {}
        for width, numbers in numbers_by_width.items():
            entries = _checked([tables[number] for number in numbers], log=False)
            normalize_rows(entries.reshape(-1, width), str)
            cpts = _cut(CPT, [(families[n], tables[n].size) for n in numbers], entries, log=False)
            built.update(zip(numbers, cpts, strict=True))
    except ModelError:
        return _one_by_one(len(tables), lambda n: _cpt(families[n], tables[n]))
    return [built[number] for number in range(len(built))]


def build_factors(scopes: Scopes, tables: Sequence[Floats], log: bool = False) -> list[Factor]:
    """A factor on each scope, from flat tables of the right sizes."""
    parts = zip(scopes, [table.size for table in tables], strict=True)
    try:
        return _cut(Factor, parts, _checked(tables, log), log)
    except ModelError:
        return _one_by_one(len(tables), lambda n: Factor(scopes[n], tables[n], log=log))


def _checked(tables: Sequence[Floats], log: bool) -> Floats:
    entries = np.concatenate([np.empty(0), *tables])
    check_entries(entries, log, str)
    return entries


def _cut(
    kind: type[Table], parts: Iterable[tuple[Sequence[Variable], int]], entries: Floats, log: bool
) -> list[Table]:
    """Tables of these scopes and sizes, over consecutive runs of checked entries."""
    entries.setflags(write=False)
    tables, end = [], 0
    for scope, size in parts:
        if len({variable.name for variable in scope}) < len(scope):
            raise ModelError
        start, end = end, end + size
        table = object.__new__(kind)
        table.__dict__.update(variables=tuple(scope), log=log, entries=entries[start:end])
        tables.append(table)
    return tables


def _cpt(family: Sequence[Variable], table: Floats) -> CPT:
    if not family:
        raise ModelError("A table with an empty scope is no variable's distribution.")
    return CPT(family[-1], family[:-1], table)


def _one_by_one(count: int, build: Callable[[int], Table]) -> list[Table]:
    """The slow way, in which a constructor says what is wrong."""
    tables = []
    for number in range(count):
        try:
            tables.append(build(number))
        except ModelError as error:
            fault = TableError(str(error))
            fault.number = number
            raise fault from None
    return tables
