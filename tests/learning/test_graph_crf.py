from functools import partial

import numpy as np
import pytest
from scipy import sparse

import sepset as ss
from sepset.inference.methods import Budget
from sepset.learning import graph_crf, tangles
from sepset.learning.graph_crf_design import Parameters
from sepset.learning.graph_crf_scaling import search_among
from sepset.learning.log_linear.exact import ExactCounts
from sepset.learning.log_linear.likelihood import Likelihood
from sepset.learning.log_linear.task import Task
from sepset.models.graph_crf_examples import Examples
from tests import graph_crfs as oracle

TIGHT = ss.MaximumLikelihood(tol=1e-7)
FORMS = ["directed", "symmetric", "potts", {0: "antisymmetric", 1: "diagonal"}]


@pytest.mark.parametrize("pairwise", FORMS, ids=str)
@pytest.mark.parametrize(("hidden", "few_kinds"), [(0.0, True), (0.4, False)])
def test_the_gradient_is_that_of_the_enumerated_likelihood(pairwise, hidden, few_kinds):
    rng = np.random.default_rng(0)
    rows = oracle.random_rows(rng, 8, hidden, few_kinds=few_kinds)
    start = ss.GraphCRF(oracle.LABELS, pairwise=pairwise)
    examples = Examples.of(start, rows, growing=True)
    parameters = Parameters(start, examples, True)
    parts = [parameters.part(examples[block]) for block in (slice(0, 1), slice(1, 8))]
    task = Task(parts, search_among(parameters, examples.labels, 0, 0), Budget(1e9))
    moments = task.moments(partial(Likelihood, counter=partial(ExactCounts, memory=1e9)))

    def enumerated(weights):
        return sum(oracle.log_likelihood(parameters.model(weights), row) for row in rows)

    weights, *directions = rng.normal(size=(4, len(parameters.start)))
    value, gradient = moments(weights)
    assert value == pytest.approx(enumerated(weights))
    for step in 1e-5 * np.array(directions):
        rise = (enumerated(weights + step) - enumerated(weights - step)) / 2
        assert gradient @ step == pytest.approx(rise, rel=1e-6)


@pytest.mark.parametrize(
    ("c1", "hidden", "every"), [(0, 0, True), (0.3, 0, True), (0, 0.2, True), (0, 0, False)]
)
def test_a_chain_agrees_with_the_chain_crf(c1, hidden, every):
    rng, rows = np.random.default_rng(1), []
    for length in rng.integers(1, 8, 40):
        words = rng.integers(12, size=length)
        tokens = [{"word": str(word), "size": rng.normal()} for word in words]
        labels = [oracle.LABELS[(word + (rng.random() < 0.2)) % 3] for word in words]
        rows.append(ss.Labeled(tokens, [None if rng.random() < hidden else x for x in labels]))
    graphs = [ss.Labeled(ss.FeatureGraph.from_sequence(r.sequence), r.labels) for r in rows]
    options = {"c1": c1, "c2": 0.5, "all_possible_states": every}
    chain = ss.fit(
        ss.LinearChainCRF(oracle.LABELS), rows, all_possible_transitions=True,
        method=ss.LBFGS(tol=1e-12), **options,
    )  # fmt: skip
    crf = ss.fit(
        ss.GraphCRF(oracle.LABELS), graphs, method=ss.MaximumLikelihood(tol=1e-7), **options
    )
    assert crf.converged
    assert crf.trace[-1] == pytest.approx(chain.trace[-1], rel=1e-7)
    assert crf.edge_table().to_numpy() == pytest.approx(chain.transitions, abs=1e-3)
    expected = 0 * crf.node_table()
    for name, label, weight in chain.strongest(None).itertuples(index=False):
        expected.loc[name, label] = weight
    assert crf.weights == pytest.approx(expected.to_numpy(), abs=1e-3)
    assert ((crf.weights == 0) == (expected == 0)).all(axis=None)
    tokens, bare = [r.sequence for r in rows], [g.sequence for g in graphs]
    assert ss.predict(crf, bare).tolist() == ss.predict(chain, tokens).tolist()
    shares = ss.predict_proba(chain, tokens).to_numpy()
    assert ss.predict_proba(crf, bare).to_numpy() == pytest.approx(shares, abs=1e-3)


def test_pseudo_likelihood_scores_the_nodes_with_known_neighbours():
    rows = oracle.random_rows(np.random.default_rng(5), 20, 0.2)
    crf = ss.fit(ss.GraphCRF(oracle.LABELS), rows, method="pseudo-likelihood")
    total = (crf.weights**2).sum() + (crf.edge_weights**2).sum()
    for graph, labels in ((row.sequence, row.labels) for row in rows):
        for node, label in enumerate(labels):
            near = graph.edges[(graph.edges == node).any(axis=1)].ravel()
            if None not in [label, *(labels[other] for other in near)]:
                shares = oracle.marginals(crf, graph, [*labels[:node], None, *labels[node + 1 :]])
                total -= np.log(shares[node, oracle.LABELS.index(label)])
    assert crf.converged
    assert crf.trace[-1] == pytest.approx(total)


@pytest.mark.parametrize(
    ("method", "hidden"),
    [
        (ss.MaximumLikelihood(engine=ss.BeliefPropagation()), 0.2),
        (ss.PseudoLikelihood(), 0.0),
        (ss.ContrastiveDivergence(batch_size=2, max_iter=150, tol=0), 0.0),
        (ss.ContrastiveDivergence(persistent=True, batch_size=2, max_iter=150, tol=0), 0.2),
    ],
    ids=["propagation", "pseudo", "contrastive", "persistent"],
)
def test_every_method_comes_near_the_greatest_likelihood(method, hidden):
    rows = moved(oracle.random_rows(np.random.default_rng(6), 150, hidden), lambda x: 1e3 * x + 1e5)
    start = ss.GraphCRF(oracle.LABELS, pairwise="potts")
    exact, crf = ss.fit(start, rows), ss.fit(start, rows, method=method)
    logs = [ss.log_likelihood(each, rows).sum() for each in (exact, crf)]
    assert logs[1] == pytest.approx(logs[0], abs=1.0)


def test_mean_field_gets_fewer_steps_on_more_factors(monkeypatch):
    monkeypatch.setattr(graph_crf, "_FACTORS_IN_ALL_STEPS", 1)
    rows, start = oracle.random_rows(np.random.default_rng(9), 10), ss.GraphCRF(oracle.LABELS)
    ways = [ss.MaximumLikelihood("mean-field", max_iter, tol=0) for max_iter in (None, 100)]
    assert ss.fit(start, rows, method=ways[0]) == ss.fit(start, rows, method=ways[1])


def test_a_hub_that_is_never_labelled_ties_its_leaves():
    graph = ss.FeatureGraph([["hub"], ["leaf"], ["leaf"]], [(0, 1), (0, 2)])
    rows = [ss.Labeled(graph, [None, label, label]) for label in "ab" * 20]
    crf = ss.fit(ss.GraphCRF(["a", "b", "x", "y"]), rows, c2=0.01)
    assert ss.log_likelihood(crf, rows).to_numpy() == pytest.approx(np.log(0.5), abs=0.05)


def moved(rows, change):
    """With a constant column, so that an offset changes nothing but the weights."""

    def both(features):
        return np.column_stack([change(features), np.ones(len(features))])

    graphs = [row.sequence for row in rows]
    graphs = [
        ss.FeatureGraph(both(g.node_features), g.edges, both(g.edge_features)) for g in graphs
    ]
    return [ss.Labeled(graph, row.labels) for graph, row in zip(graphs, rows, strict=True)]


@pytest.mark.parametrize("method", ["maximum-likelihood", "pseudo-likelihood"])
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * 1e12,
        lambda x: x * np.array([1e-9, 1e6, 1])[: x.shape[1]],
        lambda x: x + 1e6,
        lambda x: np.column_stack([x, 3 * x + 1, 0 * x]),
    ],
    ids=["large", "mixed", "offset", "repeated"],
)
def test_scale_and_offset_do_not_matter(change, method):
    rows = oracle.random_rows(np.random.default_rng(2), 80)
    start = ss.GraphCRF(oracle.LABELS, pairwise="symmetric")
    plain = ss.fit(start, moved(rows, lambda x: x), c2=0, method=method)
    crf = ss.fit(start, moved(rows, change), c2=0, method=method)
    assert crf.converged
    assert crf.trace[-1] == pytest.approx(plain.trace[-1], rel=1e-7)
    assert len(crf.trace) < 2 * len(plain.trace)


def test_sparse_dense_and_named_features_give_one_model():
    rng = np.random.default_rng(3)
    dense = [rng.normal(size=(6, 20)) * (rng.random((6, 20)) < 0.1) for _ in range(10)]
    edges, labels = [(0, 1), (1, 2), (2, 0), (4, 3)], rng.integers(2, size=(10, 6))
    forms = [
        np.asarray,
        sparse.csr_matrix,
        lambda x: [{f"f{j}": value for j, value in enumerate(row) if value} for row in x],
        lambda x: {f"f{j}": column for j, column in enumerate(x.T)},
    ]
    found = []
    for form in forms:
        graphs = [ss.FeatureGraph(form(x), edges, form(x[:4])) for x in dense]
        crf = ss.fit(ss.GraphCRF([0, 1]), map(ss.Labeled, graphs, labels))
        found.append(ss.predict_proba(crf, graphs).to_numpy())
    assert np.array(found[1:]) == pytest.approx(np.array(found[:1] * 3), abs=1e-3)


@pytest.mark.parametrize("every", [False, True])
def test_parts_with_few_of_the_attributes(every, monkeypatch):
    rng = np.random.default_rng(7)
    graphs = [
        ss.FeatureGraph.from_sequence(rng.integers(99, size=(9, 2)).astype(str).tolist())
        for _ in range(20)
    ]
    rows = [ss.Labeled(graph, rng.integers(3, size=9)) for graph in graphs]
    whole = ss.fit(ss.GraphCRF(oracle.LABELS), rows, all_possible_states=every)
    monkeypatch.setattr(graph_crf, "_CELLS_IN_A_PART", 1)
    monkeypatch.setattr(graph_crf, "_CELLS_FOR_A_WEIGHT", 1)
    crf = ss.fit(ss.GraphCRF(oracle.LABELS), rows, all_possible_states=every)
    assert crf.weights == pytest.approx(whole.weights, abs=1e-4)
    penalty = (crf.weights**2).sum() + (crf.edge_weights**2).sum()
    assert crf.trace[-1] == pytest.approx(penalty - ss.log_likelihood(crf, rows).sum())


@pytest.mark.parametrize(
    ("method", "most"),
    [(ss.MaximumLikelihood(max_iter=60), 3), (ss.ContrastiveDivergence(max_iter=60), 400)],
    ids=["too many", "noisy"],
)
def test_offsets_that_newton_cannot_take_do_not_pass_for_converged(method, most, monkeypatch):
    monkeypatch.setattr(tangles, "_MOST_WEIGHTS", most)
    rows = moved(oracle.random_rows(np.random.default_rng(2), 40), lambda x: x + 1e6)
    with pytest.warns(ss.ConvergenceWarning) as caught:
        crf = ss.fit(ss.GraphCRF(oracle.LABELS), rows, c1=1, method=method)
    assert not crf.converged
    assert "Subtract their means" in str(caught[-1].message)


@pytest.mark.parametrize("c1", [0, 0.2])
def test_the_default_stops_early_but_near_the_least_objective(c1):
    rng, start = np.random.default_rng(8), ss.GraphCRF(oracle.LABELS)
    rows = [
        ss.Labeled(ss.FeatureGraph.from_sequence(words.astype(str).tolist()), words[:, 0] % 3)
        for words in rng.integers(90, size=(40, 5, 3))
    ]
    crf = ss.fit(start, rows, c1=c1, c2=0.01)
    tight = ss.fit(start, rows, c1=c1, c2=0.01, method=TIGHT)
    assert crf.converged
    assert crf.trace[-1] == pytest.approx(tight.trace[-1], rel=1e-4)
    assert len(crf.trace) < len(tight.trace)


def test_parts_threads_and_warm_starts_change_nothing(monkeypatch):
    rows, start = oracle.random_rows(np.random.default_rng(4), 30), ss.GraphCRF(oracle.LABELS)
    whole = ss.fit(start, rows, method=TIGHT)
    assert len(ss.fit(whole, rows, method=TIGHT).trace) == 1
    monkeypatch.setattr(graph_crf, "_CELLS_IN_A_PART", 1)
    monkeypatch.setattr(graph_crf, "_CELLS_FOR_A_WEIGHT", 8)
    fits = []
    for threads in "13":
        monkeypatch.setenv("SEPSET_THREADS", threads)
        fits.append(ss.fit(start, rows, method=TIGHT))
    assert fits[0] == fits[1]
    assert fits[0].weights == pytest.approx(whole.weights, abs=1e-4)


GRAPH = ss.FeatureGraph(np.ones((2, 3)), [(0, 1)])
WIDE = ss.FeatureGraph.from_image(np.zeros((60, 60)))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([GRAPH], {}, "Example 0 has no labels"),
        ([ss.Labeled(ss.FeatureGraph([[]], []), [0])], {}, "no features"),
        ([], {}, "No node has a label"),
        ([ss.Labeled(GRAPH, [None, None])], {}, "No node has a label"),
        ([ss.Labeled(GRAPH, [0, 2])], {}, "At node 1: 'label' has no state 2"),
        ([ss.Labeled(GRAPH, [0, 1])], {"method": "ipf"}, "no free tables"),
        ([ss.Labeled(GRAPH, [0, 1])], {"c2": -1}, "c2"),
        ([ss.Labeled(GRAPH, [0, None])], {"method": "pseudo-likelihood"}, "there is none"),
        ([ss.Labeled(WIDE, np.zeros((60, 60), int))], {}, r"engine=ss\.BeliefPropagation"),
    ],
)
def test_mistakes(rows, options, message):
    with pytest.raises(ss.SepsetError, match=message):
        ss.fit(ss.GraphCRF([0, 1]), rows, **options)


def test_a_form_for_no_attribute_is_refused():
    with pytest.raises(ss.ModelError, match="pairwise= names 'skip'"):
        ss.fit(ss.GraphCRF([0, 1], pairwise={"skip": "potts"}), [ss.Labeled(GRAPH, [0, 1])])
