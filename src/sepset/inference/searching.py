"""The explanation that a search gives."""

from functools import cached_property
from math import inf

from sepset.arrays import Integers
from sepset.errors import OptionError
from sepset.inference import catalog  # noqa: F401
from sepset.inference.exact.problem import Given
from sepset.inference.explanations import Explanation, Mass, explained
from sepset.inference.methods import (
    Budget,
    Found,
    Search,
    closes_gap,
    nothing_possible,
    warn_if_unconverged,
)
from sepset.models.model import Model
from sepset.options import Seed, chosen
from sepset.variables import Names, Variables


def searched(
    model: Model,
    given: Given,
    over: Names | None,
    method: Search | str,
    memory: float,
    seed: Seed,
) -> Explanation:
    """What `most_probable` does with a `method`."""
    search, budget = chosen(method, Search, "method"), Budget.seeded(memory, seed)
    if over is not None:
        raise OptionError(f"{type(search).__name__} cannot sum variables out; leave out over=.")
    found = search.search(given, budget)
    if found.log_value == -inf:
        raise nothing_possible("Try method=Approximate().")
    warn_if_unconverged(search, found)
    positions = explained(model, given, over)
    return FoundExplanation(model.variables, positions, given, search, found, budget)


class FoundExplanation(Explanation):
    """The best joint state that a search met, and how far from the best of all it may be."""

    def __init__(
        self,
        variables: Variables,
        positions: Integers,
        given: Given,
        search: Search,
        found: Found,
        budget: Budget,
    ) -> None:
        mass = Mass(given, budget.memory)
        super().__init__(variables, positions, found.states[positions], 0.0, mass)
        self.method = found.method or search
        self.converged, self.iterations = found.converged, found.iterations
        self._found, self._budget = found, budget

    @property
    def log_value(self) -> float:
        return self._found.log_value

    @property
    def log_probability(self) -> float:
        """log P(states | evidence). The sum over all states is exact, or is refused."""
        return min(self.log_value - self._mass.log - self._mass.given.packed.log_constant, 0.0)

    @cached_property
    def upper_bound(self) -> float:
        """A log value that no joint state passes. If the search has none, the dual's is found."""
        bound = self._found.upper_bound
        if bound == inf:
            dual = chosen("dual-decomposition", Search, "method")
            bound = dual.search(self._mass.given, self._budget).upper_bound
        return self.log_value if closes_gap(self.log_value, bound) else bound

    @property
    def optimal(self) -> bool:
        """Whether it is proved to be the best."""
        return self.gap == 0

    def _heading(self) -> str:
        return f"{super()._heading()}, by {type(self.method).__name__}"
