"""How well predicted labels match the given ones, by token and by chunk."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from sepset.errors import DataError

Paths = Sequence[Sequence[str]]

_CHUNK_LABEL = re.compile(r"O|[BIESLU](-.+)?")


class ChunkScore(NamedTuple):
    """A chunk is right if its kind and both its ends are. A share of nothing is zero."""

    given: int
    predicted: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.given, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.given + self.predicted, 1)


class TaggingScore(NamedTuple):
    accuracy: float
    chunks: ChunkScore | None
    """None unless the labels mark chunks."""
    kinds: dict[str, ChunkScore]


def score_tagging(given: Paths, predicted: Paths) -> TaggingScore:
    """The share of right labels; and, for labels such as B-NP, I-NP and O, that of right chunks.

    An I- that cannot go on with the chunk before starts one. E- and S-, or L- and U-, end one.

    >>> found = score_tagging([["B-NP", "I-NP", "B-VP", "O"]], [["B-NP", "B-NP", "B-VP", "O"]])
    >>> found.accuracy, found.chunks, found.chunks.f1
    (0.75, ChunkScore(given=2, predicted=3, right=1), 0.4)
    """
    if list(map(len, given)) != list(map(len, predicted)) or not any(map(len, given)):
        raise DataError("Give two lists of labels for each sequence, of one length, not all empty.")
    pairs = list(zip(chain(*given), chain(*predicted), strict=True))
    accuracy = sum(bool(a == b) for a, b in pairs) / len(pairs)
    labels = set(map(str, chain(*pairs)))
    if not all(map(_CHUNK_LABEL.fullmatch, labels)) or labels == {"O"}:
        return TaggingScore(accuracy, None, {})
    true, found = set(_chunks(given)), set(_chunks(predicted))
    counts = [Counter(kind for kind, *_ in each) for each in (true, found, true & found)]
    kinds = {k: ChunkScore(*(each[k] for each in counts)) for k in sorted(counts[0] | counts[1])}
    return TaggingScore(accuracy, ChunkScore(*(each.total() for each in counts)), kinds)


def _chunks(paths: Paths) -> Iterator[tuple[str, int, int, int]]:
    """The kind, sequence, start and end of each."""
    for number, path in enumerate(paths):
        before, first = "O", 0
        for step, label in enumerate([*path, "O"]):
            if not (before[0] in "BI" and label[0] in "IEL" and before[2:] == label[2:]):
                if before != "O":
                    yield before[2:], number, first, step
                first = step
            before = label
