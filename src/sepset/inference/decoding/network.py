"""The best joint state in which each variable takes one of two states, by one minimum cut."""

from itertools import accumulate
from math import inf

import numpy as np

from sepset.arrays import Codes, Integers
from sepset.errors import TooLargeError
from sepset.inference.conditioned import Conditioned
from sepset.inference.methods import Budget, Found
from sepset.kernels.cuts import add_pairs, add_variables, read_cut, sum_potentials
from sepset.kernels.flow import (
    ARC,
    FINISHED,
    NODE,
    UNBOUNDED,
    UNFINISHED,
    Network,
    plant_trees,
    push_flow,
)
from sepset.kernels.pairs import Pairs, sum_pairs

_STEPS_IN_A_CALL = 1 << 22


class Cutter:
    """One network's memory, for any number of cuts. `kernels.cuts` describes `choices`."""

    def __init__(self, model: Conditioned, groups: list[Pairs], budget: Budget) -> None:
        nodes, arcs = len(model.cardinalities), 2 * sum(len(pairs.scopes) for pairs in groups)
        budget.require((NODE.itemsize + 64) * nodes + ARC.itemsize * arcs, "The arcs of the cut")
        if max(2 * nodes, arcs) >= 2**31:
            raise TooLargeError("A cut takes up to a billion variables and pairs; split the model.")
        self._model, self._groups, self._budget = model, groups, budget
        self._network = _empty_network(nodes, arcs)

    def cut(self, choices: Codes) -> Found | None:
        """The bound is on these choices alone. None if they do not make every factor submodular."""
        network, own = self._network, (self._model.state_starts, self._model.log_potentials)
        add_variables(network, *own, choices)
        if not all(add_pairs(network, pairs, choices) for pairs in self._groups):
            return None
        status = plant_trees(network)
        while status == UNFINISHED:
            status = push_flow(network, _STEPS_IN_A_CALL)
            if self._budget.expired():
                break
        states = np.empty(len(choices), np.int64)
        read_cut(network, choices, states)
        if status == UNBOUNDED:
            return Found(states, -inf, -inf)
        value = self.log_value(states)
        return Found(states, value, value if status == FINISHED else inf, status == FINISHED, 1)

    def log_value(self, states: Integers) -> float:
        """As `kernels.log_graph.log_value`, whose graph takes longer to build than an easy cut."""
        own = sum_potentials(self._model.state_starts, self._model.log_potentials, states)
        return (
            own + sum(sum_pairs(each, states) for each in self._groups) + self._model.log_constant
        )


def _empty_network(nodes: int, arcs: int) -> Network:
    # One block, since the system hands over a large one far sooner than several smaller.
    ring = 1 << nodes.bit_length()
    ends = list(accumulate([NODE.itemsize * nodes, ARC.itemsize * arcs, 4 * ring, 4 * ring, nodes]))
    block = np.empty(ends[-1], np.int8)
    own, links, queue, orphans, sides = map(block.__getitem__, map(slice, [0, *ends], ends))
    rings = queue.view(np.int32), orphans.view(np.int32)
    return Network(own.view(NODE), links.view(ARC), sides, *rings, np.zeros(4, np.int64))
