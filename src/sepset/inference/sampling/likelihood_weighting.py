"""Likelihood weighting: importance sampling with a network's own tables as the proposal."""

from dataclasses import dataclass

import numpy as np

from sepset.arrays import Codes, Floats
from sepset.errors import ModelError
from sepset.inference.exact.choices import draw_forwards
from sepset.inference.exact.packing import Packed
from sepset.inference.exact.problem import Given, pose
from sepset.inference.methods import Budget, Estimate, Method
from sepset.inference.sampling.softmax_bound import greatest_log_chance
from sepset.inference.sampling.softmax_sweeps import has_wide_softmaxes
from sepset.inference.sampling.weights import WeightedTally
from sepset.inference.variational.bucket_tree import BucketTree
from sepset.kernels.structures import ACTIVE
from sepset.kernels.weighing import weigh_draws
from sepset.options import checked_count

_STATES_IN_A_BLOCK = 1 << 19
_CELLS_FOR_THE_BOUND = 1e5


@dataclass(frozen=True)
class LikelihoodWeighting(Method, word="likelihood-weighting"):
    """Draw a Bayesian network forwards, and weigh each of the `draws` by the findings' chance.

    It suits any width, but only likely evidence. The draws may all miss a rare cause and still
    look even, so it has converged only if no draw that it missed could outweigh them.

    >>> import sepset as ss
    >>> found = ss.infer(ss.examples.sprinkler(), {"wet": "yes"}, method=LikelihoodWeighting())
    >>> round(found["rain"]["yes"], 2), found.converged
    (0.71, True)
    """

    advice = "The evidence is too unlikely for so few draws; use ImportanceSampling or Gibbs."

    draws: int = 100_000

    def __post_init__(self) -> None:
        checked_count(self.draws, "draws", 1)

    def estimate(self, given: Given, budget: Budget) -> Estimate:
        if not given.packed.original.directed:
            raise ModelError(
                "Likelihood weighting draws from a Bayesian network's tables, and this model has "
                "none. Use ImportanceSampling."
            )
        nodes, apart = given.softmaxes, list[int]()
        if nodes and has_wide_softmaxes(given):
            apart = [child for child in given.softmaxes_behind() if child in given.observed]
            given = given.lowered(slice(None), tabled=[])
        given = given.lowered(slice(None))
        packed, observed, whole = given.packed, given.observed, pose(given, wanted=slice(None))
        factors, variables = packed.graph.factors, len(packed.cardinalities)
        drawn = (factors["child"] >= 0) & ~np.isin(factors["child"], list(observed))
        whole.query[ACTIVE, np.flatnonzero(np.isin(factors["child"], apart))] = False
        weighing = np.flatnonzero(~drawn & (whole.query[ACTIVE, : len(factors)] > 0))
        # With only their own tables, all the variables are barren, and are dropped in order.
        prior = Packed(packed.cardinalities, [g for g in packed.groups if g.conditional])
        order = np.flatnonzero(factors["child"] >= 0)[pose(Given(prior, {})).barren]
        order, keys = order[drawn[order]], budget.keys(variables)

        def draw(first: int, count: int) -> tuple[Codes, Floats]:
            states, logs = np.zeros((variables, count), np.int32), np.zeros(count)
            states[list(observed)] = np.array(list(observed.values()), np.int32)[:, None]
            draw_forwards(packed, order, keys, states, first)
            weigh_draws(packed.log_graph, weighing, states, np.empty(count, np.int64), logs)
            for child in apart:
                assert nodes
                logs += nodes.nodes[child].log_rows(states, nodes.parents[child])[observed[child]]
            return states, logs + packed.log_constant

        block = int(np.clip(_STATES_IN_A_BLOCK // max(variables, 1), 16, 8192))
        tally = WeightedTally(packed.state_starts)
        tally.fill(draw, self.draws, block, budget)

        whole.query[ACTIVE, np.flatnonzero(drawn)] = False
        greatest = BucketTree(whole, _CELLS_FOR_THE_BOUND, budget, maximize=True).bound
        greatest += greatest_log_chance(nodes, apart, observed) if nodes else 0.0
        return tally.estimate(whole.possible(), self.advice, greatest)
