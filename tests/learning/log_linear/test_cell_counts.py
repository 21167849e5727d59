from itertools import combinations

import numpy as np
import pytest

from sepset.learning.log_linear.tables import Layout, Tables


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 2, 2), (2,), (3,)])
@pytest.mark.parametrize("rows", [1, 65, 1100])
@pytest.mark.parametrize("kind", ["plain", "weighted", "gapped", "shared"])
def test_every_way_counts_as_a_plain_loop_does(shape, rows, kind):
    rng = np.random.default_rng(0)
    scopes = np.array(list(combinations(range(5), len(shape))))
    codes = rng.integers(-1 if kind == "gapped" else 0, shape[0], (5, rows)).astype(np.int8)
    weights = rng.random(rows) if kind == "weighted" else np.full(rows, 2.5)
    wanted = np.zeros((len(scopes), *shape))
    for table, scope in zip(wanted, scopes, strict=True):
        whole = codes[scope].min(axis=0) >= 0
        np.add.at(table, tuple(codes[scope][:, whole]), weights[whole])
    found = Tables(np.full(5, shape[0]), [Layout(scopes, shape, kind == "shared")])
    assert np.allclose(
        found.counts(codes, weights), (wanted.sum(0) if kind == "shared" else wanted).ravel()
    )
