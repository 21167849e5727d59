import numpy as np
import pytest
from scipy.optimize import brentq

import sepset as ss
from tests import oracle


@pytest.mark.parametrize("coupling", [0.2, 0.3, 0.6])
def test_the_curie_weiss_equation_on_a_torus(coupling):
    """Past a coupling of 1/4 the even start is a saddle, which must not hold it."""
    spin = 0 if coupling < 0.25 else brentq(lambda m: np.tanh(4 * coupling * m) - m, 0.01, 1)
    found = ss.infer(ss.ising((6, 6), coupling, wrap=True), method=ss.MeanField(tol=1e-10))
    shares = np.array([1 - spin, 1 + spin]) / 2
    assert abs(found["x2_3"].mean) == pytest.approx(spin, abs=1e-7)
    assert found.log_z == pytest.approx(36 * (2 * coupling * spin**2 - shares @ np.log(shares)))


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_is_that_of_its_own_marginals(seed):
    model = oracle.random_markov(np.random.default_rng(seed), 3000)
    if (logs := oracle.log_joint(model)).max() > -np.inf:
        found, product = ss.infer(model, method=ss.MeanField(max_iter=3, tol=0)), np.ones(())
        for name in model.variables:
            product = np.multiply.outer(product, np.asarray(found[name]))
        held = product > 0
        expected = product[held] @ (logs[held] - np.log(product[held]))
        assert found.log_z == pytest.approx(expected, rel=1e-9)


def test_no_sweep_lowers_the_bound():
    rng = np.random.default_rng(0)
    model = ss.grid(rng.normal(size=(5, 5, 3)), 2 * rng.normal(size=(3, 3)))
    bounds = [ss.infer(model, method=ss.MeanField(sweeps, tol=0)).log_z for sweeps in range(1, 9)]
    assert np.diff(bounds).min() >= -1e-9 < bounds[-1] - bounds[0] - 0.1


def test_an_unfinished_run_warns():
    with pytest.warns(ss.ConvergenceWarning, match="MeanField had not converged after 2 "):
        ss.infer(ss.ising((6, 6), 0.25, 0.01), method=ss.MeanField(max_iter=2))
