"""The marginal of every factor, from any approximate method."""

from functools import singledispatch
from math import prod

import numpy as np

from sepset.arrays import Floats
from sepset.factors.entries import logarithm
from sepset.factors.group import FactorGroup
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget, Estimate, Method
from sepset.inference.variational.mean_field import MeanField
from sepset.inference.variational.propagation import BeliefPropagation

Marginals = tuple[list[Floats], Estimate]
"""For each group of the packed model, probabilities by cell and factor; and how the run went."""


@singledispatch
def factor_marginals(method: Method, given: Given, budget: Budget) -> Marginals:
    """Each factor gets a child that names its cell, whose marginal any method can give."""
    packed = given.packed
    joining = [group for group in packed.groups if len(group.shape) > 1]
    cells = np.array([prod(group.shape) for group in joining], np.int64)
    budget.require(32 * float(cells @ cells), "The factors' marginals", "use BeliefPropagation")
    children, first = [], len(packed.cardinalities)
    for group, size in zip(joining, cells.tolist(), strict=True):
        scopes = np.column_stack([group.scopes, first + np.arange(len(group))])
        shape = (*group.shape, size)
        children.append(FactorGroup(scopes, np.eye(size), shape=shape, conditional=True))
        first += len(group)
    wider = packed.extended(children, np.repeat(cells, [len(group) for group in joining]))
    found, named = method.estimate(Given(wider, given.observed), budget), iter(children)
    return [
        _of_variables(found.probabilities, Given(wider, {}), each, -1)
        for each in (next(named) if len(group.shape) > 1 else group for group in packed.groups)
    ], found


@factor_marginals.register
def _by_propagation(method: BeliefPropagation, given: Given, budget: Budget) -> Marginals:
    """A factor's belief is its table times what its variables tell it."""
    messages, found = method.settled(given, budget, focused=method.tol > 0 and not method.parallel)
    incoming, marginals = messages.incoming(), []
    for group in given.packed.groups:
        if len(group.shape) == 1:
            marginals.append(_of_variables(found.probabilities, given, group, 0))
        else:
            sent, shares = next(incoming)
            logs = np.ascontiguousarray(group.log_tables.T) / shares
            marginals.append(_normalized(logs, np.split(sent, np.cumsum(group.shape)[:-1])))
    return marginals, found


@factor_marginals.register
def _by_mean_field(method: MeanField, given: Given, budget: Budget) -> Marginals:
    logs = logarithm((found := method.estimate(given, budget)).probabilities)
    return [
        _normalized(
            np.zeros((prod(group.shape), 1)),
            [_of_variables(logs, given, group, axis) for axis in range(len(group.shape))],
        )
        for group in given.packed.groups
    ], found


def _of_variables(values: Floats, given: Given, group: FactorGroup, axis: int) -> Floats:
    """By state and factor, the values of the variables on one axis."""
    firsts = given.packed.state_starts[group.scopes[:, axis]]
    return np.take(values, np.arange(group.shape[axis])[:, None] + firsts)


@np.errstate(under="ignore")
def _normalized(logs: Floats, axes: list[Floats]) -> Floats:
    """From logs by cell and factor, plus further logs by state and factor for each axis."""
    total = axes[0]
    for each in axes[1:]:
        total = (total[:, None] + each).reshape(-1, each.shape[1])
    total = total + logs
    total -= total.max(axis=0)
    np.exp(total, out=total)
    total /= total.sum(axis=0)
    return total
