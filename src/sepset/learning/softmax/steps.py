"""EM for a network with softmax nodes.

Their weights have no closed form, and textbook iterations creep where a layer is hidden. But the
gap between expected moments is the likelihood's own gradient, so after the tables' usual update
the M-step climbs the likelihood itself (Liu and Rubin, 1994), in the weights and tables together.
"""

from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from sepset.arrays import Flags, Floats
from sepset.factors.entries import logarithm
from sepset.learning.incomplete import UNIFORM_SHARE, random_tables
from sepset.learning.log_linear.optimum import Basis, Weights, quasi_newton
from sepset.learning.softmax.gaps import Gaps
from sepset.learning.tables import Tables

_ITERATIONS_IN_A_STEP = 60
_MOST_LOG_CHANGE = 300.0


class Parameters(NamedTuple):
    entries: Floats
    weights: list[Floats]
    """For each layer."""


class Statistics(NamedTuple):
    """The counts include the prior's."""

    at: Parameters
    log_likelihood: float
    """With the prior's rows."""
    table_counts: Floats
    layer_counts: list[Floats]
    gaps: list[Floats]


class SoftmaxSteps:
    """The objective is that of `TableSteps`, less the penalty on the weights."""

    def __init__(
        self,
        tables: Tables,
        imagined: Floats,
        gaps: Gaps,
        start: Floats | None,
        inferred: Flags,
        tol: float,
    ) -> None:
        """`start` has the tables' entries, and `inferred` flags those that counting cannot fix."""
        self._tables, self._imagined, self._gaps, self._layers = tables, imagined, gaps, gaps.layers
        self._start, self._inferred, self._tol = start, inferred, tol
        self._ends = np.cumsum([tables.size, *(prod(layer.shape) for layer in gaps.layers)])

    def informed_start(self) -> Parameters | None:
        if self._start is None:
            return None
        start = Parameters(self._start, [layer.present() for layer in self._layers])
        if self._start.all() or self._statistics(start).log_likelihood > -np.inf:
            return start
        return start._replace(entries=self._tables.normalized(self._start + UNIFORM_SHARE))

    def random_start(self, generator: np.random.Generator) -> Parameters:
        weights = [layer.random(generator) for layer in self._layers]
        return Parameters(random_tables(self._tables, generator), weights)

    def _statistics(self, at: Parameters) -> Statistics:
        logs = [layer.logs(each) for layer, each in zip(self._layers, at.weights, strict=True)]
        flat = np.concatenate([logarithm(at.entries), *logs, [0.0]], axis=None)
        expected, total = self._gaps.expect(flat)
        of_tables, *parts = np.split(expected, self._ends)
        total += xlogy(self._imagined, at.entries).sum()
        counts, gaps = [], []
        for layer, own, part in zip(self._layers, logs, parts, strict=False):
            counts.append(part.reshape(layer.shape) + layer.imagined)
            gaps.append(layer.gaps(own, counts[-1]))
            total += np.vdot(layer.imagined[..., -1], own[..., -1])
        return Statistics(at, float(total), of_tables + self._imagined, counts, gaps)

    def expect(self, parameters: Parameters) -> tuple[Statistics, float]:
        found = self._statistics(parameters)
        pairs = zip(self._layers, parameters.weights, strict=True)
        return found, found.log_likelihood - sum(layer.penalty(each) for layer, each in pairs)

    def _searches(self, found: Statistics) -> list[Weights]:
        parts = zip(self._layers, found.at.weights, found.layer_counts, strict=True)
        return [layer.search_from(start, counts) for layer, start, counts in parts]

    def moment_gap(self, found: Statistics) -> float:
        """That of the weights, by the gradient of the likelihood of what is seen."""
        pairs = zip(self._searches(found), found.gaps, strict=True)
        return max(each.point(each.start, 0.0, gaps).moment_gap for each, gaps in pairs)

    def maximize(self, statistics: Statistics) -> Parameters:
        tables, searches = self._tables, self._searches(statistics)
        entries = tables.normalized(statistics.table_counts)
        free = np.flatnonzero(self._inferred & (entries > 0) & (entries < 1))
        counts = statistics.table_counts[free]
        units = np.full(len(free), max(each.units.max() for each in searches))
        searches.append(Weights(np.zeros(len(free)), units, counts + 1e-6 * units))
        ends = np.cumsum([len(each.start) for each in searches[:-1]])

        @np.errstate(under="ignore")
        def parameters(flat: Floats) -> Parameters:
            (*weights, changes), scaled = np.split(flat, ends), entries.copy()
            scaled[free] *= np.exp(changes.clip(-_MOST_LOG_CHANGE, _MOST_LOG_CHANGE))
            return Parameters(tables.normalized(scaled), weights)

        def moments(flat: Floats) -> tuple[float, Floats]:
            found = self._statistics(at := parameters(flat))
            gaps = found.table_counts - tables.row_totals(found.table_counts) * at.entries
            return found.log_likelihood, np.concatenate([*found.gaps, gaps[free]])

        best = quasi_newton(moments, _side_by_side(searches), _ITERATIONS_IN_A_STEP, self._tol)
        return parameters(best.weights)


def _side_by_side(searches: list[Weights]) -> Weights:
    start, units, curvature, c1, c2 = (
        np.concatenate([np.broadcast_to(getattr(s, field), len(s.start)) for s in searches])
        for field in ("start", "units", "curvature", "c1", "c2")
    )
    ends = np.cumsum([len(each.start) for each in searches[:-1]])
    bases = [each.steps for each in searches]

    def applied(way: int, flat: Floats) -> Floats:
        parts = zip(bases, np.split(flat, ends), strict=True)
        return np.concatenate([basis[way](part) for basis, part in parts])

    basis = None if c1.any() else Basis(lambda x: applied(0, x), lambda x: applied(1, x))
    return Weights(start, units, curvature, c1, c2, basis)
