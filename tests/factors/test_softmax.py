import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sepset as ss
from sepset.conversions.agreement import same_conditional
from tests.softmaxes import belief_network, mixed_networks, random_softmax

RAIN, LATE = ss.Variable("rain", ["no", "yes"]), ss.Variable("late", [True, False])
MODE = ss.Variable("mode", ["walk", "bus", 1])
# The stored file holds this model. Neither may ever change.
STORED = ss.FittedNetwork(
    [
        ss.Logistic(RAIN, [], bias=-1e-300),
        ss.Softmax(MODE, [RAIN, LATE], [[[0, 0, 0], [-1, 1 / 3, 2]], {True: {1: 900}}], [1, 0, 0]),
        ss.Logistic(LATE, [RAIN], [-0.1], 2),
    ],
    {},
    trace=[-3.5, -2.25],
    moment_gap=1e-9,
)


@pytest.mark.parametrize("seed", range(5))
def test_the_table_and_the_chances_are_those_of_the_formula(seed):
    rng = np.random.default_rng(seed)
    *parents, child = (ss.Variable(f"v{i}", range(rng.integers(1, 5))) for i in range(seed + 1))
    node, table = random_softmax(rng, child, parents)
    assert np.allclose(node.to_cpt().values, table.values)
    codes = np.indices(table.shape).reshape(seed + 1, -1)
    assert np.allclose(node.log_chances(codes), np.log(table.entries))
    assert ss.Softmax(child, parents, node.weights, node.bias) == node


def test_weights_are_read_by_label():
    plain = ss.Softmax(MODE, [RAIN], [[[0, 0, 0], [1, 2, 3]]], [0, 0, 4])
    frame = pd.DataFrame({1: [3, 0], "walk": [1, 0], "bus": [2, 0]}, ["yes", "no"])
    assert ss.Softmax(MODE, [RAIN], {"rain": frame}, pd.Series({1: 4})) == plain
    assert ss.Softmax(MODE, [RAIN], [[{}, {1: 3, "bus": 2, "walk": 1}]], {1: 4}) == plain
    assert ss.Logistic(LATE, [RAIN], pd.Series({"rain": -0.0})) == ss.Logistic(LATE, [RAIN])


def test_a_network_aligns_a_node_by_label():
    node = ss.Logistic(LATE, [RAIN], [2], -1)
    net = ss.BayesianNetwork([ss.CPT(ss.Variable("rain", ["yes", "no"]), [], [0.5, 0.5]), node])
    assert net.cpts["late"].weights["rain"]["yes"] == {True: 0, False: 2}
    assert ss.infer(net, {"rain": "yes"})["late"][False] == pytest.approx(1 / (1 + np.exp(-1)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ss.Logistic(MODE, [RAIN]), "Use Softmax"),
        (lambda: ss.Logistic(LATE, [RAIN], [1, 2]), "a weight for each of its 1 parent"),
        (lambda: ss.Logistic(LATE, [RAIN], {"rian": 1}), "no parent 'rian'.*'rain'"),
        (lambda: ss.Logistic(LATE, [RAIN], [[1, 2]], [1, 2]), "one number for each parent"),
        (lambda: ss.Logistic(LATE, [RAIN], [np.nan]), "finite weights.*'rain' has nan"),
        (lambda: ss.Softmax(MODE, [RAIN], bias=[0, -np.inf, 0]), "its bias has -inf"),
        (lambda: ss.Softmax(MODE, [RAIN], [1.5]), "Logistic takes one number"),
        (lambda: ss.Softmax(MODE, [RAIN], [np.zeros((3, 2))]), r"not the shape \(3, 2\)"),
        (lambda: ss.Softmax(MODE, [RAIN], [{1: [0, 0, 0]}]), "the weights of 'rain'"),
        (lambda: ss.Softmax(MODE, [RAIN], bias="abc"), "real numbers"),
    ],
)
def test_bad_numbers_are_refused(build, message):
    with pytest.raises(ss.ModelError, match=message):
        build()


def test_the_native_format_keeps_every_bit(tmp_path):
    ss.write(STORED, tmp_path / "new.sepset")
    for path in (
        tmp_path / "new.sepset",
        Path(__file__).parents[1] / "formats/stored/softmax.sepset",
    ):
        opened = ss.read(path)
        assert (opened, opened.moment_gap) == (STORED, 1e-9)
    assert pickle.loads(pickle.dumps(STORED)) == STORED


@pytest.mark.parametrize("suffix", ["bif", "xdsl", "net", "uai"])
def test_text_formats_take_a_narrow_node_as_a_table(suffix, tmp_path):
    net, path = belief_network(3, 2), tmp_path / f"net.{suffix}"
    ss.write(net, path)
    assert np.allclose(ss.read(path).factors[-1].values, net.factors[-1].values)
    with pytest.raises(ss.SepsetError):
        ss.write(belief_network(60, 1), path)


def test_parameters_are_counted_and_information_is_that_of_the_tables():
    assert ss.count_parameters(belief_network(100, 2)).free == 100 + 2 * 101
    assert ss.count_parameters(STORED).free == 1 + 2 * 3 + 2
    net, twin = mixed_networks(0)
    assert ss.entropy(net) == pytest.approx(ss.entropy(twin))
    fair, sure = (ss.BayesianNetwork([ss.Logistic(RAIN, [], bias=b)]) for b in (0, 2000))
    assert ss.kl_divergence(fair, sure) == pytest.approx(1000 - np.log(2))


def test_wide_nodes_agree_if_their_distributions_do():
    node = belief_network(100, 1).cpts["b0"]
    shifted = {name: [[1, 1], [0, weight]] for name, weight in node.weights.items()}
    same = ss.Softmax(node.child, node.parents[::-1], shifted, [0, node.bias])
    assert same_conditional(node, same)
    assert not same_conditional(node, ss.Softmax(node.child, node.parents, shifted))
