"""Features gathered into groups of factors, whose logs are a sparse matrix times the weights."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.factors.feature import Feature
from sepset.variables import Variables

Positions = tuple[int, ...]
Terms = tuple[tuple[int, int], ...]
"""For each feature on a scope, its number and the identity of its table."""


class FeatureGroup(NamedTuple):
    scopes: Integers
    shape: tuple[int, ...]
    matrix: Any
    """By cell and feature: the cells of one shared table, or of each factor's in turn."""


def offset(table: Floats) -> float:
    """What a fit measures a feature from, since a large constant would cost digits.

    A table with zeros has no such constant, and stays sparse.
    """
    return float(table.min()) if table.all() else 0.0


def grouped_features(
    features: Sequence[Feature], variables: Variables, from_offsets: bool = False
) -> list[FeatureGroup]:
    """One factor for each scope. Those with the same features share their table.

    The features are aligned with the variables.
    """
    tables: dict[int, Floats] = {}
    on_scope: dict[Positions, Terms] = {}
    for number, feature in enumerate(features):
        for scope, table in zip(feature.scopes, feature.tables, strict=True):
            positions = tuple([variables.positions[variable.name] for variable in scope])
            if id(table) not in tables:
                tables[id(table)] = table - offset(table) if from_offsets else table
            on_scope[positions] = (*on_scope.get(positions, ()), (number, id(table)))
    alike: dict[Terms, list[Positions]] = {}
    for positions, terms in on_scope.items():
        alike.setdefault(terms, []).append(positions)

    def group(scopes: list[Positions], stack: list[Terms]) -> FeatureGroup:
        from scipy.sparse import csr_array

        shape, parts = tables[stack[0][0][1]].shape, []
        for place, terms in enumerate(stack):
            for number, key in terms:
                cells = np.flatnonzero(values := tables[key].ravel())
                parts.append(
                    (values[cells], cells + place * len(values), np.full(len(cells), number))
                )
        entries, *places = map(np.concatenate, zip(*parts, strict=True))
        matrix = csr_array((entries, tuple(places)), (len(stack) * prod(shape), len(features)))
        return FeatureGroup(np.array(scopes, np.int64), shape, matrix)

    groups, single = [], dict[tuple[int, ...], list[Terms]]()
    for terms, scopes in alike.items():
        if len(scopes) > 1:
            groups.append(group(scopes, [terms]))
        else:
            single.setdefault(tables[terms[0][1]].shape, []).append(terms)
    return groups + [group([alike[terms][0] for terms in each], each) for each in single.values()]
