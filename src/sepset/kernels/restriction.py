"""Shrinking a problem before it is planned: barren variables and impossible states."""

from sepset.arrays import Flags, Integers
from sepset.kernels.compilation import kernel, subroutine, unsigned
from sepset.kernels.structures import (
    ACTIVE,
    COLUMNS,
    OBSERVED,
    ROLES,
    SIZES,
    SUM,
    WANTED,
    Factors,
)

# Rows of the work array, each with an item for every factor or state.
BARREN, _QUEUE, _QUEUED, _CHANGED, _DIGIT, _SUPPORTED, _FIRST, _END, _STRIDE = range(9)
RESTRICTION_ROWS = 9


@kernel
def restrict(
    graph: Factors, query: Integers, states: Integers, work: Integers, from_scratch: bool
) -> int:
    """Drop what cannot bear on the answer, and return the number of barren factors, or -1.

    `states` lists each variable's possible states, `query[SIZES]` of them. Unless `from_scratch`,
    those lists must already be consistent with the tables. `work[BARREN]` receives the barren
    factors, children first. -1 means that a variable has no state left: nothing has any mass.
    """
    barren = _drop_barren(graph, query, work[BARREN], work[_QUEUE])
    sizes, active = query[SIZES], query[ACTIVE]
    queue, queued, changed = work[_QUEUE], work[_QUEUED], work[_CHANGED]
    count = len(graph.factors)
    for factor in range(count):
        queue[factor] = factor
        queued[factor] = from_scratch
    head, waiting, changes = 0, count * from_scratch, 0

    for variable in range(len(graph.spans)):
        if query[OBSERVED, variable] >= 0:
            first, found = graph.spans[variable].state, False
            for i in range(first, first + sizes[variable]):
                found |= states[i] == query[OBSERVED, variable]
            if not found:
                return -1
            states[first], sizes[variable] = query[OBSERVED, variable], 1
            changed[changes] = variable
            changes += 1

    # Generalised arc consistency: a state goes when some table is zero wherever it holds.
    factor = -1
    while True:
        for i in range(changes):
            span = graph.spans[changed[i]]
            for j in range(span.membership, span.membership + span.degree):
                other = graph.memberships[j]
                if not queued[other] and other != factor and graph.factors[other].density < 1.0:
                    queue[(head + waiting) % count], queued[other] = other, True
                    waiting += 1
        if waiting == 0:
            return barren
        factor = queue[head]
        head, waiting, queued[factor], changes = (head + 1) % count, waiting - 1, False, 0
        if active[factor] and graph.factors[factor].density < 1.0:
            changes = _revise(graph, factor, sizes, states, work)
            if changes < 0:
                return -1


@kernel
def keep_states(graph: Factors, query: Integers, states: Integers, allowed: Flags) -> bool:
    """Drop the possible states that are not `allowed`. False if a variable loses its last."""
    for variable in range(len(graph.spans)):
        first, kept = graph.spans[variable].state, 0
        for i in range(first, first + query[SIZES, variable]):
            states[first + kept] = states[i]
            kept += allowed[first + states[i]]
        if query[SIZES, variable] and not kept:
            return False
        query[SIZES, variable] = kept
    return True


@subroutine
def _drop_barren(graph: Factors, query: Integers, barren: Integers, uses: Integers) -> int:
    """A variable that only its own CPT holds, and that nobody asks about, sums to one."""
    for variable in range(len(graph.spans)):
        # A use that never goes keeps the variable in.
        uses[variable] = graph.spans[variable].degree + (
            (query[WANTED, variable] != 0)
            | (query[ROLES, variable] != SUM)
            | (query[OBSERVED, variable] >= 0)
            | (query[COLUMNS, variable] >= 0)
        )
    count = 0
    for factor in range(len(graph.factors)):
        if not query[ACTIVE, factor]:
            record = graph.factors[factor]
            for i in range(record.scope, record.scope + record.arity):
                uses[graph.scopes[i]] -= 1
    for factor in range(len(graph.factors)):
        child = graph.factors[factor].child
        if query[ACTIVE, factor] and child >= 0 and uses[child] == 1:
            barren[count], query[ACTIVE, factor] = factor, False
            count += 1
    done = 0
    while done < count:
        record = graph.factors[barren[done]]
        query[SIZES, record.child] = 0
        done += 1
        for i in range(record.scope, record.scope + record.arity - 1):
            parent = graph.scopes[i]
            uses[parent] -= 1
            if uses[parent] == 1:
                span = graph.spans[parent]
                for j in range(span.membership, span.membership + span.degree):
                    factor = graph.memberships[j]
                    if query[ACTIVE, factor] and graph.factors[factor].child == parent:
                        barren[count], query[ACTIVE, factor] = factor, False
                        count += 1
    return count


@subroutine
def _revise(graph: Factors, factor: int, sizes: Integers, states: Integers, work: Integers) -> int:
    """Remove the states that one table rules out; return how many variables lost any, or -1."""
    record, changed, digits, supported = (
        graph.factors[factor],
        work[_CHANGED],
        work[_DIGIT],
        work[_SUPPORTED],
    )
    scope, last = graph.scopes[record.scope :], record.arity - 1
    # A digit is a place in `states`. Only the axes with a choice of states need one.
    firsts, ends, strides = work[_FIRST], work[_END], work[_STRIDE]
    axes, row, stride = 0, record.entry, 1
    for axis in range(last, -1, -1):
        span, size = graph.spans[scope[axis]], sizes[scope[axis]]
        for i in range(span.state, span.state + size):
            supported[i] = size == 1
        if size > 1:
            digits[axes] = firsts[axes] = span.state
            ends[axes], strides[axes] = span.state + size, stride
            axes += 1
        row += states[span.state] * stride
        stride *= span.cardinality
    if axes == 0:
        return 0 if graph.entries[row] > 0.0 else -1

    # `moved` is how many of the fastest axes have moved since a positive entry was last seen.
    first, end, stride, axis, moved = firsts[0], ends[0], strides[0], 0, axes
    row -= states[first] * stride
    while axis < axes:
        possible = False
        for i in range(first, end):
            positive = graph.entries[unsigned(row + states[unsigned(i)] * stride)] > 0.0
            supported[unsigned(i)] |= positive
            possible |= positive
        if possible:
            for axis in range(1, moved):
                supported[unsigned(digits[unsigned(axis)])] = True
            moved = 0
        axis = 1
        while axis < axes:
            at = unsigned(axis)
            old = digits[at]
            new = digits[at] = old + 1 if old + 1 < ends[at] else firsts[at]
            row += (states[unsigned(new)] - states[unsigned(old)]) * strides[at]
            if new > old:
                break
            axis += 1
        moved = max(moved, axis + 1)

    changes = 0
    for variable in scope[: record.arity]:
        first, kept = graph.spans[variable].state, 0
        for i in range(first, first + sizes[variable]):
            states[first + kept] = states[i]
            kept += supported[i]
        if kept == 0:
            return -1
        if kept < sizes[variable]:
            sizes[variable], changed[changes] = kept, variable
            changes += 1
    return changes
