"""The kinds of model that have a `fit` of their own, and where that is."""

from sepset.dispatch import Dispatcher
from sepset.graphs.dynamic import DynamicDAG
from sepset.models.dynamic import DynamicNetwork

verb = Dispatcher(
    {
        DynamicDAG: "sepset.learning.dynamic",
        DynamicNetwork: "sepset.learning.dynamic",
    }
)
