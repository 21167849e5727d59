"""The log-likelihood of rows, where an approximate method stands in for sums that are too wide."""

from contextlib import suppress
from math import hypot
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.errors import TooLargeError
from sepset.inference.approximation import approximate
from sepset.inference.exact.batches import Batch
from sepset.inference.exact.problem import Given, ZeroMass
from sepset.inference.exact.row_groups import equal_columns
from sepset.inference.methods import Method
from sepset.inference.posterior import Posterior
from sepset.options import Seed, checked_generator, chosen
from sepset.variables import Variables


def estimated_logs(
    variables: Variables, whole: Given, batch: Batch, method: Method | str, seed: Seed
) -> tuple[Floats, dict[Any, Any]]:
    """log P(row) for each row, and the `attrs` that say how far to trust them.

    The method gives log Z. It gives a row's own mass too, if its gaps are too wide to sum exactly.
    """
    way, random, packed = chosen(method, Method, "method"), checked_generator(seed), whole.packed
    shared = [] if packed.directed else [approximate(variables, [], whole, way, batch.memory, seed)]
    log_z, own = sum((each.log_z for each in shared), 0.0), list[Posterior]()

    def log_probability(row: int) -> float:
        codes = batch.codes[:, [row]]
        # A refusal takes long, so after one the rows with more gaps do not ask.
        if not own:
            with suppress(TooLargeError):
                mass = Batch(packed, batch.variables, codes, batch.memory).log_masses()[0]
                return float(mass) + packed.log_constant - log_z
        cells = zip(batch.variables.tolist(), codes[:, 0].tolist(), strict=True)
        given = Given(packed, {variable: state for variable, state in cells if state >= 0})
        if not given.observed:
            return 0.0
        try:
            own.append(approximate(variables, [], given, way, batch.memory, random))
            return own[-1].log_z - log_z
        except ZeroMass:
            return -np.inf

    try:
        logs = batch.log_masses() + (packed.log_constant - log_z)
    except TooLargeError:
        logs, gaps = np.empty(batch.codes.shape[1]), (batch.codes < 0).sum(axis=0)
        for rows in sorted(equal_columns(batch.codes), key=lambda rows: gaps[rows[0]]):
            logs[rows] = log_probability(rows[0])
    errors = _greatest_error(shared), _greatest_error(own)
    return logs, {
        "exact": all(each.exact for each in shared + own),
        "converged": all(each.converged for each in shared + own),
        "standard_error": None if None in errors else hypot(*errors),
        "log_z": log_z,
        "log_z_kind": shared[0].log_z_kind if shared else "exact",
    }


def _greatest_error(runs: list[Posterior]) -> Any:
    """None if some run was neither exact nor a sampler's."""
    errors: list[Any] = [run.log_z_error for run in runs if not run.exact]
    return None if None in errors else max(errors, default=0.0)
