"""Variables that are functions of their parents, held as decision diagrams."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sepset.arrays import Codes, Floats, Integers
from sepset.errors import ModelError, TooLargeError, UnknownNameError
from sepset.factors.factor import state_order
from sepset.factors.gate import Chain, Gate, Links
from sepset.variables import Label, Variable

MOST_CALLS = 1 << 22
"""How often a function is called at most, which takes a few seconds."""


class Deterministic(Chain):
    """A child whose state is `function(*labels of the parents)`.

    The function is called once for each joint state of the parents; for many, use `running`.

    >>> a, b, both = (Variable(name, [False, True]) for name in ("a", "b", "both"))
    >>> gate = Deterministic(both, [a, b], lambda a, b: a and b)
    >>> gate(True, False), gate.to_cpt()[True, True, True]
    (False, 1.0)
    """

    steps: tuple[Integers, ...]
    """For each parent, the next running value by [the last, the parent's state]. They are as few
    as can be. Without parents, one step of one item holds the child's state."""

    def __init__(
        self, child: Variable, parents: Iterable[Variable], function: Callable[..., Label]
    ) -> None:
        super().__init__(child, parents)
        self._check(function, prod(self.shape[:-1]))
        rows = product(*(parent.states for parent in self.parents))
        self._tabulate([self._position(function(*labels), labels) for labels in rows])

    @classmethod
    def running(
        cls,
        child: Variable,
        parents: Iterable[Variable],
        step: Callable[[Any, Any], Hashable],
        start: Hashable,
        finish: Callable[[Any], Label] = lambda value: value,
    ) -> "Deterministic":
        """A child worked out a parent at a time, so that it may have any number of them.

        A value begins as `start` and becomes `step(value, label)` for each parent in turn. The
        child's state is `finish(value)`. The cost follows the number of different values.

        >>> votes = [Variable(f"vote{i}", [0, 1]) for i in range(99)]
        >>> passed = Variable("passed", [False, True])
        >>> gate = Deterministic.running(passed, votes, lambda n, v: n + v, 0, lambda n: n > 49)
        >>> gate(*[1] * 50, *[0] * 49)
        True
        """
        gate, steps, values, calls = cls._empty(child, parents), [], [start], 0
        for parent in gate.parents:
            gate._check(step, calls := calls + len(values) * parent.cardinality)
            # With their types, since True equals 1.
            numbers: dict[tuple[type, Hashable], int] = {}
            results = (step(value, label) for value in values for label in parent.states)
            places = [numbers.setdefault((type(each), each), len(numbers)) for each in results]
            steps.append(np.reshape(places, (len(values), -1)))
            values = [value for _, value in numbers]
        gate._check(finish, 0)
        gate._reduce(steps, [gate._position(finish(value), (value,)) for value in values])
        return gate

    @classmethod
    def from_positions(
        cls, child: Variable, parents: Iterable[Variable], positions: ArrayLike
    ) -> "Deterministic":
        """From the position of the child's state in each row, the last parent changing fastest."""
        gate, flat = cls._empty(child, parents), np.ravel(positions)
        if flat.size != prod(gate.shape[:-1]):
            raise ModelError(
                f"{gate._title()} needs {prod(gate.shape[:-1]):,} states, not {flat.size:,}."
            )
        gate._tabulate(gate._checked_positions(flat, child.cardinality))
        return gate

    @classmethod
    def from_steps(
        cls, child: Variable, parents: Iterable[Variable], steps: Sequence[Integers]
    ) -> "Deterministic":
        """From arrays like `steps`."""
        gate = cls._empty(child, parents)
        lengths = [*map(len, steps), child.cardinality]
        if [np.shape(step) for step in steps] != list(
            zip([1, *lengths[1:]], gate.shape[:-1] or (1,), strict=False)
        ):
            raise ModelError(f"{gate._title()} has steps that do not fit its parents.")
        checked = list(map(gate._checked_positions, steps, lengths[1:]))
        gate._reduce(checked, np.arange(child.cardinality))
        return gate

    @classmethod
    def _empty(cls, child: Variable, parents: Iterable[Variable]) -> "Deterministic":
        gate = object.__new__(cls)
        Gate.__init__(gate, child, parents)
        return gate

    def _check(self, function: object, calls: int) -> None:
        if not callable(function):
            raise ModelError(f"{self._title()} takes a function, not {function!r}.")
        if calls > MOST_CALLS:
            raise TooLargeError(
                f"{self._title()} would call its function over {MOST_CALLS:,} times. Use "
                "Deterministic.running, with a running value that has few possibilities."
            )

    def _position(self, label: object, arguments: tuple[object, ...]) -> int:
        try:
            return self.child.index(label)
        except UnknownNameError as error:
            raise ModelError(f"{self._title()} is not valid at {arguments!r}: {error}") from None

    def _checked_positions(self, positions: Any, count: int) -> Integers:
        if positions.dtype.kind not in "iu" or positions.min() < 0 or positions.max() >= count:
            raise ModelError(f"{self._title()} needs whole positions from 0 to {count - 1}.")
        return np.array(positions, np.int64)

    def _tabulate(self, positions: ArrayLike) -> None:
        steps, width = [], 1
        for states in self.shape[:-1]:
            steps.append(np.arange(width * states).reshape(width, states))
            width *= states
        self._reduce(steps, positions)

    def _reduce(self, steps: list[Integers], last: ArrayLike) -> None:
        """Merge the running values that lead to the same results (Bryant, 1986)."""
        merged, reduced = np.array(last, np.int64), []
        for step in reversed(steps or [np.zeros((1, 1), np.int64)]):
            distinct, merged = np.unique(merged[step], axis=0, return_inverse=True)
            distinct.setflags(write=False)
            merged = merged.ravel()
            reduced.append(distinct)
        self._set(steps=tuple(reversed(reduced)))

    @property
    def size(self) -> int:
        return sum(step.size for step in self.steps)

    @property
    def widths(self) -> list[int]:
        """How many running values there are before each step, and after the last."""
        return [*map(len, self.steps), self.child.cardinality]

    @property
    def link_cells(self) -> int:
        pairs = zip(self.steps, self.widths[1:], strict=True)
        return sum(step.size * width for step, width in pairs)

    def positions(self) -> Integers:
        """The position of the child's state in each row, the last parent changing fastest."""
        self._require_room(8 * 2 * prod(self.shape[:-1]))
        values = np.zeros(1, np.int64)
        for step in self.steps:
            values = step[values].ravel()
        return values

    def __call__(self, *labels: Label) -> Label:
        """The child's state, given a label for each parent."""
        if len(labels) != len(self.parents):
            raise ModelError(
                f"{self._title()} takes {len(self.parents)} labels, not {len(labels)}."
            )
        value = 0
        states = [parent.index(label) for parent, label in zip(self.parents, labels, strict=True)]
        for step, state in zip(self.steps, states or [0], strict=True):
            value = step.item(value, state)
        return self.child.states[value]

    def aligned(self, variables: Mapping[str, Variable]) -> "Deterministic":
        *parents, child = wanted = tuple([variables[name] for name in self.names])
        if wanted == self.variables:
            return self
        orders = list(map(state_order, self.parents, parents)) or [[0]]
        gate = self._empty(child, parents)
        steps = [step[:, order] for step, order in zip(self.steps, orders, strict=True)]
        gate._reduce(steps, state_order(child, self.child))
        return gate

    def links(self, order: Sequence[int]) -> Iterator[Links]:
        self._require_room(8 * 4 * self.link_cells, "a chain of tables")
        for parent, (step, width) in enumerate(zip(self.steps, self.widths[1:], strict=True)):
            yield Links([parent], 1.0 * (step[None, :, :, None] == np.arange(width)))

    def log_chances(self, codes: Codes) -> Floats:
        values = np.zeros(codes.shape[1], np.int64)
        for step, states in zip(self.steps, list(codes[:-1]) or [0], strict=True):
            values = step[values, states]
        return np.where(values == codes[-1], 0.0, -np.inf)

    def _table(self) -> Floats:
        return np.asarray(self.positions()[:, None] == np.arange(self.child.cardinality), float)

    def _content(self) -> object:
        return [step.tolist() for step in self.steps]
