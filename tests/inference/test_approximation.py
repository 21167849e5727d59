"""What an approximate posterior derives from its runs, and how it travels."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sepset as ss
from sepset.inference.exact import gates
from tests import oracle
from tests.gates import random_networks

METHODS = [
    ss.BeliefPropagation(),
    ss.MeanField(),
    ss.MiniBuckets(),
    ss.ImportanceSampling(4000),
    ss.LikelihoodWeighting(4000),
    ss.Gibbs(400),
    ss.AnnealedImportanceSampling(2000, 10),
]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda each: type(each).__name__)
A, B, C = oracle.binary("a", "b", "c")


@every_method
def test_a_rare_state_has_a_conditional(method):
    rows = [[0.9, 0.1], [0.2, 0.8]]
    net = ss.BayesianNetwork([ss.CPT(A, [], [1 - 1e-9, 1e-9]), ss.CPT(B, [A], rows)])
    np.testing.assert_allclose(ss.infer(net, method=method).conditional("b", "a"), rows, atol=0.03)
    seen = ss.infer(net, {"a": 0}, method=method).conditional("b", "a")
    np.testing.assert_allclose(seen, [rows[0], [0, 0]], atol=0.03)


@every_method
def test_a_conditional_is_zero_only_at_impossible_states(method):
    asia, question = ss.examples.asia(), ("xray", ["tub", "either"])
    found = ss.infer(asia, method=method).conditional(*question)
    np.testing.assert_allclose(found, ss.infer(asia).conditional(*question), atol=0.03)


def test_a_conditional_that_no_draw_reached_is_not_silent():
    rows = [[0.9, 0.1], [0.2, 0.8]]
    copy = ss.CPT(B, [A], np.eye(2))
    net = ss.BayesianNetwork([ss.CPT(A, [], [1 - 1e-9, 1e-9]), copy, ss.CPT(C, [B], rows)])
    with pytest.warns(ss.ConvergenceWarning, match="b=1.*does not prove"):
        found = ss.infer(net, method=ss.LikelihoodWeighting(4000)).conditional("c", "b")
    np.testing.assert_allclose(found, [rows[0], [0, 0]], atol=0.03)


@every_method
def test_an_intervention_is_no_evidence(method):
    assert ss.infer(ss.examples.asia(), do={"smoke": "yes"}, method=method).log_evidence == 0


@pytest.mark.filterwarnings("ignore::sepset.ConvergenceWarning")
@every_method
def test_gates_that_become_chains(method, monkeypatch):
    monkeypatch.setattr(gates, "_cells_as_a_chain", lambda gate: 0 if gate.parents else np.inf)
    for seed in range(12):
        gated, plain = random_networks(seed)
        *_, cause, effect, other = np.random.default_rng(seed).permutation(list(plain.variables))
        do = {str(cause): 0}
        row = ss.sample(plain, 1, do=do, seed=seed).iloc[0]
        asked = {"evidence": {str(name): int(row[name]) for name in (effect, other)}, "do": do}
        found, exact = ss.infer(gated, **asked, method=method), ss.infer(plain, **asked)
        assert list(found) == list(exact)
        assert found.log_z_kind != "lower bound" or found.log_z <= exact.log_z + 1e-9
        assert found.log_z_kind != "upper bound" or found.log_z == pytest.approx(exact.log_z)
        for name in exact if found.standard_errors and found.converged else ():
            errors = np.array([*found.standard_errors[name].values()])
            assert (abs(np.asarray(found[name]) - exact[name]) <= 5 * errors + 1e-6).all()


@every_method
def test_threads_and_pickles_give_the_same_answers(method):
    asia = ss.examples.asia()

    def answer(found):
        return dict(found["tub"]), found.standard_errors and found.standard_errors["tub"]

    first = ss.infer(asia, {"dysp": "yes"}, method=method)
    with ThreadPoolExecutor(8) as pool:
        others = [*pool.map(lambda _: ss.infer(asia, {"dysp": "yes"}, method=method), range(8))]
    copied = pickle.loads(pickle.dumps(first))
    assert [*map(answer, [*others, copied])] == [answer(first)] * 9
    assert copied.log_z == first.log_z


def test_the_largest_error_is_among_the_targets():
    asia, method = ss.examples.asia(), ss.ImportanceSampling(10_000)
    errors = ss.infer(asia, method=method).standard_errors
    assert repr(errors) == "StandardErrors(8 variables, the largest 0.005)"
    assert ss.infer(asia, targets="tub", method=method).standard_errors.largest == pytest.approx(
        errors["tub"]["yes"]
    )
