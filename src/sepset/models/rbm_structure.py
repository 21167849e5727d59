"""What is known of a restricted Boltzmann machine before it is fitted."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

from sepset.errors import ModelError
from sepset.models.rbm import unit_names
from sepset.options import checked_flag


@dataclass(frozen=True, init=False, repr=False)
class RestrictedBoltzmannStructure:
    """The `hidden` units of a machine to `fit`, as a number or as names.

    Every column of the rows becomes a visible unit, which is binary unless `gaussian` is set.

    >>> RestrictedBoltzmannStructure(3).hidden
    ('h0', 'h1', 'h2')
    """

    hidden: tuple[str, ...]
    gaussian: bool

    def __init__(self, hidden: int | Iterable[str], *, gaussian: bool = False) -> None:
        names = list(hidden) if isinstance(hidden, Iterable) else None
        count = hidden if names is None else len(names)
        if isinstance(hidden, bool | str | set) or not isinstance(count, Integral) or count < 1:
            raise ModelError(f"The hidden units are a number from 1, or names; not {hidden!r}.")
        units = unit_names(names, int(count), "hidden")
        self.__dict__.update(hidden=units, gaussian=checked_flag(gaussian, "gaussian"))

    def __repr__(self) -> str:
        return f"RestrictedBoltzmannStructure({len(self.hidden)}, gaussian={self.gaussian})"
