"""What hidden Markov models and chain CRFs share: a hidden state at each step of a sequence."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from sepset.arrays import Codes, Integers
from sepset.data.labels import distinct_labels, listed_labels
from sepset.data.sequences import alone, listed_sequences
from sepset.errors import DataError, UnknownNameError
from sepset.immutable import Immutable
from sepset.models.trellis import Trellis
from sepset.variables import Label, Variable


@dataclass(frozen=True)
class Labeled:
    """A sequence with the hidden state of each step, or None where that is not known.

    It may stand wherever a sequence does: as pinned labels in a query, or for training.
    """

    sequence: Any
    labels: Sequence[Label | None]


class Observations(Protocol):
    """Sequences in a model's own encoding, end to end."""

    @property
    def bounds(self) -> Integers:
        """The first step of each sequence, and then the end of the last."""


Encoding = TypeVar("Encoding", bound=Observations)


class ChainModel(Immutable, ABC, Generic[Encoding]):
    """A path of hidden states is weighed by its start, its transitions and what each step shows."""

    hidden: Variable
    generative: ClassVar[bool]
    """Whether the sum over paths is the sequence's probability. If not, paths are given it."""

    @abstractmethod
    def encode(self, sequences: Sequence[Any]) -> Encoding:
        """Check the sequences, and turn them into arrays. Errors name the sequence and the step."""

    @abstractmethod
    def trellis(self, observations: Encoding, block: slice) -> Trellis:
        """That of a run of the sequences, with steps counted from the first of them."""


def split_labels(sequences: Iterable[Any]) -> tuple[list[Any], dict[int, Sequence[Label | None]]]:
    """The bare sequences, and the labels of those that have any, by number."""
    listed = listed_sequences(sequences)
    labels = {
        n: listed_labels(each.labels, n) for n, each in enumerate(listed) if type(each) is Labeled
    }
    for number in labels:
        listed[number] = listed[number].sequence
    if any(hasattr(kind, "iloc") for kind in set(map(type, listed))):
        listed = [alone(each) if hasattr(each, "iloc") else each for each in listed]
    return listed, labels


def label_codes(
    hidden: Variable, labels: dict[int, Sequence[Label | None]], bounds: Integers
) -> Codes:
    """The position of each step's label, or -1."""
    codes, lengths = np.full(bounds[-1], -1, np.int32), np.diff(bounds)
    for number, each in labels.items():
        if len(each) != lengths[number]:
            raise DataError(
                f"Sequence {number} has {lengths[number]:,} steps; give each a label or None."
            )
    if not labels:
        return codes
    numbers, distinct = distinct_labels(labels.values())
    steps = np.flatnonzero(np.repeat(np.isin(np.arange(len(lengths)), list(labels)), lengths))
    positions = np.full(len(distinct) + 1, -1)
    for place, label in enumerate(distinct):
        try:
            positions[place] = hidden.match(label)
        except UnknownNameError as error:
            raise DataError(
                f"{locate(bounds, steps[np.argmax(numbers == place)])}: {error}"
            ) from None
    codes[steps] = positions[numbers]
    return codes


def locate(bounds: Integers, step: int) -> str:
    """Where a step is, for a message. Both numbers count from 0."""
    number = int(np.searchsorted(bounds, step, "right")) - 1
    place = f"step {step - bounds[number]:,}"
    return f"In sequence {number:,}, {place}" if len(bounds) > 2 else f"At {place}"
