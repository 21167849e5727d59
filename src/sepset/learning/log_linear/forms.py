"""Each kind of undirected model as parameters, and back."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sepset.arrays import Floats
from sepset.errors import ModelError, OptionError
from sepset.factors.bulk import build_factors
from sepset.factors.entries import logarithm
from sepset.factors.factor import Factor
from sepset.factors.group import FactorGroup, WeightedGroup
from sepset.learning.log_linear.parameters import (
    Parameters,
    Piece,
    fixed_tables,
    free_tables,
    group_piece,
)
from sepset.learning.log_linear.tables import Layout, Tables
from sepset.models.factor_graph import FactorGraph
from sepset.models.feature_groups import grouped_features
from sepset.models.grid import Grid
from sepset.models.log_linear import LogLinearModel
from sepset.models.markov import MarkovNetwork
from sepset.models.model import Model
from sepset.variables import Variables

_LARGEST_LINEAR_LOG = 300.0


class Form(NamedTuple):
    parameters: Parameters
    rebuild: Callable[[Parameters, Floats], Any]
    """The model, from these parameters with any other base, and their weights."""


@singledispatch
def form_of(model: Model, tied: bool) -> Form:
    """Unless `tied`, each factor that shares a table or a coupling gets its own."""
    raise NotImplementedError(type(model))


@form_of.register
def _of_network(model: MarkovNetwork, tied: bool) -> Form:
    return tables_form(model.variables, model.scopes, model.factors)


def tables_form(
    variables: Variables, scopes: Sequence[Sequence[str]], given: Sequence[Factor] = ()
) -> Form:
    """A Markov network on these scopes, which starts from the `given` factors or from ones."""
    named = dict(zip(variables, variables.ordered, strict=True))
    sizes = dict(zip(variables, variables.cardinalities.tolist(), strict=True))
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for number, scope in enumerate(scopes):
        by_shape.setdefault(tuple(map(sizes.__getitem__, scope)), []).append(number)
    # A constant, or a table of one cell, has nothing to fit.
    idle = [n for shape in list(by_shape) if prod(shape) == 1 for n in by_shape.pop(shape)]
    pieces, position = [], variables.positions.__getitem__
    for shape, numbers in by_shape.items():
        members = np.fromiter(map(position, chain(*map(scopes.__getitem__, numbers))), np.int64)
        logs = (
            _logs([given[n] for n in numbers]) if given else np.zeros((len(numbers), prod(shape)))
        )
        group = FactorGroup.of_checked_logs(
            members.reshape(len(logs), -1), logs.reshape(-1, *shape)
        )
        pieces.append(free_tables(group))

    def rebuild(parameters: Parameters, weights: Floats) -> MarkovNetwork:
        logs = parameters.logs(weights)
        log = bool(np.abs(logs[logs > -np.inf]).max() > _LARGEST_LINEAR_LOG)
        groups = parameters.tables.split(logs if log else np.exp(logs))
        tables = [table for group in groups for table in group.reshape(len(group), -1)]
        numbers = [*chain(*by_shape.values())]
        members = [tuple(map(named.__getitem__, scope)) for scope in scopes]
        built = dict(
            zip(numbers, build_factors([members[n] for n in numbers], tables, log), strict=True)
        )
        built |= {n: given[n] if given else Factor(members[n], [1.0]) for n in idle}
        return MarkovNetwork.of_aligned([built[n] for n in range(len(scopes))], variables)

    return Form(_joined(variables, pieces), rebuild)


def _logs(factors: list[Factor]) -> Floats:
    logs, linear = np.array([f.entries for f in factors]), np.array([not f.log for f in factors])
    logs[linear] = logarithm(logs[linear])
    return logs


@form_of.register
def _of_factor_graph(model: FactorGraph, tied: bool) -> Form:
    numbers = [number for number, group in enumerate(model.groups) if group.scopes.size]
    pieces = [group_piece(model.groups[number], tied) for number in numbers]

    def rebuild(parameters: Parameters, weights: Floats) -> FactorGraph:
        new = dict(zip(numbers, parameters.rebuilt(pieces, weights), strict=True))
        groups = [new.get(number, group) for number, group in enumerate(model.groups)]
        return FactorGraph(groups, model.variables)

    return Form(_joined(model.variables, pieces), rebuild)


@form_of.register
def _of_grid(model: Grid, tied: bool) -> Form:
    sites, edges = model.groups
    if (sites.tables == sites.tables[0]).all():
        sites = FactorGroup.of_checked_logs(sites.scopes, sites.tables[:1])
    pieces = [group_piece(group, tied) for group in (sites, edges) if len(group)]

    def rebuild(parameters: Parameters, weights: Floats) -> FactorGraph:
        new_sites, new_edges, *_ = *parameters.rebuilt(pieces, weights), edges
        if not isinstance(new_edges, WeightedGroup):
            return FactorGraph([new_sites, new_edges], model.variables)
        unary = np.broadcast_to(new_sites.tables, (len(sites), *sites.shape))
        return Grid(
            model.lattice, model.variables.states, unary.reshape(model.log_unary.shape),
            new_edges.logs, new_edges.weights,
        )  # fmt: skip

    parameters = _joined(model.variables, pieces)
    parameters.tables.grid_shape = model.shape
    return Form(parameters, rebuild)


@form_of.register
def _of_log_linear(model: LogLinearModel, tied: bool) -> Form:
    if not tied:
        raise OptionError("A feature ties its own scopes. Give each a feature, in place of tied=.")
    if not model.features:
        raise _nothing_to_fit()

    def rebuild(_: Parameters, weights: Floats) -> LogLinearModel:
        return LogLinearModel(model.features, weights, base=model.base, variables=model.variables)

    return Form(feature_parameters(model), rebuild)


def feature_parameters(model: LogLinearModel) -> Parameters:
    """The weights of its features, over the cells of its factor graph, less their `offset`s."""
    count, groups = len(model.features), model.factor_graph.groups
    own = grouped_features(model.features, model.variables, from_offsets=True)
    fixed = [fixed_tables(g, count) for g in groups[len(own) :] if g.scopes.size]
    layouts = [Layout(g.scopes, g.shape, g.shared) for g in groups if g.scopes.size]
    tables = Tables(model.variables.cardinalities, layouts)
    matrices = [
        sparse.csr_array((0, count)),
        *(each.matrix for each in own),
        *(piece.matrix for piece in fixed),
    ]
    base = np.concatenate([np.zeros(tables.group_starts[len(own)]), *(p.base for p in fixed)])
    matrix = sparse.vstack(matrices, "csr")
    return Parameters(tables, matrix, base, model.weight_vector, np.full(count, -1))


def _joined(variables: Variables, pieces: list[Piece]) -> Parameters:
    if not pieces:
        raise _nothing_to_fit()
    return Parameters.of(variables.cardinalities, pieces)


def _nothing_to_fit() -> ModelError:
    return ModelError(
        "The model has no table or feature with a choice of states, so nothing to fit."
    )
