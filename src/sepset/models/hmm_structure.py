"""What is known of a hidden Markov model before it is fitted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Flags
from sepset.errors import ModelError
from sepset.factors.entries import as_floats
from sepset.families.catalog import chosen_family
from sepset.families.family import Family
from sepset.models.hmm import States, check_components
from sepset.variables import Variable, as_variable


@dataclass(frozen=True, init=False)
class HiddenMarkovStructure:
    """The states and the family of a model to `fit`, as a DAG is for a Bayesian network.

    `states` may be None if the sequences come with labels. `start` and `transitions` hold a flag
    for each that is allowed; by default all are. An emission with parameters is where EM begins.

    >>> HiddenMarkovStructure(2, "poisson", transitions=[[1, 1], [0, 1]]).transitions
    ((True, True), (False, True))
    """

    hidden: Variable | None
    emission: Family
    start: tuple[bool, ...] | None
    transitions: tuple[tuple[bool, ...], ...] | None

    def __init__(
        self,
        states: States | None,
        emission: Family | str,
        *,
        start: ArrayLike | None = None,
        transitions: ArrayLike | None = None,
    ) -> None:
        hidden = None if states is None else as_variable("state", states)
        family = chosen_family(emission, "emission")
        if hidden is not None:
            check_components(family, hidden)
        elif family.components or start is not None or transitions is not None:
            raise ModelError("Arrays over the states need their order, so name the states.")
        size = hidden.cardinality if hidden else 0
        self.__dict__.update(hidden=hidden, emission=family, start=None, transitions=None)
        if start is not None:
            self.__dict__["start"] = tuple(_flags(start, "start", (size,)).tolist())
        if transitions is not None:
            rows = _flags(transitions, "transitions", (size, size)).tolist()
            self.__dict__["transitions"] = tuple(map(tuple, rows))


def _flags(given: ArrayLike, name: str, shape: tuple[int, ...]) -> Flags:
    flags = as_floats(given, lambda: f"{name}=")
    if flags.shape != shape or not np.isin(flags, (0, 1)).all() or not flags.any(axis=-1).all():
        raise ModelError(
            f"{name}= takes flags of the shape {shape}, with at least one in each row set. "
            "To begin from probabilities, fit a HiddenMarkovModel."
        )
    return flags.astype(bool)
