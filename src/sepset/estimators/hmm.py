"""Hidden Markov models, for those who come from scikit-learn or hmmlearn."""

from collections.abc import Iterable, Sized
from itertools import pairwise
from math import log
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from sepset.arrays import Integers, Records, starts
from sepset.data.sequences import grouping_of, listed_sequences, without_keys
from sepset.errors import DataError, OptionError
from sepset.estimators.seeds import seed_of
from sepset.families.family import Family
from sepset.inference.chains.batches import Sequences
from sepset.inference.chains.hmm_verbs import draw_sequences
from sepset.learning.em import EM
from sepset.learning.hmm.verbs import fit, shown_steps
from sepset.models.chain import Labeled
from sepset.models.hmm import HiddenMarkovModel, States, criterion
from sepset.models.hmm_structure import HiddenMarkovStructure
from sepset.options import checked_count
from sepset.resources import memory_budget


class HMM(BaseEstimator):
    """A hidden Markov model with any family as its `emission`, fitted by Baum-Welch.

    `X` is a list of sequences, and then a result has an array for each. Or it is one array of
    observations, which `lengths` may cut into sequences, and then so is the result. `n_states` may
    also be the states' labels. `max_iter` and `tol` are those of `EM`, and `prior` that of `fit`.
    `n_init` is the number of runs, of which the best is kept. The first begins from `init`, if
    that is a model, whose emission then stands in for `emission`.

    >>> hmm = HMM(2, "poisson").fit([[0, 1, 0, 9, 11], [12, 8, 10, 1, 0, 1]])
    >>> sorted(hmm.model_.emission.rates.round(1).tolist())
    [0.5, 10.0]
    """

    def __init__(
        self,
        n_states: States | None = 2,
        emission: Family | str = "gaussian",
        *,
        max_iter: int = EM.max_iter,
        tol: float = EM.tol,
        n_init: int | None = None,
        random_state: Any = 0,
        prior: Any = None,
        init: HiddenMarkovModel | None = None,
    ) -> None:
        self.n_states, self.emission, self.max_iter, self.tol = n_states, emission, max_iter, tol
        self.n_init, self.random_state, self.prior, self.init = n_init, random_state, prior, init

    def fit(self, X: Any, lengths: Any = None) -> Self:
        """Any of a list of sequences may be `Labeled`."""
        restarts = None if self.n_init is None else checked_count(self.n_init, "n_init", 1) - 1
        structure, method = (
            HiddenMarkovStructure(self.n_states, self.emission),
            EM(self.max_iter, self.tol, restarts),
        )
        if self.init is not None and not (
            isinstance(self.init, HiddenMarkovModel)
            and (
                structure.hidden is None
                or structure.hidden.states in (self.init.states, (*range(len(self.init.states)),))
            )
        ):
            raise OptionError(f"init= takes a HiddenMarkovModel with n_states={self.n_states!r}.")
        sequences, seed = _sequences(X, lengths)[0], seed_of(self.random_state)
        self.model_ = fit(
            self.init or structure, sequences, prior=self.prior, method=method, seed=seed
        )
        self.n_iter_, self.converged_ = len(self.model_.trace), self.model_.converged
        return self

    def score(self, X: Any, lengths: Any = None) -> float:
        """The total log-likelihood."""
        return self._encoded(X, lengths)[0].log_mass

    def predict(self, X: Any, lengths: Any = None) -> Any:
        """The state at each step of the best path."""
        return self.decode(X, lengths)[1]

    def decode(self, X: Any, lengths: Any = None) -> tuple[float, Any]:
        """log P(best paths, sequences), and the paths."""
        sequences, apart = self._encoded(X, lengths)
        codes, log_values = sequences.best_paths()
        states = self.model_.hidden.labels(codes)
        return float(log_values.sum()), _cut(states, sequences.bounds) if apart else states

    def predict_proba(self, X: Any, lengths: Any = None) -> Any:
        """By [step, state]: P(state | its whole sequence)."""
        sequences, apart = self._encoded(X, lengths)
        return _cut(sequences.marginals(), sequences.bounds) if apart else sequences.marginals()

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[Records, Records]:
        """The observations and the states of one new sequence. The seed defaults to the fit's."""
        check_is_fitted(self)
        seed = seed_of(self.random_state if random_state is None else random_state)
        steps = checked_count(n_samples, "n_samples", 1)
        codes, values = draw_sequences(self.model_, 1, steps, seed, None)
        return values, self.model_.hidden.labels(codes)

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Akaike's criterion on these sequences. Lower is better."""
        score = self.score(X, lengths)
        return criterion(self.model_, score, 2.0)

    def bic(self, X: Any, lengths: Any = None) -> float:
        """The Bayesian criterion, counting the steps that are no gaps. Lower is better."""
        sequences = self._encoded(X, lengths)[0]
        steps = shown_steps(self.model_, sequences)
        return criterion(self.model_, sequences.log_mass, log(max(steps, 1)))

    def _encoded(self, X: Any, lengths: Any) -> tuple[Sequences, bool]:
        check_is_fitted(self)
        sequences, apart = _sequences(X, lengths)
        return Sequences(self.model_, sequences, memory_budget()), apart


def _sequences(X: Any, lengths: Any) -> tuple[Any, bool]:
    """The sequences, and whether they came apart from each other."""
    if lengths is not None:
        sizes = np.asarray(lengths)
        if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or (sizes < 0).any():
            raise DataError("lengths takes a count for each sequence. Labels go in a Labeled.")
        if not hasattr(X, "__len__"):
            raise DataError("With lengths, X is one array of all the observations.")
        if sizes.sum() != len(X):
            raise DataError(f"The lengths add up to {sizes.sum():,}, but X has {len(X):,} steps.")
        steps = without_keys(X) if hasattr(X, "iloc") else X
        return _cut(steps.to_numpy() if hasattr(X, "to_numpy") else X, starts(sizes)), False
    if isinstance(X, str | Labeled):
        return [X], False
    if grouping_of(X):
        return X, True
    if 0 < len(getattr(X, "shape", ())) < 3:
        ragged = len(X.shape) == 1 and np.ndim(next(iter(X), 0))
        return (list(X), True) if ragged else ([X], False)
    listed = X if isinstance(X, list | tuple) else listed_sequences(X)
    first = next((each for each in listed if each is not None), None)
    if listed and not isinstance(first, Labeled | Iterable):
        return [listed], False
    if len(listed) > 1 and all(isinstance(each, Sized) and len(each) == 1 for each in listed):
        raise DataError(
            "X may be the steps of one sequence, or sequences of one step each. Say which with "
            f"lengths=[{len(listed)}] or lengths=[1] * {len(listed)}."
        )
    return list(listed), True


def _cut(steps: Any, bounds: Integers) -> list[Any]:
    return [steps[first:last] for first, last in pairwise(bounds.tolist())]
