import numpy as np
import pytest

import sepset as ss
from tests import graph_crfs as oracle


@pytest.mark.parametrize("few_kinds", [False, True])
def test_the_verbs_agree_with_enumeration(few_kinds):
    rng = np.random.default_rng(0)
    crf, rows = oracle.random_crf(rng), oracle.random_rows(rng, 30, 0.6, few_kinds=few_kinds)
    shares, best = ss.predict_proba(crf, rows), ss.predict(crf, rows)
    logs = ss.log_likelihood(crf, rows)
    assert shares.columns.tolist() == oracle.LABELS
    assert best.index.names == ["example", "node"]
    assert shares.attrs == best.attrs == logs.attrs == {"exact": True, "converged": True}
    for number, row in enumerate(rows):
        expected = oracle.marginals(crf, row.sequence, row.labels)
        posterior, labels = ss.infer(crf, row), oracle.best(crf, row.sequence, row.labels)
        assert shares.loc[number].to_numpy() == pytest.approx(expected)
        assert posterior.to_array() == pytest.approx(expected)
        assert posterior[0][2] == posterior["x0"][2] == pytest.approx(expected[0, 0])
        assert best.loc[number].tolist() == ss.most_probable(crf, row).to_array().tolist() == labels
        assert logs[number] == pytest.approx(oracle.log_likelihood(crf, row))
        assert posterior.log_evidence == pytest.approx(logs[number])
        assert ss.infer(ss.unroll(crf, row)).to_array() == pytest.approx(expected)


def test_ranks_draws_and_plans():
    rng = np.random.default_rng(1)
    crf, graph = oracle.random_crf(rng), oracle.random_graph(rng, 4, 1.0)
    row = ss.Labeled(graph, [None, 0, None, None])
    ranked = np.sort(oracle.scores(crf, graph, row.labels)[1])[::-1]
    assert [each.log_value for each in ss.top_k(crf, row, k=4)] == pytest.approx(ranked[:4])
    expected = oracle.marginals(crf, graph, row.labels)[:, 0]
    for method in (None, "gibbs"):
        draws = ss.sample(crf, 4000, evidence=row, method=method, seed=0)
        assert (draws == 2).mean().to_numpy() == pytest.approx(expected, abs=0.04)
    assert (ss.plan(crf, graph).width, ss.plan(crf, row).width) == (3, 2)


@pytest.mark.parametrize("directions", [False, True])
def test_images_keep_their_shape(directions):
    rng = np.random.default_rng(2)
    graph = ss.FeatureGraph.from_image(rng.normal(size=(2, 3)), directions=directions)
    tables = {name: rng.normal(size=(2, 2)) for name in graph.edge_features.names}
    crf = ss.GraphCRF(["sea", "land"], rng.normal(size=(2, 2)), tables)
    row = ss.Labeled(graph, [["land", None, None], [None, None, "sea"]])
    flat = [label for line in row.labels for label in line]
    expected = np.reshape(oracle.best(crf, graph, flat), (2, 3)).tolist()
    assert ss.most_probable(crf, row).to_array().tolist() == expected
    assert ss.predict(crf, [graph, row]).loc[1].unstack().to_numpy().tolist() == expected
    shares = oracle.marginals(crf, graph, flat).reshape(2, 3, 2)
    assert ss.infer(crf, row).to_array() == pytest.approx(shares)
    assert ss.sample(crf, 3, evidence=row, seed=0)[1, 2].tolist() == ["sea"] * 3


def test_potts_images_are_grids_that_cuts_solve():
    rng = np.random.default_rng(3)
    graph = ss.FeatureGraph.from_image(rng.normal(size=(3, 4)), neighbors=8)
    crf = ss.GraphCRF([0, 1], [[0, 2], [0, 0]], {"edge": 0.1, "contrast": 0.3}, pairwise="potts")
    assert isinstance(ss.unroll(crf, graph), ss.Grid)
    best = ss.most_probable(crf, graph, method="graph-cut")
    assert best.optimal
    assert best.to_array().ravel().tolist() == oracle.best(crf, graph)
    row = ss.Labeled(graph, best.to_array())
    flat = ss.Labeled(graph, best.to_array().ravel().tolist())
    assert ss.log_likelihood(crf, [row])[0] == pytest.approx(oracle.log_likelihood(crf, flat))


def test_approximations_say_so_and_do_not_depend_on_the_company():
    rng = np.random.default_rng(4)
    crf = ss.GraphCRF(oracle.LABELS, rng.normal(size=(3, 3)), 0.2 * rng.normal(size=(2, 3, 3)))
    rows = oracle.random_rows(rng, 4, 0.7)
    exact = ss.predict_proba(crf, rows).to_numpy()
    for method in ("belief-propagation", "gibbs"):
        shares = ss.predict_proba(crf, rows, method=method, seed=5)
        alone = ss.infer(crf, rows[2], method=method, seed=5)
        assert not shares.attrs["exact"]
        assert not alone.exact
        assert shares.to_numpy() == pytest.approx(exact, abs=0.05)
        assert shares.loc[2].to_numpy() == pytest.approx(alone.to_array(), abs=1e-7)
    logs = ss.log_likelihood(crf, rows, method="belief-propagation")
    assert not logs.attrs["exact"]
    assert logs.to_numpy() == pytest.approx(ss.log_likelihood(crf, rows).to_numpy(), abs=0.05)
    best = ss.predict(crf, rows, method="dual-decomposition")
    assert (best.tolist(), best.attrs["exact"]) == (ss.predict(crf, rows).tolist(), False)


def test_examples_that_do_not_fit_together_run_apart():
    rng = np.random.default_rng(5)
    crf, graphs = oracle.random_crf(rng), [oracle.random_graph(rng) for _ in range(60)]
    room = 2 * max(ss.plan(crf, graph).memory for graph in graphs)
    assert ss.predict(crf, graphs, memory=room).equals(ss.predict(crf, graphs))


def test_a_wide_image_is_refused_with_advice():
    crf = ss.GraphCRF([0, 1], None, {"right": [[1, 0], [0, 2]], "down": 1.0})
    graph = ss.FeatureGraph.from_image(np.zeros((150, 150)), contrast=False, directions=True)
    with pytest.raises(ss.TooLargeError, match=r"method=ss\.BeliefPropagation"):
        ss.infer(crf, graph)
    with pytest.raises(ss.TooLargeError, match=r"In example 0.*GraphCut"):
        ss.predict(crf, [graph])


def test_an_image_whose_edges_favour_disagreement_is_labelled():
    rng = np.random.default_rng(6)

    def stripes(size):
        labels = np.indices((size, size)).sum(axis=0) % 3
        image = np.eye(3)[labels] + rng.normal(0, 0.4, (size, size, 3))
        return ss.Labeled(ss.FeatureGraph.from_image(image), labels)

    small, wide = stripes(3).sequence, stripes(30)
    crf = ss.fit(ss.GraphCRF([0, 1, 2], pairwise="potts"), [wide], method="pseudo-likelihood")
    assert crf.edge_table("edge").loc[0, 0] < 0
    assert ss.predict(crf, [small]).tolist() == oracle.best(crf, small)
    found = ss.predict(crf, [wide.sequence], method="dual-decomposition")
    assert (found.to_numpy() == wide.labels.ravel()).mean() > 0.98
    with pytest.raises(ss.DataError, match="contrast=False"):
        ss.predict(crf, [ss.FeatureGraph.from_image(np.zeros((2, 2, 3)), contrast=False)])


def test_empty_graphs_and_lists():
    crf, empty = ss.GraphCRF(["a", "c"]), ss.FeatureGraph([], [])
    lone = ss.Labeled(ss.FeatureGraph([["w"]], []), ["c"])
    assert ss.predict(crf, []).empty
    assert ss.predict_proba(crf, [empty]).shape == (0, 2)
    assert ss.predict(crf, [empty, lone, empty]).to_dict() == {(1, 0): "c"}
    assert ss.log_likelihood(crf, [empty, lone]).tolist() == pytest.approx([0, np.log(0.5)])


GRAPH = ss.FeatureGraph(np.ones((2, 3)), [(0, 1)], [[1, 2]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda crf: ss.infer(crf), "is a FeatureGraph"),
        (lambda crf: ss.infer(crf, np.ones((2, 3))), "from_image"),
        (lambda crf: ss.infer(crf, ss.FeatureGraph([], [])), "no nodes"),
        (lambda crf: ss.infer(crf, GRAPH)[2], "no node 2"),
        (lambda crf: ss.predict(crf, GRAPH), "single one in a list"),
        (lambda crf: ss.predict(crf, [GRAPH, ss.Labeled(GRAPH, [0, 7])]), "example 1, node 1"),
        (lambda crf: ss.predict(crf, [ss.Labeled(GRAPH, [0])]), r"shape \(2,\)"),
        (lambda crf: ss.predict(crf, [(np.ones((2, 4)), [(0, 1)], [[1, 2]])]), "4 columns"),
        (lambda crf: ss.predict(crf, [(np.ones((2, 3)), [(0, 1)])]), "edge features .* named"),
        (lambda crf: ss.predict(crf, [GRAPH], method="gibbs"), "takes one of"),
        (lambda crf: ss.impute(crf, [GRAPH]), "does not take a GraphCRF"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ss.SepsetError, match=message):
        call(oracle.random_crf(np.random.default_rng(0)))
