"""The searches that choose in turn, at dead ends and on models with nothing to choose."""

from itertools import combinations

import numpy as np
import pytest

import sepset as ss
from tests import oracle

PASSING = [ss.DualDecomposition(), ss.BeliefPropagation(30, tol=0)]


@pytest.mark.parametrize("method", PASSING)
def test_a_planted_colouring_is_found(method):
    rng, nodes = np.random.default_rng(0), [ss.Variable(f"v{i}", range(3)) for i in range(60)]
    edges = [(i, j) for i, j in combinations(range(60), 2) if (i - j) % 3 and rng.random() < 0.13]
    model = ss.FactorGraph([ss.FactorGroup(edges, 1 - np.eye(3))], nodes)
    colours = list(ss.most_probable(model, method=method).states.values())
    assert all(colours[i] != colours[j] for i, j in edges)


@pytest.mark.parametrize("method", [*PASSING, ss.GraphCut()])
def test_nothing_to_choose(method):
    a, b = oracle.binary("a", "b")
    lone = ss.Variable("lone", ["only"])
    for model, evidence in [
        (ss.MarkovNetwork([], [a, lone]), {}),
        (ss.MarkovNetwork([ss.Factor([], 3.0)]), {}),
        (ss.MarkovNetwork([ss.Factor([a, lone, b], [[[1, 2]], [[3, 4]]])]), {"a": 1, "b": 0}),
        (ss.potts((1, 1), 3, field=[0, 2, 1]), {}),
        (ss.potts((2, 2), 3, 0.0), {}),
    ]:
        best = ss.most_probable(model, evidence, method=method)
        assert best.optimal
        assert best.log_value == pytest.approx(oracle.log_joint(model, evidence).max())
