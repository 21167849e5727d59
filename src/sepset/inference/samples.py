"""Exact, independent samples."""

import numpy as np
import pandas as pd

from sepset.data.frames import decode_frame
from sepset.inference.evidence import Likelihoods, encode, impossible
from sepset.inference.exact.choices import draws
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.exact.problem import ZeroMass
from sepset.models.model import Model
from sepset.options import checked_count, checked_generator
from sepset.variables import Evidence


def sample(
    model: Model,
    n: int,
    *,
    evidence: Evidence | None = None,
    likelihood: Likelihoods | None = None,
    do: Evidence | None = None,
    seed: int | np.random.Generator | None = None,
    memory: float | None = None,
) -> pd.DataFrame:
    """`n` independent draws from P(variables | evidence), with a categorical column for each.

    A Bayesian network without evidence is sampled forwards, whatever its width. Evidence, or an
    undirected model, costs one elimination; no draw is ever rejected or weighted. Without a
    `seed` the draws are fresh.

    >>> from sepset.examples import sprinkler
    >>> rows = sample(sprinkler(), 10_000, evidence={"wet": "yes"}, seed=0)
    >>> float((rows["rain"] == "yes").mean().round(1))
    0.7
    """
    given, number = encode(model, evidence, likelihood, do), checked_count(n, "n", 0)
    keys = checked_generator(seed).integers(2**63, size=len(model.variables))
    try:
        codes = draws(given, number, keys, allowed_bytes(memory))
    except ZeroMass:
        raise impossible(model, given) from None
    return decode_frame(model.variables.ordered, codes)
