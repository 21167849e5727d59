"""Finding the variables whose states pseudo-likelihood cannot weigh against each other.

If the rest of every row settles a variable, a field on it changes no conditional. Any field is then
as good as any other, and the model's marginals are arbitrary. A penalty leaves the other states a
small chance, and balancing those chances gives marginals that are roughly right.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sepset.arrays import Floats, Integers
from sepset.convergence import warn_caller
from sepset.errors import DataError, listing
from sepset.learning.log_linear.pseudo import Conditionals
from sepset.learning.log_linear.task import Part
from sepset.variables import Variables

_SHARE_OF_AN_EVEN_CHANCE = 0.1


def check_ties(part: Part, logs: Floats, variables: Variables, penalized: bool) -> None:
    """Refuse tables that are arbitrary, and warn of those that only the penalty decides."""
    if not len(settled := _settled(part, logs, _SHARE_OF_AN_EVEN_CHANCE)):
        return
    fault = f"The rest of a row settles {listing([variables.at(v).name for v in settled])}, so "
    remedy = "columns that others determine, or use MaximumLikelihood()."
    if not penalized or (logs.min() == -np.inf and len(_settled(part, logs, 0.0))):
        raise DataError(
            f"{fault}pseudo-likelihood cannot tell how common the states are. "
            f"{'Leave' if penalized else 'Add a penalty such as c2=1, leave'} out {remedy}"
        )
    warn_caller(
        f"{fault}pseudo-likelihood tells only roughly how common the states are. Leave out {remedy}"
    )


def _settled(part: Part, logs: Floats, least: float) -> Integers:
    """The variables with a table of their own, and two seen states that no changes join.

    A change is from a row's state to one with more than `least` of an even chance in that row. The
    first few rows usually show all that are needed.
    """
    tables, _, codes, weights = part
    own = [each.scopes.ravel() for each in tables.layouts if each.tables == len(each.scopes)]
    if not own or len(weights) < 2:
        return np.empty(0, np.int64)
    conditionals, sizes = Conditionals(tables, codes, weights), tables.cardinalities
    suspects = np.flatnonzero(np.bincount(np.concatenate(own)))
    firsts, variable_of = conditionals.firsts, np.repeat(np.arange(len(sizes)), sizes)
    classes, seen = np.arange(len(variable_of)), np.ones(len(variable_of), bool)
    for number, block in enumerate(conditionals.blocks):
        chances = -conditionals.residuals(logs, block)[0] / weights[block, None]
        rows, states = np.nonzero(chances * sizes[variable_of] > least)
        held = firsts[variable_of[states]] + codes[:, block][variable_of[states], rows]
        changes = np.ones(len(rows)), (classes[held], classes[states])
        links = sparse.coo_array(changes, (len(classes), len(classes)))
        classes = connected_components(links, directed=False)[1][classes]
        suspects = _divided(suspects, variable_of[seen], classes[seen])
        if not number:
            seen[np.isin(variable_of, suspects)] = False
            seen[codes[suspects] + firsts[suspects, None]] = True
            suspects = _divided(suspects, variable_of[seen], classes[seen])
        if not len(suspects):
            break
    return suspects


def _divided(variables: Integers, variable_of: Integers, classes: Integers) -> Integers:
    """Those whose states are in more than one class."""
    examples = np.unique(classes, return_index=True)[1]
    return variables[np.bincount(variable_of[examples])[variables] > 1]
