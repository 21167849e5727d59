"""The verbs for a CRF on graphs. Its evidence is an example, and its rows are a list of them.

An example is a `FeatureGraph`, or `Labeled(graph, labels)` with None where a label is not known.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from sepset.arrays import Integers
from sepset.inference import plans
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.explanations import Explanation
from sepset.inference.graph_crf_batches import Answers, Batch
from sepset.inference.graph_crf_query import Query, advising, one_example
from sepset.inference.posterior import Posterior
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_examples import Examples
from sepset.options import Seed, checked_count

if TYPE_CHECKING:
    import pandas as pd

    from sepset.inference.methods import Method, Search
    from sepset.inference.sampling.driver import ChainMethod

__all__ = [
    "infer",
    "log_likelihood",
    "most_probable",
    "plan",
    "predict",
    "predict_proba",
    "sample",
    "top_k",
]

Table = TypeVar("Table", "pd.Series", "pd.DataFrame")


def _query(model: GraphCRF, evidence: Any, memory: float | None) -> Query:
    return Query(model, one_example(model, evidence), allowed_bytes(memory))


def infer(
    model: GraphCRF,
    evidence: Any = None,
    *,
    method: Method | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> Posterior:
    """P(label | the example) at each node. `to_array` has the example's shape, and then labels."""
    return _query(model, evidence, memory).posterior(method, seed)


def most_probable(
    model: GraphCRF,
    evidence: Any = None,
    *,
    method: Search | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> Explanation:
    """The best labels of all the nodes together. `to_array` has the example's shape."""
    return _query(model, evidence, memory).best(method, seed)


def top_k(
    model: GraphCRF, evidence: Any = None, k: int = 5, *, memory: float | None = None
) -> list[Explanation]:
    return _query(model, evidence, memory).explanations(checked_count(k, "k", 1))


def plan(model: GraphCRF, evidence: Any = None, *, memory: float | None = None) -> plans.Plan:
    query = _query(model, evidence, memory)
    at = query.graph.variables.at
    known = {at(node).name: model.hidden.states[s] for node, s in query.given.observed.items()}
    return plans.plan(query.graph, known, memory=memory)


def sample(
    model: GraphCRF,
    n: int,
    *,
    evidence: Any = None,
    method: ChainMethod | str | None = None,
    seed: Seed | None = None,
    memory: float | None = None,
) -> pd.DataFrame:
    """Labellings of the example: a row for each, and a column for each node."""
    import pandas as pd

    from sepset.inference.samples import drawn

    examples, number = one_example(model, evidence), checked_count(n, "n", 0)
    query = Query(model, examples, allowed_bytes(memory))
    with advising("ss.Gibbs()"):
        codes = drawn(query.given, number, len(examples.labels), method, query.memory, seed)
    labels, nodes = model.hidden.labels(codes.T), _node_index(examples).droplevel(0)
    # One block of objects, since a column of text for each node would cost far more.
    return pd.DataFrame(labels, columns=nodes, dtype=object if labels.dtype.kind == "U" else None)


def log_likelihood(
    model: GraphCRF,
    rows: Iterable[Any],
    *,
    method: Method | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.Series:
    """For each example, log P(its known labels | its graph); by a `method`, with its log Z."""
    import pandas as pd

    found = Batch(model, rows, method, seed, memory).log_likelihoods()
    index = pd.RangeIndex(len(found.values), name="example")
    return _described(pd.Series(found.values, index, name="log_likelihood"), found)


def predict(
    model: GraphCRF,
    rows: Iterable[Any],
    *,
    method: Search | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.Series:
    """The best labelling of each example, by example and node; of images, by row and column."""
    import pandas as pd

    from sepset.data.frames import decode_column

    found = (batch := Batch(model, rows, method, seed, memory)).best_states()
    labels, index = decode_column(model.hidden, found.values), _node_index(batch.examples)
    return _described(pd.Series(labels, index, name=model.hidden.name), found)


def predict_proba(
    model: GraphCRF,
    rows: Iterable[Any],
    *,
    method: Method | str | None = None,
    seed: Seed = 0,
    memory: float | None = None,
) -> pd.DataFrame:
    """P(label | its whole example), with the rows of `predict` and a column for each label."""
    import pandas as pd

    found = (batch := Batch(model, rows, method, seed, memory)).marginals()
    columns = pd.Index(model.hidden.states, name=model.hidden.name)
    table = pd.DataFrame(found.values, _node_index(batch.examples), columns, copy=False)
    return _described(table, found)


def _described(table: Table, found: Answers) -> Table:
    table.attrs.update(exact=found.exact, converged=found.converged)
    return table


def _node_index(examples: Examples) -> pd.MultiIndex:
    import pandas as pd

    numbers = np.repeat(np.arange(len(examples)), np.diff(examples.bounds))
    nodes = np.arange(len(numbers)) - examples.bounds[numbers]
    codes: dict[str, Integers] = {"example": numbers}
    if len(examples) and all(graph.lattice for graph in examples.graphs):
        widths = np.array([graph.shape[1] for graph in examples.graphs])
        codes["row"], codes["column"] = np.divmod(nodes, widths[numbers])
    else:
        codes["node"] = nodes
    levels: Any = [range(each.max(initial=-1) + 1) for each in codes.values()]
    places: Any = list(codes.values())
    return pd.MultiIndex(levels, places, names=list(codes), verify_integrity=False)
