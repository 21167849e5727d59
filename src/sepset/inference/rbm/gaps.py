"""Rows with empty cells, each of which leaves a smaller machine."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sepset.arrays import Floats, Integers
from sepset.data.encoded import Encoded
from sepset.data.frames import Rows
from sepset.inference.methods import Budget, Estimate, warn_if_unconverged
from sepset.inference.rbm.answers import Sampling
from sepset.inference.rbm.enumeration import require_enumerable
from sepset.inference.rbm.posterior import conditioned
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import Machine
from sepset.models.rbm_rows import UnitRows
from sepset.resources import in_threads

Result = TypeVar("Result")


def observed_rows(model: RestrictedBoltzmannMachine, rows: Rows) -> UnitRows:
    """Rows of findings, in which a binary unit is 0, 1 or empty. A table may show hidden ones."""
    table = rows.to_frame() if isinstance(rows, Encoded) else rows
    units = UnitRows(table, model.visible, model.gaussian, model.hidden)
    binary = np.arange(len(units.names)) >= len(model.visible) * model.gaussian
    units.refuse(
        lambda values: binary & (values > 0) & (values < 1),
        "Only 0 and 1 have a probability; round it, or draw it. free_energy takes grey values.",
    )
    return units


def index_of(rows: UnitRows) -> pd.Index:
    return pd.RangeIndex(len(rows)) if rows.frame is None else rows.frame.index


class Gaps:
    """Some of the rows, with a column for every unit. Equal rows are worked out once."""

    def __init__(self, model: RestrictedBoltzmannMachine, rows: UnitRows, places: Integers) -> None:
        self._model, self._rows, self.places = model, rows, places
        self.values = np.full((len(places), sum(model.weights.shape)), np.nan)
        self.values[:, : len(rows.names)] = rows.dense(places)

    def require_exact(self, advice: str, visible: bool = False) -> None:
        """Refuse a row whose smaller unobserved layer, or `visible` one, is too large."""
        if len(units := self._listed(visible)):
            worst = int(units.argmax())
            subject = f"An exact answer for row {self._rows.label(int(self.places[worst]))!r}"
            require_enumerable(int(units[worst]), advice, subject)

    def _listed(self, visible: bool = False) -> Integers:
        layers = np.split(np.isnan(self.values), [len(self._model.visible)], axis=1)
        first, second = (layer.sum(axis=1) for layer in layers)
        smaller = second * (first > 0) if self._model.gaussian else np.minimum(first, second)
        return np.asarray(first if visible else smaller, np.int64)

    def each(self, work: Callable[[Machine, Budget], Result], budget: Budget) -> list[Result]:
        """What `work` makes of each row's machine."""
        keys = [row.tobytes() for row in self.values]
        distinct = dict(zip(keys, self.values, strict=True))

        def solve(task: tuple[int, Floats]) -> Result:
            return work(conditioned(self._model, task[1]), replace(budget, seed=task[0]))

        tasks = zip(budget.keys(len(distinct)).tolist(), distinct.values(), strict=True)
        # Threads only hinder each other while Python does most of the work.
        threaded = self._listed().max(initial=0) > 12
        results = dict(zip(distinct, in_threads(solve, tasks, bool(threaded)), strict=True))
        return [results[key] for key in keys]


def labels(
    method: Sampling | None, estimates: Iterable[Estimate | None], error: float
) -> dict[Any, Any]:
    """The `attrs` of a result. It warns once if any estimate had not converged."""
    failed = next((each for each in estimates if each and not each.converged), None)
    if method is not None and failed is not None:
        warn_if_unconverged(method, failed)
    return {"exact": method is None, "converged": failed is None, "standard_error": error}
