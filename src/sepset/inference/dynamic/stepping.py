"""One step of filtering: the interface algorithm (Murphy, 2002), on the exact engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.factors.entries import linear_entries, logarithm
from sepset.factors.group import FactorGroup
from sepset.inference.dynamic.unrolled import shared_table
from sepset.inference.exact import sums
from sepset.inference.exact.packing import Packed
from sepset.inference.exact.problem import Given
from sepset.models.dynamic import DynamicNetwork

_MOST_PACKINGS = 64


class Message(NamedTuple):
    """All that the past says about the future: a table over the interface's hidden variables."""

    scope: tuple[int, ...]
    logs: Floats
    """Flat, and summing to one."""
    seen: dict[int, int]
    """The states of its other variables."""


class Stepper:
    """Two slices, whose plans serve every step. The earlier slice is only the message."""

    def __init__(self, model: DynamicNetwork, memory: float) -> None:
        self.model, self._memory, self._lock = model, memory, Lock()
        self._packed = lru_cache(_MOST_PACKINGS)(self._packing)

    def __reduce__(self) -> tuple[type, tuple[DynamicNetwork, float]]:
        return Stepper, (self.model, self._memory)

    def advance(self, before: Message | None, findings: dict[int, int]) -> tuple[Message, float]:
        """The next message, and log P(findings | the past). Raises `ZeroMass` if that is -inf."""
        scope = tuple(v for v in self.model.interface if v not in findings)
        with self._given(before, findings) as given:
            table, logs, log_scale = sums.scaled_joint(given, scope, self._memory)
        table = table if logs else logarithm(table)
        total = float(np.logaddexp.reduce(table))
        seen = {v: findings[v] for v in self.model.interface if v in findings}
        return Message(scope, table - total, seen), log_scale + total

    def marginals(self, before: Message | None, findings: dict[int, int]) -> Floats:
        """Those of this step's variables, in an array of all their states."""
        with self._given(before, findings) as given:
            found = sums.marginals(given, None, self._memory)[0]
            return found[: given.packed.state_starts[len(self.model.variables)]].copy()

    @contextmanager
    def _given(self, before: Message | None, findings: dict[int, int]) -> Iterator[Given]:
        """This step's variables come first, and those of the step before follow."""
        with self._lock:
            packed, count = self._packed(before and before.scope), len(self.model.variables)
            if before:
                packed.refill(linear_entries(before.logs), before.logs)
                findings = findings | {v + count: state for v, state in before.seen.items()}
            yield Given(packed, findings)

    def _packing(self, scope: tuple[int, ...] | None) -> Packed:
        sizes, count = self.model.variables.cardinalities, len(self.model.variables)
        rules = [rule for rule in self.model.rules if (rule.first if scope is None else rule.later)]
        groups = [shared_table(rule, rule.members[None] % (2 * count)) for rule in rules]
        if scope is None:
            return Packed(sizes, groups)
        earlier = np.where(np.isin(np.arange(count), self.model.interface), sizes, 1)
        members = np.array([scope], np.int64)
        message = FactorGroup(
            members + count, np.ones(sizes[members].prod()), shape=sizes[members[0]].tolist()
        )
        return Packed(np.append(sizes, earlier), [message, *groups])
