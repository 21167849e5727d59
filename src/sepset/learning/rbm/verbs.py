"""`fit` for a restricted Boltzmann machine."""

from typing import Any

import numpy as np

from sepset.convergence import warn_unconverged
from sepset.data.frames import Rows
from sepset.errors import OptionError, counted
from sepset.inference.exact.planning import allowed_bytes
from sepset.inference.rbm.enumeration import enumerated_units, require_enumerable
from sepset.learning.em import FitMethod
from sepset.learning.log_linear.methods import ContrastiveDivergence, MaximumLikelihood
from sepset.learning.log_linear.optimum import bytes_for, quasi_newton
from sepset.learning.rbm import defaults
from sepset.learning.rbm.contrastive import contrastive_fit
from sepset.learning.rbm.likelihood import Likelihood
from sepset.learning.rbm.scales import Scales
from sepset.learning.rbm.starts import Structure, starting, training_rows
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_rows import UnitRows
from sepset.options import Seed, checked_from_zero, checked_generator, chosen
from sepset.resources import require_memory

__all__ = ["fit"]

_MOST_ITERATIONS, _TOLERANCE = 3000, 1e-4


def fit(
    structure: Structure,
    rows: Rows,
    *,
    method: ContrastiveDivergence | MaximumLikelihood | str | None = None,
    c2: float = 0.0,
    seed: Seed = 0,
    memory: float | None = None,
) -> RestrictedBoltzmannMachine:
    """A machine that approaches the least of -log P(rows) + c2 |weights|^2.

    The default method is `ContrastiveDivergence(persistent=True)`; `MaximumLikelihood()` has exact
    gradients, if one layer is small. A machine is trained on from its own parameters, unless its
    weights are all zero. Empty cells are summed out.

    >>> import sepset as ss
    >>> rows = [[0, 0], [1, 1]] * 40 + [[0, 1], [1, 0]] * 10
    >>> rbm = fit(ss.RestrictedBoltzmannStructure(3), rows)
    >>> np.exp(ss.log_likelihood(rbm, [[1, 1], [1, 0]])).round(1).tolist(), rbm.converged
    ([0.4, 0.1], True)
    """
    way, c2 = _checked_method(method), checked_from_zero(c2, "c2")
    units, generator = training_rows(structure, rows), checked_generator(seed)
    if isinstance(way, ContrastiveDivergence):
        return contrastive_fit(structure, units, way, c2, generator, memory)
    return _exact_fit(structure, units, way, c2, generator, allowed_bytes(memory))


def _exact_fit(
    structure: Structure,
    rows: UnitRows,
    method: MaximumLikelihood,
    c2: float,
    generator: np.random.Generator,
    memory: float,
) -> RestrictedBoltzmannMachine:
    start, scales = starting(structure, rows, Scales.of(rows, structure.gaussian), generator)
    advice = "The default method, ContrastiveDivergence(persistent=True), takes any size."
    require_enumerable(enumerated_units(start.machine), advice, "Each step of MaximumLikelihood")
    require_memory(bytes_for(start.weights.size, 0), memory, "The search", "use fewer units")
    likelihood = Likelihood(rows, scales, len(start.hidden), memory)
    tol, found = _TOLERANCE if method.tol is None else method.tol, []
    for run in range(1 + (method.restarts or 0)):
        first = defaults.initial(start.visible, start.hidden, scales, generator) if run else start
        search = likelihood.search_from(scales.natural(first), c2)
        found.append(quasi_newton(likelihood, search, method.max_iter or _MOST_ITERATIONS, tol))
    best = min(found, key=lambda each: each.trace[-1])
    if tol and not best.converged:
        warn_unconverged(
            f"MaximumLikelihood had not converged after {counted(len(best.trace) - 1, 'iteration')}"
            f": the moment gap is {best.moment_gap:.3g}. Raise max_iter, or raise c2=, without "
            "which the best weights may be endless."
        )
    return scales.model(likelihood.natural(best.weights), start).trained(*best[1:])


def _checked_method(method: Any) -> ContrastiveDivergence | MaximumLikelihood:
    if method is None:
        return ContrastiveDivergence(persistent=True)
    way = chosen(method, FitMethod, "method")
    if not isinstance(way, ContrastiveDivergence | MaximumLikelihood):
        raise OptionError(
            "A Boltzmann machine is fitted by ContrastiveDivergence or, if one layer is small, by "
            f"MaximumLikelihood; not by {type(way).__name__}."
        )
    if isinstance(way, MaximumLikelihood) and way.engine is not None:
        raise OptionError("A Boltzmann machine takes no engine=; ContrastiveDivergence samples it.")
    return way
