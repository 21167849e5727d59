"""The most probable joint states."""

from functools import cached_property
from math import exp
from typing import TYPE_CHECKING

import numpy as np

from sepset.arrays import Integers
from sepset.errors import EvidenceError
from sepset.inference.evidence import Likelihoods, encode, impossible
from sepset.inference.exact.choices import best_explanations
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.exact.problem import Given, ZeroMass
from sepset.inference.exact.sums import log_mass
from sepset.inference.kinds import verb
from sepset.models.model import Model
from sepset.models.sites import sites_of
from sepset.options import Seed, checked_count
from sepset.variables import Evidence, Label, Names, Variables

if TYPE_CHECKING:
    from sepset.inference.methods import Search


class Mass:
    """The log mass of the evidence, found when an explanation first needs it, and then shared."""

    def __init__(self, given: Given, memory: float) -> None:
        self.given, self._memory = given, memory

    @cached_property
    def log(self) -> float:
        return log_mass(self.given, self._memory)


class Explanation:
    """A joint state of the variables asked about."""

    converged = True
    iterations = 0
    method: "Search | None" = None
    """The search that found it, or None for elimination."""

    def __init__(
        self,
        variables: Variables,
        positions: Integers,
        chosen: Integers,
        log_share: float,
        mass: Mass,
    ) -> None:
        self._variables, self._positions, self._chosen = variables, positions, chosen
        self._log_share, self._mass = log_share, mass

    @property
    def log_value(self) -> float:
        """The log of the product of all factors at these states and the evidence, summed over
        any variables that were not asked about."""
        return self._log_share + self._mass.given.packed.log_constant

    @property
    def optimal(self) -> bool:
        """Whether it is proved to have its rank."""
        return True

    @property
    def upper_bound(self) -> float:
        """A log value that the explanation of this rank is proved not to pass."""
        return self.log_value

    @property
    def gap(self) -> float:
        """How far `log_value` may lie below the best."""
        return self.upper_bound - self.log_value

    @cached_property
    def states(self) -> dict[str, Label]:
        """The label of each variable, by name."""
        return self._labels(len(self._positions))

    def _labels(self, most: int) -> dict[str, Label]:
        variables = map(self._variables.at, self._positions[:most].tolist())
        pairs = zip(variables, self._chosen[:most].tolist(), strict=True)
        return {variable.name: variable.states[state] for variable, state in pairs}

    def to_array(self) -> np.ndarray:
        """The labels of a grid's sites, observed ones included, as height x width."""
        sites = sites_of(self._variables)
        return sites.at(0).labels(self._all_states()).reshape(sites.shape)

    def _all_states(self) -> Integers:
        states, observed = np.full(len(self._variables), -1), self._mass.given.observed
        states[self._positions] = self._chosen
        if observed:
            states[list(observed)] = list(observed.values())
        if states.min() < 0:
            raise EvidenceError("An array needs the state of every site; leave out over=.")
        return states

    @property
    def log_probability(self) -> float:
        """log P(states | evidence). The first use takes one more pass, to sum over all states."""
        return min(self._log_share - self._mass.log, 0.0)

    @property
    def probability(self) -> float:
        """P(states | evidence)."""
        return exp(self.log_probability)

    def __repr__(self) -> str:
        shown = [f"{name}={state!r}" for name, state in self._labels(20).items()]
        more = f", and {len(self._positions) - 20:,} more" if len(self._positions) > 20 else ""
        return f"Explanation({', '.join(shown)}{more}; {self._heading()})"

    def _heading(self) -> str:
        return f"log value {self.log_value:.6g}"


@verb
def most_probable(
    model: Model,
    evidence: Evidence | None = None,
    *,
    over: Names | None = None,
    likelihood: Likelihoods | None = None,
    do: Evidence | None = None,
    method: "Search | str | None" = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> Explanation:
    """The joint state of the unobserved variables that maximises P(states | evidence).

    With `over`, the best joint state of those variables, with the others summed out (marginal
    MAP). That can cost far more, since every sum must come before any maximum. A `method`
    searches where elimination is too large, and its answer is `optimal` only if that is proved.

    >>> from sepset.examples import sprinkler
    >>> best = most_probable(sprinkler(), {"wet": "yes"})
    >>> best.states, round(best.probability, 4)
    ({'cloudy': 'yes', 'sprinkler': 'no', 'rain': 'yes'}, 0.5007)
    """
    if method is not None:
        from sepset.inference.methods import Unsuited
        from sepset.inference.searching import searched

        given = encode(model, evidence, likelihood, do)
        try:
            return searched(model, given, over, method, allowed_bytes(memory), seed)
        except ZeroMass:
            raise impossible(model, given) from None
        except Unsuited as error:
            raise error.named(model.variables) from None
    return top_k(model, evidence, k=1, over=over, likelihood=likelihood, do=do, memory=memory)[0]


@verb
def top_k(
    model: Model,
    evidence: Evidence | None = None,
    k: int = 5,
    *,
    over: Names | None = None,
    likelihood: Likelihoods | None = None,
    do: Evidence | None = None,
    memory: float | None = None,
) -> list[Explanation]:
    """The `k` most probable explanations, best first; fewer if fewer are possible.

    The cost is that of `most_probable`, plus time linear in the variables for each.

    >>> from sepset.examples import sprinkler
    >>> [round(each.probability, 3) for each in top_k(sprinkler(), {"wet": "yes"}, k=3)]
    [0.501, 0.278, 0.076]
    """
    given, allowed = encode(model, evidence, likelihood, do), allowed_bytes(memory)
    try:
        most, positions = checked_count(k, "k", 1), explained(model, given, over)
        return exact_explanations(model.variables, positions, given, most, allowed)
    except ZeroMass:
        raise impossible(model, given) from None


def exact_explanations(
    variables: Variables, positions: Integers, given: Given, most: int, memory: float
) -> list[Explanation]:
    mass, found = Mass(given, memory), best_explanations(given, positions, most, memory)
    return [Explanation(variables, positions, *each, mass) for each in found]


def explained(model: Model, given: Given, over: Names | None) -> Integers:
    """The positions of the variables that an explanation gives states to."""
    if over is not None:
        return np.array(model.variables.indices(over), np.int64)
    every = np.arange(len(model.variables))
    return np.delete(every, list(given.observed)) if given.observed else every
