"""The explanation that a search gives."""

from functools import cached_property
from math import inf

from sepset.arrays import Integers
from sepset.inference import catalog  # noqa: F401
from sepset.inference.automatic import Approximate, if_in_time
from sepset.inference.decoding.dual import DualDecomposition
from sepset.inference.exact.problem import Given
from sepset.inference.explanations import Explanation, Mass, exact_explanations, explained
from sepset.inference.methods import (
    Budget,
    Found,
    Search,
    closes_gap,
    nothing_possible,
    warn_if_unconverged,
)
from sepset.inference.variational.mini_buckets import MiniBuckets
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
    variables, positions, first = model.variables, explained(model, given, over), budget
    if isinstance(search, Approximate):
        first = budget.within(search.seconds)
        if exact := if_in_time(
            lambda: exact_explanations(variables, positions, given, 1, memory), given, first
        ):
            return exact[0]
    sums = over is not None and len({*positions.tolist(), *given.observed}) < len(variables)
    found = search.search_over(given, positions if sums else None, first)
    if found.log_value == -inf:
        raise nothing_possible("Try method=Approximate(), with more seconds if need be.")
    warn_if_unconverged(search, found)
    return FoundExplanation(variables, positions, given, search, found, budget, sums)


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
        sums: bool,
    ) -> None:
        mass = Mass(given, budget.memory)
        super().__init__(variables, positions, found.states[positions], 0.0, mass)
        self.method = found.method or search
        self.converged, self.iterations = found.converged, found.iterations
        self._found, self._budget, self._sums = found, budget, sums

    @property
    def log_value(self) -> float:
        return self._found.log_value

    @property
    def log_probability(self) -> float:
        """log P(states | evidence). The sum over all states is exact, or is refused."""
        return min(self.log_value - self._mass.log - self._mass.given.packed.log_constant, 0.0)

    @cached_property
    def upper_bound(self) -> float:
        """A log value that no joint state passes. If the search has none, one is found now."""
        bound, given = self._found.upper_bound, self._mass.given
        if bound == inf and (self._sums or given.lowered(slice(None)).packed.has_noisy_chains):
            # No joint state of some variables outweighs them all.
            bound = MiniBuckets().estimate(given, self._budget).log_z or 0.0
        elif bound == inf:
            bound = DualDecomposition().search(given, self._budget).upper_bound
        return self.log_value if closes_gap(self.log_value, bound) else bound

    @property
    def optimal(self) -> bool:
        """Whether it is proved to be the best."""
        return self.gap == 0

    def _heading(self) -> str:
        return f"{super()._heading()}, by {type(self.method).__name__}"
