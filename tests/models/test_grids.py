"""Grids, Ising and Potts models, against energies written out site by site and closed forms."""

import pickle
import tracemalloc
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import sepset as ss
from sepset.inference.exact import ordering

STEPS = [(0, 1), (1, 0), (1, 1), (1, -1)]


def origins(shape, step, wrap):
    """For each axis, the places from which the step stays on the grid."""
    return [
        [i for i in range(n) if 0 <= i + d < n or (wrap and n > 1)]
        for n, d in zip(shape, step, strict=True)
    ]


def log_joint(unary, pairwise, weights, wrap):
    """An axis for each site, in row order."""
    height, width, size = unary.shape
    logs = np.zeros([size] * (height * width))
    for states in np.ndindex(logs.shape):
        image = np.reshape(states, (height, width))
        logs[states] = np.take_along_axis(unary, image[..., None], 2).sum()
        for (down, right), some in zip(STEPS, weights, strict=False):
            sites = product(*origins((height, width), (down, right), wrap))
            for (row, column), weight in zip(sites, some.flat, strict=True):
                other = image[(row + down) % height, (column + right) % width]
                logs[states] += weight * pairwise[image[row, column], other]
    return logs


@pytest.mark.parametrize("wrap", [False, True])
@pytest.mark.parametrize("neighbors", [4, 8])
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 4, 3), (3, 1, 2), (2, 3, 3), (3, 3, 2)])
def test_a_grid_is_its_sum_of_energies(shape, neighbors, wrap, tmp_path):
    rng = np.random.default_rng(0)
    unary, pairwise = rng.normal(size=shape), rng.normal(size=(shape[2],) * 2)
    sizes = [map(len, origins(shape[:2], step, wrap)) for step in STEPS[: neighbors // 2]]
    weights = [rng.normal(size=tuple(size)) for size in sizes]
    model = ss.grid(unary, pairwise, weights=weights, neighbors=neighbors, wrap=wrap)
    logs, posterior = log_joint(unary, pairwise, weights, wrap), ss.infer(model)
    assert posterior.log_z == pytest.approx(logsumexp(logs))
    np.testing.assert_allclose(posterior.joint(list(model.variables)), softmax(logs))
    marginals = [posterior[name] for name in model.variables]
    np.testing.assert_array_equal(posterior.to_array(), np.reshape(marginals, shape))
    best = np.unravel_index(logs.argmax(), logs.shape)
    assert ss.most_probable(model).to_array().ravel().tolist() == list(best)
    ss.write(model, tmp_path / "grid.sepset")
    assert ss.read(tmp_path / "grid.sepset") == model == pickle.loads(pickle.dumps(model))


def test_labels_evidence_and_forbidden_pairs():
    differ = np.array([[-np.inf, 0], [0, -np.inf]])
    board = ss.grid(np.zeros((2, 3, 2)), differ, states=["black", 7])
    best = ss.most_probable(board, {"x1_2": 7})
    assert best.to_array().tolist() == [["black", 7, "black"], [7, "black", 7]]
    assert list(best.states) == ["x0_0", "x0_1", "x0_2", "x1_0", "x1_1"]
    with pytest.raises(ss.ImpossibleEvidenceError, match="x0_1=7"):
        ss.infer(board, {"x0_0": 7, "x0_1": 7})
    rows_apart = ss.grid(np.zeros((2, 3, 2)), differ, weights=[1, 0])
    assert ss.infer(rows_apart).log_z == pytest.approx(np.log(4))


def test_a_grid_is_a_model_like_any_other(tmp_path):
    model = ss.ising((3, 3), 0.3, 0.1)
    assert ss.markov_blanket(model, "x0_0") == ("x0_1", "x1_0")
    ss.write(model, tmp_path / "grid.uai")
    for other in (ss.read(tmp_path / "grid.uai"), ss.to_markov_network(model)):
        assert ss.infer(other).log_z == pytest.approx(ss.infer(model).log_z)
    assert ss.count_parameters(model).free == 9 + 12
    rows = ss.sample(model, 5000, seed=0)
    assert -ss.log_likelihood(model, rows).mean() == pytest.approx(ss.entropy(model), abs=0.1)
    assert ss.predict_proba(model, rows[["x0_0"]], "x2_2").shape == (5000, 2)
    assert len(ss.relevant_part(model, "x0_0", ["x0_1", "x1_0"]).variables) == 3


def test_an_ising_ring_against_its_transfer_matrix():
    coupling, field, count = 0.7, 0.2, 50
    root = np.sqrt(np.sinh(field) ** 2 + np.exp(-4 * coupling))
    values = np.exp(coupling) * (np.cosh(field) + np.array([root, -root]))
    ring = ss.UndirectedGraph([(f"s{i}", f"s{(i + 1) % count}") for i in range(count)])
    for model in (
        ss.ising(ring, coupling, field),
        ss.ising((1, count), coupling, field, wrap=True),
    ):
        assert ss.infer(model).log_z == pytest.approx(np.log((values**count).sum()))


def test_couplings_and_fields_by_name():
    graph = ss.parse_graph("a - b - c")
    model = ss.ising(graph, {("b", "a"): 0.5, ("b", "c"): -1.5}, {"a": 2.0})
    assert ss.infer(model)["c"].mean == pytest.approx(np.tanh([0.5, -1.5, 2.0]).prod())


def test_potts_counts_colourings_and_is_ising_with_two_states():
    triangle = ss.parse_graph("a - b - c - a")
    assert np.exp(ss.infer(ss.potts(triangle, 4, -1e3)).log_z) == pytest.approx(4 * 3 * 2)
    field = np.random.default_rng(0).normal(size=(3, 4))
    spins = ss.infer(ss.ising((3, 4), [0.2, 0.4], field))
    colours = ss.infer(ss.potts((3, 4), 2, [0.4, 0.8], np.dstack([-field, field])))
    np.testing.assert_allclose(spins.to_array(), colours.to_array())


def test_a_million_sites_take_about_the_memory_of_their_array():
    unary = np.zeros((1000, 1000, 2))
    tracemalloc.start()
    model = ss.grid(unary, np.eye(2))
    assert (len(model.variables), model.variables.index("x999_998")) == (10**6, 999_998)
    assert "x1000_0" not in model.variables
    assert "1,000 x 1,000" in repr(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * unary.nbytes


ZEROS, PAIR = np.zeros((2, 3, 2)), ss.UndirectedGraph([("a", "b")])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.grid(np.zeros((2, 3)), np.eye(2)), "height x width x states"),
        (lambda: ss.grid(ZEROS, np.eye(3)), r"log_pairwise needs shape \(2, 2\)"),
        (lambda: ss.grid(ZEROS, np.eye(2), states=list("abc")), "With 3 states"),
        (lambda: ss.grid(ZEROS + np.nan, np.eye(2)), r"log_unary\[0, 0, 0\] has the entry nan"),
        (lambda: ss.grid(ZEROS, np.eye(2), neighbors=6), "4 or 8"),
        (lambda: ss.grid(ZEROS, np.eye(2), weights=np.ones((2, 3))), r"\(2, 2\) for right"),
        (lambda: ss.grid(ZEROS, np.eye(2), weights=np.nan), "must be finite"),
        (lambda: ss.grid(ZEROS, [[0, -np.inf], [0, 0]], weights=-1), "At weight -1"),
        (lambda: ss.ising((0, 3)), "both from 1"),
        (lambda: ss.ising((2, 3), field=np.ones(3)), r"shape \(2, 3\)"),
        (lambda: ss.ising(ss.DAG([("a", "b")])), "not a DAG"),
        (lambda: ss.ising(PAIR, wrap=True), "are for a grid"),
        (lambda: ss.ising(PAIR, {}), r"no number for the edges \('a', 'b'\)"),
        (lambda: ss.ising(PAIR, {("a", "b"): 1, ("b", "a"): 2}), "named twice"),
        (lambda: ss.ising(PAIR, field=[1, 2]), "mapping by name"),
        (lambda: ss.ising(PAIR, field={"c": 1}), "no node 'c'"),
        (lambda: ss.infer(ss.ising((2, 2)), {"x2_0": 1}), "from 'x0_0' to 'x1_1'"),
        (lambda: ss.infer(ss.ising((2, 2)), targets="x0_0").to_array(), "leave out targets="),
        (lambda: ss.most_probable(ss.ising((2, 2)), over="x0_0").to_array(), "leave out over="),
        (lambda: ss.infer(ss.ising(PAIR)).to_array(), "results of a grid"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ss.SepsetError, match=message):
        call()


@pytest.mark.parametrize("coupling", [{0: 1.0, 1: 2.0}, {1.0, 2.0}, "12", b"12"])
def test_couplings_without_an_order_of_directions_are_refused(coupling):
    with pytest.raises(ss.ModelError, match="an item for each direction"):
        ss.ising((2, 2), coupling)


def test_spins_beyond_the_memory_are_refused():
    with pytest.raises(ss.TooLargeError, match="fewer sites"):
        ss.ising((10**7, 10**7))
    with pytest.raises(ss.TooLargeError, match="fewer sites"):
        ss.potts((2, 2), 10**9)


def test_sites_are_compared_by_shape_and_states():
    sites = ss.ising((2, 3)).variables
    assert sites == ss.potts((2, 3), [-1, 1]).variables
    assert sites == ss.to_markov_network(ss.ising((2, 3))).variables
    assert sites != ss.ising((3, 2)).variables
    assert sites != ss.potts((2, 3), 2).variables


@pytest.mark.parametrize("method", [None, "belief-propagation"])
def test_a_posterior_can_be_pickled(method):
    posterior = ss.infer(ss.ising((1, 3), 0.5, 0.2), method=method)
    copy = pickle.loads(pickle.dumps(posterior))
    assert copy["x0_1"][1] == posterior["x0_1"][1]


def test_a_wide_grid_is_refused_without_a_search(monkeypatch):
    model = ss.ising((130, 140), 0.2)
    monkeypatch.setattr(ordering, "find_order", None)
    for verb in (ss.infer, ss.most_probable, ss.plan):
        with pytest.raises(ss.TooLargeError, match="cells or more"):
            verb(model, {"x0_0": 1, "x60_70": -1})


@pytest.mark.parametrize("name", ["x{0}_{1}", "x{1}_{0}"])
def test_a_wide_grid_that_findings_cut_into_chains_is_answered(name):
    walls = {name.format(i, j): 1 for i in range(1, 101, 2) for j in range(101)}
    found = ss.infer(ss.ising((101, 101), 0.2), walls)
    assert found["x50_50"].mean == pytest.approx(
        ss.infer(ss.ising((1, 101), 0.2, 0.4))["x0_50"].mean
    )
