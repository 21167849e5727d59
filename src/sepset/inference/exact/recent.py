"""The last few plans of a model, for queries that observe the same variables in other states."""

from collections import deque
from dataclasses import replace
from math import inf

from sepset.inference.exact.packing import Packed
from sepset.inference.exact.problem import Problem
from sepset.inference.exact.schedule import Schedule
from sepset.kernels.structures import OBSERVED
from sepset.resources import seconds_left

_MOST_PLANS = 4
_MOST_VARIABLES = 10_000


def recall(problem: Problem, memory: float) -> Schedule | None:
    """The schedule that planning would make again, if it is still here."""
    shape = _shape(problem, memory)
    # A copy, since another thread may add to it.
    for known, plan in tuple(problem.packed.derived(_recent_plans)):
        if known == shape:
            return replace(plan, problem=problem)
    return None


def remember(plan: Schedule, memory: float) -> None:
    packed = plan.problem.packed
    # A plan made in a hurry is not the one that planning would make again.
    if len(packed.cardinalities) <= _MOST_VARIABLES and seconds_left() == inf:
        packed.derived(_recent_plans).append((_shape(plan.problem, memory), plan))


def _shape(problem: Problem, memory: float) -> object:
    """All that a plan depends on: how many states are left, but not which."""
    return memory, problem.query[:OBSERVED].tobytes()


def _recent_plans(_: Packed) -> deque[tuple[object, Schedule]]:
    return deque(maxlen=_MOST_PLANS)
