import runpy
from pathlib import Path

import numpy as np
import pytest

import sepset as ss
from sepset.inference.conditioned import conditioned
from sepset.inference.evidence import encode
from sepset.inference.sampling.clusters import suits_clusters
from tests import oracle
from tests.chains import assert_within_errors, coloring, kaufman_log_z, spin_glass

ONSAGER = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "ising.py"))
RNG = np.random.default_rng(0)


def leaning_potts():
    """Tables that hide fields in their rows and columns, beside a variable with no neighbour."""
    variables = [ss.Variable(name, range(4)) for name in "abc"] + oracle.binary("lone")
    logs = RNG.normal(size=(3, 4, 1)) + RNG.normal(size=(3, 1, 4)) + 1.5 * np.eye(4)
    return ss.FactorGraph([ss.FactorGroup([[0, 1], [1, 2], [2, 0]], np.exp(logs))], variables)


@pytest.mark.parametrize(
    ("model", "evidence"),
    [
        (ss.ising((8, 8), 0.8, 0.005), None),
        (spin_glass((4, 4), 0.6), {"x1_1": -1}),
        (ss.potts((4, 4), 3, RNG.uniform(0, 2, (2, 4, 4)), wrap=True), {"x0_0": 2, "x2_2": 0}),
        (ss.grid(RNG.normal(size=(3, 4, 2)), RNG.normal(size=(2, 2)), neighbors=8), None),
        (leaning_potts(), None),
    ],
    ids=["cold", "glass", "potts", "any binary table", "leaning"],
)
def test_marginals_land_within_their_errors(model, evidence):
    assert suits_clusters(conditioned(encode(model, evidence)))
    assert_within_errors(model, "swendsen-wang", evidence=evidence)


@pytest.mark.parametrize(
    "model",
    [
        ss.potts((2, 2), 3, -1.0),
        ss.grid(np.zeros((2, 2, 3)), -np.abs(np.subtract.outer(range(3), range(3)))),
        coloring((2, 2), 2),
        ss.examples.asia(),
    ],
)
def test_other_models_are_refused(model):
    assert not suits_clusters(conditioned(encode(model)))
    with pytest.raises(ss.ModelError, match=r"Use Gibbs\(\)"):
        ss.infer(model, method=ss.SwendsenWang())


def test_the_energy_at_the_critical_point_is_kaufmans():
    critical = ONSAGER["CRITICAL"]
    above, below = (kaufman_log_z(12, 1 / critical + step) for step in (1e-5, -1e-5))
    energy = ONSAGER["energy"](ONSAGER["draw_spins"](12, critical, 4000))
    assert energy == pytest.approx((below - above) / 2e-5 / 144, abs=0.015)


def test_away_from_it_the_example_meets_onsager():
    cold, hot = (ONSAGER["draw_spins"](24, temperature) for temperature in (1.9, 3.0))
    expected = ONSAGER["exact_magnetisation"](1.9)
    assert ONSAGER["magnetisation"](cold) == pytest.approx(expected, abs=0.008)
    assert ONSAGER["energy"](cold) == pytest.approx(ONSAGER["exact_energy"](1.9), abs=0.015)
    assert ONSAGER["energy"](hot) == pytest.approx(ONSAGER["exact_energy"](3.0), abs=0.015)
