import runpy
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import sepset as ss
from sepset.estimators import BayesianNetworkClassifier, Imputer
from sepset.learning.structure.group_lasso import group_lasso

METHOD = "l1-pseudo-likelihood"


def learned(rows, **options):
    return ss.learn_structure(rows, **{"method": METHOD} | options)


def pairs(graph):
    return {"".join(sorted(edge)) for edge in graph.edges}


@pytest.fixture(scope="module")
def ring():
    """Five columns of two to five states, in a ring."""
    variables = [
        ss.Variable(n, [*"vwxyz"][:k]) for n, k in zip("abcde", [2, 3, 4, 5, 3], strict=True)
    ]
    scopes = zip(variables, [*variables[1:], variables[0]], strict=True)
    tables = [ss.Factor([a, b], 1 + 3 * np.eye(a.cardinality, b.cardinality)) for a, b in scopes]
    return ss.sample(ss.MarkovNetwork(tables), 3000, seed=0)


RING = {"ab", "bc", "cd", "de", "ae"}


@pytest.mark.parametrize("group", [True, False])
def test_a_potts_ring_is_recovered(ring, group):
    assert pairs(learned(ring, method=ss.L1PseudoLikelihood(group=group))) == RING


def test_a_cold_lattice_is_recovered_where_plain_l1_keeps_false_edges():
    truth = ss.ising((5, 5), 0.55)
    rows = ss.sample(truth, 6000, seed=0)
    assert ss.compare_graphs(learned(rows), truth).shd == 0
    plain = ss.compare_graphs(learned(rows, method=ss.L1PseudoLikelihood(0.1)), truth)
    assert plain.extra
    assert not plain.missing


def test_independent_columns_stay_apart():
    rows = pd.DataFrame(np.random.default_rng(0).integers(3, size=(300, 30))).add_prefix("x")
    assert learned(rows) == ss.UndirectedGraph(nodes=list(rows))


def test_a_penalty_is_on_the_scale_of_a_correlation():
    rows = pd.DataFrame({"a": [0] * 70 + [1] * 30, "b": [0] * 60 + [1] * 25 + [0] * 15})
    for share, edges in (0.99, {"ab"}), (1.01, set()):
        method = ss.L1PseudoLikelihood(share * rows["a"].corr(rows["b"]))
        assert pairs(learned(rows, method=method)) == edges


@pytest.mark.parametrize("penalty", [0.02, 0.1, 0.25])
def test_the_support_is_that_of_the_stated_objective(penalty):
    rng = np.random.default_rng(3)
    cells = 1 * (
        rng.normal(size=(300, 3)) @ rng.normal(size=(3, 6)) + rng.normal(size=(300, 6)) > 1
    )
    spreads, upper = cells.std(axis=0), np.triu_indices(6, 1)

    def objective(x):
        couplings = np.zeros((6, 6))
        couplings[upper] = (x[:15] - x[15:30]) / np.outer(spreads, spreads)[upper]
        fields = cells @ (couplings + couplings.T) + x[30:]
        return (np.logaddexp(0, fields) - cells * fields).sum() / 600 + penalty * x[:30].sum()

    bounds = [(0, None)] * 30 + [(None, None)] * 6
    x = minimize(objective, np.zeros(36), bounds=bounds, tol=1e-13).x
    kept = np.abs(x[:15] - x[15:30]) > 1e-5
    expected = {a + b for (a, b), own in zip(combinations("abcdef", 2), kept, strict=True) if own}
    rows = pd.DataFrame(cells, columns=[*"abcdef"])
    assert pairs(learned(rows, method=ss.L1PseudoLikelihood(penalty))) == expected


def test_the_group_lasso_meets_its_conditions():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(8), 3)
    design, target = (
        rng.normal(size=(40, 24)) / 6 + rng.normal(size=(40, 1)) / 6,
        rng.normal(size=40),
    )

    def moments(weights):
        return -np.sum((left := target - design @ weights) ** 2) / 2, design.T @ left

    prices = np.array([0.0, *[1.2] * 7])
    weights, done = group_lasso(moments, rng.normal(size=24), groups, prices, 1e-6, 500, int)
    weights, pulls = weights.reshape(8, 3), moments(weights)[1].reshape(8, 3)
    sizes = np.linalg.norm(weights, axis=1)
    assert done
    kept = sizes > 0
    assert 1 < kept.sum() < 8
    assert (np.linalg.norm(pulls[~kept], axis=1) <= 1.2).all()
    np.testing.assert_allclose(
        pulls[kept], (weights.T[:, kept] * prices[kept] / sizes[kept]).T, atol=1e-5
    )


def test_rules_hold_in_either_order(ring):
    found = pairs(learned(ring, required=[("c", "a")], forbidden=[("e", "d")]))
    assert found >= RING - {"de"} | {"ac"}
    assert "de" not in found
    assert pairs(learned(ring[["a", "c"]], required=[("a", "c")])) == {"ac"}


def test_weights_are_numbers_of_rows(ring):
    counts = ring.value_counts().reset_index(name="n")
    assert learned(ss.Dataset(counts, weights="n")) == learned(ring)
    assert not learned(ss.Dataset(ring, weights=np.full(3000, 0.005))).edges


def test_odd_columns(ring):
    unused = ring["a"].cat.add_categories("never")
    rows = ring.assign(a=unused, k="same", i=[f"id{i}" for i in range(3000)], t=ring["c"])
    graph = learned(rows, required=[("k", "a")])
    assert graph.nodes == tuple(rows)
    assert {"ak", "ct"} <= pairs(graph)
    # A copy may take the edges of its original.
    assert {frozenset(pair.replace("t", "c")) for pair in pairs(graph) - {"ak", "ct"}} == set(
        map(frozenset, RING)
    )
    assert not learned(rows[["k", "i"]]).edges
    assert not learned(ring[:1]).edges


def test_empty_cells_whatever_the_order_and_threads(ring, monkeypatch):
    # No row is complete, and whether a cell is empty depends on another.
    rows = ring.mask(np.arange(3000)[:, None] % 5 == np.arange(5))
    rows["c"] = rows["c"].mask((rows["a"] == "v") & (np.arange(3000) % 2 == 0))
    assert pairs(learned(rows)) == RING
    weak = ss.L1PseudoLikelihood(0.02)
    first = learned(rows[:200], method=weak)
    monkeypatch.setenv("SEPSET_THREADS", "1")
    assert learned(rows[:200][[*"dbeac"]], method=weak) == first


def test_edge_strength(ring):
    table = ss.edge_strength(ring, 3, method=METHOD)
    assert set((table["parent"] + table["child"])[table["strength"] == 1]) == RING
    assert (table["direction"] == 0.5).all()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"score": "k2"}, "score= is for directed"),
        ({"tiers": [["a"], ["b"]]}, "tiers= is for directed"),
        ({"max_parents": 2}, "max_parents= is for directed"),
        ({"required": [("a", "b")], "forbidden": [("b", "a")]}, "it is forbidden"),
        ({"required": [("a", "a")]}, "a loop"),
    ],
)
def test_arguments_that_mean_nothing(ring, options, expected):
    with pytest.raises(ss.OptionError, match=expected):
        learned(ring, **options)


@pytest.mark.parametrize("setting", [{"penalty": 0}, {"group": "yes"}, {"gamma": -1}])
def test_bad_settings(setting):
    with pytest.raises(ss.OptionError, match=next(iter(setting))):
        ss.L1PseudoLikelihood(**setting)


def test_interventions_and_estimators_refuse_it(ring):
    with pytest.raises(ss.DataError, match="interventions"):
        learned(ss.Dataset(ring.assign(done="a"), interventions="done"))
    for estimator in BayesianNetworkClassifier, Imputer:
        with pytest.raises(ss.OptionError, match="undirected graph"):
            estimator(structure=METHOD).fit(ring[["a", "b"]], ring["c"])


def test_the_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["inverse_ising.py"])
    runpy.run_path(
        str(Path(__file__).parents[3] / "examples/inverse_ising.py"), run_name="__main__"
    )
    assert "84 of 84 edges and 0 false ones; the largest error is 0.0" in capsys.readouterr().out
