"""A model's kind and size, for the commands that describe one."""

import re

from sepset.errors import counted
from sepset.factors.cpt import CPT
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.models.bayesian import BayesianNetwork
from sepset.models.log_linear import LogLinearModel
from sepset.models.markov import MarkovNetwork
from sepset.models.model import Model
from sepset.models.rbm import RestrictedBoltzmannMachine


def kind(model: Model) -> str:
    """The kind as the native format names it: `bayesian_network`, for one."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(model).__name__).lower()


def counts(model: Model) -> dict[str, int]:
    """Variables, edges, factors and stored values. A factor graph's edges go to factors."""
    if isinstance(model, BayesianNetwork):
        sizes = len(model.variables), len(model.graph.edges), len(model.variables)
        values = sum(e.entries.size if isinstance(e, CPT) else e.size for e in model.conditionals)
        return dict(zip(("variables", "edges", "factors", "values"), (*sizes, values), strict=True))
    if isinstance(model, RestrictedBoltzmannMachine):
        units, edges = sum(model.weights.shape), model.weights.size
        return {"variables": units, "edges": edges, "values": units + edges}
    if isinstance(model, LogLinearModel):
        sizes = len(model.variables), len(model.graph.edges), len(model.features)
        return dict(zip(("variables", "edges", "features"), sizes, strict=True))
    groups = model.factor_graph.groups
    return {
        "variables": len(model.variables),
        "edges": (
            len(model.graph.edges)
            if isinstance(model, MarkovNetwork)
            else sum(group.scopes.size for group in groups)
        ),
        "factors": sum(map(len, groups)),
        "values": sum(map(_stored_values, groups)),
    }


def _stored_values(group: FactorGroup) -> int:
    if isinstance(group, WeightedGroup):
        return group.logs.size + group.weights.size
    return group.tables.size


def headline(model: Model) -> str:
    """The kind and the counts on one line."""
    sizes = (counted(count, name.removesuffix("s")) for name, count in counts(model).items())
    title = kind(model).replace("_", " ").capitalize().replace("boltzmann", "Boltzmann")
    return f"{title.replace('Log l', 'Log-l')}: {', '.join(sizes)}"
