import numpy as np
import pytest

import sepset as ss
from tests.chains import coloring, spin_glass


@pytest.mark.parametrize(
    ("model", "evidence", "pair", "method"),
    [
        (ss.examples.asia(), {"xray": "yes"}, ["tub", "dysp"], "gibbs"),
        (spin_glass((3, 3), 0.4), {"x2_2": 1}, ["x0_0", "x0_1"], "gibbs"),
        (spin_glass((3, 3), 0.4), {"x2_2": 1}, ["x0_0", "x0_1"], "swendsen-wang"),
        (coloring((7, 7), 4), {"x2_2": 1}, ["x0_0", "x1_1"], ss.Gibbs(block_cells=100)),
    ],
)
def test_draws_follow_the_joint(model, evidence, pair, method):
    rows = ss.sample(model, 5001, evidence=evidence, method=method, seed=0)
    assert len(rows) == 5001
    assert rows.dtypes.equals(ss.sample(model, 1).dtypes)
    assert all((rows[name] == state).all() for name, state in evidence.items())
    expected = np.asarray(ss.infer(model, evidence).joint(pair)).ravel()
    assert rows.groupby(pair, observed=False).size().to_numpy() / 5001 == pytest.approx(
        expected, abs=0.03
    )


@pytest.mark.parametrize("count", [0, 1, 9])
def test_few_draws_and_a_seed(count):
    model = ss.ising((3, 4), 0.2)
    rows = ss.sample(model, count, method="gibbs", seed=1)
    assert rows.shape == (count, 12)
    assert rows.equals(ss.sample(model, count, method="gibbs", seed=1))
    assert "ordered" not in vars(model.variables)


def test_unconverged_draws_warn():
    with pytest.warns(ss.ConvergenceWarning):
        ss.sample(ss.ising((12, 12), 0.9), 10, method=ss.Gibbs(200), seed=0)


def test_the_energy_shows_what_symmetric_marginals_hide():
    # At a first-order transition the chains stay ordered or disordered, as they began.
    model = ss.potts((20, 20), 20, np.log(1 + np.sqrt(20)), wrap=True)
    with pytest.warns(ss.ConvergenceWarning):
        ss.sample(model, 10, method=ss.SwendsenWang(100), seed=0)


def test_only_chains_give_draws():
    with pytest.raises(ss.OptionError, match="'gibbs'"):
        ss.sample(ss.examples.asia(), 5, method="belief-propagation")
