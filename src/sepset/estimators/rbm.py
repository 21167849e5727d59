"""Restricted Boltzmann machines, for those who come from scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sepset.arrays import Floats
from sepset.estimators.seeds import seed_of
from sepset.inference.methods import Budget
from sepset.inference.rbm.answers import Mass, Sampling, mass_of, sampling
from sepset.inference.rbm.chains import single_features
from sepset.inference.rbm.enumeration import MOST_UNITS, enumerated_units
from sepset.inference.rbm.posterior import conditioned, findings
from sepset.inference.rbm.rows import log_probabilities
from sepset.inference.rbm.verbs import block_gibbs, sample
from sepset.inference.sampling.annealed import AnnealedImportanceSampling
from sepset.inference.sampling.gibbs import Gibbs
from sepset.learning.log_linear.methods import ContrastiveDivergence
from sepset.learning.rbm.stream import Stream
from sepset.learning.rbm.verbs import fit
from sepset.models.rbm import RestrictedBoltzmannMachine
from sepset.models.rbm_rows import UnitRows
from sepset.models.rbm_structure import RestrictedBoltzmannStructure
from sepset.options import checked_count
from sepset.resources import memory_budget

_CHAINS = Gibbs(chains=32)


class RBM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Hidden features and a true log-likelihood, from a restricted Boltzmann machine.

    Binary visible units take values from 0 to 1, and `gaussian` ones any numbers. `c2` is that of
    `fit`, and the other settings are those of `ContrastiveDivergence`. `annealing` estimates log Z
    when both layers are too large to enumerate.

    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data > 8
    >>> rbm = RBM(8).fit(X)
    >>> rbm.transform(X).shape, round(rbm.score(X)), rbm.exact_
    ((1797, 8), -19, True)
    """

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        gaussian: bool = False,
        k: int = 1,
        persistent: bool = True,
        batch_size: int | None = None,
        max_iter: int | None = None,
        learning_rate: float | None = None,
        tol: float | None = None,
        c2: float = 0.0,
        annealing: AnnealedImportanceSampling | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_hidden, self.gaussian, self.k, self.persistent = n_hidden, gaussian, k, persistent
        self.batch_size, self.max_iter, self.learning_rate = batch_size, max_iter, learning_rate
        self.tol, self.c2, self.annealing, self.random_state = tol, c2, annealing, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        rows, self._seed = self._rows(X, reset=True), seed_of(self.random_state)
        self._keep(fit(self._structure(), rows, method=self._method(), c2=self.c2, seed=self._seed))
        self._stream: Stream | None = None
        self.n_iter_ = len(self.model_.trace) - 1
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """One more pass, over these rows. No moment gap is measured, so `converged_` is None."""
        first = not hasattr(self, "model_")
        rows = self._rows(X, reset=first)
        if first:
            self._seed, self._stream, self.n_iter_ = seed_of(self.random_state), None, 0
        if self._stream is None or self._stream.settings != (self._method(), self.c2):
            start = self._structure() if first else self.model_
            self._stream = Stream(start, self._method(), self.c2, self._seed)
        self._keep(self._stream.update(rows))
        self.n_iter_ += 1
        return self

    def transform(self, X: Any) -> Any:
        """P(h = 1 | row) for each hidden unit, in single precision if X is."""
        rows = self._rows(X)
        if rows.dtype == np.float32 and not self.model_.gaussian:
            return single_features(self.model_.machine, UnitRows(rows, self.model_.visible))
        features = self.model_.hidden_probabilities(rows)
        return features.astype(np.float32) if rows.dtype == np.float32 else features

    def score_samples(self, X: Any) -> Floats:
        """log P(row) for each row: exact if `exact_`, and otherwise off by about `log_z_error_`.

        A grey row gets a lower bound on the mean log P of binary rows drawn with its values.
        """
        checked = self._rows(X)
        rows = UnitRows(checked, self.model_.visible, self.model_.gaussian)
        logs = log_probabilities(self.model_, rows, self._mass(), self._way(), self._budget())
        return np.array(logs)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a row."""
        return float(self.score_samples(X).mean())

    def gibbs(self, X: Any, sweeps: int = 1) -> Any:
        """The visible units after block Gibbs sampling from each row. Each call draws afresh."""
        rows = self._rows(X)
        return block_gibbs(self.model_, rows, sweeps, seed=self._generator)

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Floats:
        """Draws of the visible units: independent if `exact_`. The seed defaults to the fit's."""
        count, method = checked_count(n_samples, "n_samples", 1), None if self.exact_ else _CHAINS
        seed = self._seed if random_state is None else seed_of(random_state)
        rows = sample(self.model_, count, method=method, seed=seed)
        return rows[list(self.model_.visible)].to_numpy(np.float64)

    @property
    def exact_(self) -> bool:
        """Whether a layer is small enough for exact scores and draws."""
        check_is_fitted(self, "model_")
        return enumerated_units(self.model_.machine) <= MOST_UNITS

    @property
    def log_z_(self) -> float:
        """It is found when first needed, and kept until the next fit."""
        return self._mass().log

    @property
    def log_z_error_(self) -> float:
        """The standard error of `log_z_`, and so of every score; 0 if `exact_`."""
        return self._mass().error

    def _mass(self) -> Mass:
        if (way := self._way()) not in self._masses:
            machine = conditioned(self.model_, findings(self.model_, None))
            self._masses[way] = mass_of(machine, way, self._budget())
        return self._masses[way]

    def _way(self) -> Sampling | None:
        way = sampling(self.annealing, AnnealedImportanceSampling) or AnnealedImportanceSampling()
        return None if self.exact_ else way

    def _budget(self) -> Budget:
        return Budget.seeded(memory_budget(), self._seed)

    def _keep(self, model: RestrictedBoltzmannMachine) -> None:
        self.model_, self.components_ = model, model.weights.T
        self.intercept_visible_, self.intercept_hidden_ = model.visible_biases, model.hidden_biases
        self.converged_, self.moment_gap_ = model.converged, model.moment_gap
        self._n_features_out, self._generator = len(model.hidden), np.random.default_rng(self._seed)
        self._masses: dict[Sampling | None, Mass] = {}

    def _structure(self) -> RestrictedBoltzmannMachine | RestrictedBoltzmannStructure:
        """With the names of the columns, if they have any and no hidden unit has one too."""
        count, names = (
            checked_count(self.n_hidden, "n_hidden", 1),
            getattr(self, "feature_names_in_", None),
        )
        structure = RestrictedBoltzmannStructure(count, gaussian=self.gaussian)
        if names is None or not all(names) or {*names} & {*structure.hidden}:
            return structure
        variances = 1 if self.gaussian else None
        return RestrictedBoltzmannMachine(
            np.zeros((len(names), count)), variances=variances, visible=names
        )

    def _method(self) -> ContrastiveDivergence:
        return ContrastiveDivergence(
            self.k, self.persistent, self.batch_size, self.max_iter, self.learning_rate, self.tol
        )

    def _rows(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self, "model_")
        return validate_data(self, X, reset=reset, accept_sparse="csr")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
