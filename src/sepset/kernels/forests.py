"""Spanning forests of a factor graph, by union-find."""

from sepset.arrays import Floats, Integers
from sepset.kernels.compilation import kernel, subroutine
from sepset.kernels.log_graph import LogGraph

_APART, _REACHED = -1, -2


@kernel
def add_to_forest(graph: LogGraph, roots: Integers, order: Integers, taken: Floats) -> None:
    """Count each of these factors in `taken` if it closes no cycle. `roots` is a union-find."""
    for factor in order:
        record, apart = graph.factors[factor], True
        scope = graph.scopes[record.scope : record.scope + record.arity]
        for i in range(len(scope)):
            for j in range(i):
                apart &= root(roots, scope[i]) != root(roots, scope[j])
        if apart:
            taken[factor] += 1.0
            for variable in scope:
                roots[root(roots, variable)] = root(roots, scope[0])


@subroutine
def root(roots: Integers, variable: int) -> int:
    while roots[variable] != variable:
        roots[variable] = roots[roots[variable]]
        variable = roots[variable]
    return variable


@kernel
def order_connected(graph: LogGraph, order: Integers, roots: Integers) -> bool:
    """List the variables so that each, but a component's first, shares a factor with an earlier.

    Where their own order is such a one, as on a grid, it is kept. `roots` starts as 0, 1, ...
    Returns whether the graph is a forest.
    """
    forest = True
    for record in graph.factors:
        for position in range(record.scope + 1, record.scope + record.arity):
            one = root(roots, graph.scopes[position - 1])
            other = root(roots, graph.scopes[position])
            roots[max(one, other)], forest = min(one, other), forest and one != other
    marks, listed, done = roots, 0, 0
    for variable in range(len(order)):
        marks[variable] = _REACHED if roots[variable] == variable else _APART
    for scanned in range(len(order)):
        if marks[scanned] == _REACHED:
            order[listed], listed = scanned, listed + 1
        while done < listed:
            variable, done = order[done], done + 1
            first, end = graph.membership_starts[variable], graph.membership_starts[variable + 1]
            for factor in graph.memberships[first:end]:
                record = graph.factors[factor]
                for member in graph.scopes[record.scope : record.scope + record.arity]:
                    # The scan will not come back for one that it has passed.
                    if marks[member] == _APART and member < scanned:
                        order[listed], listed = member, listed + 1
                    marks[member] = _REACHED
    return forest
