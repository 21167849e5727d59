"""Verbs for many rows of a restricted Boltzmann machine.

A result's `attrs` say whether it is `exact` and has `converged`, and give the greatest
`standard_error` of its logs or probabilities.
"""

from collections.abc import Callable
from math import hypot
from typing import Any

import numpy as np
import pandas as pd

from sepset.arrays import Floats
from sepset.data.filling import filled_column
from sepset.data.frames import Rows, decode_column
from sepset.errors import EvidenceError
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.methods import Budget
from sepset.inference.rbm.answers import (
    WALK,
    Mass,
    Means,
    Sampling,
    chances_of,
    mass_of,
    means_of,
    sampling,
)
from sepset.inference.rbm.completions import Completions
from sepset.inference.rbm.enumeration import Enumeration, enumerated_units
from sepset.inference.rbm.gaps import Gaps, index_of, labels, observed_rows
from sepset.inference.rbm.posterior import conditioned, findings, require_binary
from sepset.inference.sampling.annealed import AnnealedImportanceSampling
from sepset.inference.sampling.gibbs import Gibbs
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import Machine
from sepset.models.rbm_rows import UnitRows
from sepset.options import Seed, checked_flag
from sepset.variables import Variable, unknown_variable

_CHEAPER_THAN_ANNEALING = 22
"""Units that can be enumerated."""


def log_likelihood(
    model: RestrictedBoltzmannMachine,
    rows: Rows,
    *,
    method: AnnealedImportanceSampling | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.Series:
    """log P(row) for each row, with empty cells summed out; a density for Gaussian units.

    With `method`, log Z is an estimate, whose error all the rows share. It is in `attrs["log_z"]`.
    """
    way = sampling(method, AnnealedImportanceSampling)
    budget, units = Budget.seeded(allowed_bytes(memory), seed), observed_rows(model, rows)
    whole = mass_of(conditioned(model, findings(model, None)), way, budget)
    return log_probabilities(model, units, whole, way, budget)


def log_probabilities(
    model: RestrictedBoltzmannMachine,
    rows: UnitRows,
    whole: Mass,
    method: Sampling | None,
    budget: Budget,
) -> pd.Series:
    """As `log_likelihood`, with log Z in hand."""
    first = len(model.visible)

    def log_masses(values: Floats) -> Floats:
        hidden = values[:, first:] if values.shape[1] > first else None
        with np.errstate(invalid="ignore"):
            masses = model.machine.log_masses(model.standardized(values[:, :first]), hidden)
        return np.where(np.isnan(values).any(axis=1), np.nan, masses)

    def weigh(machine: Machine, budget: Budget) -> Mass:
        if machine.weights.shape == model.weights.shape:
            return whole
        costly = enumerated_units(machine) > _CHEAPER_THAN_ANNEALING
        return mass_of(machine, method if costly else None, budget)

    logs = rows.in_blocks(log_masses)
    gaps = Gaps(model, rows, np.flatnonzero(np.isnan(logs)))
    masses = gaps.each(weigh, budget, Completions.masses)
    logs[gaps.places] = [mass.log for mass in masses]
    logs -= whole.log
    if not model.gaussian:
        np.minimum(logs, 0.0, out=logs)
    result = pd.Series(logs, index_of(rows), name="log_likelihood")
    error = hypot(whole.error, max((mass.error for mass in masses if mass is not whole), default=0))
    result.attrs = labels(method, (mass.estimate for mass in [whole, *masses]), error)
    result.attrs["log_z"] = whole.log
    return result


def impute(
    model: RestrictedBoltzmannMachine,
    rows: Rows,
    *,
    mean: bool = False,
    method: Sampling | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.DataFrame:
    """A copy of the rows, with the empty cells of the visible units filled in.

    Binary cells get their most probable joint state; with `method`, each its own likelier state.
    Gaussian cells get their means given the rest of the row, as do binary ones with `mean=True`.
    """
    way = sampling(method, Gibbs, AnnealedImportanceSampling)
    budget, units = Budget.seeded(allowed_bytes(memory), seed), observed_rows(model, rows)
    averaged, first = checked_flag(mean, "mean") or model.gaussian, len(model.visible)
    values = units.dense()[:, :first].copy()
    shown = np.array([units.frame is None or name in units.headings for name in model.visible])
    gaps = Gaps(model, units, np.flatnonzero(np.isnan(values[:, shown]).any(axis=1)))
    if way is None and not averaged:
        if not shown.all():
            raise EvidenceError(
                f"The table has no column {model.visible[shown.argmin()]!r}. Add it, empty, to "
                "have it filled in too; or pass mean=True."
            )
        gaps.require_exact(f"Pass mean=True for each cell's chance of 1. {WALK}", visible=True)
        found = gaps.each(_best, budget, Completions.best)
    else:
        found = _means(gaps, means_of, way, budget)
    filled = np.zeros_like(values)
    for place, means in zip(gaps.places.tolist(), found, strict=True):
        filled[place, np.isnan(values[place])] = means.visible if averaged else means.visible > 0.5
    values = np.where(np.isnan(values), model.restored(filled), values)
    result = _table(model, units, values, gaps)
    result.attrs = _labels(way, found)
    return result


def predict_proba(
    model: RestrictedBoltzmannMachine,
    rows: Rows,
    target: str,
    *,
    method: Sampling | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.DataFrame:
    """P(target | row) for a binary unit, whose own cell is not used as evidence."""
    names, way = model.visible + model.hidden, sampling(method, Gibbs, AnnealedImportanceSampling)
    if target not in names:
        raise unknown_variable(target, names)
    require_binary(model, [target])
    units, place = observed_rows(model, rows), names.index(target)
    gaps = Gaps(model, units, np.arange(len(units)))
    gaps.values[:, place] = np.nan
    found = _means(gaps, chances_of, way, Budget.seeded(allowed_bytes(memory), seed))
    earlier = np.isnan(gaps.values[:, :place]).sum(axis=1)
    chances = [means.chances[at].tolist() for means, at in zip(found, earlier, strict=True)]
    columns = pd.Index([0, 1], name=target)
    result = pd.DataFrame(np.reshape(chances, (-1, 2)), index_of(units), columns)
    result.attrs = _labels(way, found)
    return result


def predict(
    model: RestrictedBoltzmannMachine,
    rows: Rows,
    target: str,
    *,
    method: Sampling | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.Series:
    """The likelier state of a binary unit in each row."""
    chances = predict_proba(model, rows, target, method=method, seed=seed, memory=memory)
    states = decode_column(Variable(target, (0, 1)), chances.to_numpy().argmax(axis=1))
    result = pd.Series(states, chances.index, name=target)
    result.attrs = chances.attrs
    return result


def _best(machine: Machine, budget: Budget) -> Means:
    return Means(Enumeration(machine, visible=True).best(), np.empty(0))


def _means(
    gaps: Gaps, work: Callable[..., Means], method: Sampling | None, budget: Budget
) -> list[Means]:
    if method is None:
        gaps.require_exact(WALK)
    together = Completions.means if method is None else None
    return gaps.each(lambda machine, budget: work(machine, method, budget), budget, together)


def _labels(method: Sampling | None, found: list[Means]) -> dict[Any, Any]:
    estimates = [means.estimate for means in found if means.estimate]
    errors = (each.standard_errors for each in estimates if each.standard_errors is not None)
    return labels(method, estimates, float(max((each.max() for each in errors), default=0)))


def _table(
    model: RestrictedBoltzmannMachine, rows: UnitRows, values: Floats, gaps: Gaps
) -> pd.DataFrame:
    """The user's table with these values in the columns that had gaps, in their types if it can."""
    if rows.frame is None:
        return pd.DataFrame(values, columns=list(model.visible))
    result: pd.DataFrame = rows.frame.copy()
    for unit, name in enumerate(model.visible):
        if name in rows.headings and np.isnan(gaps.values[:, unit]).any():
            old, new = result[rows.headings[name]], pd.Series(values[:, unit], result.index)
            if not model.gaussian and new.isin([0, 1]).all():
                flags = pd.api.types.infer_dtype(old) == "boolean"
                variable = Variable(name, (False, True) if flags else (0, 1))
                known = np.nan_to_num(rows.values[:, unit], nan=-1).astype(np.int8)
                new = filled_column(old, variable, known, np.asarray(new, np.int8))
            result[rows.headings[name]] = new
    return result
