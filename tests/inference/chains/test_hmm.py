import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import sepset as ss
from tests import hmms
from tests.hmms import COINS


def test_the_worked_example():
    posterior = ss.infer(COINS, [0, 1, 1])
    assert np.exp(posterior.log_evidence) == approx(0.08775)
    assert (posterior.filtered[0, 0], posterior[0][0]) == approx((0.875, 0.667692), abs=1e-6)
    assert posterior.forecast()[0].observation[1] == approx(0.634615, abs=1e-6)
    best = ss.top_k(COINS, [0, 1, 1], k=3)
    assert [path.states for path in best] == [[1, 1, 1], [0, 0, 0], [0, 1, 1]]
    assert [path.probability for path in best] == approx([0.295385, 0.290769, 0.258462], abs=1e-6)
    gaps = [[0, None, 1], np.array([0, np.nan, 1]), np.ma.array([0, 0, 1], mask=[0, 1, 0])]
    assert np.exp(ss.log_likelihood(COINS, gaps)).tolist() == approx([0.1755] * 3)


@pytest.mark.parametrize("kind", hmms.KINDS)
def test_against_enumeration(kind):
    model = hmms.random_hmm(kind)
    sequence = hmms.drawn(model, 6, gaps=0.25)[0]
    paths, joint = hmms.enumerated(model, sequence)
    posterior = ss.infer(model, sequence)
    assert posterior.log_evidence == approx(np.log(joint.sum()))
    assert posterior.smoothed == approx(np.tensordot(joint / joint.sum(), np.eye(3)[paths], 1))
    assert ss.most_probable(model, sequence).states == paths[joint.argmax()].tolist()

    stepped = reduce(lambda so_far, seen: so_far.update(seen), sequence, ss.filter(model))
    for each in stepped, ss.filter(model).extend(sequence[:2]).extend(iter(sequence[2:])):
        assert (each.steps, each.log_evidence) == (6, approx(posterior.log_evidence))
        assert np.asarray(each.state) == approx(posterior.smoothed[-1])
    later = hmms.enumerated(model, [*sequence, None, sequence[0]])[1].sum() / joint.sum()
    for each in stepped, posterior:
        assert each.forecast(2)[1].log_density(sequence[0]) == approx(np.log(later))


@pytest.mark.parametrize("kind", ["categorical", "bernoulli"])
def test_the_unrolled_network_agrees(kind):
    model = hmms.random_hmm(kind)
    sequence, network = hmms.drawn(model, 5)[0], ss.unroll(model, 5)
    names = [name for name in network.variables if name.startswith("observation")]
    general = ss.infer(network, dict(zip(names, np.ravel(sequence).tolist(), strict=True)))
    posterior = ss.infer(model, sequence)
    for each in general, ss.infer(ss.unroll(model, sequence)):
        assert each.log_z == approx(posterior.log_evidence)
        assert np.array([each[f"state_{step}"] for step in range(5)]) == approx(posterior.smoothed)
    with pytest.raises(ss.ModelError, match="no finite list"):
        ss.unroll(hmms.random_hmm("poisson"), 3)


def test_a_filter_remembers_a_state_too_unlikely_for_a_double():
    model = ss.HiddenMarkovModel(2, [0.5, 0.5], np.eye(2), ss.Categorical([[1, 0], [0.01, 0.99]]))
    before = ss.filter(model).extend([0] * 1000)
    assert before.update(1).state[1] == before.extend([1, 0]).state[1] == 1
    assert (before.state[0], before.steps) == (1, 1000)
    assert pickle.loads(pickle.dumps(before)) == before


def test_samples_follow_the_model_and_its_forecasts():
    model = hmms.random_hmm("poisson")
    frame = ss.sample(model, 20_000, steps=3, seed=0)
    last, forecast = frame.xs(2, level="step"), ss.filter(model).forecast(3)[2]
    assert np.bincount(last["state"]) / 20_000 == approx(np.asarray(forecast.state), abs=0.015)
    assert last["observation"].mean() == approx(forecast.mean, rel=0.02)
    assert last["observation"].var() == approx(forecast.variance, rel=0.05)
    assert frame.equals(ss.sample(model, 20_000, steps=3, seed=0))
    assert len(ss.log_likelihood(model, frame["observation"][:30])) == 10
    assert ss.sample(model, 4, evidence=[1, 2], seed=0).shape == (4, 2)


def test_impute_fills_gaps_and_keeps_the_form():
    assert ss.impute(COINS, [[0, None, 0], [1, 1, None], []]) == [[0, 0, 0], [1, 1, 1], []]
    model = hmms.random_hmm("scalar")
    series = pd.Series([1.5, np.nan, 2.5], list("abc"), name="level")
    (filled,) = ss.impute(model, [series])
    middle = ss.infer(model, series).smoothed[1] @ model.emission.means
    pd.testing.assert_series_equal(filled, series.fillna(middle))
    model = hmms.random_hmm("product")
    sequence = hmms.drawn(model, 20, gaps=0.3)[0]
    cells = zip(
        np.ravel(sequence), np.array(ss.impute(model, [sequence]), object).flat, strict=True
    )
    assert all(new is not None and old in (None, new) for old, new in cells)


def test_ten_million_steps():
    same = ss.HiddenMarkovModel(2, [0.5, 0.5], COINS.transitions, ss.Categorical([[0.3, 0.7]] * 2))
    steps = np.zeros(10**7, np.int8)
    assert ss.filter(same).extend(steps).log_evidence == approx(1e7 * np.log(0.3), rel=1e-11)
    assert ss.log_likelihood(same, [steps])[0] == approx(1e7 * np.log(0.3), rel=1e-10)


@pytest.mark.parametrize(
    ("kind", "sequence", "words"),
    [
        ("categorical", "abz", "sequence 1, step 2: 'observation' has no state 'z'"),
        ("categorical", ["a", ["b", "c"]], "step 1: .* not a single symbol"),
        ("categorical", 7, "Sequence 1 is 7"),
        ("poisson", [1, 2.5], "step 1: 2.5 is not a whole number"),
        ("poisson", [1, 2, -1], "step 2: -1 is not"),
        ("bernoulli", [[0, 1, 2]], "step 0: 2 is not 0 or 1"),
        ("scalar", [1.0, "2"], "step 1: '2' is not a number"),
        ("scalar", [1.0, np.inf], "step 1: inf is too large"),
        ("full", [[1.0, 2.0]], "2 values, and the family takes 3"),
        ("full", [[1, 2, 3], [1, 2]], "step 1: .* not a row of 3"),
    ],
)
def test_a_bad_observation_is_located(kind, sequence, words):
    with pytest.raises(ss.DataError, match=words):
        ss.predict(hmms.random_hmm(kind), [[], sequence])


def test_an_impossible_sequence_is_located():
    model = ss.HiddenMarkovModel(2, [1, 0], [[0.5, 0.5], [0, 1]], ss.Categorical(np.eye(2), "ab"))
    with pytest.raises(ss.ImpossibleEvidenceError, match="sequence 1, step 2"):
        ss.predict(model, ["aab", "aba"])
    so_far = ss.filter(model).extend("ab")
    for call in lambda: so_far.update("a"), lambda: so_far.extend("ab"):
        with pytest.raises(ss.ImpossibleEvidenceError, match="step 2"):
            call()
    assert ss.log_likelihood(model, ["aba"])[0] == -np.inf


def test_tables_by_label():
    by_label = {"y": {"y": 0.8, "x": 0.2}, "x": [0.9, 0.1]}
    model = ss.HiddenMarkovModel(["x", "y"], {"y": 0.5, "x": 0.5}, by_label, COINS.emission)
    assert model == ss.HiddenMarkovModel("xy", COINS.start, COINS.transitions, COINS.emission)
    with pytest.raises(ss.ModelError, match="one for each state"):
        ss.HiddenMarkovModel(1, [1], [[1]], COINS.emission)
    with pytest.raises(ss.DataError, match="list of sequences"):
        ss.log_likelihood(model, pd.DataFrame({"01": [0]}))
