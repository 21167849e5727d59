"""Running a schedule: in linear numbers where they suffice, and otherwise in logs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sepset.arrays import Codes, Floats, Integers
from sepset.inference.exact.arenas import thread_arena, touch
from sepset.inference.exact.large_steps import run_large_step
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.exact.schedule import Schedule
from sepset.kernels.compilation import Unchecked
from sepset.kernels.contraction import CONTRACTION_ROWS
from sepset.kernels.propagation import (
    ALL_ZERO,
    AT_ROOT,
    DONE,
    FIRST_ROW,
    LARGE_STEP,
    LEAF_BELIEFS,
    LOGS,
    OUT_OF_RANGE,
    SCRATCH,
    propagate,
)
from sepset.kernels.structures import SIZES
from sepset.resources import stop_if_abandoned

NO_CODES = np.empty((0, 0), np.int32)
# Clearing more fresh memory than this would keep a kernel from returning in time.
_MOST_UNTOUCHED_CELLS = 1 << 26
_propagate = Unchecked(propagate)


@dataclass(slots=True)
class Run:
    """The numbers of a finished elimination."""

    schedule: Schedule
    arena: Floats
    logs: bool
    marginals: Floats
    log_scale: float
    """The log of what the root table must be multiplied by. With no variable kept, the result.

    Like every log mass in the engine it leaves out the model's `log_constant`, which cancels in
    any probability, and may be so large that it would round the rest away.
    """

    def root_table(self, variables: Sequence[int]) -> Floats:
        """The root table as stored, with an axis over the possible states of each variable."""
        root, sizes = self.schedule.tables[-1], self.schedule.problem.query[SIZES]
        scope = self.schedule.pool[root["scope"] : root["scope"] + root["arity"]].tolist()
        table = self.arena[: root["size"]].reshape(sizes[scope])
        table = table.transpose([scope.index(v) for v in variables if v in scope])
        table = table.reshape([sizes[v] if v in scope else 1 for v in variables])
        return np.broadcast_to(table, sizes[list(variables)])


def execute(
    schedule: Schedule,
    query: Integers | None = None,
    codes: Codes = NO_CODES,
    first_row: int = 0,
    at_root: Callable[[Run], None] | None = None,
) -> Run:
    """Run the upward pass, and the downward one as far as marginals are wanted.

    `query` may observe more than the schedule's own. `codes` holds a batch's rows. The result's
    tables last only until this thread's next run. `at_root` is called between the passes, to
    weigh the root; each wanted leaf then ends as its belief.
    """
    packed, planned, states, _ = schedule.problem
    query = planned if query is None else query
    tables, pool, sources = schedule.tables, schedule.pool, schedule.sources
    arena = thread_arena(schedule.arena_cells)
    if schedule.arena_cells > _MOST_UNTOUCHED_CELLS:
        touch(arena[: schedule.cursor[SCRATCH]])
    work = np.empty((CONTRACTION_ROWS, schedule.longest_list), np.int64)
    for logs in (False, True):
        graph = packed.log_graph if logs else packed.graph
        cursor = schedule.cursor.copy()
        if logs or first_row or at_root:
            cursor[LOGS], cursor[FIRST_ROW], cursor[LEAF_BELIEFS] = logs, first_row, bool(at_root)
        results = np.zeros(len(states) + 1)
        while True:
            status = _propagate.call(
                graph, query, states, codes, tables, pool, sources, arena, work, cursor, results
            )
            if status == DONE:
                return Run(schedule, arena, logs, results, results.item(-1) + packed.log_shift)
            stop_if_abandoned()
            if status == LARGE_STEP:
                run_large_step(schedule, arena, work, logs, cursor)
            elif status == ALL_ZERO:
                raise ZeroMass
            elif status == OUT_OF_RANGE:
                break
            elif status == AT_ROOT and at_root:
                at_root(Run(schedule, arena, logs, results, results.item(-1) + packed.log_shift))
    raise AssertionError("logs cannot leave the range")
