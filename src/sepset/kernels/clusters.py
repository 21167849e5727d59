"""Cluster moves for Ising and Potts models (Swendsen and Wang, 1987)."""

from typing import NamedTuple

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import inlined, kernel, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality
from sepset.kernels.sweeps import Scratch, draw, draw_singles, next_uniform, normalize


class Bonds(NamedTuple):
    ends: Integers
    chances: Floats
    """That an edge is bonded if its ends agree; or, if negative, if they differ."""
    fields: Floats
    """For each state. Empty if all the states of each variable are alike."""


@kernel
def sweep_clusters(
    graph: LogGraph,
    bonds: Bonds,
    singles: Integers,
    states: Integers,
    sweeps: int,
    scratch: Scratch,
    sums: Floats,
) -> None:
    """Bond edges, shift the states of each cluster by one amount, and draw the `singles`.

    `scratch.digits` has two items for each variable, and `scratch.arena` one for each state.
    Unless `sums` is empty, each state gains its probability given the bonds.
    """
    count, logs, stream = len(states), scratch.arena, scratch.stream
    parents, shifts = scratch.digits[:count], scratch.digits[count:]
    for _ in range(sweeps):
        for variable in range(count):
            parents[variable] = variable
        for edge in range(len(bonds.ends)):
            one, other, chance = bonds.ends[edge, 0], bonds.ends[edge, 1], bonds.chances[edge]
            content = (states[unsigned(one)] == states[unsigned(other)]) == (chance > 0)
            if content & (next_uniform(stream) < abs(chance)):
                one, other = _root(parents, one), _root(parents, other)
                parents[unsigned(max(one, other))] = min(one, other)
        # A parent comes before its children, so one pass takes each variable to its root.
        for variable in range(count):
            root = parents[variable] = parents[unsigned(parents[variable])]
            first, size = graph.state_starts[variable], cardinality(graph, variable)
            for shift in range(size if len(bonds.fields) else 0):
                field = bonds.fields[unsigned(first + _shifted(states[variable], shift, size))]
                place = unsigned(graph.state_starts[unsigned(root)] + shift)
                logs[place] = field if root == variable else logs[place] + field
        for variable in range(count):
            root, size = unsigned(parents[variable]), cardinality(graph, variable)
            first, chances = graph.state_starts[variable], graph.state_starts[root]
            if parents[variable] == variable and len(bonds.fields):
                normalize(logs, first, size)
                shifts[variable] = draw(logs, first, size, stream)
            elif parents[variable] == variable:
                shifts[variable] = int(size * next_uniform(stream))
            for shift in range(size if len(sums) else 0):
                chance = logs[unsigned(chances + shift)] if len(bonds.fields) else 1 / size
                sums[unsigned(first + _shifted(states[variable], shift, size))] += chance
            states[variable] = _shifted(states[variable], shifts[root], size)
        draw_singles(graph, singles, states, scratch, sums[:0])


@inlined
def _root(parents: Integers, variable: int) -> int:
    while parents[unsigned(variable)] != variable:
        above = parents[unsigned(parents[unsigned(variable)])]
        parents[unsigned(variable)] = above
        variable = above
    return variable


@inlined
def _shifted(state: int, shift: int, size: int) -> int:
    return state + shift - (size if state + shift >= size else 0)
