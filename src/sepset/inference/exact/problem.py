"""A question in integers: what is left of a model once the evidence is applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Integers
from sepset.inference.exact.packing import Packed
from sepset.inference.exact.softmaxes import Softmaxes
from sepset.kernels.restriction import BARREN, keep_states, restrict
from sepset.kernels.structures import (
    ACTIVE,
    COLUMNS,
    KEEP,
    MAXIMIZE,
    OBSERVED,
    ROLES,
    SIZES,
    WANTED,
)
from sepset.resources import memory_budget

Selection = Sequence[int] | Integers | slice


class ZeroMass(Exception):
    """Nothing that agrees with the evidence has any mass. The verbs say so in the user's words."""


@dataclass(slots=True)
class Given:
    """A packed model and what is known of its variables, by position."""

    packed: Packed
    observed: dict[int, int]
    intervened: Sequence[int] = ()
    """The variables whose own tables do not count, such as those that were set from outside."""

    def lowered(
        self, *asked: Selection | None, memory: float | None = None, tabled: list[int] | None = None
    ) -> "Given":
        """The same with no gate left to lower, for questions on these variables; see `Packed`."""
        if self.packed.gates is None:
            return self
        every = np.arange(len(self.packed.cardinalities))
        some = [v for each in asked if each is not None for v in every[_as_index(each)].tolist()]
        packed = self.packed.lowered(
            self.observed, self.intervened, some, memory or memory_budget(), tabled
        )
        return Given(packed, self.observed, self.intervened)

    def lowered_for_draws(self, memory: float) -> "Given":
        """The same for all variables, but with no table for a softmax node that is barren."""
        tabled = self.softmaxes_behind() if self.softmaxes else None
        return self.lowered(slice(None), memory=memory, tabled=tabled)

    @property
    def softmaxes(self) -> Softmaxes | None:
        """Those that are yet to be lowered."""
        return self.packed.gates.softmaxes if self.packed.gates else None

    def softmaxes_behind(self, asked: Iterable[int] = ()) -> list[int]:
        """The children of those that bear on the evidence, or on these variables."""
        if not self.softmaxes:
            return []
        needed = self.packed.behind_evidence([*self.observed, *asked], self.intervened)
        return self.softmaxes.among(needed, self.intervened)

    def softmax_cells(self, asked: Iterable[int] = ()) -> int:
        """The size of all their tables, known without making any."""
        nodes = self.softmaxes
        return sum(nodes.cells(self.softmaxes_behind(asked), self.observed)) if nodes else 0


def _as_index(selection: Selection) -> Integers | slice:
    return selection if isinstance(selection, slice) else np.array(selection, np.int64)


class Problem(NamedTuple):
    """What an elimination has to do; `kernels.structures` describes the arrays."""

    packed: Packed
    query: Integers
    states: Integers
    barren: Integers
    """The CPTs that were dropped because they sum to one, children first."""

    def possible_states(self, variable: int) -> Integers:
        first = self.packed.state_starts[variable]
        return self.states[first : first + self.query[SIZES, variable]]

    def possible(self) -> Flags:
        """A flag for each state that is left. A barren variable has none."""
        firsts = np.repeat(self.packed.state_starts[:-1], self.packed.cardinalities)
        sizes = np.repeat(self.sizes, self.packed.cardinalities)
        flags = np.zeros(len(firsts), bool)
        flags[(firsts + self.states)[np.arange(len(firsts)) - firsts < sizes]] = True
        return flags

    @property
    def sizes(self) -> Integers:
        """How many states each variable has left."""
        return self.query[SIZES, : len(self.packed.cardinalities)]

    def within(self, allowed: Flags) -> "Problem":
        """The same with only these of its possible states, less those that zeros then rule out."""
        packed, query, states = self.packed, self.query.copy(), self.states.copy()
        work = np.empty(packed.work_shape, np.int64)
        if not keep_states(packed.graph, query, states, allowed):
            raise ZeroMass
        if restrict(packed.graph, query, states, work, True) < 0:
            raise ZeroMass
        return Problem(packed, query, states, self.barren)


def pose(
    given: Given,
    *,
    wanted: Selection | None = None,
    maximized: Selection | None = None,
    kept: Selection | None = None,
    columns: Sequence[int] = (),
    memory: float | None = None,
) -> Problem:
    """Apply the evidence, and drop the variables and states that cannot bear on the answer.

    Asks for the marginals of `wanted`, or for a table over `kept`, with `maximized` maximised
    and the rest summed out. Each row of a batch observes the variables in `columns`.
    `memory` bounds the tables of softmax nodes.
    """
    if given.packed.gates:
        given = given.lowered(wanted, maximized, kept, columns, memory=memory)
    packed, observed, intervened = given.packed, given.observed, given.intervened
    # An intervention can bring about states that the tables rule out.
    start = packed.unrestricted if intervened else packed.consistent
    if start is None:
        raise ZeroMass
    query, states = start[0].copy(), start[1].copy()
    findings = query[OBSERVED]
    for variable, state in observed.items():
        findings[variable] = state
    if wanted is not None:
        query[WANTED, wanted] = True
    if maximized is not None:
        query[ROLES, maximized] = MAXIMIZE
        # Given its parents a running value has one state, so its maximum is its sum, and cheaper.
        for family, hidden in packed.determined:
            if ((query[ROLES, family] == MAXIMIZE) | np.isin(family, [*observed, *columns])).all():
                query[ROLES, hidden] = MAXIMIZE
    if kept is not None:
        query[ROLES, kept] = KEEP
    if intervened:
        query[ACTIVE, np.flatnonzero(np.isin(packed.graph.factors["child"], intervened))] = False
    if columns:
        query[COLUMNS, columns] = np.arange(len(columns))

    work = np.empty(packed.work_shape, np.int64)
    barren = restrict(packed.graph, query, states, work, bool(intervened))
    if barren < 0:
        raise ZeroMass
    if columns:
        query[SIZES, columns] = 1
    return Problem(packed, query, states, work[BARREN, :barren])
