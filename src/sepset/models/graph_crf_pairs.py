"""The forms that a table of weights for pairs of labels may be held to."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Integers
from sepset.errors import ModelError, listing, suggestion
from sepset.models.crf import Names

Pairwise = str | Mapping[Any, str]
"""One form for all the edge attributes; or those of some, with the others directed."""

_FORMS: dict[str, Callable[[Integers, Integers, int], tuple[Any, Any]]] = {
    # From the two labels of each cell and their number: a key for its weight, and its sign.
    "directed": lambda a, b, size: (a * size + b, np.ones(len(a))),
    "symmetric": lambda a, b, size: (np.minimum(a, b) * size + np.maximum(a, b), np.ones(len(a))),
    "antisymmetric": lambda a, b, size: (
        np.minimum(a, b) * size + np.maximum(a, b),
        np.sign(b - a),
    ),
    "diagonal": lambda a, b, size: (a, a == b),
    "potts": lambda a, b, size: (0 * a, a == b),
}


def checked_pairwise(pairwise: Any) -> Pairwise:
    mapping = isinstance(pairwise, Mapping)
    for form in pairwise.values() if mapping else [pairwise]:
        if not isinstance(form, str) or form not in _FORMS:
            raise ModelError(
                f"pairwise= takes one of {listing(_FORMS)}, or a dict from edge attributes to "
                f"those; not {form!r}.{suggestion(form, _FORMS)}"
            )
    if not mapping:
        return str(pairwise)
    if not all(isinstance(name, str | int | np.integer) for name in pairwise):
        raise ModelError("The keys of pairwise= are names of edge attributes, or columns.")
    return {(str if isinstance(n, str) else int)(n): str(form) for n, form in pairwise.items()}


def by_form(pairwise: Pairwise, names: Names) -> dict[str, Integers]:
    """The positions of the edge attributes that have each form."""
    if isinstance(pairwise, str):
        return {pairwise: np.arange(len(names))} if names else {}
    forms = np.array([pairwise.get(name, "directed") for name in names], str)
    return {form: np.flatnonzero(forms == form) for form in _FORMS if form in forms}


@lru_cache(16)
def pattern(form: str, size: int) -> Any:
    """By [free weight, cell of the flat table]: 1 or -1 where the cell holds that weight."""
    keys, signs = _FORMS[form](*np.divmod(np.arange(size * size), size), size)
    cells = np.flatnonzero(signs)
    distinct, weights = np.unique(keys[cells], return_inverse=True)
    entries = signs[cells].astype(np.float64), (weights, cells)
    return sparse.csr_array(entries, (len(distinct), size * size))


def free_weights(form: str, tables: Floats) -> Floats:
    """By [table, free weight], each read from its first cell."""
    cells = pattern(form, size := tables.shape[1])
    return tables.reshape(-1, size * size)[:, cells.indices[cells.indptr[:-1]]]


def check_forms(pairwise: Pairwise, names: Names, tables: Floats) -> None:
    size = tables.shape[1]
    for form, positions in by_form(pairwise, names).items():
        own = tables[positions]
        wrong = free_weights(form, own) @ pattern(form, size) != own.reshape(len(own), -1)
        if wrong.any():
            name = names[positions[wrong.any(axis=1).argmax()]]
            raise ModelError(
                f"The table of the edge attribute {name!r} is not of the form {form!r}. Correct "
                "it, or change pairwise=."
            )
