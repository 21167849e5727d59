"""The posterior that an approximate method gives."""

from contextlib import suppress
from functools import cached_property
from math import prod

import numpy as np

from sepset.arrays import Floats
from sepset.convergence import warn_unconverged
from sepset.errors import ApproximationError, TooLargeError, counted, listing
from sepset.factors.factor import Factor
from sepset.inference import catalog  # noqa: F401
from sepset.inference.automatic import Approximate, if_in_time
from sepset.inference.exact.problem import Given, ZeroMass
from sepset.inference.methods import Budget, Estimate, Method, warn_if_unconverged
from sepset.inference.posterior import Posterior, exact_posterior
from sepset.inference.standard_errors import StandardErrors
from sepset.options import Seed, chosen
from sepset.variables import Names, Variable, Variables, as_names

_MOST_RUNS = 1000


def approximate(
    variables: Variables,
    wanted: list[str] | None,
    given: Given,
    method: Method | str,
    memory: float,
    seed: Seed,
) -> Posterior:
    """What `infer` does with a `method`."""
    way, budget = chosen(method, Method, "method"), Budget.seeded(memory, seed)
    variables.indices(wanted or [])
    if not isinstance(way, Approximate):
        return ApproximatePosterior(variables, wanted, given, way, budget, budget)
    timed = budget.within(way.seconds)
    # Naming them all leaves no marginal below a gate for later, when it might not fit.
    names = list(variables) if wanted is None and given.packed.gates else wanted
    exact = if_in_time(lambda: exact_posterior(variables, names, given, memory), given, timed)
    return (
        exact
        if exact is not None
        else ApproximatePosterior(variables, wanted, given, way, budget, timed)
    )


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
        first: Budget,
    ) -> None:
        self._asked, self._budget = method, budget
        self._estimate = found = self._checked(method.estimate(given, first))
        super().__init__(variables, wanted, found.probabilities, 0.0, given, budget.memory)
        self.method = found.method or method
        self.log_z_kind, self.converged = found.log_z_kind, bool(found.converged)
        self.iterations = found.iterations
        self.effective_sample_size, self.r_hat = found.effective_sample_size, found.r_hat
        self.standard_errors = (
            None if found.standard_errors is None else StandardErrors(self, found.standard_errors)
        )

    def _checked(self, estimate: Estimate) -> Estimate:
        warn_if_unconverged(self._asked, estimate)
        return estimate

    def _run(self, given: Given) -> Estimate:
        return self._checked(self._asked.estimate(given, self._budget))

    def _weigh(self, given: Given) -> Estimate:
        """A run that knows log Z, which a Markov chain does not."""
        if self._estimate.log_z is None or (
            given is not self._given and self.method is not self._asked
        ):
            return self._checked(self._asked.weigh(given, self._budget))
        return self._estimate if given is self._given else self._run(given)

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
        findings = self._given.observed.keys() - self._given.intervened
        if not findings and self._given.packed is original:
            return 0.0
        whole = None if original.directed else self._weigh(Given(original, {})).log_z
        return self.log_z - (whole or 0.0)

    def conditional(self, names: Names, given: Names) -> Factor:
        """P(names | given, evidence), with the axes of `given` first.

        Each joint state of `given` has its own runs, since a rare one has an estimated probability
        of zero and a conditional all the same. It is zero where they are proved impossible.
        """
        asked, causes = as_names(names), as_names(given)
        positions, variables = self._tabulated(causes + asked)
        table, observed = np.zeros([v.cardinality for v in variables]), self._given.observed
        for row in np.ndindex(table.shape[: len(causes)]):
            further = _observing(self._given, dict(zip(positions, row, strict=False)))
            if not observed.items() <= further.observed.items():
                continue
            try:
                known = len(further.observed) == len(observed)
                probabilities = self._probabilities if known else self._run(further).probabilities
                table[row] = self._joint(further, probabilities, positions[len(causes) :])
            except ZeroMass:
                pass
            except ApproximationError:
                states = [f"{v.name}={v.states[s]}" for v, s in zip(variables, row, strict=False)]
                warn_unconverged(
                    f"No possible joint state was found given {listing(states)}, so the "
                    "conditional is zero there. That does not prove it impossible."
                )
        return Factor(variables, table).normalize(asked)

    def _unnormalized(self, names: list[str]) -> Factor:
        """By the chain rule: a run for each possible joint state of all but the last variable."""
        positions, variables = self._tabulated(names)
        return Factor(variables, self._joint(self._given, self._probabilities, positions))

    def _tabulated(self, names: list[str]) -> tuple[list[int], list[Variable]]:
        positions = self._distinct_positions(names)
        variables = [self._variables.at(position) for position in positions]
        if (runs := prod(v.cardinality for v in variables[:-1])) > _MOST_RUNS:
            raise TooLargeError(
                f"An approximate joint over {counted(len(names), 'variable')} takes {runs:,} runs, "
                f"and the limit is {_MOST_RUNS:,}. Ask for fewer variables."
            )
        return positions, variables

    @np.errstate(under="ignore")
    def _joint(self, given: Given, probabilities: Floats, positions: list[int]) -> Floats:
        table = np.zeros(given.packed.cardinalities[positions])
        if not positions:
            return table + 1
        first, *rest = positions
        marginal = probabilities[given.packed.state_starts[first] :][: len(table)]
        for state in np.flatnonzero(marginal).tolist():
            further = _observing(given, {first: state})
            # An approximation can give weight to a state that is impossible.
            with suppress(ZeroMass):
                known = marginal[state] == 1 or not rest
                below = probabilities if known else self._run(further).probabilities
                table[state] = marginal[state] * self._joint(further, below, rest)
        return table

    def _heading(self) -> str:
        course = "converged" if self.converged else "NOT converged"
        heading = f"approximate, by {type(self.method).__name__}, {course}"
        if self._estimate.log_z is None:
            return heading
        return f"{heading}; {self.log_z_kind} of log Z = {self.log_z:.6g}"


def _observing(given: Given, states: dict[int, int]) -> Given:
    return Given(given.packed, given.observed | states, given.intervened)
