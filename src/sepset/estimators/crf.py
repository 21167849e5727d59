"""A linear-chain CRF with the interface of sklearn-crfsuite."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from sepset.analysis.chunks import score_tagging
from sepset.data.labels import labels_in
from sepset.data.sequences import listed_sequences
from sepset.errors import DataError, OptionError
from sepset.inference.chains.batches import Sequences
from sepset.learning.crf import fit
from sepset.learning.penalized import LBFGS
from sepset.models.chain import Labeled, split_labels
from sepset.models.crf import LinearChainCRF
from sepset.options import checked_count, checked_flag, checked_from_zero
from sepset.resources import memory_budget
from sepset.variables import Label


class ChainCRF(BaseEstimator):
    """Labels each token of a sequence. The parameters mean what they do in sklearn-crfsuite.

    `X` is a list of sequences: lists of tokens (dicts, or lists of strings), or dense or sparse
    matrices with a row for each token. `y` has a list of labels for each, with None for one that
    is not known. With `warm_start`, a fit goes on from the last. After `fit`, `model_` is the
    `LinearChainCRF`, and `objective_` is -log P(y | X) + c1 |w| + c2 |w|^2.

    >>> X = [[{"word": "dogs"}, {"word": "bark"}], [{"word": "cats"}, {"word": "purr"}]]
    >>> ChainCRF().fit(X, [["N", "V"], ["N", "V"]]).predict([[{"word": "cats"}, {"word": "nap"}]])
    [['N', 'V']]
    """

    def __init__(
        self,
        algorithm: str | None = "lbfgs",
        *,
        c1: float | None = 0,
        c2: float | None = 1.0,
        max_iterations: int | None = None,
        all_possible_states: bool | None = False,
        all_possible_transitions: bool | None = False,
        min_freq: float | None = 0,
        num_memories: int | None = None,
        delta: float | None = None,
        warm_start: bool = False,
        verbose: bool = False,
    ) -> None:
        self.algorithm, self.c1, self.c2, self.min_freq = algorithm, c1, c2, min_freq
        self.all_possible_states = all_possible_states
        self.all_possible_transitions = all_possible_transitions
        self.max_iterations, self.num_memories, self.delta = max_iterations, num_memories, delta
        self.warm_start, self.verbose = warm_start, verbose

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Learn the weights."""
        method, rows = self._method(), _labeled(X, y)
        warm = checked_flag(self.warm_start, "warm_start") and hasattr(self, "model_")
        start = self.model_ if warm else LinearChainCRF(labels_in(row.labels for row in rows))
        names = "c1", "c2", "min_freq", "all_possible_states", "all_possible_transitions"
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        self.model_: LinearChainCRF = fit(start, rows, method=method, **given)
        self.classes_ = list(self.model_.hidden.states)
        self.objective_, self.n_iter_ = self.model_.trace[-1], len(self.model_.trace) - 1
        self.converged_ = self.model_.converged
        if self.verbose:
            print(f"{self.model_}: objective {self.objective_:.2f} in {self.n_iter_} iterations")
        return self

    def _method(self) -> LBFGS:
        if self.algorithm not in (None, "lbfgs"):
            raise OptionError(f"The only algorithm is 'lbfgs', not {self.algorithm!r}.")
        given: dict[str, Any] = {}
        if self.max_iterations is not None:
            given["max_iter"] = checked_count(self.max_iterations, "max_iterations", 1)
        if self.num_memories is not None:
            given["history"] = checked_count(self.num_memories, "num_memories", 1)
        if self.delta is not None:
            given["tol"] = checked_from_zero(self.delta, "delta")
        return LBFGS(**given)

    def predict(self, X: Iterable[Any]) -> list[list[Label]]:
        """The most probable labels of each sequence."""
        return self._sequences(X).best_labels()

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Label, float]]]:
        """P(label | its whole sequence), as a dict for each token."""
        rows = (sequences := self._sequences(X)).marginals().tolist()
        return sequences.cut([dict(zip(self.classes_, row, strict=True)) for row in rows])

    def predict_single(self, xseq: Any) -> list[Label]:
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Any) -> list[dict[Label, float]]:
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Any], y: Iterable[Any]) -> float:
        """The share of the known labels that are predicted."""
        return score_tagging(y, self.predict(X)).accuracy

    def _sequences(self, X: Iterable[Any]) -> Sequences:
        check_is_fitted(self, "model_")
        return Sequences(self.model_, X, memory_budget())

    @property
    def attributes_(self) -> list[Any]:
        """Those that have a weight."""
        return list(self.model_.attributes)

    @property
    def num_attributes_(self) -> int:
        return len(self.model_.attributes)

    @property
    def state_features_(self) -> dict[tuple[Any, Label], float]:
        """The weights that are not zero, by (attribute, label)."""
        return _by_pair(self.model_.attributes, self.classes_, *self.model_.weights)

    @property
    def transition_features_(self) -> dict[tuple[Any, Label], float]:
        """The weights that are not zero, by (label, next label)."""
        cells = (table := self.model_.transitions).nonzero()
        return _by_pair(self.classes_, self.classes_, *cells, table[cells])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.target_tags.required = False, True
        return tags


def _labeled(X: Iterable[Any], y: Iterable[Any]) -> list[Labeled]:
    # Here the rows of an array can only be sequences.
    X, y = (list(each) if isinstance(each, np.ndarray) else each for each in (X, y))
    sequences, labels = split_labels(X)[0], listed_sequences(y)
    if len(sequences) != len(labels):
        raise DataError(f"X has {len(sequences):,} sequences, and y has {len(labels):,}.")
    return list(map(Labeled, sequences, labels))


def _by_pair(rows: Any, columns: Any, *cells: Any) -> dict[tuple[Any, Label], float]:
    listed = zip(*(each.tolist() for each in cells), strict=True)
    return {(rows[row], columns[column]): weight for row, column, weight in listed}
