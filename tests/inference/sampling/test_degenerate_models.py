import numpy as np
import pytest

import sepset as ss
from tests import oracle

A, B = oracle.binary("a", "b")
ONE, OTHER = ss.Variable("one", ["only"]), ss.Variable("other", ["only"])
PAIR = ss.Factor([A, B], [[1, 2], [3, 4]])
QUESTIONS = {
    "no factors": (ss.MarkovNetwork([], [A, ss.Variable("c", range(3))]), {}),
    "a constant": (
        ss.MarkovNetwork([ss.Factor([], 5.0), ss.Factor([A, B], np.full((2, 2), 3))]),
        {},
    ),
    "one state": (ss.MarkovNetwork([ss.Factor([ONE, OTHER], [[2]]), PAIR]), {}),
    "all observed": (ss.MarkovNetwork([PAIR]), {"a": 1, "b": 0}),
    "one site": (ss.ising((1, 1), 1.0, 2000.0), {}),
    "no weight": (ss.grid(np.zeros((2, 2, 2)), [[0, -np.inf], [0, 0]], weights=0.0), {}),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_sampler_and_annealing(question):
    model, evidence = QUESTIONS[question]
    exact = ss.infer(model, evidence)
    for method in ss.Gibbs(200), ss.SwendsenWang(200), ss.AnnealedImportanceSampling(256, 10):
        posterior = ss.infer(model, evidence, method=method)
        for name in exact:
            assert np.asarray(posterior[name]) == pytest.approx(np.asarray(exact[name]), abs=0.12)
    assert posterior.log_z == pytest.approx(exact.log_z, abs=0.02)
    best = ss.most_probable(model, evidence, method=ss.Annealing(10))
    assert best.log_value == pytest.approx(ss.most_probable(model, evidence).log_value)


@pytest.mark.parametrize("method", [ss.Gibbs(), ss.SwendsenWang()], ids=repr)
def test_no_chain_starts_at_states_that_the_least_double_forbids(method):
    logs = np.random.default_rng(0).normal(size=(6, 6, 3))
    logs[::2, :, 0] = logs[:, ::2, 2] = np.finfo(float).min
    model = ss.grid(logs, 0.3 * np.eye(3))
    found = ss.infer(model, method=method)
    np.testing.assert_allclose(found.to_array(), ss.infer(model).to_array(), atol=0.01)
