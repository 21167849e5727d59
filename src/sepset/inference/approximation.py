"""The posterior that an approximate method gives."""

from functools import cached_property

from sepset.errors import OptionError
from sepset.factors.factor import Factor
from sepset.inference import catalog  # noqa: F401
from sepset.inference.exact.problem import Given
from sepset.inference.methods import Budget, Estimate, Method, warn_if_unconverged
from sepset.inference.posterior import Posterior
from sepset.inference.standard_errors import StandardErrors
from sepset.options import Seed, chosen
from sepset.variables import Variables


def approximate(
    variables: Variables,
    wanted: list[str] | None,
    given: Given,
    method: Method | str,
    memory: float,
    seed: Seed,
) -> Posterior:
    """What `infer` does with a `method`."""
    budget = Budget.seeded(memory, seed)
    return ApproximatePosterior(variables, wanted, given, chosen(method, Method, "method"), budget)


class ApproximatePosterior(Posterior):
    """Marginals that are not exact. `log_z_kind` says whether `log_z` is a bound or an estimate."""

    exact = False

    def __init__(
        self,
        variables: Variables,
        wanted: list[str] | None,
        given: Given,
        method: Method,
        budget: Budget,
    ) -> None:
        self._asked, self._budget = method, budget
        self._estimate = found = self._run(given)
        super().__init__(variables, wanted, found.probabilities, 0.0, given, budget.memory)
        self.method = found.method or method
        self.log_z_kind, self.converged = found.log_z_kind, found.converged
        self.iterations = found.iterations
        self.effective_sample_size, self.r_hat = found.effective_sample_size, found.r_hat
        self.standard_errors = (
            None if found.standard_errors is None else StandardErrors(self, found.standard_errors)
        )

    def _run(self, given: Given, method: Method | None = None) -> Estimate:
        method = method or self._asked
        estimate = method.estimate(given, self._budget)
        warn_if_unconverged(method, estimate)
        return estimate

    def _weigh(self, given: Given) -> Estimate:
        """A run that knows log Z: annealing, where the method is a Markov chain."""
        if self._estimate.log_z is not None:
            return self._estimate if given is self._given else self._run(given)
        return self._run(given, chosen("annealed-importance-sampling", Method, "method"))

    @cached_property
    def _mass(self) -> Estimate:
        return self._weigh(self._given)

    @property
    def log_z(self) -> float:
        """An estimate of the log mass of the evidence, or a bound on it."""
        assert self._mass.log_z is not None
        return self._mass.log_z

    @property
    def log_z_error(self) -> float | None:
        """The standard error of `log_z`, from a sampler."""
        return self._mass.log_z_error

    @cached_property
    def log_evidence(self) -> float:
        """An estimate of log P(evidence). An undirected model takes one more run, without it."""
        original = self._given.packed.original
        if not self._given.observed and self._given.packed is original:
            return 0.0
        whole = None if original.directed else self._weigh(Given(original, {})).log_z
        return self.log_z - (whole or 0.0)

    def _unnormalized(self, names: list[str]) -> Factor:
        raise OptionError(
            f"{type(self.method).__name__} gives single marginals, and no joint ones. Observe one "
            "of the variables and ask again, or leave out method=."
        )

    def _heading(self) -> str:
        course = "converged" if self.converged else "NOT converged"
        heading = f"approximate, by {type(self.method).__name__}, {course}"
        if self._estimate.log_z is None:
            return heading
        return f"{heading}; {self.log_z_kind} of log Z = {self.log_z:.6g}"
