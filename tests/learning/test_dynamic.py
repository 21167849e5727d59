import numpy as np
import pandas as pd
import pytest

import sepset as ss
from tests import oracle
from tests.inference.dynamic.test_dynamic_networks import (
    RAIN,
    UMBRELLA,
    WORLD,
    flat,
    random_dynamic,
)

GRAPH = ss.DynamicDAG([("rain", "umbrella")], lagged=[("rain", "rain")])


def test_complete_steps_are_counted_and_no_pair_spans_two_sequences():
    rows = {"day": [1, 2, 1, 1, 2], "rain": [0, 1, 0, 1, 1], "umbrella": [0, 1, 1, 1, 0]}
    model = ss.fit(GRAPH, rows, by="day", method="maximum-likelihood")
    assert model.initial.cpts["rain"].values.tolist() == [0.5, 0.5]
    assert model.transition["rain"].values.tolist() == [[0.5, 0.5], [0, 1]]
    np.testing.assert_allclose(model.initial.cpts["umbrella"].values, [[0.5, 0.5], [1 / 3, 2 / 3]])
    assert (list(model.transition), model.trace) == (["rain"], ())
    assert ss.fit(GRAPH, rows, by="day", prior="k2").transition["rain"].values[1, 1] == 2 / 3


@pytest.mark.parametrize("seed", range(15))
def test_an_iteration_gives_the_expected_counts_of_enumeration(seed):
    rng = np.random.default_rng(seed)
    model = random_dynamic(rng)
    drawn = ss.sample(model, 4, steps=3, seed=seed).astype(object)
    rows = drawn.mask(rng.random(drawn.shape) < 0.4)
    # A last step that is all seen leaves no variable barren.
    rows.loc[pd.IndexSlice[:, 2], :] = drawn.loc[pd.IndexSlice[:, 2], :]
    network, total = ss.unroll(model, 3), 0.0
    counts = [np.zeros(rule.table.shape) for rule in model.rules]
    for _, part in rows.groupby(level="sequence"):
        seen = flat([row.dropna().to_dict() for _, row in part.iterrows()])
        logs, relevant = oracle.log_joint(network, seen), ss.relevant_part(network, list(seen))
        total += oracle.log_sum(logs)
        for rule, sums in zip(model.rules, counts, strict=True):
            for step in [0] * rule.first + [1, 2] * rule.later:
                if (name := f"{rule.table.child.name}_{step}") in relevant.variables:
                    sums += oracle.probabilities(network, logs, network.cpts[name].names)
    fitted = ss.fit(model, rows, method=ss.MaximumLikelihood(max_iter=1, tol=0))
    assert fitted.trace in ((), pytest.approx((total,)))
    for rule, sums in zip(fitted.rules, counts, strict=True):
        totals = sums.sum(axis=-1, keepdims=True)
        np.testing.assert_allclose(rule.table.values * totals, sums, atol=1e-9)


def test_a_hidden_variable_is_recovered():
    sticky = ss.CPT(RAIN, [ss.previous(RAIN)], [[0.95, 0.05], [0.1, 0.9]])
    truth = ss.DynamicNetwork(WORLD.initial, [sticky])
    rows = ss.sample(truth, 20, steps=200, seed=0)[["umbrella"]]
    model = ss.fit(GRAPH, rows, latent={"rain": 2}, method=ss.EM(tol=1e-6, restarts=1))
    assert (model.converged, np.diff(model.trace).min() > -1e-6) == (True, True)
    assert ss.log_likelihood(model, rows).sum() > ss.log_likelihood(truth, rows).sum()
    assert sorted(model.transition["rain"].values.diagonal()) == pytest.approx(
        [0.9, 0.95], abs=0.03
    )


def test_states_that_look_alike_are_not_left_so():
    blind = ss.CPT(UMBRELLA, [RAIN], [[0.5, 0.5], [0.5, 0.5]])
    start = ss.DynamicNetwork([WORLD.initial.cpts["rain"], blind], WORLD.transition.values())
    rows = {"umbrella": (["yes"] * 20 + ["no"] * 20) * 5}
    assert ss.fit(start, rows).initial.cpts["umbrella"].values.max(axis=1).min() > 0.95


def test_given_counts_are_for_the_transition():
    counts = ss.Factor([ss.previous(RAIN), RAIN], [[9, 1], [1, 8]])
    model = ss.fit(
        WORLD, {"rain": ["yes", "yes"], "umbrella": ["no", "no"]}, prior={"rain": counts}
    )
    np.testing.assert_allclose(model.transition["rain"].values, [[0.9, 0.1], [0.1, 0.9]])
