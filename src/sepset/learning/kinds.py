"""The kinds of model that have a `fit` of their own, and where that is."""

from sepset.dispatch import Dispatcher
from sepset.graphs.dynamic import DynamicDAG
from sepset.models.crf import LinearChainCRF
from sepset.models.dynamic import DynamicNetwork
from sepset.models.hmm import HiddenMarkovModel
from sepset.models.hmm_structure import HiddenMarkovStructure

verb = Dispatcher(
    {
        DynamicDAG: "sepset.learning.dynamic",
        DynamicNetwork: "sepset.learning.dynamic",
        HiddenMarkovModel: "sepset.learning.hmm.verbs",
        HiddenMarkovStructure: "sepset.learning.hmm.verbs",
        LinearChainCRF: "sepset.learning.crf",
    }
)
