from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import sepset as ss
from tests import oracle

A, B = ss.Variable("a", [-1, 1]), ss.Variable("b", [1, -1])
C = ss.Variable("c", [0, 2, 5])


def model():
    features = [
        ss.Feature("product", [(A, B), (B, C), (C, A)], lambda x, y: x * y),
        ss.Feature("up", [[A], [B]], [0, 1]),
        ss.Feature("größer", [ss.Variable("c", [5, 0, 2]), A], lambda c, a: c > 1 + a),
    ]
    base = [ss.Factor([C, B], [[1, 0], [2, 1], [1, 1]])]
    return ss.LogLinearModel(features, {"product": 0.2, "up": -0.7, "größer": 1.5}, base=base)


def test_the_distribution_is_the_exponential_of_the_weighted_features():
    def mass(a, b, c):
        log = 0.2 * (a * b + b * c + c * a) - 0.7 * ((a == 1) + (b == 1)) + 1.5 * (c > 1 + a)
        return np.exp(log) * {(0, -1): 0, (2, 1): 2}.get((c, b), 1)

    masses = np.array([mass(*states) for states in product(A.states, B.states, C.states)])
    posterior = ss.infer(model())
    assert posterior.log_z == pytest.approx(np.log(masses.sum()))
    assert posterior.joint(["a", "b", "c"]).entries == pytest.approx(masses / masses.sum())
    assert ss.kl_divergence(model(), ss.to_markov_network(model())) == pytest.approx(0, abs=1e-12)
    assert len(model().graph.edges) == 3


def test_tied_scopes_share_one_table():
    spins = [ss.Variable(f"s{i}", [-1, 1]) for i in range(50)]
    calls = []
    pairs = list(pairwise(spins))
    chain = ss.LogLinearModel(
        [ss.Feature("j", pairs, lambda s, t: calls.append(1) or s * t)], [0.5]
    )
    (group,) = chain.factor_graph.groups
    assert group.shared
    assert len(calls) == 4
    assert ss.infer(chain).log_z == pytest.approx(np.log(2) + 49 * np.log(2 * np.cosh(0.5)))


def test_it_is_saved_whole(tmp_path):
    ss.write(model(), tmp_path / "model.sepset")
    stored = ss.read(Path(__file__).parents[1] / "formats" / "stored" / "log_linear_model.sepset")
    assert ss.read(tmp_path / "model.sepset") == stored == model()
    assert (stored.trace, stored.converged, stored.moment_gap) == ((2.0, 1.0), True, 0.25)
    ss.write(model(), tmp_path / "model.uai")
    assert ss.infer(ss.read(tmp_path / "model.uai")).log_z == pytest.approx(ss.infer(model()).log_z)


UP = ss.Feature("up", A, [0, 1])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ss.Feature("", A, float), "name"),
        (lambda: ss.Feature("f", "a", float), "Variable"),
        (lambda: ss.Feature("f", [], float), "some variables"),
        (lambda: ss.Feature("f", [[A], [A, B]], float), "as many"),
        (lambda: ss.Feature("f", [A, B], float), "2 states"),
        (lambda: ss.Feature("f", [A, C], np.ones((3, 2))), "shape"),
        (lambda: ss.Feature("f", [[A], [C]], [0, 1]), "'c'"),
        (lambda: ss.Feature("f", A, lambda a: np.inf), "finite"),
        (lambda: ss.Feature("f", A, lambda a: None), "'f'"),
        (
            lambda: ss.Feature("f", [ss.Variable(f"v{i}", [0, 1]) for i in range(40)], max),
            "smaller",
        ),
        (lambda: ss.LogLinearModel([UP, UP]), "Several features"),
        (lambda: ss.LogLinearModel([UP], {"upp": 1}), "Did you mean 'up'"),
        (lambda: ss.LogLinearModel([UP], [1, 2]), "1 finite number"),
        (lambda: ss.LogLinearModel([ss.Feature("f", A, [0, 1e300])], [1e300]), "overflow"),
        (lambda: ss.LogLinearModel([UP], variables=[ss.Variable("a", [0, 1])]), "'a'"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(ss.SepsetError, match=words):
        make()


def test_a_factor_or_a_mapping_as_a_feature_is_read_by_its_labels():
    x, y = ss.Variable("x", [0, 1]), ss.Variable("y", [1, 0])
    table = ss.Factor([ss.Variable("y", [0, 1]), x], [[1, 2], [3, 0]])
    for values in (table, {(0, 0): 1, (1, 0): 2, (0, 1): 3}):
        assert ss.Feature("f", [x, y], values).tables[0].tolist() == [[3, 1], [0, 2]]
    marginal = ss.infer(ss.MarkovNetwork([table]))["y"]
    assert ss.Feature("f", y, marginal).tables[0].tolist() == [marginal[1], marginal[0]]
    with pytest.raises(ss.ModelError, match="needs 2 states in each key"):
        ss.Feature("f", [x, y], {0: 1})


def test_a_models_own_variables_and_weights_build_another():
    known = ss.ising((1, 2)).variables
    model = ss.LogLinearModel([ss.Feature("f", known, lambda s, t: s * t)], [0.5])
    assert ss.LogLinearModel(model.features, model.weights.values()) == model


@pytest.mark.parametrize("seed", range(25))
def test_the_free_parameters_are_the_rank_of_the_features(seed):
    rng = np.random.default_rng(seed)
    variables = [
        ss.Variable(f"v{i}", rng.permutation(rng.integers(1, 4)).tolist()) for i in range(3)
    ]
    features = []
    for number in range(rng.integers(1, 9)):
        size = rng.integers(1, 3)
        table = (rng.random((3,) * size) < 0.4) * 10.0 ** rng.integers(-9, 9)
        scopes = [[variables[i] for i in rng.permutation(3)[:size]] for _ in range(number % 3 + 1)]
        features.append(ss.Feature(f"f{number}", scopes, lambda *x, table=table: table[x]))
    alone = [ss.LogLinearModel([each], [1], variables=variables) for each in features]
    columns = np.array([oracle.log_joint(each.factor_graph).ravel() for each in alone]).T
    columns = (columns - columns[0]) / np.abs(columns).max(axis=0).clip(1e-30)
    model = ss.LogLinearModel(features, variables=variables)
    assert ss.count_parameters(model).free == np.linalg.matrix_rank(columns, 1e-9)
