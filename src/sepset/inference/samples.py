"""Samples: exact and independent, or from Markov chains."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sepset.arrays import Codes
from sepset.data.frames import decode_frame
from sepset.inference.evidence import Likelihoods, encode, impossible
from sepset.inference.exact.choices import draws
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.exact.problem import Given, ZeroMass
from sepset.inference.kinds import verb
from sepset.models.model import Model
from sepset.options import Seed, checked_count, checked_generator, chosen
from sepset.variables import Evidence

if TYPE_CHECKING:
    from sepset.inference.sampling.driver import ChainMethod

_BYTES_IN_A_COLUMN = 1000


@verb
def sample(
    model: Model,
    n: int,
    *,
    evidence: Evidence | None = None,
    likelihood: Likelihoods | None = None,
    do: Evidence | None = None,
    method: "ChainMethod | str | None" = None,
    seed: int | np.random.Generator | None = None,
    memory: float | None = None,
) -> pd.DataFrame:
    """`n` independent draws from P(variables | evidence), with a categorical column for each.

    A Bayesian network without evidence is sampled forwards, whatever its width. Evidence, or an
    undirected model, costs one elimination; no draw is ever rejected or weighted. Without a
    `seed` the draws are fresh.

    With `method=Gibbs()` or `SwendsenWang()` the model may be of any width, but the draws are
    dependent: each chain's in order, one chain after another. It warns if they had not converged.

    >>> from sepset.examples import sprinkler
    >>> rows = sample(sprinkler(), 10_000, evidence={"wet": "yes"}, seed=0)
    >>> float((rows["rain"] == "yes").mean().round(1))
    0.7
    """
    given, number = encode(model, evidence, likelihood, do), checked_count(n, "n", 0)
    count = len(model.variables)
    try:
        codes = drawn(given, number, count, method, allowed_bytes(memory), seed, _BYTES_IN_A_COLUMN)
    except ZeroMass:
        raise impossible(model, given) from None
    return decode_frame(map(model.variables.at, range(count)), codes)


def drawn(
    given: Given,
    number: int,
    count: int,
    method: object,
    memory: float,
    seed: Seed | None,
    bytes_in_a_column: int = 0,
) -> Codes:
    """The states of the first `count` variables, by variable and draw."""
    generator = checked_generator(seed)
    if method is None:
        return draws(given, number, generator.integers(2**63, size=count), memory)
    # Exact draws should not wait for these imports.
    from sepset.inference import catalog  # noqa: F401
    from sepset.inference.methods import Budget, warn_if_unconverged
    from sepset.inference.sampling.driver import ChainMethod

    chains = chosen(method, ChainMethod, "method")
    budget = Budget.seeded(memory, generator)
    budget.require(bytes_in_a_column * count, f"{count:,} columns of a data frame")
    codes, course = chains.draws(given, number, count, budget)
    warn_if_unconverged(chains, course)
    return codes
