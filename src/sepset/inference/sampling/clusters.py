"""Cluster moves for Ising and Potts models."""

from dataclasses import dataclass

import numpy as np

from sepset.arrays import Integers
from sepset.errors import ModelError
from sepset.inference.conditioned import Conditioned, conditioned
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget
from sepset.inference.sampling.chains import NO_SUMS, Chains, Sweeps
from sepset.inference.sampling.driver import ChainMethod
from sepset.inference.sampling.potts import Potts, as_potts
from sepset.inference.sampling.samplers import Sampler, Team
from sepset.inference.sampling.ties import Ties
from sepset.kernels.clusters import Bonds, sweep_clusters


@dataclass(frozen=True)
class SwendsenWang(ChainMethod, word="swendsen-wang"):
    """Neighbours that agree are bonded at random, and each cluster takes a new state as one.

    For Ising and Potts models on any graph, with any fields and findings; couplings may be negative
    only between two states. Near and below the critical temperature it mixes far faster than
    `Gibbs`, whose options and results it shares. A sweep costs one visit to each edge and each
    state (Swendsen and Wang, 1987; Edwards and Sokal, 1988).

    >>> import sepset as ss
    >>> cold = ss.ising((8, 8), 0.8, wrap=True)
    >>> posterior = ss.infer(cold, {"x0_0": 1}, method=SwendsenWang())
    >>> posterior.converged, round(posterior["x4_4"].mean, 1)
    (True, 1.0)
    """

    sweeps: int = 1000

    def sampler(self, given: Given, budget: Budget) -> Sampler:
        model = conditioned(given)
        if (potts := _attracting(model)) is None:
            raise ModelError(
                "SwendsenWang needs an Ising or Potts model: each joining factor is on two "
                "variables, has no zero and, with over two states, favours every agreement alike. "
                "Use Gibbs() for this model."
            )
        return _Clusters(model, potts, budget)


def suits_clusters(model: Conditioned) -> bool:
    """Whether `SwendsenWang` takes the model. It reads each table once."""
    return _attracting(model) is not None


def _attracting(model: Conditioned) -> Potts | None:
    potts = as_potts(model)
    if potts is None or (model.cardinalities[potts.ends[potts.couplings < -1e-12, 0]] > 2).any():
        return None
    return potts


class _Clusters(Sweeps):
    def __init__(self, model: Conditioned, potts: Potts, budget: Budget) -> None:
        super().__init__(model, budget)
        fields, sizes = model.log_potentials + potts.leanings, model.cardinalities
        alike = (fields == np.repeat(fields[model.state_starts[:-1]], sizes)).all()
        chances = np.copysign(np.expm1(-np.abs(potts.couplings)), potts.couplings)
        self.bonds = Bonds(potts.ends, chances, np.empty(0) if alike else fields)
        # Fields and frustration can freeze the clusters, and single moves then do the mixing.
        if alike and (chances >= 0).all():
            self.singles = self.singles[:0]
        self.settled = np.repeat(self.model.sizes == 1, sizes) | ~self.model.possible | alike
        self.shared_bytes += 24 * len(chances)
        self.team_bytes += fields.nbytes

    def _ties(self) -> Ties:
        return Ties(*np.full((2, len(self.model.sizes)), -1))

    def team(self, states: Integers, key: int) -> Team:
        return _ClusterChain(self, states, key)


class _ClusterChain(Chains):
    def __init__(self, plan: _Clusters, states: Integers, key: int) -> None:
        super().__init__(plan, states, key)
        self._bonds, digits = plan.bonds, np.empty(2 * states.size, np.int64)
        self.scratch = self.scratch._replace(arena=np.empty_like(plan.bonds.fields), digits=digits)

    def advance(self, sweeps: int, tally: bool = False) -> None:
        sweep_clusters(
            self.graph, self._bonds, self.plan.singles, self._states[0], sweeps, self.scratch,
            self._sums if tally else NO_SUMS,
        )  # fmt: skip
