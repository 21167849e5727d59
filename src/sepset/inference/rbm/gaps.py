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
from sepset.inference.rbm.completions import Completions, alike
from sepset.inference.rbm.enumeration import require_enumerable
from sepset.inference.rbm.posterior import conditioned
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import Machine
from sepset.models.rbm_rows import UnitRows
from sepset.resources import in_threads, stop_if_abandoned

Result = TypeVar("Result")

_MOST_CELLS_LISTED = 1 << 14
"""For one row. So many take about as long as making a machine for it."""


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

    def each(
        self,
        work: Callable[[Machine, Budget], Result],
        budget: Budget,
        together: Callable[[Completions], list[Result]] | None,
    ) -> list[Result]:
        """What `work` makes of each row's machine. Rows with few gaps may go `together`."""
        model, results = self._model, dict[int, Result]()
        visible, hidden = np.split(self.values, [len(model.visible)], axis=1)
        gaps, units = np.isnan(visible).sum(axis=1), self.values.shape[1]
        most = 0 if model.gaussian else max(2, (_MOST_CELLS_LISTED // units).bit_length() - 1)
        few = (gaps <= most) & np.isnan(hidden).all(axis=1) & (together is not None)
        listed, others = np.flatnonzero(few), np.flatnonzero(~few)
        for places in alike(gaps[listed], units):
            assert together is not None
            stop_if_abandoned()
            ways = Completions(model.machine, model.standardized(visible[listed[places]]))
            results.update(zip(listed[places].tolist(), together(ways), strict=True))
        results.update(zip(others.tolist(), self._singly(others, work, budget), strict=True))
        return [results[place] for place in range(len(gaps))]

    def _singly(
        self, places: Integers, work: Callable[[Machine, Budget], Result], budget: Budget
    ) -> list[Result]:
        values = self.values[places]
        keys = [row.tobytes() for row in values]
        distinct = dict(zip(keys, values, strict=True))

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
