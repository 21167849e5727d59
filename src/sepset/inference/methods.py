"""What an approximate method is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from math import inf, ulp
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from sepset.arrays import Floats, Integers
from sepset.convergence import warn_unconverged
from sepset.errors import (
    ApproximationError,
    ModelError,
    OptionError,
    counted,
    listing,
)
from sepset.inference.exact.problem import Given
from sepset.inference.exact.sums import log_mass
from sepset.kernels.compilation import clock
from sepset.options import Option, Seed, checked_generator, chosen
from sepset.resources import require_memory, stop_if_abandoned
from sepset.variables import Variables

LogZKind = Literal["exact", "estimate", "lower bound", "upper bound"]

ENDLESS = 10**9
"""A count of iterations that leaves it to the deadline to end a run."""

_ROUNDING, _WIDEST_GAP = 1e-10, 1e-4


@dataclass(frozen=True)
class Budget:
    """What one run may use."""

    memory: float
    seed: int = 0
    deadline: float = inf
    """By `clock`. A run that reaches it gives the answer that it has."""

    @classmethod
    def seeded(cls, memory: float, seed: Seed) -> "Budget":
        return cls(memory, int(checked_generator(seed).integers(2**63)))

    @property
    def seconds(self) -> float:
        """The time that is left."""
        return self.deadline - clock()

    def expired(self) -> bool:
        """Whether the time is up. Ask between kernel calls, since it also ends abandoned tasks."""
        stop_if_abandoned()
        return self.seconds <= 0

    def part(self, share: float) -> "Budget":
        """The same with this share of the time that is left."""
        return replace(self, deadline=clock() + share * self.seconds)

    def within(self, seconds: float) -> "Budget":
        """The same with at most this much time left."""
        return replace(self, deadline=min(self.deadline, clock() + seconds))

    def keys(self, count: int) -> Integers:
        """Keys for `kernels.randomness`; the same ones at every call."""
        return np.random.default_rng(self.seed).integers(2**63, size=count)

    def require(self, needed: float, what: str, advice: str = "use a smaller model") -> None:
        require_memory(needed, self.memory, what, advice)


def warn_if_unconverged(method: "Method | Search", result: "Estimate | Found") -> None:
    """A `tol` of zero asks for every iteration, and for no verdict."""
    if not result.converged and getattr(method, "tol", True):
        warn_unconverged(
            f"{type(result.method or method).__name__} had not converged after "
            f"{counted(result.iterations, 'iteration')}, so its answer may be far off. "
            f"{method.advice}"
        )


def nothing_possible(advice: str) -> ApproximationError:
    return ApproximationError(
        "No joint state of positive probability was found, which does not prove that the evidence "
        f"is impossible. {advice}"
    )


class Unsuited(ModelError):
    """A factor that a method cannot take. The verb puts its variables' names before the `fault`."""

    def __init__(self, scope: Integers, fault: str) -> None:
        super().__init__(f"A factor {fault}")
        self.scope, self.fault = scope.tolist(), fault

    def named(self, variables: Variables) -> ModelError:
        names = [variables.at(each).name for each in self.scope if each < len(variables)]
        gate = "A gate's factor" if len(names) < len(self.scope) else "The factor"
        return ModelError(f"{gate}{f' on {listing(names)}' if names else ''} {self.fault}")


class Estimate(NamedTuple):
    """Approximate marginals, in an array of all states, and the log of the evidence's mass."""

    probabilities: Floats
    log_z: float | None
    """None from a Markov chain, which cannot know it."""
    log_z_kind: LogZKind
    converged: bool
    iterations: int
    standard_errors: Floats | None = None
    """Those of `probabilities`, from a sampler."""
    log_z_error: float | None = None
    effective_sample_size: float | None = None
    """That of the worst variable."""
    r_hat: float | None = None
    """That of the worst variable."""
    method: "Method | None" = None
    """The method that did the work, if it is not the one that was asked."""


class Method(Option, ABC):
    """A way to approximate what `infer` would otherwise compute exactly."""

    advice: ClassVar[str] = "Raise max_iter."
    """What to try when it has not converged."""

    @abstractmethod
    def estimate(self, given: Given, budget: Budget) -> Estimate:
        """Raises `ZeroMass` only where the evidence is proved impossible."""

    def weigh(self, given: Given, budget: Budget) -> Estimate:
        """A run that gives log Z, for a method whose own estimate may not."""
        weigher = chosen("annealed-importance-sampling", Method, "method")
        return weigher.estimate(given, budget)._replace(method=weigher)


class Found(NamedTuple):
    """The best joint state that a search met."""

    states: Integers
    """Of every variable, the observed ones and the running values of gates included."""
    log_value: float
    """The log of the product of all factors there; -inf if no possible state was met."""
    upper_bound: float = inf
    """Proved, on the log value of any joint state."""
    converged: bool = True
    iterations: int = 0
    method: "Search | None" = None
    """The search that found it, if it is not the one that was asked."""

    @property
    def optimal(self) -> bool:
        return closes_gap(self.log_value, self.upper_bound)


def closes_gap(log_value: float, upper_bound: float) -> bool:
    """Whether a value meets its bound, but for the rounding of their sums."""
    size = max(1.0, abs(log_value))
    # Ten digits alone would let a large constant in the logs hide a real gap.
    rounding = min(_ROUNDING * size, _WIDEST_GAP + 2 * ulp(size))
    return log_value > -inf and upper_bound - log_value <= rounding


class Search(Option, ABC):
    """A way to look for what `most_probable` would otherwise find exactly."""

    advice: ClassVar[str] = "Raise max_iter."

    @abstractmethod
    def search(self, given: Given, budget: Budget) -> Found:
        """Raises `ZeroMass` only where the evidence is proved impossible."""

    def search_over(self, given: Given, over: Integers | None, budget: Budget) -> Found:
        """The best states of these variables, or of the model's own, with the rest summed out.

        Most searches cannot sum. They take noisy gates all the same, by choosing their running
        values too; only the value of the answer is then a sum, and their bound is none on that.
        """
        if over is not None:
            raise OptionError(
                f"{type(self).__name__} cannot sum variables out. Leave out over=, or use "
                "NeighborhoodSearch or Approximate."
            )
        found = self.search(given, budget)
        if found.log_value == -inf or not given.lowered(slice(None)).packed.has_noisy_chains:
            return found
        states = dict(enumerate(found.states[: len(given.packed.cardinalities)].tolist()))
        log_share = log_mass(Given(given.packed, states, given.intervened), budget.memory)
        return found._replace(log_value=log_share + given.packed.log_constant, upper_bound=inf)
