"""The kinds of model that have a `fit` of their own, and where that is."""

from sepset.dispatch import Dispatcher

verb = Dispatcher({})
