"""The log masses of many examples, from one elimination of them all side by side."""

from dataclasses import replace

import numpy as np

from sepset.arrays import Codes, Floats, Integers
from sepset.factors.group import WeightedGroup
from sepset.inference.exact.choices import choose, chosen_states, undecided
from sepset.inference.exact.execution import execute
from sepset.inference.exact.planning import plan_within, too_large
from sepset.inference.exact.problem import Given, pose
from sepset.inference.exact.schedule import schedule


def log_values(given: Given, states: Codes, bounds: Integers) -> Floats:
    """The score of these states in each example. `bounds` has the first node of each."""
    by_node = np.zeros(len(states))
    for group in given.packed.groups:
        cells = np.ravel_multi_index(tuple(states[group.scopes].T), group.shape)
        if isinstance(group, WeightedGroup):
            logs = group.weights * group.logs.ravel()[cells]
        else:
            logs = group.tables[0 if group.shared else np.arange(len(cells)), cells]
        np.add.at(by_node, group.scopes[:, 0], logs)
    return _by_example(by_node, bounds)


def log_masses(given: Given, bounds: Integers, memory: float) -> Floats:
    """For each example, the log of the sum over the labellings that agree with the evidence.

    Elimination gives only their product. But a mass is any labelling's value over its probability,
    and a walk from the root meets each node's probability given the nodes before it.
    """
    problem = pose(given)
    plan = schedule(problem, plan_within(problem, memory).order, merge=False)
    if plan.bytes > memory:
        raise too_large(plan.cells, plan.bytes, memory)
    run, firsts = execute(plan), given.packed.state_starts
    # Each step has one variable, so reading it as a maximum takes that variable's likeliest state.
    steps = plan.tables.copy()
    steps["maximize"] = True
    chosen, regrets = undecided(problem, 1), np.full(firsts[-1], -np.inf)
    choose(replace(run, schedule=replace(plan, tables=steps)), chosen, regrets=regrets)
    states = chosen_states(problem, chosen, np.arange(len(firsts) - 1))[:, 0]
    with np.errstate(under="ignore"):
        surprises = np.log1p(np.add.reduceat(np.exp(regrets), firsts[:-1]))
    return log_values(given, states, bounds) + _by_example(surprises, bounds)


def _by_example(by_node: Floats, bounds: Integers) -> Floats:
    owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    return np.asarray(np.bincount(owners, by_node, len(bounds) - 1), np.float64)
