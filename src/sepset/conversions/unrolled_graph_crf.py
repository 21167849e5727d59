"""A CRF on graphs, given one example, as a general model."""

from typing import Any

from sepset.inference.graph_crf_query import one_example
from sepset.models.factor_graph import FactorGraph
from sepset.models.graph_crf import GraphCRF
from sepset.models.graph_crf_lowering import lowered
from sepset.resources import memory_budget

__all__ = ["unroll"]


def unroll(model: GraphCRF, example: Any) -> FactorGraph:
    """The labels of its nodes, with any that are known as zeros in their factors."""
    return lowered(model, one_example(model, example), memory_budget(), pinned=True)
