"""The ways to fit an undirected model."""

from dataclasses import dataclass

from sepset.errors import OptionError
from sepset.inference import catalog  # noqa: F401
from sepset.inference.methods import Method
from sepset.inference.variational.propagation import BeliefPropagation
from sepset.learning.em import EM, FitMethod
from sepset.options import checked_count, checked_flag, checked_from_zero, checked_number, chosen


class MomentMethod(FitMethod):
    """Moves weights until the model's moments meet the rows'.

    It has converged once the moment gap is at most `tol`; `tol=0` goes on to `max_iter`, or until
    rounding hides any gain. A setting of None is the one that suits the model and the engine.
    """

    max_iter: int | None
    tol: float | None

    def __post_init__(self) -> None:
        checked_count(1 if self.max_iter is None else self.max_iter, "max_iter", 1)
        checked_from_zero(0 if self.tol is None else self.tol, "tol")

    @property
    def advice(self) -> str:
        """What else may help when it has not converged, after a space."""
        return ""

    @property
    def has_objective(self) -> bool:
        """Whether a search may trust a value as well as its gradient."""
        return True


@dataclass(frozen=True)
class MaximumLikelihood(MomentMethod, word="maximum-likelihood"):
    """The parameters under which the rows are most likely.

    In a directed model those are relative frequencies, with no prior; empty cells go through `EM`
    with these settings. In an undirected one, each iteration takes every factor's marginal from
    elimination, or from the approximate `engine`. With hidden variables, `restarts` further runs
    begin at random, and the best is kept.
    """

    engine: Method | str | None = None
    max_iter: int | None = None
    tol: float | None = None
    restarts: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_count(0 if self.restarts is None else self.restarts, "restarts", 0)
        if self.engine is not None:
            object.__setattr__(self, "engine", chosen(self.engine, Method, "engine"))

    @property
    def advice(self) -> str:
        if not isinstance(self.engine, Method):
            return ""
        return f" The engine must converge too. {self.engine.advice}"

    @property
    def has_objective(self) -> bool:
        # Mean field's log Z leaves the likelihood unbounded, and a sampler's is noisy.
        return self.engine is None or isinstance(self.engine, BeliefPropagation)

    @property
    def em(self) -> EM:
        """What these settings mean for a directed model."""
        if self.engine is not None:
            raise OptionError("engine= is for undirected models; a directed one is fitted exactly.")
        return EM(
            self.max_iter or EM.max_iter, EM.tol if self.tol is None else self.tol, self.restarts
        )


@dataclass(frozen=True)
class IterativeProportionalFitting(MomentMethod, word="ipf"):
    """Scale each table in turn by the rows' marginal over the model's (Deming and Stephan, 1940).

    It reaches the same maximum of the likelihood, for tables that are not tied and no penalty.
    """

    max_iter: int | None = None
    tol: float | None = None


@dataclass(frozen=True)
class PseudoLikelihood(MomentMethod, word="pseudo-likelihood"):
    """Maximise the probability of each cell given the rest of its row (Besag, 1975).

    It needs no inference, so it suits a model of any width. The rows must be complete. By
    default it stops once no moment is off by a tenth of a row, at a `tol` from 1e-7 to 1e-5.
    """

    max_iter: int | None = None
    tol: float | None = None


@dataclass(frozen=True)
class ContrastiveDivergence(MomentMethod, word="contrastive-divergence"):
    """Take the model's moments from chains that start at the rows and make `k` Gibbs sweeps.

    `persistent` chains go on from where the last step left them (Tieleman, 2008), and so follow the
    likelihood itself; the others (Hinton, 2002) only approach it as `k` grows. Each step takes
    `batch_size` rows, and `max_iter` counts passes through all of them.
    """

    k: int = 1
    persistent: bool = False
    batch_size: int | None = None
    max_iter: int | None = None
    learning_rate: float | None = None
    tol: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_count(self.k, "k", 1)
        checked_flag(self.persistent, "persistent")
        checked_count(1 if self.batch_size is None else self.batch_size, "batch_size", 1)
        checked_number(1 if self.learning_rate is None else self.learning_rate, "learning_rate")

    @property
    def advice(self) -> str:
        return " Where the chains mix slowly, raise k and batch_size."

    @property
    def has_objective(self) -> bool:
        return False
