"""Trying the methods for marginals on one model, and giving the time to one that does well."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sepset.errors import ApproximationError, TooLargeError
from sepset.inference.conditioned import conditioned
from sepset.inference.exact.problem import Given
from sepset.inference.methods import ENDLESS, Budget, Estimate, Method
from sepset.inference.sampling.annealed import AnnealedImportanceSampling
from sepset.inference.sampling.clusters import SwendsenWang, suits_clusters
from sepset.inference.sampling.diagnostics import BATCHES
from sepset.inference.sampling.gibbs import Gibbs
from sepset.inference.sampling.importance import ImportanceSampling, Proposal
from sepset.inference.variational.propagation import BeliefPropagation

Runner = Callable[[Budget], Estimate]

_BUCKET_CELLS_FOR_A_SECOND = 1e6
_FACTORS_FOR_A_SECOND = 3000
"""With more, there is no time for enough weighted draws."""
_SHARE_FOR_THE_PROPOSAL, _SHARE_FOR_A_TRIAL = 0.3, 0.12
_AMPLE_DRAWS, _USEFUL_DRAWS = 10_000, 200
_PROPAGATION = BeliefPropagation(ENDLESS, tol=1e-5, damping=0.2)


class _Trial(NamedTuple):
    run: Runner
    estimate: Estimate
    rate: float
    """Effective draws in a second."""


def race(given: Given, budget: Budget, weighing: bool) -> Estimate:
    """The sampler of the most effective draws in a second, if they will be enough.

    Otherwise belief propagation, if that converges. If `weighing`, only methods that give log Z.
    """
    best: _Trial | None = None
    for prepare in _samplers(given, budget.seconds, weighing):
        if budget.expired() or (best and best.rate * budget.seconds > _AMPLE_DRAWS):
            break
        with suppress(ApproximationError, TooLargeError):
            run = prepare(budget)
            seconds, estimate = budget.seconds, run(budget.part(_SHARE_FOR_A_TRIAL))
            # One or two draws always look effective.
            draws = max((estimate.effective_sample_size or 0.0) - 2, 0.0)
            trial = _Trial(run, estimate, draws / max(seconds - budget.seconds, 1e-9))
            best = trial if best is None or trial.rate > best.rate else best
    if best and best.rate * budget.seconds > _AMPLE_DRAWS:
        return _finished(best, budget)
    useful = best and best.rate * budget.seconds > _USEFUL_DRAWS
    try:
        propagated = _runner(_PROPAGATION, given)(budget.part(0.15 if useful else 0.7))
    except TooLargeError:
        if best is None:
            raise
        return _finished(best, budget)
    if best is None or (propagated.converged and not useful):
        return propagated
    sampled = _finished(best, budget)
    return propagated if propagated.converged and not sampled.converged else sampled


def _finished(trial: _Trial, budget: Budget) -> Estimate:
    """A longer run, unless the time that is left would make it no better."""
    known = trial.estimate.effective_sample_size or 0.0
    return trial.run(budget) if trial.rate * budget.seconds > known else trial.estimate


def _samplers(given: Given, seconds: float, weighing: bool) -> Iterator[Callable[[Budget], Runner]]:
    model = conditioned(given)
    if sum(map(len, model.groups)) < _FACTORS_FOR_A_SECOND * seconds:
        yield lambda budget: _importance_sampler(given, budget)
    if weighing:
        yield lambda _: _runner(AnnealedImportanceSampling(temperatures=ENDLESS), given)
        return
    yield lambda _: _runner(Gibbs(ENDLESS), given)
    if suits_clusters(model):
        yield lambda _: _runner(SwendsenWang(ENDLESS), given)


def _importance_sampler(given: Given, budget: Budget) -> Runner:
    """Its later runs add to the draws of the earlier."""
    cells = _BUCKET_CELLS_FOR_A_SECOND * max(budget.seconds, 1e-3)
    proposal = Proposal(given, cells, budget.part(_SHARE_FOR_THE_PROPOSAL))

    def run(budget: Budget) -> Estimate:
        estimate = proposal.estimate(ENDLESS, budget)
        return estimate._replace(method=ImportanceSampling(estimate.iterations, round(cells)))

    return run


def _runner(method: Method, given: Given) -> Runner:
    def run(budget: Budget) -> Estimate:
        estimate, record = method.estimate(given, budget), method
        if isinstance(method, Gibbs | SwendsenWang):
            record = replace(method, sweeps=max(estimate.iterations, BATCHES))
        elif isinstance(method, BeliefPropagation):
            record = replace(method, max_iter=estimate.iterations)
        return estimate._replace(method=record)

    return run
