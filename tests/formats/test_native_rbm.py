from pathlib import Path

import pytest

import sepset as ss

STORED = Path(__file__).parent / "stored"
WEIGHTS = [[1, -1 / 3, 0], [0.1, 2, 5e-324]]
# The files in `stored` hold these models in version 1. Neither may ever change.
MODELS = {
    "binary_boltzmann_machine": ss.RestrictedBoltzmannMachine(WEIGHTS, [1, 2], [3, 4, 5]),
    "gaussian_boltzmann_machine": ss.RestrictedBoltzmannMachine(
        WEIGHTS, 1e9, variances=[0.5, 7], visible=["größe", "07"], hidden=["a", "b", "c"]
    ).trained([0.5, 0.25], False, 0.25),
}


@pytest.mark.parametrize("name", MODELS)
def test_stored_and_new_files_open(name, tmp_path):
    model = MODELS[name]
    ss.write(model, tmp_path / "model.sepset")
    for opened in ss.read(STORED / f"{name}.sepset"), ss.read(tmp_path / "model.sepset"):
        assert opened == model
        assert (opened.trace, opened.converged) == (model.trace, model.converged)


def test_a_binary_machine_goes_to_other_formats_as_its_factors(tmp_path):
    model = MODELS["binary_boltzmann_machine"]
    ss.write(model, tmp_path / "model.uai")
    assert ss.infer(ss.read(tmp_path / "model.uai")).log_z == pytest.approx(ss.infer(model).log_z)
