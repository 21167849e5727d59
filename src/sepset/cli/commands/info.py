"""`sepset info`: what a model holds, and what a query would cost."""

import sepset as ss
from sepset.cli.display import show_json, show_lines, show_table
from sepset.cli.engine import computing
from sepset.cli.messages import UsageError
from sepset.cli.options import NO_CONDITIONS, AsJson, ConditionWords, ModelWord, Targets
from sepset.cli.rbm import describe_machine
from sepset.cli.spelling import spellings
from sepset.cli.summary import counts, headline, kind
from sepset.cli.words import open_any, open_model, parse_names
from sepset.resources import readable_bytes

_PLAN_FIGURES = ("width", "cells", "memory", "fits")


def info(
    model: ModelWord,
    /,
    *,
    targets: Targets = (),
    given: ConditionWords = NO_CONDITIONS,
    as_json: AsJson = False,
) -> None:
    """Describe a model, and what a query with the same options would cost.

    Example: sepset info asia -e xray=yes
    """
    if isinstance(found := open_any(model), ss.GraphCRF | ss.RestrictedBoltzmannMachine):
        if targets or given != NO_CONDITIONS:
            noun = "CRF" if isinstance(found, ss.GraphCRF) else "Boltzmann machine"
            raise UsageError(f"For a {noun}, info takes no query; leave out its options.")
        if isinstance(found, ss.GraphCRF):
            _show_crf(found, as_json)
        else:
            describe_machine(found, as_json)
        return
    opened = open_model(model, found)
    names, conditions = parse_names(targets, opened.variables), given.parse(opened)
    with computing():
        try:
            plan = ss.plan(opened, targets=names or None, **conditions)
        except ss.TooLargeError:
            plan = None
    if as_json:
        show_json(_document(opened, plan))
    else:
        show_lines(headline(opened), f"Exact inference: {_cost(plan)}", "")
        _show_variables(opened)
        if isinstance(opened, ss.LogLinearModel) and opened.features:
            show_lines("")
            weights = ((name, f"{weight:.6g}") for name, weight in opened.weights.items())
            show_table(["feature", "weight"], weights, ["bold"])


def _document(model: ss.Model, plan: "ss.Plan | None") -> dict[str, object]:
    return {
        "kind": kind(model),
        "counts": counts(model),
        "variables": {name: variable.states for name, variable in model.variables.items()},
        "edges": model.graph.edges if hasattr(model, "graph") else None,
        "plan": plan and {figure: getattr(plan, figure) for figure in _PLAN_FIGURES},
        **({"weights": dict(model.weights)} if isinstance(model, ss.LogLinearModel) else {}),
    }


def _show_crf(crf: ss.GraphCRF, as_json: bool) -> None:
    if as_json:
        sizes = {"attributes": len(crf.attributes), "edge_attributes": len(crf.edge_attributes)}
        show_json({"kind": "graph_crf", "counts": sizes, "labels": crf.hidden.states})
    else:
        show_lines(repr(crf), f"Labels: {', '.join(spellings(crf.hidden).values())}")


def _cost(plan: "ss.Plan | None") -> str:
    if plan is None:
        return "too wide to plan; observe more variables, or ask about fewer"
    cells = f"{plan.cells:,}" if plan.cells < 10**15 else f"{plan.cells:.3g}"
    verdict = "" if plan.fits else ", more than --memory allows"
    return f"width {plan.width}, {cells} cells, {readable_bytes(plan.memory)}{verdict}"


def _show_variables(model: ss.Model) -> None:
    if isinstance(model, ss.Grid):
        first, last = model.variables.at(0), model.variables.at(len(model.variables) - 1)
        row = f"{first.name} to {last.name}", ", ".join(spellings(first).values())
        show_table(["variables", "states"], [row], ["bold"])
        return
    columns = {
        "variable": list(model.variables),
        "states": [", ".join(spellings(variable).values()) for variable in model.variables.ordered],
    }
    if isinstance(model, ss.BayesianNetwork):
        columns["parents"] = [", ".join(model.graph.parents(name)) for name in model.variables]
    show_table(list(columns), zip(*columns.values(), strict=True), ["bold"])
