from itertools import combinations

import numpy as np
import pytest

import sepset as ss
from sepset.inference.conditioned import conditioned
from sepset.inference.evidence import encode
from sepset.inference.exact.problem import ZeroMass
from sepset.inference.methods import Budget
from sepset.inference.sampling.starts import possible_state
from sepset.kernels.log_graph import log_value
from tests import oracle

BUDGET = Budget(1e9)


def graph_of(model, **knowledge):
    return conditioned(encode(model, **knowledge)).log_graph()


def pigeons(count, holes):
    variables = [ss.Variable(f"p{i}", range(holes)) for i in range(count)]
    pairs = ss.FactorGroup(list(combinations(range(count), 2)), 1 - np.eye(holes))
    return graph_of(ss.FactorGraph([pairs], variables))


def test_a_state_is_found_exactly_when_there_is_one():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        model = oracle.random_model(rng, 3000)
        knowledge = oracle.random_knowledge(rng, model)
        logs = oracle.log_joint(model, **knowledge)
        if logs.max() == -np.inf:
            with pytest.raises((ZeroMass, ss.ImpossibleEvidenceError)):
                possible_state(graph_of(model, **knowledge), seed, BUDGET)
        else:
            assert logs[tuple(possible_state(graph_of(model, **knowledge), seed, BUDGET))] > -np.inf


def test_search_proves_what_arc_consistency_cannot():
    with pytest.raises(ZeroMass):
        possible_state(pigeons(6, 5), 0, BUDGET)


def test_search_gives_up_at_the_deadline():
    assert possible_state(pigeons(14, 13), 0, Budget(1e9, deadline=0)) is None


def test_keys_disperse_the_states_and_near_draws_them_in():
    graph = pigeons(4, 4)
    assert len({tuple(possible_state(graph, key, BUDGET)) for key in range(200)}) == 24
    assert possible_state(graph, 0, BUDGET, np.array([2, 0, 3, 1])).tolist() == [2, 0, 3, 1]


@pytest.mark.parametrize("name", ["linkage_11", "Pedigree_11", "Promedus_13", "log-1.cnf"])
def test_public_models_with_many_zeros(corpus, name):
    model = ss.read(corpus / f"uai/sum/{name}.uai.gz")
    graph = graph_of(model, evidence=ss.read_evidence(corpus / f"uai/sum/{name}.uai.evid", model))
    assert log_value(graph, possible_state(graph, 0, BUDGET)) > -np.inf
