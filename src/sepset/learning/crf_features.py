"""Which pairs of an attribute and a label, and which transitions, get a weight."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Integers, code_type
from sepset.models.crf import LinearChainCRF
from sepset.models.tokens import Tokens
from sepset.models.trellis import blocks


class Features(NamedTuple):
    """What has a weight. The weights of the pairs come first, and then those of the transitions."""

    attributes: Codes
    labels: Codes
    """In order of attribute and then of label."""
    transitions: Integers
    """As positions in the flat table."""


class Usage(NamedTuple):
    frequencies: Floats
    """Of each feature at the labelled steps. The sizes of values are added, so none cancels."""
    magnitudes: Floats
    """A typical size of each attribute's values."""


@dataclass(frozen=True)
class Selection:
    """The options of CRFsuite."""

    all_possible_states: bool
    all_possible_transitions: bool
    min_freq: float

    def features(
        self, model: LinearChainCRF, tokens: Tokens, labels: Codes, shape: tuple[int, int]
    ) -> tuple[Features, Usage, Floats]:
        """Those chosen and those of the model; how they are used; and the model's weights."""
        (attributes, size), old = shape, model.weights
        seen, totals, magnitudes = _seen_pairs(tokens, labels, attributes, size)
        old_cells, cells = old.attributes * size + old.labels, seen[totals >= self.min_freq]
        if self.all_possible_states and not self.min_freq:
            cells = np.arange(attributes * size)
        elif len(old_cells):
            cells = np.union1d(cells, old_cells)
        links = np.pad(model.transitions, (0, size - len(model.transitions))).ravel()
        counts = transition_counts(labels, tokens.bounds, size)
        # Any transition may hide beside an unknown label.
        fewest = self.min_freq or not (self.all_possible_transitions or (labels < 0).any())
        linked = np.flatnonzero((counts >= fewest) | (links != 0))
        frequencies = np.append(_at(cells, seen, totals), counts[linked].astype(np.float64))
        start = np.append(_at(cells, old_cells, old.values), links[linked])
        rows, columns = np.divmod(cells, size)
        features = Features(rows.astype(np.int32), columns.astype(code_type(size)), linked)
        return features, Usage(frequencies, magnitudes), start


def transition_counts(labels: Codes, bounds: Integers, size: int) -> Integers:
    """How often each known label follows each, as a flat table."""
    following = np.ones(len(labels) + 1, bool)
    following[bounds] = False
    steps = np.flatnonzero(following)
    steps = steps[(labels[steps - 1] >= 0) & (labels[steps] >= 0)]
    return np.bincount(labels[steps - 1] * size + labels[steps], minlength=size * size)


def _seen_pairs(
    tokens: Tokens, labels: Codes, attributes: int, size: int
) -> tuple[Integers, Floats, Floats]:
    """The flat positions of those at labelled steps, in order; their frequencies; magnitudes."""
    parts, sums, squares = [], np.zeros(attributes), np.zeros(attributes)
    for block in blocks(tokens.bounds, size):
        ends, seen, values = tokens.entries(block)
        sizes = np.abs(values) if len(values) else np.ones(len(seen))
        np.add.at(sums, seen, sizes)
        np.add.at(squares, seen, sizes**2)
        states = labels[tokens.bounds[block.start] : tokens.bounds[block.stop]].repeat(
            np.diff(ends)
        )
        known = states >= 0
        parts.append(_summed(seen[known] * np.int64(size) + states[known], sizes[known]))
        # Merging whenever the new parts outgrow the first keeps both time and memory linear.
        if sum(len(cells) for cells, _ in parts) > 2 * len(parts[0][0]):
            parts = [_merged(parts)]
    cells, totals = _merged(parts)
    order = np.argsort(cells)
    return cells[order], totals[order], squares / np.where(sums > 0, sums, 1.0)


def _merged(parts: list[tuple[Integers, Floats]]) -> tuple[Integers, Floats]:
    return _summed(*map(np.concatenate, zip(*parts, strict=True)))


def _summed(cells: Integers, values: Floats) -> tuple[Integers, Floats]:
    import pandas as pd

    places, distinct = pd.factorize(cells, size_hint=1 << 14)
    return distinct, np.bincount(places, values, len(distinct)).astype(np.float64, copy=False)


def _at(wanted: Integers, cells: Integers, values: Floats) -> Floats:
    """The values of sorted cells, and zero for any other."""
    places = np.searchsorted(cells, wanted)
    return np.where(np.append(cells, -1)[places] == wanted, np.append(values, 0.0)[places], 0.0)
