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
from sepset.inference.sampling.likelihood_weighting import LikelihoodWeighting
from sepset.inference.sampling.softmax_sweeps import has_wide_softmaxes
from sepset.inference.sampling.weights import LEAST_EFFECTIVE_DRAWS
from sepset.inference.variational.propagation import BeliefPropagation

Runner = Callable[[Budget], Estimate]

_BUCKET_CELLS_FOR_A_SECOND = 1e6
# A model's work is the states of each factor's variables. With more, too few draws would be made.
_WORK_FOR_A_SECOND_OF_WEIGHTS, _WORK_FOR_A_SECOND_OF_CHAINS = 2e4, 3e5
_SHARE_FOR_THE_PROPOSAL, _SHARE_FOR_A_TRIAL = 0.3, 0.12
_AMPLE_DRAWS, _USEFUL_DRAWS, _LEAST_DRAWS = 10_000, 200, 30
_PROPAGATION = BeliefPropagation(500, tol=1e-5, damping=0.2)
_PATIENT_PROPAGATION = BeliefPropagation(ENDLESS, tol=1e-4, damping=0.4)
_SHARE_FOR_PROPAGATION = 0.2


class _Trial(NamedTuple):
    run: Runner
    estimate: Estimate
    rate: float
    """Effective draws in a second."""


def race(given: Given, budget: Budget, weighing: bool) -> Estimate:
    """The sampler of the most effective draws in a second, if they will be enough.

    Otherwise belief propagation. If `weighing`, only methods that give log Z take part.
    """
    if has_wide_softmaxes(given):
        return _without_tables(given, budget, weighing)
    seconds = budget.seconds
    samplers, propagated = list(_samplers(given, seconds, weighing)), None
    try:
        share = _SHARE_FOR_PROPAGATION if samplers else 1
        propagated = _runner(_PROPAGATION, given)(budget.part(share))
    except TooLargeError:
        if not samplers:
            raise
    best = _best_trial(samplers, budget)
    if propagated and (best is None or best.rate * budget.seconds < _USEFUL_DRAWS):
        if not propagated.converged and budget.seconds > seconds / 4:
            propagated = _runner(_PATIENT_PROPAGATION, given)(budget)
        if best is None or propagated.converged:
            return propagated
    if best is None:
        # Each has failed, and this raises the cause.
        return samplers[-1](budget)(budget)
    known = best.estimate.effective_sample_size or 0.0
    sampled = best.run(budget) if best.rate * budget.seconds > known else best.estimate
    effective = sampled.effective_sample_size or 0.0
    # Where so many weighted draws may have missed a mode, messages would miss it with no warning.
    ample = sampled.r_hat is None and effective >= LEAST_EFFECTIVE_DRAWS
    if sampled.converged or ample or not propagated:
        return sampled
    # With neither converged, a few draws say less than messages that still move.
    return propagated if propagated.converged or effective < _LEAST_DRAWS else sampled


def _without_tables(given: Given, budget: Budget, weighing: bool) -> Estimate:
    """Weighted draws if the evidence is likely enough for them, and otherwise chains."""
    weighted = _runner(LikelihoodWeighting(ENDLESS), given)
    if not weighing:
        with suppress(ApproximationError):
            weighing = weighted(budget.part(_SHARE_FOR_A_TRIAL)).converged
    return (weighted if weighing else _runner(Gibbs(ENDLESS), given))(budget)


def _best_trial(samplers: list[Callable[[Budget], Runner]], budget: Budget) -> _Trial | None:
    best: _Trial | None = None
    for prepare in samplers:
        if budget.expired() or (best and best.rate * budget.seconds > _AMPLE_DRAWS):
            break
        with suppress(ApproximationError, TooLargeError):
            run = prepare(budget)
            seconds, estimate = budget.seconds, run(budget.part(_SHARE_FOR_A_TRIAL))
            # Chains that never move still count for a draw each.
            idle = 1 if estimate.r_hat is None else Gibbs.chains
            draws = max((estimate.effective_sample_size or 0.0) - idle, 0.0)
            trial = _Trial(run, estimate, draws / max(seconds - budget.seconds, 1e-9))
            best = trial if best is None or trial.rate > best.rate else best
    return best


def _samplers(given: Given, seconds: float, weighing: bool) -> Iterator[Callable[[Budget], Runner]]:
    model = conditioned(given)
    work = sum(len(group) * sum(group.shape) for group in model.groups)
    if work < _WORK_FOR_A_SECOND_OF_WEIGHTS * seconds:
        yield lambda budget: _importance_sampler(given, budget)
    if work > _WORK_FOR_A_SECOND_OF_CHAINS * seconds:
        return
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
        elif isinstance(method, LikelihoodWeighting):
            record = replace(method, draws=estimate.iterations)
        elif isinstance(method, BeliefPropagation):
            record = replace(method, max_iter=estimate.iterations)
        return estimate._replace(method=record)

    return run
