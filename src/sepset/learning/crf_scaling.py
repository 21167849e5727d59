"""Rough inverses of a CRF's Hessian. They save iterations, and do not move the optimum."""

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from sepset.arrays import Codes, Floats
from sepset.learning.crf_features import Features, Usage
from sepset.learning.penalized import Scaling
from sepset.models.tokens import Tokens
from sepset.models.trellis import blocks

_MOST_WHITENED = 2048
_LEAST_FILL = 0.6
_UNCERTAINTY = 0.3
"""A guess at 1 - p for the right label, near the optimum."""
_COMMON = 1.2
_JITTER = 1e-9


def scaling(tokens: Tokens, features: Features, usage: Usage, size: int, ridge: float) -> Scaling:
    """`ridge` is the curvature of the penalty, and `size` the number of labels."""
    attributes, pairs = len(usage.magnitudes), len(features.labels)
    magnitudes = np.append(
        usage.magnitudes[features.attributes], np.ones(len(features.transitions))
    )
    once = ridge + _UNCERTAINTY * magnitudes**2
    always = np.maximum(once, ridge + _UNCERTAINTY * magnitudes * usage.frequencies)
    # Beyond this, multiplying by the matrix would cost more than a few gradients.
    most = min(_MOST_WHITENED, max(_MOST_WHITENED / 4, 2 * len(tokens.attributes) ** 0.5))
    if not 0 < attributes <= most or pairs < _LEAST_FILL * attributes * size:
        # Overlapping attributes leave many directions that only the penalty bends. A weight's own
        # curvature would make those far too slow, so it is met half way.
        curvatures = np.where(once > 0, np.sqrt(once) * np.sqrt(always), 1.0)
        return _by_attribute(curvatures, np.where(once > 0, once, 1.0), features.attributes)
    inverse, links = _inverse_gram(tokens, attributes, size, ridge), always[pairs:].copy()

    def whitened(vector: Floats) -> Floats:
        table = np.zeros((size, attributes))
        table[features.labels, features.attributes] = vector[:pairs]
        table = np.einsum("ab,lb->la", inverse, table)
        return np.append(table[features.labels, features.attributes], vector[pairs:] / links)

    return whitened


def _by_attribute(curvatures: Floats, least: Floats, attributes: Codes) -> Scaling:
    """Raising all the weights of an attribute together changes little, however common it is.

    So each attribute's block is its diagonal less one outer product (Sherman and Morrison, 1950).
    """
    factors = 1 / curvatures
    common = np.flatnonzero(curvatures[: len(attributes)] > _COMMON * least[: len(attributes)])
    groups = np.unique(attributes[common], return_inverse=True)[1]
    shares = 1 - least[common] * factors[common]
    shares /= np.sqrt(np.bincount(groups, shares * least[common]))[groups]

    def scaled(vector: Floats) -> Floats:
        result = vector * factors
        result[common] += shares * np.bincount(groups, shares * vector[common])[groups]
        return result

    return scaled


def _inverse_gram(tokens: Tokens, attributes: int, size: int, ridge: float) -> Floats:
    """Pixels and embeddings are few and correlated, so one matrix can undo that for every label."""

    def gram(block: slice) -> Floats:
        ends, columns, values = tokens.entries(block)
        entries = values if len(values) else np.ones(len(columns)), columns, ends
        rows = sparse.csr_array(entries, (len(ends) - 1, attributes))
        dense = rows.nnz > 0.05 * rows.shape[0] * attributes
        return (table := rows.toarray()).T @ table if dense else (rows.T @ rows).toarray()  # type: ignore[no-any-return]

    # The last digits of BLAS follow its number of threads.
    with threadpool_limits(1, "blas"):
        hessian = sum(map(gram, blocks(tokens.bounds, size))) * (_UNCERTAINTY / size)
        hessian += ridge * np.eye(attributes)
        units = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1.0))
        squares = np.outer(units, units)
        inverse: Floats = np.linalg.inv(hessian / squares + _JITTER * np.eye(attributes)) / squares
    return inverse
