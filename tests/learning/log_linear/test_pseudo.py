import numpy as np
import pandas as pd
import pytest

import sepset as ss
from sepset.learning.log_linear.pseudo import PseudoMoments
from sepset.learning.log_linear.tables import Layout, Tables
from sepset.learning.log_linear.task import Part
from tests.oracle import log_sum

PSEUDO = ss.PseudoLikelihood()


def plain_value(tables, logs, codes, weights):
    def log_mass(row):
        return sum(
            own[0 if layout.shared else factor][tuple(row[scope])]
            for layout, own in zip(tables.layouts, tables.split(logs), strict=True)
            for factor, scope in enumerate(layout.scopes)
        )

    total = 0.0
    for row, weight in zip(codes.T, weights, strict=True):
        for variable, size in enumerate(tables.cardinalities):
            changed = np.where(np.arange(len(row)) == variable, np.arange(size)[:, None], row)
            total += weight * (log_mass(row) - log_sum(np.array([*map(log_mass, changed)])))
    return total


@pytest.mark.parametrize("seed", range(6))
def test_value_and_gradient_of_any_tables(seed):
    rng, sizes = np.random.default_rng(seed), np.array([2, 2, 2, 3, 3, 1, 4])
    layouts = [
        Layout(np.array(scopes), tuple(sizes[scopes[0]].tolist()), bool(rng.integers(2)))
        for scopes in ([[0], [2]], [[0, 1], [2, 1]], [[3, 0], [4, 2]], [[6, 5, 3], [6, 5, 4]])
    ]
    tables, rows = Tables(sizes, layouts), [1, 9][seed % 2]
    codes = rng.integers(sizes[:, None], size=(7, rows)).astype(np.int8)
    weights, logs = rng.random(rows) + 0.1, rng.normal(size=tables.cells) * [1, 1, 300][seed % 3]
    logs[(tables.counts(codes, weights) == 0) & (rng.random(tables.cells) < 0.3)] = -np.inf
    value, gradient = PseudoMoments(Part(tables, None, codes, weights))(logs)
    assert value == pytest.approx(plain_value(tables, logs, codes, weights))
    step = 1e-5 * rng.normal(size=tables.cells)
    above, below = (plain_value(tables, logs + side, codes, weights) for side in (step, -step))
    assert gradient @ step == pytest.approx((above - below) / 2, rel=1e-5)


def test_a_tied_coupling_is_found_from_one_image():
    rows = ss.sample(ss.ising((12, 400), coupling=0.3), 1, seed=0)
    fitted = ss.fit(ss.ising((12, 400)), rows, method=PSEUDO)
    assert fitted.converged
    assert fitted.weights[0] == pytest.approx(0.3, abs=0.03)


def test_gaps_are_refused_with_the_methods_that_take_them():
    rows = pd.DataFrame({"a": ["x", "y", None], "b": ["x", "y", "y"]})
    with pytest.raises(ss.DataError, match="MaximumLikelihood"):
        ss.fit(ss.UndirectedGraph([("a", "b")]), rows, method=PSEUDO)
