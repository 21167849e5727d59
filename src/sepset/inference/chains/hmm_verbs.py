"""The verbs in which a hidden Markov model does more than other chains: it models what is seen."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.arrays import Codes, Records, frozen
from sepset.data.sequences import SEQUENCE, grouping_of, listed_sequences, without_keys
from sepset.errors import ModelError, OptionError
from sepset.families.categorical import Categorical
from sepset.inference.chains import verbs
from sepset.inference.chains.batches import Sequences
from sepset.inference.chains.forecasts import HiddenMarkovPosterior
from sepset.inference.chains.online import HiddenMarkovFilter
from sepset.inference.exact.planning import allowed_bytes
from sepset.kernels.paths import walk
from sepset.models.chain import Labeled
from sepset.models.hmm import HiddenMarkovModel
from sepset.options import Seed, checked_count, checked_generator
from sepset.resources import require_memory

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["filter", "impute", "infer", "sample"]

_CELLS_IN_A_CALL = 1 << 24


def infer(
    model: HiddenMarkovModel, evidence: Any = None, *, memory: float | None = None
) -> HiddenMarkovPosterior:
    return HiddenMarkovPosterior(verbs.one_sequence(model, evidence, memory))


def filter(model: HiddenMarkovModel, *, memory: float | None = None) -> HiddenMarkovFilter:
    require_memory(
        16 * model.transitions.size, allowed_bytes(memory), "The transitions", "use fewer states"
    )
    return HiddenMarkovFilter(model)


def sample(
    model: HiddenMarkovModel,
    n: int,
    *,
    steps: int | None = None,
    evidence: Any = None,
    seed: Seed | None = None,
    memory: float | None = None,
) -> pd.DataFrame:
    """`n` new sequences of so many `steps`, with their states; or paths, given the `evidence`."""
    import pandas as pd

    from sepset.data.frames import decode_column

    if (steps is None) == (evidence is None):
        raise OptionError(
            "Pass either steps=, for n new sequences of that length, or evidence=, for n paths "
            "of states given that sequence."
        )
    if steps is None:
        return verbs.sample(model, n, evidence=evidence, seed=seed, memory=memory)
    number, length = checked_count(n, "n", 0), checked_count(steps, "steps", 1)
    codes, values = draw_sequences(model, number, length, seed, memory)
    name = (
        model.emission.variable.name if isinstance(model.emission, Categorical) else "observation"
    )
    columns = (
        {name: values} if values.ndim == 1 else {f"{name}_{n}": v for n, v in enumerate(values.T)}
    )
    if model.hidden.name in columns:
        raise ModelError(f"The states and the observations are both {name!r}; rename the states.")
    state = {model.hidden.name: decode_column(model.hidden, codes)}
    index = verbs.step_index(np.arange(number + 1) * length)
    return pd.DataFrame({**state, **columns}, index).infer_objects()


def draw_sequences(
    model: HiddenMarkovModel, number: int, length: int, seed: Seed | None, memory: float | None
) -> tuple[Codes, Records]:
    """The states and the observations of new sequences, end to end."""
    needed = number * length * 32 * (1 + sum(model.emission.shape))
    require_memory(needed, allowed_bytes(memory), "The sequences", "draw fewer at a time")
    generator, codes = checked_generator(seed), np.zeros(number * length, np.int32)
    totals = np.vstack([model.transitions, model.start]).cumsum(axis=1)
    totals, most = frozen(totals / totals[:, -1:]), 1 + _CELLS_IN_A_CALL // len(totals)
    for first in range(0, len(codes), most):
        some = codes[first : first + most]
        walk(totals, generator.random(len(some)), int(codes[first - 1]), length, first, some)
    return codes, np.asarray(model.emission.sample(codes, generator))


def impute(model: HiddenMarkovModel, rows: Iterable[Any], *, memory: float | None = None) -> Any:
    """A copy of each sequence, with each gap estimated on its own from the whole of it."""
    listed = listed_sequences(rows)
    sequences = Sequences(model, listed, allowed_bytes(memory))
    values = model.emission.filled(sequences.observations.data, sequences.marginals())
    if grouping := grouping_of(rows):
        return _like(rows, grouping.in_given_order(values))
    ends = pairwise(sequences.bounds.tolist())
    return [_like(each, values[a:b]) for each, (a, b) in zip(listed, ends, strict=True)]


def _like(sequence: Any, values: Records) -> Any:
    if isinstance(sequence, Labeled):
        return Labeled(_like(sequence.sequence, values), sequence.labels)
    if not hasattr(sequence, "shape"):
        return sequence if isinstance(sequence, str) else values.tolist()
    if SEQUENCE in getattr(sequence, "columns", ()):
        filled = _like(without_keys(sequence), values)
        filled.insert(sequence.columns.get_loc(SEQUENCE), SEQUENCE, sequence[SEQUENCE].array)
        return filled
    values = values.reshape(sequence.shape) if values.size == np.prod(sequence.shape) else values
    if not hasattr(sequence, "iloc"):
        return values
    names = {"name": sequence.name} if sequence.ndim == 1 else {"columns": sequence.columns}
    return type(sequence)(values, sequence.index, **names).infer_objects()
