"""Gibbs sweeps on Ising grids, beside a vectorised NumPy checkerboard sampler.

Both run eight chains in single precision, and average each site's conditional probability. Our
time is that of a whole `infer`, with its diagnostics; NumPy's is that of its sweeps alone, at the
better of running its chains together or one by one.
"""

import warnings

import numpy as np

import sepset as ss
from benchmarks import harness

_SWEEPS = {32: 4000, 100: 1000, 316: 400, 1000: 200}
_CHAINS, _TARGET = 8, 3


def run(corpus, names):
    warnings.simplefilter("ignore", ss.ConvergenceWarning)
    rng, ratios = np.random.default_rng(), []
    for side in map(int, names or _SWEEPS):
        sweeps, shape = _SWEEPS.get(side, 400), (side, side)
        method = ss.Gibbs(sweeps, sweeps // 4, _CHAINS)
        updates = side * side * _CHAINS * (sweeps + sweeps // 4)
        random = rng.uniform(-0.5, 0.5, (2, *shape)), rng.normal(0, 0.3, shape)
        for kind, (coupling, field) in {"uniform": (0.25, 0.05), "random": random}.items():
            model = ss.ising(shape, coupling, field, wrap=True)
            ours, posterior = harness.fastest(
                lambda seed, m=model, how=method: ss.infer(m, method=how, seed=seed), 3
            )
            theirs, expected = _peer(shape, coupling, field, sweeps, rng)
            errors = posterior.standard_errors.to_array()[..., 1]
            scores = (posterior.to_array()[..., 1] - expected) / (np.sqrt(2) * errors)
            harness.require_agreement(np.sqrt(np.mean(scores**2)), 1.3, "In standard errors")
            ratios.append(theirs / ours)
            print(
                f"{side} x {side}, {kind}: sepset {1e9 * ours / updates:.2f} ns an update, "
                f"NumPy {1e9 * theirs / updates:.2f} ns, {ratios[-1]:.1f}x"
            )
    return harness.verdict("least ratio", min(ratios), _TARGET)


def _peer(shape, coupling, field, sweeps, rng):
    def all_chains(together, sweeps):
        runs = range(_CHAINS // together)
        return np.mean(
            [checkerboard(shape, coupling, field, together, sweeps, rng) for _ in runs], 0
        )

    together = min((1, _CHAINS), key=lambda n: harness.timed(all_chains, n, sweeps // 20)[0])
    return harness.timed(all_chains, together, sweeps)


def checkerboard(shape, coupling, field, chains, sweeps, rng):
    """P(spin = 1) on a torus of even sides, held as four contiguous quarters by parity."""
    quarters, size = [(0, 0), (1, 1), (0, 1), (1, 0)], (chains, shape[0] // 2, shape[1] // 2)

    def quartered(array):
        array = np.asarray(array, np.float32)
        return {(r, c): array[r::2, c::2].copy() if array.ndim else array for r, c in quarters}

    uniform = np.ndim(coupling) == 0
    if not uniform:
        right, down = coupling
        edges = [right, np.roll(right, 1, 1), down, np.roll(down, 1, 0)]
        edges = [quartered(each) for each in edges]
    fields = quartered(field)
    spins = {q: rng.choice(np.float32([-1, 1]), size) for q in quarters}
    sums = {q: np.zeros(size, np.float32) for q in quarters}
    pull, term, points = (np.empty(size, np.float32) for _ in range(3))
    for sweep in range(-(sweeps // 4), sweeps):
        for r, c in quarters:
            beside, over = spins[r, 1 - c], spins[1 - r, c]
            across = (np.roll(beside, -1, 2), beside) if c else (beside, np.roll(beside, 1, 2))
            along = (np.roll(over, -1, 1), over) if r else (over, np.roll(over, 1, 1))
            if uniform:
                np.add(*across, out=pull)
                pull += along[0]
                pull += along[1]
                pull *= np.float32(coupling)
            else:
                np.multiply(across[0], edges[0][r, c], out=pull)
                for neighbors, weights in zip((across[1], *along), edges[1:], strict=True):
                    pull += np.multiply(neighbors, weights[r, c], out=term)
            pull += fields[r, c]
            # The conditional mean of the spin, against a uniform number in (-1, 1).
            np.tanh(pull, out=pull)
            if sweep >= 0:
                sums[r, c] += pull
            rng.random(out=points, dtype=np.float32)
            points *= -2
            points += 1
            points += pull
            np.sign(points, out=spins[r, c])
    result = np.empty(shape)
    for r, c in quarters:
        result[r::2, c::2] = (1 + sums[r, c].mean(axis=0) / sweeps) / 2
    return result
