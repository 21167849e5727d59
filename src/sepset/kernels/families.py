"""Densities and statistics of families, four components at a time. Rows are padded to fours."""

from sepset.arrays import Codes, Floats
from sepset.kernels.compilation import kernel, unsigned
from sepset.kernels.quads import load, quad, store

HELD_ROWS = 64
"""The observations whose deviations are held together, so that sums stay in registers."""


@kernel
def add_rows(codes: Codes, weights: Floats, counts: Floats) -> None:
    """Add each row of weights to the row of counts that its code names."""
    width = weights.shape[1]
    for row in range(len(codes)):
        at = codes[unsigned(row)] * width
        for j in range(0, width, 4):
            store(counts, at + j, load(counts, at + j) + load(weights, row * width + j))


@kernel
def gaussian_logs(
    data: Floats, means: Floats, whitening: Floats, peaks: Floats, logs: Floats, work: Floats
) -> None:
    """Each peak, less the squared length of the whitened deviation.

    The last axis of each parameter runs over the components. `whitening` has a row for each
    dimension, or the rows of a lower triangle. `work` is by [dimension, HELD_ROWS, 4].
    """
    size, width = means.shape
    full = len(whitening) > size
    for first in range(0, len(data), HELD_ROWS):
        held = min(HELD_ROWS, len(data) - first)
        for j in range(0, width, 4):
            entry = j
            for a in range(size):
                mean, own = load(means, a * width + j), entry + a * width * full
                scale, peak = load(whitening, own), load(peaks, j)
                for row in range(held):
                    deviation = data[unsigned(first + row), unsigned(a)] - mean
                    white, at = deviation * scale, (first + row) * width + j
                    if full:
                        store(work, 4 * (a * HELD_ROWS + row), deviation)
                        for b in range(a):
                            earlier = load(work, 4 * (b * HELD_ROWS + row))
                            white = white + load(whitening, entry + b * width) * earlier
                    store(logs, at, (load(logs, at) if a else peak) - white * white)
                entry = own + width


@kernel
def add_moments(data: Floats, weights: Floats, full: bool, sums: Floats, work: Floats) -> None:
    """Fill the rows of `sums`, which start at zero: the weight, a centre for each dimension, the
    sums of deviations from those, and the sums of their squares or of a triangle of products.
    """
    size, width = data.shape[1], weights.shape[1]
    for first in range(0, len(data), HELD_ROWS):
        last = min(first + HELD_ROWS, len(data))
        for j in range(0, width, 4):
            for a in range(size + 1):
                total = load(sums, a * width + j)
                for row in range(first, last):
                    value = data[unsigned(row), unsigned(a - 1)] if a else 1.0
                    total = total + load(weights, row * width + j) * value
                store(sums, a * width + j, total)
    for a in range(1, size + 1):
        for j in range(width):
            sums[a, j] = sums[a, j] / sums[0, j] if sums[0, j] > 0.0 else 0.0
    for first in range(0, len(data), HELD_ROWS):
        held = min(HELD_ROWS, len(data) - first)
        for j in range(0, width, 4):
            entry = (1 + 2 * size) * width + j
            for a in range(size):
                center, at = load(sums, (1 + a) * width + j), (1 + size + a) * width + j
                offset, square = quad(0.0), quad(0.0)
                for row in range(held):
                    deviation = data[unsigned(first + row), unsigned(a)] - center
                    weighted = load(weights, (first + row) * width + j) * deviation
                    offset, square = offset + weighted, square + weighted * deviation
                    store(work, 4 * (a * HELD_ROWS + row), deviation)
                store(sums, at, load(sums, at) + offset)
                for b in range(a if full else 0):
                    total = quad(0.0)
                    for row in range(held):
                        product = load(work, 4 * (a * HELD_ROWS + row)) * load(
                            work, 4 * (b * HELD_ROWS + row)
                        )
                        total = total + load(weights, (first + row) * width + j) * product
                    store(sums, entry, load(sums, entry) + total)
                    entry += width
                store(sums, entry, load(sums, entry) + square)
                entry += width
