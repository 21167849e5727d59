"""Gibbs sweeps on a network whose softmax nodes are too wide for tables (Neal, 1992)."""

import numpy as np

from sepset.arrays import Flags, Floats, Integers, starts
from sepset.inference.conditioned import conditioned
from sepset.inference.exact.problem import Given
from sepset.inference.exact.softmaxes import Softmaxes
from sepset.inference.methods import Budget
from sepset.inference.sampling.chains import NO_SUMS, Chains, Sweeps
from sepset.inference.sampling.reduction import NO_BARREN, without_barren
from sepset.inference.sampling.samplers import Team
from sepset.inference.sampling.ties import STRONG
from sepset.kernels.softmax_sweeps import EDGE, MILD, NODE, Nodes, log_of_nodes, sweep_nodes
from sepset.kernels.sweeps import sweep

_MOST_TABLED_CELLS = 1 << 16
_BYTES_FOR_A_WEIGHT = 96


def has_wide_softmaxes(given: Given) -> bool:
    """Whether tables for them all would cost more than a sampler's blocks could gain from them."""
    if not given.softmaxes:
        return False
    return given.softmax_cells(range(len(given.packed.cardinalities))) > _MOST_TABLED_CELLS


class SoftmaxSweeps(Sweeps):
    """The members of a softmax family that bears on the evidence move singly, outside any block."""

    def __init__(self, given: Given, budget: Budget, block_cells: int, teams: int) -> None:
        softmaxes, active = given.softmaxes, given.softmaxes_behind()
        assert softmaxes
        weights = sum(node.size for node in softmaxes.nodes.values())
        budget.require(_BYTES_FOR_A_WEIGHT * weights, "The weights of a sweep")
        lowered = given.lowered(slice(None), tabled=[])
        sizes = lowered.packed.cardinalities
        self.nodes, strengths = _laid_out(softmaxes, active, sizes)
        edges, joined = self.nodes.edges, np.diff(self.nodes.edge_starts) > 0
        joined[active] = True
        core, barren = without_barren(lowered, np.flatnonzero(joined))
        super().__init__(conditioned(core), budget, barren, block_cells, teams, joined)

        parents = np.repeat(np.arange(len(sizes)), np.diff(self.nodes.edge_starts))
        strong = (strengths > STRONG) & (self.model.sizes[parents] > 1)
        if strong.any():
            sticky = self.forward.copy()
            sticky[edges["child"][strong]] = True
            sticky[parents[sticky[edges["child"]]]] = True
            self.sticky = self.sticky | np.repeat(sticky, sizes)
        counts = self.nodes.records["end"] - self.nodes.records["first"]
        self.work += 4 * weights + int(counts[edges["child"][edges["mild"] == 0]].sum()) * 8
        self.shared_bytes += sum(array.nbytes for array in self.nodes)
        self.team_bytes += 8 * self.tallied

    def team(self, states: Integers, key: int) -> Team:
        return _Chain(self, states, key)


class _Chain(Chains):
    plan: SoftmaxSweeps

    def __init__(self, plan: SoftmaxSweeps, states: Integers, key: int) -> None:
        super().__init__(plan, states, key)
        self._chances, self._spare = np.empty(plan.tallied), np.empty_like(self.scratch.weights)

    def advance(self, sweeps: int, tally: bool = False) -> None:
        plan, sums = self.plan, self._sums if tally else NO_SUMS
        blocked = len(plan.blocks.bounds) > 0
        for _ in range(sweeps if blocked else 1):
            if blocked:
                sweep(
                    self.graph, plan.blocks, plan.singles[:0], NO_BARREN, self._states, 1,
                    self.scratch, sums,
                )  # fmt: skip
            sweep_nodes(
                self.graph, plan.nodes, plan.singles, plan.barren, self._states[0],
                1 if blocked else sweeps, self.scratch, self._chances, self._spare, sums,
            )  # fmt: skip

    def joining_logs(self) -> Floats:
        own = log_of_nodes(self.graph, self.plan.nodes, self._states[0], self._spare)
        return super().joining_logs() + own


def _laid_out(softmaxes: Softmaxes, active: list[int], sizes: Integers) -> tuple[Nodes, Floats]:
    """Also, for each edge, the most that its parent can change a log odds of its child."""
    children, nodes = np.array(list(softmaxes.nodes)), softmaxes.nodes.values()
    rows = np.concatenate([node.rows for node in nodes], axis=None)
    row_starts = starts(np.array([node.size for node in nodes]))
    counts = np.array([len(node.parents) for node in nodes])
    records = np.zeros(len(sizes), NODE)
    records["first"][children], records["end"][children] = starts(counts)[:-1], counts.cumsum()
    records["bias"], records["active"][active] = -1, True
    records["bias"][children] = row_starts[1:] - sizes[children]
    parents, owners = np.concatenate(list(softmaxes.parents.values())), children.repeat(counts)
    entries = np.concatenate([np.array(n.first_rows[:-1], np.int64) * n.shape[-1] for n in nodes])
    entries += row_starts[:-1].repeat(counts)

    listed = np.flatnonzero(records["active"][owners])
    listed = listed[np.argsort(parents[listed], kind="stable")]
    edges, widths = np.empty(len(listed), EDGE), sizes[owners[listed]]
    firsts = starts(cells := sizes[parents[listed]] * widths)
    places, origins = (
        np.arange(firsts[-1]) - firsts[:-1].repeat(cells),
        entries[listed].repeat(cells),
    )
    # Against the parent's first state, and then against the child's, which changes no chance.
    columns = places % widths.repeat(cells)
    changes = rows[origins + places] - rows[origins + columns]
    changes -= changes[np.arange(len(changes)) - columns]
    strengths = np.maximum.reduceat(changes, firsts[:-1]) - np.minimum.reduceat(
        changes, firsts[:-1]
    )
    mild: Flags = strengths <= MILD
    changes *= mild.repeat(cells)
    edges["child"], edges["mild"], edges["gains"] = owners[listed], mild, 2 * firsts[:-1]
    edge_starts = starts(np.bincount(parents[listed], minlength=len(sizes)))
    gains = np.exp(np.column_stack([changes, -changes])).ravel()
    return Nodes(records, parents, entries, rows, edge_starts, edges, gains), strengths
