"""Each kind of undirected model as parameters, and back."""

from collections.abc import Callable
from functools import singledispatch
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
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for number, factor in enumerate(model.factors):
        # A constant, or a table of one cell, has nothing to fit.
        if factor.entries.size > 1:
            by_shape.setdefault(factor.shape, []).append(number)
    stacks = [[model.factors[number] for number in numbers] for numbers in by_shape.values()]
    pieces = [free_tables(_stacked(stack, model)) for stack in stacks]

    def rebuild(parameters: Parameters, weights: Floats) -> MarkovNetwork:
        factors, logs = list(model.factors), parameters.logs(weights)
        log = bool(np.abs(logs[logs > -np.inf]).max() > _LARGEST_LINEAR_LOG)
        groups = parameters.tables.split(logs if log else np.exp(logs))
        tables = [table for group in groups for table in group.reshape(len(group), -1)]
        numbers = [number for each in by_shape.values() for number in each]
        built = build_factors([factors[number].variables for number in numbers], tables, log)
        for number, factor in zip(numbers, built, strict=True):
            factors[number] = factor
        return MarkovNetwork(factors, model.variables)

    return Form(_joined(model, pieces), rebuild)


def _stacked(factors: list[Factor], model: Model) -> FactorGroup:
    positions = model.variables.positions
    scopes = [[positions[variable.name] for variable in factor.variables] for factor in factors]
    logs, linear = np.array([f.entries for f in factors]), np.array([not f.log for f in factors])
    logs[linear] = logarithm(logs[linear])
    shaped = logs.reshape(-1, *factors[0].shape)
    return FactorGroup.of_checked_logs(np.array(scopes, np.int64), shaped)


@form_of.register
def _of_factor_graph(model: FactorGraph, tied: bool) -> Form:
    numbers = [number for number, group in enumerate(model.groups) if group.scopes.size]
    pieces = [group_piece(model.groups[number], tied) for number in numbers]

    def rebuild(parameters: Parameters, weights: Floats) -> FactorGraph:
        new = dict(zip(numbers, parameters.rebuilt(pieces, weights), strict=True))
        groups = [new.get(number, group) for number, group in enumerate(model.groups)]
        return FactorGraph(groups, model.variables)

    return Form(_joined(model, pieces), rebuild)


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

    parameters = _joined(model, pieces)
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


def _joined(model: Model, pieces: list[Piece]) -> Parameters:
    if not pieces:
        raise _nothing_to_fit()
    return Parameters.of(model.variables.cardinalities, pieces)


def _nothing_to_fit() -> ModelError:
    return ModelError(
        "The model has no table or feature with a choice of states, so nothing to fit."
    )
