"""The named attributes of tokens, in the forms that python-crfsuite takes."""

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from functools import reduce
from numbers import Real
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import DataError

END = "\0"
GREATEST_VALUE = 1e20
"""Beside a greater one, training would lose sight of ordinary values."""

_PLAIN = {str, bool, int, float, np.float64}


class Attributes(NamedTuple):
    """Those of some tokens, end to end."""

    counts: list[int]
    names: list[str] | str
    """Or one text with END after each, which saves making a string for each."""
    places: Sequence[int] = ()
    values: Sequence[float] | Floats = ()
    """Those at these places among the names. Any other is one."""

    def listed(self) -> list[str]:
        return self.names.split(END)[:-1] if isinstance(self.names, str) else self.names


class TokenError(DataError):
    """The token at this position, among those given, has no meaning."""

    step: int


def attributes_of(tokens: list[Any]) -> Attributes:
    """A string value joins its key, and so do the keys of whatever is nested.

    >>> found = attributes_of([["bias"], {"word": "the", "size": 3, "next": {"tags": ["NN"]}}])
    >>> found.listed(), found.places, found.values
    (['bias', 'word:the', 'size', 'next:tags:NN'], [2], [3.0])
    """
    kinds = set(map(type, tokens))
    # These mean a name that is no string, or a huge integer, which the plain way below reports.
    with suppress(TypeError, OverflowError):
        if kinds <= {list, tuple}:
            "".join(names := reduce(iadd, tokens, list[str]()))
            return Attributes(list(map(len, tokens)), names)
        if kinds == {dict} and (found := _of_flat_dicts(tokens)):
            return found
    ends, names, values = [0], [], dict[int, float]()
    for step, token in enumerate(tokens):
        try:
            _add(token, "", names, values)
        except TokenError as error:
            error.step = step
            raise
        ends.append(len(names))
    return Attributes(np.diff(ends).tolist(), names, list(values), list(values.values()))


def _of_flat_dicts(tokens: list[dict[str, Any]]) -> Attributes | None:
    """The usual case, without a line of Python for each string."""
    cells: list[Any] = reduce(iadd, map(dict.values, tokens), [])
    if not (kinds := set(map(type, cells))) <= _PLAIN:
        return None
    keys, counts = reduce(iadd, tokens, list[str]()), list(map(len, tokens))
    if str not in kinds:
        "".join(keys)
        return _if_in_range(counts, keys, range(len(keys)), cells)
    parts = ["", ":", "", END] * len(keys)
    parts[::4], parts[2::4] = keys, cells
    places = [at for at, cell in enumerate(cells) if type(cell) is not str] if kinds - {str} else []
    for at in places:
        parts[4 * at + 1] = parts[4 * at + 2] = ""
    if (text := "".join(parts)).count(END) > len(keys):
        return None
    return _if_in_range(counts, text, places, [cells[at] for at in places])


def _if_in_range(
    counts: list[int], names: list[str] | str, places: Sequence[int], cells: list[float]
) -> Attributes | None:
    values = np.array(cells, np.float64)
    return Attributes(counts, names, places, values) if in_range(values).all() else None


def in_range(values: Any) -> Any:
    """Whether a number, or each of an array, may be an attribute's value. NaN may not."""
    return abs(values) <= GREATEST_VALUE


def _add(token: Any, prefix: str, names: list[str], values: dict[int, float]) -> None:
    # A pandas Series is no Mapping, yet its index holds the names.
    if hasattr(token, "items"):
        for key, value in token.items():
            name, kind = key if type(key) is str else _text(key), type(value)
            if kind is str:
                names.append(f"{prefix}{name}:{value}")
            elif kind in _PLAIN or (
                isinstance(value, Real | np.bool_) and kind is not np.timedelta64
            ):
                if not in_range(value if kind in _PLAIN else float(value)):
                    raise TokenError(
                        f"{prefix + name!r} is {value!s:.60}. Give a number within "
                        f"±{GREATEST_VALUE:g}, or leave it out."
                    )
                values[len(names)] = float(value)
                names.append(prefix + name)
            elif isinstance(value, str | bytes):
                names.append(f"{prefix}{name}:{_text(value)}")
            elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
                numbered = {str(at): each for at, each in enumerate(value.ravel().tolist())}
                _add(numbered, f"{prefix}{name}:", names, values)
            elif isinstance(value, Iterable):
                _add(value, f"{prefix}{name}:", names, values)
            else:
                raise TokenError(
                    f"{prefix + name!r} is {value!r:.60}. Give a string, a number, a boolean, an "
                    "array, or a dict, list or set of attributes; or leave it out."
                )
    elif np.iterable(token) and not isinstance(token, str | bytes):
        listed = [prefix + _text(name) for name in token]
        # The order of a set follows the hash seed, and would reach the last digits.
        names += sorted(listed) if isinstance(token, Set) else listed
    else:
        raise TokenError(
            f"a token is a list of strings or a dict, not {token!r:.60}. A sequence is a list of "
            "tokens, such as [['word:the'], ['word:cat']]."
        )


def _text(name: object) -> str:
    if isinstance(name, bytes):
        return name.decode(errors="surrogateescape")
    if not isinstance(name, str):
        raise TokenError(
            f"an attribute's name is a string, not {name!r:.60}. Numbers go in a dict, as "
            "{name: number}, or in a NumPy array."
        )
    return str(name)
