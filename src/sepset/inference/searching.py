"""The explanation that a search gives."""

from contextlib import suppress
from functools import cached_property
from math import inf

from sepset.arrays import Integers
from sepset.errors import TooLargeError
from sepset.factors.group import WeightedGroup
from sepset.inference import catalog  # noqa: F401
from sepset.inference.automatic import Approximate, if_in_time
from sepset.inference.conditioned import conditioned
from sepset.inference.decoding.dual import Dual, DualDecomposition
from sepset.inference.exact.problem import Given, ZeroMass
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
from sepset.kernels.backtracking import FORBIDDEN
from sepset.models.model import Model
from sepset.options import Seed, chosen
from sepset.variables import Names, Variables

_SHARE_FOR_A_BOUND = 0.1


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
    try:
        found = search.search_over(given, positions if sums else None, first)
    except ZeroMass:
        if not _has_least_doubles(given):
            raise
        raise nothing_possible(f"A search takes logs below {FORBIDDEN} for zeros.") from None
    if found.log_value == -inf:
        raise nothing_possible("Try method=Approximate(), with more seconds if need be.")
    warn_if_unconverged(search, found)
    return FoundExplanation(variables, positions, given, search, found, budget, sums)


def _has_least_doubles(given: Given) -> bool:
    logs = (g.logs if isinstance(g, WeightedGroup) else g.tables for g in given.packed.groups)
    return any(((each <= FORBIDDEN) & (each > -inf)).any() for each in logs)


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
        self._seconds = search.seconds if isinstance(search, Approximate) else inf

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
        bound = self._found.upper_bound
        if bound == inf:
            # The answer stands without one.
            with suppress(TooLargeError, ZeroMass):
                bound = self._new_bound()
        return self.log_value if closes_gap(self.log_value, bound) else bound

    def _new_bound(self) -> float:
        given, budget = self._mass.given, self._budget.within(_SHARE_FOR_A_BOUND * self._seconds)
        if self._sums or given.lowered(slice(None)).packed.has_noisy_chains:
            # No joint state of some variables outweighs them all.
            log_z = MiniBuckets().estimate(given, budget).log_z
            return inf if log_z is None else log_z
        dual = Dual(conditioned(given), budget)
        return dual.run(DualDecomposition.max_iter, DualDecomposition.tol).upper_bound

    @property
    def optimal(self) -> bool:
        """Whether it is proved to be the best."""
        return self.gap == 0

    def _heading(self) -> str:
        return f"{super()._heading()}, by {type(self.method).__name__}"
