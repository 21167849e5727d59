"""Random models, and answers by plain enumeration of the joint table, in logs."""

import numpy as np

import sepset as ss


def random_variables(rng, most_cells):
    variables, cells = [], 1
    for i in range(rng.integers(1, 15)):
        size = int(rng.choice([1, 2, 2, 2, 3, 3, 4, 5, 9]))
        if cells * size <= most_cells:
            # Shuffled integers, so that a label read as a position shows.
            labels = rng.permutation(size).tolist() if i % 2 else [f"s{j}" for j in range(size)]
            variables.append(ss.Variable(f"v{i}", labels))
            cells *= size
    return variables


def random_table(rng, variables, zeros, spread):
    shape = [v.cardinality for v in variables]
    return rng.random(shape) * 10.0 ** (-spread * rng.random(shape)) * (rng.random(shape) >= zeros)


def some(rng, items, most):
    items = list(items)
    return [
        items[i] for i in rng.permutation(len(items))[: rng.integers(min(most, len(items)) + 1)]
    ]


def random_network(rng, most_cells=40_000):
    variables, cpts = random_variables(rng, most_cells), []
    zeros, spread = rng.choice([0, 0.2, 0.5]), rng.choice([0, 0, 0, 250])
    for i, child in enumerate(variables):
        parents = some(rng, variables[:i], 5)
        rows = random_table(rng, [*parents, child], zeros, spread).reshape(-1, child.cardinality)
        rows[rows.sum(axis=1) == 0, rng.integers(child.cardinality)] = 1
        cpts.append(ss.CPT(child, parents, (rows / rows.sum(axis=1, keepdims=True)).ravel()))
    return ss.BayesianNetwork([cpts[i] for i in rng.permutation(len(cpts))])


def random_markov(rng, most_cells=40_000):
    variables, factors = random_variables(rng, most_cells), []
    zeros, spread = rng.choice([0, 0.02, 0.15]), rng.choice([0, 0, 0, 250])
    for _ in range(rng.integers(3 * len(variables) + 1)):
        scope = some(rng, variables, 4)
        table = random_table(rng, scope, zeros if scope else 0, spread)
        if rng.random() < 0.2:
            energies = np.where(table > 0, rng.normal(size=table.shape) * (1 + 4 * spread), np.inf)
            factors.append(ss.Factor.from_energies(scope, energies + 5000 * rng.normal()))
        else:
            factors.append(ss.Factor(scope, table * 10.0 ** rng.integers(-30, 200)))
    return ss.MarkovNetwork(factors, variables)


def random_model(rng, most_cells=40_000):
    return (random_network if rng.random() < 0.5 else random_markov)(rng, most_cells)


def random_findings(rng, model, most=3):
    chosen = some(rng, model.variables.values(), most)
    return {v.name: v.states[rng.integers(v.cardinality)] for v in chosen}


def random_knowledge(rng, model):
    """The keyword arguments of a query."""
    knowledge = {"evidence": random_findings(rng, model)}
    if rng.random() < 0.3:
        weighted = some(rng, model.variables.values(), 2)
        knowledge["likelihood"] = {v.name: random_table(rng, [v], 0.1, 0) for v in weighted}
    if isinstance(model, ss.BayesianNetwork) and rng.random() < 0.3:
        knowledge["do"] = random_findings(rng, model, 2)
    return knowledge


def log_joint(model, evidence=None, likelihood=None, do=None):
    """The log of the product of everything, with an axis for each variable."""
    names = list(model.variables)
    grid = np.indices([v.cardinality for v in model.variables.values()], sparse=True)
    axis = dict(zip(names, grid, strict=True))
    total = np.zeros([v.cardinality for v in model.variables.values()])
    for factor in model.factors:
        if not (do and factor.child.name in do):
            total += factor.log_values[tuple(axis[name] for name in factor.names)]
    for name, label in [*(evidence or {}).items(), *(do or {}).items()]:
        total += np.where(axis[name] == model.variables[name].states.index(label), 0, -np.inf)
    for name, weights in (likelihood or {}).items():
        with np.errstate(divide="ignore"):
            total += np.log(weights)[axis[name]]
    return total


def log_sum(logs, axis=None):
    peak = np.nan_to_num(logs.max(axis, keepdims=True), neginf=0)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(logs - peak).sum(axis)) + peak.squeeze(axis)


def summed_to(model, logs, names):
    """Sum a log joint down to these variables, in this order."""
    axes = [list(model.variables).index(name) for name in names]
    moved = np.moveaxis(logs, axes, range(len(axes)))
    return log_sum(moved.reshape(*moved.shape[: len(axes)], -1), axis=-1)


def probabilities(model, logs, names):
    return np.exp(summed_to(model, logs, names) - log_sum(logs))


def binary(*names):
    return [ss.Variable(name, [0, 1]) for name in names]


def grid(height, width, table=((2, 1), (1, 2))):
    cells = binary(*(f"x{i}" for i in range(height * width)))
    pairs = [(i, i + 1) for i in range(len(cells)) if (i + 1) % width]
    pairs += [(i, i + width) for i in range(len(cells) - width)]
    return ss.FactorGraph([ss.FactorGroup(pairs, table)], cells)


def tied_tree(seed):
    """Pairs and triples without a loop, numbered at random, with zeros and many best states."""
    rng = np.random.default_rng(seed)
    variables = [ss.Variable(f"v{i}", range(rng.integers(1, 5))) for i in range(14)]
    factors, joined = [], 1
    while joined < 13:
        fresh = variables[joined : joined + rng.integers(1, 3)]
        scope = [variables[rng.integers(joined)], *fresh][:: rng.choice([1, -1])]
        table = rng.integers(3, size=[v.cardinality for v in scope])
        table.flat[0] = 1
        factors.append(ss.Factor(scope, table))
        joined += len(fresh)
    return ss.MarkovNetwork(factors, [variables[i] for i in rng.permutation(14)])
