from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import sepset as ss
from tests import oracle

ANNEALING = ss.AnnealedImportanceSampling(temperatures=200, block_cells=0)


@pytest.fixture(scope="module")
def lattice():
    """With a large constant, and rows that are complete, have gaps or are empty."""
    grid = ss.ising((12, 12), 0.25, 0.1)
    model = ss.FactorGraph([*grid.groups, ss.Factor([], 1e50)], grid.variables)
    rows = ss.sample(model, 4, seed=0)
    return model, rows.mask(np.arange(144) < np.array([0, 5, 141, 144])[:, None])


def test_an_estimate_is_labelled_and_within_its_error(lattice):
    exact, logs = ss.log_likelihood(*lattice), ss.log_likelihood(*lattice, method=ANNEALING)
    assert exact.attrs["exact"]
    assert exact.attrs["log_z"] == pytest.approx(ss.infer(lattice[0]).log_z)
    assert (logs.attrs["exact"], logs.attrs["converged"]) == (False, True)
    assert 0 < logs.attrs["standard_error"] < 0.1
    assert logs.tolist() == pytest.approx(exact.tolist(), abs=4 * logs.attrs["standard_error"])
    assert logs[3] == 0
    assert logs.equals(ss.log_likelihood(*lattice, method=ANNEALING))
    assert not logs.equals(ss.log_likelihood(*lattice, method=ANNEALING, seed=1))


def test_the_refusal_names_the_call_which_also_takes_wide_gaps():
    model = ss.ising(ss.UndirectedGraph(combinations(map(str, range(80)), 2)), 0.005)
    rows = pd.DataFrame([[1] * 80, [1] + [None] * 79], columns=list(model.variables))
    with pytest.raises(ss.TooLargeError, match=r"AnnealedImportanceSampling\(\) to log_likelihood"):
        ss.log_likelihood(model, rows)
    logs = ss.log_likelihood(model, rows, method=ANNEALING)
    assert logs[0] == pytest.approx(0.005 * 3160 - logs.attrs["log_z"])
    assert logs[1] == pytest.approx(np.log(0.5), abs=4 * logs.attrs["standard_error"])


def test_a_bound_has_no_standard_error(lattice):
    logs = ss.log_likelihood(*lattice, method=ss.MiniBuckets(cells=5000))
    assert (logs.attrs["log_z_kind"], logs.attrs["standard_error"]) == ("upper bound", None)
    assert (logs <= ss.log_likelihood(*lattice) + 1e-9).all()


def test_a_bayesian_network_needs_no_estimate():
    model, rows = ss.examples.sprinkler(), {"cloudy": ["no"]}
    logs = ss.log_likelihood(model, rows, method=ANNEALING)
    assert (logs[0], logs.attrs["exact"]) == (pytest.approx(np.log(0.5)), True)
    with pytest.raises(ss.OptionError, match="method="):
        ss.log_likelihood(model, rows, method="aneal")


@pytest.mark.parametrize("seed", range(12))
def test_the_pseudo_log_likelihood_by_enumeration(seed):
    rng = np.random.default_rng(seed)
    joint = oracle.log_joint(model := oracle.random_model(rng, 2000))
    codes = tuple(rng.integers(size, size=20) for size in joint.shape)
    with np.errstate(invalid="ignore"):
        each = [joint - np.expand_dims(oracle.log_sum(joint, a), a) for a in range(joint.ndim)]
    rows = {
        v.name: [v.states[c] for c in own]
        for v, own in zip(model.variables.values(), codes, strict=True)
    }
    expected = np.where(joint[codes] > -np.inf, sum(each)[codes], -np.inf)
    np.testing.assert_allclose(ss.pseudo_log_likelihood(model, rows), expected, atol=1e-8)


def test_the_pseudo_log_likelihood_refuses_gaps_and_other_things():
    with pytest.raises(ss.DataError, match="'wet'"):
        ss.pseudo_log_likelihood(ss.examples.sprinkler(), {"cloudy": ["no"]})
    with pytest.raises(ss.ModelError, match="not a DAG"):
        ss.pseudo_log_likelihood(ss.DAG(), {"cloudy": ["no"]})
