"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil

from sepset.arrays import Integers
from sepset.inference.conditioned import Conditioned, conditioned
from sepset.inference.decoding.cooling import Cooling
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget, Found, Search
from sepset.inference.sampling.pacing import waves
from sepset.options import checked_count
from sepset.resources import in_threads


@dataclass(frozen=True)
class Annealing(Search, word="annealing"):
    """The best of `restarts` runs of Gibbs sampling, each cooled over `sweeps` sweeps.

    The temperatures follow from the gaps between the model's own logs. A zero counts as a penalty,
    so that a run can cross it; one that ends on a zero moves to a possible state nearby. Each run
    ends with greedy sweeps. Nothing is proved about the result, whose `iterations` are the runs.

    >>> import sepset as ss
    >>> best = ss.most_probable(ss.ising((10, 10), 1.0, 0.1), method=Annealing())
    >>> round(best.log_value, 6)
    190.0
    """

    sweeps: int = 2000
    restarts: int = 8

    def __post_init__(self) -> None:
        checked_count(self.sweeps, "sweeps", 1)
        checked_count(self.restarts, "restarts", 1)

    def search(self, given: Given, budget: Budget) -> Found:
        runs = self.runs(conditioned(given), budget)
        best = Found(*next(runs), iterations=1)
        for count, (states, value) in enumerate(runs, 2):
            best = Found(states, value) if value > best.log_value else best
            best = best._replace(iterations=count)
        return best

    def runs(self, model: Conditioned, budget: Budget) -> Iterator[tuple[Integers, float]]:
        """The final state of each run and its log value, which is -inf if it is impossible.

        Under a deadline the first eight runs cool as fast as they must to end in time, and others
        follow while they fit. There is always one.
        """
        cooling = Cooling(model, budget)
        tasks, wanted = (ceil(runs / cooling.width) for runs in (self.restarts, 8))

        def run(share: Budget, task: int) -> list[tuple[Integers, float]]:
            count = min(cooling.width, self.restarts - task * cooling.width)
            return cooling.run(task, count, self.sweeps, share)

        for wave, share in waves(tasks, wanted, budget):
            for results in in_threads(partial(run, share), wave):
                yield from results
