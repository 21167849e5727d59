"""Gibbs sweeps on binary pairwise models, for eight chains at once.

A site is one byte, with a bit for each chain. Log odds are to base two.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import kernel, unsigned
from sepset.kernels.lanes import LANES, add_to, below, fused, load, logistic, repeated, uniforms

Bytes = NDArray[np.uint8]
Singles = NDArray[np.float32]
Words = NDArray[np.uint32]

_RUN = 64


class Neighbors(NamedTuple):
    """Each site's edges in turn."""

    starts: Integers
    sites: Words
    couplings: Singles
    """What a neighbour in its second state adds to the log odds."""
    patterns: Singles
    """The bits of each byte, as numbers."""


@kernel
def list_neighbors(ends: Integers, couplings: Floats, lists: Neighbors, places: Integers) -> None:
    """Fill in the sites and couplings. `places` starts as a copy of `lists.starts`."""
    for edge in range(len(ends)):
        for side in range(2):
            site = unsigned(ends[edge, side])
            place = unsigned(places[site])
            lists.sites[place], lists.couplings[place] = ends[edge, 1 - side], couplings[edge]
            places[site] += 1


@kernel
def sweep_spins(
    lists: Neighbors,
    fields: Singles,
    strength: float,
    spins: Bytes,
    generator: Words,
    sweeps: int,
    sums: Singles,
) -> None:
    """Draw each site at the log odds of its field plus `strength` times its couplings.

    Unless `sums` is empty, each chance of the second state is added to it, by site and lane.
    """
    scale, count = repeated(strength), len(spins)
    for _ in range(sweeps):
        # Every other site of a run goes first, so that no site waits for the one just before it.
        for half in range(2 * ((count + _RUN - 1) // _RUN)):
            first = (half >> 1) * _RUN
            for site in range(first + (half & 1), min(first + _RUN, count), 2):
                pull = repeated(0.0)
                i, end = lists.starts[unsigned(site)], lists.starts[unsigned(site + 1)]
                while i < end:
                    bits = load(lists.patterns, LANES * spins[lists.sites[unsigned(i)]])
                    pull = fused(repeated(lists.couplings[unsigned(i)]), bits, pull)
                    i += 1
                chances = logistic(fused(scale, pull, repeated(fields[unsigned(site)])))
                spins[unsigned(site)] = below(uniforms(generator), chances)
                if len(sums):
                    add_to(sums, LANES * site, chances)


@kernel
def total_by_pattern(
    ends: Integers, couplings: Floats, fields: Floats, spins: Bytes, totals: Floats
) -> None:
    """Add each coupling and field to the byte that shows the chains in which it counts."""
    for edge in range(len(ends)):
        totals[spins[unsigned(ends[edge, 0])] & spins[unsigned(ends[edge, 1])]] += couplings[edge]
    for site in range(len(spins)):
        totals[spins[site]] += fields[site]
