"""A model as factors on two variables, and whether cuts can solve it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from sepset.arrays import Codes, Floats, Integers, frozen
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.inference.conditioned import Conditioned
from sepset.inference.methods import Unsuited
from sepset.kernels.cuts import list_choices
from sepset.kernels.flow import NONE
from sepset.kernels.pairs import Pairs, find_nonmetric, flip_choices, tie_sides

_ADVICE = 'Use method="dual-decomposition", which takes any model.'


def as_pairs(model: Conditioned) -> list[Pairs]:
    """A wider factor will do if findings leave no more than two of its variables open."""
    groups: list[Pairs] = []
    for group in model.groups:
        if len(group.shape) > 2:
            groups.extend(_sliced(model, group))
        elif isinstance(group, WeightedGroup):
            groups.append(_pairs(group.scopes, group.logs[None], group.weights))
        else:
            groups.append(_pairs(group.scopes, group.log_tables.reshape(-1, *group.shape)))
    return groups


def two_choices(model: Conditioned) -> Codes | None:
    """The possible states of each variable, if none has more than two."""
    choices = np.empty((len(model.cardinalities), 2), np.int32)
    return choices if list_choices(model.state_starts, model.log_potentials, choices) else None


def orient(groups: list[Pairs], choices: Codes) -> None:
    """Swap some variables' choices so that every factor is submodular."""
    roots = np.arange(choices.size)
    for pairs in groups:
        if (factor := tie_sides(pairs, choices, roots)) != NONE:
            raise Unsuited(
                pairs.scopes[factor],
                "closes a frustrated loop: no order of the states makes every factor on it favour "
                f"agreement, as a graph cut needs. {_ADVICE}",
            )
    flip_choices(choices, roots)


def require_metric(model: Conditioned, groups: list[Pairs], state: int) -> None:
    """That every expansion of this state is a cut. It costs a pass over the distinct tables."""
    for pairs in groups:
        factor = find_nonmetric(pairs, state, model.state_starts, model.log_potentials)
        if factor != NONE:
            raise Unsuited(
                pairs.scopes[factor],
                "is no metric. With more than two states, a graph cut needs logs with "
                "t[a, a] + t[b, c] >= t[b, a] + t[a, c], and the states in one order, as in an "
                f"attractive Potts or a truncated linear table. {_ADVICE}",
            )


def _sliced(model: Conditioned, group: FactorGroup) -> Iterator[Pairs]:
    possible, firsts = model.log_potentials > -np.inf, model.state_starts[:-1]
    is_open = np.add.reduceat(possible, firsts, dtype=np.int64)[group.scopes] > 1
    if (wide := is_open.sum(axis=1) > 2).any():
        raise Unsuited(
            group.scopes[wide.argmax()],
            f"joins more than two unobserved variables, and a graph cut takes pairs. {_ADVICE}",
        )
    states = model.best_alone()[group.scopes]
    kept = np.sort(np.argsort(~is_open, axis=1, kind="stable")[:, :2], axis=1)
    tables = np.broadcast_to(group.log_tables.reshape(-1, *group.shape), (len(group), *group.shape))
    for axes in combinations(range(len(group.shape)), 2):
        if len(factors := np.flatnonzero((kept == axes).all(axis=1))):
            fixed = np.delete(states[factors], axes, axis=1).T
            sliced = np.moveaxis(tables, np.add(axes, 1), (-2, -1))[(factors, *fixed)]
            yield _pairs(group.scopes[factors][:, axes], sliced)


def _pairs(scopes: Integers, tables: Floats, weights: Floats | None = None) -> Pairs:
    return Pairs(frozen(scopes), frozen(tables), frozen(np.ones(1) if weights is None else weights))
