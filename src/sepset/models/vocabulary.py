"""Finding many names among many, several times faster than a dict does."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd

from sepset.arrays import Integers, Records
from sepset.kernels.fingerprints import set_fingerprints
from sepset.models.attributes import END

_NOT_IN_UTF_8 = b"\xff"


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
        """-1 for a name that is not known. One text stands for names that each have END after."""
        return self._index.get_indexer(pd.Index(self._fingerprints(names)))

    def _fingerprints(self, names: Sequence[str]) -> Records:
        text, end = _bytes(names if isinstance(names, str) else END.join(names) + END), ord(END)
        ends = len(text) - int(np.count_nonzero(np.frombuffer(text, np.uint8)))
        if not isinstance(names, str) and ends != len(names):
            text = b"".join(_bytes(name) + _NOT_IN_UTF_8 for name in names)
            end, ends = ord(_NOT_IN_UTF_8), len(names)
        prints = np.empty(ends + 1, np.uint64)
        set_fingerprints(np.frombuffer(text, np.uint8), end, self._seed, prints)
        return prints[:-1]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
