"""Gibbs sweeps in which each chain has findings of its own."""

from math import inf

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.blocks import Blocks
from sepset.kernels.compilation import kernel
from sepset.kernels.log_graph import LogGraph, cardinality
from sepset.kernels.sweeps import Scratch, sweep


@kernel
def sweep_clamped(
    graph: LogGraph,
    blocks: Blocks,
    singles: Integers,
    barren: LogGraph,
    chains: Integers,
    sweeps: int,
    scratch: Scratch,
    potentials: Floats,
    findings: Codes,
) -> None:
    """As `sweep`. The graph's potentials are overwritten by these, less what a chain rules out."""
    for chain in range(len(chains)):
        for variable in range(chains.shape[1]):
            first, seen = graph.state_starts[variable], findings[chain, variable]
            for state in range(cardinality(graph, variable)):
                allowed = seen < 0 or seen == state
                graph.log_potentials[first + state] = potentials[first + state] if allowed else -inf
        own = chains[chain : chain + 1]
        sweep(graph, blocks, singles, barren, own, sweeps, scratch, potentials[:0])
