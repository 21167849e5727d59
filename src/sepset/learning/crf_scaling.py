"""Rough inverses of a CRF's Hessian. They save iterations, and do not move the optimum."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Codes, Flags, Floats, Integers
from sepset.learning.crf_features import Features, Usage
from sepset.learning.penalized import Scaling
from sepset.learning.tangles import MOST_ROWS, SEVERE, Tangle, inflations, tangle_of
from sepset.models.tokens import Tokens
from sepset.models.trellis import blocks
from sepset.resources import one_blas_thread

_MOST_WHITENED = 2048
_LEAST_FILL = 0.6
UNCERTAINTY = 0.3
"""A guess at 1 - p for the right label, near the optimum."""
_COMMON = 1.2
_JITTER = 1e-9
_LARGE = 50


class Terrain(NamedTuple):
    """What a search must know of the objective's shape."""

    scaling: Scaling
    steep: Integers | None
    """The weights at which small gains prove nothing."""
    tangle: Tangle | None
    stalled: bool
    """Whether more weights are tangled than Newton's method can take."""


def terrain(
    tokens: Tokens, features: Features, usage: Usage, size: int, c1: float, c2: float
) -> Terrain:
    """`size` is the number of labels."""
    inflation = _inflations(tokens, len(usage.magnitudes), size)
    tangled, large = inflation > SEVERE, usage.magnitudes > _LARGE
    ridge, tangle, links = 2 * c2 + c1, None, len(features.transitions)
    magnitudes = np.append(usage.magnitudes[features.attributes], np.ones(links))
    once = ridge + UNCERTAINTY * magnitudes**2
    always = np.maximum(once, ridge + UNCERTAINTY * magnitudes * usage.frequencies)
    if c1 and inflation.any():
        tangle = tangle_of(np.pad(inflation[features.attributes], (0, links)), always)
    stalled = bool(c1 and tangled.any() and tangle is None)
    steep = (large | tangled if stalled else large & ~(tangled & bool(tangle)))[features.attributes]
    scaling = _scaling(
        tokens, features, size, ridge, (once, always), large | tangled, tangle is None
    )
    return Terrain(scaling, np.flatnonzero(steep) if steep.any() else None, tangle, stalled)


def _inflations(tokens: Tokens, attributes: int, size: int) -> Floats:
    if not len(tokens.values):
        return np.zeros(attributes)
    runs = blocks(tokens.bounds, size)
    # A matrix of all the steps would take as much memory again.
    step = len(tokens.starts) // MOST_ROWS + 1
    return inflations(sparse.vstack([_matrix(tokens, run, attributes)[::step] for run in runs]))


def _matrix(tokens: Tokens, block: slice, attributes: int) -> Any:
    ends, columns, values = tokens.entries(block)
    entries = values if len(values) else np.ones(len(columns)), columns, ends
    return sparse.csr_array(entries, (len(ends) - 1, attributes))


def _scaling(
    tokens: Tokens,
    features: Features,
    size: int,
    ridge: float,
    curvatures_seen: tuple[Floats, Floats],
    awkward: Flags,
    whitening: bool,
) -> Scaling:
    """`ridge` is the penalty's curvature. A weight's own is guessed if seen once, and always."""
    (once, always), attributes, pairs = curvatures_seen, len(awkward), len(features.labels)
    # Beyond this, multiplying by the matrix would cost more than a few gradients.
    most = min(_MOST_WHITENED, max(_MOST_WHITENED / 4, 2 * len(tokens.attributes) ** 0.5))
    if whitening and 0 < attributes <= most and pairs >= _LEAST_FILL * attributes * size:
        chosen = np.ones(attributes, bool)
        diagonal: Scaling = partial(np.multiply, 1 / np.where(always > 0, always, 1.0))
    else:
        # Overlapping attributes leave many directions that only the penalty bends. A weight's own
        # curvature would make those far too slow, so it is met half way.
        curvatures = np.where(once > 0, np.sqrt(once) * np.sqrt(always), 1.0)
        diagonal = _by_attribute(curvatures, np.where(once > 0, once, 1.0), features.attributes)
        # Values that move together, as a word's start and end do, hide their difference.
        filled = np.bincount(features.attributes, minlength=attributes) >= _LEAST_FILL * size
        if not 1 < (chosen := filled & awkward & whitening).sum() <= most:
            return diagonal
    inverse = _inverse_gram(tokens, chosen, size, ridge)
    places = np.flatnonzero(chosen[features.attributes])
    cells = features.labels[places], (np.cumsum(chosen) - 1)[features.attributes[places]]

    def whitened(vector: Floats) -> Floats:
        table, result = np.zeros((size, len(inverse))), diagonal(vector)
        table[cells] = vector[places]
        result[places] = np.einsum("ab,lb->la", inverse, table)[cells]
        return result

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


def _inverse_gram(tokens: Tokens, chosen: Flags, size: int, ridge: float) -> Floats:
    """Pixels and embeddings are few and correlated, so one matrix can undo that for every label."""
    attributes = int(chosen.sum())

    def gram(block: slice) -> Floats:
        rows = _matrix(tokens, block, len(chosen))
        rows = rows if chosen.all() else rows[:, chosen]
        dense = rows.nnz > 0.05 * rows.shape[0] * attributes
        return (table := rows.toarray()).T @ table if dense else (rows.T @ rows).toarray()  # type: ignore[no-any-return]

    with one_blas_thread():
        hessian = sum(map(gram, blocks(tokens.bounds, size))) * (UNCERTAINTY / size)
        hessian += ridge * np.eye(attributes)
        units = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1.0))
        squares = np.outer(units, units)
        inverse: Floats = np.linalg.inv(hessian / squares + _JITTER * np.eye(attributes)) / squares
    return inverse
