"""Markov networks."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from numpy.typing import ArrayLike

from sepset.errors import ModelError, counted
from sepset.factors.factor import Factor
from sepset.graphs.moral import joined
from sepset.graphs.undirected import UndirectedGraph
from sepset.models.factor_graph import FactorGraph
from sepset.models.model import Model, checked_parts, gather_variables
from sepset.models.training import Trainable
from sepset.variables import Variable, Variables


class MarkovNetwork(Model, Trainable):
    """P(x) = (1 / Z) times a product of potentials, over an undirected graph.

    `variables` fixes the order of variables and states, and may add lone ones; the rest follow
    as the factors name them. A factor given twice counts twice.

    >>> a, b = Variable("a", [0, 1]), Variable("b", [0, 1])
    >>> MarkovNetwork([Factor([a, b], [[3, 1], [1, 3]])]).graph.edges
    (('a', 'b'),)
    """

    factors: tuple[Factor, ...]

    def __init__(
        self, factors: Iterable[Factor], variables: Iterable[Variable] | Variables = ()
    ) -> None:
        potentials = [
            # Here a CPT is a potential like any other: it gives its edges no direction.
            factor if type(factor) is Factor else Factor(factor.variables, factor.entries)
            for factor in checked_parts(factors, "MarkovNetwork", Factor)
        ]
        # Many factors share a few variables, so each object is looked at once.
        used = {id(each): each for factor in potentials for each in factor.variables}.values()
        known = gather_variables(variables, [used])
        if any(known[variable.name] != variable for variable in used):
            potentials = [factor.aligned(known) for factor in potentials]
        self._set(variables=known, factors=tuple(potentials))

    @classmethod
    def of_aligned(cls, factors: Iterable[Factor], variables: Variables) -> "MarkovNetwork":
        """From plain factors that were built on these very variables; nothing is checked."""
        network = object.__new__(cls)
        network._set(variables=variables, factors=tuple(factors))
        return network

    @classmethod
    def from_energies(
        cls,
        energies: Iterable[tuple[Sequence[Variable], ArrayLike]],
        variables: Iterable[Variable] | Variables = (),
    ) -> "MarkovNetwork":
        """P(x) proportional to exp(-sum of energies), from (variables, table) pairs."""
        terms = list(energies) if isinstance(energies, Iterable) else [energies]
        if not all(isinstance(term, tuple | list) and len(term) == 2 for term in terms):
            raise ModelError("A network of energies takes a list of (variables, table) pairs.")
        return cls([Factor.from_energies(scope, table) for scope, table in terms], variables)

    @cached_property
    def graph(self) -> UndirectedGraph:
        """An edge joins two variables that share a factor."""
        return joined(self.variables, self.scopes)

    @cached_property
    def scopes(self) -> tuple[tuple[str, ...], ...]:
        return tuple([factor.names for factor in self.factors])

    @cached_property
    def factor_graph(self) -> FactorGraph:
        return FactorGraph(self.factors, self.variables)

    def _content(self) -> object:
        return self.factors

    def _size(self) -> str:
        return counted(len(self.factors), "factor")
