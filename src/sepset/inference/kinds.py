"""The kinds of model that have verbs of their own, and where those are."""

from sepset.dispatch import Dispatcher
from sepset.models.chain import ChainModel

verb = Dispatcher({ChainModel: "sepset.inference.chains.verbs"})
