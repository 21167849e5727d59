"""Standard errors and convergence, from the sums of batches of sweeps.

Each chain's run is cut into two halves of a few batches each. The spread of the batches, of the
halves and of the chains each estimate the variance of the mean, and the largest is taken.
"""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.inference.sampling.samplers import Sampler, Team
from sepset.kernels.batch_means import (
    BATCH_SQUARES,
    LEAST,
    MOMENTS,
    add_chains,
    close_batch,
)

BATCHES = 16
MOST_R_HAT = 1.05
LEAST_EFFECTIVE_DRAWS = 200
# A mode that chains stay in for this many sweeps can hold as many draws' mass and never be met.
_STICKY_SWEEPS = 50


class Summary(NamedTuple):
    probabilities: Floats
    standard_errors: Floats
    effective_sample_size: float
    r_hat: float
    converged: bool


class BatchMeans:
    """Its memory does not grow with the sweeps."""

    def __init__(self, sampler: Sampler, teams: list[Team]) -> None:
        self._sampler, self._teams = sampler, teams
        self._halves = [np.zeros((2, sampler.tallied, team.count)) for team in teams]
        self._moments = np.zeros((MOMENTS, sampler.tallied))
        self._sweeps, self._batches = [0, 0], 0

    @staticmethod
    def bytes(sampler: Sampler, chains: int) -> int:
        return 8 * sampler.tallied * (2 * chains + MOMENTS + 8)

    def close(self, sweeps: int) -> None:
        """Take in what the teams have tallied since the last batch."""
        half = self._batches // (BATCHES // 2)
        for team, halves in zip(self._teams, self._halves, strict=True):
            close_batch(team.take_sums(), sweeps, halves[half], self._moments[BATCH_SQUARES])
        self._sweeps[half] += sweeps
        self._batches += 1

    def summary(self) -> Summary:
        """To be asked once."""
        sampler, chains = self._sampler, sum(team.count for team in self._teams)
        self._moments[LEAST] = np.inf
        for each in self._halves:
            add_chains(each, self._sweeps[0], self._sweeps[1], self._moments)
        total, *squares, least = self._moments
        draws, halves = chains * sum(self._sweeps), chains * (1 + (self._sweeps[1] > 0))
        batches = chains * self._batches
        means = np.where(np.isnan(sampler.fixed), np.minimum(total / draws, 1.0), sampler.fixed)
        of_batches, of_halves, of_chains = (
            np.where(sampler.settled, 0.0, np.maximum(each - total * total / draws, 0.0))
            for each in squares
        )
        between = of_halves / (halves - 1)
        variances = np.maximum(of_batches / (batches - 1), of_chains / (chains - 1))
        variances = np.maximum(variances, between) / draws
        # One more draw might have gone to any state, so one never met has an error too.
        unseen = max(1 / draws, sampler.rounding)
        spread = means * (1 - means) + unseen
        slowness = np.maximum(variances / spread, unseen)
        within = np.maximum(spread - of_halves / draws, unseen)
        r_hat = float(np.sqrt(1 + (between / within).max(initial=0.0) * halves / draws))
        effective = min(1 / float(slowness.max(initial=0.0) or unseen), draws)
        converged = (
            self._batches == BATCHES
            and r_hat <= MOST_R_HAT
            and effective >= LEAST_EFFECTIVE_DRAWS
            and not drifts(of_batches, of_halves, chains, draws * unseen**2)
            and not (sampler.doubtful & (least == 0)).any()
        )
        hidden = np.maximum(slowness, sampler.sticky * min(_STICKY_SWEEPS / draws, 0.5))
        errors = np.where(sampler.settled, 0.0, np.sqrt(variances + hidden**2))
        return Summary(*sampler.for_all_states(means, errors), effective, r_hat, converged)


def drifts(of_batches: Floats, of_halves: Floats, chains: int, slack: float) -> bool:
    """Whether any half chains differ by far more than their own batches do, by an F test.

    That shows a chain held in a mode of its own, even one too near the others for R-hat.
    """
    from scipy.special import fdtri

    between, within = 2 * chains - 1, (BATCHES - 2) * chains
    ratio = 2 * fdtri(between, within, 1 - 0.01 / max(np.size(of_halves), 10))
    return bool(np.any(of_halves / between > ratio * (of_batches - of_halves) / within + slack))


def trace_drifts(values: Floats) -> bool:
    """The same for one number, given by batch and chain."""
    centered = (values - values.mean()) / max(np.abs(values).max(), 1.0)
    halves = centered.reshape(2, BATCHES // 2, -1).sum(axis=1)
    return drifts((centered**2).sum(), (halves**2).sum() / (BATCHES // 2), values.shape[1], 1e-20)
