"""Log-linear models as the header fields and flat arrays of the native format."""

from math import prod

import numpy as np

from sepset.arrays import Records
from sepset.factors.feature import Feature
from sepset.formats.native_arrays import Arrays, Fields, check_counts, joined, runs
from sepset.formats.native_discrete import markov_network, network_parts
from sepset.models.log_linear import LogLinearModel
from sepset.models.markov import MarkovNetwork


def log_linear_parts(model: LogLinearModel) -> tuple[Fields, Arrays]:
    """Those of the base as a Markov network, with the features. A tied table is stored once."""
    fields, arrays = network_parts(MarkovNetwork(model.base, model.variables))
    described, scopes, numbers, tables = [], [], [], []
    for feature in model.features:
        known: dict[int, int] = {}
        for scope, table in zip(feature.scopes, feature.tables, strict=True):
            scopes += [model.variables.positions[variable.name] for variable in scope]
            if id(table) not in known:
                known[id(table)] = len(known)
                tables.append(table)
            numbers.append(known[id(table)])
        described.append([feature.name, len(feature.scopes), len(feature.scopes[0])])
    return {**fields, "features": described}, {
        **arrays,
        "feature_scopes": np.array(scopes, np.int64),
        "feature_tables": np.array(numbers, np.int64),
        "feature_values": joined(tables, np.float64),
        "weights": model.weight_vector,
    }


def log_linear_model(fields: Fields, arrays: Arrays) -> LogLinearModel:
    """The inverse of `log_linear_parts`."""
    base, described = markov_network(fields, arrays), fields["features"]
    positions, numbers = arrays["feature_scopes"].tolist(), arrays["feature_tables"].tolist()
    check_counts([*positions, *numbers, *(size for _, *sizes in described for size in sizes)])
    members = runs([base.variables.ordered[p] for p in positions], [n * k for _, n, k in described])
    chosen, values, features = (
        runs(numbers, [n for _, n, _ in described]),
        arrays["feature_values"],
        [],
    )
    for (name, count, arity), flat, own in zip(described, members, chosen, strict=True):
        scopes, tables = [tuple(each) for each in runs(flat, [arity] * count)], list[Records]()
        for scope, number in zip(scopes, own, strict=True):
            if number == len(tables):
                table, values = np.split(values, [prod(v.cardinality for v in scope)])
                tables.append(table)
        features.append(Feature.of_tables(name, scopes, [tables[number] for number in own]))
    runs(values, [])
    return LogLinearModel(features, arrays["weights"], base=base.factors, variables=base.variables)
