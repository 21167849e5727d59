"""A machine's natural parameters, in which the likelihood's gradient is a gap between moments."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.inference.rbm.chains import Layers, layers_of
from sepset.models.rbm_machine import Machine


class Natural(NamedTuple):
    """A mass of exp(b.v + v.W.h + c.h), and of exp(-v^2 / 2s) too if there are variances s."""

    weights: Floats
    visible_biases: Floats
    hidden_biases: Floats
    variances: Floats | None = None

    @classmethod
    def of(cls, layers: Layers) -> "Natural":
        (visible, hidden), n, m = layers, layers[0].size, layers[1].size
        parts = [hidden.weights[:n, :m], visible.biases[0, :n], hidden.biases[0, :m]]
        parts += [visible.variances] if len(visible.variances) else []
        return cls(*(part.astype(np.float64) for part in parts))

    def layers(self) -> Layers:
        """The inverse of `of`, in single precision."""
        layers = layers_of(Machine(*self[:3], self.variances is not None))
        if self.variances is not None:
            layers[0].variances[:] = self.variances
        return layers

    @property
    def deviations(self) -> Floats:
        return np.ones(len(self.weights)) if self.variances is None else np.sqrt(self.variances)

    @property
    def machine(self) -> Machine:
        """Its visible values are in `deviations`."""
        weights, biases = (
            self.weights * self.deviations[:, None],
            self.visible_biases * self.deviations,
        )
        return Machine(weights, biases, self.hidden_biases, self.variances is not None)
