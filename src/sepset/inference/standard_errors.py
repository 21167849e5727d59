"""How far a sampler's probabilities may be from the truth."""

from collections.abc import Iterator, Mapping

from sepset.arrays import Floats
from sepset.errors import counted
from sepset.inference.posterior import Posterior
from sepset.variables import Label


class StandardErrors(Mapping[str, dict[Label, float]]):
    """The standard error of each probability in a posterior, by name and then by label."""

    def __init__(self, posterior: Posterior, errors: Floats) -> None:
        errors.setflags(write=False)
        self._posterior, self._errors = posterior, errors

    @property
    def largest(self) -> float:
        """That of any state of the variables that were asked about."""
        variables, places = self._posterior._variables, self._posterior._places
        if len(places) < len(variables):
            return max((max(each.values()) for each in self.values()), default=0.0)
        return float(self._errors[: self._posterior._given.packed.state_starts[-1]].max(initial=0))

    def to_array(self) -> Floats:
        """Those of a grid, as height x width x states."""
        return self._posterior._in_grid_shape(self._errors)

    def __getitem__(self, name: str) -> dict[Label, float]:
        labels, states = self._posterior[name], self._posterior._places[name][1]
        return dict(zip(labels, self._errors[states].tolist(), strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(self._posterior)

    def __len__(self) -> int:
        return len(self._posterior)

    def __repr__(self) -> str:
        return f"StandardErrors({counted(len(self), 'variable')}, the largest {self.largest:.2g})"
