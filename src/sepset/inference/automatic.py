"""The best answer that can be had in a given time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from sepset.arrays import Integers
from sepset.errors import TooLargeError
from sepset.inference.decoding.portfolio import Portfolio
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget, Estimate, Found, Method, Search
from sepset.inference.race import race
from sepset.options import checked_number
from sepset.resources import OutOfTime, time_limit

Result = TypeVar("Result")

_SHARE_FOR_ELIMINATION = 0.7
_BYTES_FOR_A_SECOND = 2e7
_SHARE_USED = 0.95
"""The rest is for the steps that are under way at the deadline."""


@dataclass(frozen=True)
class Approximate(Method, Search, word="approximate"):
    """The exact answer if it fits in `seconds` and the memory; otherwise the best approximation.

    Methods are tried on the model itself, and the time goes to those that do well. The result's
    `method` says which gave it. Since the clock decides, two runs may differ.

    >>> import sepset as ss
    >>> ss.infer(ss.examples.asia(), method=Approximate()).exact
    True
    >>> best = ss.most_probable(ss.ising((200, 200), 0.5, 0.1), method=Approximate())
    >>> best.optimal, best.method
    (True, GraphCut(max_iter=100))
    """

    advice = "Raise seconds."

    seconds: float = 10.0

    def __post_init__(self) -> None:
        checked_number(self.seconds, "seconds")

    def _timed(self, budget: Budget) -> Budget:
        return budget.within(self.seconds).part(_SHARE_USED)

    def estimate(self, given: Given, budget: Budget) -> Estimate:
        return race(given, self._timed(budget), weighing=False)

    def weigh(self, given: Given, budget: Budget) -> Estimate:
        return race(given, self._timed(budget), weighing=True)

    def search(self, given: Given, budget: Budget) -> Found:
        return self.search_over(given, None, budget)

    def search_over(self, given: Given, over: Integers | None, budget: Budget) -> Found:
        return Portfolio(given, over, self._timed(budget)).run()


def if_in_time(eliminate: Callable[[], Result], given: Given, budget: Budget) -> Result | None:
    """An exact answer; or None, with time to spare, if it needs too much time or memory."""
    attempt = budget.part(_SHARE_FOR_ELIMINATION)
    # Packing comes before any plan, and cannot be cut short.
    if given.packed.graph_bytes > min(budget.memory, _BYTES_FOR_A_SECOND * budget.seconds):
        return None
    try:
        with time_limit(lambda: attempt.seconds):
            return eliminate()
    except (OutOfTime, TooLargeError):
        return None
