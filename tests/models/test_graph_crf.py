import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sepset as ss


def test_weights_are_given_and_read_by_label():
    tables = {"next": {(0, 1): 3.0}, "skip": 2.0}
    crf = ss.GraphCRF([1, 0], {("wet", 0): 1.5}, tables, pairwise={"skip": "potts"})
    assert crf.node_table().to_dict("index") == {"wet": {1: 0.0, 0: 1.5}}
    assert crf.edge_table("next").loc[0, 1] == crf.edge_weights[0, 1, 0] == 3
    assert crf.edge_table("skip").to_numpy().tolist() == [[2, 0], [0, 2]]
    other = ss.GraphCRF(
        [1, 0], {("wet", 0): 1.5}, dict(reversed(tables.items())), pairwise=crf.pairwise
    )
    assert crf == other == pickle.loads(pickle.dumps(crf))
    assert hash(crf) == hash(other)
    assert crf != ss.GraphCRF([1, 0], {("wet", 0): 1.5}, tables)


def test_an_image_has_its_neighbours_and_their_contrast():
    graph = ss.FeatureGraph.from_image([[0, 0], [0, 2]], directions=True)
    assert graph.node_features.tolist() == [[0, 1], [0, 1], [0, 1], [2, 1]]
    assert graph.edges.tolist() == [[0, 1], [2, 3], [0, 2], [1, 3]]
    assert graph.edge_features.names == ("right", "down", "contrast")
    expected = [[1, 0, 1], [1, 0, 1 / np.e], [0, 1, 1], [0, 1, 1 / np.e]]
    assert graph.edge_features.values == pytest.approx(np.array(expected))
    guided = ss.FeatureGraph.from_image([[0, 0], [0, 2]], contrast=np.ones((2, 2, 3)), bias=False)
    assert guided.node_features.shape == (4, 1)
    assert (guided.edge_features.values == 1).all()
    assert len(ss.FeatureGraph.from_image([[7]], neighbors=8).edges) == 0


def test_a_sequence_has_its_skips():
    graph = ss.FeatureGraph.from_sequence(
        np.eye(5), skips=[(1, 3)], keys=["a", None, "a", None, "a"]
    )
    assert graph.edges[4:].tolist() == [[1, 3], [0, 2], [2, 4]]
    assert graph.edge_features.values.tolist() == [[1, 0]] * 4 + [[0, 1]] * 3


def test_a_graph_keeps_a_copy_and_is_equal_by_value():
    features = np.eye(2)
    graph = ss.FeatureGraph(features, [(0, 1)])
    features[0, 0] = 5
    assert (
        graph == ss.FeatureGraph(np.eye(2), np.array([[0, 1]])) == pickle.loads(pickle.dumps(graph))
    )
    assert graph != ss.FeatureGraph(features, [(0, 1)])
    assert graph != ss.FeatureGraph(np.eye(2), [(1, 0)])


def test_a_flat_list_is_one_column():
    assert ss.FeatureGraph([1, 2], [(0, 1)], [3]) == ss.FeatureGraph([[1], [2]], [(0, 1)], [[3]])


def test_frames_and_columns_are_read_by_name():
    crf = ss.GraphCRF([0, 1], {("a", 1): 1.0, ("b", 0): 1.0, ("kind:x", 1): 9.0})
    forms = [
        pd.DataFrame({"b": [0, 2], "a": [1, 1]}),
        pd.DataFrame({"b": [0, 2], "a": [1, 1], "kind": ["y", "z"]}),
        {"b": [0, 2], "a": [1, 1]},
        [["a"], ["a", "b", "b", "strange"]],
    ]
    graphs = [ss.FeatureGraph(form, []) for form in forms]
    assert ss.predict(crf, graphs).tolist() == [1, 0] * 4
    assert [ss.predict(crf, [graph]).tolist() for graph in graphs] == [[1, 0]] * 4


def answer(graph):
    return ss.infer(ss.GraphCRF([0, 1], {("a", 0): 1.0}, {"edge": 1.0}), graph)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ss.FeatureGraph(np.eye(2), [(0, 2)]), r"\[0, 2\] leaves the graph"),
        (lambda: ss.FeatureGraph(np.eye(2), [(-1, 0)]), "leaves the graph"),
        (lambda: ss.FeatureGraph(np.eye(2), [(1, 1)]), "node 1 to itself"),
        (lambda: ss.FeatureGraph(np.eye(2), [(0.0, 1.0)]), "integers"),
        (lambda: ss.FeatureGraph(np.eye(2), None), "pairs of node numbers"),
        (lambda: ss.FeatureGraph(np.eye(2), [(0, 1)], np.eye(2)), "1 edge, but features for 2"),
        (lambda: ss.FeatureGraph([[0, np.nan]], []), r"\[0, 1\] is nan"),
        (lambda: ss.FeatureGraph(sparse.csr_array([[0, np.inf]]), []), r"\[0, 1\] is inf"),
        (lambda: ss.FeatureGraph([[0, 1], [2]], []), "rows of one length"),
        (lambda: ss.FeatureGraph(np.ones((2, 2, 2)), []), "from_image"),
        (lambda: ss.FeatureGraph("text", []), "not a str"),
        (lambda: ss.FeatureGraph({"a": [1], "b": [1, 2]}, []), "a number for each node"),
        (lambda: ss.FeatureGraph.from_image(np.ones(3)), "height x width"),
        (lambda: ss.FeatureGraph.from_image(np.eye(2), contrast=np.eye(3)), "contrast= is"),
        (lambda: ss.FeatureGraph.from_sequence(np.eye(2), keys=["a"]), "each of 2 steps"),
        (lambda: answer(ss.FeatureGraph([["a"], {"a": None}], [])), "At node 1: 'a' is None"),
        (lambda: answer(ss.FeatureGraph.from_sequence([["a"], []])), "edge feature 'next'"),
        (lambda: ss.GraphCRF([0, 1], pairwise="pots"), "Did you mean 'potts'"),
        (lambda: ss.GraphCRF([0, 1], None, [[[0, 1], [0, 0]]], pairwise="symmetric"), "not of the"),
        (lambda: ss.GraphCRF([0, 1], None, np.eye(2)), "maps each edge attribute"),
        (lambda: ss.GraphCRF([0, 1], None, {(0, 1): 1.0}), "maps each edge attribute"),
        (lambda: ss.GraphCRF([0, 1], None, {"edge": np.nan}), "Every weight"),
        (lambda: ss.GraphCRF([0, 1], None, {"a": 1, "b": 1}).edge_table(), "Name one"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ss.SepsetError, match=message):
        call()
