"""The posterior of a machine's binary units."""

from functools import cached_property
from math import isfinite
from numbers import Real

import numpy as np

from sepset.arrays import Floats
from sepset.errors import EvidenceError, TooLargeError
from sepset.factors.factor import Factor
from sepset.inference.methods import Budget, Estimate, warn_if_unconverged
from sepset.inference.posterior import Posterior
from sepset.inference.rbm.answers import Mass, Sampling, chances_of, mass_of
from sepset.inference.standard_errors import StandardErrors
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_machine import Machine
from sepset.models.rbm_rows import GREATEST_VALUE
from sepset.variables import Evidence, Variable, Variables, unknown_variable

_MOST_IN_A_JOINT = 10


def findings(model: RestrictedBoltzmannMachine, evidence: Evidence | None) -> Floats:
    """The value of each unit, the visible first, with NaN for those not observed."""
    places = {name: place for place, name in enumerate(model.visible + model.hidden)}
    values = np.full(len(places), np.nan)
    if evidence is not None and not hasattr(evidence, "items"):
        raise EvidenceError("evidence must be a mapping from the names of units to their values.")
    for name, value in () if evidence is None else evidence.items():
        if name not in places:
            raise unknown_variable(name, places)
        if not model.gaussian or places[name] >= len(model.visible):
            values[places[name]] = Variable(name, (0, 1)).index(value)
        elif isinstance(value, Real) and isfinite(value) and abs(value) <= GREATEST_VALUE:
            values[places[name]] = value
        else:
            raise EvidenceError(f"{name!r} is Gaussian and takes a finite number, not {value!r}.")
    return values


def require_binary(model: RestrictedBoltzmannMachine, targets: list[str]) -> None:
    if real := [name for name in targets if model.gaussian and name in model.visible]:
        raise EvidenceError(f"{real[0]!r} is Gaussian; impute gives its mean, and sample draws.")


def conditioned(model: RestrictedBoltzmannMachine, values: Floats) -> Machine:
    """The machine on the units that are NaN, whose mass is that of exp(-energy) over them."""
    visible, hidden = np.split(values, [len(model.visible)])
    machine = model.machine.given(np.concatenate([model.standardized(visible), hidden]))
    if model.variances is None:
        return machine
    stretch = np.log(model.variances[np.isnan(visible)]).sum() / 2
    return machine._replace(constant=machine.constant + float(stretch))


class MachinePosterior(Posterior):
    """A marginal for each binary unit. `impute` gives the means of Gaussian ones."""

    def __init__(
        self,
        model: RestrictedBoltzmannMachine,
        values: Floats,
        targets: list[str] | None,
        method: Sampling | None,
        budget: Budget,
    ) -> None:
        self._model, self._values, self._way, self._budget = model, values, method, budget
        self._first = len(model.visible) * model.gaussian
        require_binary(model, targets or [])
        units = (model.visible + model.hidden)[self._first :]
        self._variables = variables = Variables(Variable(name, (0, 1)) for name in units)
        variables.indices(targets or [])
        wanted = units if targets is None else targets
        self._ready = self._places = {name: variables.places[name] for name in wanted}
        machine = conditioned(model, values)
        means, chances = chances_of(machine, method, budget), np.column_stack([1 - values, values])
        chances[np.isnan(values)], self._estimate = means.chances, means.estimate
        self._probabilities = chances[self._first :].ravel()
        self._probabilities.setflags(write=False)
        if method is not None:
            self._label(method, self._estimate, len(means.hidden))

    def _label(self, method: Sampling, found: Estimate | None, hidden: int) -> None:
        errors = np.zeros(len(self._variables))
        self.exact, self.method, self.log_z_kind = False, method, "estimate"
        if found is not None and found.standard_errors is not None:
            warn_if_unconverged(method, found)
            self.converged, self.iterations = bool(found.converged), found.iterations
            self.effective_sample_size, self.r_hat = found.effective_sample_size, found.r_hat
            errors[np.isnan(self._values[self._first :])] = np.roll(found.standard_errors, -hidden)
        self.standard_errors = _Errors(self, errors.repeat(2))

    def _weigh(self, values: Floats) -> Mass:
        mass = mass_of(conditioned(self._model, values), self._way, self._budget)
        if self._way is not None and mass.estimate is not None:
            warn_if_unconverged(mass.estimate.method or self._way, mass.estimate)
        return mass

    @cached_property
    def _mass(self) -> Mass:
        found = self._estimate
        if found is None or found.log_z is None:
            return self._weigh(self._values)
        return Mass(found.log_z, found)

    @property
    def log_z(self) -> float:
        """The log of the sum, or integral, of exp(-energy) over the units not observed."""
        return self._mass.log

    @property
    def log_z_error(self) -> float | None:
        return None if self.exact else self._mass.error

    @cached_property
    def log_evidence(self) -> float:
        """log P(evidence), a density for Gaussian units. It takes the whole machine's log Z."""
        if np.isnan(self._values).all():
            return 0.0
        return self.log_z - self._weigh(np.full_like(self._values, np.nan)).log

    def _unnormalized(self, names: list[str]) -> Factor:
        places = self._first + np.array(self._distinct_positions(names), np.int64)
        if len(places) > _MOST_IN_A_JOINT:
            raise TooLargeError(
                f"A joint takes a pass for each state, so it has at most {_MOST_IN_A_JOINT} units."
            )
        logs, known = np.full([2] * len(places), -np.inf), self._values[places]
        for state in np.ndindex(logs.shape):
            if ((known == state) | np.isnan(known)).all():
                values = self._values.copy()
                values[places] = state
                logs[state] = self._weigh(values).log
        return Factor([self._variables[name] for name in names], logs, log=True)

    def _heading(self) -> str:
        if self.exact:
            return super()._heading()
        course = "converged" if self.converged else "NOT converged"
        return f"approximate, by {type(self.method).__name__}, {course}"


class _Errors(StandardErrors):
    @property
    def largest(self) -> float:
        return max((each[1] for each in self.values()), default=0.0)
