import numpy as np
import pytest

import sepset as ss
from sepset.inference.decoding import neighborhoods
from tests import oracle
from tests.gates import random_networks


@pytest.mark.parametrize(("states", "side"), [(2, 14), (4, 8)])
def test_small_pieces_reach_the_best_state_of_a_wider_model(states, side, monkeypatch):
    monkeypatch.setattr(neighborhoods, "_CELLS_FOR_A_START", 1)
    rng = np.random.default_rng(states)
    couplings = [rng.normal(size=(side, side - 1)), rng.normal(size=(side - 1, side))]
    model = ss.potts((side, side), states, couplings, rng.normal(size=(side, side, states)) / 5)
    best = ss.most_probable(model, method=ss.NeighborhoodSearch(cells=1e4))
    assert best.log_value == pytest.approx(ss.most_probable(model).log_value)
    assert (best.iterations > 50, best.converged, best.optimal) == (True, True, False)


def test_the_marginal_map_is_not_the_best_joint_state():
    x, y = (ss.Variable(name, range(3)) for name in "xy")
    model = ss.MarkovNetwork([ss.Factor([x, y], [[0.3, 0.06, 0], [0, 0.22, 0.2], [0.14, 0, 0.08]])])
    best = ss.most_probable(model, over="x", method="neighborhood-search")
    assert (best.states, best.probability, best.optimal) == ({"x": 1}, pytest.approx(0.42), True)
    with pytest.raises(ss.OptionError, match="Annealing cannot sum"):
        ss.most_probable(model, over="x", method="annealing")
    assert ss.most_probable(model, over=["y", "x"], method="annealing").states == {"y": 0, "x": 0}


def diagnosis(seed, causes):
    rng, variables = np.random.default_rng(seed), oracle.binary(*(f"c{i}" for i in range(causes)))
    priors = [ss.CPT(each, [], [0.9, 0.1]) for each in variables]
    gates = [ss.NoisyOr(e, variables, rng.random(causes) ** 3, 0.01) for e in oracle.binary(*"efg")]
    return ss.BayesianNetwork(priors + gates), {"e": 1, "f": 1, "g": seed % 2}


@pytest.mark.parametrize("method", ["annealing", "dual-decomposition", "neighborhood-search"])
@pytest.mark.parametrize("seed", range(6))
def test_the_running_values_of_noisy_gates_are_summed(method, seed):
    network, seen = diagnosis(seed, 9) if seed < 4 else (random_networks(seed)[0], {})
    best, exact = ss.most_probable(network, seen, method=method), ss.most_probable(network, seen)
    assert best.log_value == pytest.approx(ss.infer(network, seen | best.states).log_z)
    assert best.upper_bound >= exact.log_value - 1e-9
    if best.optimal or method == "neighborhood-search":
        assert best.log_value == pytest.approx(exact.log_value)


def test_causes_too_many_for_the_exact_maximum():
    network, seen = diagnosis(1, 120)
    with pytest.raises(ss.TooLargeError):
        ss.most_probable(network, seen)
    best = ss.most_probable(network, seen, method="neighborhood-search")
    assert best.log_value == pytest.approx(ss.infer(network, seen | best.states).log_z)
    alone = [dict.fromkeys(best.states, 0) | {name: 1} for name in best.states]
    assert best.log_value >= max(ss.infer(network, seen | each).log_z for each in alone) - 1e-9
