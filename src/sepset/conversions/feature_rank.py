"""How many of a log-linear model's features are independent."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sepset.arrays import starts
from sepset.models.feature_groups import grouped_features
from sepset.models.log_linear import LogLinearModel

_ROUNDING = 1e-12


def feature_rank(model: LogLinearModel) -> int:
    """The dimension of the features' span, less constants.

    Differences from the first state along each axis turn a table into interactions, which are
    independent. One is known by the sum of random marks of its states that are not first.
    """
    firsts = starts(model.variables.cardinalities)
    marks = np.random.default_rng(0).integers(1, 2**63, firsts[-1])
    marks[firsts[:-1]] = 0
    values, keys, features = [np.empty(0)], [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for scopes, shape, matrix in grouped_features(model.features, model.variables):
        sums, differences = np.zeros((len(scopes), 1), np.int64), sparse.eye_array(1)
        for variables, size in zip(scopes.T, shape, strict=True):
            own = marks[firsts[variables, None] + np.arange(size)]
            sums = (sums[:, :, None] + own[:, None]).reshape(len(scopes), -1)
            less = sparse.kron(np.sign(np.arange(size))[:, None], sparse.eye_array(1, size))
            differences = sparse.kron(differences, sparse.eye_array(size) - less)
        copies = np.ones((sums.size // matrix.shape[0], 1))
        each = sparse.kron(sparse.eye_array(len(scopes)), differences) @ sparse.kron(copies, matrix)
        found = sparse.coo_array(each)
        values.append(found.data)
        keys.append(sums.ravel()[found.row])
        features.append(found.col)
    value, key, feature = np.concatenate(values), np.concatenate(keys), np.concatenate(features)
    count, kept = len(model.features), (key != 0) & (value != 0)
    if not kept.any():
        return 0
    sizes = np.zeros(count)
    np.maximum.at(sizes, feature[kept], np.abs(value[kept]))
    places = feature[kept], np.unique(key[kept], return_inverse=True)[1]
    effects = sparse.csr_array((value[kept] / sizes[feature[kept]], places))
    gram = effects @ effects.T
    blocks = connected_components(gram, directed=False)[1]
    members = np.split(np.argsort(blocks, kind="stable"), starts(np.bincount(blocks))[1:-1])
    alone = [block[0] for block in members if len(block) == 1]
    spreads = [np.linalg.eigvalsh(gram[b][:, b].toarray()) for b in members if len(b) > 1]
    rank = sum(np.count_nonzero(each > _ROUNDING * max(each[-1], 1)) for each in spreads)
    return int(rank + np.count_nonzero(gram.diagonal()[alone] > _ROUNDING))
