"""The variables of a graph's nodes, of which none is made until it is asked for."""

import re
from collections.abc import Iterable, Iterator
from numbers import Integral

from sepset.errors import UnknownNameError
from sepset.models.sites import Sites
from sepset.variables import Label, Variable

_NAME = re.compile(r"x(0|[1-9][0-9]{0,17})")


class Nodes(Sites):
    """Sites along one axis, named `x0`, `x1` and so on. A node's number stands for its name."""

    def __init__(self, count: int, states: Iterable[Label]) -> None:
        self._set(shape=(count,), states=Variable("x0", states).states)

    def at(self, position: int) -> Variable:
        return Variable(f"x{position}", self.states)

    def unknown(self, name: object) -> UnknownNameError:
        return UnknownNameError(
            f"There is no node {name!r}. The graph has {len(self):,}, which count from 0 or 'x0'."
        )

    def _find(self, name: object) -> int | None:
        if isinstance(name, str) and (match := _NAME.fullmatch(name)):
            name = int(match[1])
        number = isinstance(name, Integral) and not isinstance(name, bool)
        return int(name) if number and 0 <= int(name) < len(self) else None  # type: ignore[call-overload]

    def __iter__(self) -> Iterator[str]:
        return map("x{}".format, range(len(self)))

    def __len__(self) -> int:
        return self.shape[0]
