"""The named attributes of tokens, in the forms that python-crfsuite takes."""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from functools import reduce
from numbers import Real
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from sepset.errors import DataError


class Attributes(NamedTuple):
    """Those of some tokens, end to end."""

    counts: list[int]
    names: list[str]
    values: dict[int, float]
    """By position among the names. Any other value is one."""


class TokenError(DataError):
    """The token at this position, among those given, has no meaning."""

    step: int


def attributes_of(tokens: list[Any]) -> Attributes:
    """A string value joins its key, and so do the keys of whatever is nested.

    >>> attributes_of([["bias"], {"word": "the", "length": 3, "next": {"tags": ["NN"]}}])
    Attributes(counts=[1, 3], names=['bias', 'word:the', 'length', 'next:tags:NN'], values={2: 3.0})
    """
    if {list, tuple}.issuperset(map(type, tokens)):
        names: list[str] = reduce(iadd, tokens, [])
        with suppress(TypeError):
            # The quickest test that all are strings.
            "".join(names)
            return Attributes(list(map(len, tokens)), names, {})
    found, before = Attributes([], [], {}), 0
    for step, token in enumerate(tokens):
        try:
            _add(token, "", found.names, found.values)
        except TokenError as error:
            error.step = step
            raise
        found.counts.append(len(found.names) - before)
        before = len(found.names)
    return found


def _add(token: Any, prefix: str, names: list[str], values: dict[int, float]) -> None:
    if type(token) is dict or isinstance(token, Mapping):
        for key, value in token.items():
            name, kind = key if type(key) is str else _text(key), type(value)
            if kind is str:
                names.append(f"{prefix}{name}:{value}")
            elif kind is bool or kind is float or isinstance(value, int | Real | np.bool_):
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
    elif isinstance(token, Iterable) and not isinstance(token, str | bytes):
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
