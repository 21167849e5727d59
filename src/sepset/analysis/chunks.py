"""How well predicted labels match the given ones, by token and by chunk."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sepset.data.labels import labels_in
from sepset.data.sequences import listed_sequences
from sepset.errors import DataError, counted

Paths = Iterable[Sequence[Any]]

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
    A given label of None is unknown: the accuracy leaves it out, and no chunks are scored.

    >>> found = score_tagging([["B-NP", "I-NP", "B-VP", "O"]], [["B-NP", "B-NP", "B-VP", "O"]])
    >>> found.accuracy, found.chunks, found.chunks.f1
    (0.75, ChunkScore(given=2, predicted=3, right=1), 0.4)
    """
    given, predicted = listed_sequences(given), listed_sequences(predicted)
    known, guessed = set(labels_in(given)), set(labels_in(predicted))
    _check_lengths(given, predicted)
    pairs = zip(chain(*given), chain(*predicted), strict=True)
    right = [b in guessed and bool(a == b) for a, b in pairs if a in known]
    accuracy, labels = sum(right) / len(right), set(map(str, {*chain(*given, *predicted)}))
    if not all(map(_CHUNK_LABEL.fullmatch, labels)) or labels == {"O"}:
        return TaggingScore(accuracy, None, {})
    true, found = set(_chunks(given)), set(_chunks(predicted))
    counts = [Counter(kind for kind, *_ in each) for each in (true, found, true & found)]
    kinds = {k: ChunkScore(*(each[k] for each in counts)) for k in sorted(counts[0] | counts[1])}
    return TaggingScore(accuracy, ChunkScore(*(each.total() for each in counts)), kinds)


def _check_lengths(given: list[Any], predicted: list[Any]) -> None:
    if len(given) != len(predicted):
        raise DataError(
            f"Labels are given for {counted(len(given), 'sequence')}, and predicted for "
            f"{len(predicted):,}."
        )
    for number, (labels, path) in enumerate(zip(given, predicted, strict=True)):
        if isinstance(path, str):
            raise DataError(
                "This takes a list of labels for each sequence; put a single one in a list."
            )
        if len(labels) != len(path):
            raise DataError(
                f"Sequence {number:,} has {counted(len(path), 'step')}; give each a label."
            )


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
