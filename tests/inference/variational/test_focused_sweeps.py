import numpy as np
import pytest

import sepset as ss
from sepset.inference.evidence import encode
from sepset.inference.methods import Budget


def test_they_reach_the_same_beliefs_in_fewer_whole_sweeps():
    side = np.sign(np.indices((50, 50))[1] - 24.5)
    field = 0.5 * side + np.random.default_rng(0).normal(0, 0.5, side.shape)
    given = encode(ss.grid(np.stack([0 * field, field], axis=2), 1.5 * np.eye(2)), {"x0_0": 0})
    plain, focused = (
        ss.BeliefPropagation().settled(given, Budget(1e9), f)[1] for f in (False, True)
    )
    assert focused.converged
    assert focused.iterations < 0.8 * plain.iterations
    assert focused.probabilities == pytest.approx(plain.probabilities, abs=1e-6)
    assert focused.log_z == pytest.approx(plain.log_z)
