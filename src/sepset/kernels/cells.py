"""Walking the cells of a factor at which every variable has a state that is still possible."""

from sepset.arrays import Flags, Integers
from sepset.kernels.compilation import inlined, unsigned
from sepset.kernels.log_graph import LogGraph, cardinality


@inlined
def first_cell(graph: LogGraph, factor: int, possible: Flags, digits: Integers) -> int:
    """Its place in `entries`. `digits` receives each axis's place in the array of all states."""
    record, cell = graph.factors[unsigned(factor)], 0
    for axis in range(record.arity):
        variable = graph.scopes[unsigned(record.scope + axis)]
        first = state = graph.state_starts[unsigned(variable)]
        while not possible[unsigned(state)]:
            state += 1
        digits[axis], cell = state, cell * cardinality(graph, variable) + state - first
    return record.entry + cell


@inlined
def next_cell(graph: LogGraph, factor: int, possible: Flags, digits: Integers, cell: int) -> int:
    """The cell after this one, or -1."""
    record, stride = graph.factors[unsigned(factor)], 1
    for axis in range(record.arity - 1, -1, -1):
        variable = graph.scopes[unsigned(record.scope + axis)]
        first, size = graph.state_starts[unsigned(variable)], cardinality(graph, variable)
        old = state = digits[unsigned(axis)]
        while True:
            state = state + 1 if state + 1 < first + size else first
            if possible[unsigned(state)]:
                break
        digits[unsigned(axis)], cell = state, cell + (state - old) * stride
        if state > old:
            return cell
        stride *= size
    return -1
