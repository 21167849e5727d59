"""What `learn` and `fit` share: the prior, the fit, and the account of it."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import sepset as ss
from sepset.cli.messages import UsageError, note
from sepset.cli.summary import counts, headline, kind
from sepset.errors import counted

if TYPE_CHECKING:
    from sepset.learning.priors import Prior

    Fitted = (
        ss.FittedNetwork
        | ss.MarkovNetwork
        | ss.FactorGraph
        | ss.LogLinearModel
        | ss.RestrictedBoltzmannMachine
    )

PriorWord = Annotated[
    str | None, Parameter(metavar="WORD", help="The tables' prior: bdeu, the default, or k2.")
]
SampleSize = Annotated[
    float | None, Parameter(metavar="N", help="How many imagined rows bdeu has. Default: 1.")
]


def parse_prior(word: str | None, ess: float | None) -> "Prior | None":
    """The prior asked for, if any was."""
    from sepset.learning.priors import chosen_prior

    if ess is None:
        return None if word is None else chosen_prior(word)
    if word is not None and not isinstance(chosen_prior(word), ss.BDeu):
        raise UsageError(f"--ess is the size of the prior bdeu, and {word!r} has none.")
    return ss.BDeu(ess)


def fitted(
    structure: ss.DAG | ss.BayesianNetwork,
    rows: "ss.Dataset",
    prior: "Prior | None",
    seed: int,
    method: str = "em",
    **penalties: Any,
) -> ss.FittedNetwork:
    """`fit`, with its warning as one line in the command line's terms."""
    network: ss.FittedNetwork = ss.fit(
        structure, rows, prior=prior, method=method, seed=seed, **penalties
    )
    if not network.converged:
        way = "EM" if network.moment_gap is None else "the fit"
        note(
            f"{way} had not converged after {counted(len(network.trace), 'iteration')}; "
            "'sepset fit' on the result goes on from there."
        )
    return network


def fit_document(network: "Fitted", rows: "ss.Dataset", output: str | None) -> dict[str, object]:
    """The account of a fit for JSON."""
    return {
        "output": output,
        "kind": kind(network),
        "counts": counts(network),
        "rows": len(rows),
        "iterations": len(network.trace),
        "converged": network.converged,
        **({} if network.moment_gap is None else {"moment_gap": network.moment_gap}),
    }


def fit_lines(network: "Fitted", rows: "ss.Dataset", output: str | None) -> list[str]:
    """The same for a reader."""
    if network.moment_gap is not None:
        way = f"to a moment gap of {network.moment_gap:.2g}"
    elif network.trace:
        way = f"by {counted(len(network.trace), 'iteration')} of EM"
    else:
        way = "by counting"
    weighted = isinstance(network, ss.RestrictedBoltzmannMachine | ss.LogLinearModel)
    what = "Weights" if weighted else "Tables"
    return [
        headline(network),
        f"{what} from {counted(len(rows), 'row')}, {way}",
        "Not saved; -o FILE keeps the model." if output is None else f"Wrote {output}",
    ]
