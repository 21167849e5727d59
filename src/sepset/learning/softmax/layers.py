"""Softmax nodes that share their parents, whose moments are two matrix products."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sepset.arrays import Codes, Floats
from sepset.factors.softmax import Logistic, Softmax, normalized_logs
from sepset.learning.fitter import TableFitter
from sepset.learning.log_linear.optimum import Basis, Weights, bytes_for
from sepset.resources import require_memory

_MOST_SPARSE_SHARE = 0.12
_MOST_WHITENED = 1500
_COLUMNS_IN_A_BLOCK = 2048
_LEAST_EIGENVALUE = 1e-7


def in_layers(nodes: Iterable[Softmax]) -> list[list[Softmax]]:
    """By kind, parents and number of states; in the order of their names, which no column sways."""
    layers: dict[object, list[Softmax]] = {}
    for node in sorted(nodes, key=lambda node: node.child.name):
        layers.setdefault((isinstance(node, Logistic), node.parents, node.shape), []).append(node)
    return list(layers.values())


class Layer:
    """The nodes at some cases, which are joint states of their parents.

    Logs and counts are by [child's state, node, case]. One more case, in which only the bias acts,
    holds the counts that the prior imagines. Weights are flat, by [state, node, feature]; a
    logistic node has none for its first state, and no feature for a parent's.
    """

    def __init__(self, nodes: Sequence[Softmax], cases: Codes, fitter: TableFitter) -> None:
        first, count = nodes[0], cases.shape[1] + 1
        self.nodes, self._fitter, self._logistic = nodes, fitter, isinstance(first, Logistic)
        self.shape = first.child.cardinality, len(nodes), count
        self._states, rows = slice(int(self._logistic), None), len(first.rows)
        self._rows = np.r_[1:rows:2, rows - 1] if self._logistic else np.arange(rows)
        self._weights_shape = self.shape[0] - self._logistic, len(nodes), len(self._rows)
        self.size = prod(self._weights_shape)
        acting = int(np.count_nonzero(cases)) if self._logistic else cases.size
        sparse = acting + count < _MOST_SPARSE_SHARE * len(self._rows) * count
        needed = (48 * acting if sparse else 8 * len(self._rows) * count) + 48 * prod(self.shape)
        what = f"The rows and weights of {first.child.name!r}"
        require_memory(needed + bytes_for(self.size, fitter.c1), fitter.memory, what, "use fewer")
        self._features = self._sparse(cases) if sparse else self._dense(cases)
        self.imagined = np.zeros(self.shape)
        self.imagined[..., -1] = np.transpose([fitter.imagined([node.child]) for node in nodes])

    def _dense(self, cases: Codes) -> Any:
        features = np.zeros((len(self._rows), self.shape[2]))
        features[-1], node = 1, self.nodes[0]
        if self._logistic:
            features[:-1, :-1] = cases
        else:
            for first, size, states in zip(node.first_rows, node.shape, cases, strict=False):
                features[first : first + size, :-1] = states == np.arange(size)[:, None]
        return features

    def _sparse(self, cases: Codes) -> Any:
        width, count = len(self._rows), self.shape[2]
        rows, columns = np.nonzero(cases if self._logistic else cases >= 0)
        if not self._logistic:
            rows = np.array(self.nodes[0].first_rows)[rows] + cases.ravel()
        places = np.append(rows, np.full(count, width - 1)), np.append(columns, np.arange(count))
        return csr_array((np.ones(len(places[0])), places), (width, count))

    def present(self) -> Floats:
        """The nodes' own weights, less any constant in a row that only a penalty would remove."""
        rows = np.array([node.rows[self._rows] for node in self.nodes]).transpose(2, 0, 1)
        centered = not self._logistic and not self._fitter.c1
        return np.ravel(rows - rows.mean(axis=0) if centered else rows[self._states])

    def random(self, generator: np.random.Generator) -> Floats:
        """Weights under which each logit varies by about one."""
        weights = generator.normal(
            0, 2 / np.sqrt(len(self.nodes[0].variables)), self._weights_shape
        )
        weights[..., -1] = -weights[..., :-1].sum(axis=2) / 2 if self._logistic else 0
        return np.ravel(weights if self._logistic else weights - weights.mean(axis=0))

    def with_weights(self, weights: Floats) -> list[Softmax]:
        rows = np.zeros((len(self.nodes), *self.nodes[0].rows.shape))
        rows[:, self._rows, self._states] = weights.reshape(self._weights_shape).transpose(1, 2, 0)
        return [node.with_rows(own) for node, own in zip(self.nodes, rows, strict=True)]

    @np.errstate(under="ignore")
    def logs(self, weights: Floats) -> Floats:
        """log P(child | case)."""
        logits = weights.reshape(-1, len(self._rows)) @ self._features
        if not self._logistic:
            return normalized_logs(logits.reshape(self.shape))
        logs = np.empty(self.shape)
        np.minimum(logits, 0, out=logs[1])
        np.subtract(logs[1], logits, out=logs[0])
        logs -= np.log1p(np.exp(logs[0] + logs[1]))
        return logs

    @np.errstate(under="ignore")
    def gaps(self, logs: Floats, counts: Floats) -> Floats:
        """Data moments minus model moments."""
        missed = counts[self._states] - counts.sum(axis=0) * np.exp(logs[self._states])
        return np.ravel(missed.reshape(-1, self.shape[2]) @ self._features.T)

    def penalty(self, weights: Floats) -> float:
        sizes = np.abs(weights.reshape(self._weights_shape)[..., :-1])
        return float(np.sum(sizes * (self._fitter.c1 + self._fitter.c2 * sizes)))

    @np.errstate(under="ignore")
    def search_from(self, start: Floats, counts: Floats) -> Weights:
        """With the features whitened as the likelihood's curvature there weighs them."""
        chances, totals = np.exp(self.logs(start)[self._states]), counts.sum(axis=0)
        bends = totals * ((chances * (1 - chances)).mean(axis=0) + 1e-4)
        of_nodes = bends.sum(axis=1) / (bends.sum() / len(bends) or 1)
        of_nodes, bends = np.maximum(of_nodes, 1e-3)[:, None], bends.mean(axis=0)
        penalized: Floats = np.append(np.ones(len(self._rows) - 1), 0.0)
        c1, c2 = self._fitter.c1 * penalized, self._fitter.c2 * penalized
        diagonal = self._features @ bends
        diagonal[diagonal + c2 == 0] = 1.0
        whitened = not self._fitter.c1 and len(self._rows) <= _MOST_WHITENED
        basis = self._basis(bends, diagonal, c2, of_nodes**-0.5) if whitened else None
        units = totals.sum(axis=1, keepdims=True)
        parts = np.where(units > 0, units, 1.0), of_nodes * diagonal, c1, c2
        units, curvature, c1, c2 = (np.broadcast_to(p, self._weights_shape).ravel() for p in parts)
        return Weights(start, units, curvature, c1, c2, basis)

    def _basis(self, bends: Floats, diagonal: Floats, c2: Floats, of_nodes: Floats) -> Basis:
        features, roots, shape = self._features, np.sqrt(bends), self._weights_shape
        if isinstance(features, csr_array):
            gram = ((features * bends) @ features.T).toarray()
        else:
            gram = np.zeros((len(features), len(features)))
            for first in range(0, len(bends), _COLUMNS_IN_A_BLOCK):
                some = slice(first, first + _COLUMNS_IN_A_BLOCK)
                gram += (block := features[:, some] * roots[some]) @ block.T
        scale = (diagonal + 2 * c2) ** -0.5
        gram *= np.outer(scale, scale)
        np.fill_diagonal(gram, 1 + _LEAST_EIGENVALUE)
        matrix = np.linalg.inv(np.linalg.cholesky(gram)) * scale
        return Basis(
            lambda x: np.ravel(x.reshape(shape) @ matrix * of_nodes),
            lambda slope: np.ravel(slope.reshape(shape) * of_nodes @ matrix.T),
        )
