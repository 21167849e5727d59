"""One machine's mass and means, exactly or by the method that was asked for."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import OptionError
from sepset.inference import catalog  # noqa: F401
from sepset.inference.methods import Budget, Estimate, Method
from sepset.inference.rbm.annealing import annealed
from sepset.inference.rbm.chains import LayerSampler
from sepset.inference.rbm.enumeration import Enumeration, enumerated_units, require_enumerable
from sepset.inference.sampling.annealed import AnnealedImportanceSampling
from sepset.inference.sampling.gibbs import Gibbs
from sepset.models.rbm_machine import Machine
from sepset.options import chosen

Sampling = AnnealedImportanceSampling | Gibbs

ANNEAL = "Pass method=AnnealedImportanceSampling() for an estimate with an error bar."
WALK = "Pass method=Gibbs() for an estimate."

_NEARLY_SURE = 1 - 1e-5


class Mass(NamedTuple):
    log: float
    estimate: Estimate | None = None
    """None if it is exact."""

    @property
    def error(self) -> float:
        return 0.0 if self.estimate is None else self.estimate.log_z_error or 0.0


class Means(NamedTuple):
    visible: Floats
    hidden: Floats
    estimate: Estimate | None = None
    """None if they are exact. Its arrays hold the hidden units, then any binary visible ones."""
    off: Floats | None = None
    """Each unit's chance of being off, the visible first, where subtracting would lose it."""

    @property
    def chances(self) -> Floats:
        """Of off and of on, by unit. Those of Gaussian units mean nothing."""
        on = np.concatenate([self.visible, self.hidden])
        return np.column_stack([1 - on if self.off is None else self.off, on])


def sampling(method: Method | str | None, *kinds: type[Sampling]) -> Sampling | None:
    """The argument `method=`, which must be of one of these kinds."""
    way = None if method is None else chosen(method, Method, "method")
    if way is None or isinstance(way, kinds):
        return way
    names = " or ".join(f"{kind.__name__}()" for kind in kinds)
    raise OptionError(f"For this Boltzmann machine, method= takes {names}, not {method!r}.")


def mass_of(machine: Machine, method: Sampling | None, budget: Budget) -> Mass:
    """A Markov chain cannot know it, so annealing stands in for one."""
    if method is None or not machine.weights.size:
        require_enumerable(enumerated_units(machine), ANNEAL)
        return Mass(Enumeration(machine).log_mass)
    way = AnnealedImportanceSampling() if isinstance(method, Gibbs) else method
    estimate = annealed(machine, way, budget)._replace(method=way)
    assert estimate.log_z is not None
    return Mass(estimate.log_z, estimate)


def means_of(machine: Machine, method: Sampling | None, budget: Budget) -> Means:
    """With a layer all observed they are exact, whatever the method."""
    if method is None or not machine.weights.size:
        require_enumerable(
            enumerated_units(machine), f"{WALK} AnnealedImportanceSampling() gives log Z."
        )
        return Means(*Enumeration(machine).means())
    if isinstance(method, Gibbs):
        estimate = method.estimate_with(LayerSampler(machine), budget)
    else:
        estimate = annealed(machine, method, budget)
    hidden, visible = np.split(estimate.probabilities, [len(machine.hidden_biases)])
    if machine.gaussian:
        visible = machine.visible_means(hidden[None])[0]
    return Means(visible, hidden, estimate)


def chances_of(machine: Machine, method: Sampling | None, budget: Budget) -> Means:
    """As `means_of`, with all the digits of an exact chance of being off, however small."""
    means = means_of(machine, method, budget)
    on = means.chances[len(means.visible) * machine.gaussian :, 1]
    if means.estimate is not None or on.max(initial=0) < _NEARLY_SURE:
        return means
    return means._replace(off=np.concatenate(Enumeration(machine.complemented()).means()))
