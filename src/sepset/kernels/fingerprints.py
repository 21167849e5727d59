"""A 64-bit hash of each of many names."""

import numpy as np
from numpy.typing import NDArray

from sepset.kernels.compilation import kernel, unsigned

_ODD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def set_fingerprints(
    text: NDArray[np.uint8], separator: int, seed: int, prints: NDArray[np.uint64]
) -> None:
    """The separator follows each name in `text`, and `prints` has one place to spare."""
    name = unsigned(0)
    state = first = unsigned(seed + 1) * _ODD
    prints[0] = first
    for byte in text:
        state = (state ^ unsigned(byte)) * _ODD
        state = first if byte == separator else state ^ (state >> unsigned(29))
        name += unsigned(byte == separator)
        prints[name] = state
