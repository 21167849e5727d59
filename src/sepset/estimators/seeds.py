"""scikit-learn's `random_state` as a `seed`."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_random_state

from sepset.options import checked_count


def seed_of(random_state: Any) -> int:
    """A number stands for itself, and a generator or None gives a fresh one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return checked_count(random_state, "random_state", 0)
