"""Factor graphs, held as groups of like factors."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from sepset.errors import ModelError, counted
from sepset.factors.cpt import CPT
from sepset.factors.factor import Factor
from sepset.factors.group import FactorGroup
from sepset.models.model import Model, checked_parts, gather_variables
from sepset.models.training import Trainable
from sepset.variables import Variable, Variables


class FactorGraph(Model, Trainable):
    """P(x) proportional to a product of factors. Every discrete model lowers to one.

    Takes single factors, which it groups by shape, and ready `FactorGroup`s, whose scopes are
    positions in `variables`. A group costs no Python object for each factor.

    >>> spins = [Variable(f"s{i}", [-1, 1]) for i in range(4)]
    >>> FactorGraph([FactorGroup([[0, 1], [1, 2], [2, 3]], [[3, 1], [1, 3]])], spins)
    <FactorGraph: 4 variables ('s0', 's1', 's2', 's3'), 3 factors in 1 group>
    """

    groups: tuple[FactorGroup, ...]

    def __init__(
        self,
        factors: Iterable[Factor | FactorGroup],
        variables: Iterable[Variable] | Variables = (),
    ) -> None:
        parts = checked_parts(factors, "FactorGraph", Factor, FactorGroup)
        singles = [part for part in parts if isinstance(part, Factor)]
        groups = [part for part in parts if isinstance(part, FactorGroup)]
        known = gather_variables(variables, [factor.variables for factor in singles])
        for group in groups:
            _check_fit(group, known)
        self._set(variables=known, groups=(*groups, *_grouped(singles, known)))

    @property
    def factor_graph(self) -> "FactorGraph":
        return self

    @cached_property
    def scopes(self) -> tuple[tuple[str, ...], ...]:
        """The names of each factor's variables, in the order of `factors`."""
        name = list(self.variables).__getitem__
        return tuple([tuple(map(name, s)) for group in self.groups for s in group.scopes.tolist()])

    @property
    def directed(self) -> bool:
        """Whether every factor is a CPT, with arrows in from its parents and out to its child."""
        return all(group.conditional for group in self.groups if len(group))

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        """Every factor as an object of its own, group by group."""
        factors: list[Factor] = []
        for group in self.groups:
            for number, scope in enumerate(group.scopes.tolist()):
                variables = [self.variables.ordered[position] for position in scope]
                table = group.tables[0 if group.shared else number]
                factors.append(
                    CPT(variables[-1], variables[:-1], table)
                    if group.conditional
                    else Factor(variables, table, log=group.log)
                )
        return tuple(factors)

    def _content(self) -> object:
        return self.groups

    def _size(self) -> str:
        factors = counted(sum(map(len, self.groups)), "factor")
        return f"{factors} in {counted(len(self.groups), 'group')}"


def _check_fit(group: FactorGroup, variables: Variables) -> None:
    outside = (group.scopes < 0) | (group.scopes >= len(variables))
    if outside.any():
        raise ModelError(
            f"A group's scope holds position {group.scopes[outside][0]}, but the model has "
            f"{len(variables)} variables. Pass them all as `variables`."
        )
    misfits = np.argwhere(variables.cardinalities[group.scopes] != group.shape)
    if len(misfits):
        factor, axis = misfits[0]
        variable = variables.ordered[group.scopes[factor, axis]]
        raise ModelError(
            f"{variable.name!r} has {variable.cardinality} states, but axis {axis} of its "
            f"group's table has {group.shape[axis]}."
        )


def _grouped(factors: list[Factor], variables: Variables) -> list[FactorGroup]:
    kinds: dict[tuple[tuple[int, ...], bool, bool], list[Factor]] = {}
    for factor in factors:
        kind = factor.shape, factor.log, isinstance(factor, CPT)
        kinds.setdefault(kind, []).append(factor.aligned(variables))
    positions = variables.positions
    return [
        FactorGroup(
            [[positions[variable.name] for variable in factor.variables] for factor in members],
            np.concatenate([factor.entries for factor in members]),
            shape=shape,
            log=log,
            conditional=conditional,
        )
        for (shape, log, conditional), members in kinds.items()
    ]
