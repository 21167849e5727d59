"""The features of a log-linear model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import signature
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Floats
from sepset.errors import ModelError, counted, listing
from sepset.factors.entries import as_floats
from sepset.factors.factor import Factor, state_order
from sepset.immutable import Immutable
from sepset.resources import memory_budget, require_memory
from sepset.variables import Label, Variable, Variables, distinct_variables

Scope = tuple[Variable, ...]

_MOST_CALLS = 1 << 24


class Feature(Immutable):
    """A named, real function of some variables; or its sum over many scopes, which ties them.

    `variables` is one variable, a list of them, or a list of such lists. `values` is a function of
    their states, which is called once for each joint state, or a table with an axis for each
    variable of the first scope. A `Factor`, or a mapping from states that are zero if left out, is
    read by its labels.

    >>> a, b, c = (Variable(name, [-1, 1]) for name in "abc")
    >>> coupling = Feature("coupling", [(a, b), (b, c)], lambda s, t: s * t)
    >>> coupling, coupling.tables[0].tolist()
    (<Feature 'coupling' on 2 scopes>, [[1.0, -1.0], [-1.0, 1.0]])
    """

    name: str
    scopes: tuple[Scope, ...]
    tables: tuple[Floats, ...]
    """One for each scope. Scopes with the same states have the same object."""

    def __init__(
        self,
        name: str,
        variables: Variable | Iterable[Variable] | Iterable[Iterable[Variable]],
        values: Callable[..., float] | Mapping[Any, float] | ArrayLike,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise ModelError(f"A feature's name is some text, not {name!r}.")
        self._set(name=name)
        scopes = self._checked_scopes(variables)
        if isinstance(values, Factor):
            values = in_order(values, scopes[0], f"The feature {name!r}").values
        elif isinstance(values, Mapping):
            values = self._listed(values, scopes[0])
        made: dict[object, Floats] = {}
        for scope in scopes:
            if (key := _states_of(scope)) not in made:
                table = self._called(values, scope) if callable(values) else values
                made[key] = self._table(table, scope if callable(values) else scopes[0], scope)
        self._set(scopes=scopes, tables=tuple([made[_states_of(scope)] for scope in scopes]))

    @classmethod
    def of_tables(cls, name: str, scopes: Sequence[Scope], tables: Sequence[Floats]) -> "Feature":
        """From a flat table for each scope."""
        feature, made = cls(name, scopes[0], tables[0]), dict[object, Floats]()
        keys = [(id(table), _states_of(scope)) for scope, table in zip(scopes, tables, strict=True)]
        for key, scope, table in zip(keys, feature._checked_scopes(scopes), tables, strict=True):
            if key not in made:
                made[key] = feature._table(table, scope, scope)
        feature._set(scopes=tuple(scopes), tables=tuple([made[key] for key in keys]))
        return feature

    def aligned(self, variables: Variables) -> "Feature":
        """The same with each variable's states in the order that they have among these."""
        scopes = [tuple([variables[each.name] for each in scope]) for scope in self.scopes]
        if tuple(scopes) == self.scopes:
            return self
        return self.of_tables(
            self.name, scopes, [*map(_realigned, self.tables, self.scopes, scopes)]
        )

    def _checked_scopes(self, variables: Any) -> tuple[Scope, ...]:
        owner = f"The feature {self.name!r}"
        if isinstance(variables, Variables):
            variables = variables.ordered
        elif isinstance(variables, str | set | frozenset) or not isinstance(variables, Iterable):
            variables = [variables]
        items = list(variables)
        several = items and all(isinstance(item, list | tuple) for item in items)
        scopes = tuple(
            [distinct_variables(each, owner) for each in (items if several else [items])]
        )
        if not scopes[0] or any(len(scope) != len(scopes[0]) for scope in scopes):
            raise ModelError(f"{owner} needs some variables, and as many in each of its scopes.")
        return scopes

    def _require_room(self, scope: Scope) -> None:
        cells = prod(variable.cardinality for variable in scope)
        what = f"The {cells:,} joint states of the feature {self.name!r}"
        allowed = min(memory_budget(), 48 * _MOST_CALLS)
        require_memory(48 * cells, allowed, what, "write it as a sum over smaller scopes")

    def _listed(self, values: Mapping[Any, float], scope: Scope) -> Floats:
        self._require_room(scope)
        table = np.zeros([variable.cardinality for variable in scope])
        numbers = as_floats([*values.values()], lambda: f"The feature {self.name!r}")
        for key, number in zip(values, numbers, strict=True):
            if (
                len(states := key if isinstance(key, tuple) else (key,)) != len(scope)
                or number.ndim
            ):
                raise ModelError(
                    f"The feature {self.name!r} needs {counted(len(scope), 'state')} in each key "
                    f"and one number for it, not {key!r}: {values[key]!r}."
                )
            table[tuple(map(Variable.index, scope, states))] = number
        return table

    def _called(self, function: Callable[..., float], scope: Scope) -> list[float]:
        self._require_room(scope)
        try:
            signature(function).bind(*scope)
        except TypeError:
            raise ModelError(
                f"The function of {self.name!r} must take {counted(len(scope), 'state')}, "
                f"those of {listing([variable.name for variable in scope])}."
            ) from None
        except ValueError:
            pass  # Some built-in functions do not tell what they take.
        return [function(*states) for states in product(*(each.states for each in scope))]

    def _table(self, values: ArrayLike, source: Scope, scope: Scope) -> Floats:
        """Values that are in the order of the states of `source`, in that of `scope`."""
        table = as_floats(values, lambda: f"The feature {self.name!r}")
        shape = tuple([variable.cardinality for variable in source])
        if table.shape not in (shape, (prod(shape),)):
            raise ModelError(
                f"The feature {self.name!r} has shape {table.shape}, but needs {shape}: one number "
                f"for each joint state of {listing([variable.name for variable in source])}."
            )
        if not np.isfinite(table).all():
            raise ModelError(
                f"The feature {self.name!r} must be finite, and a number in every state. To forbid "
                "a state, give the model a base factor with a zero."
            )
        pairs = zip(scope, source, strict=True)
        table = _realigned(
            table.reshape(shape), [Variable(v.name, s.states) for v, s in pairs], scope
        )
        table.setflags(write=False)
        return table

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Feature):
            return NotImplemented
        return (self.name, self.scopes) == (other.name, other.scopes) and all(
            map(np.array_equal, self.tables, other.tables)
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        names = listing([variable.name for variable in self.scopes[0]])
        where = names if len(self.scopes) == 1 else counted(len(self.scopes), "scope")
        return f"<Feature {self.name!r} on {where}>"


def in_order(table: Factor, scope: Sequence[Variable], owner: str) -> Factor:
    """A factor that was given as the values on this scope, with the scope's axes and states."""
    if sorted(table.names) != sorted(names := [variable.name for variable in scope]):
        raise ModelError(
            f"{owner} is on {listing(names)}, but was given a factor on {listing(table.names)}."
        )
    return table.transpose(names).aligned(Variables(scope))


def _realigned(table: Floats, scope: Sequence[Variable], wanted: Sequence[Variable]) -> Floats:
    """A table on `scope`, with the states in the order that they have in `wanted`."""
    for axis, (own, other) in enumerate(zip(scope, wanted, strict=True)):
        if own != other:
            table = table.take(state_order(own, other), axis)
    return table


def _states_of(scope: Scope) -> tuple[tuple[tuple[type, Label], ...], ...]:
    # True equals 1, but a function can tell them apart.
    return tuple([tuple([(type(state), state) for state in each.states]) for each in scope])
