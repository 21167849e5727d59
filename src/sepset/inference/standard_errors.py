"""How far a sampler's probabilities may be from the truth."""

from collections.abc import Iterator, Mapping

from sepset.arrays import Floats
from sepset.inference.posterior import Posterior
from sepset.variables import Label


class StandardErrors(Mapping[str, dict[Label, float]]):
    """The standard error of each probability in a posterior, by name and then by label."""

    def __init__(self, posterior: Posterior, errors: Floats) -> None:
        errors.setflags(write=False)
        self._posterior, self._errors = posterior, errors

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
