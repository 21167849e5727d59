"""Markov networks on binary tables: the speed of pseudo-likelihood, and the quality of learning.

The names are `speed` and `quality`, and those of the tables.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import sepset as ss
from benchmarks import harness
from sepset.resources import thread_count

_CHOW_LIU = {"nltcs": -6.7590, "plants": -16.5240, "baudio": -44.3749}
# A table whose coupling is J has a squared norm of J^2 / 4 or more, and is in two conditionals. So
# c2 = 4 puts J^2 / 2 on each, as scikit-learn's default of C = 1 does.
_C2 = 4.0
_SOLVERS = "lbfgs", "newton-cg", "newton-cholesky", "liblinear"


def run(corpus, names):
    tables = [name for name in _CHOW_LIU if name in names] or list(_CHOW_LIU)
    jobs = [job for job in (speed, quality) if job.__name__ in names] or [speed, quality]
    chosen = [pair for pair in product(jobs, tables) if pair != (speed, "nltcs")]
    met = [job(name, *_tables(corpus, name)) for job, name in chosen]
    return all(met)


def _tables(corpus, name):
    files = (corpus / "tables" / "twenty" / f"{name}.{part}.data.gz" for part in ("train", "test"))
    return [pd.read_csv(file, header=None).add_prefix("x") for file in files]


def speed(name, train, test):
    """Each side has its default tolerance. The peer's setting is chosen on every eighth node."""

    def fit(_, tol=None):
        graph = ss.UndirectedGraph(combinations(train, 2))
        return ss.fit(graph, train, method=ss.PseudoLikelihood(tol=tol), c2=_C2)

    cells, nodes = train.to_numpy(), np.flatnonzero(train.nunique() > 1)
    threads = {(1, 1), (1, thread_count()), (thread_count(), 1)}
    best = min(
        product(_SOLVERS, ("float32", "float64"), sorted(threads)),
        key=lambda setting: harness.timed(_regressions, cells, nodes[::8], *setting)[0],
    )
    theirs, peers = harness.fastest(lambda _: _regressions(cells, nodes, *best), 3)
    ours, model = harness.fastest(fit, 8)
    # Both tolerances bound the gradient of a mean over the rows, and the peer's is the looser.
    alike_seconds, _ = harness.fastest(lambda _: fit(_, LogisticRegression().tol), 8)
    solver, precision, (workers, blas) = best
    print(
        f"{name}: {ours:.3f} s for {len(model.trace) - 1} iterations; scikit-learn {theirs:.2f} s "
        f"({solver}, {precision}, {workers} nodes at a time, {blas} BLAS threads)\n"
        f"  at the peer's tolerance {alike_seconds:.3f} s, a ratio of {theirs / alike_seconds:.3g}"
    )

    # The peer has two estimates of each coupling, and we have one for both conditionals.
    twice = np.array([np.insert(p.coef_[0], j, 0) for j, p in zip(nodes, peers, strict=True)])
    fields = test.to_numpy() @ twice.T + [peer.intercept_[0] for peer in peers]
    held_out = (test.to_numpy()[:, nodes] * fields - np.logaddexp(0, fields)).sum(axis=1).mean()
    upper, twice = np.triu_indices(len(nodes), 1), twice[:, nodes]
    couplings = _ising(model)[0][np.ix_(nodes, nodes)]
    alike = np.corrcoef(couplings[upper], (twice + twice.T)[upper])[0, 1]
    own = ss.pseudo_log_likelihood(model, test).mean()
    print(
        f"  the couplings' correlation is {alike:.4f}; "
        f"test pseudo-log-likelihood {own:.4f}, and the peer's {held_out:.4f}"
    )
    harness.require_agreement(max(1 - alike, own / held_out - 1, not model.converged), 0.02, name)
    return harness.verdict("  ratio", theirs / ours, 5)


def _regressions(cells, nodes, solver, precision, threads):
    numbers, (workers, blas) = cells.astype(precision), threads

    def regression(node):
        peer = LogisticRegression(solver=solver, max_iter=1000)
        return peer.fit(np.delete(numbers, node, axis=1), cells[:, node])

    with threadpool_limits(blas), ThreadPoolExecutor(workers) as pool:
        return list(pool.map(regression, nodes))


def quality(name, train, test):
    """The verdict takes the greater of two estimates of log Z, and three standard errors more."""
    seconds, graph = harness.timed(ss.learn_structure, train, method=ss.L1PseudoLikelihood())
    model = ss.fit(graph, train, method=ss.PseudoLikelihood())
    try:
        logs = ss.log_likelihood(model, test, memory=1e8)
    except ss.TooLargeError:
        logs = ss.log_likelihood(model, test, method=ss.AnnealedImportanceSampling(512, 2000))
    log_z, error = logs.attrs["log_z"], logs.attrs["standard_error"]
    above, spread = _log_z_from_above(model, train)
    print(
        f"{name}: {len(graph.edges)} edges in {seconds:.1f} s; test log-likelihood "
        f"{logs.mean():.4f} ± {error:.4f}\n"
        f"  log Z {log_z:.3f} ({logs.attrs['log_z_kind']}); from above {above:.3f} ± {spread:.3f}"
    )
    worst = logs.mean() - max(3 * error, (above + 3 * spread - log_z) * (not logs.attrs["exact"]))
    return harness.verdict("  at worst", worst, _CHOW_LIU[name])


def _ising(model):
    """Couplings, fields and a constant, for states 0 and 1. A zero becomes very unlikely."""
    count, place = len(model.variables), model.variables.index
    couplings, fields, constant = np.zeros((count, count)), np.zeros(count), 0.0
    for factor in model.factors:
        # A constant column becomes a free spin, which is taken out again below.
        logs = np.broadcast_to(factor.log_values.clip(-100), (2,) * len(factor.names))
        places, constant = [*map(place, factor.names)], constant + logs.flat[0]
        fields[places] += [
            logs[tuple(unit)] - logs.flat[0] for unit in np.eye(logs.ndim, dtype=int)
        ]
        if logs.ndim == 2:
            couplings[tuple(places)] = logs[0, 0] + logs[1, 1] - logs[0, 1] - logs[1, 0]
    constant -= np.log(2) * np.sum(model.variables.cardinalities == 1)
    return couplings + couplings.T, fields, constant


def _log_z_from_above(model, train, chains=200, settling=1000, steps=4000):
    """Anneal backwards from settled chains (Grosse, Ghahramani and Adams, 2015), in plain NumPy.

    Forward runs that miss a mode underestimate log Z. These start at training rows, so at the modes
    that the rows have, and their mean overestimates it.
    """
    couplings, fields, constant = _ising(model)
    rng, means = np.random.default_rng(0), train.mean().clip(0.01, 0.99).to_numpy()
    base = np.log(means / (1 - means))
    states, logs = train.sample(chains, random_state=0).to_numpy(float).T.copy(), np.zeros(chains)
    powers = np.append(np.ones(settling), np.linspace(1, 0, steps))
    for power, fall in zip(powers[1:], -np.diff(powers), strict=True):
        logs += fall * ((fields - base) @ states + (states * (couplings @ states)).sum(axis=0) / 2)
        for site, chance in enumerate(rng.random(states.shape)):
            field = base[site] + power * (couplings[site] @ states + fields[site] - base[site])
            states[site] = chance < expit(field)
    logs += constant + np.logaddexp(0, base).sum()
    return logs.mean(), logs.std() / np.sqrt(chains)
