import numpy as np
import pytest

import sepset as ss
from sepset.inference.conditioned import conditioned
from sepset.inference.evidence import encode
from sepset.inference.methods import Budget
from sepset.kernels.compilation import clock
from tests import oracle
from tests.chains import coloring, spin_glass

SHORT = ss.Annealing(100)


def test_random_models_give_true_values_and_nearly_always_the_best():
    misses = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        model = oracle.random_model(rng, 5000)
        knowledge = oracle.random_knowledge(rng, model)
        logs = oracle.log_joint(model, **knowledge)
        if logs.max() == -np.inf:
            with pytest.raises((ss.ImpossibleEvidenceError, ss.ModelError)):
                ss.most_probable(model, **knowledge, method=SHORT)
            continue
        found = SHORT.search(encode(model, **knowledge), Budget(1e9))
        assert found.log_value == pytest.approx(logs[tuple(found.states)])
        misses += found.log_value != pytest.approx(logs.max())
    assert misses <= 2


@pytest.mark.parametrize("scale", [1e-6, 1, 3000, 1e9])
def test_temperatures_follow_the_models_scale(scale):
    glass = spin_glass((6, 6), 1.0)
    model = ss.ising((6, 6), scale * glass.weights.reshape(2, 6, 6), wrap=True)
    found = ss.most_probable(model, method="annealing")
    assert found.log_value == pytest.approx(ss.most_probable(model).log_value)


def test_runs_cross_zeros():
    # With three colours most sites of a proper colouring cannot move alone.
    model = coloring((5, 5), 3)
    found = ss.most_probable(model, method=ss.Annealing(restarts=24))
    assert found.log_value == pytest.approx(ss.most_probable(model).log_value)


def test_the_least_double_forbids():
    least, fields = np.finfo(float).min, np.random.default_rng(0).normal(size=(2, 3, 4))
    fields[0, 0, :2] = least
    found = ss.most_probable(ss.grid(fields, least * np.eye(4)), method="annealing")
    expected = ss.most_probable(ss.grid(fields, np.where(np.eye(4), -np.inf, 0)))
    assert found.log_value == pytest.approx(expected.log_value)


@pytest.mark.parametrize("model", [spin_glass((12, 12), 1.0), coloring((8, 8), 4)])
def test_every_run_is_given_whatever_the_threads(monkeypatch, model):
    def values(threads):
        monkeypatch.setenv("SEPSET_THREADS", str(threads))
        runs = ss.Annealing(20, 11).runs(conditioned(encode(model)), Budget(1e9))
        return [value for _, value in runs]

    assert values(1) == values(3)
    assert len(values(1)) == 11
    assert len(set(values(1))) > 5


@pytest.mark.usefixtures("counted_clock")
def test_a_deadline_ends_an_endless_schedule():
    budget = Budget(1e9, deadline=clock() + 0.5)
    found = ss.Annealing(10**12, 10**12).search(encode(spin_glass((5, 5), 1.0)), budget)
    assert np.isfinite(found.log_value)


@pytest.mark.parametrize("option", ["sweeps", "restarts"])
def test_options_are_checked(option):
    with pytest.raises(ss.OptionError, match=option):
        ss.Annealing(**{option: 0})
