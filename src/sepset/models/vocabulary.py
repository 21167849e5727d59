"""Finding many names among many, several times faster than a dict does."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd

from sepset.arrays import Integers, Records
from sepset.kernels.fingerprints import set_fingerprints

_NOT_IN_UTF_8 = 0xFF


class Vocabulary:
    """Distinct names, held as distinct 64-bit hashes.

    Among a million of them, a new name is taken for a known one once in 10^13 times.
    """

    def __init__(self, names: Sequence[str]) -> None:
        for self._seed in count():
            self._index = pd.Index(self._fingerprints(names))
            if self._index.is_unique:
                break

    def positions(self, names: Sequence[str]) -> Integers:
        """-1 for a name that is not known."""
        return self._index.get_indexer(pd.Index(self._fingerprints(names)))

    def _fingerprints(self, names: Sequence[str]) -> Records:
        text, separator = _bytes("\0".join(names)), 0
        if len(text) - np.count_nonzero(np.frombuffer(text, np.uint8)) >= len(names):
            text, separator = bytes([_NOT_IN_UTF_8]).join(map(_bytes, names)), _NOT_IN_UTF_8
        prints = np.empty(len(names), np.uint64)
        if names:
            set_fingerprints(np.frombuffer(text, np.uint8), separator, self._seed, prints)
        return prints


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
