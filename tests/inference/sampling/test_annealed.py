import warnings

import numpy as np
import pytest

import sepset as ss
from sepset.inference.evidence import encode
from sepset.inference.methods import Budget
from sepset.kernels.compilation import clock
from tests import oracle
from tests.chains import assert_within_errors, coloring, kaufman_log_z, scores, spin_glass

SHORT = ss.AnnealedImportanceSampling(temperatures=60)


@pytest.mark.parametrize("block_cells", [2000, 0])
def test_random_models_land_within_their_errors_or_say_so(block_cells):
    converged, method = 0, ss.AnnealedImportanceSampling(256, 30, block_cells)
    for seed in range(100, 150):
        rng = np.random.default_rng(seed)
        model = oracle.random_model(rng)
        knowledge = oracle.random_knowledge(rng, model)
        if (log_z := oracle.log_sum(oracle.log_joint(model, **knowledge))) == -np.inf:
            continue
        with warnings.catch_warnings(action="ignore", category=ss.ConvergenceWarning):
            posterior = ss.infer(model, **knowledge, method=method)
        if posterior.converged:
            converged += 1
            assert posterior.log_z == pytest.approx(log_z, abs=5 * posterior.log_z_error + 1e-7)
            assert np.abs(scores(posterior, ss.infer(model, **knowledge))).max() < 5, seed
    assert converged > 25


def test_log_z_of_a_critical_torus_is_kaufmans():
    posterior = ss.infer(ss.ising((12, 12), 0.44, wrap=True), method="annealed-importance-sampling")
    assert posterior.log_z_error < 0.08
    assert posterior.log_z == pytest.approx(kaufman_log_z(12, 0.44), abs=4 * posterior.log_z_error)


def test_the_error_of_log_z_is_calibrated():
    model, evidence = spin_glass((4, 4), 0.5), {"x1_1": 1}
    runs = [ss.infer(model, evidence, method=SHORT, seed=seed) for seed in range(20)]
    exact = ss.infer(model, evidence).log_z
    assert (
        0.6 < np.sqrt(np.mean([((run.log_z - exact) / run.log_z_error) ** 2 for run in runs])) < 1.4
    )


@pytest.mark.parametrize(
    ("model", "block_cells"),
    [
        (coloring((3, 3), 4), 0),
        (coloring((7, 7), 4), 100),
        (ss.grid(np.zeros((6, 6, 2)), [[0, 0], [0, -np.inf]]), 2000),
        (ss.ising((3, 3), 1.4, np.linspace(-4, 4, 9).reshape(3, 3)), 2000),
    ],
    ids=["softened zeros", "exact engine", "hard core", "overruled fields"],
)
def test_zeros_and_strong_factors(model, block_cells):
    posterior = assert_within_errors(model, ss.AnnealedImportanceSampling(256, 200, block_cells))
    assert posterior.log_z == pytest.approx(
        ss.infer(model).log_z, abs=4 * posterior.log_z_error + 1e-9
    )


def test_too_few_temperatures_warn():
    with pytest.warns(ss.ConvergenceWarning, match="Raise temperatures"):
        ss.infer(ss.ising((20, 20), 0.4), method=ss.AnnealedImportanceSampling(temperatures=3))


def test_a_heavy_mode_that_every_run_misses_warns():
    # The factor rewards one joint state in a million with most of the mass.
    variables, table = oracle.binary(*(f"v{i}" for i in range(20))), np.zeros((2,) * 20)
    table.flat[-1] = 20
    model = ss.MarkovNetwork([ss.Factor(variables, table, log=True)])
    with pytest.warns(ss.ConvergenceWarning):
        posterior = ss.infer(model, method=ss.AnnealedImportanceSampling(128, 10, 0))
    assert posterior.effective_sample_size > 100


def test_threads_change_nothing(monkeypatch):
    def run(threads):
        monkeypatch.setenv("SEPSET_THREADS", str(threads))
        return ss.infer(ss.potts((3, 3), 3, 0.5), method=SHORT).log_z

    assert run(1) == run(3)


@pytest.mark.usefixtures("counted_clock")
def test_a_deadline_ends_an_endless_schedule():
    method, budget = ss.AnnealedImportanceSampling(10**9, 10**9), Budget(1e9, 0, clock() + 0.5)
    assert np.isfinite(method.estimate(encode(spin_glass((4, 4), 0.3)), budget).log_z)
