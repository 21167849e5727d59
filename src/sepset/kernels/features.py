"""Between the attributes of tokens and a CRF's weights: scores one way, and moments the other.

Tokens are compressed sparse rows. Where their `values` are empty, every value is one.
"""

from typing import NamedTuple

from sepset.arrays import Codes, Floats, Integers
from sepset.kernels.compilation import inlined, kernel, unsigned
from sepset.kernels.quads import load, quad, store


class Design(NamedTuple):
    """Some tokens, laid out so that no loop branches on how many weights an attribute has.

    An attribute with weights for many labels has a padded row of the table of weights. For any
    other, each of its weights is listed at each of its tokens.
    """

    starts: Integers
    rows: Codes
    row_values: Floats
    steps: Codes
    labels: Codes
    slots: Codes
    """Where in the table each listed weight is."""
    values: Floats


@inlined
def _value(values: Floats, entry: int) -> float:
    return values[unsigned(entry)] if len(values) else 1.0


@kernel
def add_scores(
    starts: Integers,
    attributes: Codes,
    values: Floats,
    weight_starts: Integers,
    labels: Codes,
    weights: Floats,
    scores: Floats,
) -> None:
    """Add to `scores[step, label]`, from sparse rows of weights. The attribute -1 has none."""
    count = scores.shape[1]
    for step in range(len(scores)):
        row = scores[step]
        for entry in range(starts[step], starts[step + 1]):
            attribute, value = attributes[unsigned(entry)], _value(values, entry)
            if attribute < 0:
                continue
            first, last = weight_starts[unsigned(attribute)], weight_starts[unsigned(attribute + 1)]
            if last - first == count:
                for label in range(count):
                    row[unsigned(label)] += value * weights[unsigned(first + label)]
            else:
                for at in range(first, last):
                    row[unsigned(labels[unsigned(at)])] += value * weights[unsigned(at)]


@kernel
def set_scores(design: Design, table: Floats, count: int, width: int, scores: Floats) -> None:
    """Flat rows of `count` scores. Each runs over into the next, so `scores` has three to spare."""
    starts, rows, values = design.starts, design.rows, design.row_values
    for step in range(len(starts) - 1):
        first, last, to = starts[step], starts[step + 1], step * count
        # Three sums at once hide the latency of each addition.
        for j in range(0, width - 11, 12):
            a = b = c = quad(0.0)
            for entry in range(first, last):
                at, value = rows[unsigned(entry)] * width + j, _value(values, entry)
                a = a + load(table, at) * value
                b = b + load(table, at + 4) * value
                c = c + load(table, at + 8) * value
            store(scores, to + j, a)
            store(scores, to + j + 4, b)
            store(scores, to + j + 8, c)
        for j in range(width - width % 12, width, 4):
            a = quad(0.0)
            for entry in range(first, last):
                a = a + load(table, rows[unsigned(entry)] * width + j) * _value(values, entry)
            store(scores, to + j, a)
    for entry in range(len(design.slots)):
        cell = unsigned(design.steps[entry] * count + design.labels[entry])
        scores[cell] += table[unsigned(design.slots[entry])] * _value(design.values, entry)


@kernel
def add_moments(design: Design, beliefs: Floats, table: Floats) -> None:
    """The transpose of `set_scores`, from padded rows of beliefs."""
    starts, rows, values, width = design.starts, design.rows, design.row_values, beliefs.shape[1]
    for step in range(len(beliefs)):
        first, last, source = starts[step], starts[step + 1], step * width
        for j in range(0, width - 11, 12):
            a = load(beliefs, source + j)
            b, c = load(beliefs, source + j + 4), load(beliefs, source + j + 8)
            for entry in range(first, last):
                at, value = rows[unsigned(entry)] * width + j, _value(values, entry)
                store(table, at, load(table, at) + a * value)
                store(table, at + 4, load(table, at + 4) + b * value)
                store(table, at + 8, load(table, at + 8) + c * value)
        for j in range(width - width % 12, width, 4):
            a = load(beliefs, source + j)
            for entry in range(first, last):
                at = rows[unsigned(entry)] * width + j
                store(table, at, load(table, at) + a * _value(values, entry))
    for entry in range(len(design.slots)):
        belief = beliefs[unsigned(design.steps[entry]), unsigned(design.labels[entry])]
        table[unsigned(design.slots[entry])] += belief * _value(design.values, entry)
