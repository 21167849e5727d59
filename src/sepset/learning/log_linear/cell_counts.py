"""How many rows fall in each cell of a group's tables, in whichever way costs least."""

from math import prod

import numpy as np

from sepset.arrays import Codes, Floats, Integers, code_type, frozen
from sepset.kernels.factor_counts import count_cells
from sepset.resources import one_blas_thread

_ROWS_IN_A_BLOCK = 1024
_VISITS_IN_A_CALL = 1 << 25
_PRODUCTS_IN_A_VISIT = 100
_WORDS_AT_ONCE = 1 << 16


def cell_counts(
    scopes: Integers, shape: tuple[int, ...], shared: bool, codes: Codes, weights: Floats
) -> Floats:
    """By table and cell. A factor skips the rows with a gap in its scope."""
    rows, pairs = codes.shape[1], len(shape) == 2
    if shape in ((2,), (2, 2)) and rows > 1 and np.ptp(weights) == 0 and codes.min() >= 0:
        counts: Floats = _by_bits(scopes, codes) * weights[0]
    elif (
        pairs
        and rows >= _PRODUCTS_IN_A_VISIT
        and (len(codes) * max(shape)) ** 2 < _PRODUCTS_IN_A_VISIT * len(scopes)
    ):
        counts = _by_products(scopes, shape, codes, weights)
    else:
        return _by_visits(scopes, shape, shared, codes, weights)
    return np.einsum("i...->...", counts) if shared else counts


def state_counts(cardinalities: Integers, codes: Codes, weights: Floats) -> Floats:
    """The weight of each state, for each variable in turn. Empty cells are not counted."""
    counts = [
        np.bincount(column.astype(np.intp) + 1, weights, size + 1)[1:]
        for column, size in zip(codes, cardinalities.tolist(), strict=True)
    ]
    return np.concatenate(counts, dtype=np.float64)


def _by_visits(
    scopes: Integers, shape: tuple[int, ...], shared: bool, codes: Codes, weights: Floats
) -> Floats:
    stride, step = 0 if shared else prod(shape), _VISITS_IN_A_CALL // max(len(weights), 1) + 1
    counts = np.zeros(len(scopes) * stride or prod(shape))
    work = np.empty(_ROWS_IN_A_BLOCK, np.int64)
    for first in range(0, len(scopes), step):
        some, own = frozen(scopes[first : first + step]), counts[first * stride :]
        count_cells(some, np.array(shape), stride, frozen(codes), frozen(weights), work, own)
    return counts


def _by_bits(scopes: Integers, codes: Codes) -> Floats:
    """For one or two binary variables, in complete rows of weight one."""
    rows, both = codes.shape[1], np.empty(len(scopes))
    # By word and then variable, so that each sum runs over long rows.
    padded = np.zeros((len(codes), -(-rows // 64) * 8), np.uint8)
    padded[:, : -(-rows // 8)] = np.packbits(codes, axis=1)
    bits = padded.view(np.uint64).T.copy()
    ones = np.bitwise_count(bits).sum(axis=0, dtype=np.float64).take(scopes.T)
    if len(ones) == 1:
        return np.stack([rows - ones[0], ones[0]], axis=1)
    for first in range(0, len(scopes), step := _WORDS_AT_ONCE // len(bits) + 1):
        one, other = (bits.take(ends, axis=1) for ends in scopes[first : first + step].T)
        both[first : first + step] = np.bitwise_count(one & other).sum(axis=0, dtype=np.float64)
    one, other = ones
    return np.stack([rows - one - other + both, other - both, one - both, both], axis=1)


def _by_products(scopes: Integers, shape: tuple[int, ...], codes: Codes, weights: Floats) -> Floats:
    """For most of all the pairs: every pair of states at once, as a product of matrices."""
    states = np.arange(max(shape), dtype=code_type(max(shape)))[:, None, None]
    both, once = np.zeros((len(states) * len(codes),) * 2), (weights == 1).all()
    with one_blas_thread():
        for first in range(0, len(weights), _ROWS_IN_A_BLOCK):
            block = slice(first, first + _ROWS_IN_A_BLOCK)
            # Single precision holds a block's whole numbers exactly.
            held = (codes[:, block] == states).reshape(len(both), -1).astype(np.float32)
            both += held @ held.T if once else (held * weights[block]) @ held.T
    by_variables = both.reshape(len(states), len(codes), len(states), len(codes))
    (one, other), (height, width) = scopes.T, shape
    return by_variables[:height, one, :width, other]
