"""Log-linear models."""

from collections.abc import Iterable, Iterator, Mapping, ValuesView
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError, counted, listing, suggestion
from sepset.factors.entries import as_floats, has_index
from sepset.factors.factor import Factor
from sepset.factors.feature import Feature
from sepset.factors.group import FactorGroup
from sepset.graphs.moral import joined
from sepset.graphs.undirected import UndirectedGraph
from sepset.models.factor_graph import FactorGraph
from sepset.models.feature_groups import grouped_features
from sepset.models.markov import MarkovNetwork
from sepset.models.model import Model, checked_parts, gather_variables
from sepset.models.training import Trainable
from sepset.variables import Variable, Variables


class LogLinearModel(Model, Trainable):
    """P(x) proportional to base(x) exp(sum of weight * feature(x)): an exponential family.

    `weights` are by the features' names, or in their order; one that is left out is zero. `base` is
    a product of factors that no fit changes, whose zeros forbid states.

    >>> import sepset as ss
    >>> die = Variable("die", range(1, 7))
    >>> model = LogLinearModel([Feature("pips", die, float)], {"pips": np.log(2)})
    >>> round(ss.infer(model)["die"][6] * 63)
    32
    """

    features: tuple[Feature, ...]
    base: tuple[Factor, ...]
    weight_vector: Floats
    """In the order of the features."""

    def __init__(
        self,
        features: Iterable[Feature],
        weights: Mapping[str, float] | Iterable[float] | None = None,
        *,
        base: Iterable[Factor] = (),
        variables: Iterable[Variable] | Variables = (),
    ) -> None:
        listed = checked_parts(features, "LogLinearModel", Feature)
        fixed = checked_parts(base, "LogLinearModel's base", Factor)
        scopes = [scope for feature in listed for scope in feature.scopes]
        known = gather_variables(variables, [*scopes, *(factor.variables for factor in fixed)])
        self._set(variables=known, base=MarkovNetwork(fixed, known).factors)
        self._set(features=tuple([feature.aligned(known) for feature in listed]))
        self._set(weight_vector=_checked_weights(weights, [feature.name for feature in listed]))
        # Lowering finds products that overflow.
        _ = self.factor_graph

    @cached_property
    def weights(self) -> Mapping[str, float]:
        """By the features' names."""
        names = [feature.name for feature in self.features]
        return MappingProxyType(dict(zip(names, self.weight_vector.tolist(), strict=True)))

    @cached_property
    def factor_graph(self) -> FactorGraph:
        """The groups of the features come first, and then those of the base."""
        groups = []
        for scopes, shape, matrix in grouped_features(self.features, self.variables):
            if not np.isfinite(logs := matrix @ self.weight_vector).all():
                raise ModelError("The weights times the features overflow; scale one of them down.")
            groups.append(FactorGroup(scopes, logs, shape=shape, log=True))
        return FactorGraph([*groups, *self.base], self.variables)

    @cached_property
    def graph(self) -> UndirectedGraph:
        """An edge joins two variables that share a scope."""
        return joined(self.variables, self.scopes)

    def _content(self) -> object:
        return self.features, self.weight_vector.tolist(), self.base

    def _size(self) -> str:
        return counted(len(self.features), "feature")


def _checked_weights(weights: Any, names: list[str]) -> Floats:
    known = set[str]()
    if twice := [name for name in names if name in known or known.add(name)]:  # type: ignore[func-returns-value]
        raise ModelError(
            f"Several features are named {listing(twice)}. To tie them, give one feature all "
            "their scopes."
        )
    if weights is None or isinstance(weights, Mapping) or has_index(weights):
        named = {} if weights is None else dict(weights)
        for name in named:
            if name not in known:
                raise ModelError(f"No feature is named {name!r}.{suggestion(name, names)}")
        weights = [named.get(name, 0.0) for name in names]
    elif isinstance(weights, Iterator | ValuesView):
        weights = list(weights)
    vector = as_floats(weights, lambda: "The list of weights")
    if vector.shape != (len(names),) or not np.isfinite(vector).all():
        raise ModelError(
            f"The weights must be {counted(len(names), 'finite number')}, one a feature."
        )
    return vector
