"""Expectation-maximisation (Dempster, Laird and Rubin, 1977), for any kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from sepset.convergence import warn_unconverged
from sepset.errors import counted
from sepset.learning.progress import progress
from sepset.options import Option, checked_count, checked_from_zero

Parameters = TypeVar("Parameters")
Statistics = TypeVar("Statistics")


class FitMethod(Option):
    """What `fit` takes as its `method=`."""


@dataclass(frozen=True)
class EM(FitMethod, word="em"):
    """When EM stops, and how often it starts again.

    A run stops once an iteration gains at most `tol` times the size of the objective, or after
    `max_iter` iterations; `tol=0` runs them all. `restarts` further runs begin at random, and the
    best of all is kept. By default there are some only if the first start is random too.
    """

    max_iter: int = 1000
    tol: float = 1e-8
    restarts: int | None = None

    def __post_init__(self) -> None:
        checked_count(self.max_iter, "max_iter", 1)
        checked_from_zero(self.tol, "tol")
        if self.restarts is not None:
            checked_count(self.restarts, "restarts", 0)


class Steps(Protocol[Parameters, Statistics]):
    """What EM needs to know of a model and its data."""

    def informed_start(self) -> Parameters | None:
        """Where the first run begins, if anything is better than chance."""

    def random_start(self, generator: np.random.Generator) -> Parameters:
        """Parameters with no symmetry among hidden states."""

    def expect(self, parameters: Parameters) -> tuple[Statistics, float]:
        """The expected sufficient statistics, and the objective at these parameters."""

    def maximize(self, statistics: Statistics) -> Parameters:
        """The best parameters, were these statistics observed."""


class Outcome(NamedTuple, Generic[Parameters, Statistics]):
    """The end of a run: its last statistics, and the parameters made of them."""

    parameters: Parameters
    statistics: Statistics
    trace: list[float]
    """The objective at the start of each iteration."""
    converged: bool


RESTARTS_FROM_CHANCE = 4


def run_em(
    steps: Steps[Parameters, Statistics],
    options: EM,
    seed: int,
    sound: Callable[[Parameters], bool] = lambda parameters: True,
) -> Outcome[Parameters, Statistics]:
    """The run that ends highest, with a warning if it had not settled.

    One whose parameters are not `sound` is kept only if all are so.
    """
    generator, start, restarts = (
        np.random.default_rng(seed),
        steps.informed_start(),
        options.restarts,
    )
    if restarts is None:
        restarts = RESTARTS_FROM_CHANCE if start is None else 0
    with progress() as report:

        def run(number: int) -> Outcome[Parameters, Statistics]:
            first = steps.random_start(generator) if number or start is None else start
            title = f"EM, run {number + 1} of {restarts + 1}"
            return _climb(steps, first, options, lambda text: report(f"{title}: {text}"))

        outcomes = map(run, range(restarts + 1))
        best = max(outcomes, key=lambda each: (sound(each.parameters), each.trace[-1]))
    if options.tol and not best.converged:
        warn_unconverged(
            f"EM had not converged after {counted(options.max_iter, 'iteration')}. Raise max_iter "
            "or tol in EM(...), or fit the result again to go on from it."
        )
    return best


def _climb(
    steps: Steps[Parameters, Statistics],
    parameters: Parameters,
    options: EM,
    report: Callable[[str], None],
) -> Outcome[Parameters, Statistics]:
    trace: list[float] = []
    while True:
        statistics, objective = steps.expect(parameters)
        parameters = steps.maximize(statistics)
        settled = bool(options.tol and trace) and (
            objective - trace[-1] <= options.tol * abs(objective)
        )
        trace.append(objective)
        report(f"iteration {len(trace):,}, objective {objective:,.4f}")
        if settled or len(trace) == options.max_iter:
            return Outcome(parameters, statistics, trace, bool(settled))
