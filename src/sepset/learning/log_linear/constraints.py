"""What a user requires of a distribution, as means of features and as marginal tables."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sepset.errors import ModelError, listing
from sepset.factors.entries import has_index, normalize_rows
from sepset.factors.factor import Factor
from sepset.factors.feature import Feature, in_order
from sepset.variables import Variable, Variables

Constraints = Mapping[Any, Any] | Iterable[Factor | tuple[Any, Any]]

_ROUNDING = 4 * float(np.finfo(np.float64).eps)


class Mean(NamedTuple):
    feature: Feature
    value: float

    def zeros(self) -> list[Factor]:
        """A mean at the end of its range forbids all other values, which no finite weight does."""
        tables = self.feature.tables
        low, high = (sum(float(end(table)) for table in tables) for end in (np.min, np.max))
        slack = _ROUNDING * len(tables) * max(abs(low), abs(high))
        if not low - slack <= self.value <= high + slack:
            raise ModelError(
                f"The constraints cannot be met: {self.feature.name!r} lies from {low:g} to "
                f"{high:g}, so its mean cannot be {self.value:g}."
            )
        if low < self.value < high:
            return []
        end = np.min if self.value <= low else np.max
        pairs = zip(self.feature.scopes, tables, strict=True)
        return [Factor(scope, 1.0 * (table == end(table))) for scope, table in pairs]


def parsed(variables: Variables, constraints: Constraints) -> tuple[list[Mean], list[Factor]]:
    """The means, and the marginals with their states in the order of `variables`."""
    if isinstance(constraints, Mapping):
        constraints = constraints.items()
    elif isinstance(constraints, Factor | str) or not isinstance(constraints, Iterable):
        constraints = [constraints]  # type: ignore[list-item]
    found = [each for item in constraints for each in _parsed(variables, item)]
    means = [each for each in found if isinstance(each, Mean)]
    for mean in means:
        variables.indices(variable.name for scope in mean.feature.scopes for variable in scope)
    return means, [_marginal(variables, each) for each in found if isinstance(each, Factor)]


def _parsed(variables: Variables, item: Any) -> Iterator[Mean | Factor]:
    if isinstance(item, Factor):
        yield item
        return
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise ModelError(
            "A constraint is a Factor that holds a marginal, or a pair such as (feature, mean), "
            f"(name, mean) or (name, {{state: probability}}); not {item!r}."
        )
    subject, value = item
    if isinstance(subject, Feature):
        yield Mean(subject, _number(value, subject.name))
        return
    named = subject if isinstance(subject, tuple | list) else [subject]
    scope = [each if isinstance(each, Variable) else variables[each] for each in named]
    if isinstance(value, Factor):
        yield in_order(value, scope, "The marginal")
    elif len(scope) == 1 and (isinstance(value, Mapping) or has_index(value)):
        for state, probability in value.items():
            position = scope[0].index(state)
            name = f"{scope[0].name}={scope[0].states[position]}"
            indicator = 1.0 * (np.arange(scope[0].cardinality) == position)
            yield Mean(Feature(name, scope, indicator), _number(probability, name))
    elif len(scope) == 1 and not np.iterable(value):
        if not all(isinstance(state, Real) for state in scope[0].states):
            raise ModelError(
                f"The states of {scope[0].name!r} are no numbers, so it has no mean. Give "
                "{state: probability}, or a Feature."
            )
        yield Mean(Feature(scope[0].name, scope, float), _number(value, scope[0].name))
    else:
        yield Factor(scope, value)


def _number(value: object, name: str) -> float:
    if not isinstance(value, Real) or not np.isfinite(float(value)):
        raise ModelError(f"The mean of {name!r} must be a finite number, not {value!r}.")
    return float(value)


def _marginal(variables: Variables, table: Factor) -> Factor:
    if not variables.indices(table.names):
        raise ModelError("A marginal needs at least one variable.")
    table = table.aligned(variables)
    values = table.values.reshape(1, -1).copy()
    normalize_rows(values, lambda _: f"The marginal of {listing(table.names)}")
    return Factor(table.variables, values[0])
